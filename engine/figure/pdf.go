package figure

import (
	"bytes"
	"image"
	"image/color"
	"image/png"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"codeberg.org/go-fonts/liberation/liberationsansregular"
	"codeberg.org/go-pdf/fpdf"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"

	"github.com/diffmap/diffmap/engine/internal/vec"
)

// pdfCanvas draws what a figure needs: lines, polygons, whole circles, pictures and one font.
// gonum's own PDF canvas garbles all text beyond ASCII, and stamps the file with the time.
//
// fpdf counts y from the top, and vg from the bottom.
type pdfCanvas struct {
	doc           *fpdf.Fpdf
	width, height vg.Length
	pictures      int // drawn so far
}

func newPDFCanvas(width, height vg.Length) *pdfCanvas {
	doc := fpdf.NewCustom(&fpdf.InitType{UnitStr: "pt", Size: fpdf.SizeType{Wd: width.Points(), Ht: height.Points()}})
	doc.SetCatalogSort(true)
	doc.SetCreationDate(time.Unix(0, 0).UTC())
	doc.SetModificationDate(time.Unix(0, 0).UTC())
	doc.AddUTF8FontFromBytes("LiberationSans", "", slices.Clone(liberationsansregular.TTF)) // subsetting writes to it
	doc.AddPage()
	doc.SetLineJoinStyle("round") // mitres would put spikes on a coastline
	return &pdfCanvas{doc: doc, width: width, height: height}
}

func (c *pdfCanvas) flip(p vg.Point) (x, y float64) { return p.X.Points(), (c.height - p.Y).Points() }

func (c *pdfCanvas) Size() (w, h vg.Length)   { return c.width, c.height }
func (c *pdfCanvas) SetLineWidth(w vg.Length) { c.doc.SetLineWidth(w.Points()) }
func (c *pdfCanvas) Push()                    { c.doc.TransformBegin() }
func (c *pdfCanvas) Pop()                     { c.doc.TransformEnd() }
func (c *pdfCanvas) Rotate(angle float64) {
	c.doc.TransformRotate(angle*180/math.Pi, 0, c.height.Points())
}
func (c *pdfCanvas) Translate(p vg.Point) { c.doc.TransformTranslate(p.X.Points(), -p.Y.Points()) }
func (c *pdfCanvas) Scale(x, y float64)   { c.doc.TransformScale(100*x, 100*y, 0, c.height.Points()) }
func (c *pdfCanvas) Stroke(path vg.Path)  { c.paint(path, "D") }
func (c *pdfCanvas) Fill(path vg.Path)    { c.paint(path, "F") }

func (c *pdfCanvas) SetLineDash(pattern []vg.Length, offset vg.Length) {
	c.doc.SetDashPattern(vec.Map(pattern, vg.Length.Points), offset.Points())
}

func (c *pdfCanvas) SetColor(ink color.Color) {
	n := color.NRGBAModel.Convert(ink).(color.NRGBA)
	c.doc.SetDrawColor(int(n.R), int(n.G), int(n.B))
	c.doc.SetFillColor(int(n.R), int(n.G), int(n.B))
	c.doc.SetTextColor(int(n.R), int(n.G), int(n.B))
	c.doc.SetAlpha(float64(n.A)/255, "Normal")
}

func (c *pdfCanvas) paint(path vg.Path, style string) {
	if i := slices.IndexFunc(path, func(part vg.PathComp) bool { return part.Type == vg.ArcComp }); i >= 0 {
		x, y := c.flip(path[i].Pos)
		c.doc.Circle(x, y, path[i].Radius.Points(), style)
		return
	}
	for _, part := range path {
		switch part.Type {
		case vg.MoveComp:
			c.doc.MoveTo(c.flip(part.Pos))
		case vg.LineComp:
			c.doc.LineTo(c.flip(part.Pos))
		case vg.CloseComp:
			c.doc.ClosePath()
		}
	}
	c.doc.DrawPath(style)
}

func (c *pdfCanvas) FillString(face font.Face, at vg.Point, text string) {
	c.doc.SetFont("LiberationSans", "", face.Font.Size.Points())
	x, y := c.flip(at)
	c.doc.Text(x, y, strings.Map(func(r rune) rune {
		if glyph, _ := face.Face.GlyphIndex(nil, r); glyph == 0 { // also after an error
			return '□'
		}
		return r
	}, text))
}

func (c *pdfCanvas) DrawImage(area vg.Rectangle, picture image.Image) {
	var encoded bytes.Buffer
	c.doc.SetError(png.Encode(&encoded, picture))
	c.pictures++
	name := strconv.Itoa(c.pictures)
	options := fpdf.ImageOptions{ImageType: "png"}
	c.doc.RegisterImageOptionsReader(name, options, &encoded)
	x, y := c.flip(vg.Point{X: area.Min.X, Y: area.Max.Y})
	c.doc.ImageOptions(name, x, y, area.Size().X.Points(), area.Size().Y.Points(), false, options, 0, "")
}

func (c *pdfCanvas) WriteTo(w io.Writer) (int64, error) {
	var pdf bytes.Buffer
	if err := c.doc.Output(&pdf); err != nil {
		return 0, err
	}
	return pdf.WriteTo(w)
}
