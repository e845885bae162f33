package table

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/diffmap/diffmap/engine/internal/grid"
	"github.com/diffmap/diffmap/engine/internal/vec"
)

// A Join names a table whose columns are added to the rows with the same key.
type Join struct {
	Table *Table
	On    string // the key's name, or KEY=OTHER if the joined table calls it otherwise; commas separate several
}

// Screen gives a table that was made in memory the shape, roles, conditions and checks that the table
// of a file gets. Positions count t's features first, and then its labels. It changes no table.
func Screen(ctx context.Context, t *Table, opt Options, joins ...Join) (*Table, error) {
	if err := opt.Validate(); err != nil {
		return nil, err
	}
	in := grid.Input{Cells: t.decoder(ctx, opt.Threads)}
	for k, other := range joins {
		in.Joins = append(in.Joins, grid.Join{Cells: other.Table.decoder(ctx, opt.Threads), Name: fmt.Sprint("joined table ", k+1), On: other.On})
	}
	if t != nil {
		opt.Fill = cmp.Or(opt.Fill, t.Fill)
	}
	return builder{}.Build(ctx, in, opt)
}

// Annotate is the second half of files.Annotate. The cells of in are t's.
func (builder) Annotate(ctx context.Context, t *Table, in grid.Input, opt Options) (*Table, error) {
	in.Cells = t.decoder(ctx, opt.Threads)
	d, err := load(ctx, in, Options{Threads: opt.Threads})
	if err != nil {
		return nil, err
	}
	annotated := *t
	annotated.Descriptions, annotated.Labels = d.descriptions(), slices.Clip(t.Labels)
	for _, other := range d.joins {
		annotated.Labels = append(annotated.Labels, vec.Map(other.added, d.label)...)
	}
	err = d.checkMatches()
	annotated.SetNotices(d.notices)
	return &annotated, err
}

func (t *Table) decoder(ctx context.Context, threads int) grid.Decoder {
	return func(grid.Hinter) (*grid.Grid, error) { return t.cells(ctx, threads) }
}

// cells returns the table as a decoder would have found it.
func (t *Table) cells(ctx context.Context, threads int) (*grid.Grid, error) {
	if err := t.Validate(); err != nil {
		return nil, err
	}
	rows, width := t.Dims()
	names := t.Names
	if names == nil {
		names = make([]string, width)
	}
	g, err := grid.New(names, t.Names != nil, nil)
	if err != nil {
		return nil, err
	}
	g.Array = t.Names == nil
	g.Notices = slices.Clone(t.Notices)
	if err := g.Borrow(ctx, t.Matrix, threads); err != nil {
		return nil, err
	}
	for _, label := range t.Labels {
		if j := slices.Index(names, label.Name); j >= 0 && t.Words[label.Name] != nil { // its numbers only index the words
			g.SetLabel(j, slices.Clone(label.Text))
		} else if j < 0 {
			g.AddLabel(label.Name, slices.Clone(label.Text))
		}
	}
	for j := range g.Columns {
		g.Columns[j].Identifier = g.Columns[j].Identifier && len(g.Columns[j].Holes) < rows // Text is not marked as a label, so that it can hold answers.
		g.Columns[j].Description = t.Describe(g.Columns[j].Name)
	}
	return g, nil
}
