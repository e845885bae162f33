package figure

import (
	"context"
	"image"
	"image/color"
	"math"
	"slices"
	"strings"
	"unicode"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/internal/view"
	"github.com/diffmap/diffmap/engine/table"
	"github.com/diffmap/diffmap/internal/words"
)

const (
	maxVectorPoints = 5000
	margin          = vg.Length(8)
)

// A scatter is the points of a figure, in the order in which they are drawn.
type scatter struct {
	x, y   table.Label
	colors []view.Color
	key    key // nil if all points have one colour
	raster bool
}

func newScatter(source *view.Source, choice view.Choice) *scatter {
	order := vec.Sample(source.Rows, source.Rows) // so that no group of a sorted table is painted over all others
	s := &scatter{x: source.Axis(choice.X, order), y: source.Axis(choice.Y, order)}
	switch column := source.Column(choice.Color, order); {
	case choice.Color == "":
		s.colors = slices.Repeat([]view.Color{view.Plain}, len(order))
	case view.IsCategorical(column):
		s.colors, s.key = newLegend(column)
	default:
		s.colors, s.key = newColorBar(column)
	}
	return s
}

func (s *scatter) draw(ctx context.Context, c draw.Canvas) {
	c.SetColor(color.White)
	c.Fill(c.Path())
	c = draw.Crop(c, margin, -2*margin, margin, -margin)
	p := plot.New()
	setAxis(&p.X, s.x)
	setAxis(&p.Y, s.y)
	p.X.Tick.Label.YAlign = -1.15 // clear of the ticks
	if s.key != nil {
		c = draw.Crop(c, 0, margin/2-s.key.width(), 0, 0)
	}
	p.Draw(c)
	area := p.DataCanvas(c)
	x, y := p.Transforms(&area)
	at := func(i int) vg.Point { return vg.Point{X: x(s.x.Values[i]), Y: y(s.y.Values[i])} }
	if s.raster {
		inside := vg.Rectangle{Min: snap(area.Min.Add(vg.Point{X: 1, Y: 1})), Max: snap(area.Max)} // clear of the axes
		c.DrawImage(inside, s.rasterize(ctx, inside, at))
	} else {
		s.eachPoint(ctx, at, func(center vg.Point, radius vg.Length, ink color.NRGBA) { dot(c, center, radius, ink) })
	}
	if s.key != nil {
		area.Min.X, area.Max.X = c.Max.X+1.5*margin, width
		s.key.draw(area)
	}
}

// snap moves a point to the corner of a pixel, so that a picture placed there is not blurred.
func snap(p vg.Point) vg.Point {
	return vg.Point{X: vg.Length(math.Round(p.X.Dots(dpi))), Y: vg.Length(math.Round(p.Y.Dots(dpi)))}.Scale(vg.Inch / dpi)
}

// eachPoint paints the points. The more there are, the smaller and fainter they get.
func (s *scatter) eachPoint(ctx context.Context, at func(int) vg.Point, paint func(vg.Point, vg.Length, color.NRGBA)) {
	rows := float64(len(s.colors))
	radius := vg.Length(min(2.6, max(0.35, 11*math.Pow(rows, -0.25))))
	opacity := min(0.9, max(0.45, 1.25-0.13*math.Log10(rows)))
	for i, ink := range s.colors {
		if i%4096 == 0 && ctx.Err() != nil {
			return
		}
		if vec.Finite(s.x.Values[i]) && vec.Finite(s.y.Values[i]) {
			paint(at(i), radius, ink.NRGBA(opacity))
		}
	}
}

// rasterize paints the points as smooth discs on white. gonum's canvas would take a hundred
// times as long, since it fills each disc as a general path.
func (s *scatter) rasterize(ctx context.Context, area vg.Rectangle, at func(int) vg.Point) image.Image {
	picture := image.NewRGBA(image.Rect(0, 0, int(area.Size().X.Dots(dpi)+0.5), int(area.Size().Y.Dots(dpi)+0.5)))
	for i := range picture.Pix {
		picture.Pix[i] = 255
	}
	scaleX, scaleY := float64(picture.Rect.Dx())/area.Size().X.Points(), float64(picture.Rect.Dy())/area.Size().Y.Points()
	s.eachPoint(ctx, at, func(center vg.Point, radius vg.Length, ink color.NRGBA) {
		x, y, reach := (center.X-area.Min.X).Points()*scaleX, (area.Max.Y-center.Y).Points()*scaleY, radius.Dots(dpi)+0.5
		box := image.Rect(int(x-reach), int(y-reach), int(x+reach)+1, int(y+reach)+1).Intersect(picture.Rect)
		for row := box.Min.Y; row < box.Max.Y; row++ {
			for column := box.Min.X; column < box.Max.X; column++ {
				dx, dy := float64(column)+0.5-x, float64(row)+0.5-y
				cover := min(255, int(255*(reach-math.Sqrt(dx*dx+dy*dy)))) * int(ink.A) / 255
				if cover > 0 {
					pixel := picture.Pix[picture.PixOffset(column, row):]
					for k, part := range [3]uint8{ink.R, ink.G, ink.B} {
						pixel[k] = uint8((int(pixel[k])*(255-cover) + int(part)*cover + 127) / 255)
					}
				}
			}
		}
	})
	return picture
}

func dot(c draw.Canvas, center vg.Point, radius vg.Length, ink color.Color) {
	c.DrawGlyphNoClip(draw.GlyphStyle{Color: ink, Radius: radius, Shape: draw.CircleGlyph{}}, center)
}

func setAxis(axis *plot.Axis, column table.Label) {
	axis.Min, axis.Max = view.SpreadOf(column.Values).Padded()
	var ticks plot.ConstantTicks
	for _, tick := range view.Ticks(axis.Min, axis.Max) {
		ticks = append(ticks, plot.Tick(tick))
	}
	axis.Label.Text, axis.Label.TextStyle.Font, axis.Label.Padding = caption(column.Name, 50), titleStyle().Font, 5
	axis.Tick.Marker, axis.Tick.Label.Font, axis.Tick.Length = ticks, labelStyle().Font, 3.5
	axis.Padding = 0
}

func labelStyle() text.Style {
	return text.Style{
		Color: color.Black, Font: font.Font{Typeface: "Liberation", Variant: "Sans", Size: 9},
		Handler: plot.DefaultTextHandler, YAlign: -0.35, // centres digits, which have no descent
	}
}

func titleStyle() text.Style {
	style := labelStyle()
	style.Font.Size = 10.5
	return style
}

// caption makes a user's text one line of at most so many characters, all of which XML allows.
func caption(name string, limit int) string {
	parts := strings.FieldsFunc(strings.ToValidUTF8(name, "\ufffd"), func(r rune) bool { return r == ' ' || !unicode.IsGraphic(r) })
	return words.Shorten(strings.Join(parts, " "), limit)
}
