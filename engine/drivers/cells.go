package drivers

// This file has the passes over all cells. They go row by row, as tables are stored, and copy nothing.

import (
	"context"

	"gonum.org/v1/gonum/floats"

	"github.com/diffmap/diffmap/engine/internal/moments"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/table"
	"github.com/diffmap/diffmap/internal/parallel"
	"github.com/diffmap/diffmap/knn/points"
)

// sums are the weighted sums of a variable x, of x², and of its products with the two components.
type sums struct{ x, xx, xz0, xz1 float64 }

// statistics are what one pass over the variables learns.
type statistics struct {
	r2     [leading][]float64 // between each component and each variable
	means  []float64          // by variable, times its factor
	totals []float64          // by row
}

// correlate measures the variables against the z-scores of the components. Variables with the factor 0
// take no part in the distances, nor here.
func correlate(ctx context.Context, cells *points.Points, factors []float64, z [leading][]float64, weights []float64, threads int) (statistics, error) {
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
	totals := make([]float64, rows)
	parts, err := parallel.Map(ctx, threads, rows, parallel.Chunks(rows, chunks), func(_, lo, hi int) []sums {
		part, reader := make([]sums, width), cells.NewReader()
		for row := lo; row < hi; row++ {
			columns, values := reader.Entries(row)
			totals[row] = addRow(part, columns, values, origin, factors, moments.Weight(weights, row), z[0][row], z[1][row])
		}
		return part
	})
	if err != nil {
		return statistics{}, err
	}
	weight := moments.Of(z[0], weights).Weight
	r2, means := [leading][]float64{make([]float64, width), make([]float64, width)}, make([]float64, width)
	for j := range width {
		var s sums
		for _, part := range parts {
			s = sums{s.x + part[j].x, s.xx + part[j].xx, s.xz0 + part[j].xz0, s.xz1 + part[j].xz1}
		}
		means[j] = origin[j]*factors[j] + s.x/weight
		const rounding = 1e-12 // of the sum of squares: what a constant may leave
		if scatter := s.xx - s.x*s.x/weight; scatter > rounding*s.xx {
			r2[0][j] = min(1, s.xz0/scatter*s.xz0/weight)
			r2[1][j] = min(1, s.xz1/scatter*s.xz1/weight)
		}
	}
	return statistics{r2, means, totals}, nil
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

// eachRow returns a number for each row, which measure makes of its stored cells.
func eachRow(ctx context.Context, cells *points.Points, threads int, measure func(columns []int32, values []float64) float64) ([]float64, error) {
	numbers := make([]float64, cells.Len())
	return numbers, parallel.For(ctx, threads, len(numbers), vec.Chunk, func(_, lo, hi int) {
		reader := cells.NewReader()
		for row := lo; row < hi; row++ {
			numbers[row] = measure(reader.Entries(row))
		}
	})
}

// countMissing returns the number of missing cells in each row of t.
func countMissing(ctx context.Context, t *table.Table, threads int) ([]float64, error) {
	cells, err := points.FromMatrix(t.Matrix)
	if err != nil {
		return nil, err
	}
	return eachRow(ctx, cells, threads, func(_ []int32, values []float64) float64 {
		return float64(floats.Count(func(value float64) bool { return !vec.Finite(value) }, values))
	})
}

// remoteness returns each row's squared distance from the mean row, less a constant: ‖x‖² − 2x·mean.
func remoteness(ctx context.Context, cells *points.Points, factors, means []float64, threads int) ([]float64, error) {
	return eachRow(ctx, cells, threads, func(columns []int32, values []float64) (sum float64) {
		for e, j := range columns {
			x := values[e] * factors[j]
			sum += x * (x - 2*means[j])
		}
		return sum
	})
}
