package explain

// Whether a component is a function of earlier ones is tested by predicting it from them. For each
// tested row, a plane is fitted to the rows that lie nearest in the earlier components, without the
// row itself. The prediction is a weighted sum of those rows, and the weights do not depend on what
// is predicted, so one fit serves all later components.

import (
	"context"
	"math"
	"math/bits"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/internal/dense"
	"github.com/diffmap/diffmap/internal/parallel"
)

const (
	localRows     = 60 // the most rows in a local fit: enough to average noise, and few enough to follow a bend
	fewestWindows = 16 // a local fit takes at most 1/fewestWindows of the rows, so that it stays local in a small table
	rowsAtATime   = 64
)

// window returns how many of n rows a local fit of component k, from 0, takes. On a curve that
// component is a wave of (k + 1)/2 periods, and the window spans less than half of one.
func window(n, k, predictors int) int {
	parts := max(fewestWindows, 1<<bits.Len(uint(k+1)))
	return min(n-1, localRows, max(n/parts, 2*predictors+2))
}

// localResiduals returns for each component after the last predictor the root mean square error, over
// its deviation, of predicting the tested rows from the known ones nearest to them in the predictors.
func localResiduals(ctx context.Context, known, tested sample, predictors []int, threads int) ([]float64, error) {
	n, first := len(known.rows), predictors[len(predictors)-1]+1
	x, places := vec.Pick(known.psi, predictors), vec.Pick(tested.psi, predictors)
	targets := known.psi[first:]
	parts, err := parallel.Map(ctx, threads, n, rowsAtATime, func(_, lo, hi int) []float64 {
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

// pointOf returns one row of values that are held by component.
func pointOf(psi [][]float64, i int) []float64 {
	return vec.Map(psi, func(values []float64) float64 { return values[i] })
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
