package figure

import (
	"slices"
	"strings"

	"github.com/diffmap/diffmap/engine/geo"
	"github.com/diffmap/diffmap/engine/internal/lookup"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/internal/view"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/engine/table"
)

// The codes of this package's refusals, besides [notice.BadOption].
const (
	BadColumn  notice.Code = view.BadColumn       // "view_column": a column is absent, or an axis holds text
	NoneMarked notice.Code = "figure_none_marked" // no row meets the tests of Options.Mark
	TooSmall   notice.Code = "figure_too_small"   // Options.Size leaves no room for the panels
)

// Options say what a figure shows. The zero value shows dc1 against dc2.
//
// Wherever a column is named, it may be a coordinate such as dc3, a principal component such as
// pc1, one of Columns, or a column of the table. A glob that fits only one column will do.
type Options struct {
	// X, Y and Color are the axes and the colour of the first panel. The default colour is the first
	// of Columns, if any, or on the ground the first coordinate.
	X, Y, Color string
	// Axes and Colors are further ones. Each pair of axes gets a panel with each colour.
	Axes   [][2]string
	Colors []string
	// Columns are further results with one entry for each row, such as clusters. Each needs Text
	// or Values.
	Columns []table.Label
	// Places, from [geo.Locate], make the figure a geographic map, unless axes are given. Among
	// those, [Ground] stands for that map.
	Places *geo.Places

	Title string
	// Size is the width and the height in inches. By default one panel takes 6 by 4.2.
	Size []float64
	// Limits are where the axes end: left, right, bottom, top. They apply to a geographic map only
	// if there is no other panel, and are then in the coordinates of its input.
	Limits []float64
	// Mark holds tests, as for [table.ParseCondition]. The rows that meet them are ringed and named.
	// Tests of one column are alternatives, and a row must meet one for each column.
	Mark []string
	// Paths names a column of groups and one that orders their rows, such as country and year. Each
	// group's rows are joined; if some rows are marked, only those of their groups.
	Paths []string
}

// Ground is the entry of [Options.Axes] for the geographic map.
var Ground = [2]string{"places", "places"}

const (
	// mostPanels is as many as stay readable on a poster.
	mostPanels = 36
	// mostInches keeps a PNG under 100 million pixels, and catches a size that was meant in pixels.
	mostInches = 30
)

// Validate reports options that are wrong whatever the data.
func (o Options) Validate() error {
	refuse := func(format string, args ...any) error { return notice.Refusef(notice.BadOption, format, args...) }
	within := func(inches float64) bool { return 1 <= inches && inches <= mostInches }
	rising := func(low, high float64) bool { return low < high && vec.Finite(high-low) }
	switch panels := max(1, len(o.merged().Axes)) * max(1, len(o.merged().Colors)); {
	case o.Size != nil && (len(o.Size) != 2 || !within(o.Size[0]) || !within(o.Size[1])):
		return refuse("{size} takes a width and a height in inches, from 1 to %d, such as 6,4.2", mostInches)
	case o.Limits != nil && (len(o.Limits) != 4 || !rising(o.Limits[0], o.Limits[1]) || !rising(o.Limits[2], o.Limits[3])):
		return refuse("{limits} takes four numbers X0,X1,Y0,Y1, with X0 below X1 and Y0 below Y1")
	case o.Paths != nil && (len(o.Paths) != 2 || slices.Contains(o.Paths, "")):
		return refuse("{paths} takes a column of groups and one to order them by, such as country,year")
	case panels > mostPanels:
		return refuse("{axes} and {color} ask for %d panels, and a figure holds %d", panels, mostPanels)
	}
	for _, test := range o.Mark {
		if _, err := table.ParseCondition(test); err != nil {
			return refuse("{mark}: %w", err)
		}
	}
	return nil
}

// merged returns the options with X, Y and Color moved to the front of Axes and Colors.
func (o Options) merged() Options {
	if o.X != "" || o.Y != "" {
		o.Axes = append([][2]string{{o.X, o.Y}}, o.Axes...)
	}
	if o.Color != "" {
		o.Colors = append([]string{o.Color}, o.Colors...)
	}
	o.X, o.Y, o.Color = "", "", ""
	return o
}

// mentions returns the columns that each option names, by the option's name.
func (o Options) mentions() map[string][]string {
	o = o.merged()
	columns := map[string][]string{"color": o.Colors, "paths": o.Paths}
	for _, pair := range o.Axes {
		if pair != Ground {
			columns["axes"] = append(columns["axes"], slices.DeleteFunc(pair[:], func(name string) bool { return name == "" })...)
		}
	}
	for _, test := range o.Mark {
		if condition, err := table.ParseCondition(test); err == nil {
			columns["mark"] = append(columns["mark"], condition.Column)
		}
	}
	return columns
}

// Names returns the columns that the options name, which reading must not leave out.
func (o Options) Names() []string {
	m := o.mentions()
	return slices.Concat(m["axes"], m["color"], m["paths"], m["mark"])
}

// CheckNames finds a misspelt column once the table is read, and so before the long work of a fit.
// isResult tells the columns that are still to come, such as dc1 or cluster.
func (o Options) CheckNames(t *table.Table, isResult func(name string) bool) error {
	names := append(slices.Clone(t.FeatureNames()), view.RowAxis)
	for _, label := range t.Labels {
		if isResult(label.Name) {
			names = append(names, label.Name+"_input")
		} else if !slices.Contains(names, label.Name) { // answers in words are features too
			names = append(names, label.Name)
		}
	}
	for _, option := range []string{"axes", "color", "paths", "mark"} {
		for _, column := range o.mentions()[option] {
			_, err := lookup.FindOne(names, names, column)
			if err != nil && !isResult(column) && !principalName.MatchString(column) && !mayBeVariable(column, t) {
				return notice.Refusef(BadColumn, "{"+option+"}: %w", err)
			}
		}
	}
	return nil
}

// mayBeVariable reports whether a name could be one that preparation makes from a feature's, such as
// "beds per resident".
func mayBeVariable(name string, t *table.Table) bool {
	isPart := func(feature string) bool { return strings.Contains(name, feature) }
	return strings.ContainsAny(name, " (=") && slices.ContainsFunc(t.FeatureNames(), isPart)
}
