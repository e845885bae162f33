package figure

import (
	"context"
	"math"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
)

// A panel is one scatter plot or one geographic map.
type panel struct {
	heading    string
	x, y       axis
	rows       cloud
	behind     cloud   // the fitted rows, when rows are new ones
	ground     *ground // drawn in place of the rows; nil for a scatter plot
	highlights highlights
}

// maxVectorPoints is the number of dots or areas beyond which SVG and PDF get a picture of them,
// since viewers and editors become slow with more.
const maxVectorPoints = 5000

// A frame is the rectangle of a canvas that the ranges of two axes fill.
type frame struct {
	draw.Canvas
	x, y axis
}

func (f frame) at(x, y float64) vg.Point { return vg.Point{X: f.X(f.x.share(x)), Y: f.Y(f.y.share(y))} }

// shows reports whether a point lies in the frame. A row without a position does not.
func (f frame) shows(p vg.Point) bool { return !math.IsNaN(float64(p.X+p.Y)) && f.Contains(p) }

// aspect returns the height of a geographic map over its width.
func (p panel) aspect() vg.Length { return vg.Length((p.y.high - p.y.low) / (p.x.high - p.x.low)) }

// draw draws the rows in c, and the heading and axes in the room around it.
func (p panel) draw(ctx context.Context, c draw.Canvas, room insets) {
	if p.heading != "" {
		style := textStyle(labelSize, draw.XLeft, draw.YBottom)
		c.FillText(style, vg.Point{X: c.Min.X, Y: c.Max.Y + gap}, fit(p.heading, style, c.Size().X+room.right, 1))
	}
	if p.ground != nil { // a unit is as long across as it is up
		size := c.Size()
		spareX := max(0, size.X-size.Y/p.aspect()) / 2
		spareY := max(0, size.Y-size.X*p.aspect()) / 2
		c = draw.Crop(c, spareX, -spareX, spareY, -spareY)
	}
	c.Rectangle = vg.Rectangle{Min: snap(c.Min), Max: snap(c.Max)}
	f, parts := frame{c, p.x, p.y}, len(p.rows.x)+len(p.behind.x)
	if p.ground != nil {
		parts = len(p.ground.areas) + len(p.ground.spots.x)
	}
	if size := c.Size(); pixelsOf(c) == nil && parts > maxVectorPoints && min(size.X, size.Y) > 0 {
		picture := newPicture(size.X, size.Y)
		p.drawRows(ctx, frame{draw.New(vgimg.PngCanvas{Canvas: picture}), p.x, p.y})
		c.DrawImage(c.Rectangle, picture.Image())
	} else {
		p.drawRows(ctx, f)
	}
	p.highlights.draw(ctx, f, p.rows)
	if p.ground == nil {
		xEnd, yEnd := vg.Point{X: c.Max.X, Y: c.Min.Y}, vg.Point{X: c.Min.X, Y: c.Max.Y}
		c.StrokeLines(thinLine, []vg.Point{xEnd, c.Min, yEnd})
		p.x.draw(c, c.Min, xEnd, below, room.bottom)
		p.y.draw(c, c.Min, yEnd, left, room.left)
	}
}

func (p panel) drawRows(ctx context.Context, f frame) {
	if p.ground != nil {
		p.ground.draw(ctx, f)
		return
	}
	p.behind.draw(ctx, f)
	p.rows.draw(ctx, f)
}

// snap moves a point to the corner of a pixel, so that a picture placed there is not blurred.
func snap(p vg.Point) vg.Point {
	return vg.Point{X: vg.Length(math.Round(p.X.Dots(dpi))), Y: vg.Length(math.Round(p.Y.Dots(dpi)))}.Scale(vg.Inch / dpi)
}
