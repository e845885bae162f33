package table

// This file leaves out the rows that are no data, and those that fail a condition.

import (
	"math"
	"slices"
	"strings"

	"github.com/diffmap/diffmap/engine/internal/grid"
	"github.com/diffmap/diffmap/engine/internal/number"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/internal/words"
)

// skipRowsWithoutData leaves out headings, the footer, and a grand total in the last row.
func (d *draft) skipRowsWithoutData() error {
	g := d.cells
	holes := d.holesByRow(d.features)
	numbers := func(i int) int { return len(d.features) - int(holes[i]) }
	start, end := d.headerEnd(numbers), d.footer(numbers)
	skipped := d.keptRows(func(i int) bool {
		// With a single feature, a word among its numbers is a stray one rather than a heading.
		return i < start || i >= end || numbers(i) == 0 && (len(d.features) > 1 || !d.isWord(int32(i), d.features[0]))
	})
	if len(skipped) == g.Rows {
		return grid.ErrNoNumbers
	}
	why := notice.Notef(SkippedRows, "Skipped %s with no data: %s.", words.Count(len(skipped), "row"), d.listRows(skipped))
	fullest := slices.Index(holes, slices.Min(holes))
	if slices.ContainsFunc(skipped, func(i int) bool { return i >= start && d.hasLabelsOf(i, fullest) && (i < end || !d.isFootnote(i)) }) {
		why.Code = DroppedRows
	}
	d.leaveOut(skipped, why.About(skipped, nil))
	if d.endsInTotal() {
		last := d.kept[len(d.kept)-1:]
		d.leaveOut(last, notice.Notef(Totals, "Skipped 1 row, the sum of all others: %s.", d.listRows(last)).About(last, nil))
	}
	return nil
}

// endsInTotal reports whether the last row is, in most columns, the sum of the others, and has a
// cell that is no number, as the word "Total" or an empty label.
func (d *draft) endsInTotal() bool {
	const rounding = 1e-6 // of a printed total
	last, others := d.kept[len(d.kept)-1], d.kept[:len(d.kept)-1]
	if !slices.ContainsFunc(d.cells.Columns, func(c grid.Column) bool { return c.IsHole(last) }) {
		return false
	}
	asked := d.someFeatures(cacheLine)
	sums := vec.Count(asked, func(j int) bool {
		total := d.cells.Value(last, j)
		terms := slices.DeleteFunc(d.numbers(others, j), func(value float64) bool { return value == 0 })
		return len(terms) > 2 && math.Abs(vec.Sum(terms)-total) < rounding*math.Abs(total) // Two numbers add up to a third by chance.
	})
	return 2*sums > len(asked) && (sums > 1 || len(others) >= leastRows)
}

// headerEnd returns the first row of data. Above it may be further lines about the columns: words,
// and among those lines with the same number in every column, such as a count of observations.
func (d *draft) headerEnd(numbers func(i int) int) (end int) {
	for i := 0; i < d.cells.Rows && len(d.features) > 2; i++ {
		first := d.cells.Value(i, d.features[0])
		if numbers(i) == 0 && d.isWord(int32(i), d.features[0]) {
			end = i + 1
		} else if numbers(i) > 0 && !vec.All(d.features, func(j int) bool { return d.cells.Value(i, j) == first }) {
			return end
		}
	}
	return 0
}

// hasLabelsOf reports whether row i has every label that a row of data has. Such a row is data whose
// numbers are missing, and not a heading.
func (d *draft) hasLabelsOf(i, data int) bool {
	labels := d.labels()
	return len(labels) > 0 && vec.All(labels, func(j int) bool { return d.cells.Text(i, j) != "" || d.cells.Text(data, j) == "" })
}

// applyTests leaves out the rows that fail a condition of Options.Where.
func (d *draft) applyTests() error {
	g := d.cells
	for _, test := range d.tests {
		column := Label{Text: g.Texts(d.kept, test.column), Values: g.Values(d.kept, test.column)}
		if d.words[test.column] != nil { // the numbers only index the words
			column.Values = vec.Map(column.Text, func(text string) float64 { return number.ParseOrNaN(text, g.Mark) })
		}
		meets := test.Meets(column, d.opt.Levels)
		failed := vec.Pick(d.kept, vec.Where[int](len(meets), func(k int) bool { return !meets[k] }))
		if len(failed) == len(d.kept) {
			first := failed[0]
			return notice.Refusef(SkippedRows, "{where %q} leaves no row; %s is %q", test.text, g.CellPlace(first, test.column), g.Text(first, test.column))
		}
		d.leaveOut(failed, notice.Notef(SkippedRows, "Left out %s by {where %q}: %s.", words.Count(len(failed), "row"), test.text, d.listRows(failed)))
	}
	return nil
}

// longestFooter is how many rows at the end may be notes although they hold a number.
const longestFooter = 20

// footer returns the row after the last of data. Below it are rows without numbers, and, set off
// by a gap, a few notes such as "Source: census, 2021" with one number where data has many.
func (d *draft) footer(numbers func(i int) int) int {
	g := d.cells
	end := g.Rows
	for end > 0 && numbers(end-1) == 0 {
		end--
	}
	first, last := &g.Columns[0], &g.Columns[d.features[len(d.features)-1]]
	isNote := func(i int) bool {
		return numbers(i) == 0 || numbers(i) == 1 && len(d.features) > 2 && first.IsHole(i) && first.IsWord(int32(i)) && last.IsHole(i)
	}
	for i := end - 1; i > 0 && i > g.Rows-longestFooter && isNote(i); i-- {
		if numbers(i-1) == len(d.features) && (g.Line(i) > g.Line(i-1)+1 || d.isRule(i)) {
			return i
		}
	}
	return end
}

// isRule reports whether a row is empty, or a line such as "______" drawn in its first cell.
func (d *draft) isRule(i int) bool {
	return vec.All(vec.Sequence[int](0, len(d.names)), func(j int) bool { return strings.Trim(d.cells.Text(i, j), "_-=* ") == "" })
}
