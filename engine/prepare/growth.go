package prepare

// This file finds the columns that a division would spoil. A constant or a rate, once divided, is
// mostly the inverse of its divisor, and brings the size of the rows back into the map.

import (
	"cmp"
	"math"
	"slices"

	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/knn/points"
)

// isNonzeroConstant reports whether the cells of column j, but for missing ones, are all one number other
// than 0. A column of zeros stays constant when divided. Most columns show a second number within a few rows.
func isNonzeroConstant(p *points.Points, j int) bool {
	first, present := 0.0, 0
	for i := range p.Len() {
		if cell := p.At(i, j); vec.Finite(cell) {
			first = cmp.Or(first, cell)
			if cell != first || cell == 0 {
				return false
			}
			present++
		}
	}
	return present > 1
}

// A growthTest says when a column does not grow with its divisor. Between the third of the rows with
// the smallest divisors and that with the largest, the divisor's mean rises by some factor r and the
// column's by r^e. A count has an elasticity e near 1, and a rate near 0.
type growthTest struct {
	rise       float64 // the least r that can tell them apart
	elasticity float64 // the e below which the column is named
}

var (
	// Whole numbers are probably counts, so their test is stricter. Census areas differ so little in
	// size (r < 2) that many true counts have e < 0 among them.
	wholeNumbersTest = growthTest{rise: 2.5, elasticity: 0.25}
	fractionsTest    = growthTest{rise: 1.5, elasticity: 0.35}
)

const (
	growthRows = 1500 // the most that are read
	// With fewer rows in a third, or fewer events in a column of counts, e is mostly chance.
	fewestInThird = 3
	fewestEvents  = 100
)

// growthWarning names the divided columns of a dense table that do not grow with their divisor.
func growthWarning(p *points.Points, names []string, r ratio) notice.List {
	if r.Divisor == bySum || names == nil || p.IsSparse() {
		return nil
	}
	divisor := func(i int32) float64 { return p.At(int(i), r.Divisor) }
	rows := slices.DeleteFunc(evenRows(p, growthRows), func(i int32) bool { return !vec.Finite(divisor(i)) || divisor(i) <= 0 })
	slices.SortStableFunc(rows, func(a, b int32) int { return cmp.Compare(divisor(a), divisor(b)) })
	third := len(rows) / 3
	if third < fewestInThird {
		return nil
	}
	rise := func(values []float64) float64 { return meanSize(values[len(values)-third:]) / meanSize(values[:third]) }
	divisors := sampleColumn(p, rows, r.Divisor)
	divisorRise := rise(divisors)
	flat := slices.DeleteFunc(slices.Clone(r.Divided), func(j int) bool {
		values, test := sampleColumn(p, rows, j), fractionsTest
		if areCounts(values) {
			if meanSize(values)*float64(len(values)) < fewestEvents || isPartOf(values, divisors) {
				return true
			}
			test = wholeNumbersTest
		}
		return !(divisorRise >= test.rise && rise(values) < math.Pow(divisorRise, test.elasticity))
	})
	if len(flat) == 0 {
		return nil
	}
	text, listed := listColumns(names, flat)
	return notice.List{notice.Warnf(NotACount, "{per} divides %s, whose values do not grow with %s, so the quotients mostly show how small that is. "+
		"Leave rates and averages undivided with {per-except}.", text, title(names, r.Divisor)).About(nil, listed)}
}

// isPartOf recognises a true count that does not grow with its divisor, as farm jobs do not in cities. It
// never exceeds the divisor, passes 100 as no rounded percentage does, and varies more than an average would.
func isPartOf(counts, divisors []float64) bool {
	const percent, leastRatio = 100, 10
	least, most := math.Inf(1), 0.0
	for i, count := range counts {
		if count > divisors[i] {
			return false
		}
		if vec.Finite(count) {
			least, most = min(least, count), max(most, count)
		}
	}
	return most > percent && most > leastRatio*least
}

// meanSize returns the mean magnitude of the values that are not missing.
func meanSize(values []float64) float64 {
	var sum, present float64
	for _, value := range values {
		if vec.Finite(value) {
			sum += math.Abs(value)
			present++
		}
	}
	return sum / present
}
