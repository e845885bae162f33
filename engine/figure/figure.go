// Package figure draws a diffusion map as a figure for a paper: two coordinates against each
// other, coloured by a column, as PNG, SVG or PDF.
//
// A figure is 6 by 4.2 inches. In SVG and PDF the text and axes are vectors, and so are up to
// 5,000 points; more points become one picture at 300 dpi. The same input gives the same bytes.
package figure

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgsvg"

	"github.com/diffmap/diffmap/engine"
	"github.com/diffmap/diffmap/engine/internal/view"
	"github.com/diffmap/diffmap/engine/table"
	"github.com/diffmap/diffmap/internal/disk"
)

// Options say what a figure shows. The zero value shows dc1 against dc2, in one colour.
type Options struct {
	// X, Y and Color each name a coordinate such as dc3, one of Columns, or a column of the table.
	X, Y, Color string
	// Columns are further results with one entry for each row, such as clusters. Each needs Text
	// or Values.
	Columns []table.Label
}

const (
	width, height = 6 * vg.Inch, 4.2 * vg.Inch
	dpi           = 300
)

// Save writes the figure to a file, whole or not at all, in the format that its extension names.
func Save(ctx context.Context, path string, m *engine.Map, opt Options) error {
	format := strings.ToLower(strings.TrimPrefix(filepath.Ext(path), "."))
	return disk.WriteAtomic(path, func(w io.Writer) error { return Write(ctx, w, format, m, opt) })
}

// Write writes the figure in the format "png", "svg" or "pdf".
func Write(ctx context.Context, w io.Writer, format string, m *engine.Map, opt Options) error {
	var canvas vg.CanvasWriterTo
	switch format {
	case "png":
		canvas = vgimg.PngCanvas{Canvas: vgimg.NewWith(vgimg.UseWH(width, height), vgimg.UseDPI(dpi))}
	case "svg":
		canvas = svgCanvas{vgsvg.New(width, height)}
	case "pdf":
		canvas = newPDFCanvas()
	default:
		return fmt.Errorf("a figure can be png, svg or pdf, but not %q", format)
	}
	source, err := view.NewSource(m, opt.Columns)
	if err != nil {
		return err
	}
	choice, err := source.Resolve(view.Choice{X: opt.X, Y: opt.Y, Color: opt.Color})
	if err != nil {
		return err
	}
	s := newScatter(source, choice)
	s.raster = format == "png" || len(s.colors) > maxVectorPoints
	s.draw(ctx, draw.New(canvas))
	if err := ctx.Err(); err != nil {
		return err
	}
	_, err = canvas.WriteTo(w)
	return err
}

// svgCanvas mends two attributes of vgsvg's output: it calls its PNG pictures JPEG, and names a
// font that few computers have. Quotes in text are escaped, so the patterns cannot match there.
type svgCanvas struct{ *vgsvg.Canvas }

func (c svgCanvas) WriteTo(w io.Writer) (int64, error) {
	var svg bytes.Buffer
	if _, err := c.Canvas.WriteTo(&svg); err != nil {
		return 0, err
	}
	n, err := strings.NewReplacer(
		`"data:image/jpg;`, `"data:image/png;`,
		`"font-family:Liberation Sans;`, `"font-family:Liberation Sans,Arial,Helvetica,sans-serif;`,
	).WriteString(w, svg.String())
	return int64(n), err
}
