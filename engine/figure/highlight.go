package figure

// This file chooses the rows that are marked, and those that paths join. overlay.go draws them.

import (
	"cmp"
	"math"
	"slices"

	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/internal/view"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/engine/table"
)

// highlights are what is drawn above the cloud, the same in every panel.
type highlights struct {
	marks []mark
	paths []path
	// The rest is set only if the paths are few enough to have a colour each.
	named map[string][]string // their groups, by the name of the grouping column
	key   *legend
}

type mark struct {
	row   int
	name  string
	color view.Color
}

// A path is the rows of one group, in order.
type path struct {
	rows  []int
	gaps  []bool // for each row, whether rows seem to be lacking before it
	color view.Color
}

const (
	markColor view.Color = 0x111111
	// gapFactor is how much longer than the usual step one must be to count as a gap. Months differ by a
	// tenth, and a step that skips one is twice as long.
	gapFactor = 1.5
)

// highlight returns the marks and paths that opt asks for.
func (c composer) highlight(opt Options) (highlights, error) {
	marked, tested, err := c.marked(opt.Mark)
	if err != nil || opt.Paths == nil {
		return highlights{marks: c.nameMarks(marked, tested)}, err
	}
	group, errGroup := c.textColumn(opt.Paths[0])
	order, errOrder := c.textColumn(opt.Paths[1])
	if err := cmp.Or(errGroup, errOrder); err != nil {
		return highlights{}, notice.Refusef(BadColumn, "{paths}: %w", err)
	}
	h := highlights{paths: joinRows(group, timesOf(order), marked)}
	starts := vec.Map(h.paths, func(p path) int { return p.rows[0] })
	names, colors := vec.Pick(group.Text, starts), slices.Repeat(view.LineColors, 1+len(starts)/len(view.LineColors))[:len(starts)]
	if len(names) <= len(view.LineColors) {
		h.named = map[string][]string{group.Name: names}
	}
	// If the dots are coloured by the same groups, a path has the colour of its dots.
	if slices.ContainsFunc(opt.Colors, func(name string) bool { found, _ := c.source.Find(name); return found == group.Name }) {
		colors = vec.Pick(colorBy(group, "", h.named[group.Name]...).colors, starts)
	}
	colorOf := map[string]view.Color{}
	for i, color := range colors {
		h.paths[i].color, colorOf[names[i]] = color, color
	}
	if len(h.named[group.Name]) > 0 {
		h.key = newLegend(c.source.Title(group.Name), names, colors)
	}
	for _, row := range marked {
		m := mark{row: row, name: order.Text[row], color: cmp.Or(colorOf[group.Text[row]], markColor)}
		if h.key == nil { // No legend names the group.
			m.name = group.Text[row] + " " + m.name
		}
		h.marks = append(h.marks, m)
	}
	return h, nil
}

// textColumn returns a column with its text, also if it is one of numbers.
func (c composer) textColumn(name string) (table.Label, error) {
	found, err := c.source.Find(name)
	column := c.source.Column(found, c.order)
	if column.Text == nil {
		column = table.NumericLabel(column.Name, column.Values)
	}
	return column, err
}

// marked returns the rows that meet the tests, and the columns that were tested.
func (c composer) marked(tests []string) (rows []int, tested []table.Label, err error) {
	meets := map[string][]bool{} // by column and row: whether any of the column's tests holds
	for _, test := range tests {
		condition, _ := table.ParseCondition(test) // Validate has parsed it
		column, err := c.textColumn(condition.Column)
		if err != nil {
			return nil, nil, notice.Refusef(BadColumn, "{mark}: %w", err)
		}
		if meets[column.Name] == nil {
			meets[column.Name] = make([]bool, len(c.order))
			tested = append(tested, column)
		}
		for row, holds := range condition.Meets(column, c.source.Scales) {
			meets[column.Name][row] = meets[column.Name][row] || holds
		}
	}
	if tested == nil {
		return nil, nil, nil
	}
	rows = vec.Where[int](len(c.order), func(row int) bool {
		return vec.All(tested, func(column table.Label) bool { return meets[column.Name][row] })
	})
	if len(rows) == 0 {
		return nil, nil, notice.Refusef(NoneMarked, "{mark}: no row meets %q; a test must match the whole cell, and * stands for any text", tests)
	}
	return rows, tested, nil
}

// nameMarks names rows by a column of text that the user picked them by, if that tells them apart,
// and otherwise as messages name them.
func (c composer) nameMarks(rows []int, tested []table.Label) []mark {
	if rows == nil {
		return nil
	}
	inputName := cmp.Or(c.source.Table, &table.Table{Labels: c.source.Labels}).RowNamer()
	nameOf := func(row int) string { return inputName(c.order[row]) }
	for _, column := range slices.Backward(tested) {
		distinct := vec.SortedSet(vec.Pick(column.Text, rows))
		if column.Values == nil && len(distinct) == len(rows) {
			nameOf = func(row int) string { return column.Text[row] }
		}
	}
	return vec.Map(rows, func(row int) mark { return mark{row: row, name: nameOf(row), color: markColor} })
}

// timesOf returns where each row stands in the order of a column: its number, its date, or the
// place of its text among the others. An empty cell gets NaN.
func timesOf(order table.Label) []float64 {
	if order.Values != nil {
		return order.Values
	}
	categories := view.Categorize(order)
	if categories.Values == nil {
		for code, name := range categories.Names {
			categories.Values = append(categories.Values, float64(code))
			if name == "" {
				categories.Values[code] = math.NaN()
			}
		}
	}
	return vec.Pick(categories.Values, categories.Codes)
}

// joinRows returns a path for each group, or if any rows are marked for each of their groups.
func joinRows(group table.Label, times []float64, marked []int) (paths []path) {
	groups := view.Categorize(group)
	wanted := slices.Repeat([]bool{marked == nil}, len(groups.Names))
	for _, row := range marked {
		wanted[groups.Codes[row]] = true
	}
	rowsOf := make([][]int, len(groups.Names))
	for row, code := range groups.Codes {
		if wanted[code] && group.Text[row] != "" && vec.Finite(times[row]) {
			rowsOf[code] = append(rowsOf[code], row)
		}
	}
	var steps []float64
	for _, rows := range rowsOf {
		slices.SortStableFunc(rows, func(a, b int) int { return cmp.Compare(times[a], times[b]) })
		for i := 1; i < len(rows); i++ {
			if step := times[rows[i]] - times[rows[i-1]]; step > 0 {
				steps = append(steps, step)
			}
		}
		if rows != nil {
			paths = append(paths, path{rows: rows, gaps: make([]bool, len(rows))})
		}
	}
	slices.Sort(steps)
	for _, p := range paths {
		for i := 1; i < len(p.rows) && steps != nil; i++ {
			p.gaps[i] = times[p.rows[i]]-times[p.rows[i-1]] > gapFactor*steps[(len(steps)-1)/2]
		}
	}
	return paths
}
