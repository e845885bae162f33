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
	"errors"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/diffmap/diffmap/engine"
	"github.com/diffmap/diffmap/engine/explain"
	"github.com/diffmap/diffmap/engine/internal/lookup"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/internal/view"
	"github.com/diffmap/diffmap/engine/scan"
	"github.com/diffmap/diffmap/engine/table"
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

// There is one function for each thing that can be drawn. Each gathers the columns for compose.

// New returns the figure of a map.
func New(ctx context.Context, m *engine.Map, opt Options) (*Figure, error) {
	source, err := mapSource(ctx, m, opt)
	if err != nil {
		return nil, err
	}
	return compose(source, nil, opt)
}

// mapSource returns the columns of a map. Those that take work are computed only if opt names them.
func mapSource(ctx context.Context, m *engine.Map, opt Options) (*view.Source, error) {
	source, err := view.NewSource(m, opt.Columns)
	if err != nil {
		return nil, err
	}
	principal, variables := false, false
	for _, name := range opt.Names() {
		found, err := source.Find(name)
		if err != nil && principalName.MatchString(name) {
			principal = true
		} else if err != nil || slices.Contains(source.Features, found) {
			variables = true
		}
	}
	if principal {
		pca, err := explain.Principal(ctx, m)
		if err != nil {
			return nil, err
		}
		source.SetPrincipal(pca.Scores, pca.Shares)
	}
	if variables {
		return source, source.UseVariables(ctx)
	}
	return source, nil
}

var principalName = regexp.MustCompile(`^(?i)pc[1-9]\d*$`)

// NewPrincipal returns the figure of a plain PCA of t, given the scores and the shares of the
// variance from [engine.Space.Principal]. A feature is shown as t holds it.
func NewPrincipal(t *table.Table, scores mat.Matrix, shares []float64, opt Options) (*Figure, error) {
	source, err := view.SourceOf(t, lookup.Numbered("pc", len(shares)), scores, opt.Columns)
	if err != nil {
		return nil, err
	}
	source.SetPrincipal(scores, shares)
	return compose(source, nil, opt)
}

// NewPlacement returns the figure of the new rows t, as [engine.Map.Transform] placed them, over the
// fitted rows in grey. The options are about the new rows, and a feature is shown as t holds it. The
// default colour tells the rows that are far from the fitted data.
func NewPlacement(m *engine.Map, t *table.Table, placed *engine.Placement, opt Options) (*Figure, error) {
	kinds := table.Label{Name: "rows", Text: make([]string, len(placed.Far))}
	for row, far := range placed.Far {
		kinds.Text[row] = "new"
		if far {
			kinds.Text[row] = "new, and far from the fitted ones"
		}
	}
	opt.Columns = append([]table.Label{kinds}, opt.Columns...)
	source, err := view.SourceOf(t, m.Names(), placed.Coordinates, opt.Columns)
	if err != nil {
		return nil, err
	}
	fitted, err := view.SourceOf(m.Table(), m.Names(), m.Coordinates(), nil)
	if err != nil {
		return nil, err
	}
	return compose(source, fitted, opt)
}

// NewScan returns a figure with a panel for each setting of a scan, and one for the PCA. A row has
// the same colour in all: its dc1 in the recommended map. The other maps are turned to match that one.
// Of opt it takes Title and Size.
func NewScan(r *scan.Result, opt Options) (*Figure, error) {
	chosen := r.Recommendation.Setting
	if chosen < 0 || chosen >= len(r.Settings) || r.Settings[chosen].Sample == nil {
		return nil, errors.New("the scan has no maps to show: pass what scan.Scan returned")
	}
	if err := opt.Validate(); err != nil {
		return nil, err
	}
	guide := r.Settings[chosen].Sample
	order := view.Shuffled(guide, nil)
	column := func(sample *mat.Dense, k int) []float64 { return vec.Pick(mat.Col(nil, k, sample), order) }
	colors := colorBy(table.Label{Values: column(guide, 0)}, "dc1 of the recommended map")
	g := group{key: colors.key}
	add := func(heading string, plane *mat.Dense, across, up string) {
		x, y := column(plane, 0), column(plane, 1)
		g.panels = append(g.panels, panel{heading: heading, x: axisFor(across, x), y: axisFor(up, y), rows: cloud{x: x, y: y, coloring: colors}})
	}
	for i, setting := range r.Settings {
		if i == chosen {
			add(setting.Name()+": recommended", view.Plane(guide), "dc1", "dc2")
		} else if setting.Sample != nil {
			add(setting.Name()+": "+string(setting.Verdict), view.Turned(setting.Sample, guide), "dc1 and dc2, turned to match", "")
		}
	}
	if r.PCA != nil {
		add("PCA", view.Plane(r.PCA), "pc1", "pc2")
	}
	f := &Figure{title: opt.Title, groups: []group{g}}
	f.setSize(opt.Size)
	return f, nil
}
