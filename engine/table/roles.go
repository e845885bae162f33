package table

// This file makes each column a label, a feature or neither, by the options and by the kind of its cells.

import (
	"slices"
	"strings"

	"github.com/diffmap/diffmap/engine/internal/grid"
	"github.com/diffmap/diffmap/engine/internal/number"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/internal/words"
)

// identifierNames are the names of columns that identify rows, also those that pandas and R give an index,
// and those of the parameters of a test shape, which would give its map away.
var identifierNames = []string{
	"id", "year", "#", "unnamed: 0", "__index_level_0__", "row.names",
	"true_length", "true_width", "true_angle", "true_ring", "true_minutes", "true_well", "true_potential",
}

// identifiers reports which columns are labels by their name or type, whatever they hold. An index has
// no name, and stands before all columns that have one. The names of an array's columns mean nothing.
func identifiers(g *grid.Grid) []bool {
	identifies := make([]bool, len(g.Columns))
	leading := true
	for j, c := range g.Columns {
		leading = leading && c.Nameless
		identifies[j] = c.Identifier || g.Named && !g.Array && (leading || slices.Contains(identifierNames, strings.ToLower(c.Name)))
	}
	return identifies
}

// holdsDurations reports whether a column that is named "year" measures years, as of follow-up or of
// study. Calendar years have four digits, or two and no fraction.
func (d *draft) holdsDurations(j int) bool {
	if c := &d.cells.Columns[j]; !strings.EqualFold(c.Name, "year") || c.Identifier || d.hasWords(j) {
		return false
	}
	values := d.numbers(d.kept, j)
	return len(values) > 0 && (slices.Max(values) < 10 || slices.Max(values) < 1000 && slices.ContainsFunc(values, number.HasFraction))
}

// The reasons for a role that later steps look for.
const (
	reasonText    = "text"
	reasonPadding = "made by delimiters at the ends of lines"
)

// assignRoles makes each column a label, a feature or neither, by the first case that applies. For
// new rows the fit has prescribed the features.
func (d *draft) assignRoles() error {
	d.findNumberless()
	prescribed := d.features != nil
	for j, identifies := range identifiers(d.cells) {
		asked := d.asked[j]
		wanted := !prescribed && (len(d.opt.Columns) == 0 || asked.chosen)
		feature := false
		switch {
		case prescribed && asked.chosen:
			d.isLabel[j] = asked.label
			d.takeAnswers(j, false)
			d.reasons[j] = "as in the fit"
		case asked.label:
			d.makeLabel(j, "as asked")
			feature = asked.divisor && !prescribed
		case asked.drop:
			d.reasons[j] = "dropped"
		case !prescribed && (!identifies || asked.namedAlone || d.cells.Columns[j].Identifier) && d.takeAnswers(j, wanted):
			feature = true // A type such as Parquet's strings does not keep answers from being a feature.
		case identifies && !asked.namedAlone && !d.holdsDurations(j) && (!asked.category || !d.cells.Columns[j].Identifier):
			d.makeLabel(j, "by its name or type")
		case !asked.namedAlone && d.holdsCodes(j):
			d.makeLabel(j, "codes with leading zeros")
		case d.holdsText(j):
			if asked.divisor {
				return notice.Refusef(BadColumn, "{per}: column %q holds text, not numbers", d.names[j])
			}
			if wanted && d.offScale[j] == nil {
				d.checkText(j)
			}
			d.makeLabel(j, reasonText)
		case wanted:
			d.reasons[j] = "numbers"
			feature = true
		default:
			d.reasons[j] = "not among the chosen"
		}
		if feature {
			d.features = append(d.features, j)
		}
	}
	return nil
}

// checkFeatures refuses a table that has no feature, or not those of the fit.
func (d *draft) checkFeatures() error {
	if len(d.features) == 0 {
		return notice.Refusef(NoFeatures, "no column of numbers is left to make a map from; check {columns}, {labels} and {drop}, or {delimiter} and {decimal}")
	}
	if fitted := len(d.opt.features()); fitted > 0 && len(d.features) != fitted {
		return notice.Refusef(BadColumn, "it has %s without names, and the map was fitted on %d", words.Count(len(d.features), "column"), fitted)
	}
	return nil
}

// findNumberless finds the rows without any number, such as footnotes, whose words say nothing about a
// column. If most rows have no number, it is a table of words, and none is marked.
func (d *draft) findNumberless() {
	holes := d.holesByRow(vec.Sequence[int](0, len(d.names)))
	rows := d.keptRows(func(i int) bool { return int(holes[i]) == len(d.names) })
	if len(rows) > longestFooter && 2*len(rows) > d.cells.Rows || len(rows) == d.cells.Rows {
		rows = nil
	}
	d.numberless = marked(d.cells.Rows, rows)
}

// In a column of codes, at least one cell in rarePadding has a leading zero, or all have the same
// width of at least codeWidth digits. Otherwise a stray "08" is just a number.
const (
	rarePadding = 20
	codeWidth   = 4
)

// holdsCodes reports whether a column holds codes with leading zeros, and no negative number or fraction.
func (d *draft) holdsCodes(j int) bool {
	c := &d.cells.Columns[j]
	first := slices.IndexFunc(c.Text, number.IsCode)
	if len(c.Holes) == d.cells.Rows || first < 0 {
		return false
	}
	padded, width := vec.Count(c.Text, number.IsCode), len(c.Text[first])
	sameWidth := width >= codeWidth
	for i := range c.Text {
		sameWidth = sameWidth && (c.IsHole(i) || len(d.cells.Text(i, j)) == width)
	}
	return d.holdsWhole(j, func(values []float64) bool {
		return rarePadding*padded >= len(values) || sameWidth || padded > 1 && allDiffer(values)
	})
}

// holdsText reports whether a column is text, and not numbers with a few stray words: its words outnumber
// its numbers, and are no less varied. Words such as "<0.5" beside numbers are never text.
func (d *draft) holdsText(j int) bool {
	c := &d.cells.Columns[j]
	numbers := d.cells.Rows - len(c.Holes)
	if c.Text == nil || !c.Verbatim && numbers > 0 { // The decoder kept no text of its numbers, so it cannot be a label.
		return false
	}
	texts := 0
	for k := 0; k < len(c.Holes) && texts <= numbers; k++ {
		if i := c.Holes[k]; !d.numberless[i] && d.isWord(i, j) {
			texts++
		}
	}
	if numbers == 0 || texts <= numbers {
		return texts > numbers
	}
	if d.allWords(j, bound.MatchString) {
		return false
	}
	different := groupByColumn(d.cells, d.kept, j).firsts() // No row has been left out yet.
	holes := vec.Filter(different, c.IsHole)
	return vec.Count(holes, func(i int) bool { return d.isWord(int32(i), j) }) >= len(different)-len(holes)
}

// skipEmptyColumns leaves out the columns in which no row that is kept has a number or a word. Those at
// the end that have no name either need no note.
func (d *draft) skipEmptyColumns() error {
	g := d.cells
	empty := vec.Where[int](len(g.Columns), func(j int) bool {
		asked := d.asked[j]
		needed := asked.label || d.opt.features() != nil && (asked.chosen || !g.Named)
		return !needed && !asked.drop && len(g.Columns[j].Holes) >= len(d.kept) && !d.hasWords(j) && len(d.keptHoles(j)) == len(d.kept)
	})
	names := d.leaveColumns(empty, "empty")
	for j := len(g.Columns) - 1; isAmong(empty, j) && g.Columns[j].Nameless && !g.Array; j-- {
		d.reasons[j], names = reasonPadding, names[:len(names)-1]
	}
	if len(names) > 0 {
		d.add(notice.Notef(DroppedColumns, "Skipped %s with no number: %s.", words.Count(len(names), "column"), words.Quoted(names, namedExamples)).About(nil, names))
	}
	if len(d.features) == 0 {
		return grid.ErrNoNumbers
	}
	return nil
}
