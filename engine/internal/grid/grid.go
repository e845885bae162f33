// Package grid holds the cells of a table as a decoder found them, before it is decided which rows
// and columns count. Every format becomes a Grid, and package table makes a Table of that.
//
// Every cell has a slot in one matrix of numbers, within which the features can later be gathered
// without a second copy. The cells that hold no number, the holes, are listed by column, with their
// text, so most decisions need no pass over the numbers. A column that is added later, or changed
// where the matrix cannot be, is detached: it has numbers of its own.
package grid

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/engine/internal/number"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/internal/dense"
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

// A Grid is the cells of a table. A decoder makes one with New, and fills it with SetRows or AddArray.
type Grid struct {
	Columns []Column
	Rows    int
	Unit    string // what places in the file are counted in: line or row
	Mark    byte   // the decimal mark
	Named   bool   // whether the file names its columns
	Array   bool   // whether it is a matrix, whose numbers are taken as they are
	Notices notice.List

	numbers  *points.Points
	plain    []float64 // the storage of the numbers, if they are dense float64
	width    int       // how many of the Columns the numbers have
	borrowed bool      // whether the numbers are a caller's, and must not change
	lines    []int32   // where the rows are in the file; nil if they are just counted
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
	Hint        Hint

	values []float64 // by row, if the column is detached
}

// A Hint tells a decoder what the options make of a column, so that it does no needless work.
type Hint struct {
	Text      bool // its cells are needed as they are written, even if they are numbers
	NoFeature bool // it is a label, or dropped
}

// Unwanted reports whether nobody will look at the cells.
func (w Hint) Unwanted() bool { return w.NoFeature && !w.Text }

// A Hinter fills in the Hint of the columns of a grid that has no rows yet.
type Hinter func(*Grid) error

// New returns a grid without rows, and lets hint, unless it is nil, see the columns. A column
// without a name is called after its position, and a name that comes again gets a number.
func New(names []string, named bool, hint Hinter) (*Grid, error) {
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
	if hint == nil {
		return g, nil
	}
	return g, hint(g)
}

// SetRows gives a grid its numbers, which lie one row after another. The caller lists the holes.
func SetRows[T points.Element](g *Grid, values []T) error {
	if len(values)/g.width > math.MaxInt32 {
		return fmt.Errorf("the table has more than the limit of %d rows", math.MaxInt32)
	}
	numbers, err := points.New(len(values)/g.width, g.width, values)
	if err == nil {
		g.SetPoints(numbers)
	}
	return err
}

// SetPoints is SetRows for points, which may be sparse.
func (g *Grid) SetPoints(numbers *points.Points) {
	g.numbers, g.Rows = numbers, numbers.Len()
	if !numbers.IsSparse() {
		g.plain, _ = numbers.Raw().Data.([]float64)
	}
}

// SetLines says where the rows are in the file, in units that count from 1.
func (g *Grid) SetLines(unit string, lines []int32) { g.Unit, g.lines = unit, lines }

// IsSparse reports whether the numbers are sparse points, which have no holes.
func (g *Grid) IsSparse() bool { return g.numbers.IsSparse() }

func (g *Grid) isDetached(j int) bool { return g.Columns[j].values != nil }

// Notef adds a note on where the table was found.
func (g *Grid) Notef(format string, args ...any) {
	g.Notices = append(g.Notices, notice.Notef(Layout, format, args...))
}

// Names returns the names of all columns.
func (g *Grid) Names() []string { return vec.Map(g.Columns, func(c Column) string { return c.Name }) }

// Value returns the number in a cell, or NaN.
func (g *Grid) Value(i, j int) float64 {
	switch {
	case g.isDetached(j):
		return g.Columns[j].values[i]
	case g.plain != nil:
		return finiteOrNaN(g.plain[i*g.width+j])
	}
	return finiteOrNaN(g.numbers.At(i, j))
}

// Values returns the numbers of column j in the given rows.
func (g *Grid) Values(rows []int, j int) []float64 {
	return vec.Map(rows, func(i int) float64 { return g.Value(i, j) })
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
	return number.Format(g.Value(i, j))
}

// Texts returns the cells of column j in the given rows, as they came in.
func (g *Grid) Texts(rows []int, j int) []string {
	return vec.Map(rows, func(i int) string { return g.Text(i, j) })
}

// IsWord reports whether a hole holds text that does not stand for a missing number.
func (c *Column) IsWord(i int32) bool { return c.Text != nil && !number.IsMissing(c.Text[i]) }

// Words counts the holes that hold a word.
func (c *Column) Words() int { return vec.Count(c.Holes, c.IsWord) }

// IsHole reports whether row i has no number.
func (c *Column) IsHole(i int) bool {
	_, found := slices.BinarySearch(c.Holes, int32(i))
	return found
}

// Line says where a row is in the file, from 1, or else gives the row's number.
func (g *Grid) Line(i int) int {
	if g.lines != nil {
		return int(g.lines[i])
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

// NewArray is New for a matrix of the given width. Names may be nil.
func NewArray(width int, names []string) (*Grid, error) {
	if width > MaxColumns {
		return nil, ErrTooWide
	}
	g, err := New(append(names, make([]string, width-len(names))...), names != nil, nil)
	if err == nil {
		g.Array = true
	}
	return g, err
}

// AddArray is SetRows, and lists the holes.
func AddArray[T points.Element](ctx context.Context, g *Grid, values []T, threads int) error {
	if err := SetRows(g, values); err != nil {
		return err
	}
	return g.findHoles(ctx, threads)
}

// Borrow is AddArray for a caller's matrix, which the grid never changes.
func (g *Grid) Borrow(ctx context.Context, x mat.Matrix, threads int) error {
	numbers, err := points.FromMatrix(x)
	if err != nil {
		return err
	}
	g.borrowed = true
	g.SetPoints(numbers.Packed())
	return g.findHoles(ctx, threads)
}

func (g *Grid) findHoles(ctx context.Context, threads int) error {
	if _, whole := g.numbers.Raw().Data.([]uint8); whole || g.IsSparse() {
		return nil
	}
	holes, err := g.collectRows(ctx, threads, func(holes [][]int32, i int, row []float64) {
		if vec.Finite(dense.Dot(row, row)) { // This is much faster than a test of each number.
			return
		}
		for j, cell := range row {
			if !vec.Finite(cell) {
				holes[j] = append(holes[j], int32(i))
			}
		}
	})
	for j, rows := range holes {
		g.Columns[j].Holes = rows
	}
	return err
}
