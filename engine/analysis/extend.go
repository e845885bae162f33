package analysis

// This file extends a function of the fitted rows to new ones, on two scales. Geometric harmonics
// give its broad course. What they miss at the nearest fitted rows, such as a step or a fine ripple, is
// averaged and added. Either part is left out if held-out rows are estimated better without it.

import (
	"context"
	"fmt"
	"iter"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/engine"
	"github.com/diffmap/diffmap/engine/analysis/internal/harmonics"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/knn/points"
)

// harmonicPoints bounds the points that the harmonics are fitted on. More gain little, since they
// already outnumber the harmonics many times. It is at least heldOutPoints.
const harmonicPoints = 6000

// leastGain is the share of the harmonics' squared error that neighbours must remove to be worth a
// search, which takes several times as long.
const leastGain = 0.1

// An Accuracy says how well fitted rows are estimated from the others, when each of a sample is held
// out with its copies. New rows that are unlike the fitted ones will fare worse.
type Accuracy struct {
	Rows      int     // that were held out
	Error     float64 // the root of the mean squared error, or for classes the share that is wrong
	Explained float64 // R², the share of the variance that the estimates explain; NaN for classes
}

// An Extension is a function of a map's rows that has values at new rows too.
type Extension struct {
	HeldOut Accuracy

	m           *engine.Map
	donors      *donors
	broad       *harmonics.Function // nil if the neighbours do better alone
	residuals   []float64           // by point: its value, less that of broad
	count       int                 // of the neighbours whose residuals are averaged; 0 for none
	least, most float64             // bounds on the estimates
}

// Extend extends a function to new rows. values has one number for each row of the map, or NaN where
// it is unknown. Estimates stay near the range of the known values, and are not negative unless some
// of those are.
func Extend(ctx context.Context, m *engine.Map, values []float64) (*Extension, error) {
	if m.Table() == nil {
		return nil, errNoPoints
	}
	if rows, _ := m.Dims(); len(values) != rows {
		return nil, fmt.Errorf("there are %d values for %d rows; give NaN where the value is unknown", len(values), rows)
	}
	d, err := newDonors(ctx, m, m.Points(), func(row int) bool { return vec.Finite(values[row]) }, "the function")
	if err != nil {
		return nil, err
	}
	return extend(ctx, m, d, values)
}

var errNoPoints = notice.Refusef(NeedsTable, "the map was fitted on a graph, so its rows have no features")

// extend tries the harmonics alone, the neighbours alone and both, and returns the best.
func extend(ctx context.Context, m *engine.Map, d *donors, values []float64) (*Extension, error) {
	means := make([]float64, len(d.rows))
	for point, rows := range d.rows {
		for _, row := range rows {
			means[point] += values[row] * (d.weight(row) / d.mass[point])
		}
	}
	// The held-out points are the first of this sample.
	sample := vec.Sample(len(means), harmonicPoints)
	broad, err := harmonics.Fit(ctx, d.pick(sample), vec.Pick(means, sample), d.resources.Threads)
	if err != nil {
		return nil, err
	}
	fitted, err := broad.At(ctx, d.points)
	if err != nil {
		return nil, err
	}
	plain := Extension{m: m, donors: d, residuals: means}
	plain.least, plain.most = bounds(means)
	both := plain
	both.broad, both.residuals = broad, floats.SubTo(fitted, means, fitted)
	broadOnly := both

	// The errors here are mean squares.
	broadError := d.heldOutMean(func(i int) float64 { return broadOnly.heldOutLoss(values, means, i, nil) })
	best, bestError := &broadOnly, broadError
	for _, e := range []*Extension{&both, &plain} {
		count, meanSquare := d.bestCount(func(i int, near iter.Seq2[int32, float64]) float64 { return e.heldOutLoss(values, means, i, near) })
		e.count = count
		if meanSquare < min(bestError, (1-leastGain)*broadError) {
			best, bestError = e, meanSquare
		}
	}
	best.HeldOut = Accuracy{Rows: d.heldOutRows, Error: math.Sqrt(bestError), Explained: 1}
	if best.least < best.most {
		mean := d.heldOutMean(func(i int) float64 { return d.mass[d.heldOut[i]] * means[d.heldOut[i]] })
		best.HeldOut.Explained -= bestError / d.heldOutMean(func(i int) float64 { return d.squaredErrors(values, d.heldOut[i], mean) })
	}
	return best, nil
}

// heldOutLoss returns the squared errors at the rows of the i-th held-out point, when it is estimated
// from the given neighbours. values are the function's by row, and means by point.
func (e *Extension) heldOutLoss(values, means []float64, i int, near iter.Seq2[int32, float64]) float64 {
	point, estimate := e.donors.heldOut[i], 0.0
	if e.broad != nil {
		estimate = means[point] - e.broad.HeldOut[i]
	}
	return e.donors.squaredErrors(values, point, e.correct(estimate, near))
}

// squaredErrors returns the weighted sum of the squared errors of an estimate at the rows of a point.
func (d *donors) squaredErrors(values []float64, point int, estimate float64) float64 {
	return vec.SumOf(d.rows[point], func(row int32) float64 { return d.weight(row) * (values[row] - estimate) * (values[row] - estimate) })
}

// bounds returns the range that estimates of some values may take. It leaves room for a trend to go
// on a little past the fitted rows, but not for the swings of the harmonics far from them.
func bounds(values []float64) (least, most float64) {
	const margin = 0.25 // of the values' range
	least, most = floats.Min(values), floats.Max(values)
	room := margin * (most - least)
	if least >= 0 {
		return max(least-room, 0), most + room
	}
	return least - room, most + room
}

// correct adds the average residual of some neighbours, which may be nil, to a broad estimate.
func (e *Extension) correct(estimate float64, near iter.Seq2[int32, float64]) float64 {
	if near != nil {
		for point, weight := range near {
			estimate += weight * e.residuals[point]
		}
	}
	return min(max(estimate, e.least), e.most)
}

// At returns the function's value at each row of x, whose columns are matched and prepared as
// Map.Transform does it.
func (e *Extension) At(ctx context.Context, x mat.Matrix) ([]float64, error) {
	prepared, _, err := e.m.Prepare(ctx, x)
	if err != nil {
		return nil, err
	}
	return e.at(ctx, prepared)
}

func (e *Extension) at(ctx context.Context, p *points.Points) (values []float64, err error) {
	values = make([]float64, p.Len())
	if e.broad != nil {
		values, err = e.broad.At(ctx, p)
		if err != nil {
			return nil, err
		}
	}
	near := func(int) iter.Seq2[int32, float64] { return nil }
	if e.count > 0 {
		lists, err := e.donors.search(ctx, p, e.count)
		if err != nil {
			return nil, err
		}
		near = func(i int) iter.Seq2[int32, float64] { return e.donors.near(lists, i, e.count) }
	}
	return values, vec.Each(ctx, e.donors.resources.Threads, len(values), func(i int) { values[i] = e.correct(values[i], near(i)) })
}
