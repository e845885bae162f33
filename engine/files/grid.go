package files

import (
	"fmt"
	"math"
	"sort"
	"strings"

	"github.com/diffmap/diffmap/engine/files/internal/number"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/table"
	"github.com/diffmap/diffmap/internal/words"
	"github.com/diffmap/diffmap/knn"
)

// A grid is the cells of a table in any format, before it is decided which of them count. The
// cells that are not plain numbers are listed by column, so deciding needs no pass over the rest.
type grid struct {
	columns []column
	blocks  []block
	slab    slab // where the blocks lie, if they come from text or Parquet
	rows    int
	unit    string // what places are counted in: line or row
	mark    byte   // the decimal mark
	named   bool   // whether the file names its columns
	array   bool
	tests   []test

	out      []bool // by row: whether it has been left out
	kept     []int  // the other rows
	features []int  // columns, in the table's order
	notes    []string
}

type column struct {
	name     string
	holes    []int32  // the rows that have no number, ascending
	text     []string // by row: at least words, codes and numbers with a symbol; nil if there are none
	verbatim bool     // whether text has the numbers too
	tag      bool     // whether its name or type makes it a label, though it may hold numbers
	nameless bool     // whether the name was made up
	asked    request

	label bool
	fill  float64 // for its holes
}

// A block holds the numbers of consecutive rows.
type block struct {
	*knn.Points
	first       int
	lines       []int32 // where the rows are in the file, after linesBefore; nil if they are just counted
	linesBefore int
}

// addRows appends a block with the given numbers.
func addRows[T knn.Element](g *grid, values []T, b block) (err error) {
	rows := len(values) / len(g.columns)
	if b.first, g.rows = g.rows, g.rows+rows; g.rows > math.MaxInt32 {
		return fmt.Errorf("the table has more than the limit of %d rows", math.MaxInt32)
	}
	if b.Points, err = knn.NewPoints(rows, len(g.columns), values); rows > 0 {
		g.blocks = append(g.blocks, b)
	}
	return err
}

func (g *grid) blockOf(i int) int {
	return sort.Search(len(g.blocks), func(b int) bool { return g.blocks[b].first > i }) - 1
}

// value returns the number in a cell, or NaN.
func (g *grid) value(i, j int) float64 {
	b := &g.blocks[g.blockOf(i)]
	if value := b.At(i-b.first, j); !math.IsInf(value, 0) {
		return value
	}
	return math.NaN()
}

// text returns a cell as it came in.
func (g *grid) text(i, j int) string {
	if c := &g.columns[j]; c.text != nil && (c.text[i] != "" || c.verbatim) {
		return c.text[i]
	}
	return string(table.AppendNumber(nil, g.value(i, j)))
}

// isWord reports whether a hole holds text that does not stand for a missing number.
func (c *column) isWord(i int32) bool { return c.text != nil && !number.IsMissing(c.text[i]) }

func (g *grid) note(format string, args ...any) {
	g.notes = append(g.notes, fmt.Sprintf(format, args...))
}

// line says where a row is in the file, from 1.
func (g *grid) line(i int) int {
	if b := &g.blocks[g.blockOf(i)]; b.lines != nil {
		return b.linesBefore + int(b.lines[i-b.first])
	}
	return i + 1
}

func (g *grid) place(i int) string { return fmt.Sprintf("%s %d", g.unit, g.line(i)) }

func (g *grid) cellPlace(i, j int) string {
	if g.array {
		return fmt.Sprintf("%s, column %d", g.place(i), j+1)
	}
	return fmt.Sprintf("%s, column %q", g.place(i), g.columns[j].name)
}

const namedRows = 3

// listRows names the first rows by place and by their first words, but for those that all rows share.
func (g *grid) listRows(rows []int) string {
	names := make([]string, len(rows))
	for k, i := range rows[:min(len(rows), namedRows)] {
		var parts []string
		for _, c := range g.columns {
			if c.text != nil && !number.IsMissing(c.text[i]) && len(parts) < 8 && !vec.Constant(c.text) {
				parts = append(parts, strings.Fields(c.text[i])...)
			}
		}
		if names[k] = g.place(i); parts != nil {
			names[k] += fmt.Sprintf(" %q", words.Shorten(strings.Join(parts, " "), 48))
		}
	}
	return words.List(names, namedRows)
}

func (g *grid) names(columns []int) []string {
	names := make([]string, len(columns))
	for k, j := range columns {
		names[k] = g.columns[j].name
	}
	return names
}
