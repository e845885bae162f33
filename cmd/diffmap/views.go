package main

import (
	"cmp"
	"context"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/diffmap/diffmap/engine"
	"github.com/diffmap/diffmap/engine/figure"
	"github.com/diffmap/diffmap/engine/geo"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/engine/report"
	"github.com/diffmap/diffmap/engine/table"
	"github.com/diffmap/diffmap/internal/disk"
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
}

// setCommand notes the command and its input, whose name is the report's title if none is given.
func (v *views) setCommand(verb string, args []string) {
	v.verb, v.input, v.title = verb, cmp.Or(args...), v.figure.Title
	if v.title == "" && v.input != "" && v.input != "-" {
		v.title = filepath.Base(v.input)
	}
}

func (v *views) wanted() bool { return v.report != "" || v.plots != nil }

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
	if err == nil && v.hasGeography() {
		ground := v.ground
		if v.shapesFile != "" {
			ground.Shapes = new(geo.Shapes) // stands in for the file, which locate will read
		}
		err = ground.Validate()
	}
	return cmp.Or(err, o.Validate(), checkExtension("--report", v.report, ".html", ".htm"))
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

// writeViews writes the plots and the report of a map.
func (j *job) writeViews(ctx context.Context, m *engine.Map) error {
	v := &j.views
	if !v.wanted() {
		return nil
	}
	labelsAlone := &table.Table{Names: []string{}, Labels: m.Labels()} // all that a matrix of distances has
	if err := v.locate(cmp.Or(m.Table(), labelsAlone)); err != nil {
		return err
	}
	columns, opening := j.resultColumns(m), v.openingAxes(j.result.Names)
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
	opt := v.pageOptions()
	opt.X, opt.Y, opt.Color = opening[0], opening[1], cmp.Or(v.colors...)
	opt.Columns, opt.Places, opt.Notices = columns, v.places, j.findings
	opt.Explain = commandLine(j.explainArguments())
	return disk.WriteAtomic(v.report, func(w io.Writer) error { return report.Write(ctx, w, m, opt) })
}

// openingAxes returns the first columns that the user chose as axes, or empty names for the defaults.
// names are those of the command's result.
func (v *views) openingAxes(names []string) [2]string {
	for _, pair := range v.figure.Axes {
		if pair != figure.Ground {
			return pair
		}
	}
	if len(names) > 1 && names[0] == "dc1" && names[1] != "dc2" {
		return [2]string(names) // only some components were asked for
	}
	return [2]string{}
}

// resultColumns returns the columns of the command's result that are no coordinates of m.
func (j *job) resultColumns(m *engine.Map) []table.Label {
	return slices.DeleteFunc(j.result.Labels(), func(l table.Label) bool { return slices.Contains(m.Names(), l.Name) })
}

func (v *views) definePlot(f *pflag.FlagSet) {
	o := &v.figure
	f.StringArrayVar(&v.plots, "plot", nil, "draw a figure to `X.png`, X.svg or X.pdf; repeatable")
	f.StringArrayVar(&v.colors, "color", nil, "colour by this `COL`; repeat it for a panel each")
	f.StringSliceVar(&v.axes, "axes", nil, "the `X,Y` to show, such as dc1,dc3 or pc1,pc2, or places for the geographic map; repeat it for a panel each")
	f.StringVar(&o.Title, "title", "", "the `TEXT` at the top")
	f.Var(listOf(&o.Size, number), "size", "the figure's `W,H` in inches (default 6,4.2 for one panel)")
	f.Var(listOf(&o.Limits, number), "limits", "end the figure's axes at `X0,X1,Y0,Y1`")
	f.StringArrayVar(&o.Mark, "mark", nil, "ring and name the rows that meet a `TEST`, such as 'name=Bonn|Jena'")
	f.StringSliceVar(&o.Paths, "paths", nil, "join each group's rows in order, by the columns `GROUP,ORDER`; with --mark, only the marked groups")
	f.StringVar(&v.shapesFile, "shapes", "", "draw the rows as their areas in `X.geojson`")
	f.StringVar(&v.ground.ShapesKey, "shapes-key", "", "the `LABEL=PROPERTY` that matches rows to shapes (default: the pair that matches best)")
	f.StringSliceVar(&v.ground.Location, "location", nil, "draw the rows as points on the ground, at the columns `LON,LAT`")
	rare(f, "axes", "title", "size", "limits", "mark", "paths", "shapes", "shapes-key", "location")
}

// plot composes one figure, and saves it under each name that --plot gives.
func (v *views) plot(ctx context.Context, compose func(figure.Options) (*figure.Figure, error)) error {
	if v.plots == nil {
		return nil
	}
	opt := v.figure
	opt.Places = v.places
	f, err := compose(opt)
	if err != nil {
		return err
	}
	for _, path := range v.plots {
		if err := f.Save(ctx, path); err != nil {
			return err
		}
	}
	return nil
}

// plotsMap reports whether the plots show one map. Those of a scan show all its settings instead,
// unless the options ask for something that only a whole map has.
func (v *views) plotsMap() bool {
	return v.plots != nil && (v.verb != "scan" || v.figure.Names() != nil || v.figure.Limits != nil || v.hasGeography())
}

// pageOptions returns what all pages have in common.
func (v *views) pageOptions() report.Options {
	return report.Options{Title: v.title, Command: commandLine(os.Args[1:]), Caller: caller}
}
