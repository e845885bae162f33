// Package grid holds the cells of a table as a decoder found them, before it is decided which rows
// and columns count. Every format becomes a Grid, and package table makes a Table of that.
//
// Every cell has a slot for a number, in blocks of whole rows, so that the features can later be
// gathered without a second copy. The cells that hold no number, the holes, are listed by column,
// with their text. Most decisions therefore need no pass over the numbers.
package grid

import (
	"fmt"
	"math"
	"slices"
	"sort"
	"strconv"

	"github.com/diffmap/diffmap/engine/internal/number"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/internal/words"
	"github.com/diffmap/diffmap/knn/points"
)

// MaxColumns is the most columns that a table may have.
const MaxColumns = 1 << 20

// The codes of the notices that all formats share.
const (
	Layout     notice.Code = "layout"     // where in its file a table was found
	Unreadable notice.Code = "unreadable" // a file cannot be read, or not in one way only
)

// Refusals that all formats share.
var (
	ErrTooWide   = fmt.Errorf("the table has more than the limit of %d columns", MaxColumns)
	ErrNoNumbers = notice.Refusef(Unreadable, "found no rows of numbers; if the file has some, check {delimiter}, {decimal} and {header}")
)

// A Grid is the cells of a table. A decoder makes one with New, and fills it with AddRows.
type Grid struct {
	Columns []Column
	Rows    int
	Unit    string // what places in the file are counted in: line or row
	Mark    byte   // the decimal mark
	Named   bool   // whether the file names its columns
	Array   bool   // whether it is a matrix, whose numbers are taken as they are
	Arena   Arena  // from which a decoder may take the memory of the blocks
	Notices notice.List

	blocks   []block
	width    int  // how many of the Columns the blocks hold
	borrowed bool // whether the blocks are a caller's, and must not change
}

// A Column describes the cells of one column, and lists those that are no plain numbers.
type Column struct {
	Name        string
	Description string   // what the file says about it besides
	Nameless    bool     // whether the name was made up
	Identifier  bool     // whether its type makes it a label, though it may hold numbers: a date, an index
	Holes       []int32  // the rows that have no finite number, ascending
	Text        []string // by row: at least words, codes, rounded integers and numbers with a symbol; nil if there are none
	Verbatim    bool     // whether Text has the plain numbers too
	Wish        Wish

	values []float64 // by row, if the numbers are not those in the blocks
}

// A Wish tells a decoder what the options make of a column, so that it does no needless work.
type Wish struct {
	Text      bool // its cells are needed as they are written, even if they are numbers
	NoFeature bool // it is a label, or dropped
}

// Unwanted reports whether nobody will look at the cells.
func (w Wish) Unwanted() bool { return w.NoFeature && !w.Text }

// A Wisher fills in the Wish of the columns of a grid that has no rows yet.
type Wisher func(*Grid) error

// A block holds the numbers of consecutive rows.
type block struct {
	numbers *points.Points
	first   int
	lines   []int32 // where the rows are in the file; nil if they are just counted
}

// plain returns the block's numbers, row after row, if they are dense float64.
func (b *block) plain() ([]float64, bool) {
	data, wide := points.Storage(b.numbers).([]float64)
	return data, wide && !b.numbers.IsSparse()
}

// New returns a grid without rows, and lets wish, unless it is nil, see the columns. A column
// without a name is called after its position, and a name that comes again gets a number.
func New(names []string, named bool, wish Wisher) (*Grid, error) {
	if len(names) > MaxColumns {
		return nil, ErrTooWide
	}
	g := &Grid{Columns: make([]Column, len(names)), Named: named, Unit: "row", Mark: number.Point, width: len(names)}
	uses := make(map[string]int, len(names))
	for j, name := range names {
		c := &g.Columns[j]
		c.Nameless = name == ""
		if c.Nameless {
			name = "column" + strconv.Itoa(j+1)
		}
		uses[name]++
		for uses[name] > 1 {
			name += "_" + strconv.Itoa(uses[name])
			uses[name]++
		}
		c.Name = name
	}
	if wish == nil {
		return g, nil
	}
	return g, wish(g)
}

// AddRows appends rows, whose numbers lie one row after another. All rows of a grid have one type.
// Lines says where each is in the file, from 1, and may be nil. The caller lists the holes.
func AddRows[T points.Element](g *Grid, values []T, lines []int32) error {
	numbers, err := points.New(len(values)/g.width, g.width, values)
	if err != nil {
		return err
	}
	return g.AddPoints(numbers, lines)
}

// AddPoints is AddRows for points. Sparse points must be the only rows of their grid.
func (g *Grid) AddPoints(numbers *points.Points, lines []int32) error {
	if g.Rows+numbers.Len() > math.MaxInt32 {
		return fmt.Errorf("the table has more than the limit of %d rows", math.MaxInt32)
	}
	if numbers.Len() > 0 {
		g.blocks = append(g.blocks, block{numbers: numbers, first: g.Rows, lines: lines})
	}
	g.Rows += numbers.Len()
	return nil
}

// AddLabel appends a column of text, such as the names of a matrix's rows, once all rows are there.
func (g *Grid) AddLabel(name string, text []string) {
	g.Columns = append(g.Columns, Column{Name: name})
	g.SetLabel(len(g.Columns)-1, text)
}

// SetLabel makes column j a label with the given cells.
func (g *Grid) SetLabel(j int, text []string) {
	values := make([]float64, len(text))
	for i, cell := range text {
		values[i] = number.ParseOrNaN(cell, g.Mark)
	}
	c := &g.Columns[j]
	c.Text = text
	c.Identifier, c.Verbatim = true, true
	g.Replace(j, values)
}

func holesOf(values []float64) (holes []int32) {
	for i, value := range values {
		if math.IsNaN(value) {
			holes = append(holes, int32(i))
		}
	}
	return holes
}

// Notef adds a note on where the table was found.
func (g *Grid) Notef(format string, args ...any) {
	g.Notices = append(g.Notices, notice.Notef(Layout, format, args...))
}

// Names returns the names of all columns.
func (g *Grid) Names() []string {
	names := make([]string, len(g.Columns))
	for j := range names {
		names[j] = g.Columns[j].Name
	}
	return names
}

// blockOf returns the index of the block that holds row i.
func (g *Grid) blockOf(i int) int {
	return sort.Search(len(g.blocks), func(b int) bool { return g.blocks[b].first > i }) - 1
}

// Value returns the number in a cell, or NaN.
func (g *Grid) Value(i, j int) float64 {
	if values := g.Columns[j].values; values != nil {
		return values[i]
	}
	b := &g.blocks[g.blockOf(i)]
	return finiteOrNaN(b.numbers.At(i-b.first, j))
}

// Values returns the numbers of column j in the given rows, which ascend.
func (g *Grid) Values(rows []int, j int) []float64 {
	values := make([]float64, len(rows))
	if own := g.Columns[j].values; own != nil {
		for k, i := range rows {
			values[k] = own[i]
		}
		return values
	}
	g.eachBlock(rows, func(b *block, lo, hi int) {
		data, plain := b.plain()
		for k := lo; k < hi; k++ {
			if plain {
				values[k] = finiteOrNaN(data[(rows[k]-b.first)*g.width+j])
			} else {
				values[k] = finiteOrNaN(b.numbers.At(rows[k]-b.first, j))
			}
		}
	})
	return values
}

// eachBlock cuts ascending rows into the stretches rows[lo:hi] that lie in one block.
func (g *Grid) eachBlock(rows []int, visit func(b *block, lo, hi int)) {
	for lo := 0; lo < len(rows); {
		b := &g.blocks[g.blockOf(rows[lo])]
		hi := lo + sort.SearchInts(rows[lo:], b.first+b.numbers.Len())
		visit(b, lo, hi)
		lo = hi
	}
}

func finiteOrNaN(value float64) float64 {
	if math.IsInf(value, 0) {
		return math.NaN()
	}
	return value
}

// Text returns a cell as it came in.
func (g *Grid) Text(i, j int) string {
	if c := &g.Columns[j]; c.Text != nil && (c.Text[i] != "" || c.Verbatim) {
		return c.Text[i]
	}
	return string(number.Append(nil, g.Value(i, j)))
}

// Texts returns the cells of column j in the given rows, as they came in.
func (g *Grid) Texts(rows []int, j int) []string {
	texts := make([]string, len(rows))
	for k, i := range rows {
		texts[k] = g.Text(i, j)
	}
	return texts
}

// IsWord reports whether a hole holds text that does not stand for a missing number.
func (c *Column) IsWord(i int32) bool { return c.Text != nil && !number.IsMissing(c.Text[i]) }

// Words counts the holes that hold a word.
func (c *Column) Words() (count int) {
	for _, i := range c.Holes {
		if c.IsWord(i) {
			count++
		}
	}
	return count
}

// IsHole reports whether row i has no number.
func (c *Column) IsHole(i int) bool {
	_, found := slices.BinarySearch(c.Holes, int32(i))
	return found
}

// SetLines says where the rows of a grid that got them all at once are in the file.
func (g *Grid) SetLines(unit string, lines []int32) {
	g.Unit = unit
	g.blocks[0].lines = lines
}

// Line says where a row is in the file, from 1, or else gives the row's number.
func (g *Grid) Line(i int) int {
	if b := &g.blocks[g.blockOf(i)]; b.lines != nil {
		return int(b.lines[i-b.first])
	}
	return words.RowNumber(i)
}

// Place names a row in a message, as "line 7".
func (g *Grid) Place(i int) string { return fmt.Sprintf("%s %d", g.Unit, g.Line(i)) }

// CellPlace names a cell in a message.
func (g *Grid) CellPlace(i, j int) string {
	if g.Array && !g.Named {
		return fmt.Sprintf("%s, column %d", g.Place(i), j+1)
	}
	return fmt.Sprintf("%s, column %q", g.Place(i), g.Columns[j].Name)
}
