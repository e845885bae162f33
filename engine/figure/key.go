package figure

import (
	"fmt"
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/internal/view"
	"github.com/diffmap/diffmap/engine/table"
)

// A key stands to the right of the points, and says what their colours mean.
type key interface {
	width() vg.Length
	draw(c draw.Canvas)
}

const lineHeight = vg.Length(11.5)

type legend struct {
	title  string
	names  []string
	colors []view.Color
}

func newLegend(column table.Label) ([]view.Color, key) {
	categories := view.Categorize(column)
	l, byCode := &legend{title: caption(column.Name, 24)}, slices.Repeat([]view.Color{view.Gray}, len(categories.Names))
	for _, entry := range categories.Legend {
		byCode[entry.Code] = entry.Color
		l.names, l.colors = append(l.names, caption(categories.Names[entry.Code], 26)), append(l.colors, entry.Color)
	}
	if others := len(byCode) - len(l.names); others > 0 {
		name := fmt.Sprintf("%d more", others)
		if others == 1 && slices.Contains(categories.Names, "") {
			name = "missing"
		}
		l.names, l.colors = append(l.names, name), append(l.colors, view.Gray)
	}
	return vec.Pick(byCode, categories.Codes), l
}

func (l *legend) width() vg.Length {
	return margin + max(titleStyle().Width(l.title), lineHeight+widest(l.names))
}

func (l *legend) draw(c draw.Canvas) {
	at := vg.Point{X: c.Min.X, Y: c.Max.Y - lineHeight/2}
	c.FillText(titleStyle(), at, l.title)
	at.Y -= 3
	for i, name := range l.names {
		at.Y -= lineHeight
		drawEntry(c, at, name, l.colors[i])
	}
}

func drawEntry(c draw.Canvas, at vg.Point, name string, ink view.Color) {
	dot(c, at.Add(vg.Point{X: 4}), 3, ink.NRGBA(1))
	c.FillText(labelStyle(), at.Add(vg.Point{X: lineHeight}), name)
}

func widest(labels []string) (width vg.Length) {
	for _, label := range labels {
		width = max(width, labelStyle().Width(label))
	}
	return width
}

// A colorBar ends in a point on a side where values lie beyond it.
type colorBar struct {
	view.Spread
	title   string
	missing bool
}

const barWidth = vg.Length(9)

func newColorBar(column table.Label) ([]view.Color, key) {
	bar := &colorBar{Spread: view.SpreadOf(column.Values), title: caption(column.Name, 50)}
	colors := make([]view.Color, len(column.Values))
	for i, value := range column.Values {
		colors[i] = bar.Color(value)
	}
	bar.missing = slices.Contains(colors, view.Gray)
	return colors, bar
}

func (b *colorBar) width() vg.Length {
	var labels []string
	for _, tick := range view.Ticks(b.Low, b.High) {
		labels = append(labels, tick.Label)
	}
	return margin + barWidth + widest(labels) + 2*lineHeight
}

func (b *colorBar) draw(c draw.Canvas) {
	if b.missing {
		drawEntry(c, c.Min.Add(vg.Point{Y: -lineHeight / 2}), "missing", view.Gray)
	}
	left, right, bottom, top := c.Min.X, c.Min.X+barWidth, c.Min.Y+barWidth, c.Max.Y-barWidth
	const bands = 128
	for i := range bands { // each reaches the top, so that no viewer shows seams
		y := bottom + (top-bottom)*vg.Length(i)/bands
		ink := b.Color(b.Low + (b.High-b.Low)*float64(i)/(bands-1))
		c.FillPolygon(ink.NRGBA(1), []vg.Point{{X: left, Y: y}, {X: right, Y: y}, {X: right, Y: top}, {X: left, Y: top}})
	}
	point := func(base, tip vg.Length, ink view.Color) {
		c.FillPolygon(ink.NRGBA(1), []vg.Point{{X: left, Y: base}, {X: right, Y: base}, {X: left + barWidth/2, Y: tip}})
	}
	if b.Min < b.Low {
		point(bottom+0.2, c.Min.Y, view.Ramp(0))
	}
	if b.Max > b.High {
		point(top-0.2, c.Max.Y, view.Ramp(1))
	}
	for _, tick := range view.Ticks(b.Low, b.High) {
		y := (bottom + top) / 2
		if b.High > b.Low {
			y = bottom + (top-bottom)*vg.Length((tick.Value-b.Low)/(b.High-b.Low))
		}
		c.StrokeLine2(draw.LineStyle{Color: color.Black, Width: 0.5}, right, y, right+2.5, y)
		c.FillText(labelStyle(), vg.Point{X: right + 4.5, Y: y}, tick.Label)
	}
	title := titleStyle()
	title.Rotation, title.XAlign = math.Pi/2, draw.XCenter
	c.FillText(title, vg.Point{X: c.Max.X - lineHeight, Y: (bottom + top) / 2}, b.title)
}
