package sparsefile

// This file takes a matrix as the rows of a table.

import (
	"context"
	"math"
	"slices"

	"github.com/diffmap/diffmap/engine/files/internal/source"
	"github.com/diffmap/diffmap/engine/internal/cutoff"
	"github.com/diffmap/diffmap/engine/internal/grid"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/internal/pages"
	"github.com/diffmap/diffmap/knn/points"
)

// ReadRows decodes a matrix as rows of numbers. It refuses a symmetric one, which is more often a
// graph or distances, unless the request says that it is rows.
func ReadRows(ctx context.Context, in *source.Input) (*grid.Grid, error) {
	matrix, err := Read(ctx, in)
	if err != nil {
		return nil, err
	}
	if !in.AsRows && isSymmetric(matrix) {
		return nil, notice.Refusef(grid.Unreadable, "this matrix is square and symmetric; say whether it holds a graph's weights ({graph}), "+
			"distances ({distances}) or rows of features ({columns '*'})")
	}
	g, err := newGrid(matrix, nil)
	if err == nil && matrix.Len() == matrix.Width() && !in.AsRows {
		g.Notef("Read the square matrix as rows of features; for a graph's weights give {graph}, and for distances {distances}.")
	}
	return g, err
}

// newGrid returns a grid of the matrix. Names are those of its columns, and may be nil.
func newGrid(matrix *points.Points, names []string) (*grid.Grid, error) {
	g, err := grid.NewArray(matrix.Width(), names)
	if err != nil {
		return nil, err
	}
	matrix, err = narrowed(matrix)
	if err != nil {
		return nil, err
	}
	g.SetPoints(matrix)
	return g, nil
}

// narrowed stores sparse entries as float32 if that changes none of them, as with counts.
func narrowed(matrix *points.Points) (*points.Points, error) {
	wide, ok := matrix.Raw().Data.([]float64)
	if !ok || !matrix.IsSparse() || slices.ContainsFunc(wide, func(value float64) bool { return float64(float32(value)) != value }) {
		return matrix, nil
	}
	narrow := pages.Make[float32](len(wide))
	for i, value := range wide {
		narrow[i] = float32(value)
	}
	pages.Release(wide)
	return points.NewSparse(matrix.Len(), matrix.Width(), matrix.Raw().Start, matrix.Raw().Index, narrow)
}

func isSymmetric(matrix *points.Points) bool {
	if matrix.Len() != matrix.Width() {
		return false
	}
	reader := matrix.NewReader()
	for i := range matrix.Len() {
		columns, values := reader.Entries(i)
		for e, j := range columns {
			if math.Abs(matrix.At(int(j), i)-values[e]) > cutoff.Mirror*math.Abs(values[e]) {
				return false
			}
		}
	}
	return true
}
