// Package figure draws a diffusion map as a figure for a paper, in PNG, SVG or PDF: coordinates
// against each other or the rows on the ground, coloured by columns, with rows marked or joined.
//
// [New] chooses the columns and makes a panel for each pair of axes and each colour. [Figure.Write]
// then lays the panels out (layout.go) and draws each in layers: areas (ground.go), dots (cloud.go),
// and paths and marks (highlight.go). In SVG and PDF the text and axes are vectors, and so are up to
// 5,000 dots or areas; more become a picture at 300 dpi. The same input gives the same bytes.
package figure

import (
	"context"
	"io"
	"path/filepath"
	"strings"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/diffmap/diffmap/engine"
	"github.com/diffmap/diffmap/internal/disk"
)

// A Figure is ready to be drawn, in any number of formats.
type Figure struct {
	title         string
	width, height vg.Length
	groups        []group
	pathKey       *legend // names the paths of all panels; may be nil
}

// A group is the panels that are coloured by one column, and the key that they share.
type group struct {
	panels []panel
	key    key // nil if the colours need none
}

// Save writes the figure of a map to a file. It is [New] and then [Figure.Save].
func Save(ctx context.Context, path string, m *engine.Map, opt Options) error {
	f, err := New(ctx, m, opt)
	if err != nil {
		return err
	}
	return f.Save(ctx, path)
}

// Write writes the figure of a map. It is [New] and then [Figure.Write].
func Write(ctx context.Context, w io.Writer, format string, m *engine.Map, opt Options) error {
	f, err := New(ctx, m, opt)
	if err != nil {
		return err
	}
	return f.Write(ctx, w, format)
}

// Save writes the figure to a file, whole or not at all, in the format that its extension names.
func (f *Figure) Save(ctx context.Context, path string) error {
	format := strings.ToLower(strings.TrimPrefix(filepath.Ext(path), "."))
	return disk.WriteAtomic(path, func(w io.Writer) error { return f.Write(ctx, w, format) })
}

// Write writes the figure in the format "png", "svg" or "pdf".
func (f *Figure) Write(ctx context.Context, w io.Writer, format string) error {
	canvas, err := newCanvas(format, f.width, f.height)
	if err != nil {
		return err
	}
	if err := f.draw(ctx, draw.New(canvas)); err != nil {
		return err
	}
	_, err = canvas.WriteTo(w)
	return err
}
