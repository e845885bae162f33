package figure

// This file turns the columns that the options name into panels: what lies where, and in which colour.
// Nothing is drawn yet. layout.go gives the panels their places, and panel.go draws one.

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/diffmap/diffmap/engine/geo"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/internal/view"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/engine/table"
)

// A composer turns columns into panels.
type composer struct {
	source     *view.Source
	fitted     *view.Source // rows to show behind those of source; may be nil
	order      []int        // the rows as they are drawn; every column of a figure is in this order
	limits     []float64
	places     *geo.Places
	areas      areas // if there are places
	highlights highlights
}

// compose returns a figure with a panel for each pair of axes and each colour.
func compose(source, fitted *view.Source, opt Options) (*Figure, error) {
	if err := cmp.Or(opt.Validate(), source.CheckPlaces(opt.Places)); err != nil {
		return nil, err
	}
	c := composer{source: source, fitted: fitted, order: view.Shuffled(source.Coordinates, source.Labels), limits: opt.Limits, places: opt.Places}
	if c.places != nil {
		c.areas = areasOf(c.places, source.Weights, c.order)
	}
	opt = c.withDefaults(opt.merged())
	var err error
	if c.highlights, err = c.highlight(opt); err != nil {
		return nil, err
	}
	f := &Figure{title: opt.Title, pathKey: c.highlights.key}
	for _, color := range opt.Colors {
		g, err := c.group(opt.Axes, color)
		if err != nil {
			return nil, err
		}
		f.groups = append(f.groups, g)
	}
	f.letterPanels()
	f.setSize(opt.Size)
	return f, nil
}

// withDefaults returns options with at least one pair of axes and one colour. Empty names are left to Resolve.
func (c composer) withDefaults(opt Options) Options {
	if len(opt.Axes) == 0 {
		opt.Axes = [][2]string{{}}
		if c.places != nil {
			opt.Axes[0] = Ground
		}
	}
	switch {
	case len(opt.Colors) > 0:
	case len(opt.Columns) > 0:
		opt.Colors = []string{opt.Columns[0].Name}
	case slices.Contains(opt.Axes, Ground):
		first, _ := c.source.Resolve(view.Choice{}) // The defaults always exist.
		opt.Colors = []string{first.X}
	default:
		opt.Colors = []string{""}
	}
	return opt
}

func (c composer) group(axes [][2]string, color string) (group, error) {
	onlyGround := !slices.ContainsFunc(axes, func(pair [2]string) bool { return pair != Ground })
	colors, err := c.coloring(color, onlyGround)
	if err != nil {
		return group{}, err
	}
	g := group{key: colors.key}
	if l, isLegend := g.key.(*legend); isLegend && c.fitted != nil && !onlyGround {
		l.add("fitted", view.Gray)
	}
	for _, pair := range axes {
		p, err := c.panel(pair, colors, onlyGround)
		if err != nil {
			return group{}, err
		}
		g.panels = append(g.panels, p)
	}
	return g, nil
}

func (c composer) coloring(name string, onlyGround bool) (coloring, error) {
	switch {
	case name == "" && c.highlights.marks == nil && c.highlights.paths == nil:
		return coloring{shades: plainShades}, nil
	case name == "":
		return coloring{shades: grayShades}, nil
	}
	choice, err := c.source.Resolve(view.Choice{Color: name})
	if err != nil {
		return coloring{}, err
	}
	column := c.source.Column(choice.Color, c.order)
	if onlyGround && c.places != nil && !view.IsCategorical(column) {
		// The scale should span the means that are shown, and not the single rows.
		column = table.Label{Name: column.Name, Values: c.areas.means(column.Values)}
	}
	return colorBy(column, c.source.Title(column.Name), c.highlights.named[column.Name]...), nil
}

func (c composer) panel(pair [2]string, colors coloring, onlyGround bool) (panel, error) {
	if pair == Ground {
		return c.groundPanel(colors, onlyGround)
	}
	choice, err := c.source.Resolve(view.Choice{X: pair[0], Y: pair[1]})
	if err != nil {
		return panel{}, err
	}
	x, y := c.source.Column(choice.X, c.order), c.source.Column(choice.Y, c.order)
	p := panel{rows: cloud{x: x.Values, y: y.Values, coloring: colors}, behind: c.fittedCloud(choice), highlights: c.highlights}
	p.x = axisFor(c.source.Title(x.Name), slices.Concat(p.rows.x, p.behind.x))
	p.y = axisFor(c.source.Title(y.Name), slices.Concat(p.rows.y, p.behind.y))
	if c.limits != nil {
		p.x.low, p.x.high = c.limits[0], c.limits[1]
		p.y.low, p.y.high = c.limits[2], c.limits[3]
	}
	return p, nil
}

// fittedCloud returns the rows behind the new ones, or no rows if they lack one of the axes.
func (c composer) fittedCloud(choice view.Choice) cloud {
	if c.fitted == nil {
		return cloud{}
	}
	if _, err := c.fitted.Resolve(choice); err != nil {
		return cloud{}
	}
	order := view.Shuffled(c.fitted.Coordinates, nil)
	return cloud{x: c.fitted.Column(choice.X, order).Values, y: c.fitted.Column(choice.Y, order).Values, coloring: coloring{shades: grayShades}}
}

func (c composer) groundPanel(colors coloring, limited bool) (panel, error) {
	if c.places == nil {
		return panel{}, notice.Refusef(notice.BadOption, "{axes places} needs {shapes} or {location}")
	}
	rows := cloud{x: vec.Pick(c.places.X, c.order), y: vec.Pick(c.places.Y, c.order)}
	p := panel{rows: rows, ground: newGround(c.places, c.areas, colors), highlights: c.highlights}
	low, high := c.places.Bounds.Min, c.places.Bounds.Max
	p.x = axisFor("", []float64{low.X, high.X})
	p.y = axisFor("", []float64{low.Y, high.Y})
	if limited && c.limits != nil {
		low = c.places.Projection.Apply(geo.Point{X: c.limits[0], Y: c.limits[2]})
		p.x.low, p.x.high = low.X, low.X+c.places.Projection.Shrink*(c.limits[1]-c.limits[0])
		p.y.low, p.y.high = c.limits[2], c.limits[3]
	}
	return p, nil
}

// letterPanels heads the panels (a), (b), …, if there are several, so that a caption can name them.
func (f *Figure) letterPanels() {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJ" // as many as mostPanels
	if len(f.groups) == 1 && len(f.groups[0].panels) == 1 {
		return
	}
	for i, g := range f.groups {
		for k := range g.panels {
			g.panels[k].heading = fmt.Sprintf("(%c)", letters[i*len(g.panels)+k])
		}
	}
}
