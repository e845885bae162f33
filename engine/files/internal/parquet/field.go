package parquet

// This file decides which columns of the grid each column of the file becomes.

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/diffmap/diffmap/engine/internal/grid"
	"github.com/diffmap/diffmap/engine/internal/number"
	"github.com/diffmap/diffmap/engine/notice"
)

// A field is a column of the file. It becomes one column of the grid, or one for each place in its lists.
type field struct {
	name    string
	leaf    *parquet.Column // nil for a range index, which is not stored
	counted rangeIndex
	show    printer // nil for plain numbers that are not needed as text
	role    role
	isList  bool
	length  int // of its lists; 0 if they cannot be columns

	// These are set by newGrid.
	first    int // the index of the first of its columns
	columns  []grid.Column
	unwanted bool
}

// A role is what a field's type says about its use.
type role uint8

const (
	quantity role = iota
	category      // text, a truth value or a code, which is never a quantity, even if it looks like one
	identity      // an index, a time or the like
)

// fields returns the file's leaf columns, and then the indexes that pandas has only described.
func (f *file) fields(pandas pandasNotes) ([]*field, error) {
	// The footer's own list of leaves, unlike the library's schema, has all logical types.
	elements := slices.DeleteFunc(slices.Clone(f.Metadata().Schema), func(e format.SchemaElement) bool { return !e.Type.Valid })
	times := readArrowTimes(f)
	var fields []*field
	for j, leaf := range appendLeaves(nil, f.Root()) {
		next := &field{name: strings.Join(leaf.Path(), "."), leaf: leaf, isList: leaf.MaxRepetitionLevel() > 0}
		next.show, next.role = printerOf(leaf, elements[j].LogicalType.Value, times[next.name])
		pandas.apply(next)
		if next.isList {
			if err := f.measureLists(next); err != nil {
				return nil, err
			}
		} else if next.show == nil && f.hasLongIntegers(leaf) {
			next.show = showNumber
		}
		fields = append(fields, next)
	}
	for _, index := range pandas.ranges {
		if float64(index.length()) == f.rows() { // Other programs may keep the notes and change the rows.
			fields = append(fields, &field{name: index.Name, counted: index, show: showNumber, role: identity})
		}
	}
	if fields == nil {
		return nil, grid.ErrNoNumbers
	}
	return fields, nil
}

// hasLongIntegers reports whether the file's statistics show integers that float64 would round, as keys may be.
func (f *file) hasLongIntegers(leaf *parquet.Column) bool {
	return leaf.Type().Kind() == parquet.Int64 && slices.ContainsFunc(f.RowGroups(), func(group parquet.RowGroup) bool {
		low, high, known := group.ColumnChunks()[leaf.Index()].(*parquet.FileColumnChunk).Bounds()
		return known && (low.Int64() < -number.MaxExact || high.Int64() > number.MaxExact)
	})
}

func appendLeaves(leaves []*parquet.Column, group *parquet.Column) []*parquet.Column {
	for _, column := range group.Columns() {
		if column.Leaf() {
			leaves = append(leaves, column)
		} else {
			leaves = appendLeaves(leaves, column)
		}
	}
	return leaves
}

// measureLists sets the length of lists of numbers by the first that is not empty, unless the number
// of all values shows that most lists have another.
func (f *file) measureLists(of *field) error {
	isMap := slices.Contains(of.leaf.Path()[1:], "key_value") // Its entries are in no fixed order.
	if of.role != quantity || of.leaf.MaxRepetitionLevel() > 1 || isMap {
		return nil
	}
	length, values := 0, 0.0
	for group := range f.RowGroups() {
		values += float64(f.chunkInfo(of, group).NumValues)
		if length > 0 {
			continue
		}
		c := f.openChunk(of, group, 0)
		var err error
		length, err = c.firstListLength()
		c.close()
		if err != nil {
			return err
		}
	}
	if full := f.rows() * float64(length); values <= full && 2*values >= full && length <= grid.MaxColumns {
		of.length = length
		of.name = strings.Join(listPath(of.leaf.Path()), ".")
	}
	return nil
}

// listPath leaves out the two levels by which Parquet spells a list, as in scores.list.element.
func listPath(path []string) []string {
	if n := len(path); n > 2 && slices.Contains([]string{"element", "item", "array"}, path[n-1]) {
		return path[:n-2]
	}
	return path
}

func (f *field) errLists() error {
	return notice.Refusef(grid.Unreadable, "only lists of numbers, all of one length, can be features; give {drop '%s.*'}", f.leaf.Path()[0])
}

// newGrid returns a grid without rows, and gives each field its columns. Those of lists are numbered from 1.
func newGrid(fields []*field, hint grid.Hinter) (*grid.Grid, error) {
	var names []string
	for _, f := range fields {
		f.first = len(names)
		if f.length == 0 {
			names = append(names, f.name)
		}
		for k := range f.length {
			names = append(names, f.name+"."+strconv.Itoa(k+1))
		}
		if len(names) > grid.MaxColumns {
			return nil, grid.ErrTooWide
		}
	}
	g, err := grid.New(names, true, hint)
	if err != nil {
		return nil, err
	}
	for _, f := range fields {
		f.columns = g.Columns[f.first:][:max(f.length, 1)]
		f.unwanted = !slices.ContainsFunc(f.columns, func(c grid.Column) bool { return !c.Hint.Unwanted() })
		switch c := &f.columns[0]; {
		case f.unwanted:
		case f.isList && f.length == 0:
			return nil, fmt.Errorf("column %q: %w", f.leaf.Path()[0], f.errLists())
		case f.isList:
		case f.show != nil:
			c.Verbatim = true
		case c.Hint.Text || f.role != quantity:
			f.show = showNumber
			c.Verbatim = true
		}
	}
	return g, nil
}

// cellBytes estimates the memory of a field's cells.
func (f *file) cellBytes(of *field) float64 {
	const (
		numberBytes  = 8
		textBytes    = 4 + 16 // a hole and a string's header
		leastLetters = 8      // that a string takes, which a dictionary in the file may have saved
	)
	bytes := numberBytes * float64(len(of.columns)) * f.rows()
	if !of.columns[0].Verbatim {
		return bytes
	}
	letters := 0.0
	for group := 0; group < len(f.RowGroups()) && of.leaf != nil; group++ {
		letters += float64(f.chunkInfo(of, group).TotalUncompressedSize)
	}
	return bytes + textBytes*f.rows() + max(letters, leastLetters*f.rows())
}
