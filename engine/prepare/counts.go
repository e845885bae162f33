package prepare

// This file finds the two ways in which the size of the rows comes to decide a map: counts are not divided,
// or a rate is, which makes it mostly the inverse of its divisor.

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/engine/internal/number"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/internal/dense"
	"github.com/diffmap/diffmap/internal/radix"
	"github.com/diffmap/diffmap/knn/points"
)

// sampleRows returns up to count rows of p. They are evenly spaced in the order of a hash of their cells,
// so the same rows are chosen however the table is sorted.
func sampleRows(ctx context.Context, p *points.Points, count, threads int) ([]int32, error) {
	hashes, err := points.Hashes(ctx, p, threads)
	if err != nil {
		return nil, err
	}
	keys := vec.Map(hashes, func(hash uint64) float64 { return float64(hash) })
	order, taken := new(radix.Sorter).Order(keys), min(count, len(keys))
	return vec.Generate(taken, func(k int) int32 { return order[k*len(order)/taken] }), nil
}

// noteCounts says if the table's cells are counts, and the size of the rows explains much of the variance of
// their points.
func (f *fitter) noteCounts(ctx context.Context, cells *points.Points) error {
	// Ratings, pixels and spectra are whole numbers too. So without a column of totals, they are taken for
	// counts only if the largest row reaches countSize, and sizeRatio times the smallest.
	const countSize, sizeRatio = 1000, 10
	// The sample gives a share within a few percent, and is smaller for a wide table.
	const fewestRows, mostRows, sampleCells = 16, 400, 1 << 16
	b, t := f.batch, f.batch.input
	if t.Names == nil || t.Words != nil || cells.IsSparse() || len(f.opt.groups()) > 0 || f.opt.Periodic != nil || f.opt.Metric.Angular() {
		return nil
	}
	rows, err := sampleRows(ctx, cells, min(mostRows, max(fewestRows, sampleCells/cells.Width())), b.threads)
	if err != nil {
		return err
	}
	sizes, total := largestCounts(cells.Select(rows))
	if sizes == nil || total < 0 && slices.Max(sizes) < max(countSize, sizeRatio*slices.Min(sizes)) {
		return nil
	}
	const lead = "The columns look like counts, and size makes up %.0f%% of their variance. "
	switch share := explainedBy(vec.Center(sizes), b.rows.Select(rows)); {
	case total >= 0 && share >= notable:
		b.say(notice.Notef(RawCounts, lead+"To compare shares, give {per %q}.", 100*share, t.Names[total]).About(nil, []string{t.Names[total]}))
	case share >= nearlyAll: // as with one column for each year
		b.say(notice.Notef(RawCounts, lead+"To compare profiles, give {per sum}, divide by one column with {per}, or give {metric cosine} without {scale}.", 100*share))
	}
	return nil
}

// explainedBy returns the share of the variance of p that a centred variable explains linearly.
func explainedBy(variable []float64, p *points.Points) float64 {
	var along, squares float64
	for j := range p.Width() {
		values := vec.Center(mat.Col(nil, j, p))
		along += square(dense.Dot(values, variable))
		squares += dense.Dot(values, values)
	}
	return along / dense.Dot(variable, variable) / squares
}

// largestCounts returns the largest count in each row, and the column that holds them all, or −1. It returns
// nil if columns of whole numbers are too few, or under half of the columns.
func largestCounts(p *points.Points) (largest []float64, total int) {
	const fewestWhole, fewestCounts = 4, 3 // The other whole numbers may be differences of counts.
	var whole, counts int
	largest, total = make([]float64, p.Len()), -1
	for j := range p.Width() {
		values := mat.Col(nil, j, p)
		if !slices.ContainsFunc(values, number.HasFraction) {
			whole++
		}
		if !areCounts(values) {
			continue
		}
		counts++
		for k, value := range values {
			if value > largest[k] {
				largest[k], total = value, -1
			}
		}
		if total < 0 && slices.Equal(values, largest) {
			total = j
		}
	}
	if counts < fewestCounts || whole < fewestWhole || 2*whole < p.Width() {
		return nil, -1
	}
	return largest, total
}

// areCounts reports whether all values but the missing ones are whole numbers from 0 up.
func areCounts(values []float64) bool {
	return !slices.ContainsFunc(values, func(v float64) bool { return v < 0 || number.HasFraction(v) })
}

// warnOfRates names the divided columns of a dense table that do not grow with their divisor.
func (b *batch) warnOfRates(ctx context.Context, ratios []ratio) error {
	const mostRows = 1500
	if b.names == nil || b.rows.IsSparse() {
		return nil
	}
	sample, err := sampleRows(ctx, b.rows, mostRows, b.threads)
	for _, r := range ratios {
		if r.Divisor == bySum {
			continue
		}
		divisor := func(i int32) float64 { return b.rows.At(int(i), r.Divisor) }
		rows := vec.Filter(sample, func(i int32) bool { return vec.Finite(divisor(i)) && divisor(i) > 0 })
		slices.SortStableFunc(rows, func(i, j int32) int { return cmp.Compare(divisor(i), divisor(j)) })
		if len(rows) < 3*fewestInThird {
			continue
		}
		sorted := b.rows.Select(rows)
		divisors := mat.Col(nil, r.Divisor, sorted)
		if flat := vec.Filter(r.Divided, func(j int) bool { return isRate(mat.Col(nil, j, sorted), divisors) }); flat != nil {
			text, listed := listColumns(b.names, flat)
			b.say(notice.Warnf(NotACount, "{per} divides %s, whose values do not grow with %s, so the quotients mostly show how small that is. "+
				"Leave rates and averages undivided with {per-except}.", text, title(b.names, r.Divisor)).About(nil, listed))
		}
	}
	return err
}

// With fewer rows in a third, or fewer events in a column of counts, its growth is mostly chance.
const fewestInThird, fewestEvents = 3, 100

// isRate reports whether values clearly fail to grow with their ascending divisors. Between the first third
// of the rows and the last, the divisors' mean rises by some factor r and that of the values by r^e. A count
// has an elasticity e near 1, and a rate near 0. It takes some least r to tell them apart.
func isRate(values, divisors []float64) bool {
	leastRise, elasticity := 1.5, 0.35
	if areCounts(values) {
		if meanSize(values)*float64(len(values)) < fewestEvents || isPartOf(values, divisors) {
			return false
		}
		// Whole numbers are probably counts, so their test is stricter. Census areas differ so little in
		// size (r < 2) that many true counts have e < 0 among them.
		leastRise, elasticity = 2.5, 0.25
	}
	third := len(values) / 3
	rise := func(x []float64) float64 { return meanSize(x[len(x)-third:]) / meanSize(x[:third]) }
	return rise(divisors) >= leastRise && rise(values) < math.Pow(rise(divisors), elasticity)
}

// isPartOf recognises a true count that does not grow with its divisor, as farm jobs do not in cities. It
// never exceeds the divisor, passes 100 as no rounded percentage does, and varies more than an average would.
func isPartOf(counts, divisors []float64) bool {
	const percent, leastRatio = 100, 10
	for i, count := range counts {
		if count > divisors[i] {
			return false
		}
	}
	span := spanOf(vec.Filter(counts, vec.Finite))
	return span.high > percent && span.high > leastRatio*span.low
}

// meanSize returns the mean magnitude of the values that are not missing.
func meanSize(values []float64) float64 {
	return vec.Mean(vec.Map(vec.Filter(values, vec.Finite), math.Abs))
}
