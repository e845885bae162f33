package figure

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/internal/view"
	"github.com/diffmap/diffmap/engine/table"
)

// A coloring gives rows their colours: by a column, or else by how dense the cloud is around them.
type coloring struct {
	colors []view.Color // by row; nil if shades apply
	key    key

	values []float64 // by row; nil unless they are amounts
	spread view.Spread

	shades shades
}

// colorBy colours rows by a column, whose key gets the title. The favoured categories are sure to get colours of their own.
func colorBy(column table.Label, title string, favoured ...string) coloring {
	if view.IsCategorical(column) {
		categories := view.Categorize(column, favoured...)
		return coloring{colors: vec.Pick(categories.Colors, categories.Codes), key: legendOf(title, categories)}
	}
	c := coloring{values: column.Values, spread: view.SpreadOf(column.Values)}
	c.colors = vec.Map(column.Values, c.spread.Color)
	c.key = &colorBar{spread: c.spread, title: title, missing: slices.Contains(c.colors, view.Gray)}
	return c
}

func legendOf(title string, categories view.Categories) *legend {
	names := vec.Map(categories.Legend, func(entry view.Entry) string { return categories.Names[entry.Code] })
	l := newLegend(title, names, vec.Map(categories.Legend, func(entry view.Entry) view.Color { return entry.Color }))
	switch gray := vec.Where[int](len(categories.Names), func(code int) bool { return categories.Colors[code] == view.Gray }); {
	case len(gray) == 1 && categories.Names[gray[0]] == "":
		l.add("missing", view.Gray)
	case len(gray) > 0:
		l.add(fmt.Sprintf("%d more", len(gray)), view.Gray)
	}
	return l
}

// A key stands to the right of the panels, and says what their colours mean.
type key interface {
	width(height vg.Length) vg.Length
	draw(c draw.Canvas)
}

// A legend lists categories, in as many columns as its height requires.
type legend struct {
	title  string
	names  []string
	colors []view.Color
}

const (
	legendWidth = 1.5 * vg.Inch // of the text in one column: a quarter of the usual figure
	// mostWrappedEntries is the number of entries up to which one column has room for two lines each.
	mostWrappedEntries = 8
)

func newLegend(title string, names []string, colors []view.Color) *legend {
	lines := 1
	if len(names) <= mostWrappedEntries {
		lines = 2
	}
	return &legend{
		title:  fit(title, legendTitleStyle(), legendWidth+lineHeight, mostTitleLines),
		names:  fitAll(names, labelStyle(draw.XLeft), legendWidth, lines),
		colors: colors,
	}
}

// add appends an entry whose name is short.
func (l *legend) add(name string, color view.Color) {
	l.names = append(l.names, name)
	l.colors = append(l.colors, color)
}

func legendTitleStyle() draw.TextStyle { return textStyle(axisTitleSize, draw.XLeft, draw.YTop) }

// columnWidth returns the room that each column of entries takes.
func (l *legend) columnWidth() vg.Length {
	return margin + lineHeight + labelStyle(draw.XLeft).Width(strings.Join(l.names, "\n"))
}

// offsets returns how far to the right and down each entry starts, in a legend of the given height.
// The columns are about equally long.
func (l *legend) offsets(height vg.Length) []vg.Point {
	entryHeight := func(name string) vg.Length { return lineHeight + labelSize*vg.Length(strings.Count(name, "\n")) }
	var total vg.Length
	for _, name := range l.names {
		total += entryHeight(name)
	}
	top := legendTitleStyle().Height(l.title) + gap
	room := max(height-top, lineHeight)
	even := total / vg.Length(math.Ceil(float64(total/room)))
	offsets := make([]vg.Point, len(l.names))
	var across, used vg.Length
	for i, name := range l.names {
		if used > 0 && (used >= even || used+entryHeight(name) > room) {
			across += l.columnWidth()
			used = 0
		}
		offsets[i] = vg.Point{X: across, Y: top + used}
		used += entryHeight(name)
	}
	return offsets
}

func (l *legend) width(height vg.Length) vg.Length {
	width := margin + legendTitleStyle().Width(l.title)
	for _, offset := range l.offsets(height) {
		width = max(width, offset.X+l.columnWidth())
	}
	return width
}

func (l *legend) draw(c draw.Canvas) {
	corner := vg.Point{X: c.Min.X + margin, Y: c.Max.Y}
	c.FillText(legendTitleStyle(), corner, l.title)
	for i, offset := range l.offsets(c.Size().Y) {
		drawEntry(c, vg.Point{X: corner.X + offset.X, Y: corner.Y - offset.Y - lineHeight/2}, l.names[i], l.colors[i])
	}
}

func drawEntry(c draw.Canvas, at vg.Point, name string, ink view.Color) {
	const radius = 3
	drawDot(c, at.Add(vg.Point{X: radius}), radius, ink.NRGBA(1))
	for line := range strings.SplitSeq(name, "\n") {
		c.FillText(labelStyle(draw.XLeft), at.Add(vg.Point{X: lineHeight}), line)
		at.Y -= labelSize
	}
}

// A colorBar shows the ramp of amounts. It ends in a point on a side where values lie beyond it.
type colorBar struct {
	spread  view.Spread
	title   string
	missing bool
}

const (
	barWidth   = vg.Length(9)
	longestBar = 4 * vg.Inch // a longer one would outweigh the panels
)

func (b *colorBar) axis() axis { return axis{b.title, b.spread.Low, b.spread.High} }

func (b *colorBar) width(height vg.Length) vg.Length {
	width := barWidth + b.axis().room(min(height, longestBar), right)
	if b.missing {
		width = max(width, lineHeight+labelStyle(draw.XLeft).Width("missing"))
	}
	return margin + width
}

func (b *colorBar) draw(c draw.Canvas) {
	spare := max(0, c.Size().Y-longestBar) / 2
	c = draw.Crop(c, margin, 0, spare, -spare)
	if b.missing {
		drawEntry(c, c.Min.Add(vg.Point{Y: lineHeight / 2}), "missing", view.Gray)
		c = draw.Crop(c, 0, 0, lineHeight+gap, 0)
	}
	bar := draw.Crop(c, 0, barWidth-c.Size().X, barWidth, -barWidth)
	// Each part reaches under the next, so that no viewer shows seams.
	point := func(base, tip vg.Length, ink view.Color) {
		under, x0, x1 := base+(base-tip)/barWidth, bar.Min.X, bar.Max.X
		c.FillPolygon(ink.NRGBA(1), []vg.Point{{X: x0, Y: under}, {X: x0, Y: base}, {X: bar.Center().X, Y: tip}, {X: x1, Y: base}, {X: x1, Y: under}})
	}
	if b.spread.Min < b.spread.Low {
		point(bar.Min.Y, c.Min.Y, view.Ramp(0))
	}
	if b.spread.Max > b.spread.High {
		point(bar.Max.Y, c.Max.Y, view.Ramp(1))
	}
	const bands = 128
	for i := range bands {
		c.SetColor(b.spread.Color(b.spread.Low + (b.spread.High-b.spread.Low)*float64(i)/(bands-1)).NRGBA(1))
		c.Fill(draw.Crop(bar, 0, 0, bar.Size().Y*vg.Length(i)/bands, 0).Path())
	}
	b.axis().draw(c, vg.Point{X: bar.Max.X, Y: bar.Min.Y}, bar.Max, right, c.Max.X-bar.Max.X)
}
