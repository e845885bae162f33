// Package moments holds the weighted means and deviations by which variables and groups of rows are
// compared. Wherever a function takes weights, nil gives every row the weight 1.
package moments

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/engine/internal/vec"
)

// Moments describe the finite values of a variable.
type Moments struct {
	Mean      float64 `json:"mean"`
	Deviation float64 `json:"deviation"` // of the population; exactly 0 if the values are all equal
	Weight    float64 `json:"weight"`    // the sum over the rows that have a value
}

// Weight returns the weight of a row.
func Weight(weights []float64, row int) float64 {
	if weights == nil {
		return 1
	}
	return weights[row]
}

// Of returns the moments of values. Those that are not finite, or that weigh 0, are left out.
func Of(values, weights []float64) Moments {
	// Measuring from the first value, and in units of the farthest, keeps the squares within range.
	var m Moments
	var origin, farthest, sum, squares float64
	for i, value := range values {
		if w := Weight(weights, i); w > 0 && vec.Finite(value) {
			if m.Weight == 0 {
				origin = value
			}
			m.Weight += w
			sum += w * (value - origin)
			if distance := math.Abs(value - origin); distance > farthest {
				farthest = distance
			}
		}
	}
	unit := 1 / farthest
	if !vec.Finite(unit) || !vec.Finite(sum) {
		return Moments{Mean: origin, Weight: m.Weight}
	}
	m.Mean = origin + sum/m.Weight
	for i, value := range values {
		if w := Weight(weights, i); w > 0 && vec.Finite(value) {
			offset := (value - m.Mean) * unit
			squares += w * offset * offset
		}
	}
	m.Deviation = farthest * math.Sqrt(squares/m.Weight)
	return m
}

// Standardize replaces values by their z-scores, or by 0 if they do not vary, and returns their moments.
func Standardize(values, weights []float64) Moments {
	m := Of(values, weights)
	m.Standardize(values)
	return m
}

// Standardize replaces values by their z-scores under these moments.
func (m Moments) Standardize(values []float64) {
	if m.Deviation == 0 {
		clear(values)
		return
	}
	unit := 1 / m.Deviation
	for i, value := range values {
		values[i] = (value - m.Mean) * unit
	}
}

// Difference returns the mean of a group of rows minus that of all other rows, in deviations. The
// group is given by its mean and its weight, and may be a single row. The result is NaN if the
// variable is constant, or if no weight is left for the others.
func (m Moments) Difference(mean, weight float64) float64 {
	const rounding = 1e-12 // of sums of weights
	others := m.Weight - weight
	if m.Deviation == 0 || others <= rounding*m.Weight {
		return math.NaN()
	}
	return (mean - m.Mean) / m.Deviation * (m.Weight / others)
}

// Correlation returns the weighted Pearson correlation of two variables, or 0 if one is constant.
func Correlation(x, y, weights []float64) (r float64) {
	ofX, ofY := Of(x, weights), Of(y, weights)
	if ofX.Deviation == 0 || ofY.Deviation == 0 {
		return 0
	}
	for i := range x {
		r += Weight(weights, i) * ((x[i] - ofX.Mean) / ofX.Deviation) * ((y[i] - ofY.Mean) / ofY.Deviation)
	}
	return max(-1, min(r/ofX.Weight, 1))
}

// BestWave fits values by a·cos θ + b·sin θ and a constant, for each periodic variable θ. Where periods[j]
// is not 0, columns j and j + 1 of x hold its cosine and sine. It returns the j with the largest R², or −1,
// and the value of that variable at which the fit peaks.
func BestWave(x mat.Matrix, periods, values, weights []float64) (best int, r2, peak float64) {
	const collinear = 1e-9 // Of only two angles, the cosine and the sine say the same.
	best = -1
	for _, j := range vec.Where[int](len(periods), func(j int) bool { return periods[j] > 0 }) {
		cos, sin := mat.Col(nil, j, x), mat.Col(nil, j+1, x)
		withCos, withSin, between := Correlation(cos, values, weights), Correlation(sin, values, weights), Correlation(cos, sin, weights)
		apart := max(collinear, 1-between*between)
		a, b := (withCos-between*withSin)/apart, (withSin-between*withCos)/apart
		if share := min(1, a*withCos+b*withSin); apart > collinear && share > r2 {
			angle := math.Atan2(b*Of(cos, weights).Deviation, a*Of(sin, weights).Deviation)
			best, r2, peak = j, share, periods[j]*math.Mod(1+angle/(2*math.Pi), 1)
		}
	}
	return best, r2, peak
}
