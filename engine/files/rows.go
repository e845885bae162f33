package files

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/diffmap/diffmap/engine/table"
	"github.com/diffmap/diffmap/internal/words"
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
		g.note(format, append([]any{words.Count(len(rows), "row"), g.listRows(rows)}, args...)...)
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
