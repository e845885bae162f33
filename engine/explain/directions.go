package explain

import (
	"context"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/diffmap/diffmap/engine"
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
	zeroEigenvalue = 1e-13
	clearGain      = 0.1 // by which one more predictor must lower a residual to be named
)

// Directions tells for each component whether it is new, by leave-one-out local linear regression
// on the earlier new components (after Dsilva, Talmon, Coifman and Kevrekidis).
func Directions(ctx context.Context, m *engine.Map) ([]Direction, error) {
	names, sample := componentNames(m), newSample(m)
	directions := make([]Direction, len(names))
	for k, value := range m.Eigenvalues() {
		if math.Abs(value) > zeroEigenvalue {
			directions[k] = Direction{New: true, Residual: 1}
		}
	}
	var predictors [][]float64
	var of []string
	for k := range directions {
		if !directions[k].New || len(predictors) == mostPredictors || k+1 == len(names) {
			continue
		}
		predictors, of = append(predictors, sample.psi[k]), append(of, names[k])
		residuals, err := sample.residuals(ctx, predictors, k+1, m.Options().Threads)
		if err != nil {
			return nil, err
		}
		for later, residual := range residuals {
			directions[k+1+later].improve(residual, of)
		}
	}
	return directions, nil
}

// improve takes in the residual of a fit on the named components.
func (d *Direction) improve(residual float64, of []string) {
	if residual < min(newResidual, d.Residual) && (d.New || residual < d.Residual-clearGain) {
		d.New, d.Of = false, slices.Clone(of)
	}
	if residual < d.Residual { // never NaN, which a constant gives
		d.Residual = residual
	}
}

// A sample is ψ on some of the distinct rows. It has no copies, since a copy would predict its original.
type sample struct {
	psi     [][]float64 // by component
	weights []float64   // how many distinct rows each stands for
}

// newSample draws rows by priority sampling: half of the chances are even, and half go by Σψ², so
// that a component which sits on a few rows of a large table is not missed.
func newSample(m *engine.Map) sample {
	psi, walk, random := m.Psi(), m.Walk(), rand.New(rand.NewPCG(1, 1))
	_, count := psi.Dims()
	seen := make([]bool, len(walk.Degree))
	size := func(row int) float64 { return float64(count) + dense.Dot(psi.RawRowView(row), psi.RawRowView(row)) }
	priority := make([]float64, len(walk.Node))
	for row, node := range walk.Node {
		if !seen[node] {
			seen[node], priority[row] = true, size(row)/(1-random.Float64())
		}
	}
	rows, cut := largest(len(priority), min(len(seen), sampledRows+1), func(row int) float64 { return priority[row] }), 0.0
	if len(rows) > sampledRows {
		rows, cut = rows[:sampledRows], priority[rows[sampledRows]]
	}
	s := sample{psi: make([][]float64, count)}
	for _, row := range rows {
		s.weights = append(s.weights, max(1, cut/size(row)))
		for k, value := range psi.RawRowView(row) {
			s.psi[k] = append(s.psi[k], value)
		}
	}
	return s
}

// window returns how many of n rows a local fit of component k, from 0, takes. On a curve that
// component is a wave of (k + 1)/2 periods, and the window spans less than half of one.
func window(n, k, predictors int) int {
	parts := max(16, 1<<bits.Len(uint(k+1)))
	return min(n-1, localRows, max(n/parts, 2*predictors+2))
}

// residuals returns for each component from first on the root mean square error, over its deviation,
// of predicting each row from the rows nearest to it in the predictors.
func (s sample) residuals(ctx context.Context, predictors [][]float64, first, threads int) ([]float64, error) {
	n, targets := len(s.weights), s.psi[first:]
	parts, err := parallel.Map(ctx, threads, n, 64, func(_, lo, hi int) []float64 {
		squares, closeness := make([]float64, len(targets)), make([]float64, n)
		for i := lo; i < hi; i++ {
			clear(closeness)
			for _, x := range predictors {
				for j, value := range x {
					closeness[j] -= (value - x[i]) * (value - x[i])
				}
			}
			closeness[i] = math.Inf(-1)
			near := largest(n, window(n, first, len(predictors)), func(j int) float64 { return closeness[j] })
			var weights []float64
			for k, y := range targets {
				if count := window(n, first+k, len(predictors)); count != len(weights) {
					weights = linearWeights(predictors, near[:count], i)
				}
				miss := y[i]
				for e, weight := range weights {
					miss -= weight * y[near[e]]
				}
				squares[k] += s.weights[i] * miss * miss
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
		residuals[k] = math.Sqrt(squares/floats.Sum(s.weights)) / stat.PopStdDev(targets[k], s.weights)
	}
	return residuals, nil
}

// linearWeights returns w such that Σ w_e·y[near_e] is the value at row i of the least-squares
// plane through the near rows: w = 1/n + X (XᵀX)⁻¹ x_i, with the predictors X centred on them.
func linearWeights(predictors [][]float64, near []int, i int) []float64 {
	const ridge = 1e-6 // of the scatter: keeps the fit from following directions in which no row lies
	d, n := len(predictors), float64(len(near))
	x, at := make([][]float64, d), mat.NewVecDense(d, nil)
	scatter := mat.NewSymDense(d, nil)
	for a, values := range predictors {
		x[a] = pick(values, near)
		mean := floats.Sum(x[a]) / n
		floats.AddConst(-mean, x[a])
		at.SetVec(a, values[i]-mean)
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
