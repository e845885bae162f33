package drivers

// This file has the passes over all cells. They go row by row, as tables are stored, and copy nothing.

import (
	"context"

	"github.com/diffmap/diffmap/engine/internal/moments"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/table"
	"github.com/diffmap/diffmap/internal/parallel"
	"github.com/diffmap/diffmap/knn/points"
)

// sums are the weighted sums of a variable x, of x², and of its products with the two components.
type sums struct{ x, xx, xz0, xz1 float64 }

// correlate returns R² between each variable and the z-scores of each component, and the total of each
// row. Variables with the factor 0 take no part in the distances, nor here.
func correlate(ctx context.Context, cells *points.Points, factors []float64, z [Components][]float64, weights []float64, threads int) (r2 [Components][]float64, totals []float64, err error) {
	rows, width := cells.Dims()
	// Measuring from one of the rows keeps the sums from cancelling. In a sparse table 0 serves, and the
	// cells that are not stored add nothing.
	origin := make([]float64, width)
	if !cells.IsSparse() {
		cells.Row(origin, 0)
	}
	// Each chunk has sums of its own, so a wide sparse table gets few chunks.
	const mostChunks, cellsPerSum = 64, 256
	chunks := min(mostChunks, 1+cells.Entries()/(cellsPerSum*width))
	totals = make([]float64, rows)
	parts, err := parallel.Map(ctx, threads, rows, parallel.Chunks(rows, chunks), func(_, lo, hi int) []sums {
		part, reader := make([]sums, width), cells.NewReader()
		for row := lo; row < hi; row++ {
			columns, values := reader.Entries(row)
			totals[row] = addRow(part, columns, values, origin, factors, moments.Weight(weights, row), z[0][row], z[1][row])
		}
		return part
	})
	if err != nil {
		return r2, nil, err
	}
	weight := moments.Of(z[0], weights).Weight
	r2 = [Components][]float64{make([]float64, width), make([]float64, width)}
	for j := range width {
		var s sums
		for _, part := range parts {
			s = sums{s.x + part[j].x, s.xx + part[j].xx, s.xz0 + part[j].xz0, s.xz1 + part[j].xz1}
		}
		const rounding = 1e-12 // of the sum of squares: what a constant may leave
		if scatter := s.xx - s.x*s.x/weight; scatter > rounding*s.xx {
			r2[0][j] = min(1, s.xz0/scatter*s.xz0/weight)
			r2[1][j] = min(1, s.xz1/scatter*s.xz1/weight)
		}
	}
	return r2, totals, nil
}

// addRow adds a row of weight w to the sums of its columns, and returns its total.
func addRow(all []sums, columns []int32, values, origin, factors []float64, w, z0, z1 float64) (total float64) {
	origin, factors, values = origin[:len(all)], factors[:len(all)], values[:len(columns)]
	for e, j := range columns {
		s := &all[j]
		if factors[j] == 0 {
			continue
		}
		total += values[e]
		x := (values[e] - origin[j]) * factors[j]
		weighted := w * x
		s.x += weighted
		s.xx += weighted * x
		s.xz0 += weighted * z0
		s.xz1 += weighted * z1
	}
	return total
}

// countMissing returns the number of missing cells in each row of t.
func countMissing(ctx context.Context, t *table.Table, threads int) ([]float64, error) {
	cells, err := points.FromMatrix(t.Matrix)
	if err != nil {
		return nil, err
	}
	counts := make([]float64, cells.Len())
	return counts, parallel.For(ctx, threads, len(counts), vec.Chunk, func(_, lo, hi int) {
		reader := cells.NewReader()
		for row := lo; row < hi; row++ {
			_, values := reader.Entries(row)
			for _, value := range values {
				if !vec.Finite(value) {
					counts[row]++
				}
			}
		}
	})
}
