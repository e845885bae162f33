package prepare

// This file finds tables whose distances mostly measure something that was not meant: the unit of a
// few columns, or the size of the rows. Arrays, which have no column names, and sparse rows are
// taken as they are.

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/engine/table"
	"github.com/diffmap/diffmap/internal/dense"
	"github.com/diffmap/diffmap/internal/words"
	"github.com/diffmap/diffmap/knn/points"
)

const (
	// nearlyAll is the share of the variance past which the map shows little else.
	nearlyAll = 0.9
	// notable is the share of the variance from which a notice is given. It is high enough to spare
	// images with a dark border, in which a few pixels vary far more than the rest.
	notable = 0.5
	// spaceColumns is the number of columns that may be coordinates in space, where one can rightly be long.
	spaceColumns = 3
	// unitRatio is how many times the median deviation the largest must be to suggest another unit.
	unitRatio = 30
	// leadingColumns is how many columns at most can be said to decide the distances.
	leadingColumns = 3

	// Ratings, pixels and spectra are whole numbers too. So without a column of totals, whole numbers are
	// taken for counts only if the largest row reaches countSize, and sizeRatio times the smallest.
	countSize = 1000
	sizeRatio = 10
	// fewestCounts is how many columns of whole numbers it takes to speak of a table of counts.
	fewestCounts = 4
	// fewestUnsigned of those columns must have no negative number. The others may be differences of counts.
	fewestUnsigned = 3
)

// checksUnits reports whether the units of t are to be checked: it has names, and no scale was chosen.
func checksUnits(t *table.Table, opt Options) bool { return t.Names != nil && opt.Scale == "" }

// warnsOfUnits reports whether distances take the columns in the units they came in.
func warnsOfUnits(opt Options) bool {
	return opt.Weights == nil && opt.PCA == 0 && !opt.Metric.Angular()
}

// checkUnits refuses a table in which one feature holds nearly all the variance, weights aside, and
// warns if a few in large units hold most of it.
func (f *fitter) checkUnits(ctx context.Context) error {
	stats, err := f.summaries(ctx)
	if err != nil {
		return err
	}
	deviations := f.featureDeviations(stats)
	for j := range deviations {
		deviations[j] *= f.radius(j)
	}
	widest := floats.MaxIdx(deviations)
	share := square(deviations[widest] / length(deviations))
	dimensions := countNonzero(f.factors) - countNonzero(f.periods) // A circle has two variables and one dimension.
	if dimensions > spaceColumns && share > nearlyAll {
		return &MixedUnitsError{Column: f.matcher.features[widest], Share: share}
	}
	if warnsOfUnits(f.opt) {
		f.batch.say(unitsWarning(f.matcher.features, deviations)...)
	}
	return nil
}

func square(x float64) float64 { return x * x }

func unitsWarning(names []string, deviations []float64) notice.List {
	varying := slices.DeleteFunc(slices.Sorted(slices.Values(deviations)), func(d float64) bool { return d == 0 })
	if len(varying) < 2 || !(slices.Max(varying) > unitRatio*varying[(len(varying)-1)/2]) {
		return nil
	}
	var leading []string
	share, total := 0.0, length(varying)
	for _, j := range vec.Largest(len(deviations), min(leadingColumns, len(varying)/2), func(j int) float64 { return deviations[j] }) {
		if share < nearlyAll {
			leading = append(leading, names[j])
			share += square(deviations[j] / total)
		}
	}
	if !(share >= notable) {
		return nil
	}
	return notice.List{notice.Warnf(MixedUnits, "The columns seem to be in different units: %.0f%% of the variance is in %s, and most columns hardly count. "+
		"Use {scale standard}, or {scale none} if that is meant.", 100*share, words.Quoted(leading, leadingColumns)).About(nil, leading)}
}

// countsNote says if the features are counts, and the size of rows explains much of the variance of
// their points. It looks at a few rows only.
func countsNote(t *table.Table, prepared *points.Points, opt Options) notice.List {
	raw, isPoints := t.Matrix.(*points.Points)
	if t.Names == nil || t.Words != nil || isPoints && raw.IsSparse() || len(opt.groups()) > 0 || opt.Periodic != nil || opt.Metric.Angular() {
		return nil
	}
	rows := evenRows(t, sampleRows(t))
	sizes, total := largestCounts(t, rows)
	if sizes == nil || total < 0 && slices.Max(sizes) < max(countSize, sizeRatio*slices.Min(sizes)) {
		return nil
	}
	const lead = "The columns look like counts, and size makes up %.0f%% of their variance. "
	switch share := explainedBy(vec.Center(sizes), prepared, rows); {
	case total >= 0 && share >= notable:
		return notice.List{notice.Notef(RawCounts, lead+"To compare shares, give {per %q}.", 100*share, t.Names[total]).About(nil, t.Names[total:total+1:total+1])}
	case share >= nearlyAll: // as with one column for each year
		return notice.List{notice.Notef(RawCounts, lead+"To compare profiles, give {per sum}, divide by one column with {per}, or give {metric cosine} without {scale}.", 100*share)}
	}
	return nil
}

// explainedBy returns the share of the variance in some rows of x that a centred variable explains linearly.
func explainedBy(variable []float64, x mat.Matrix, rows []int32) float64 {
	var along, squares float64
	_, columns := x.Dims()
	for j := range columns {
		values := vec.Center(sampleColumn(x, rows, j))
		along += square(dense.Dot(values, variable))
		squares += dense.Dot(values, values)
	}
	return along / dense.Dot(variable, variable) / squares
}

// largestCounts returns the largest count in each of the given rows, and the column that holds them
// all, or −1. It returns nil if columns of whole numbers are too few, or under half of the columns.
func largestCounts(t *table.Table, rows []int32) (largest []float64, total int) {
	var whole, counts int
	largest = make([]float64, len(rows))
	total = -1
	for j := range t.Names {
		values := sampleColumn(t, rows, j)
		if areWhole(values) {
			whole++
		}
		if !areCounts(values) {
			continue
		}
		counts++
		for k, value := range values {
			if value > largest[k] {
				largest[k] = value
				total = -1
			}
		}
		if total < 0 && slices.Equal(values, largest) {
			total = j
		}
	}
	if counts < fewestUnsigned || whole < fewestCounts || 2*whole < len(t.Names) {
		return nil, -1
	}
	return largest, total
}

// areCounts reports whether all values but the missing ones are whole numbers from 0 up.
func areCounts(values []float64) bool {
	return areWhole(values) && !slices.ContainsFunc(values, func(v float64) bool { return v < 0 })
}

func areWhole(values []float64) bool {
	return !slices.ContainsFunc(values, func(v float64) bool { return v > math.Floor(v) })
}

// sampleRows returns how many rows of x a check reads: enough for a share within a few percent, and
// fewer of a wide table.
func sampleRows(x mat.Matrix) int {
	const fewest, usual, cells = 16, 400, 1 << 16
	_, columns := x.Dims()
	return min(usual, max(fewest, cells/columns))
}

// evenRows returns up to count rows that are spread evenly over x.
func evenRows(x mat.Matrix, count int) []int32 {
	rows, _ := x.Dims()
	sample := make([]int32, min(rows, count))
	for k := range sample {
		sample[k] = int32(k * rows / len(sample))
	}
	return sample
}

func sampleColumn(x mat.Matrix, rows []int32, j int) []float64 {
	values := make([]float64, len(rows))
	for k, i := range rows {
		values[k] = x.At(int(i), j)
	}
	return values
}
