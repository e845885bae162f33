package prepare

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/blas/blas32"
	"gonum.org/v1/gonum/floats"

	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/internal/pages"
	"github.com/diffmap/diffmap/internal/parallel"
	"github.com/diffmap/diffmap/knn"
)

// chunkRows returns how many rows make a chunk of parallel work: about a quarter of a million
// numbers, but enough rows that a result for each column of each chunk takes little memory.
func chunkRows(columns int) int { return max(64, (1<<18)/columns) }

// forChunks calls body on chunks of the rows of p, and returns the error of the first that fails.
func forChunks(ctx context.Context, p *knn.Points, threads int, body func(lo, hi int) error) error {
	rows, columns := p.Dims()
	failures, err := parallel.Map(ctx, threads, rows, chunkRows(columns), func(_, lo, hi int) error { return body(lo, hi) })
	return cmp.Or(err, cmp.Or(failures...))
}

// rewrite returns new points of the given width, each written by edit from a row of p.
func rewrite(ctx context.Context, p *knn.Points, width, threads int, edit func(dst, row []float64) error) (*knn.Points, error) {
	rows, columns := p.Dims()
	data := pages.Make[float64](rows * width)
	err := forChunks(ctx, p, threads, func(lo, hi int) error {
		row := make([]float64, columns)
		for i := lo; i < hi; i++ {
			if err := edit(data[i*width:][:width], p.Row(row, i)); err != nil {
				return &RowError{i, err.Error()}
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return knn.NewPoints(rows, width, data)
}

// checkFinite returns a RowError for the first number of p that is NaN or infinite.
func checkFinite(ctx context.Context, p *knn.Points, names []string, threads int) error {
	if sure, err := surelyFinite(ctx, p, threads); sure || err != nil {
		return err
	}
	_, columns := p.Dims()
	return forChunks(ctx, p, threads, func(lo, hi int) error {
		row := make([]float64, columns)
		for i := lo; i < hi; i++ {
			if j := firstNonFinite(p.Row(row, i)); j >= 0 {
				return &RowError{i, fmt.Sprintf("column %s is %g; every feature must be a finite number", title(names, j), row[j])}
			}
		}
		return nil
	})
}

// surelyFinite is a test at the speed of memory: a sum is finite only if all its terms are.
func surelyFinite(ctx context.Context, p *knn.Points, threads int) (bool, error) {
	const chunk = 1 << 18
	stored, scale := p.Storage()
	var sums []float64
	var err error
	switch data := stored.(type) {
	case []float64:
		sums, err = parallel.Map(ctx, threads, len(data), chunk, func(_, lo, hi int) float64 { return floats.Sum(data[lo:hi]) })
	case []float32:
		sums, err = parallel.Map(ctx, threads, len(data), chunk, func(_, lo, hi int) float64 {
			part := blas32.Vector{N: hi - lo, Inc: 1, Data: data[lo:hi]}
			return float64(blas32.Dot(part, part))
		})
	}
	return scale == nil && firstNonFinite(sums) < 0, err
}

func firstNonFinite(values []float64) int {
	return slices.IndexFunc(values, func(x float64) bool { return !vec.Finite(x) })
}

// title is how messages call column j: by its name, or else by its position from 1.
func title(names []string, j int) string {
	if names == nil {
		return fmt.Sprint(j + 1)
	}
	return fmt.Sprintf("%q", names[j])
}
