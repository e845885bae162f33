// Package moments holds the weighted means and deviations by which variables and groups of rows are
// compared. Wherever a function takes weights, nil gives every row the weight 1.
package moments

import (
	"math"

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

// Harmonic fits z-scores by a·cos θ + b·sin θ and a constant. It returns R², and the angle θ at which the fit
// peaks as a share of the full circle. It overwrites the cosines and sines.
func Harmonic(cos, sin, z, weights []float64) (r2, peak float64) {
	c, s := Standardize(cos, weights), Standardize(sin, weights)
	var withCos, withSin, between float64 // correlations
	for row := range z {
		share := Weight(weights, row) / c.Weight
		withCos += share * cos[row] * z[row]
		withSin += share * sin[row] * z[row]
		between += share * cos[row] * sin[row]
	}
	const collinear = 1e-9 // Of only two angles, the cosine and the sine say the same.
	if c.Deviation == 0 || s.Deviation == 0 || 1-between*between < collinear {
		return 0, 0
	}
	a, b := (withCos-between*withSin)/(1-between*between), (withSin-between*withCos)/(1-between*between)
	return min(1, a*withCos+b*withSin), math.Mod(1+math.Atan2(b/s.Deviation, a/c.Deviation)/(2*math.Pi), 1)
}
