package grid

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/internal/pages"
	"github.com/diffmap/diffmap/internal/parallel"
	"github.com/diffmap/diffmap/knn/points"
)

// Gather returns the matrix of the given rows, which ascend, and columns, with NaN in the holes.
// It is a *mat.Dense, or points for float32, uint8 and sparse rows. The grid's numbers are gone afterwards.
func (g *Grid) Gather(ctx context.Context, rows, columns []int, threads int) (mat.Matrix, error) {
	detached := slices.IndexFunc(columns, g.isDetached)
	hasHoles := func(j int) bool { return len(g.Columns[j].Holes) > 0 }
	switch {
	case detached < 0 && len(rows) == g.Rows && len(columns) == g.width && slices.IsSorted(columns) && !slices.ContainsFunc(columns, hasHoles):
		return AsMatrix(g.numbers), nil
	case g.IsSparse() && detached >= 0:
		return nil, fmt.Errorf("column %q cannot be a feature beside a sparse matrix; make it a label", g.Columns[columns[detached]].Name)
	case g.IsSparse():
		return g.numbers.Select(vec.Narrow(rows)).Columns(columns), nil
	}
	switch stored := g.numbers.Raw().Data.(type) {
	case []float32:
		return gatherFrom(ctx, g, stored, rows, columns, threads)
	case []uint8:
		return gatherFrom(ctx, g, stored, rows, columns, threads)
	}
	return gatherFrom(ctx, g, g.plain, rows, columns, threads)
}

// gatherFrom keeps the type of the stored numbers, unless a detached column needs float64.
func gatherFrom[T points.Element](ctx context.Context, g *Grid, stored []T, rows, columns []int, threads int) (mat.Matrix, error) {
	if slices.ContainsFunc(columns, g.isDetached) {
		return gather[float64](ctx, g, stored, rows, columns, threads)
	}
	return gather[T](ctx, g, stored, rows, columns, threads)
}

// gather does not hold the numbers twice. If they fit, it moves them forwards within the stored ones,
// which is safe on one thread. Otherwise it gives back the memory of the rows that it has copied.
func gather[To, From points.Element](ctx context.Context, g *Grid, stored []From, rows, columns []int, threads int) (mat.Matrix, error) {
	size := len(rows) * len(columns)
	data, inPlace := any(stored).([]To)
	if inPlace = inPlace && !g.borrowed && len(columns) <= g.width; inPlace {
		defer pages.Release(data[size:])
		data, threads = data[:size:size], 1
	} else {
		data = pages.Make[To](size)
	}
	var detached, withHoles []int // positions in columns
	sources := slices.Clone(columns)
	for k, j := range columns {
		if g.isDetached(j) {
			detached, sources[k] = append(detached, k), 0
		} else if len(g.Columns[j].Holes) > 0 {
			withHoles = append(withHoles, k)
		}
	}
	const bandCells = 1 << 20 // enough for giving back their memory to pay
	err := parallel.For(ctx, threads, len(rows), 1+bandCells/g.width, func(_, lo, hi int) {
		row, missing := make([]To, len(sources)), math.NaN()
		for n, i := range rows[lo:hi] {
			cells := stored[i*g.width:][:g.width]
			for k, j := range sources {
				row[k] = To(cells[j])
			}
			for _, k := range detached {
				row[k] = To(g.Columns[columns[k]].values[i])
			}
			for _, k := range withHoles {
				if math.IsInf(float64(row[k]), 0) {
					row[k] = To(missing)
				}
			}
			copy(data[(lo+n)*len(row):], row)
		}
		if !inPlace && !g.borrowed {
			pages.Release(stored[rows[lo]*g.width : (rows[hi-1]+1)*g.width])
		}
	})
	if err != nil {
		return nil, err
	}
	numbers, err := points.New(len(rows), len(columns), data)
	if err != nil {
		return nil, err
	}
	return AsMatrix(numbers), nil
}

// AsMatrix returns dense float64 numbers as a *mat.Dense, and others as they are.
func AsMatrix(numbers *points.Points) mat.Matrix {
	if _, wide := numbers.Raw().Data.([]float64); !wide || numbers.IsSparse() {
		return numbers
	}
	return mat.NewDense(numbers.Len(), numbers.Width(), numbers.Packed().Raw().Data.([]float64))
}
