// Package lanczos finds the largest eigenvalues of a real symmetric operator, and their vectors,
// by restarted block Lanczos. It needs only products with the operator.
//
// Every answer is checked: its residuals are recomputed, and a fresh random start confirms that
// no larger eigenvalue, nor any copy of a repeated one, is missing. The same input gives the same
// bytes at any thread count. For graphs, whose leading eigenvalues often crowd together, use
// package [github.com/diffmap/diffmap/lanczos/laplacian].
package lanczos

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/diffmap/diffmap/lanczos/internal/krylov"
	"gonum.org/v1/gonum/floats"
)

// ErrNotConverged is wrapped by the error for an accuracy that was not reached in the work allowed.
var ErrNotConverged = krylov.ErrNotConverged

// Options tunes Largest. The zero value is ready to use.
type Options struct {
	// Tolerance bounds ‖Av − λv‖ for each pair, relative to ‖A‖. Zero means 1e-10.
	Tolerance float64
	// MaxProducts bounds the number of vectors multiplied by A. Zero means 100,000 + 1,000·k.
	MaxProducts int
	// Threads is the number of goroutines for the solver's own work. Zero means all cores.
	Threads int
}

// Result holds eigenpairs, and says how far to trust them.
type Result struct {
	Values    []float64   // descending
	Vectors   [][]float64 // orthonormal
	Residuals []float64   // ‖Av − λv‖, recomputed at the end
	Products  int         // vectors multiplied by A
}

// Largest returns the k algebraically largest eigenpairs of a. Its memory is about that of
// 2k + 100 vectors.
func Largest(ctx context.Context, a Operator, k int, opt Options) (*Result, error) {
	n := a.Dim()
	if k < 1 || k > n {
		return nil, fmt.Errorf("lanczos: %d eigenpairs of an operator of size %d; ask for 1 to %d", k, n, n)
	}
	if !(opt.Tolerance >= 0 && opt.Tolerance < 1) {
		return nil, fmt.Errorf("lanczos: the tolerance is %g; use a number from 0 to below 1", opt.Tolerance)
	}
	tolerance := cmp.Or(opt.Tolerance, 1e-10)
	space := krylov.NewSpace(ctx, opt.Threads, slices.Repeat([]float64{1}, n))
	b := &normalized{ctx: ctx, a: a, space: space, norm: 1}
	problem := &krylov.Problem{
		Space: space, Apply: b.apply, Count: k, Floor: math.Inf(-1),
		Tolerance:   func(float64) float64 { return tolerance * b.norm },
		Watch:       b.watch,
		MaxProducts: krylov.Panels(cmp.Or(opt.MaxProducts, 100_000+1000*k)),
	}
	pairs, err := problem.Lanczos()
	if err != nil {
		return nil, fmt.Errorf("lanczos: %w", err)
	}

	result := &Result{Products: (problem.Products + krylov.Panels(k)) * Block}
	product := space.Take()
	for _, panel := range pairs.Vectors[:krylov.Panels(k)] {
		if err := b.apply(product, panel); err != nil {
			return nil, fmt.Errorf("lanczos: %w", err)
		}
		_, residuals := space.Measure(panel, product)
		result.Residuals = append(result.Residuals, residuals...)
	}
	result.Values, result.Residuals = pairs.Values[:k], result.Residuals[:k]
	result.Vectors = space.Vectors(pairs.Vectors, 0, k)
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if worst := slices.Max(result.Residuals) / b.norm; !(worst <= tolerance) {
		return nil, fmt.Errorf("lanczos: %w: a residual is %.1e·‖A‖; either A is not symmetric or the tolerance %g is below rounding error",
			ErrNotConverged, worst, tolerance)
	}
	floats.Scale(-b.unit, result.Values)
	floats.Scale(b.unit, result.Residuals)
	return result, nil
}

// normalized is the operator −A/unit, whose smallest eigenvalues are wanted, and whose squares
// neither overflow nor underflow.
type normalized struct {
	ctx   context.Context
	a     Operator
	space *krylov.Space
	unit  float64 // the largest entry of the first product, and so at most ‖A‖
	norm  float64 // a lower bound on ‖A‖/unit
}

func (b *normalized) apply(dst, src krylov.Panel) error {
	if err := b.a.Apply(b.ctx, dst, src); err != nil {
		return err
	}
	if b.unit == 0 {
		b.unit = max(floats.Norm(dst, math.Inf(1)), 0x1p-1000)
	}
	b.space.Each(func(t *krylov.Strip) { floats.Scale(-1/b.unit, t.Of(dst)) })
	return nil
}

func (b *normalized) watch(values []float64, _ float64) error {
	b.norm = max(b.norm, floats.Norm(values, math.Inf(1)))
	return nil
}
