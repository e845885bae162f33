package delimited

import (
	"bytes"
	"cmp"

	"github.com/diffmap/diffmap/engine/files/internal/source"
	"github.com/diffmap/diffmap/engine/internal/grid"
	"github.com/diffmap/diffmap/internal/words"
)

// A body puts the numbers of a text's parts together. It reserves memory for all by an estimate, and
// parts are parsed straight into that, where they stay unless some line was no row. Without
// it, a whole run on the census from CSV takes over 20% more CPU time, all of it in page faults.
type body struct {
	*plan
	in     *source.Input
	line   int       // the first of the next chunk
	free   []float64 // the reserved memory that no part has taken
	values []float64
	parts  []*part
}

func (b *body) start(chunk []byte) func() *part {
	const margin = 1.5 // Later lines may be shorter.
	first, rows := b.line, source.CountLines(chunk)
	b.line += rows
	if !bytes.HasSuffix(chunk, []byte("\n")) && !bytes.HasSuffix(chunk, []byte("\r")) {
		rows++
	}
	cells := rows * len(b.verbatim)
	if first == b.firstLine && b.in.Share() > 0 {
		b.values = b.in.Room(margin * float64(min(cells, len(chunk))) / b.in.Share())
		b.free = b.values[:cap(b.values)]
	}
	var memory []float64
	if cells <= len(b.free) {
		memory, b.free = b.free[:0:cells], b.free[cells:]
	} else {
		memory, b.free = make([]float64, 0, min(cells, len(chunk))), nil // Later parts get none of the reserve, which collect will fill with this one.
	}
	return func() *part {
		p := b.newPart(memory, rows, len(chunk))
		p.parse(chunk, first)
		return p
	}
}

func (b *body) collect(p *part) (err error) {
	if p.err != nil {
		return p.err
	}
	start := len(b.values)
	if b.values, err = b.in.Extend(b.values, len(p.values)); err != nil {
		return err
	}
	copy(b.values[start:], p.values)
	p.values, b.parts = nil, append(b.parts, p)
	return nil
}

// merge makes the grid of all parts, whose values have been put together.
func (p *plan) merge(parts []*part, values []float64) (*grid.Grid, error) {
	g := p.grid
	g.Mark = p.mark
	if err := grid.SetRows(g, values); err != nil {
		return nil, err
	}
	lines, blankLines, sure := make([]int32, 0, g.Rows), 0, p.settled
	var comments []string
	var doubt error
	for _, part := range parts {
		part.addCells(int32(len(lines)))
		lines, comments = append(lines, part.lines...), append(comments, part.comments...)
		blankLines += part.blankLines
		sure, doubt = sure || part.sure, cmp.Or(doubt, part.doubt)
	}
	if doubt != nil && !sure {
		return nil, doubt
	}
	g.SetLines(g.Unit, lines)
	if blankLines > 0 {
		g.Notef("Skipped %s.", words.Count(blankLines, "blank "+g.Unit))
	}
	if comments != nil {
		g.Notef("Skipped %s: %s.", words.Count(len(comments), "comment"), words.List(comments, 3))
	}
	for _, n := range notations {
		n.apply(g)
	}
	return g, nil
}

// addCells gives the grid's columns the holes and texts of a part that starts with row first.
func (p *part) addCells(first int32) {
	g, width := p.grid, int32(len(p.grid.Columns))
	for _, index := range p.holes {
		c := &g.Columns[index%width]
		c.Holes = append(c.Holes, first+index/width)
	}
	start := int32(0)
	for _, cell := range p.texts {
		c := &g.Columns[cell.index%width]
		if c.Text == nil {
			c.Text = make([]string, g.Rows)
		}
		c.Text[first+cell.index/width] = view(p.letters[start:cell.end])
		start = cell.end
	}
}
