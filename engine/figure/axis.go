package figure

import (
	"image/color"
	"math"
	"slices"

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

// The directions in which the ticks of an axis point, away from what it measures.
var below, left, right = vg.Point{Y: -1}, vg.Point{X: -1}, vg.Point{X: 1}

// ticks returns as many ticks as fit a length without their labels touching.
func (a axis) ticks(length vg.Length, side vg.Point) []view.Tick {
	crowds := func(tick view.Tick, step vg.Length) bool {
		if side == below {
			return step < labelStyle(draw.XLeft).Width(tick.Label)+2*gap
		}
		return step < lineHeight+gap
	}
	for steps := view.MostSteps; ; steps-- {
		ticks := view.Ticks(a.low, a.high, steps)
		if len(ticks) <= 2 || steps == 2 || !slices.ContainsFunc(ticks, func(tick view.Tick) bool {
			return crowds(tick, length*vg.Length(a.share(ticks[1].Value)-a.share(ticks[0].Value)))
		}) {
			return ticks
		}
	}
}

// titleOffset returns how far the title stands from the line, beyond the ticks and their labels.
func (a axis) titleOffset(side vg.Point) vg.Length {
	if side == below {
		return tickLength + lineHeight + gap
	}
	var widest vg.Length
	for _, tick := range view.Ticks(a.low, a.high, view.MostSteps) {
		widest = max(widest, labelStyle(draw.XLeft).Width(tick.Label))
	}
	return tickLength + widest + 2*gap
}

// room returns how far the axis reaches from its line, with the title wrapped for a cell of the given length.
func (a axis) room(cell vg.Length, side vg.Point) vg.Length {
	style := textStyle(axisTitleSize, draw.XCenter, draw.YTop)
	return a.titleOffset(side) + style.Height(fit(a.title, style, titleLength*cell, mostTitleLines))
}

// draw draws the ticks and the title on one side of the line between two points, within the given room.
func (a axis) draw(c draw.Canvas, from, to, side vg.Point, room vg.Length) {
	labels, labelOffset := labelStyle(draw.XCenter+draw.XAlignment(side.X/2)), tickLength+lineHeight/2
	title := textStyle(axisTitleSize, draw.XCenter, draw.YTop)
	if side != below {
		labelOffset, title.Rotation = tickLength+gap, math.Pi/2
	}
	if side == left {
		title.YAlign = draw.YBottom
	}
	along := func(share float64) vg.Point { return from.Add(to.Sub(from).Scale(vg.Length(share))) }
	for _, tick := range a.ticks(distance(from, to), side) {
		at := along(a.share(tick.Value))
		c.StrokeLines(thinLine, []vg.Point{at, at.Add(side.Scale(tickLength))})
		c.FillText(labels, at.Add(side.Scale(labelOffset)), tick.Label)
	}
	offset := a.titleOffset(side)
	c.FillText(title, along(0.5).Add(side.Scale(offset)), fit(a.title, title, distance(from, to), linesIn(room-offset, title)))
}
