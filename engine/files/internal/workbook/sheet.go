package workbook

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/diffmap/diffmap/engine/files/internal/delimited"
	"github.com/diffmap/diffmap/engine/files/internal/source"
	"github.com/diffmap/diffmap/engine/internal/grid"
	"github.com/diffmap/diffmap/engine/internal/vec"
)

// A sheet is the rows of a worksheet that have any cell.
type sheet struct {
	book *excelize.File
	name string
	rows []delimited.Row

	cells  []cell
	merged []string // ranges such as A1:C1
}

func (s *sheet) findRow(line int) (index int, found bool) {
	return slices.BinarySearchFunc(s.rows, line, func(row delimited.Row, line int) int { return cmp.Compare(row.Line, line) })
}

// readTable finds the table in the sheet. Calculating its formulas, if that is needed, takes treeBytes.
func (s *sheet) readTable(ctx context.Context, in *source.Input, treeBytes float64) (*grid.Grid, error) {
	lines, err := s.readRows(ctx, math.MaxInt, in.Reserve)
	if err != nil {
		return nil, err
	}
	if err := s.readTags(lines); err != nil {
		return nil, source.Damaged(err)
	}
	uncalculated := s.placeholders()
	if uncalculated != nil {
		if err := in.Reserve(treeBytes); err != nil {
			return nil, err
		}
		if s.calculate(ctx, uncalculated) {
			uncalculated = nil
		}
	}
	in.Decimal, err = s.interpret(in.Decimal)
	if err := cmp.Or(ctx.Err(), err, s.padRows(in)); err != nil {
		return nil, err
	}
	s.fillMerged()
	g, err := delimited.ReadRows(s.rows, in.Request)
	if uncalculated != nil {
		return g, reportUncalculated(g, err, uncalculated)
	}
	return g, err
}

// readRows reads the values as they are stored, in so many rows at the most, and returns the number of
// the last line. It tells reserve the memory of each row.
func (s *sheet) readRows(ctx context.Context, limit int, reserve func(bytes float64) error) (line int, err error) {
	const cellBytes = 16 + 32 // a string's header, and an element of s.cells
	rows, err := s.book.Rows(s.name)
	if err != nil {
		return 0, source.Damaged(err)
	}
	for len(s.rows) < limit && rows.Next() {
		line++
		cells, err := rows.Columns()
		if err != nil {
			return 0, source.Damaged(err)
		}
		size := cellBytes*cap(cells) + vec.SumOf(cells, func(cell string) int { return len(cell) })
		if err := cmp.Or(ctx.Err(), reserve(float64(size))); err != nil {
			return 0, err
		}
		if len(cells) > 0 {
			s.rows = append(s.rows, delimited.Row{Line: line, Cells: cells})
		}
	}
	return line, rows.Close()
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
func (s *sheet) fillMerged() {
	filled := vec.Map(s.rows, func(row delimited.Row) int {
		return vec.Count(row.Cells, func(text string) bool { return text != "" })
	})
	for _, merged := range s.merged {
		from, to, _ := strings.Cut(merged, ":")
		left, top, _ := excelize.CellNameToCoordinates(from) // A name that is none gives row −1.
		right, bottom, _ := excelize.CellNameToCoordinates(to)
		first, found := s.findRow(top)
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
