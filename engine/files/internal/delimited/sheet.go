package delimited

import (
	"github.com/diffmap/diffmap/engine/files/internal/source"
	"github.com/diffmap/diffmap/engine/internal/grid"
	"github.com/diffmap/diffmap/engine/internal/vec"
)

// A Row is the cells of one row of a sheet.
type Row struct {
	Line  int // from 1
	Cells []string
}

// Numbers counts the cells that are numbers, with either decimal mark.
func (row Row) Numbers() int {
	r := record{cells: row.Cells}
	r.classify()
	return r.numbers
}

// ReadRows finds the table in the rows of a sheet, which all have the same number of cells.
func ReadRows(rows []Row, opt source.Request) (*grid.Grid, error) {
	records := vec.Map(rows, func(row Row) record { return record{line: row.Line, cells: row.Cells} })
	p, body, err := newPlan(records, 0, opt)
	if err != nil {
		return nil, err
	}
	cells := len(body) * len(body[0].cells)
	all := p.newPart(make([]float64, 0, cells), len(body), cells)
	for _, r := range body {
		all.addRecord(r)
	}
	if all.err != nil {
		return nil, all.err
	}
	return p.merge([]*part{all}, all.values)
}
