package table

import (
	"context"
	"slices"

	"github.com/diffmap/diffmap/engine/internal/grid"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/internal/words"
)

// transpose returns the cells as if the file had been saved the other way round. The header becomes
// a label, and the label that names the rows becomes the header. Other labels have no place.
func transpose(ctx context.Context, g *grid.Grid, threads int) (*grid.Grid, error) {
	var labels, columns []int
	for j, identifies := range identifiers(g) {
		switch c := &g.Columns[j]; {
		case identifies, c.Verbatim && 2*c.Words() > g.Rows:
			labels = append(labels, j)
		case len(c.Holes) < g.Rows:
			columns = append(columns, j)
		}
	}
	// A row with nothing in these columns is a heading or a footnote.
	rows := vec.Where[int](g.Rows, func(i int) bool {
		return g.Array || slices.ContainsFunc(columns, func(j int) bool { return !g.Columns[j].IsHole(i) || g.Text(i, j) != "" })
	})
	if columns == nil || len(rows) == 0 {
		return nil, grid.ErrNoNumbers
	}
	names, corner := make([]string, len(rows)), "name"
	if labels != nil {
		naming := slices.MaxFunc(labels, func(a, b int) int { return groupByColumn(g, rows, a).count - groupByColumn(g, rows, b).count })
		names = g.Texts(rows, naming)
		if !g.Columns[naming].Nameless {
			corner = g.Columns[naming].Name
		}
		if others := slices.DeleteFunc(slices.Clone(labels), func(j int) bool { return j == naming }); len(others) > 0 {
			g.Notices = append(g.Notices, notice.Notef(Reshaped, "Named the columns by %q, and left out %s.", corner, words.Quoted(vec.Pick(g.Names(), others), namedItems)))
		}
	}
	// The header comes first, as in a file. An array's labels follow its numbers.
	headerFirst := g.Named && !g.Array
	if headerFirst {
		names = slices.Insert(names, 0, corner)
	}
	turned, err := grid.New(names, labels != nil || headerFirst, nil)
	if err != nil {
		return nil, err
	}
	turned.Array, turned.Mark, turned.Notices = g.Array, g.Mark, g.Notices
	if err := turned.AddTransposed(ctx, g, rows, columns, threads); err != nil {
		return nil, err
	}
	transposeText(turned.Columns[len(names)-len(rows):], g, rows, columns)
	if header := vec.Pick(g.Names(), columns); headerFirst {
		turned.SetLabel(0, header)
	} else if g.Named {
		turned.AddLabel("name", header)
	}
	return turned, nil
}

// transposeText copies the text of the given cells of g to the columns that its rows have become.
func transposeText(turned []grid.Column, g *grid.Grid, rows, columns []int) {
	for n, j := range columns {
		for k := 0; k < len(rows) && g.Columns[j].Text != nil; k++ {
			text := g.Columns[j].Text[rows[k]]
			if text == "" {
				continue
			}
			if turned[k].Text == nil {
				turned[k].Text = make([]string, len(columns))
			}
			turned[k].Text[n] = text
		}
	}
	for k := range turned {
		turned[k].Verbatim = turned[k].Text != nil && len(turned[k].Holes) == len(columns)
	}
}
