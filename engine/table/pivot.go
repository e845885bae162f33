package table

// This file makes a long table, which has a line for each value, wide. The lines are grouped by a
// key, and each group becomes a row, with a column for each name. Time and memory are in proportion
// to the lines, and to the cells of the result.

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/diffmap/diffmap/engine/internal/budget"
	"github.com/diffmap/diffmap/engine/internal/grid"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/internal/words"
)

// A longTable is the lines of a grid that a pivot will use.
type longTable struct {
	cells       *grid.Grid
	lines       []int
	name, value int       // columns
	names       partition // of the lines
	others      []key     // the other columns, one in each
}

// pivot returns the wide table, and those conditions of Where that are about its columns. The
// others choose among the lines first.
func pivot(ctx context.Context, g *grid.Grid, opt Options) (wide *grid.Grid, later []string, err error) {
	var first []string
	for _, text := range opt.Where {
		if condition, _ := ParseCondition(text); named(g.Names(), condition.Column) != nil {
			first = append(first, text)
		} else {
			later = append(later, text)
		}
	}
	d, err := newDraft(ctx, g, Options{Where: first, Needs: Needs{Levels: opt.Levels}})
	if err != nil {
		return nil, nil, err
	}
	if err := d.applyTests(); err != nil {
		return nil, nil, err
	}
	long, err := d.longTable(opt.Pivot)
	if err != nil {
		return nil, nil, err
	}
	rows, err := long.findKey(opt.PivotKey)
	if err != nil {
		return nil, nil, err
	}
	g.Notices = d.notices
	wide, err = long.spread(ctx, rows, opt)
	return wide, later, err
}

func (d *draft) longTable(nameAndValue string) (*longTable, error) {
	g := d.cells
	long := &longTable{cells: g}
	name, value, _ := strings.Cut(nameAndValue, "=")
	var err error
	if long.name, err = matchOne(d.asked.names, name); err != nil {
		return nil, notice.Refusef(BadColumn, "{pivot}: %w", err)
	}
	if long.value, err = matchOne(d.asked.names, value); err != nil {
		return nil, notice.Refusef(BadColumn, "{pivot}: %w", err)
	}
	var nameless []int
	for _, i := range g.Columns[long.name].Holes {
		if !d.out[i] && g.Text(int(i), long.name) == "" {
			nameless = append(nameless, int(i))
		}
	}
	if long.name == long.value || len(nameless) == len(d.kept) {
		return nil, notice.Refusef(BadColumn, "{pivot %q}: give the column of names, and then the column of values", nameAndValue)
	}
	if nameless != nil {
		d.leaveOut(nameless, notice.Notef(SkippedRows, "Skipped %s with no %q: %s.", words.Count(len(nameless), g.Unit), d.asked.names[long.name], d.listRows(nameless)))
	}
	long.lines = d.kept
	long.names = groupByColumn(g, long.lines, long.name)
	for j := range g.Columns {
		if j != long.name && j != long.value {
			long.others = append(long.others, key{[]int{j}, groupByColumn(g, long.lines, j)})
		}
	}
	return long, d.ctx.Err()
}

// findKey returns the columns that say which row a line belongs to.
func (long *longTable) findKey(given []string) (key, error) {
	g := long.cells
	if given != nil {
		columns, err := Match(g.Names(), Rejoin(g.Names(), given))
		if err != nil {
			return key{}, notice.Refusef(BadColumn, "{pivot-key}: %w", err)
		}
		rows := long.crossAll(slices.DeleteFunc(slices.Clone(long.others), func(k key) bool { return !slices.Contains(columns, k.columns[0]) }))
		return rows, long.refuseDuplicates(rows)
	}
	fields := slices.DeleteFunc(slices.Clone(long.others), func(k key) bool { return long.names.determines(k.partition) }) // such as a unit
	// A column that is different in nearly every line, such as an index, would give each a row of its own.
	const mostRowsPerLine = 2.0 / 3
	mergesLines := func(k key) bool {
		return float64(k.count) <= mostRowsPerLine*float64(len(long.lines)) || long.names.count == 1
	}
	fields = slices.DeleteFunc(fields, func(k key) bool { return !mergesLines(k) })
	labels, numbers := keyFields(g, long.lines, fields)
	found := shortestKeys(labels, long.names, mergesLines)
	if found == nil && numbers != nil {
		found = shortestKeys(slices.Concat(labels, numbers), long.names, mergesLines)
	}
	switch len(found) {
	case 0:
		all := long.crossAll(slices.Concat(labels, numbers))
		return all, long.refuseDuplicates(all)
	case 1:
		return found[0], nil
	}
	var choices []string
	for _, k := range found {
		choices = append(choices, string(notice.Phrasef("{pivot-key %s} (%s)", listArgument(vec.Pick(g.Names(), k.columns)), words.Count(k.count, "row"))))
	}
	return key{}, notice.Refusef(LongTable, "several sets of columns tell the rows of the wide table apart; give %s", strings.Join(choices[:min(len(choices), namedItems)], " or "))
}

// keyFields returns those fields that can be part of a key: labels, and columns of whole numbers.
func keyFields(g *grid.Grid, rows []int, fields []key) (labels, numbers []key) {
	identifies := identifiers(g)
	for _, field := range fields {
		switch j := field.columns[0]; {
		case identifies[j], g.Columns[j].Text != nil && g.Columns[j].Verbatim:
			labels = append(labels, field)
		case !slices.ContainsFunc(g.Values(vec.Pick(rows, field.firsts()), j), hasFraction):
			numbers = append(numbers, field)
		}
	}
	return labels, numbers
}

func (long *longTable) crossAll(fields []key) key {
	all := key{partition: singleGroup(len(long.lines))}
	for _, field := range fields {
		all = key{append(all.columns, field.columns...), all.cross(field.partition)}
	}
	return all
}

// refuseDuplicates names two lines that would fill the same cell.
func (long *longTable) refuseDuplicates(rows key) error {
	g, cells := long.cells, rows.cross(long.names)
	if cells.count == len(long.lines) {
		return nil
	}
	second := 0
	for int(cells.group[second]) == second {
		second++
	}
	a, b := long.lines[cells.group[second]], long.lines[second]
	var shared []string
	for _, j := range append(slices.Clip(rows.columns), long.name) {
		shared = append(shared, fmt.Sprintf("%s = %.40q", g.Columns[j].Name, g.Text(b, j)))
	}
	return notice.Refusef(LongTable, "{pivot}: %s and %s both have %s, and so would fill one cell, as %d in all would; remove the repeats, choose with {where}, or give another {pivot-key}",
		g.Place(a), g.Place(b), words.List(shared, namedItems), len(long.lines)-cells.count+1)
}

// Limits on the wide table, which can have far more cells than the long one has lines.
const (
	wideCellBytes = 12      // a number, and an entry among the holes
	maxWideBytes  = 1 << 35 // as much as compressed input may expand to
)

// spread makes the wide table. The columns that are the same in all lines of a row become its labels.
func (long *longTable) spread(ctx context.Context, rows key, opt Options) (*grid.Grid, error) {
	g := long.cells
	var labels []int
	var names, lost []string
	for _, other := range long.others {
		if j := other.columns[0]; rows.determines(other.partition) {
			labels = append(labels, j)
			names = append(names, g.Columns[j].Name)
		} else {
			lost = append(lost, g.Columns[j].Name)
		}
	}
	names = append(names, g.Texts(vec.Pick(long.lines, long.names.firsts()), long.name)...)
	limit := opt.MaxMemory
	if limit <= 0 {
		limit = maxWideBytes
	}
	remedy := notice.Phrasef("the wide table would have %d rows of %d columns; check {pivot}, or choose with {where}", rows.count, len(names))
	if err := budget.Check(wideCellBytes*int64(rows.count)*int64(len(names)), limit, remedy); err != nil {
		return nil, err
	}
	wide, err := grid.New(names, true, nil)
	if err != nil {
		return nil, err
	}
	if err := long.fill(ctx, wide, rows.partition, opt.Threads); err != nil {
		return nil, err
	}
	firsts := vec.Pick(long.lines, rows.firsts())
	lines := make([]int32, len(firsts))
	for row, i := range firsts {
		lines[row] = int32(g.Line(i))
	}
	wide.SetLines(g.Unit, lines)
	for k, j := range labels {
		wide.SetLabel(k, g.Texts(firsts, j))
	}
	left := ""
	if lost != nil {
		left = fmt.Sprintf(" Left out, as they vary within a row: %s.", words.Quoted(lost, namedItems))
	}
	wide.Notices = g.Notices
	wide.Notices = append(wide.Notices, notice.Notef(Reshaped, "Made %s into %s by %s, with %s by %q.%s", words.Count(len(long.lines), g.Unit),
		words.Count(rows.count, "row"), words.Quoted(vec.Pick(g.Names(), rows.columns), namedItems), words.Count(long.names.count, "column"), g.Columns[long.name].Name, left))
	if similar := similarNames(names[len(labels):]); similar != nil {
		wide.Notices = append(wide.Notices, notice.Warnf(Reshaped, "%s became two columns; if they are one variable, spell them alike.", words.Quoted(similar, 2)))
	}
	return wide, nil
}

// similarNames returns two names that differ only in case, blanks or a final full stop, or nil.
func similarNames(names []string) []string {
	seen := map[string]string{}
	for _, name := range names {
		plain := strings.ToLower(strings.Join(strings.Fields(strings.TrimSuffix(name, ".")), ""))
		if twin, found := seen[plain]; found {
			return []string{twin, name}
		}
		seen[plain] = name
	}
	return nil
}

// fill puts the values, and the text of those that are no plain numbers, in the last columns of wide.
func (long *longTable) fill(ctx context.Context, wide *grid.Grid, rows partition, threads int) error {
	g, width := long.cells, len(wide.Columns)
	wide.Mark = g.Mark
	wide.Arena = grid.NewArena(float64(rows.count * width))
	numbers := wide.Arena.Take(rows.count * width)[:rows.count*width]
	for at := range numbers {
		numbers[at] = math.NaN()
	}
	source := &g.Columns[long.value]
	for k, value := range g.Values(long.lines, long.value) {
		row, j := int(rows.group[k]), width-long.names.count+int(long.names.group[k])
		numbers[row*width+j] = value
		if source.Text == nil || source.Text[long.lines[k]] == "" {
			continue
		}
		c := &wide.Columns[j]
		if c.Text == nil {
			c.Text = make([]string, rows.count)
			c.Verbatim = source.Verbatim
		}
		c.Text[row] = source.Text[long.lines[k]]
	}
	return grid.AddArray(ctx, wide, numbers, threads)
}
