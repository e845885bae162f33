package files

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/diffmap/diffmap/engine/table"
)

// A test is a condition of Options.Where.
type test struct {
	table.Condition
	column int
	text   string
}

// selectRows leaves out the rows that are no data, and those that fail a test.
func (g *grid) selectRows(Options) error {
	holes := g.holesByRow(g.features)
	numbers := func(i int) int { return len(g.features) - int(holes[i]) }
	end := g.footer(numbers)
	var skipped []int
	for i := 0; i < g.rows && !g.array; i++ { // an array has no labels to show which rows are left
		// With a single feature, a word among its numbers is a stray one rather than a heading.
		if i >= end || numbers(i) == 0 && (len(g.features) > 1 || !g.columns[g.features[0]].isWord(int32(i))) {
			skipped = append(skipped, i)
		}
	}
	if len(skipped) == g.rows {
		return errNoNumbers
	}
	g.leaveOut(skipped, "Skipped %s with no data: %s.")
	if rows := g.kept; !g.array && g.endsInTotal(rows) {
		g.leaveOut(rows[len(rows)-1:], "Skipped %s, the sum of all others: %s.")
	}
	for _, test := range g.tests {
		rows := g.kept
		failed := slices.DeleteFunc(slices.Clone(rows), func(i int) bool { return test.Holds(g.text(i, test.column), g.value(i, test.column)) })
		if len(failed) == len(rows) {
			return fmt.Errorf("--where %q leaves no row; %s is %q", test.text, g.cellPlace(rows[0], test.column), g.text(rows[0], test.column))
		}
		g.leaveOut(failed, "Left out %s by --where %[3]q: %[2]s.", test.text)
	}
	return nil
}

// leaveOut takes out rows with a note, whose format gets their count, their names and args.
func (g *grid) leaveOut(rows []int, format string, args ...any) {
	for _, i := range rows {
		g.out[i] = true
	}
	if len(rows) > 0 {
		g.kept = slices.DeleteFunc(slices.Clone(g.kept), func(i int) bool { return g.out[i] })
		g.note(format, append([]any{count(len(rows), "row"), g.listRows(rows)}, args...)...)
	}
}

// footer returns the row after the last of data. Below it are rows without numbers, and, set off
// by a gap, a few notes such as "Source: census, 2021" with one number where data has many.
func (g *grid) footer(numbers func(i int) int) int {
	end := g.rows
	for end > 0 && numbers(end-1) == 0 {
		end--
	}
	isNote := func(i int) bool {
		return numbers(i) == 0 || numbers(i) == 1 && len(g.features) > 2 && g.columns[0].isWord(int32(i)) &&
			math.IsNaN(g.value(i, 0)) && math.IsNaN(g.value(i, g.features[len(g.features)-1]))
	}
	for i := end - 1; i > 0 && i > g.rows-20 && isNote(i); i-- {
		if numbers(i-1) == len(g.features) && (g.line(i) > g.line(i-1)+1 || g.isRule(i)) {
			return i
		}
	}
	return end
}

// isRule reports whether a row is empty, or a line such as "______" drawn in its first cell.
func (g *grid) isRule(i int) bool {
	for j := range g.columns {
		if strings.Trim(g.text(i, j), "_-=* ") != "" {
			return false
		}
	}
	return true
}

// someFeatures returns up to n features, in runs of a cache line that are spread over the table.
func (g *grid) someFeatures(n int) []int {
	some := make([]int, min(n, len(g.features)))
	for k := range some {
		some[k] = g.features[k/8*8*len(g.features)/len(some)+k%8]
	}
	return some
}

// endsInTotal reports whether the last row is, in most columns, the sum of the others, and has a
// cell that is no number, as the word "Total" or an empty label.
func (g *grid) endsInTotal(rows []int) bool {
	last, others := rows[len(rows)-1], rows[:len(rows)-1]
	if len(others) < 3 || !slices.ContainsFunc(g.columns, func(c column) bool {
		_, found := slices.BinarySearch(c.holes, int32(last))
		return found
	}) {
		return false
	}
	columns, sums := g.someFeatures(7), 0
	for _, j := range columns {
		total, sum, terms := g.value(last, j), 0.0, 0
		for _, i := range others {
			if value := g.value(i, j); value != 0 && !math.IsNaN(value) {
				sum, terms = sum+value, terms+1
			}
			if math.Abs(sum) > 10*math.Abs(total) {
				break
			}
		}
		if terms >= 3 && math.Abs(sum-total) < 1e-6*math.Abs(total) {
			sums++
		}
	}
	return 2*sums > len(columns) && (sums > 1 || len(others) >= 10)
}

// warnOfTotals names the rows that are many times the upper quartile in nearly every column.
func (g *grid) warnOfTotals(rows []int) []string {
	columns := g.someFeatures(24)
	factor := min(20, float64(len(rows))/2)
	var bounds []float64
	columns = slices.DeleteFunc(columns, func(j int) bool {
		var sample []float64
		for k := 0; k < len(rows); k += 1 + len(rows)/500 {
			if value := g.value(rows[k], j); !math.IsNaN(value) {
				sample = append(sample, math.Abs(value))
			}
		}
		if slices.Sort(sample); len(sample) < 8 || sample[len(sample)*3/4] == 0 {
			return true
		}
		bounds = append(bounds, factor*sample[len(sample)*3/4])
		return false
	})
	var giants []int
	for _, i := range rows {
		b := &g.blocks[g.blockOf(i)]
		spare := len(columns) * 3 / 10 // columns in which a giant may be ordinary
		for k := 0; k < len(columns) && spare >= 0; k++ {
			if !(b.At(i-b.first, columns[k]) > bounds[k]) {
				spare--
			}
		}
		if spare >= 0 && len(columns) > 1 {
			giants = append(giants, i)
		}
	}
	if giants == nil {
		return nil
	}
	size := func(i int) float64 { return g.value(i, columns[0]) }
	slices.SortStableFunc(giants, func(a, b int) int { return cmp.Compare(size(b), size(a)) })
	return []string{fmt.Sprintf("In nearly every column, the rest are dwarfed by %s: %s. If they are totals, which ruin a map, leave them out with --where, as in --where 'name!=*total*'.",
		count(len(giants), "row"), g.listRows(giants))}
}
