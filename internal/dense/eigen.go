package dense

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/diffmap/diffmap/internal/simd"
	"gonum.org/v1/gonum/floats"
)

// ErrNotFinite reports a matrix with a NaN or an infinity.
var ErrNotFinite = errors.New("a product is not a finite number")

// Eigen returns the eigenvalues of the symmetric matrix a in ascending order, and their unit
// eigenvectors as rows. It overwrites a. The method is Householder reduction and implicit QL,
// arranged so that all cubic work runs along rows, in SIMD kernels.
func Eigen(ctx context.Context, a Matrix) ([]float64, Matrix, error) {
	n, scale := a.Rows, 0x1p-1000
	for i := range n {
		for _, value := range a.Row(i) {
			scale = max(scale, math.Abs(value))
		}
	}
	if !(scale <= math.MaxFloat64) {
		return nil, Matrix{}, cmp.Or(ctx.Err(), ErrNotFinite) // cancelled work leaves anything behind
	}
	for i := range n {
		floats.Scale(1/scale, a.Row(i))
	}
	diagonal, beside := tridiagonalize(ctx, a)
	vectors := reflections(ctx, a)
	diagonalize(ctx, diagonal, beside, vectors)

	order, values := make([]int, n), make([]float64, n)
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(diagonal[i], diagonal[j]) })
	for to, from := range order {
		values[to] = scale * diagonal[from]
		copy(a.Row(to), vectors.Row(from))
	}
	return values, a, ctx.Err()
}

// negligible is far below rounding error in a matrix scaled to 1, and its square is far above
// underflow.
const negligible = 0x1p-200

// tridiagonalize reduces a by reflections I − v·vᵀ, and leaves each v to the right of the diagonal.
func tridiagonalize(ctx context.Context, a Matrix) (diagonal, beside []float64) {
	n := a.Rows
	diagonal, beside = make([]float64, n), make([]float64, n)
	scratch := make([]float64, n)
	for k := 0; k < n && ctx.Err() == nil; k++ {
		diagonal[k] = a.Row(k)[k]
		v, w := a.Row(k)[k+1:], scratch[k+1:]
		norm := math.Sqrt(Dot(v, v))
		if norm < negligible {
			clear(v)
			continue
		}
		beside[k] = -math.Copysign(norm, v[0])
		v[0] -= beside[k]
		floats.Scale(1/math.Sqrt(norm*math.Abs(v[0])), v)
		rest := a.RowRange(k+1, n).ColumnRange(k+1, n)
		for i := range w {
			w[i] = Dot(rest.Row(i), v)
		}
		Axpy(-Dot(v, w)/2, v, w)
		for i := range w {
			Axpy(-v[i], w, rest.Row(i))
			Axpy(-w[i], v, rest.Row(i))
		}
	}
	return diagonal, beside
}

// reflections multiplies out the reflections that tridiagonalize left in a. The result's rows are
// padded to whole registers.
func reflections(ctx context.Context, a Matrix) Matrix {
	n := a.Rows
	q := New(n, (n+side-1)&^(side-1))
	for k := n - 1; k >= 0 && ctx.Err() == nil; k-- {
		q.Row(k)[k] = 1
		v := a.Row(k)[k+1:]
		for i := k + 1; i < n; i++ {
			row := q.Row(i)[k+1:]
			Axpy(-Dot(v, row), v, row)
		}
	}
	return q
}

// diagonalize turns the tridiagonal matrix (d, e) into its eigenvalues, rotating the rows of q
// along with it.
func diagonalize(ctx context.Context, d, e []float64, q Matrix) {
	for first := 0; first < len(d) && ctx.Err() == nil; {
		last := first
		for last+1 < len(d) && math.Abs(e[last]) > 0x1p-53*(math.Abs(d[last])+math.Abs(d[last+1]))+0x1p-80 {
			last++
		}
		if last == first {
			first++
			continue
		}
		sweep(d[first:last+1], e[first:last+1], q.RowRange(first, last+1))
	}
}

// sweep is one QL step on an unreduced block, with Wilkinson's shift.
func sweep(d, e []float64, q Matrix) {
	last := len(d) - 1
	g := (d[1] - d[0]) / (2 * e[0])
	g = d[last] - d[0] + e[0]/(g+math.Copysign(math.Hypot(g, 1), g))
	s, c, p := 1.0, 1.0, 0.0
	defer func() { e[last] = 0 }()
	for i := last - 1; i >= 0; i-- {
		f, b := s*e[i], c*e[i]
		r := math.Sqrt(f*f + g*g)
		e[i+1] = r
		if r < negligible { // the block splits here
			d[i+1] -= p
			return
		}
		s, c = f/r, g/r
		g = d[i+1] - p
		r = (d[i]-g)*s + 2*c*b
		p = s * r
		d[i+1] = g + p
		g = c*r - b
		simd.Rotate(c, s, q.Row(i), q.Row(i+1))
	}
	d[0] -= p
	e[0] = g
}
