package table

// This file holds the state that all steps share, and the questions that they ask of it. A hole, as in
// package grid, is a cell without a number: it is empty, marked as missing, or a word.

import (
	"context"
	"math"
	"slices"

	"github.com/diffmap/diffmap/engine/internal/grid"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/notice"
)

// A draft is a grid with the decisions that have been made about it.
type draft struct {
	ctx   context.Context
	cells *grid.Grid
	names []string // of its columns
	joins []*joined

	opt      Options
	asked    []request            // by column: what the options say about it
	tests    []test               // Options.Where, parsed
	declared map[declaration]bool // Options.NA, parsed
	savedNA  []string             // the same with columns by name, for new rows whose columns stand elsewhere

	features []int            // columns, in the order of the input or of Needs.Like
	isLabel  []bool           // by column; a feature can be one too
	reasons  []string         // by column: why it has its role
	words    [][]string       // by column: the answers that its numbers stand for, or nil
	offScale map[int][]string // by column: the few words that keep it off a scale

	numberless []bool // by row: whether it has no number at all, as a footnote, in a table where most have
	out        []bool // by row: whether it has been left out
	kept       []int  // the other rows

	notices     notice.List     // refusals too
	remedies    []notice.Phrase // the options for the likeliest reading of each finding
	likelyPivot string          // Options.Pivot for a table that was found to be long
}

// newDraft returns a draft that keeps all rows. It applies all options that it can, even if it returns an error.
func newDraft(ctx context.Context, g *grid.Grid, opt Options) (*draft, error) {
	width := len(g.Columns)
	d := &draft{
		ctx: ctx, cells: g, names: g.Names(), opt: opt.withDefaults(g), notices: g.Notices,
		asked: make([]request, width), isLabel: make([]bool, width), reasons: make([]string, width), words: make([][]string, width),
		declared: map[declaration]bool{}, offScale: map[int][]string{},
		out: make([]bool, g.Rows), kept: vec.Sequence[int](0, g.Rows),
	}
	d.parseDeclarations()
	return d, d.resolve()
}

func (d *draft) add(n *notice.Notice) { d.notices = append(d.notices, n) }

// advise adds a finding, and the option for its likeliest reading.
func (d *draft) advise(remedy notice.Phrase, finding *notice.Notice) {
	d.remedies = append(d.remedies, remedy)
	d.add(finding)
}

// leaveOut takes out rows, if there are any, and says why.
func (d *draft) leaveOut(rows []int, why *notice.Notice) {
	if len(rows) == 0 {
		return
	}
	for _, i := range rows {
		d.out[i] = true
	}
	d.kept = d.keptRows(func(i int) bool { return !d.out[i] })
	d.add(why)
}

// removeFeatures takes ascending columns out of the features, and returns their names.
func (d *draft) removeFeatures(columns []int) []string {
	d.features = slices.DeleteFunc(d.features, func(j int) bool { return isAmong(columns, j) })
	return d.namesOf(columns)
}

// leaveColumns makes ascending columns neither features nor labels, and returns their names.
func (d *draft) leaveColumns(columns []int, reason string) []string {
	for _, j := range columns {
		d.isLabel[j], d.reasons[j] = false, reason
	}
	return d.removeFeatures(columns)
}

func (d *draft) makeLabel(j int, reason string) { d.isLabel[j], d.reasons[j] = true, reason }

func (d *draft) namesOf(columns []int) []string { return vec.Pick(d.names, columns) }

// labels returns the columns that are labels, or nil.
func (d *draft) labels() []int {
	return vec.Filter(vec.Sequence[int](0, len(d.isLabel)), func(j int) bool { return d.isLabel[j] })
}

// keptRows returns those of the rows that are kept which pass a test.
func (d *draft) keptRows(passes func(i int) bool) []int { return vec.Filter(d.kept, passes) }

// keptHoles returns the rows that are kept and have no number in column j.
func (d *draft) keptHoles(j int) []int32 {
	return vec.Filter(d.cells.Columns[j].Holes, func(i int32) bool { return !d.out[i] })
}

// numbers returns the numbers that column j has in the given rows, without its holes.
func (d *draft) numbers(rows []int, j int) []float64 {
	return slices.DeleteFunc(d.cells.Values(rows, j), math.IsNaN)
}

// holesByRow counts the holes that each row has in the given columns.
func (d *draft) holesByRow(columns []int) []int32 {
	holes := make([]int32, d.cells.Rows)
	for _, j := range columns {
		for _, i := range d.cells.Columns[j].Holes {
			holes[i]++
		}
	}
	return holes
}

// isWord reports whether a hole holds text that does not stand for a missing number.
func (d *draft) isWord(i int32, j int) bool {
	c := &d.cells.Columns[j]
	return d.words[j] == nil && c.IsWord(i) && !d.isDeclared(c.Text[i], j)
}

// hasWords reports whether a row that is kept has a word in column j.
func (d *draft) hasWords(j int) bool {
	return slices.ContainsFunc(d.cells.Columns[j].Holes, func(i int32) bool { return !d.out[i] && d.isWord(i, j) })
}

// appendNew appends those items that list does not have yet.
func appendNew(list []string, items ...string) []string {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

// isAmong reports whether an ascending list has i.
func isAmong(ascending []int, i int) bool {
	_, found := slices.BinarySearch(ascending, i)
	return found
}

// marked returns for each of 0 … n−1 whether it is among the members.
func marked(n int, members []int) []bool {
	marks := make([]bool, n)
	for _, i := range members {
		marks[i] = true
	}
	return marks
}
