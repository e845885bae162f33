// Package variance measures how groups of rows lie around their means.
package variance

import (
	"cmp"
	"context"

	"gonum.org/v1/gonum/floats"

	"github.com/diffmap/diffmap/engine/internal/moments"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/internal/dense"
	"github.com/diffmap/diffmap/internal/parallel"
	"github.com/diffmap/diffmap/knn/points"
)

// A Spread says how the points of some groups lie around their means.
type Spread struct {
	Means     dense.Matrix // a row for each group
	Squared   []float64    // by row: its squared distance from the mean of its group
	Explained float64      // the share of the variance that lies between the means
}

// Measure takes a weight for each row, or nil, and groups of rows that do not overlap. A group
// whose weights are all 0 has its mean at the origin, and adds nothing to the variance.
func Measure(ctx context.Context, p *points.Points, weights []float64, groups [][]int, threads int) (Spread, error) {
	masses := make([]float64, len(groups))
	s := Spread{Means: dense.New(len(groups), p.Width()), Squared: make([]float64, p.Len())}
	err := parallel.For(ctx, threads, len(groups), 1, func(_, g, _ int) {
		reader := p.NewReader()
		for _, row := range groups[g] {
			AddRow(s.Means.Row(g), reader, row, moments.Weight(weights, row))
			masses[g] += moments.Weight(weights, row)
		}
		floats.Scale(1/cmp.Or(masses[g], 1), s.Means.Row(g))
		fillSquaredDistances(s.Squared, p, groups[g], s.Means.Row(g))
	})
	if err != nil {
		return s, err
	}
	center := make([]float64, p.Width())
	for g, mass := range masses {
		dense.Axpy(mass, s.Means.Row(g), center)
	}
	floats.Scale(1/vec.Sum(masses), center)
	between, within, offset := 0.0, 0.0, make([]float64, p.Width())
	for g, mass := range masses {
		floats.SubTo(offset, s.Means.Row(g), center)
		between += mass * dense.Dot(offset, offset)
	}
	for row, squared := range s.Squared {
		within += moments.Weight(weights, row) * squared
	}
	if between > 0 {
		s.Explained = between / (between + within)
	}
	return s, nil
}

// AddRow adds a multiple of a row to sum.
func AddRow(sum []float64, reader *points.Reader, row int, weight float64) {
	columns, values := reader.Entries(row)
	if len(values) == len(sum) {
		dense.Axpy(weight, values, sum)
		return
	}
	for e, column := range columns {
		sum[column] += weight * values[e]
	}
}

// fillSquaredDistances sets dst, in each of the given rows, to that row's squared distance from center.
func fillSquaredDistances(dst []float64, p *points.Points, rows []int, center []float64) {
	reader, whole := p.NewReader(), dense.Dot(center, center)
	for _, row := range rows {
		columns, values := reader.Entries(row)
		var squared, covered float64
		for e, j := range columns {
			squared += (values[e] - center[j]) * (values[e] - center[j])
			covered += center[j] * center[j]
		}
		if len(columns) < len(center) { // where the row has no entry, the centre alone counts
			squared += max(0, whole-covered)
		}
		dst[row] = squared
	}
}
