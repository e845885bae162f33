// Package report writes a diffusion map, or a scan of settings, as one HTML file that opens
// offline and makes no request. The same input gives the same bytes.
//
// A report holds the labels and values of the rows, so it is as confidential as the table is.
package report

import (
	"cmp"
	"context"
	"html/template"
	"io"
	"slices"

	"github.com/diffmap/diffmap/engine"
	"github.com/diffmap/diffmap/engine/explain"
	"github.com/diffmap/diffmap/engine/geo"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/internal/view"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/engine/table"
)

// Options say what a page shows besides the map. The zero value is fine.
type Options struct {
	Title   string // such as the name of the data
	Command string // the command line that made the page
	// Columns are further results with one entry for each row, such as clusters. Each needs Text
	// or Values. Those that divide the rows into a few groups get portraits.
	Columns []table.Label
	// X, Y and Color each name a coordinate such as dc3 or pc1, one of Columns, or a column of the table,
	// for the page to open with. By default it shows dc1 against the next new direction that sits on
	// many rows, or the pair that shows the branches of a pseudotime best. It is coloured by the first
	// of Columns or else by the variable that follows dc1 most. A label that Color names gets portraits too.
	X, Y, Color string
	// Places, if not nil, add a geographic map. They are what [geo.Locate] returns for the map's table.
	Places *geo.Places
	Notes  []string // sentences to show with those of the map
	// Notices are those of the analysis that gave Columns. The page shows their sentences, and marks
	// the root, the tips and the forks of a pseudotime.
	Notices notice.List
	// Explain is the command that explains this map, such as "diffmap explain map.dmap". A page that
	// holds a sample shows it, with the selected rows, where its own comparison is incomplete.
	Explain string
	// Caller says how the page's sentences spell options. The zero value spells them as Go does.
	Caller notice.Caller
}

// mapPage is what the template of a map's report reads.
type mapPage struct {
	Options
	Summary    engine.Summary
	Source     *view.Source
	Found      *explain.Result
	Portraits  []*explain.Portraits
	Spectrum   chart
	Held       *contents
	Payload    template.HTML
	JSONOffset int // in the payload
}

// Write writes the report of a map: a scatter plot to explore, the geography and the PCA beside it,
// a table of the rows, the spectrum, and what [explain.Explain] and [explain.Portray] find. A large
// table is rounded and sampled to keep the file under 30 MB, and the page says how.
func Write(ctx context.Context, w io.Writer, m *engine.Map, opt Options) error {
	return writeWithin(ctx, w, m, opt, pageBudget)
}

func writeWithin(ctx context.Context, w io.Writer, m *engine.Map, opt Options, b budget) error {
	s, err := subjectOf(ctx, m, opt)
	if err != nil {
		return err
	}
	held, err := pack(ctx, s, b)
	if err != nil {
		return err
	}
	page := mapPage{
		Options: s.Options, Summary: s.summary, Source: s.source, Found: s.found.For(s.Caller), Portraits: s.portraits,
		Spectrum: spectrumChart(m.Gaps(), s.found.Components), Held: &held.page,
	}
	page.Payload, page.JSONOffset, err = held.page.payload(ctx)
	if err != nil {
		return err
	}
	return render(w, "map.html", page, template.FuncMap{"rowNumber": s.source.RowNumber})
}

// A subject is all that a page is made from.
type subject struct {
	Options
	source     *view.Source
	summary    engine.Summary
	found      *explain.Result
	opening    view.Choice // the columns that the page opens with
	portraits  []*explain.Portraits
	milestones []milestone
	named      []int // rows that the page's text names, the most important first
	threads    int
}

// subjectOf gathers the columns of a map and explains it.
func subjectOf(ctx context.Context, m *engine.Map, opt Options) (subject, error) {
	source, err := view.NewSource(m, opt.Columns)
	if err != nil {
		return subject{}, err
	}
	if err := cmp.Or(source.CheckPlaces(opt.Places), source.UseVariables(ctx)); err != nil {
		return subject{}, err
	}
	found, err := explain.Explain(ctx, m, explain.Options{})
	if err != nil {
		return subject{}, err
	}
	if found.PCA != nil {
		source.SetPrincipal(found.PCA.Scores, found.PCA.Shares)
	}
	opt.Title, opt.Caller = cmp.Or(opt.Title, "Diffusion map"), cmp.Or(opt.Caller, notice.Go)
	s := subject{Options: opt, source: source, summary: m.Summary().With(opt.Notices...).For(opt.Caller), found: found, threads: m.Options().Threads}
	s.milestones = milestonesOf(opt.Notices, source)
	s.opening, err = source.Resolve(view.Choice{X: opt.X, Y: cmp.Or(opt.Y, s.secondAxis(m)), Color: cmp.Or(opt.Color, s.firstColor())})
	if err == nil && m.Table() != nil {
		s.portraits, err = portray(ctx, m, s)
	}
	s.named = s.namedRows()
	return s, err
}

// secondAxis returns the component that tells most beside the first axis, or "" for the default.
func (s subject) secondAxis(m *engine.Map) string {
	if len(s.milestones) > 2 && len(s.found.Components) > 1 && s.X == "" {
		return s.found.Components[showsBranches(m, s.milestones)].Name
	}
	for _, c := range s.found.Components[1:] {
		if c.New && isBroad(c, s.found.Rows) && c.Name != s.X {
			return c.Name
		}
	}
	return ""
}

func (s subject) firstColor() string {
	if len(s.source.Results) > 0 {
		return s.source.Results[0].Name
	}
	if variables := s.found.Components[0].Variables; len(variables) > 0 {
		return variables[0].Name
	}
	return ""
}

const (
	mostPortraits  = 60 // A column with more groups gets none, since these fill several screens.
	portraitLength = 4  // A portrait lists so many variables on each side, and typical rows.
	mostNamedRows  = 20 // A notice may be about many rows, but its text names no more than this.
)

// portray describes the groups of each result, and of the label that the page is first coloured by.
func portray(ctx context.Context, m *engine.Map, s subject) (all []*explain.Portraits, err error) {
	others := func(label table.Label) bool { return label.Name != s.opening.Color }
	for _, label := range slices.Concat(s.source.Results, slices.DeleteFunc(slices.Clone(s.source.Labels), others)) {
		if !view.IsCategorical(label) {
			continue
		}
		groups := slices.DeleteFunc(view.Categorize(label).Names, func(name string) bool { return name == "" })
		if len(groups) < 2 || len(groups) > min(mostPortraits, s.source.Rows-1) {
			continue
		}
		// The page selects a group by its text, so the portraits go by that too, in the legend's order.
		portraits, err := explain.Portray(ctx, m, table.Label{Name: label.Name, Text: label.Text}, portraitLength)
		if err != nil {
			return nil, err
		}
		slices.SortFunc(portraits.Groups, func(a, b explain.Portrait) int { return slices.Index(groups, a.Name) - slices.Index(groups, b.Name) })
		all = append(all, portraits)
	}
	return all, nil
}

// namedRows returns the rows that the page's text names.
func (s subject) namedRows() []int {
	var lists [][]explain.Row
	for _, c := range s.found.Components {
		lists = append(lists, c.Lowest, c.Highest)
	}
	for _, p := range s.portraits {
		for _, group := range p.Groups {
			lists = append(lists, group.Typical)
		}
	}
	rows := vec.Map(slices.Concat(lists...), func(row explain.Row) int { return row.Row })
	for _, n := range s.summary.Notices {
		rows = append(rows, n.Rows[:min(len(n.Rows), mostNamedRows)]...)
	}
	// A notice from reading may count rows that were then left out.
	return slices.DeleteFunc(rows, func(row int) bool { return row >= s.found.Rows })
}

// isBroad reports whether a component sits on at least a twentieth of the rows. One that sits on fewer
// shows only those, and leaves all others on one spot.
func isBroad(c explain.Component, rows int) bool { return 20*c.Participation >= float64(rows) }
