package report

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html/template"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"
	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/engine/explain"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/internal/view"
	"github.com/diffmap/diffmap/engine/table"
	"github.com/diffmap/diffmap/internal/parallel"
)

const (
	budget       = 18_000_000 // bytes of columns. Base64 adds a third, so they stay under 25 MB uncompressed.
	mostRows     = 250_000    // more would not pan smoothly
	mostFeatures = 2000       // more would not fit a menu
	exactCells   = 600_000    // up to so many numbers are not rounded
	pairedAxes   = 5
)

// contents is what page/data.js calls Contents.
type contents struct {
	Rows    int          `json:"rows"`
	Columns []column     `json:"columns"`
	X       int          `json:"x"`
	Y       int          `json:"y"`
	Color   int          `json:"color"`
	Paired  []int        `json:"paired"`
	Ramp    []view.Color `json:"ramp"`
	Lines   []view.Color `json:"lines"`
	Plain   view.Color   `json:"plain"`
	Gray    view.Color   `json:"gray"`
}

// A packer fits the columns of a map into the budget. It gives up, in this order: digits, the
// rows of those variables that explain does not name, and rows altogether.
type packer struct {
	contents
	source    *view.Source
	found     *explain.Result
	threads   int
	rows      []int // that the page shows, in its order
	width     int   // of coordinates and labels
	precision []string
}

func newPacker(source *view.Source, found *explain.Result, threads int) *packer {
	p := &packer{source: source, found: found, threads: threads, width: 2}
	fixed := len(source.Axes) + 3 + len(source.Results) + len(source.Labels) // with two of the PCA, and the row number
	p.Rows = min(source.Rows, mostRows, budget*2/3/(2*fixed))
	p.rows = vec.Sample(source.Rows, p.Rows)
	if p.Rows < source.Rows {
		p.sayf("It holds a random sample of %s; the findings rest on the whole table.", counted(p.Rows, "row"))
	}
	if p.Rows*(fixed+min(len(source.Features), mostFeatures)) <= exactCells {
		p.width = exact
	} else {
		p.sayf("Coordinates and labels with decimals are rounded to one of 65,535 steps.")
	}
	p.Lines, p.Plain, p.Gray = []view.Color{0xd55e00, 0x1d2530, 0xc2379a, 0x0072b2, 0x7a5a1e, 0x6b6f76}, view.Plain, view.Gray
	for i := range 128 {
		p.Ramp = append(p.Ramp, view.Ramp(float64(i)/127))
	}
	return p
}

func (p *packer) sayf(format string, args ...any) {
	p.precision = append(p.precision, fmt.Sprintf(format, args...))
}

// pack encodes all columns, given those to open with.
func (p *packer) pack(ctx context.Context, opening view.Choice) error {
	if err := p.addCoordinatesAndLabels(ctx); err != nil {
		return err
	}
	row := p.source.RowNumbers(p.rows)
	if !slices.ContainsFunc(p.source.Labels, func(label table.Label) bool { return label.Values == nil }) {
		p.Columns = append(p.Columns, encodeLabel(row, rowRole, p.width)) // nothing else names the rows
	} else if opening.X == row.Name || opening.Y == row.Name {
		p.Columns = append(p.Columns, encodeLabel(table.Label{Name: row.Name, Values: row.Values}, rowRole, p.width))
	}
	if err := p.addFeatures(ctx, []string{opening.X, opening.Y, opening.Color}); err != nil {
		return err
	}
	p.X, p.Y, p.Color, p.Paired = p.find(opening.X, true), p.find(opening.Y, true), p.find(opening.Color, false), p.paired()
	return nil
}

// find returns the index of a column, or −1. A user's column named row wins over the row number.
func (p *packer) find(name string, numeric bool) int {
	at := -1
	for i, c := range p.Columns {
		if name != "" && c.Name == name && (c.Numbers != nil || !numeric) && (at < 0 || p.Columns[at].Role == rowRole) {
			at = i
		}
	}
	return at
}

// paired returns the few components for the grid of pairs: the first three, then by preference
// new directions and broad ones.
func (p *packer) paired() []int {
	var first, second, third []int
	for k, c := range p.found.Components {
		switch at, broad := slices.Index(p.source.Axes, c.Name), isBroad(c, p.found.Rows); {
		case k < 3 || c.New && broad:
			first = append(first, at)
		case broad:
			second = append(second, at)
		default:
			third = append(third, at)
		}
	}
	all := slices.Concat(first, second, third)
	return slices.Sorted(slices.Values(all[:min(len(all), pairedAxes)]))
}

func (p *packer) addCoordinatesAndLabels(ctx context.Context) error {
	var readers []func() table.Label
	add := func(r role, read func() table.Label) {
		p.Columns, readers = append(p.Columns, column{Role: r}), append(readers, read)
	}
	for k := range p.source.Axes {
		add(axisRole, func() table.Label { return p.source.ReadAxis(k, p.rows) })
	}
	for _, label := range p.source.Labels {
		add(labelRole, func() table.Label { return view.PickLabel(label, p.rows) })
	}
	for _, label := range p.source.Results {
		add(resultRole, func() table.Label { return view.PickLabel(label, p.rows) })
	}
	if pca := p.found.PCA; pca != nil && len(pca.Shares) > 1 {
		for k, share := range pca.Shares[:2] {
			name := fmt.Sprintf("pc%d (%.0f%%)", k+1, 100*share)
			add(pcaRole, func() table.Label {
				return table.Label{Name: name, Values: vec.Pick(mat.Col(nil, k, pca.Scores), p.rows)}
			})
		}
	}
	return parallel.For(ctx, p.threads, len(readers), 1, func(_, i, _ int) {
		p.Columns[i] = encodeLabel(readers[i](), p.Columns[i].Role, p.width)
	})
}

func (p *packer) blocks() (all []*block) {
	for _, c := range p.Columns {
		if c.Numbers != nil {
			all = append(all, &c.Numbers.block)
		}
		if c.Texts != nil {
			all = append(all, &c.Texts.block)
		}
	}
	return all
}

// payload returns the blocks and then the contents, compressed and in base64, and where the
// contents start. Users' text inside it cannot be mistaken for markup.
func (p *packer) payload(ctx context.Context) (payload template.HTML, offset int, err error) {
	var text strings.Builder
	encoder := base64.NewEncoder(base64.StdEncoding, &text)
	zip, _ := gzip.NewWriterLevel(encoder, gzip.BestSpeed) // the level is valid
	for _, b := range p.blocks() {
		b.Offset, offset = offset, offset+len(b.data)
		if _, err := zip.Write(b.data); cmp.Or(err, ctx.Err()) != nil {
			return "", 0, cmp.Or(err, ctx.Err())
		}
	}
	err = cmp.Or(json.NewEncoder(zip).Encode(p.contents), zip.Close(), encoder.Close())
	return template.HTML(text.String()), offset, err
}
