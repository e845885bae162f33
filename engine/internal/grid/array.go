package grid

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/internal/parallel"
	"github.com/diffmap/diffmap/knn/points"
)

// NewArray is New for a matrix of the given width. Names may be nil.
func NewArray(width int, names []string) (*Grid, error) {
	if width > MaxColumns {
		return nil, ErrTooWide
	}
	g, err := New(append(names, make([]string, width-len(names))...), names != nil, nil)
	if err == nil {
		g.Array = true
	}
	return g, err
}

// AddArray is SetRows, and lists the holes.
func AddArray[T points.Element](ctx context.Context, g *Grid, values []T, threads int) error {
	if err := SetRows(g, values); err != nil {
		return err
	}
	if _, whole := any(values).([]uint8); whole {
		return nil
	}
	const size = 1 << 16 // numbers that are checked at once
	sound, err := parallel.Map(ctx, threads, len(values), size, func(_, lo, hi int) bool { return AllFinite(values[lo:hi]) })
	if err != nil {
		return err
	}
	for chunk := range sound {
		for at := chunk * size; !sound[chunk] && at < min((chunk+1)*size, len(values)); at++ {
			if !vec.Finite(float64(values[at])) {
				c := &g.Columns[at%g.width]
				c.Holes = append(c.Holes, int32(at/g.width))
			}
		}
	}
	return nil
}

// Borrow is AddArray for a caller's matrix, which the grid never changes.
func (g *Grid) Borrow(ctx context.Context, x mat.Matrix, threads int) error {
	numbers, err := points.FromMatrix(x)
	if err != nil {
		return err
	}
	g.borrowed = true
	if numbers.IsSparse() {
		g.SetPoints(numbers)
		return nil
	}
	switch values := numbers.Packed().Raw().Data.(type) {
	case []float64:
		return AddArray(ctx, g, values, threads)
	case []float32:
		return AddArray(ctx, g, values, threads)
	default:
		return AddArray(ctx, g, values.([]uint8), threads)
	}
}

// AllFinite reports whether no value is NaN or infinite. It sums them,
// which is quick. It may wrongly return false, if the sum overflows.
func AllFinite[T points.Element](values []T) bool {
	var a, b, c, d T
	for ; len(values) >= 8; values = values[8:] {
		a += values[0] + values[1]
		b += values[2] + values[3]
		c += values[4] + values[5]
		d += values[6] + values[7]
	}
	for _, value := range values {
		a += value
	}
	return vec.Finite(float64(a + b + c + d))
}
