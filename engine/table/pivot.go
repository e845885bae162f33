package table

// This file makes a long table, which has a line for each value, wide. The lines are grouped by a
// key, and each group becomes a row, with a column for each name. Time and memory are in proportion
// to the lines, and to the cells of the result.

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/diffmap/diffmap/engine/internal/budget"
	"github.com/diffmap/diffmap/engine/internal/grid"
	"github.com/diffmap/diffmap/engine/internal/lookup"
	"github.com/diffmap/diffmap/engine/internal/number"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/internal/words"
)

// A longTable is a draft whose kept rows are the lines that a pivot will use.
type longTable struct {
	*draft
	name, value int       // columns
	variables   partition // of the lines, by their names
	others      []key     // the other columns, one in each
}

// pivot returns the wide table, and the options that are left for it. Conditions on the columns of the long
// table have chosen among its lines, and Drop need not name the columns that are gone.
func pivot(ctx context.Context, g *grid.Grid, opt Options) (*grid.Grid, Options, error) {
	choosesLines := func(text string) bool {
		condition, _ := ParseCondition(text)
		return lookup.Named(g.Names(), condition.Column) != nil
	}
	d, err := newDraft(ctx, g, Options{Where: vec.Filter(opt.Where, choosesLines), Needs: Needs{Levels: opt.Levels}})
	long := &longTable{draft: d}
	if err := cmp.Or(err, d.applyTests(), long.groupLines(opt.Pivot)); err != nil {
		return nil, opt, err
	}
	rows, err := long.findKey(opt.PivotKey)
	if err != nil {
		return nil, opt, err
	}
	wide, err := long.spread(rows, opt)
	if err != nil {
		return nil, opt, err
	}
	opt.Where = slices.DeleteFunc(slices.Clone(opt.Where), choosesLines)
	opt.Drop = vec.Filter(opt.Drop, func(name string) bool {
		return lookup.Named(wide.Names(), name) != nil || lookup.Named(d.names, name) == nil
	})
	return wide, opt, nil
}

// groupLines finds the columns of NAME=VALUE, skips the lines without a name, and groups the rest by each column.
func (long *longTable) groupLines(nameAndValue string) error {
	g := long.cells
	name, value, _ := strings.Cut(nameAndValue, "=")
	var errName, errValue error
	long.name, errName = lookup.MatchOne(long.names, name)
	long.value, errValue = lookup.MatchOne(long.names, value)
	if err := cmp.Or(errName, errValue); err != nil {
		return notice.Refusef(BadColumn, "{pivot}: %w", err)
	}
	nameless := long.keptRows(func(i int) bool { return g.Text(i, long.name) == "" })
	if long.name == long.value || len(nameless) == len(long.kept) {
		return notice.Refusef(BadColumn, "{pivot %q}: give the column of names, and then the column of values", nameAndValue)
	}
	long.leaveOut(nameless, notice.Notef(SkippedRows, "Skipped %s with no %q: %s.", words.Count(len(nameless), g.Unit), long.names[long.name], long.listRows(nameless)))
	long.variables = groupByColumn(g, long.kept, long.name)
	for j := range g.Columns {
		if j != long.name && j != long.value {
			long.others = append(long.others, key{[]int{j}, groupByColumn(g, long.kept, j)})
		}
	}
	return long.ctx.Err()
}

// findKey returns the columns that say which row a line belongs to.
func (long *longTable) findKey(given []string) (key, error) {
	g := long.cells
	if given != nil {
		columns, err := lookup.Match(long.names, lookup.Rejoin(long.names, given))
		if err != nil {
			return key{}, notice.Refusef(BadColumn, "{pivot-key}: %w", err)
		}
		rows := crossAll(len(long.kept), vec.Filter(long.others, func(k key) bool { return slices.Contains(columns, k.columns[0]) }))
		return rows, long.refuseDuplicates(rows)
	}
	// A column that is different in nearly every line, such as an index, would give each a row of its own.
	const mostRowsPerLine = 2.0 / 3
	mergesLines := func(k key) bool {
		return float64(k.count) <= mostRowsPerLine*float64(len(long.kept)) || long.variables.count == 1
	}
	// A column that follows the names, such as a unit, tells no rows apart.
	fields := vec.Filter(long.others, func(k key) bool { return mergesLines(k) && !long.variables.determines(k.partition) })
	labels, numbers := keyFields(g, long.kept, fields)
	found := shortestKeys(labels, long.variables, mergesLines)
	if found == nil && numbers != nil {
		found = shortestKeys(slices.Concat(labels, numbers), long.variables, mergesLines)
	}
	switch len(found) {
	case 0:
		all := crossAll(len(long.kept), slices.Concat(labels, numbers))
		return all, long.refuseDuplicates(all)
	case 1:
		return found[0], nil
	}
	choices := vec.Map(found, func(k key) string {
		return string(notice.Phrasef("{pivot-key %s} (%s)", listArgument(vec.Pick(long.names, k.columns)), words.Count(k.count, "row")))
	})
	return key{}, notice.Refusef(LongTable, "several sets of columns tell the rows of the wide table apart; give %s", strings.Join(choices[:min(len(choices), namedItems)], " or "))
}

// keyFields returns those fields that can be part of a key: labels, and columns of whole numbers.
func keyFields(g *grid.Grid, rows []int, fields []key) (labels, numbers []key) {
	identifies := identifiers(g)
	for _, field := range fields {
		switch j := field.columns[0]; {
		case identifies[j], g.Columns[j].Text != nil && g.Columns[j].Verbatim:
			labels = append(labels, field)
		case !slices.ContainsFunc(g.Values(vec.Pick(rows, field.firsts()), j), number.HasFraction):
			numbers = append(numbers, field)
		}
	}
	return labels, numbers
}

// refuseDuplicates names two lines that would fill the same cell.
func (long *longTable) refuseDuplicates(rows key) error {
	g, cells := long.cells, rows.cross(long.variables)
	if cells.count == len(long.kept) {
		return nil
	}
	second := 0
	for int(cells.group[second]) == second {
		second++
	}
	a, b := long.kept[cells.group[second]], long.kept[second]
	shared := vec.Map(append(slices.Clip(rows.columns), long.name), func(j int) string { return fmt.Sprintf("%s = %.40q", long.names[j], g.Text(b, j)) })
	return notice.Refusef(LongTable, "{pivot}: %s and %s both have %s, and so would fill one cell, as %d in all would; remove the repeats, choose with {where}, or give another {pivot-key}",
		g.Place(a), g.Place(b), words.List(shared, namedItems), len(long.kept)-cells.count+1)
}

// Limits on the wide table, which can have far more cells than the long one has lines.
const (
	wideCellBytes = 12      // a number, and an entry among the holes
	maxWideBytes  = 1 << 35 // as much as compressed input may expand to
)

// spread makes the wide table. The columns that are the same in all lines of a row become its labels.
func (long *longTable) spread(rows key, opt Options) (*grid.Grid, error) {
	g := long.cells
	var labels []int
	var lost []string
	for _, other := range long.others {
		if j := other.columns[0]; rows.determines(other.partition) {
			labels = append(labels, j)
		} else {
			lost = append(lost, g.Columns[j].Name)
		}
	}
	names := append(long.namesOf(labels), g.Texts(vec.Pick(long.kept, long.variables.firsts()), long.name)...)
	limit := cmp.Or(max(opt.MaxMemory, 0), maxWideBytes)
	remedy := notice.Phrasef("the wide table would have %d rows of %d columns; check {pivot}, or choose with {where}", rows.count, len(names))
	if err := budget.Check(wideCellBytes*int64(rows.count)*int64(len(names)), limit, remedy); err != nil {
		return nil, err
	}
	wide, err := grid.New(names, true, nil)
	if err != nil {
		return nil, err
	}
	if err := long.fill(wide, rows.partition, opt.Threads); err != nil {
		return nil, err
	}
	firsts := vec.Pick(long.kept, rows.firsts())
	wide.SetLines(g.Unit, vec.Map(firsts, func(i int) int32 { return int32(g.Line(i)) }))
	for k, j := range labels {
		wide.SetLabel(k, g.Texts(firsts, j))
	}
	left := ""
	if lost != nil {
		left = fmt.Sprintf(" Left out, as they vary within a row: %s.", words.Quoted(lost, namedItems))
	}
	long.add(notice.Notef(Reshaped, "Made %s into %s by %s, with %s by %q.%s", words.Count(len(long.kept), g.Unit),
		words.Count(rows.count, "row"), words.Quoted(vec.Pick(long.names, rows.columns), namedItems), words.Count(long.variables.count, "column"), g.Columns[long.name].Name, left))
	wide.Notices = long.notices
	return wide, nil
}

// fill puts the values, and the text of those that are no plain numbers, in the last columns of wide.
func (long *longTable) fill(wide *grid.Grid, rows partition, threads int) error {
	g, width := long.cells, len(wide.Columns)
	wide.Mark = g.Mark
	numbers := slices.Repeat([]float64{math.NaN()}, rows.count*width)
	source := &g.Columns[long.value]
	for k, value := range g.Values(long.kept, long.value) {
		row, j := int(rows.group[k]), width-long.variables.count+int(long.variables.group[k])
		numbers[row*width+j] = value
		if source.Text == nil || source.Text[long.kept[k]] == "" {
			continue
		}
		c := &wide.Columns[j]
		if c.Text == nil {
			c.Text = make([]string, rows.count)
			c.Verbatim = source.Verbatim
		}
		c.Text[row] = source.Text[long.kept[k]]
	}
	return grid.AddArray(long.ctx, wide, numbers, threads)
}
