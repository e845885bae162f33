package krylov

import (
	"errors"
	"fmt"
	"math"

	"github.com/diffmap/diffmap/internal/dense"
)

// ErrNotConverged reports that the accuracy asked for was not reached within the work allowed.
var ErrNotConverged = errors.New("the eigensolver did not converge")

// A Problem asks for the smallest eigenpairs of an operator A.
type Problem struct {
	*Space
	// Apply sets dst to A·src.
	Apply func(dst, src Panel) error
	// Rows sets dst to a strip's rows of A·src. Only LOBPCG needs it.
	Rows func(t *Strip, dst []float64, src Panel)
	// Known holds KnownCount orthonormal eigenvectors to leave out, and then zeros.
	Known      []Panel
	KnownCount int
	// Count is the number of pairs wanted.
	Count int
	// Tolerance bounds the residual of a pair with the given value.
	Tolerance func(value float64) float64
	// Floor is a number that no eigenvalue is below.
	Floor float64
	// Watch sees the Ritz values as they improve, with the share of the way that their residuals
	// have come. An error from it ends the iteration.
	Watch func(values []float64, progress float64) error
	// Products counts the calls of Apply, up to MaxProducts.
	Products, MaxProducts int
}

// Pairs are Ritz pairs in ascending order: those wanted, and then some that guard them.
type Pairs struct {
	Values, Residuals []float64
	// Vectors has the vector of Values[j] in column First + j.
	Vectors []Panel
	First   int
}

// spend counts one product, or says why there can be no more.
func (p *Problem) spend() error {
	if err := p.ctx.Err(); err != nil {
		return err
	}
	if p.Products >= p.MaxProducts {
		return fmt.Errorf("%w within %d products: the eigenvalues sought lie too close to others", ErrNotConverged, p.Products*Width)
	}
	p.Products++
	return nil
}

func (p *Problem) apply(dst, src Panel) error {
	if err := p.spend(); err != nil {
		return err
	}
	return p.Apply(dst, src)
}

// converged reports whether the first count pairs meet the tolerance, with a margin for the
// rounding of whoever recomputes their residuals.
func (p *Problem) converged(pairs *Pairs, count int) (bool, error) {
	if len(pairs.Values) < count {
		return false, nil
	}
	done, progress := true, 0.0
	for j, value := range pairs.Values[:count] {
		done = done && p.meets(pairs, j)
		excess := math.Log(pairs.Residuals[j] / p.Tolerance(value))
		if excess < 20 {
			progress += (1 - max(excess, 0)/20) / float64(count)
		}
	}
	return done, p.Watch(pairs.Values, progress)
}

func (p *Problem) meets(pairs *Pairs, j int) bool {
	return pairs.Residuals[j] <= 0.8*p.Tolerance(pairs.Values[j])
}

// Measure returns, for each column x of a panel, the Rayleigh quotient θ and ‖Ax − θx‖/‖x‖, given
// the product ax, which it overwrites.
func (s *Space) Measure(x, ax Panel) (values, residuals []float64) {
	products := s.Sum(2*Width, Width, func(t *Strip) { t.AddGram(t.Sum, []Panel{x, ax}, t.Weigh(0, t.Of(x))) })
	values, residuals = make([]float64, Width), make([]float64, Width)
	for j := range values {
		if square := products.Row(j)[j]; square > 0 {
			values[j] = products.Row(Width + j)[j] / square
		}
	}
	shifts := diagonal(values)
	squares := s.Sum(Width, Width, func(t *Strip) {
		addProduct(t.Of(ax), -1, t.Of(x), shifts)
		addGram(t.Sum, t.Of(ax), t.Weigh(0, t.Of(ax)))
	})
	for j := range residuals {
		residuals[j] = math.Sqrt(squares.Row(j)[j] / products.Row(j)[j])
	}
	return values, residuals
}

// submatrix copies the given rows and columns of m.
func submatrix(m dense.Matrix, rows, columns []int) dense.Matrix {
	sub := dense.New(len(rows), len(columns))
	for i, row := range rows {
		for j, column := range columns {
			sub.Row(i)[j] = m.Row(row)[column]
		}
	}
	return sub
}

// setSymmetric stores block in h with its corner at (row, column), and its mirror image.
func setSymmetric(h dense.Matrix, row, column int, block dense.Matrix) {
	for i := range block.Rows {
		for j, value := range block.Row(i) {
			h.Row(row + i)[column+j], h.Row(column + j)[row+i] = value, value
		}
	}
}
