package table

// This file turns the cells of any input into a Table. They are first reshaped, and then go through
// one list of steps. Each step looks at a draft, which says what has been decided about rows and
// columns so far. Only at the end are the features that are left gathered into a matrix.
//
// Screening acts alone only where a column's name and values agree, and then says so in a note. Where
// values are ambiguous and would change the map, it refuses, and names the option for each reading.
// Every other column of numbers stays a feature. Totals get a warning.
//
// A hole, as in package grid, is a cell without a number: it is empty, marked as missing, or a word.

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/diffmap/diffmap/engine/internal/grid"
	"github.com/diffmap/diffmap/engine/internal/number"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/internal/words"
)

// steps make a table, in this order. An error ends the work. A refusal that a step adds to the
// draft's notices does not, so that the user gets all such findings in one message.
var steps = []func(*draft) error{
	(*draft).assignRoles,
	(*draft).checkScales,
	(*draft).warnOfRefusals,
	(*draft).findKeys,
	(*draft).findMargins,
	(*draft).checkAnswers,
	(*draft).checkFeatures,
	(*draft).clearDeclared,
	(*draft).skipRowsWithoutData,
	(*draft).applyTests,
	(*draft).skipEmptyColumns,
	(*draft).checkMatches,
	(*draft).checkLong,
	(*draft).checkWords,
	(*draft).checkSymbols,
	(*draft).checkCodes,
	(*draft).noteClass,
	(*draft).limitMissing,
	(*draft).handleMissing,
	(*draft).checkTotals,
	(*draft).checkSquare,
}

// A draft is a grid with the decisions that have been made about it.
type draft struct {
	ctx     context.Context
	cells   *grid.Grid
	opt     Options
	asked   *requests
	matches []match // one for each joined table

	declarations []declaration // Options.NA, parsed

	features []int            // columns, in the table's order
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

// Build is the second half of files.Read, which programs call instead, or [Screen] for a table in memory.
func Build(ctx context.Context, in grid.Input, opt Options) (*Table, error) {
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
	g, others, err := decode(in, opt)
	if err != nil {
		return nil, err
	}
	d, err := reshape(ctx, g, others, in.Codebook, opt)
	if err != nil {
		return nil, err
	}
	for _, step := range steps {
		err := cmp.Or(step(d), ctx.Err())
		if finding, ok := errors.AsType[*notice.Notice](err); ok {
			d.add(finding)
			break
		}
		if err != nil {
			return nil, err
		}
	}
	return d, nil
}

// decode reads the cells of an input. The joined tables come first: they are usually small, so a mistake
// in them is found at once.
func decode(in grid.Input, opt Options) (g *grid.Grid, others []joined, err error) {
	var keys []string
	for _, other := range in.Joins {
		here, there := keyNames(other.On)
		cells, err := other.Cells(wishes(opt, there, true))
		if err != nil {
			return nil, nil, err
		}
		keys, others = append(keys, here...), append(others, joined{cells, other.Name, other.On})
	}
	g, err = in.Cells(wishes(opt, keys, false))
	return g, others, err
}

// reshape transposes, pivots, joins and describes the cells, and starts a draft of the result.
func reshape(ctx context.Context, g *grid.Grid, others []joined, book *grid.Codebook, opt Options) (d *draft, err error) {
	if g.Rows == 0 {
		return nil, grid.ErrNoNumbers
	}
	if opt.Transpose {
		if g, err = transpose(ctx, g, opt.Threads); err != nil {
			return nil, err
		}
	}
	var removed []string
	if opt.Pivot != "" {
		removed = g.Names()
		if g, opt.Where, err = pivot(ctx, g, opt); err != nil {
			return nil, err
		}
	}
	matches := make([]match, len(others))
	for k, other := range others {
		if matches[k], err = join(ctx, g, other, opt.Threads); err != nil {
			return nil, err
		}
	}
	if book != nil {
		if err := (*codebook)(book).describe(g); err != nil {
			return nil, err
		}
	}
	if d, err = newDraft(ctx, g, opt, removed...); err != nil {
		return nil, err
	}
	d.matches = matches
	return d, nil
}

// newDraft returns a draft that keeps all rows. Removed are the columns that a pivot has taken away.
func newDraft(ctx context.Context, g *grid.Grid, opt Options, removed ...string) (*draft, error) {
	opt = opt.withDefaults(g)
	asked, err := resolve(g, opt, removed)
	if err != nil {
		return nil, err
	}
	width := len(g.Columns)
	d := &draft{
		ctx: ctx, cells: g, opt: opt, asked: asked, notices: g.Notices,
		features: asked.features, isLabel: make([]bool, width), reasons: make([]string, width),
		words: make([][]string, width), offScale: map[int][]string{},
		out: make([]bool, g.Rows), kept: vec.Sequence[int](0, g.Rows),
	}
	d.declarations = parseDeclarations(asked.names, opt.NA)
	return d, nil
}

// refusal returns all refusals among the notices as one error, or nil if there is none. The warnings
// come with them, since they may be the cause, and can be heeded in the same run.
func refusal(notices notice.List) error {
	var findings []error
	for _, level := range []notice.Level{notice.Refusal, notice.Warning} {
		for _, n := range notices {
			if n.Level == level && (findings != nil || level == notice.Refusal) {
				findings = append(findings, n)
			}
		}
	}
	for k := 1; k < len(findings); k++ {
		findings[k] = fmt.Errorf("Also: %w", findings[k]) //nolint:staticcheck,revive // it starts a line
	}
	return errors.Join(findings...)
}

// table mergesLines what is left.
func (d *draft) table() (*Table, error) {
	g := d.cells
	t := &Table{
		NA: d.savedDeclarations(), MaxMissing: d.opt.MaxMissing, DropRows: d.opt.Missing == dropRows,
		Levels: d.opt.Levels, Descriptions: d.descriptions(),
	}
	t.SetNotices(d.notices)
	if d.opt.Missing == fillMean || d.opt.Missing == fillZero {
		t.Fill = d.opt.Missing
	}
	for j := range g.Columns {
		if d.isLabel[j] {
			t.Labels = append(t.Labels, d.label(j))
		}
		if !g.Named && len(d.features) < len(g.Columns) {
			t.Used = append(t.Used, isAmong(d.features, j))
		}
	}
	if len(d.kept) < g.Rows {
		t.Places = d.kept
	}
	if g.Named || !g.Array {
		t.Names, t.Header = d.names(d.features), d.asked.names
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
	t.Matrix, err = g.Gather(d.ctx, d.kept, d.features, d.opt.Threads)
	if err != nil {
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

// isAmong reports whether an ascending list has i.
func isAmong(ascending []int, i int) bool {
	_, found := slices.BinarySearch(ascending, i)
	return found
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

func (d *draft) add(n *notice.Notice) { d.notices = append(d.notices, n) }

// advise adds a finding, and the option for its likeliest reading.
func (d *draft) advise(remedy notice.Phrase, finding *notice.Notice) {
	d.remedies = append(d.remedies, remedy)
	d.add(finding)
}

// labels returns the columns that are labels.
func (d *draft) labels() []int {
	return vec.Where[int](len(d.isLabel), func(j int) bool { return d.isLabel[j] })
}

func (d *draft) names(columns []int) []string { return vec.Pick(d.asked.names, columns) }

// Limits that keep a message short.
const (
	namedItems    = 5 // of the columns or keys that it is about
	namedExamples = 3 // of those that only illustrate it
	namedRows     = 3
	// It names each row by up to namingWords words in namingWidth characters.
	namingWords = 8
	namingWidth = 48
)

// listRows names the first rows by place and by their first words, but for those that all rows share.
func (d *draft) listRows(rows []int) string {
	names := make([]string, len(rows))
	for k, i := range rows[:min(len(rows), namedRows)] {
		var parts []string
		for _, c := range d.cells.Columns {
			if c.Text != nil && !number.IsMissing(c.Text[i]) && len(parts) < namingWords && !vec.Constant(c.Text) {
				parts = append(parts, strings.Fields(c.Text[i])...)
			}
		}
		names[k] = d.cells.Place(i)
		if parts != nil {
			names[k] += fmt.Sprintf(" %q", words.Shorten(strings.Join(parts, " "), namingWidth))
		}
	}
	return words.List(names, namedRows)
}
