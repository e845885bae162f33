package harmonics

import (
	"gonum.org/v1/gonum/floats"

	"github.com/diffmap/diffmap/internal/dense"
	"github.com/diffmap/diffmap/knn/points"
)

// centers hold some points in the form in which distances to all of them are one matrix product:
// |x − c|² = |x|² − 2·x·c + |c|².
type centers struct {
	origin  []float64    // is taken from dense rows, so that a large offset does not cancel
	columns dense.Matrix // a column for each centre
	squares []float64    // |c|²
}

// newCenters makes centres of the first count rows of p.
func newCenters(p *points.Points, count int) *centers {
	c := &centers{origin: make([]float64, p.Width()), columns: dense.New(p.Width(), count), squares: make([]float64, count)}
	if !p.IsSparse() {
		p.Row(c.origin, 0)
	}
	row := make([]float64, p.Width())
	for i := range count {
		floats.Sub(p.Row(row, i), c.origin)
		c.squares[i] = dense.Dot(row, row)
		for j, x := range row {
			c.columns.Row(j)[i] = x
		}
	}
	return c
}

func (c *centers) count() int { return len(c.squares) }

// measure fills the rows of dist2, which hold zeros, with the squared distances to the centres from the rows of p from first on.
func (c *centers) measure(dist2 dense.Matrix, p *points.Points, first int) {
	squares := make([]float64, dist2.Rows)
	if p.IsSparse() && dense.Dot(c.origin, c.origin) == 0 {
		reader := p.NewReader()
		for i := range squares {
			columns, values := reader.Entries(first + i)
			squares[i] = dense.Dot(values, values)
			for e, j := range columns {
				dense.Axpy(-2*values[e], c.columns.Row(int(j)), dist2.Row(i))
			}
		}
	} else {
		rows := dense.New(dist2.Rows, p.Width())
		for i := range squares {
			row := p.Row(rows.Row(i), first+i)
			floats.Sub(row, c.origin)
			squares[i] = dense.Dot(row, row)
		}
		dense.AddMul(dist2, -2, rows, c.columns)
	}
	for i, square := range squares {
		row := dist2.Row(i)
		for k := range row {
			row[k] = max(row[k]+square+c.squares[k], 0)
		}
	}
}
