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
	// Residual is the share of the component's deviation that the earlier new components cannot
	// predict: near 1 for a new direction, and near 0 for a function of them.
	Residual float64 `json:"residual"`
	// Of names the new components of which this one is a function. It is empty for a new one, and
	// for one with the eigenvalue 0, which says nothing.
	Of []string `json:"of,omitempty"`
}

const (
	sampledRows    = 2000
	localRows      = 60  // in each local fit, at most
	mostPredictors = 15  // more would leave a local fit under four rows for each
	newResidual    = 0.7 // half of the variance
	clearGain      = 0.1 // by which one more predictor must lower a residual to be named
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
		for later, residual := range residuals {
			directions[k+1+later].improve(residual, vec.Pick(names, predictors))
		}
	}
	return directions, nil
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
	x, targets := vec.Pick(known.psi, predictors), known.psi[first:]
	parts, err := parallel.Map(ctx, threads, n, 64, func(_, lo, hi int) []float64 {
		squares, closeness, at := make([]float64, len(targets)), make([]float64, n), make([]float64, len(x))
		for i := lo; i < hi; i++ {
			clear(closeness)
			for a, values := range x {
				here := tested.psi[predictors[a]][i]
				for j, value := range values {
					closeness[j] -= (value - here) * (value - here)
				}
				at[a] = here
			}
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
		residuals[k] = math.Sqrt(squares/floats.Sum(tested.weights)) / stat.PopStdDev(tested.psi[first+k], tested.weights)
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
		mean := floats.Sum(x[a]) / n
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
