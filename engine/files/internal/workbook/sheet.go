package workbook

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"

	"github.com/xuri/excelize/v2"

	"github.com/diffmap/diffmap/engine/files/internal/delimited"
	"github.com/diffmap/diffmap/engine/files/internal/source"
	"github.com/diffmap/diffmap/engine/internal/grid"
)

// A sheet is the rows of a worksheet that have any cell.
type sheet struct {
	book *excelize.File
	name string
	rows []delimited.Row

	calculated map[cell]bool // the formulas whose results are ours, and not the saved ones
}

// A cell is a position in a sheet's rows.
type cell struct {
	row    *delimited.Row
	column int // from 0
}

func (c cell) text() string { return c.row.Cells[c.column] }

func (c cell) set(text string) { c.row.Cells[c.column] = text }

// name returns the cell's reference, such as B7.
func (c cell) name() string {
	name, _ := excelize.CoordinatesToCellName(c.column+1, c.row.Line) // The position came from excelize.
	return name
}

// cells visits the cells row by row, for as long as ctx lasts.
func (s *sheet) cells(ctx context.Context) iter.Seq[cell] {
	return func(yield func(cell) bool) {
		for i := range s.rows {
			for j := range s.rows[i].Cells {
				if ctx.Err() != nil || !yield(cell{&s.rows[i], j}) {
					return
				}
			}
		}
	}
}

func (s *sheet) readTable(ctx context.Context, in *source.Input, opt source.Request) (*grid.Grid, error) {
	if err := s.readRows(ctx, math.MaxInt); err != nil {
		return nil, err
	}
	// Excelize searches the merged ranges at every question about a cell, so they are removed first.
	merged, err := s.book.GetMergeCells(s.name, true)
	if err := cmp.Or(err, s.book.UnmergeCell(s.name, "A1", "XFD1048576")); err != nil {
		return nil, source.Damaged(err)
	}
	uncalculated := s.calculate(ctx)
	opt.Decimal, err = s.interpret(ctx, opt.Decimal)
	if err := cmp.Or(ctx.Err(), err, s.padRows(in)); err != nil {
		return nil, err
	}
	s.fillMerged(merged)
	g, err := delimited.ReadRows(s.rows, opt)
	if len(uncalculated) > 0 {
		return g, reportUncalculated(g, err, uncalculated)
	}
	return g, err
}

// readRows reads the values as they are stored, in so many rows at the most.
func (s *sheet) readRows(ctx context.Context, limit int) error {
	rows, err := s.book.Rows(s.name)
	if err != nil {
		return source.Damaged(err)
	}
	for line := 1; err == nil && ctx.Err() == nil && len(s.rows) < limit && rows.Next(); line++ {
		var cells []string
		if cells, err = rows.Columns(); len(cells) > 0 {
			s.rows = append(s.rows, delimited.Row{Line: line, Cells: cells})
		}
	}
	if err := errors.Join(err, rows.Close()); err != nil {
		return source.Damaged(err)
	}
	return ctx.Err()
}

// padRows gives all rows the width of the longest.
func (s *sheet) padRows(in *source.Input) error {
	const (
		freeCells, paddingRatio = 1 << 22, 100 // Padding may make so many cells, and so many more for each stored one.
		cellBytes, rowBytes     = 26, 320      // These are the memory for finding the table.
	)
	width, cells := 0, 0
	for _, row := range s.rows {
		width = max(width, len(row.Cells))
		cells += len(row.Cells)
	}
	if width*len(s.rows) > paddingRatio*cells+freeCells {
		return fmt.Errorf("it has %d columns, but nearly all of its rows are far shorter; remove the stray cells", width)
	}
	if err := in.Reserve(float64((cellBytes*width + rowBytes) * len(s.rows))); err != nil {
		return err
	}
	for i, row := range s.rows {
		s.rows[i].Cells = append(s.rows[i].Cells, make([]string, width-len(row.Cells))...)
	}
	return nil
}

// fillMerged copies each merged cell, which is stored in its top left corner only, over its range.
// A cell that is alone in its row is a title, a heading or a footnote, and is not spread sideways.
func (s *sheet) fillMerged(ranges []excelize.MergeCell) {
	filled := make([]int, len(s.rows))
	for i, row := range s.rows {
		filled[i] = len(slices.DeleteFunc(slices.Clone(row.Cells), func(text string) bool { return text == "" }))
	}
	for _, merged := range ranges {
		left, top, _ := excelize.CellNameToCoordinates(merged.GetStartAxis()) // GetMergeCells has checked both.
		right, bottom, _ := excelize.CellNameToCoordinates(merged.GetEndAxis())
		first, found := slices.BinarySearchFunc(s.rows, top, func(row delimited.Row, line int) int { return cmp.Compare(row.Line, line) })
		if !found {
			continue
		}
		if filled[first] < 2 {
			right = left
		}
		for i := first; i < len(s.rows) && s.rows[i].Line <= bottom; i++ {
			for j := left - 1; j < min(right, len(s.rows[i].Cells)); j++ {
				s.rows[i].Cells[j] = s.rows[first].Cells[left-1]
			}
		}
	}
}
