// Package sparsefile decodes the files of sparse matrices: SciPy's .npz, Matrix Market, and the
// folders of 10x Genomics. A matrix comes as points, in memory that goes with its entries. It is the
// caller who takes it as rows, as a graph or as distances.
package sparsefile

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/diffmap/diffmap/engine/files/internal/source"
	"github.com/diffmap/diffmap/engine/internal/cutoff"
	"github.com/diffmap/diffmap/engine/internal/grid"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/internal/pages"
	"github.com/diffmap/diffmap/knn/points"
)

// Holds reports whether in is a file for Read.
func Holds(in *source.Input) bool {
	if !in.StartsWith(source.ZipMagic) {
		return isMarket(in)
	}
	archive, err := in.Archive()
	return err == nil && slices.Contains(archive.Names(), "format") && slices.Contains(archive.Names(), "shape")
}

// Read returns the matrix as it is stored. Entries that are given twice are added, zeros that are
// stored stay, and all are finite. Only a Matrix Market array is dense.
func Read(ctx context.Context, in *source.Input) (*points.Points, error) {
	if in.StartsWith(source.ZipMagic) {
		return readSciPy(ctx, in)
	}
	return readMarket(ctx, in, false)
}

// tripletBytes is the size of an entry with its row, before rows are compressed.
const tripletBytes = 4 + pages.EntryBytes

// freeRows is how many rows without entries any matrix may have. Every row takes memory,
// so a few bytes must not be able to claim billions.
const freeRows = 1 << 20

// A shape is the size that a file declares.
type shape struct{ rows, columns int }

// newShape checks a declared size against the number of entries.
func newShape(rows, columns, entries int64) (shape, error) {
	longer := max(rows, columns)
	switch {
	case min(rows, columns) < 1:
		return shape{}, fmt.Errorf("the matrix is %d × %d, and so has no numbers", rows, columns)
	case longer > math.MaxInt32 || (longer-freeRows)/2 > entries:
		return shape{}, fmt.Errorf("the matrix claims to be %d × %d, but has only %d entries", rows, columns, entries)
	}
	return shape{int(rows), int(columns)}, nil
}

// entries are cells of a matrix in any order, with indices from 0 that lie within it.
type entries[T float64 | float32] struct {
	rows, columns []int32
	values        []T
}

// compress makes a CSR matrix of entries by a counting sort, and releases the memory of the parts.
func compress[T float64 | float32](ctx context.Context, size shape, parts []entries[T]) (*points.Points, error) {
	start := make([]int, size.rows+1)
	for _, part := range parts {
		for _, i := range part.rows {
			start[i+1]++
		}
	}
	for i := range size.rows {
		start[i+1] += start[i]
	}
	next := slices.Clone(start)
	index, values := pages.Make[int32](start[size.rows]), pages.Make[T](start[size.rows])
	for _, part := range parts {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		for e, i := range part.rows {
			index[next[i]] = part.columns[e]
			values[next[i]] = part.values[e]
			next[i]++
		}
		pages.Release(part.rows)
		pages.Release(part.columns)
		pages.Release(part.values)
	}
	return points.NewSparse(size.rows, size.columns, start, index, values)
}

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
