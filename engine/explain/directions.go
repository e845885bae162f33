package explain

import (
	"context"
	"math"
	"math/bits"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/diffmap/diffmap/engine"
	"github.com/diffmap/diffmap/engine/internal/cutoff"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/internal/dense"
	"github.com/diffmap/diffmap/internal/parallel"
)

// A Direction says whether a component adds anything to the earlier ones. The components of a curve
// are all functions of the first, however large their eigenvalues.
type Direction struct {
	New bool `json:"new"`
	// Crowded says that it is new only in effect: the earlier new components predict it, but they
	// leave half of the rows in one spot, so a picture of them hides what this one shows.
	Crowded bool `json:"crowded,omitempty"`
	// Residual is the share of the component's deviation that the earlier new components cannot
	// predict: near 1 for a new direction, and near 0 for a function of them.
	Residual float64 `json:"residual"`
	// Of names the new components of which this one is a function. It is empty for a new one, and
	// for one with the eigenvalue 0, which says nothing.
	Of []string `json:"of,omitempty"`
}

// Verdict returns the direction in a few words, such as "partly a function of dc1".
func (d Direction) Verdict() string {
	switch {
	case d.Crowded:
		return "new in effect"
	case d.New:
		return "new"
	case d.Of == nil:
		return "tells copies apart"
	case d.partial():
		return "partly a function of " + enumerate(d.Of)
	}
	return "function of " + enumerate(d.Of)
}

func (d Direction) partial() bool { return d.Of != nil && d.Residual >= partialResidual }

const (
	sampledRows     = 2000
	localRows       = 60   // in each local fit, at most
	mostPredictors  = 15   // more would leave a local fit under four rows for each
	newResidual     = 0.7  // half of the variance
	partialResidual = 0.5  // a quarter of it
	exactResidual   = 0.02 // the rows then do lie on a curve, however unevenly
	clearGain       = 0.1  // by which one more predictor must lower a residual to be named
)

// Directions tells for each component whether it is new, by leave-one-out local linear regression
// on the earlier new components (after Dsilva, Talmon, Coifman and Kevrekidis).
func Directions(ctx context.Context, m *engine.Map) ([]Direction, error) {
	names := componentNames(m)
	known, tested := samples(m)
	directions := make([]Direction, len(names))
	for k, value := range m.Eigenvalues() {
		if math.Abs(value) > cutoff.Eigenvalue {
			directions[k] = Direction{New: true, Residual: 1}
		}
	}
	var predictors []int
	for k := range directions {
		if !directions[k].New || len(predictors) == mostPredictors || k+1 == len(names) {
			continue
		}
		predictors = append(predictors, k)
		residuals, err := localResiduals(ctx, known, tested, predictors, m.Options().Threads)
		if err != nil {
			return nil, err
		}
		if next := &directions[k+1]; next.New && residuals[0] > exactResidual && crowds(vec.Pick(known.psi, predictors)) {
			next.Residual = min(next.Residual, residuals[0])
			next.Crowded = next.Residual < newResidual
			continue
		}
		for later, residual := range residuals {
			directions[k+1+later].improve(residual, vec.Pick(names, predictors))
		}
	}
	return directions, nil
}

// crowds reports whether half of the rows lie close to one of them in the given components, as when
// those only set a few groups apart. Tiny differences then predict the next component, though
// nobody could read it off them.
func crowds(psi [][]float64) bool {
	const (
		centers = 64
		radius  = 1.0 / 3 // in deviations; on an even curve it takes 0.7 to hold half of the rows
	)
	n := len(psi[0])
	closeness := make([]float64, n)
	for i := range min(n, centers) {
		closenessTo(closeness, psi, pointOf(psi, i))
		if 2*floats.Count(func(c float64) bool { return -c < radius*radius }, closeness) >= n {
			return true
		}
	}
	return false
}

// pointOf returns one row of values that are held by component.
func pointOf(psi [][]float64, i int) []float64 {
	row := make([]float64, len(psi))
	for a, values := range psi {
		row[a] = values[i]
	}
	return row
}

// closenessTo fills dst with minus the squared distance of each row from a point.
func closenessTo(dst []float64, psi [][]float64, point []float64) {
	clear(dst)
	for a, values := range psi {
		for j, value := range values {
			dst[j] -= (value - point[a]) * (value - point[a])
		}
	}
}

// improve takes in the residual of a fit on the named components.
func (d *Direction) improve(residual float64, of []string) {
	if residual < min(newResidual, d.Residual) && (d.New || residual < d.Residual-clearGain) {
		d.New, d.Of = false, of
	}
	if residual < d.Residual { // never NaN, which a constant gives
		d.Residual = residual
	}
}

// window returns how many of n rows a local fit of component k, from 0, takes. On a curve that
// component is a wave of (k + 1)/2 periods, and the window spans less than half of one.
func window(n, k, predictors int) int {
	parts := max(16, 1<<bits.Len(uint(k+1)))
	return min(n-1, localRows, max(n/parts, 2*predictors+2))
}

// localResiduals returns for each component after the last predictor the root mean square error, over
// its deviation, of predicting the tested rows from the known ones nearest to them in the predictors.
func localResiduals(ctx context.Context, known, tested sample, predictors []int, threads int) ([]float64, error) {
	n, first := len(known.rows), predictors[len(predictors)-1]+1
	x, places, targets := vec.Pick(known.psi, predictors), vec.Pick(tested.psi, predictors), known.psi[first:]
	parts, err := parallel.Map(ctx, threads, n, 64, func(_, lo, hi int) []float64 {
		squares, closeness := make([]float64, len(targets)), make([]float64, n)
		for i := lo; i < hi; i++ {
			at := pointOf(places, i)
			closenessTo(closeness, x, at)
			if self := slices.Index(known.rows, tested.rows[i]); self >= 0 {
				closeness[self] = math.Inf(-1)
			}
			near := vec.Largest(n, window(n, first, len(x)), func(j int) float64 { return closeness[j] })
			var weights []float64
			for k, y := range targets {
				if count := window(n, first+k, len(x)); count != len(weights) {
					weights = linearWeights(x, near[:count], at)
				}
				miss := tested.psi[first+k][i]
				for e, weight := range weights {
					miss -= weight * y[near[e]]
				}
				squares[k] += tested.weights[i] * miss * miss
			}
		}
		return squares
	})
	if err != nil {
		return nil, err
	}
	residuals := make([]float64, len(targets))
	for _, squares := range parts {
		floats.Add(residuals, squares)
	}
	for k, squares := range residuals {
		residuals[k] = math.Sqrt(squares/vec.Sum(tested.weights)) / stat.PopStdDev(tested.psi[first+k], tested.weights)
	}
	return residuals, nil
}

// linearWeights returns w such that Σ w_e·y[near_e] is the value at a point of the least-squares
// plane through the near rows: w = 1/n + X (XᵀX)⁻¹ point, with the predictors X and the point
// centred on them.
func linearWeights(predictors [][]float64, near []int, point []float64) []float64 {
	const ridge = 1e-6 // of the scatter: keeps the fit from following directions in which no row lies
	d, n := len(predictors), float64(len(near))
	x, at := make([][]float64, d), mat.NewVecDense(d, nil)
	scatter := mat.NewSymDense(d, nil)
	for a, values := range predictors {
		x[a] = vec.Pick(values, near)
		mean := vec.Mean(x[a])
		floats.AddConst(-mean, x[a])
		at.SetVec(a, point[a]-mean)
		for b := range a + 1 {
			scatter.SetSym(a, b, dense.Dot(x[a], x[b]))
		}
	}
	damping := ridge * (scatter.Trace() + mat.Dot(at, at))
	for a := range d {
		scatter.SetSym(a, a, scatter.At(a, a)+damping)
	}
	weights := slices.Repeat([]float64{1 / n}, len(near))
	var factor mat.Cholesky
	if factor.Factorize(scatter) && factor.SolveVecTo(at, at) == nil { // else the rows coincide, and their mean is the fit
		for a := range d {
			dense.Axpy(at.AtVec(a), x[a], weights)
		}
	}
	return weights
}
