package report

// This file fits the columns of a map into a page of bounded size, and compresses them.
//
// A small table is held exactly. As tables grow, first their numbers are rounded, then most variables
// are held for only some rows (features.go), and last rows are left out. The page lists the extreme rows
// first and the others in a random order, so a column that is cut short holds those and a fair sample.

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"html/template"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"

	"github.com/diffmap/diffmap/engine/internal/moments"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/internal/view"
	"github.com/diffmap/diffmap/engine/table"
	"github.com/diffmap/diffmap/internal/parallel"
	"github.com/diffmap/diffmap/internal/words"
)

// A budget bounds the bytes of a page's columns.
type budget struct {
	total    int
	features int // so many of them are kept for the features, whatever else there is
	exact    int // a table that takes no more as float64 is not rounded
}

// pageBudget keeps a page under 30 MB even if nothing compresses, since base64 adds a third.
var pageBudget = budget{total: 21_500_000, features: 2_500_000, exact: 8_000_000}

const (
	mostRows     = 250_000 // More rows would not pan smoothly.
	mostFeatures = 2000    // More features would not fit a menu.
	pairedAxes   = 5       // The grid of pairs shows so many components, in ten plots.
	pairedAlways = 3       // So many of the first components are among those, whatever they show.
	rampColors   = 128     // The ramp has so many steps, which are finer than the eye can tell.
)

// contents is what page/data.js calls Contents.
type contents struct {
	Rows       int          `json:"rows"`
	Extremes   int          `json:"extremes"` // so many of the first rows were picked, and not drawn at random
	Features   int          `json:"features"` // of the table, held or not
	Columns    []column     `json:"columns"`
	Width      int          `json:"-"` // of coordinates and labels
	Plan       featurePlan  `json:"-"`
	Leaders    *leaders     `json:"leaders,omitempty"`
	Outlines   *outlines    `json:"outlines,omitempty"`
	Opening    view.Choice  `json:"opening"`
	Paired     []string     `json:"paired"`
	Naming     []string     `json:"naming,omitempty"` // the labels that name a row
	Milestones []milestone  `json:"milestones,omitempty"`
	Explain    string       `json:"explain"` // as in Options
	Ramp       []view.Color `json:"ramp"`
	Lines      []view.Color `json:"lines"`
	Plain      view.Color   `json:"plain"`
	Gray       view.Color   `json:"gray"`
}

// A packer holds the contents of a page while they are made.
type packer struct {
	subject
	budget  budget
	page    contents
	rows    []int     // those of the map that the page shows, in its order
	weights []float64 // of those rows; may be nil
}

// pack encodes all columns.
func pack(ctx context.Context, s subject, b budget) (*packer, error) {
	p := &packer{subject: s, budget: b}
	p.page = contents{
		Features: len(s.source.Features), Opening: s.opening, Paired: pairedOf(s), Milestones: s.milestones, Explain: s.Explain,
		Naming: (&table.Table{Labels: s.source.Labels}).NamingLabels(), Lines: view.LineColors, Plain: view.Plain, Gray: view.Gray,
	}
	p.page.Ramp = vec.Generate(rampColors, func(i int) view.Color { return view.Ramp(float64(i) / (rampColors - 1)) })
	p.chooseRows()
	p.weights = vec.Pick(s.source.Weights, p.rows)
	p.page.Outlines = encodeOutlines(s.Places, p.rows)
	if err := p.addCoordinatesAndLabels(ctx); err != nil {
		return nil, err
	}
	return p, p.addFeatures(ctx)
}

// chooseRows settles which rows the page holds, in what order and how exactly.
func (p *packer) chooseRows() {
	source := p.source
	const otherColumns = 6 // two of the PCA, two on the ground, and the row number at twice the width
	fixed := len(source.Axes) + len(source.Results) + len(source.Labels) + otherColumns
	if source.Weights != nil {
		fixed += exact / fine
	}
	p.page.Width, p.page.Rows, p.rows = exact, source.Rows, view.Shuffled(source.Coordinates, source.Labels)
	if exact*source.Rows*(fixed+min(len(source.Features), mostFeatures)) <= p.budget.exact {
		return
	}
	p.page.Width, p.page.Rows = fine, min(source.Rows, mostRows, (p.budget.total-p.budget.features)/(fine*fixed))
	extremes := extremeRows(p.subject, min(mostExtremes, p.page.Rows/rowsPerExtreme))
	p.page.Extremes = len(extremes)
	p.rows = firstDistinct(append(extremes, p.rows[:p.page.Rows]...), p.page.Rows)
}

const (
	mostExtremes   = 600 // These are 30 rows for each end of ten components.
	rowsPerExtreme = 20  // At most one row in so many is picked, so that the others remain a fair sample.
)

// extremeRows returns up to count rows that a reader is likely to look up: those that the page
// names, and then the ends of the components, from the outside in.
func extremeRows(s subject, count int) []int {
	depth := mostExtremes / (2 * len(s.source.Axes))
	var ends [][]int
	for k := range s.source.Axes {
		for _, sign := range []float64{1, -1} {
			ends = append(ends, vec.Largest(s.source.Rows, depth, func(row int) float64 { return sign * s.source.Coordinates.At(row, k) }))
		}
	}
	rows := slices.Clone(s.named)
	for place := range min(depth, s.source.Rows) {
		for _, end := range ends {
			rows = append(rows, end[place])
		}
	}
	return firstDistinct(rows, count)
}

// firstDistinct returns the first count different numbers.
func firstDistinct(numbers []int, count int) []int {
	distinct, _ := vec.Encode(numbers)
	return distinct[:min(count, len(distinct))]
}

// pairedOf returns the few components for the grid of pairs: the first three, then by preference
// new directions and broad ones.
func pairedOf(s subject) []string {
	components := s.found.Components
	paired := vec.Largest(len(components), pairedAxes, func(k int) float64 {
		switch broad := isBroad(components[k], s.found.Rows); {
		case k < pairedAlways || components[k].New && broad:
			return 2
		case broad:
			return 1
		}
		return 0
	})
	slices.Sort(paired)
	return vec.Pick(s.source.Axes[len(s.source.Axes)-len(components):], paired) // dc0 may come before them.
}

// addCoordinatesAndLabels adds all columns but the features.
func (p *packer) addCoordinatesAndLabels(ctx context.Context) error {
	source := p.source
	var labels []table.Label // one for each column, with all rows of the map
	add := func(c column, label table.Label) {
		c.Name = p.freeName(label.Name, c.Role)
		p.page.Columns, labels = append(p.page.Columns, c), append(labels, label)
	}
	all := vec.Sequence[int](0, source.Rows)
	for _, name := range source.Axes {
		add(column{Role: axisRole}, source.Column(name, all))
	}
	for _, label := range source.Labels {
		isVariable := slices.Contains(p.found.Unused, label.Name) || slices.Contains(p.found.Unused, strings.TrimSuffix(label.Name, "_input"))
		add(column{Role: labelRole, Description: source.Describe(label.Name), Unused: isVariable}, label)
	}
	for _, label := range source.Results {
		add(column{Role: resultRole}, label)
	}
	for k, label := range source.Principal {
		if opening := p.opening; k < 2 || slices.Contains([]string{opening.X, opening.Y, opening.Color}, label.Name) {
			add(column{Role: pcaRole, Description: words.RoughPercent(p.found.PCA.Shares[k]) + " of the variance"}, label)
		}
	}
	if places := p.Places; places != nil {
		add(column{Role: groundRole}, table.Label{Name: "ground x", Values: places.X})
		add(column{Role: groundRole}, table.Label{Name: "ground y", Values: places.Y})
	}
	if source.Weights != nil {
		add(column{Role: weightRole}, table.Label{Name: "row weight", Values: source.Weights})
	}
	add(column{Role: rowRole}, source.RowNumbers(all))
	return parallel.For(ctx, p.threads, len(labels), 1, func(_, i, _ int) { p.encodeLabel(&p.page.Columns[i], labels[i].Take(p.rows)) })
}

// freeName returns a name that no column of the page has yet, since its address refers to them by name.
// The table's columns give way to the map's, as in any output, and those that the page adds to both.
func (p *packer) freeName(name string, r role) string {
	suffix := "_input"
	var reserved []string
	if r == rowRole || r == pcaRole || r == groundRole || r == weightRole {
		suffix = "_added"
		reserved = p.source.Features
	}
	for slices.Contains(reserved, name) || slices.ContainsFunc(p.page.Columns, func(c column) bool { return c.Name == name }) {
		name += suffix
	}
	return name
}

func (p *packer) encodeLabel(c *column, label table.Label) {
	c.Categorical = view.IsCategorical(label)
	if label.Values != nil {
		width := p.page.Width
		if c.Role == rowRole || c.Role == weightRole {
			width = exact
		}
		c.Numbers = encodeNumbers(label.Values, len(p.rows), width)
		if c.Unused {
			c.Numbers.Moments = moments.Of(label.Values, p.weights)
		}
	}
	if label.Text != nil && view.Whole(label.Values) { // text, or numbers such as years and keys
		c.Texts = encodeTexts(label)
	}
}

// blocks returns all arrays of the page.
func (c *contents) blocks() (all []*block) {
	for _, column := range c.Columns {
		if column.Numbers != nil {
			all = append(all, &column.Numbers.block)
		}
		if column.Texts != nil {
			all = append(all, &column.Texts.block)
		}
	}
	if c.Leaders != nil {
		all = append(all, &c.Leaders.block)
	}
	if o := c.Outlines; o != nil {
		all = append(all, &o.RingCounts, &o.CornerCounts, &o.Steps, &o.AreaOfRow)
	}
	return all
}

// bytes returns the size of all blocks.
func (c *contents) bytes() int {
	return vec.SumOf(c.blocks(), func(b *block) int { return len(b.data) })
}

// payload returns the blocks and then the contents, compressed and in base64, and where the
// contents start. Users' text inside it cannot be mistaken for markup.
func (c *contents) payload(ctx context.Context) (payload template.HTML, offset int, err error) {
	var text strings.Builder
	encoder := base64.NewEncoder(base64.StdEncoding, &text)
	zip, _ := gzip.NewWriterLevel(encoder, gzip.DefaultCompression) // The level is valid.
	for _, b := range c.blocks() {
		b.Offset = offset
		offset += len(b.data)
		_, err := zip.Write(b.data)
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return "", 0, err
		}
	}
	err = cmp.Or(json.NewEncoder(zip).Encode(c), zip.Close(), encoder.Close())
	return template.HTML(text.String()), offset, err
}
