package analysis

// This file makes one typical row of the fitted rows near a place, for Inverse.

import (
	"context"
	"iter"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/diffmap/diffmap/engine"
	"github.com/diffmap/diffmap/engine/internal/lookup"
	"github.com/diffmap/diffmap/engine/internal/variance"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/internal/dense"
	"github.com/diffmap/diffmap/internal/pages"
	"github.com/diffmap/diffmap/internal/parallel"
	"github.com/diffmap/diffmap/internal/words"
	"github.com/diffmap/diffmap/knn"
	"github.com/diffmap/diffmap/knn/points"
)

// mostCopies bounds the rows that are read of one point, so that many copies cost no more than a few.
const mostCopies = 64

// someRows yields rows of some points, each with its weight in their average.
func (d *donors) someRows(near iter.Seq2[int32, float64]) iter.Seq2[int, float64] {
	return func(yield func(int, float64) bool) {
		for point, weight := range near {
			rows := d.rows[point]
			taken, mass := min(len(rows), mostCopies), 0.0
			for i := range taken {
				mass += d.weight(rows[i*len(rows)/taken])
			}
			for i := range taken {
				if row := rows[i*len(rows)/taken]; !yield(int(row), weight*d.weight(row)/mass) {
					return
				}
			}
		}
	}
}

// chooseCount returns the number of neighbours that best gives back the prepared rows, in which all
// features weigh as they do in the map. It sets Explained.
func (r *Reconstruction) chooseCount(d *donors, prepared *points.Points) int {
	reader, difference := prepared.NewReader(), make([]float64, prepared.Width())
	// loss takes the first row of the i-th held-out point for all of its copies.
	loss := func(i int, estimate func()) float64 {
		point := d.heldOut[i]
		clear(difference)
		estimate()
		variance.AddRow(difference, reader, int(d.rows[point][0]), -1)
		return d.mass[point] * dense.Dot(difference, difference)
	}
	count, squaredError := d.bestCount(func(i int, near iter.Seq2[int32, float64]) float64 {
		return loss(i, func() {
			for row, weight := range d.someRows(near) {
				variance.AddRow(difference, reader, row, weight)
			}
		})
	})
	mass, mean := vec.Sum(vec.Pick(d.mass, d.heldOut)), make([]float64, prepared.Width())
	for _, point := range d.heldOut {
		variance.AddRow(mean, reader, int(d.rows[point][0]), d.mass[point]/mass)
	}
	total := d.heldOutMean(func(i int) float64 { return loss(i, func() { copy(difference, mean) }) })
	r.Explained = max(1-squaredError/total, 0)
	return count
}

// average sets Features to the means of the table's rows over the nearest count points of each list.
func (r *Reconstruction) average(ctx context.Context, d *donors, m *engine.Map, lists *knn.Lists, count int) error {
	cells, err := points.FromMatrix(m.Table().Matrix)
	if err != nil {
		return err
	}
	instead := otherAverages(m)
	places := len(lists.Reach2)
	if need, limit := pages.DenseBytes(places, cells.Width()), d.resources.MemoryLimit(); need > limit {
		return notice.Refusef(BadCoordinates, "the features of %d places take %s, and the limit is %s; give fewer at a time, or raise {max-memory}",
			places, words.Size(need), words.Size(limit))
	}
	r.Features = mat.NewDense(places, cells.Width(), nil)
	return parallel.For(ctx, d.resources.Threads, places, vec.Chunk, func(_, lo, hi int) {
		reader := cells.NewReader()
		for place := lo; place < hi; place++ {
			rows, means := d.someRows(d.near(lists, place, count)), r.Features.RawRowView(place)
			for row, weight := range rows {
				variance.AddRow(means, reader, row, weight)
			}
			for column, mean := range means {
				if instead[column] != nil {
					means[column] = instead[column](knownCells(cells, column, rows))
				} else if math.IsNaN(mean) {
					means[column] = stat.Mean(knownCells(cells, column, rows))
				}
			}
		}
	})
}

// knownCells returns those cells of a column that are not missing, and their weights.
func knownCells(cells *points.Points, column int, rows iter.Seq2[int, float64]) (values, weights []float64) {
	for row, weight := range rows {
		if value := cells.At(row, column); !math.IsNaN(value) {
			values, weights = append(values, value), append(weights, weight)
		}
	}
	return values, weights
}

// An average returns the typical one of some weighted values, or NaN if there are none.
type average func(values, weights []float64) float64

// otherAverages returns, by feature of the fit, the average that takes the place of the mean, if any.
func otherAverages(m *engine.Map) []average {
	t, options := m.Table(), m.Options().Prepare
	names := t.FeatureNames()
	instead := make([]average, len(names))
	matches := func(patterns []string) (columns []int) {
		for _, pattern := range patterns {
			columns = append(columns, lookup.Expand(names, pattern)...) // It may name labels instead.
		}
		return columns
	}
	for _, cycle := range options.Periodic {
		for _, column := range matches(cycle.Columns) {
			known := slices.DeleteFunc(mat.Col(nil, column, t), math.IsNaN)
			instead[column] = circularMean(slices.Min(append(known, math.Inf(1))), cycle.Period)
		}
	}
	categories := matches(options.Categories)
	for column, name := range names {
		if t.Words[name] != nil || slices.Contains(categories, column) {
			instead[column] = commonest
		}
	}
	return instead
}

// circularMean returns the average of angles with a period, in the range that begins at least.
func circularMean(least, period float64) average {
	return func(values, weights []float64) float64 {
		for i, value := range values {
			values[i] = (value - least) / period * 2 * math.Pi
		}
		turns := stat.CircularMean(values, weights) / (2 * math.Pi)
		if len(values) == 0 {
			return math.NaN()
		}
		return least + period*(turns-math.Floor(turns))
	}
}

// commonest is the average for answers: the value with the most weight, and of equal ones the first.
func commonest(values, weights []float64) float64 {
	best, sums := math.NaN(), map[float64]float64{}
	for i, value := range values {
		if sums[value] += weights[i]; sums[value] > sums[best] {
			best = value
		}
	}
	return best
}
