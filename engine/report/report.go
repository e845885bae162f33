// Package report writes a diffusion map, or a scan of settings, as one HTML file that opens
// offline and makes no request. The same input gives the same bytes.
//
// A report holds the labels and values of the rows, so it is as confidential as the table is.
package report

import (
	"cmp"
	"context"
	"fmt"
	"html/template"
	"io"
	"slices"

	"github.com/diffmap/diffmap/engine"
	"github.com/diffmap/diffmap/engine/explain"
	"github.com/diffmap/diffmap/engine/internal/view"
	"github.com/diffmap/diffmap/engine/table"
)

// Options say what a page shows besides the map. The zero value is fine.
type Options struct {
	Title   string // such as the name of the data
	Command string // the command line that made the page
	// Columns are further results with one entry for each row, such as clusters. Each needs Text
	// or Values.
	Columns []table.Label
	// X, Y and Color each name a coordinate such as dc3, one of Columns, or a column of the table,
	// for the page to open with. By default it shows dc1 against the next new direction that sits on
	// many rows, coloured by the first of Columns or else by the variable that follows dc1 most.
	X, Y, Color string
	Notes       []string // sentences to show with those of the map
}

// mapPage is what the template of a map's report reads.
type mapPage struct {
	Options
	*explain.Result
	Summary   engine.Summary
	Facts     []string
	Spectrum  chart
	Plotted   int      // rows
	Precision []string // where the page rounds or samples
	Payload   template.HTML
	Contents  int // where the payload's JSON starts
}

// Write writes the report of a map: a scatter plot to explore, the PCA beside it, the spectrum,
// and what [explain.Explain] finds. A large table is rounded and sampled to keep the file near
// 25 MB at most, and the page says how.
func Write(ctx context.Context, w io.Writer, m *engine.Map, opt Options) error {
	source, err := view.NewSource(m, opt.Columns)
	if err != nil {
		return err
	}
	found, err := explain.Explain(ctx, m, explain.Options{})
	if err != nil {
		return err
	}
	opening, err := source.Resolve(opt.opening(found))
	if err != nil {
		return err
	}
	p := newPacker(source, found, m.Options().Threads)
	if err := p.pack(ctx, opening); err != nil {
		return err
	}
	opt.Title = cmp.Or(opt.Title, "Diffusion map")
	page := mapPage{
		Options: opt, Result: found, Summary: m.Summary(), Spectrum: spectrumChart(m.Gaps(), found.Components),
		Plotted: p.Rows, Precision: p.precision,
	}
	page.Facts, page.Notes = facts(page.Summary), slices.Concat(page.Summary.Notes, opt.Notes)
	if page.Payload, page.Contents, err = p.payload(ctx); err != nil {
		return err
	}
	return render(w, "map.html", page)
}

// opening returns the columns that the page opens with.
func (o Options) opening(found *explain.Result) view.Choice {
	var y, color string
	for _, c := range found.Components[1:] {
		if c.New && isBroad(c, found.Rows) {
			y = c.Name
			break
		}
	}
	if variables := found.Components[0].Variables; len(o.Columns) > 0 {
		color = o.Columns[0].Name
	} else if len(variables) > 0 {
		color = variables[0].Name
	}
	return view.Choice{X: o.X, Y: cmp.Or(o.Y, y), Color: cmp.Or(o.Color, color)}
}

// isBroad reports whether a component sits on enough rows to make a picture of them all.
func isBroad(c explain.Component, rows int) bool { return c.Participation >= 0.05*float64(rows) }

// facts lists the size and the settings of a map.
func facts(s engine.Summary) (list []string) {
	add := func(given bool, format string, values ...any) {
		if given {
			list = append(list, fmt.Sprintf(format, values...))
		}
	}
	p := s.Prepare
	add(true, "%s", counted(s.Rows, "row"))
	add(s.Columns > 0, "%s", counted(s.Columns, "variable"))
	add(s.Columns == 0, "a given graph with %s", counted(s.Edges, "edge"))
	add(p.Per != "", "per %s", p.Per)
	add(p.Scale != "", "scale %s", p.Scale)
	add(p.Weights != nil, "weighted")
	add(p.PCA > 0, "%s", counted(p.PCA, "principal component"))
	add(p.Whiten, "whitened")
	add(p.Metric.Angular(), "%s metric", p.Metric)
	add(s.Neighbors > 0, "N = %d", s.Neighbors)
	add(s.Radius > 0, "radius %g", s.Radius)
	epsilon, global := s.Epsilon.(float64)
	add(global, "ε = %s", view.Number(epsilon, 4))
	add(!global && s.Epsilon != nil, "local ε")
	add(s.Epsilon == nil && s.Kernel != "", "%s kernel", s.Kernel)
	add(s.Directed != "", "directed by %s", s.Directed)
	add(s.Alpha != 0, "α = %g", s.Alpha)
	add(true, "t = %g", s.Time)
	add(s.Convention == engine.SymmetricConvention, "symmetric convention")
	return list
}
