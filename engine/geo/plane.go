package geo

import (
	"math"
	"slices"

	"github.com/diffmap/diffmap/engine/internal/vec"
)

// A Point is a position. X runs east and Y north.
type Point struct{ X, Y float64 }

func (p Point) isMissing() bool { return !vec.Finite(p.X) || !vec.Finite(p.Y) }

// Bounds are the corners of an upright rectangle.
type Bounds struct{ Min, Max Point }

// boundsOf returns the bounds of some points of the input on the plane.
func boundsOf(points []Point, projection Projection) Bounds {
	b := Bounds{Point{math.Inf(1), math.Inf(1)}, Point{math.Inf(-1), math.Inf(-1)}}
	for _, p := range points {
		p = projection.Apply(p)
		b.Min = Point{min(b.Min.X, p.X), min(b.Min.Y, p.Y)}
		b.Max = Point{max(b.Max.X, p.X), max(b.Max.Y, p.Y)}
	}
	return b
}

func (b Bounds) overlaps(other Bounds) bool {
	return b.Min.X <= other.Max.X && other.Min.X <= b.Max.X && b.Min.Y <= other.Max.Y && other.Min.Y <= b.Max.Y
}

// A Projection takes the coordinates of the input onto the plane. Degrees get the equirectangular
// projection, which shrinks longitudes by the cosine of the middle latitude, so that shapes are true
// there. Other coordinates are taken to be projected already, and stay as they are.
type Projection struct {
	Shrink float64 // the factor for X; 1 unless the coordinates are degrees
	// Wrapped says that longitudes count from 0 to 360, to keep a region across the 180th meridian whole.
	Wrapped bool
}

// Apply returns where a point of the input lies on the plane.
func (p Projection) Apply(at Point) Point {
	if p.Wrapped && at.X < 0 {
		at.X += 360
	}
	return Point{at.X * p.Shrink, at.Y}
}

// applyToRing keeps a ring whole that crosses the prime meridian, where wrapping would cut it.
func (p Projection) applyToRing(source []Point) []Point {
	for i := 1; i < len(source) && p.Wrapped; i++ {
		from, to := source[i-1].X, source[i].X
		p.Wrapped = from < 0 == (to < 0) || 180 < math.Abs(to-from)
	}
	return vec.Map(source, p.Apply)
}

const (
	// degreeSlack admits the latitudes of 90.0000001 that conversions leave in world maps.
	degreeSlack = 1e-3
	// wrapGain is the share of its width that a map must shrink to for wrapping to be worth it. A map
	// of the world is a little narrower if it is cut elsewhere, but should keep its cut at 180°.
	wrapGain = 0.6
)

func (b Bounds) mayBeDegrees() bool {
	return max(-180-b.Min.X, b.Max.X-360, -90-b.Min.Y, b.Max.Y-90) <= degreeSlack
}

// projectionFor returns the projection that suits the points. They count as degrees if they lie in
// the range of degrees and are not all whole numbers, as the positions of pixels are.
func projectionFor(points []Point) Projection {
	plain, wrapped := boundsOf(points, Projection{Shrink: 1}), boundsOf(points, Projection{Shrink: 1, Wrapped: true})
	whole := vec.All(points, func(p Point) bool { return p.X == math.Trunc(p.X) && p.Y == math.Trunc(p.Y) })
	if whole || !plain.mayBeDegrees() {
		return Projection{Shrink: 1}
	}
	middle := (plain.Min.Y + plain.Max.Y) / 2
	return Projection{
		Shrink:  math.Cos(middle * math.Pi / 180),
		Wrapped: wrapped.Max.X-wrapped.Min.X < wrapGain*(plain.Max.X-plain.Min.X),
	}
}

// An Area is a shape on the plane.
type Area struct {
	// Rings are the outlines of all parts, anticlockwise, and of their holes, clockwise. So both the
	// non-zero and the even-odd rule fill them rightly. A shape of points or lines has none.
	Rings [][]Point
	// Center is the centroid of the largest part, or else the mean of the shape's points.
	Center Point
}

func newArea(o outline, projection Projection) Area {
	var a Area
	for _, p := range o.points {
		p = projection.Apply(p)
		a.Center.X += p.X / float64(len(o.points))
		a.Center.Y += p.Y / float64(len(o.points))
	}
	largest := 0.0
	for _, source := range o.rings {
		ring := projection.applyToRing(source)
		if size, center := centroid(ring); size > largest {
			largest, a.Center = size, center
		}
		a.Rings = append(a.Rings, ring)
	}
	return a
}

// centroid returns the area of a ring, which is negative if it runs clockwise, and its centre of
// mass. It sums the triangles that fan out from the first vertex.
func centroid(ring []Point) (area float64, center Point) {
	origin := ring[0]
	var moment Point
	for i := 2; i < len(ring); i++ {
		a := Point{ring[i-1].X - origin.X, ring[i-1].Y - origin.Y}
		b := Point{ring[i].X - origin.X, ring[i].Y - origin.Y}
		triangle := (a.X*b.Y - a.Y*b.X) / 2
		area += triangle
		moment.X += triangle * (a.X + b.X) / 3
		moment.Y += triangle * (a.Y + b.Y) / 3
	}
	return area, Point{origin.X + moment.X/area, origin.Y + moment.Y/area}
}

// An outline is a shape in the coordinates of its file. Its rings turn as those of an Area do.
type outline struct {
	rings  [][]Point
	points []Point // of the parts that enclose nothing
}

func (o *outline) add(other outline) {
	o.rings = append(o.rings, other.rings...)
	o.points = append(o.points, other.points...)
}

func (o *outline) vertices() []Point { return append(slices.Concat(o.rings...), o.points...) }
