// Package geo says where the rows of a table lie on the ground, so that figures and reports can
// draw a geographic map beside the diffusion map.
//
// A row is either an area of a GeoJSON file, found by a key that the table and the file share, or
// a point whose longitude and latitude stand in two columns. [Locate] matches the rows and projects
// everything onto a plane. No tiles are used, and no request is made.
package geo

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/engine/table"
	"github.com/diffmap/diffmap/internal/words"
)

// The codes of this package's notices and refusals.
const (
	BadShapes       notice.Code = "geo_shapes"
	BadLocation     notice.Code = "geo_location"
	NoKey           notice.Code = "geo_no_key"
	AmbiguousKey    notice.Code = "geo_ambiguous_key"
	KeyChosen       notice.Code = "geo_key"
	RowsUnplaced    notice.Code = "geo_rows_unplaced"
	ShapesUnmatched notice.Code = "geo_shapes_unmatched"
	ShapesShared    notice.Code = "geo_shapes_shared"
)

// Options say where the rows lie. They need Shapes or Location. With both, the rows are points and
// the shapes only lie behind them.
type Options struct {
	Shapes *Shapes
	// ShapesKey is LABEL=PROPERTY: the column of the table and the property of the shapes that name
	// the same areas. One name stands for both. By default the pair that matches best is taken.
	ShapesKey string
	// Location names two numeric columns: longitude and latitude, or east and north in any unit.
	Location []string
}

// Validate reports options that are wrong whatever the table holds.
func (o Options) Validate() error {
	switch {
	case o.Shapes == nil && o.Location == nil:
		return notice.Refusef(notice.BadOption, "a geographic map needs {shapes} or {location}")
	case o.ShapesKey != "" && (o.Shapes == nil || o.Location != nil):
		return notice.Refusef(notice.BadOption, "{shapes-key} needs {shapes}, and no {location}")
	case o.Location != nil && len(o.Location) != 2:
		return notice.Refusef(notice.BadOption, "{location} takes two columns, such as lon,lat")
	case o.Location != nil && startsWith(o.Location[0], "lat") && startsWith(o.Location[1], "lon", "lng"):
		return notice.Refusef(notice.BadOption, "{location} takes the longitude first: %s,%s", o.Location[1], o.Location[0])
	}
	return nil
}

func startsWith(name string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(strings.ToLower(name), prefix) })
}

// Labels returns the columns that the options name. They say where a row is and not what it is
// like, so they should be read as labels.
func (o Options) Labels() []string {
	if label, _ := o.key(); label != "" {
		return []string{label}
	}
	return o.Location
}

func (o Options) key() (label, property string) {
	label, property, both := strings.Cut(o.ShapesKey, "=")
	if !both {
		property = label
	}
	return strings.TrimSpace(label), strings.TrimSpace(property)
}

// Places are the rows of a table on a plane where X runs east and Y north, both in the same unit.
type Places struct {
	// X and Y hold each row's location, or the centre of its area. Both are NaN if it has neither.
	X, Y []float64
	// Areas are all the shapes, also those without a row. Features that share a key are one area.
	Areas []Area
	// AreaOf holds each row's index in Areas, or −1. It is nil if the rows are points.
	AreaOf []int
	// Bounds enclose the rows, and the whole of their areas.
	Bounds     Bounds
	Projection Projection
	// Notices name the key, and count the rows and shapes that found no partner.
	Notices notice.List
}

// Locate finds the place of each row of t.
func Locate(t *table.Table, opt Options) (*Places, error) {
	if err := opt.Validate(); err != nil {
		return nil, err
	}
	if t == nil {
		return nil, notice.Refusef(notice.BadOption, "a given graph has no columns that say where its rows lie")
	}
	if opt.Location != nil {
		return locatePoints(t, opt)
	}
	return locateAreas(t, opt)
}

func locatePoints(t *table.Table, opt Options) (*Places, error) {
	east, errEast := t.Column(opt.Location[0])
	north, errNorth := t.Column(opt.Location[1])
	if err := cmp.Or(errEast, errNorth); err != nil {
		return nil, notice.Refusef(BadLocation, "{location}: %w", err)
	}
	positions := vec.Generate(len(east), func(row int) Point { return Point{east[row], north[row]} })
	located := slices.DeleteFunc(slices.Clone(positions), Point.isMissing)
	if len(located) == 0 {
		return nil, notice.Refusef(BadLocation, "{location}: no row has both %q and %q", opt.Location[0], opt.Location[1])
	}
	p := placesAround(located)
	if opt.Shapes != nil {
		p.addBackground(opt.Shapes)
	}
	p.setRows(t, vec.Map(positions, p.Projection.Apply), "a location")
	return p, nil
}

// placesAround returns the projection and the bounds that suit some points of the input.
func placesAround(points []Point) *Places {
	projection := projectionFor(points)
	return &Places{Projection: projection, Bounds: boundsOf(points, projection)}
}

// addBackground adds the shapes behind points, and warns if they are in other coordinates.
func (p *Places) addBackground(shapes *Shapes) {
	var all outline
	for _, feature := range shapes.features {
		p.Areas = append(p.Areas, newArea(feature.outline, p.Projection))
		all.add(feature.outline)
	}
	extent := boundsOf(all.vertices(), p.Projection)
	if !extent.overlaps(p.Bounds) || shapes.crs != "" && p.Bounds.mayBeDegrees() != extent.mayBeDegrees() {
		p.Notices = append(p.Notices, notice.Warnf(BadShapes, "The shapes (crs %s) do not lie where the rows of {location} do. Give both in the same coordinates; "+
			"ogr2ogr -t_srs EPSG:4326 converts shapes to degrees.", cmp.Or(shapes.crs, "not named")))
	}
}

func locateAreas(t *table.Table, opt Options) (*Places, error) {
	key, err := chooseKey(t, opt)
	if err != nil {
		return nil, err
	}
	outlines := make([]outline, len(key.names))
	for i, feature := range opt.Shapes.features {
		outlines[key.areaOfFeature[i]].add(feature.outline)
	}
	var used outline
	for area, rows := range key.rowsIn {
		if rows > 0 {
			used.add(outlines[area])
		}
	}
	p := placesAround(used.vertices())
	p.AreaOf, p.Areas = key.areaOfRow, vec.Map(outlines, func(o outline) Area { return newArea(o, p.Projection) })
	centers := slices.Repeat([]Point{nowhere}, len(p.AreaOf))
	for row, area := range p.AreaOf {
		if area >= 0 {
			centers[row] = p.Areas[area].Center
		}
	}
	p.noteMatches(key)
	p.setRows(t, centers, "a shape")
	return p, nil
}

var nowhere = Point{math.NaN(), math.NaN()}

// noteMatches names the key, and counts the areas with no row and those with several.
func (p *Places) noteMatches(key match) {
	empty := vec.Pick(key.names, vec.Where[int](len(key.rowsIn), func(area int) bool { return key.rowsIn[area] == 0 }))
	shared := vec.Count(key.rowsIn, func(rows int) bool { return rows > 1 })
	p.Notices = append(p.Notices, notice.Notef(KeyChosen, "The column %q matches the property %q in %d of %s.",
		key.label, key.property, key.areasFound, words.Count(len(key.names), "shape")))
	if len(empty) > 0 {
		p.Notices = append(p.Notices, notice.Notef(ShapesUnmatched, "Shapes without a row, which stay blank: %d (%s).", len(empty), words.Quoted(empty, examples)))
	}
	if shared > 0 {
		p.Notices = append(p.Notices, notice.Notef(ShapesShared, "Shapes that hold several rows: %d. A figure shows their mean, or their most frequent category.", shared))
	}
}

// examples is how many rows or shapes a notice names: enough to see what they have in common.
const examples = 3

// setRows gives the rows their positions on the plane, and warns of those that lack one.
func (p *Places) setRows(t *table.Table, positions []Point, lacking string) {
	var unplaced []int
	for row, at := range positions {
		if at.isMissing() {
			at, unplaced = nowhere, append(unplaced, row)
		}
		p.X, p.Y = append(p.X, at.X), append(p.Y, at.Y)
	}
	if unplaced != nil {
		names := words.Quoted(vec.Map(unplaced, t.RowNamer()), examples)
		warning := notice.Warnf(RowsUnplaced, "Rows without %s, which the geographic map leaves out: %d (%s).", lacking, len(unplaced), names)
		p.Notices = append(p.Notices, warning.About(unplaced, nil))
	}
}
