package grid

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/internal/dense"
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
	return g.findHoles(ctx, threads)
}

// Borrow is AddArray for a caller's matrix, which the grid never changes.
func (g *Grid) Borrow(ctx context.Context, x mat.Matrix, threads int) error {
	numbers, err := points.FromMatrix(x)
	if err != nil {
		return err
	}
	g.borrowed = true
	g.SetPoints(numbers.Packed())
	return g.findHoles(ctx, threads)
}

func (g *Grid) findHoles(ctx context.Context, threads int) error {
	if _, whole := g.numbers.Raw().Data.([]uint8); whole || g.IsSparse() {
		return nil
	}
	holes, err := g.collectRows(ctx, threads, func(holes [][]int32, i int, row []float64) {
		if vec.Finite(dense.Dot(row, row)) { // This is much faster than a test of each number.
			return
		}
		for j, cell := range row {
			if !vec.Finite(cell) {
				holes[j] = append(holes[j], int32(i))
			}
		}
	})
	for j, rows := range holes {
		g.Columns[j].Holes = rows
	}
	return err
}
