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

// A part holds the parsed cells of some consecutive rows, until merge puts all parts into one grid.
type part struct {
	*plan
	values   []float64 // row after row; NaN where there is no number
	lines    []int32   // of each row
	holes    []int32   // the indices of the NaNs
	texts    []cellText
	letters  []byte // of the texts, end to end
	maxCells int
	surplus  string // a cell of the current row that lies beyond the last column

	blankLines int
	comments   []string // where each stood, as "line 7"

	sure  bool  // whether a cell has settled the decimal mark
	doubt error // about the first cell that depends on it
	err   error
}

type cellText struct {
	index int32 // in values
	end   int32 // in letters
}

// A part may hold freeCells, and beyond that cellsPerByte for each byte of its text.
const (
	freeCells    = 1 << 22
	cellsPerByte = 4
)

// newPart makes room for rows that take size bytes, and puts their values in memory. Short rows are
// padded to the table's width, which a few bytes must not be able to turn into gigabytes.
func (p *plan) newPart(memory []float64, rows, size int) *part {
	rows = min(rows, size/2) // a row has a cell and a line end
	return &part{
		plan: p, values: memory, maxCells: min(cellsPerByte*size+freeCells, math.MaxInt32),
		lines: make([]int32, 0, rows), holes: make([]int32, 0, rows), texts: make([]cellText, 0, rows),
	}
}

// startRow returns the values of a new row, or nil after a failure.
func (p *part) startRow(line int) []float64 {
	start, width := len(p.values), len(p.verbatim)
	if start+width > p.maxCells {
		p.err = inLine(line, notice.Refusef(grid.Unreadable, "most rows have far fewer cells than the table's %d columns; check {header} and {delimiter}", width))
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
	// The text is kept where the value loses something: a word, leading zeros, the last digits of a key, a unit.
	if cell != "" && (p.verbatim[j] || !ok && !number.IsMissing(cell) || ok && (number.IsCode(cell) || number.IsRounded(cell, value) || number.Symbol(cell) != "")) {
		p.letters = append(p.letters, cell...)
		p.texts = append(p.texts, cellText{int32(index), int32(len(p.letters))})
	}
	if ok && !p.settled && !p.sure && !p.textual[j] {
		p.noteMark(j, cell)
	}
}

// noteMark records what a number says about the decimal mark. In comma-separated text, a point is taken as the mark.
func (p *part) noteMark(j int, cell string) {
	switch number.Examine(cell) {
	case number.OnlyPoint, number.OnlyComma:
		p.sure = true
	case number.Ambiguous:
		if p.doubt == nil && (p.delimiter != ',' || strings.Contains(cell, ",")) {
			p.doubt = fmt.Errorf("%s %d, column %q: %w", p.grid.Unit, p.currentLine(), p.grid.Columns[j].Name, ErrAmbiguous(cell))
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

// endRow completes a row that had the given number of cells. Only a row without numbers, such as a
// footnote, may have too many, since no value can then land in the wrong column.
func (p *part) endRow(cells int) {
	width := len(p.verbatim)
	for j := cells; j < width; j++ {
		p.set(j, "")
	}
	misfit := p.surplus != "" || cells < width && p.delimiter == blanks // Between blanks, it is unknown which cell is missing.
	if !misfit || !slices.ContainsFunc(p.values[len(p.values)-width:], func(v float64) bool { return !math.IsNaN(v) }) {
		return
	}
	p.err = inLine(p.currentLine(), notice.Refusef(grid.Unreadable, "it has %s, and the table %s; quote cells that hold the delimiter %q, or check {delimiter}, {decimal} and {header}",
		words.Count(cells, "cell"), words.Count(width, "column"), string(p.delimiter)))
}

// addRecord adds a row, unless it is blank or a comment. A leading # starts a comment, except in #N/A, and
// in a label such as #1 that has further cells beside it.
func (p *part) addRecord(r record) {
	switch {
	case r.filled() == 0:
		p.blankLines++
	case r.hash && !number.IsMissing(r.cells[0]) && (r.isRemark() || !p.textual[0] || r.filled() < 2):
		p.comments = append(p.comments, fmt.Sprint("line ", r.line))
	case p.startRow(r.line) != nil:
		for j, cell := range r.cells {
			p.set(j, cell)
		}
		p.endRow(len(r.cells))
	}
}
