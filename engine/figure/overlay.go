package figure

// This file draws paths, rings and names above a cloud. Names are placed greedily: each takes the
// first of eight places around its ring that covers no earlier name, and is left out if there is none.

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/internal/view"
)

const (
	ringRadius, ringOnPath = vg.Length(3.6), vg.Length(1.5)
	// shortestArrowed is the length from which a step of a path has room for an arrow.
	shortestArrowed = vg.Length(16)
	arrowLength     = vg.Length(4.5)
	// areaPerName is the part of a panel for which one name is allowed, so that the rows stay visible.
	areaPerName = 0.55 * vg.Inch * 0.55 * vg.Inch
	// triesPerName bounds the search when most rows lie where no further name fits.
	triesPerName = 20
	longestName  = 1.6 * vg.Inch
)

func (h highlights) draw(ctx context.Context, f frame, rows cloud) {
	at := func(row int) vg.Point { return f.at(rows.x[row], rows.y[row]) }
	// If not all rows can be named, the ends of paths go first, and then the rows after the longest steps.
	priority := map[int]vg.Length{}
	for _, p := range h.paths {
		if ctx.Err() != nil {
			return
		}
		p.draw(f, at, h.key != nil)
		for i, row := range p.rows {
			priority[row] = vg.Length(math.Inf(1))
			if 0 < i && i < len(p.rows)-1 {
				priority[row] = distance(at(p.rows[i-1]), at(row))
			}
		}
	}
	marks := slices.DeleteFunc(slices.Clone(h.marks), func(m mark) bool { return !f.shows(at(m.row)) })
	radius := ringRadius
	if h.paths != nil {
		radius = ringOnPath
	}
	for i, m := range marks {
		if i%checkEvery == 0 && ctx.Err() != nil {
			return
		}
		drawRing(f.Canvas, at(m.row), radius, m.color)
	}
	if h.paths != nil && len(marks) > mostNames(f) {
		marks = slices.DeleteFunc(marks, func(m mark) bool { return priority[m.row] < shortestArrowed })
		slices.SortStableFunc(marks, func(a, b mark) int { return cmp.Compare(priority[b.row], priority[a.row]) })
	}
	drawNames(f, marks, at, radius)
}

// draw joins the rows, with dashes across gaps. One of a few paths is bold, and has arrows.
func (p path) draw(f frame, at func(row int) vg.Point, bold bool) {
	solid := draw.LineStyle{Color: p.color.NRGBA(0.45), Width: 0.4}
	if bold {
		solid = draw.LineStyle{Color: p.color.NRGBA(1), Width: 0.8}
	}
	dashed := solid
	dashed.Dashes = []vg.Length{2, 2}
	for i := 1; i < len(p.rows); i++ {
		from, to := at(p.rows[i-1]), at(p.rows[i])
		length := distance(from, to)
		if !(length > 0) { // the same spot, or no position
			continue
		}
		style := solid
		if p.gaps[i] {
			style = dashed
		}
		f.StrokeLines(style, f.ClipLinesXY([]vg.Point{from, to})...)
		if middle := from.Add(to).Scale(0.5); bold && length >= shortestArrowed && f.Contains(middle) {
			along := to.Sub(from).Scale(arrowLength / 2 / length)
			across := vg.Point{X: -along.Y, Y: along.X}.Scale(0.8)
			base := middle.Sub(along)
			f.FillPolygon(solid.Color, []vg.Point{middle.Add(along), base.Add(across), base.Sub(across)})
		}
	}
}

// drawRing draws a ring with a white edge, which shows on any colour.
func drawRing(c draw.Canvas, center vg.Point, radius vg.Length, ink view.Color) {
	var ring vg.Path
	ring.Move(center.Add(vg.Point{X: radius}))
	ring.Arc(center, radius, 0, 2*math.Pi)
	ring.Close()
	c.SetLineStyle(draw.LineStyle{Color: view.White.NRGBA(0.8), Width: radius / 2})
	c.Stroke(ring)
	c.SetLineStyle(draw.LineStyle{Color: ink.NRGBA(1), Width: max(0.6, radius/4)})
	c.Stroke(ring)
}

func mostNames(f frame) int { return int(f.Size().X*f.Size().Y/areaPerName) + 1 }

func drawNames(f frame, marks []mark, at func(row int) vg.Point, radius vg.Length) {
	most := mostNames(f)
	marks = marks[:min(len(marks), most*triesPerName)]
	style := textStyle(nameSize, draw.XCenter, centerDigits)
	var taken []vg.Rectangle
	if reach := (vg.Point{X: radius, Y: radius}); len(marks) <= most { // few enough rings for all to stay uncovered
		taken = vec.Map(marks, func(m mark) vg.Rectangle { return vg.Rectangle{Min: at(m.row).Sub(reach), Max: at(m.row).Add(reach)} })
	}
	named := 0
	for i, name := range fitAll(vec.Map(marks, func(m mark) string { return m.name }), style, longestName, 1) {
		size := vg.Point{X: style.Width(name) + 2, Y: nameSize + 1}
		box, found := freePlace(f, at(marks[i].row), radius+1, size, taken)
		if !found || named == most {
			continue
		}
		named++
		taken = append(taken, box)
		f.SetColor(view.White.NRGBA(0.75))
		f.Fill(box.Path())
		style.Color = marks[i].color.NRGBA(1)
		f.FillText(style, box.Min.Add(box.Max).Scale(0.5), name)
	}
}

// freePlace returns a box of the given size beside a point, inside the frame and clear of those taken.
func freePlace(f frame, point vg.Point, clearance vg.Length, size vg.Point, taken []vg.Rectangle) (vg.Rectangle, bool) {
	half := size.Scale(0.5)
	for _, side := range [...]vg.Point{{X: 1}, {X: -1}, {Y: 1}, {Y: -1}, {X: 1, Y: 1}, {X: -1, Y: 1}, {X: 1, Y: -1}, {X: -1, Y: -1}} {
		center := point.Add(vg.Point{X: side.X * (clearance + half.X), Y: side.Y * (clearance + half.Y)})
		box := vg.Rectangle{Min: center.Sub(half), Max: center.Add(half)}
		overlaps := func(other vg.Rectangle) bool {
			return box.Min.X < other.Max.X && other.Min.X < box.Max.X && box.Min.Y < other.Max.Y && other.Min.Y < box.Max.Y
		}
		if f.Contains(box.Min) && f.Contains(box.Max) && !slices.ContainsFunc(taken, overlaps) {
			return box, true
		}
	}
	return vg.Rectangle{}, false
}
