package delimited

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/diffmap/diffmap/engine/internal/grid"
	"github.com/diffmap/diffmap/engine/internal/number"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/internal/words"
)

// A part collects consecutive rows of cells by a plan. Its lines count from 1.
type part struct {
	*plan
	values             []float64 // row after row; NaN where there is no number
	lines              []int32   // of each row
	holes              []int32   // the indices of the NaNs
	texts              []cellText
	letters            []byte // of the texts, end to end
	reserved, maxCells int
	surplus            string // a cell of the current row that lies beyond the last column

	lineCount, blankLines int
	comments              []int

	sure  bool      // whether a cell has settled the decimal mark
	doubt lineError // about the first cell that depends on it
	err   error
}

type cellText struct {
	index int32 // in values
	end   int32 // in letters
}

// room returns how many cells to expect in rows that take size bytes.
func (p *plan) room(rows, size int) int { return min(rows*len(p.verbatim), size+len(p.verbatim)) }

// A part may hold freeCells, and beyond that cellsPerByte for each byte of its text.
const (
	freeCells    = 1 << 22
	cellsPerByte = 4
)

// newPart makes room for rows that take size bytes. Short rows are padded to the table's width,
// which a few bytes must not be able to turn into gigabytes.
func (p *plan) newPart(rows, size int) *part {
	values := p.grid.Arena.Take(p.room(rows, size))
	rows = min(rows, size/2) // a row has a cell and a line end
	return &part{
		plan: p, values: values, reserved: cap(values), maxCells: min(cellsPerByte*size+freeCells, math.MaxInt32),
		lines: make([]int32, 0, rows), holes: make([]int32, 0, rows), texts: make([]cellText, 0, rows),
	}
}

// startRow returns the values of a new row, or nil after a failure.
func (p *part) startRow(line int) []float64 {
	start, width := len(p.values), len(p.verbatim)
	if start+width > p.maxCells {
		p.err = lineError{line, notice.Refusef(grid.Unreadable, "most rows have far fewer cells than the table's %d columns; check {header} and {delimiter}", width)}
		return nil
	}
	p.values = slices.Grow(p.values, width)[:start+width]
	p.lines = append(p.lines, int32(line))
	p.surplus = ""
	return p.values[start:]
}

// set reads a cell of the current row.
func (p *part) set(j int, cell string) {
	if j >= len(p.verbatim) {
		if p.surplus == "" {
			p.surplus = strings.TrimSpace(cell)
		}
		return
	}
	index := len(p.values) - len(p.verbatim) + j
	value, ok := number.Parse(cell, p.mark)
	if !ok {
		value = math.NaN()
		p.holes = append(p.holes, int32(index))
	}
	p.values[index] = value
	if cell != "" && (p.verbatim[j] || !ok && !number.IsMissing(cell) || ok && (number.IsCode(cell) || number.IsRounded(cell, value) || number.Symbol(cell) != "")) {
		p.letters = append(p.letters, cell...)
		p.texts = append(p.texts, cellText{int32(index), int32(len(p.letters))})
	}
	if ok && !p.settled && !p.sure && !p.textual[j] {
		p.noteMark(j, cell)
	}
}

// noteMark records what a number says about the decimal mark. Between commas, a point is one.
func (p *part) noteMark(j int, cell string) {
	switch number.Examine(cell) {
	case number.OnlyPoint, number.OnlyComma:
		p.sure = true
	case number.Ambiguous:
		if p.doubt.err == nil && (p.delimiter != ',' || strings.Contains(cell, ",")) {
			p.doubt = lineError{p.currentLine(), fmt.Errorf("column %q: %w", p.grid.Columns[j].Name, ErrAmbiguous(cell))}
		}
	}
}

// ErrUnsettled is the cause of a refusal that a given decimal mark would avoid.
var ErrUnsettled = errors.New("no other cell settles it")

// ErrAmbiguous refuses a number that depends on the decimal mark.
func ErrAmbiguous(cell string) error {
	withPoint, _ := number.Parse(cell, number.Point)
	withComma, _ := number.Parse(cell, number.Comma)
	return notice.Refusef(grid.Unreadable, "%s could be %v ({decimal point}) or %v ({decimal comma}), and %w", cell, withPoint, withComma, ErrUnsettled)
}

func (p *part) currentLine() int { return int(p.lines[len(p.lines)-1]) }

// endRow completes a row that had the given number of cells.
func (p *part) endRow(cells int) {
	width := len(p.verbatim)
	for j := cells; j < width; j++ {
		p.set(j, "")
	}
	misfit := p.surplus != "" || cells < width && p.delimiter == blanks // Between blanks, it is unknown which cell is missing.
	if !misfit || !slices.ContainsFunc(p.values[len(p.values)-width:], func(v float64) bool { return !math.IsNaN(v) }) {
		return
	}
	p.err = lineError{p.currentLine(), notice.Refusef(grid.Unreadable, "it has %s, and the table %s; quote cells that hold the delimiter %q, or check {delimiter}, {decimal} and {header}",
		words.Count(cells, "cell"), words.Count(width, "column"), string(p.delimiter))}
}

// addRecord adds a row, unless it is blank or a comment.
func (p *part) addRecord(r record) {
	switch {
	case r.filled() == 0:
		p.blankLines++
	case r.hash && !number.IsMissing(r.cells[0]) && (r.isRemark() || !p.textual[0] || r.filled() < 2):
		p.comments = append(p.comments, r.line)
	case p.startRow(r.line) != nil:
		for j, cell := range r.cells {
			p.set(j, cell)
		}
		p.endRow(len(r.cells))
	}
}

// addTo moves the part's rows to g, which will have the given number, and has linesBefore so far.
func (p *part) addTo(g *grid.Grid, rows, linesBefore int) error {
	if len(p.values) > p.reserved {
		g.Arena.Spill()
	}
	first, width := int32(g.Rows), int32(len(g.Columns))
	for _, index := range p.holes {
		c := &g.Columns[index%width]
		c.Holes = append(c.Holes, first+index/width)
	}
	start := int32(0)
	for _, cell := range p.texts {
		c := &g.Columns[cell.index%width]
		if c.Text == nil {
			c.Text = make([]string, rows)
		}
		c.Text[first+cell.index/width] = view(p.letters[start:cell.end])
		start = cell.end
	}
	p.holes, p.texts = nil, nil // the grid has them now
	for i := range p.lines {
		p.lines[i] += int32(linesBefore)
	}
	return grid.AddRows(g, p.values, p.lines)
}
