package prepare

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/internal/parallel"
	"github.com/diffmap/diffmap/internal/radix"
)

// A direction is the step that turns each row into a unit vector, such that the product of two is
// their similarity under the metric. Unlike distances, angles depend on the origin.
type direction struct {
	Metric  Metric    `json:"metric"`
	Origins []float64 `json:"origins,omitempty"` // subtracted first; nil means 0
	Factors []float64 `json:"factors,omitempty"` // multiplied next; nil means 1, and 0 drops a column
	Noise   float64   `json:"noise,omitempty"`   // a row with no larger value has no direction
}

func (f *fitter) direct(ctx context.Context) (step, error) {
	if !f.opt.Metric.Angular() {
		return nil, nil
	}
	d := &direction{Metric: f.opt.Metric, Noise: f.noise}
	if f.opt.PCA == 0 && !allOnes(f.factors) { // Principal components are centred and scaled already.
		d.Factors = f.factors
	}
	if f.opt.PCA == 0 && countNonzero(f.origins) > 0 {
		d.Origins = f.origins
	}
	return f.take(ctx, d)
}

func (d *direction) width(columns int) int {
	if !d.Metric.Angular() || d.Noise < 0 || d.Origins != nil && len(d.Origins) != columns || d.Factors != nil && len(d.Factors) != columns {
		return 0
	}
	return len(d.kept(columns))
}

// fillsZeros reports whether a metric turns zeros into other numbers, given the columns' origins.
func fillsZeros(metric Metric, origins []float64) bool {
	return metric.Angular() && (metric != Cosine || countNonzero(origins) > 0)
}

// kept returns the columns whose factor is not 0.
func (d *direction) kept(columns int) []int {
	return vec.Where[int](columns, func(j int) bool { return d.Factors == nil || d.Factors[j] != 0 })
}

func (d *direction) apply(ctx context.Context, b *batch) error {
	if fillsZeros(d.Metric, d.Origins) {
		remedy := notice.Phrasef("{metric %s} makes these sparse rows dense, as it takes angles about a centre; give {pca} too, or {metric cosine} without {scale}", d.Metric)
		if err := b.densify(ctx, remedy); err != nil {
			return err
		}
	}
	kept := d.kept(b.rows.Width())
	if len(kept) < b.rows.Width() {
		if err := b.afford(b.rows.Bytes(), copyRemedy); err != nil {
			return err
		}
		b.rows = b.rows.Columns(kept)
		_, isDouble := b.rows.Raw().Data.([]float64)
		b.owned = isDouble && b.rows.Raw().Scale == nil // Only such a copy can be rewritten in place.
	}
	sorters := make([]radix.Sorter, parallel.Threads(b.threads))
	return b.rewrite(ctx, func(worker, _ int, columns []int32, values []float64) notice.Phrase {
		for e := 0; d.Origins != nil && e < len(columns); e++ {
			values[e] -= d.Origins[kept[columns[e]]]
		}
		for e := 0; d.Factors != nil && e < len(columns); e++ {
			values[e] *= d.Factors[kept[columns[e]]]
		}
		return d.normalize(values, &sorters[worker])
	})
}

// normalize turns a scaled row into its unit vector.
func (d *direction) normalize(row []float64, sorter *radix.Sorter) notice.Phrase {
	span := spanOf(row)
	switch {
	case d.Metric == Cosine && span.largest() <= d.Noise:
		return notice.Phrasef("its prepared features are all 0, so {metric cosine} finds no direction; leave the row out, or use {metric euclidean}")
	case d.Metric == Cosine:
		snap(row, 0, span.largest())
	case span.constant(rounding) || span.largest() <= d.Noise:
		return notice.Phrasef("its prepared features are all equal, so {metric %s} finds no correlation; leave the row out, or use {metric euclidean}", d.Metric)
	case d.Metric == Pearson:
		snap(row, span.low, span.high-span.low)
		vec.Center(row)
	default:
		rankRow(row, sorter)
	}
	var squares float64
	for _, x := range row {
		squares += x * x
	}
	floats.Scale(1/math.Sqrt(squares), row)
	return ""
}

// snap subtracts origin and divides by unit, which maps row into [−1, 1]. It then rounds to multiples of 2⁻⁴²,
// so that rows which differ only by a factor and by rounding become exact copies.
// That moves a similarity by about 1e-13.
func snap(row []float64, origin, unit float64) {
	const grid = 0x1.8p10 // Adding and subtracting this number rounds away all bits below 2⁻⁴².
	for j, x := range row {
		row[j] = float64((x-origin)/unit+grid) - grid
	}
}

// rankRow replaces each value by its rank, counted from the middle. Values that are equal up to
// rounding share their mean rank.
func rankRow(row []float64, sorter *radix.Sorter) {
	order := sorter.Order(row)
	for lo := 0; lo < len(order); {
		hi := endOfTies(row, order, lo, lastBits)
		for _, j := range order[lo:hi] {
			row[j] = float64(lo+hi-len(row)) / 2
		}
		lo = hi
	}
}
