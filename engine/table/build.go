package table

// This file turns the cells of any input into a Table. They are first reshaped, and then go through
// one list of steps. Each step looks at a draft, which says what has been decided about rows and
// columns so far. Only at the end are the features that are left gathered into a matrix.
//
// Screening acts alone only where a column's name and values agree, and then says so in a note. Where
// values are ambiguous and would change the map, it refuses, and names the option for each reading.
// Every other column of numbers stays a feature. Totals get a warning.

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/diffmap/diffmap/engine/internal/grid"
	"github.com/diffmap/diffmap/engine/internal/number"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/internal/hook"
)

// steps make a table, in this order. An error ends the work. A refusal that a step adds to the
// draft's notices does not, so that the user gets all such findings in one message.
var steps = []struct {
	run   func(*draft) error
	scope scope
}{
	{(*draft).checkDeclarations, fitTables},
	{(*draft).assignRoles, allInputs},
	{(*draft).checkScales, allInputs},
	{(*draft).warnOfRefusals, fitTables},
	{(*draft).findKeys, fitTables},
	{(*draft).findMargins, fitTables},
	{(*draft).checkAnswers, fitTables},
	{(*draft).checkFeatures, allInputs},
	{(*draft).clearDeclared, allInputs},
	{(*draft).skipRowsWithoutData, tables},
	{(*draft).applyTests, allInputs},
	{(*draft).skipEmptyColumns, allInputs},
	{(*draft).checkMatches, allInputs},
	{(*draft).checkLong, fitTables},
	{(*draft).checkWords, allInputs},
	{(*draft).checkSymbols, allInputs},
	{(*draft).checkCodes, tables},
	{(*draft).limitMissing, allInputs},
	{(*draft).handleMissing, allInputs},
	{(*draft).checkTotals, tables},
	{(*draft).checkSquare, allInputs},
}

// A scope says to which inputs a step applies.
type scope int

const (
	allInputs scope = iota
	tables          // not to arrays, whose numbers are taken as they are
	fitTables       // nor to new rows, whose features the fit has settled
)

// builder has the methods by which package files makes tables of the cells that it decodes.
type builder struct{}

func init() { hook.Tables = builder{} }

// Build is the second half of files.Read.
func (builder) Build(ctx context.Context, in grid.Input, opt Options) (*Table, error) {
	d, err := decide(ctx, in, opt)
	if err != nil {
		return nil, err
	}
	if err := refusal(d.notices); err != nil {
		return nil, err
	}
	return d.table()
}

// decide runs the steps. The refusal of one that cannot go on is among the draft's notices too.
func decide(ctx context.Context, in grid.Input, opt Options) (*draft, error) {
	d, err := load(ctx, in, opt)
	for k := 0; k < len(steps) && err == nil; k++ {
		if scope := steps[k].scope; scope >= tables && d.cells.Array || scope == fitTables && opt.features() != nil {
			continue
		}
		err = cmp.Or(steps[k].run(d), ctx.Err())
		if finding, ok := errors.AsType[*notice.Notice](err); ok {
			d.add(finding)
			return d, nil
		}
	}
	return d, err
}

// load decodes an input, and then transposes, pivots, joins and describes its cells. The joined tables
// are decoded first: they are usually small, so a mistake in them is found at once.
func load(ctx context.Context, in grid.Input, opt Options) (*draft, error) {
	var keys []string
	var joins []*joined
	for _, other := range in.Joins {
		here, there := keyNames(other.On)
		cells, err := other.Cells(hints(ctx, opt, there, true))
		if err != nil {
			return nil, err
		}
		keys, joins = append(keys, here...), append(joins, &joined{cells: cells, name: other.Name, on: other.On})
	}
	g, err := in.Cells(hints(ctx, opt, keys, false))
	if err == nil && g.Rows == 0 {
		err = grid.ErrNoNumbers
	}
	if err == nil && opt.Transpose {
		g, err = transpose(ctx, g, opt.Threads)
	}
	if err == nil && opt.Pivot != "" {
		g, opt, err = pivot(ctx, g, opt)
	}
	for k := 0; k < len(joins) && err == nil; k++ {
		err = joins[k].addTo(ctx, g, opt.Threads)
	}
	if err == nil && in.Codebook != nil {
		err = (*codebook)(in.Codebook).describe(g)
	}
	if err != nil {
		return nil, err
	}
	d, err := newDraft(ctx, g, opt)
	d.joins = joins
	return d, err
}

// refusal returns all refusals among the notices as one error, or nil if there is none. The warnings
// come with them, since they may be the cause, and can be heeded in the same run.
func refusal(notices notice.List) error {
	atLevel := func(level notice.Level) notice.List {
		return vec.Filter(notices, func(n *notice.Notice) bool { return n.Level == level })
	}
	refusals := atLevel(notice.Refusal)
	if refusals == nil {
		return nil
	}
	findings := []error{refusals[0]}
	for _, n := range slices.Concat(refusals[1:], atLevel(notice.Warning)) {
		findings = append(findings, fmt.Errorf("Also: %w", n)) //nolint:staticcheck,revive // it starts a line
	}
	return errors.Join(findings...)
}

// table gathers the rows and columns that are left.
func (d *draft) table() (*Table, error) {
	g := d.cells
	t := &Table{
		NA: d.savedNA, MaxMissing: d.opt.MaxMissing, DropRows: d.opt.Missing == dropRows,
		Labels: vec.Map(d.labels(), d.label), Levels: d.opt.Levels, Descriptions: d.descriptions(),
	}
	t.SetNotices(d.notices)
	if d.opt.Missing == fillMean || d.opt.Missing == fillZero {
		t.Fill = d.opt.Missing
	}
	if !g.Named && len(d.features) < len(g.Columns) {
		t.Used = marked(len(g.Columns), d.features)
	}
	if len(d.kept) < g.Rows {
		t.Places = d.kept
	}
	if g.Named || !g.Array {
		t.Names, t.Header = d.namesOf(d.features), d.names
		if !g.Named && d.opt.features() != nil {
			t.Names = slices.Clone(d.opt.features())
		}
	}
	for k, j := range d.features {
		if d.words[j] != nil && t.Names != nil {
			t.Words = with(t.Words, t.Names[k], d.words[j])
		}
	}
	var err error
	if t.Matrix, err = g.Gather(d.ctx, d.kept, d.features, d.opt.Threads); err != nil {
		return nil, err
	}
	return t, nil
}

func (d *draft) descriptions() (byName map[string]string) {
	for _, c := range d.cells.Columns {
		if c.Description != "" {
			byName = with(byName, c.Name, c.Description)
		}
	}
	return byName
}

// with sets an entry of a map that may be nil.
func with[V any](entries map[string]V, name string, value V) map[string]V {
	if entries == nil {
		entries = map[string]V{}
	}
	entries[name] = value
	return entries
}

func (d *draft) label(j int) Label {
	g, c := d.cells, &d.cells.Columns[j]
	label := Label{Name: c.Name, Text: c.Text}
	if !c.Verbatim || len(c.Text) != len(d.kept) {
		label.Text = g.Texts(d.kept, j)
	}
	if d.words[j] == nil && !d.hasWords(j) && len(c.Holes) < g.Rows && !slices.ContainsFunc(label.Text, number.IsCode) {
		label.Values = g.Values(d.kept, j)
	}
	return label
}
