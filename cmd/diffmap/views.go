package main

import (
	"cmp"
	"context"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/diffmap/diffmap/engine"
	"github.com/diffmap/diffmap/engine/analysis"
	"github.com/diffmap/diffmap/engine/figure"
	"github.com/diffmap/diffmap/engine/files"
	"github.com/diffmap/diffmap/engine/geo"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/engine/table"
)

// views are the report and the plots of a map.
type views struct {
	report string
	plots  []string
	colors []string
	axes   []string       // as typed: pairs of columns, and the word for the geographic map
	figure figure.Options // the rest of what the plots show

	shapesFile string
	ground     geo.Options
	places     *geo.Places // of the rows that are drawn, once locate has run; nil without geography

	verb, input, title string
	result             files.Output // the command's own, to colour by
}

func (v *views) define(f *pflag.FlagSet) {
	f.StringVar(&v.report, "report", "", "write a page to explore the map, with all rows, to `X.html`")
	v.definePlot(f)
}

// name notes the command and its input, whose name is the report's title if none is given.
func (v *views) name(verb string, args []string) {
	v.verb, v.input, v.title = verb, cmp.Or(args...), v.figure.Title
	if v.title == "" && v.input != "" && v.input != "-" {
		v.title = filepath.Base(v.input)
	}
}

func (v *views) wanted() bool { return v.report != "" || v.plots != nil }

// outputs lists the paths that the views write. Those not asked for are empty.
func (v *views) outputs() []string { return append([]string{v.report}, v.plots...) }

// inputs lists the files that the views read, which no output may replace.
func (v *views) inputs() []string { return []string{v.shapesFile} }

// labels lists the columns that reading must make labels.
func (v *views) labels() []string { return v.ground.Labels() }

// carried lists the columns that reading must keep for the views.
func (v *views) carried() []string { return v.figure.Names() }

// notices returns what the views have to say, once they are written.
func (v *views) notices() notice.List {
	if v.places == nil {
		return nil
	}
	return v.places.Notices
}

func (v *views) hasGeography() bool {
	return v.shapesFile != "" || v.ground.ShapesKey != "" || v.ground.Location != nil
}

// check finds mistakes in the options, and completes those of the figure.
func (v *views) check() error {
	o := &v.figure
	switch {
	case !v.wanted() && (v.colors != nil || v.axes != nil):
		return notice.Refusef(notice.BadOption, "{color} and {axes} need {plot} or {report}")
	case !v.wanted() && (o.Title != "" || v.shapesFile != "" || v.ground.ShapesKey != ""): // A location alone still makes labels.
		return notice.Refusef(notice.BadOption, "{title} and {shapes} need {plot} or {report}")
	case v.plots == nil && (o.Size != nil || o.Limits != nil || o.Mark != nil || o.Paths != nil):
		return notice.Refusef(notice.BadOption, "{size}, {limits}, {mark} and {paths} need {plot}")
	}
	for _, path := range v.plots {
		if err := checkExtension("--plot", path, ".png", ".svg", ".pdf"); err != nil {
			return err
		}
	}
	var err error
	o.Axes, err = v.pairAxes()
	o.Colors = slices.DeleteFunc(slices.Clone(v.colors), func(name string) bool { return name == "" })
	return cmp.Or(err, o.Validate(), v.checkGeography(), checkExtension("--report", v.report, ".html", ".htm"))
}

func (v *views) pairAxes() (pairs [][2]string, err error) {
	for rest := v.axes; len(rest) > 0; {
		switch {
		case rest[0] == figure.Ground[0] && v.hasGeography():
			pairs = append(pairs, figure.Ground)
			rest = rest[1:]
		case len(rest) == 1:
			return nil, notice.Refusef(notice.BadOption, "{axes} takes two columns, such as dc1,dc3, or with {shapes} or {location} the word places")
		default:
			pairs = append(pairs, [2]string(rest))
			rest = rest[2:]
		}
	}
	return pairs, nil
}

func (v *views) checkGeography() error {
	if !v.hasGeography() {
		return nil
	}
	opt := v.ground
	if v.shapesFile != "" {
		opt.Shapes = new(geo.Shapes) // which locate will read
	}
	return opt.Validate()
}

// resultNames match the columns that each command adds.
var resultNames = map[string]string{
	"classify":   "class|confidence",
	"cluster":    "cluster",
	"pseudotime": `pseudotime|branch|fate\d+`,
	"transform":  "far|.*_predicted",
}

// checkColumns finds a wrong name or key once the table is read, and so before the long work.
func (v *views) checkColumns(t *table.Table, opt engine.Options) error {
	results := regexp.MustCompile("^(" + resultNames[v.verb] + ")$")
	isResult := func(name string) bool {
		name = strings.ToLower(name)
		digits, isCoordinate := strings.CutPrefix(name, "dc")
		if number, err := strconv.Atoi(digits); isCoordinate && err == nil {
			// Other commands choose how many components they need.
			return v.verb != "embed" || number <= cmp.Or(opt.Components, engine.DefaultComponents)
		}
		return results.MatchString(name)
	}
	return cmp.Or(v.figure.CheckNames(t, isResult), v.locate(t))
}

// locate finds where the rows of t lie, if the options say so.
func (v *views) locate(t *table.Table) (err error) {
	if !v.hasGeography() {
		return nil
	}
	if v.shapesFile != "" && v.ground.Shapes == nil {
		v.ground.Shapes, err = geo.ReadShapes(v.shapesFile)
		if err != nil {
			return err
		}
	}
	v.places, err = geo.Locate(t, v.ground)
	return err
}

// write writes the plots and the report of a map. findings are what the command says of its result.
func (v *views) write(ctx context.Context, m *engine.Map, findings notice.List) error {
	if !v.wanted() {
		return nil
	}
	labelsAlone := &table.Table{Names: []string{}, Labels: m.Labels()} // all that a matrix of distances has
	if err := v.locate(cmp.Or(m.Table(), labelsAlone)); err != nil {
		return err
	}
	columns, opening := resultColumns(v.result, m), v.openingAxes()
	if v.plotsMap() {
		err := v.plot(ctx, func(opt figure.Options) (*figure.Figure, error) {
			opt.Columns = columns
			if opt.Axes == nil && opt.Places == nil {
				opt.Axes = [][2]string{opening}
			}
			return figure.New(ctx, m, opt)
		})
		if err != nil {
			return err
		}
	}
	if v.report == "" || v.verb == "scan" { // which has a page of its own
		return nil
	}
	return v.writeReport(ctx, m, opening, columns, findings)
}

// openingAxes returns the first columns that the user chose as axes, or empty names for the defaults.
func (v *views) openingAxes() [2]string {
	for _, pair := range v.figure.Axes {
		if pair != figure.Ground {
			return pair
		}
	}
	if names := v.result.Names; len(names) > 1 && names[0] == "dc1" && names[1] != "dc2" {
		return [2]string(names) // only some components were asked for
	}
	return [2]string{}
}

// resultColumns returns the columns of a command's result that are no coordinates.
func resultColumns(result files.Output, m *engine.Map) []table.Label {
	columns := analysis.Columns{Text: result.Text, Names: result.Names, Values: result.Values, Integers: result.Integers}
	return slices.DeleteFunc(columns.Labels(), func(l table.Label) bool { return slices.Contains(m.Names(), l.Name) })
}
