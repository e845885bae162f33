package figure

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/diffmap/diffmap/engine/geo"
	"github.com/diffmap/diffmap/engine/internal/moments"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/internal/view"
)

// A ground is a geographic map. Rows that share an area or a spot show as one.
type ground struct {
	areas []geo.Area
	fills map[int32]view.Color // by area, for those with a row
	spots cloud                // if the rows are points, their distinct locations
}

// areas group the rows that show as one on the ground.
type areas struct {
	of      []int32     // by row: its index in the shapes or in spots; −1 for a row without a shape
	spots   []geo.Point // the distinct locations, if the rows are points
	weights []float64   // of the rows; may be nil
}

// areasOf groups the rows, which it puts in the given order.
func areasOf(places *geo.Places, weights []float64, order []int) (a areas) {
	a.weights = vec.Pick(weights, order)
	if places.AreaOf != nil {
		a.of = vec.Narrow(vec.Pick(places.AreaOf, order))
	} else { // A row without a location is a spot of its own, which is not drawn.
		a.spots, a.of = vec.Encode(vec.Map(order, func(row int) geo.Point { return geo.Point{X: places.X[row], Y: places.Y[row]} }))
	}
	return a
}

func newGround(places *geo.Places, a areas, c coloring) *ground {
	colors := a.colors(c)
	if places.AreaOf != nil {
		return &ground{areas: places.Areas, fills: colors}
	}
	spots := cloud{onGround: true}
	for i, at := range a.spots {
		if !math.IsNaN(at.X) {
			spots.x, spots.y = append(spots.x, at.X), append(spots.y, at.Y)
			spots.coloring.colors = append(spots.coloring.colors, colors[int32(i)])
		}
	}
	return &ground{areas: places.Areas, spots: spots}
}

const (
	// An area without a row is all but white, unlike the grey of a row whose value is missing.
	blankFill, blankBorder view.Color = 0xf6f6f6, 0xc8cbd0
	borderWidth                       = vg.Length(0.25)
	// finestStep is the least distance between the vertices that are drawn: under a pixel at 300 dpi.
	finestStep = vg.Length(0.2)
	// smallestBordered is the width of an area below which a white border would wash out its colour.
	smallestBordered = vg.Length(3)
)

func (g *ground) draw(ctx context.Context, f frame) {
	for _, withRows := range []bool{false, true} { // blank areas go first, so that they hide nothing
		for i, area := range g.areas {
			if i%checkEvery == 0 && ctx.Err() != nil {
				return
			}
			switch fill, hasRows := g.fills[int32(i)]; {
			case hasRows != withRows:
			case hasRows:
				drawArea(f, area, fill, view.White, dotRadius(len(g.areas), f.Size()))
			case area.Rings != nil:
				drawArea(f, area, blankFill, blankBorder, 0)
			}
		}
	}
	g.spots.draw(ctx, f)
}

// drawArea fills an area and draws its border. A shape without rings is a dot of the given radius.
func drawArea(f frame, area geo.Area, fill, border view.Color, radius vg.Length) {
	if center := f.at(area.Center.X, area.Center.Y); area.Rings == nil && f.Contains(center) {
		drawDot(f.Canvas, center, radius, fill.NRGBA(1))
	}
	var outline vg.Path
	west, east := f.Max.X, f.Min.X
	for _, ring := range area.Rings {
		if vertices := visibleVertices(f, ring); len(vertices) > 0 {
			outline.Move(vertices[0])
			for _, vertex := range vertices[1:] {
				outline.Line(vertex)
				west, east = min(west, vertex.X), max(east, vertex.X)
			}
			outline.Close()
		}
	}
	if outline == nil {
		return
	}
	if east-west < smallestBordered {
		border = fill
	}
	f.SetColor(fill.NRGBA(1))
	f.Fill(outline)
	f.SetLineStyle(draw.LineStyle{Color: border.NRGBA(1), Width: borderWidth})
	f.Stroke(outline)
}

// visibleVertices returns a ring on the canvas, cut to the frame and without detail too fine to see.
func visibleVertices(f frame, ring []geo.Point) []vg.Point {
	var vertices []vg.Point
	for _, p := range ring {
		at := f.at(p.X, p.Y)
		if n := len(vertices); n == 0 || distance(at, vertices[n-1]) >= finestStep {
			vertices = append(vertices, at)
		}
	}
	if slices.ContainsFunc(vertices, func(p vg.Point) bool { return !f.Contains(p) }) {
		return f.ClipPolygonXY(vertices)
	}
	return vertices
}

func distance(a, b vg.Point) vg.Length {
	return vg.Length(math.Hypot(float64(a.X-b.X), float64(a.Y-b.Y)))
}

// colors returns the colour of each area that has rows: that of their mean, or of the category with the
// most weight.
func (a areas) colors(c coloring) map[int32]view.Color {
	fills := map[int32]view.Color{}
	if c.values != nil {
		for row, mean := range a.means(c.values) {
			fills[a.of[row]] = c.spread.Color(mean)
		}
		return fills
	}
	type vote struct {
		area  int32
		color view.Color
	}
	votes := map[vote]float64{}
	for row, area := range a.of {
		cast := vote{area, c.colors[row]}
		votes[cast] += a.weight(row)
		if votes[cast] > votes[vote{area, fills[area]}] {
			fills[area] = cast.color
		}
	}
	return fills
}

// means returns, for each row, the mean of the known values in its area. A row without an area keeps
// its own value.
func (a areas) means(values []float64) []float64 {
	sums := make([]float64, slices.Max(a.of)+1)
	totals := make([]float64, len(sums))
	for row, area := range a.of {
		if area >= 0 && vec.Finite(values[row]) {
			sums[area] += a.weight(row) * values[row]
			totals[area] += a.weight(row)
		}
	}
	means := slices.Clone(values)
	for row, area := range a.of {
		if area >= 0 {
			means[row] = sums[area] / totals[area]
		}
	}
	return means
}

// weight is never 0, so that an area whose rows all have the weight 0 shows their plain mean.
func (a areas) weight(row int) float64 { return max(moments.Weight(a.weights, row), 1e-150) }
