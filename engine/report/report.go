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
	"github.com/diffmap/diffmap/engine/geo"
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
	Title, Command  string
	Facts           []string
	Notes, Warnings []string
	Found           *explain.Result
	Portraits       []*explain.Portraits
	Spectrum        chart
	HasGround       bool
	HasPCA          bool
	Weighted        bool
	Milestones      int
	GroundNotes     []string // what did not match
	Plotted         int      // rows
	Precision       []string // where the page rounds or samples
	Payload         template.HTML
	Contents        int // where the payload's JSON starts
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
	s.portraits, err = portray(ctx, m, s)
	if err != nil {
		return err
	}
	summary := m.Summary().With(opt.Notices...).For(opt.caller())
	s.named = namedRows(s.found, s.portraits, summary.Notices)
	packed, err := pack(ctx, s, b)
	if err != nil {
		return err
	}

	page := mapPage{
		Title: cmp.Or(opt.Title, "Diffusion map"), Command: opt.Command, Facts: facts(summary), Weighted: s.source.Weights != nil,
		Notes: slices.Concat(summary.Notes, opt.Notes), Warnings: summary.Warnings,
		Found: s.found.For(opt.caller()), Portraits: s.portraits, Spectrum: spectrumChart(m.Gaps(), s.found.Components),
		HasGround: opt.Places != nil, HasPCA: len(s.source.Principal) > 1, Milestones: len(s.milestones),
		Plotted: packed.page.Rows, Precision: packed.precision,
	}
	if opt.Places != nil {
		for _, n := range opt.Places.Notices.For(opt.caller()) {
			page.GroundNotes = append(page.GroundNotes, n.Text)
		}
	}
	page.Payload, page.Contents, err = packed.page.payload(ctx)
	if err != nil {
		return err
	}
	return render(w, "map.html", page, template.FuncMap{"rowNumber": s.source.RowNumber})
}

func (o Options) caller() notice.Caller { return cmp.Or(o.Caller, notice.Go) }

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
	s := subject{source: source, found: found, places: opt.Places, explain: opt.Explain, threads: m.Options().Threads}
	s.milestones = milestonesOf(opt.Notices, source)
	s.opening, err = source.Resolve(view.Choice{X: opt.X, Y: cmp.Or(opt.Y, s.secondAxis(m, opt.X)), Color: cmp.Or(opt.Color, s.firstColor())})
	return s, err
}

// secondAxis returns the component that tells most beside the given first axis, or "" for the default.
func (s subject) secondAxis(m *engine.Map, first string) string {
	others := slices.DeleteFunc(slices.Clone(s.found.Components[1:]), func(c explain.Component) bool { return c.Name == first })
	if len(s.milestones) > 2 && len(others) > 0 && first == "" {
		return others[showsBranches(m, s.milestones)-1].Name
	}
	for _, c := range others {
		if c.New && isBroad(c, s.found.Rows) {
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
	mostPortraits  = 60 // fill several screens; more groups are better searched for
	portraitLength = 4  // variables on each side, and typical rows
	mostNamedRows  = 20 // of one notice; it names only a few
)

// portray describes the groups of each result, and of the label that the page is first coloured by.
func portray(ctx context.Context, m *engine.Map, s subject) (all []*explain.Portraits, err error) {
	if m.Table() == nil {
		return nil, nil
	}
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
func namedRows(found *explain.Result, portraits []*explain.Portraits, notices notice.List) (rows []int) {
	var lists [][]explain.Row
	for _, c := range found.Components {
		lists = append(lists, c.Lowest, c.Highest)
	}
	for _, p := range portraits {
		for _, group := range p.Groups {
			lists = append(lists, group.Typical)
		}
	}
	for _, row := range slices.Concat(lists...) {
		rows = append(rows, row.Row)
	}
	for _, n := range notices {
		rows = append(rows, n.Rows[:min(len(n.Rows), mostNamedRows)]...)
	}
	// A notice from reading may count rows that were then left out.
	return slices.DeleteFunc(rows, func(row int) bool { return row >= found.Rows })
}

// isBroad reports whether a component sits on at least a twentieth of the rows. One that sits on fewer
// shows only those, and leaves all others on one spot.
func isBroad(c explain.Component, rows int) bool { return 20*c.Participation >= float64(rows) }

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
	add(p.PerGroups != nil, "%s with a divisor of their own", counted(len(p.PerGroups), "group"))
	add(p.Apply != nil, "transformed")
	add(p.Clip > 0, "clipped at %g", p.Clip)
	add(p.Scale != "", "scale %s", p.Scale)
	add(p.Weights != nil, "weighted variables")
	add(p.PCA > 0, "%s", counted(p.PCA, "principal component"))
	add(p.Whiten, "whitened")
	add(p.Metric.Angular(), "%s metric", p.Metric)
	add(s.Neighbors > 0, "N = %d", s.Neighbors)
	add(s.Landmarks > 0, "estimated from %s", counted(s.Landmarks, "landmark"))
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
