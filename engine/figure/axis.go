package figure

import (
	"image/color"
	"math"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/diffmap/diffmap/engine/internal/view"
)

// An axis is a range of values with its title. It is drawn below a panel, beside one, or along a
// colour bar.
type axis struct {
	title     string
	low, high float64
}

const (
	tickLength = vg.Length(3)
	gap        = vg.Length(3) // between a text and what it belongs to
	// mostTitleLines is how far a title wraps before it loses words.
	mostTitleLines = 3
	// titleLength is the share of a panel's cell that the title of an axis may take. The rest goes to
	// the other axis and to a key.
	titleLength = 0.7
)

var thinLine = draw.LineStyle{Color: color.Black, Width: 0.5}

func axisFor(title string, values []float64) axis {
	low, high := view.Padded(values)
	return axis{title, low, high}
}

// share returns where a value lies, from 0 at the low end to 1 at the high one.
func (a axis) share(value float64) float64 {
	if a.low == a.high {
		return 0.5
	}
	return (value - a.low) / (a.high - a.low)
}

// ticks returns as many ticks as fit a length, if each needs the room that its label is given.
func (a axis) ticks(length vg.Length, room func(label string) vg.Length) []view.Tick {
	for steps := view.MostSteps; ; steps-- {
		ticks := view.Ticks(a.low, a.high, steps)
		if len(ticks) <= 2 || steps == 2 {
			return ticks
		}
		step := length * vg.Length(a.share(ticks[1].Value)-a.share(ticks[0].Value))
		if step >= max(room(ticks[0].Label), room(ticks[1].Label), room(ticks[len(ticks)-1].Label)) {
			return ticks
		}
	}
}

// titleHeight returns the height of the title, wrapped for a cell of the given length.
func (a axis) titleHeight(cell vg.Length) vg.Length {
	return axisTitleStyle(0).Height(fit(a.title, axisTitleStyle(0), titleLength*cell, mostTitleLines))
}

func axisTitleStyle(rotation float64) draw.TextStyle {
	style := textStyle(axisTitleSize, draw.XCenter, draw.YTop)
	style.Rotation = rotation
	return style
}

// heightBelow returns the room that drawBelow needs in a cell of the given width.
func (a axis) heightBelow(cell vg.Length) vg.Length {
	return tickLength + lineHeight + 2*gap + a.titleHeight(cell)
}

// widthBeside returns the room that an upright axis needs in a cell of the given height.
func (a axis) widthBeside(cell vg.Length) vg.Length {
	return a.ticksWidth() + gap + a.titleHeight(cell)
}

// ticksWidth returns the room that the ticks of an upright axis need, with their labels.
func (a axis) ticksWidth() vg.Length {
	var widest vg.Length
	for _, tick := range view.Ticks(a.low, a.high, view.MostSteps) {
		widest = max(widest, labelStyle(draw.XLeft).Width(tick.Label))
	}
	return tickLength + gap + widest
}

// drawBelow draws the axis along the bottom of c, within the given room.
func (a axis) drawBelow(c draw.Canvas, room vg.Length) {
	c.StrokeLine2(thinLine, c.Min.X, c.Min.Y, c.Max.X, c.Min.Y)
	for _, tick := range a.ticks(c.Size().X, func(label string) vg.Length { return labelStyle(draw.XLeft).Width(label) + 2*gap }) {
		x := c.X(a.share(tick.Value))
		c.StrokeLine2(thinLine, x, c.Min.Y, x, c.Min.Y-tickLength)
		c.FillText(labelStyle(draw.XCenter), vg.Point{X: x, Y: c.Min.Y - tickLength - lineHeight/2}, tick.Label)
	}
	above := tickLength + lineHeight + gap
	style := axisTitleStyle(0)
	c.FillText(style, vg.Point{X: c.Center().X, Y: c.Min.Y - above}, fit(a.title, style, c.Size().X, linesIn(room-above, style)))
}

// drawBeside draws the axis along the left of c, within the given room.
func (a axis) drawBeside(c draw.Canvas, room vg.Length) {
	c.StrokeLine2(thinLine, c.Min.X, c.Min.Y, c.Min.X, c.Max.Y)
	a.drawUpright(c, c.Min.X, -1, room)
}

// drawUpright draws ticks and title from the line at x outwards: to the left for a side of −1, and
// to the right for +1.
func (a axis) drawUpright(c draw.Canvas, x, side, room vg.Length) {
	labels, title := labelStyle(draw.XLeft), axisTitleStyle(math.Pi/2)
	if side < 0 {
		labels.XAlign = draw.XRight
		title.YAlign = draw.YBottom
	}
	for _, tick := range a.ticks(c.Size().Y, func(string) vg.Length { return 1.3 * lineHeight }) {
		y := c.Y(a.share(tick.Value))
		c.StrokeLine2(thinLine, x, y, x+side*tickLength, y)
		c.FillText(labels, vg.Point{X: x + side*(tickLength+gap), Y: y}, tick.Label)
	}
	inner := a.ticksWidth() + gap
	c.FillText(title, vg.Point{X: x + side*inner, Y: c.Center().Y}, fit(a.title, title, c.Size().Y, linesIn(room-inner, title)))
}
