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
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/diffmap/diffmap/lanczos/internal/krylov"
	"gonum.org/v1/gonum/floats"
)

// ErrNotConverged is wrapped by the error for an accuracy that was not reached in the work allowed.
var ErrNotConverged = krylov.ErrNotConverged

// ErrNotSymmetric is wrapped by the error for an operator whose products show that it is not symmetric.
var ErrNotSymmetric = errors.New("the operator is not symmetric")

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

const (
	defaultTolerance = 1e-10
	// Unless Options says otherwise, the bound on products is baseProducts + productsPerPair·k.
	baseProducts, productsPerPair = 100_000, 1000
)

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
	tolerance := cmp.Or(opt.Tolerance, defaultTolerance)
	space := krylov.NewSpace(ctx, opt.Threads, slices.Repeat([]float64{1}, n))
	scaled := &scaledOperator{ctx: ctx, a: a, space: space, tolerance: tolerance, norm: 1}
	problem := &krylov.Problem{
		Space: space, Apply: scaled.apply, Count: k, LowerBound: math.Inf(-1),
		Tolerance:   func(float64) float64 { return tolerance * scaled.norm },
		Monitor:     scaled.raiseNorm,
		MaxProducts: krylov.Panels(cmp.Or(opt.MaxProducts, baseProducts+productsPerPair*k)),
	}
	pairs, err := problem.Lanczos(space.Random())
	if err != nil {
		return nil, fmt.Errorf("lanczos: %w", err)
	}
	residuals, err := scaled.residuals(pairs.Vectors[:krylov.Panels(k)])
	if err != nil {
		return nil, fmt.Errorf("lanczos: %w", err)
	}
	result := &Result{
		Values:    pairs.Values[:k],
		Vectors:   space.Vectors(pairs.Vectors, 0, k),
		Residuals: residuals[:k],
		Products:  (problem.Products + krylov.Panels(k)) * Block,
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if worst := slices.Max(result.Residuals) / scaled.norm; !(worst <= tolerance) {
		return nil, fmt.Errorf("lanczos: %w: a residual is %.1e·‖A‖; either A is not quite symmetric or the tolerance %g is below rounding error",
			ErrNotConverged, worst, tolerance)
	}
	floats.Scale(-scaled.unit, result.Values)
	floats.Scale(scaled.unit, result.Residuals)
	return result, nil
}

// A scaledOperator is −A/unit, which is what the iteration sees. The sign makes the largest
// eigenvalues the smallest, and the unit keeps squares from overflow and underflow.
type scaledOperator struct {
	ctx       context.Context
	a         Operator
	space     *krylov.Space
	tolerance float64
	unit      float64 // the largest entry of the first product, and so at most ‖A‖; 0 before that
	norm      float64 // a lower bound on ‖A‖/unit
}

const (
	// leastUnit stands in for a first product of zeros. Its reciprocal is finite.
	leastUnit = 0x1p-1000
	// Rounding alone stays far below this asymmetry, relative to the length of a product.
	leastAsymmetry = 1e-11
)

func (s *scaledOperator) apply(dst, src krylov.Panel) error {
	if err := s.a.Apply(s.ctx, dst, src); err != nil {
		return err
	}
	first := s.unit == 0
	if first {
		s.unit = max(floats.Norm(dst, math.Inf(1)), leastUnit)
	}
	s.space.Each(func(strip *krylov.Strip) { floats.Scale(-1/s.unit, strip.Of(dst)) })
	if first {
		return s.checkSymmetry(src, dst)
	}
	return nil
}

// checkSymmetry compares xᵀ·A·y with yᵀ·A·x for the random unit vectors in a panel, given their products.
func (s *scaledOperator) checkSymmetry(vectors, products krylov.Panel) error {
	h := s.space.Gram([]krylov.Panel{vectors}, products)
	asymmetry := floats.Distance(h.Data, h.Transposed().Data, math.Inf(1))
	if asymmetry > max(s.tolerance, leastAsymmetry)*floats.Norm(products, 2) {
		return fmt.Errorf("%w: xᵀAy and yᵀAx differ by %.1e for two unit vectors; use (A + Aᵀ)/2 or AᵀA, or for a walk D⁻¹K the matrix D^−½ K D^−½",
			ErrNotSymmetric, asymmetry*s.unit)
	}
	return nil
}

// raiseNorm is the iteration's monitor. No Ritz value exceeds the norm.
func (s *scaledOperator) raiseNorm(values []float64, _ float64) error {
	s.norm = max(s.norm, floats.Norm(values, math.Inf(1)))
	return nil
}

// residuals recomputes the residual of every vector in panels.
func (s *scaledOperator) residuals(panels []krylov.Panel) ([]float64, error) {
	product := s.space.Take()
	defer s.space.Release(product)
	var all []float64
	for _, panel := range panels {
		if err := s.apply(product, panel); err != nil {
			return nil, err
		}
		_, residuals := s.space.Rayleigh(panel, product)
		all = append(all, residuals...)
	}
	return all, nil
}
