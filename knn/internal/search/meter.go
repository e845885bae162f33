package search

import (
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/internal/simd"
	"github.com/diffmap/diffmap/knn/points"
)

// Stretch is the number of columns that are summed before they are added to a squared distance.
// That order lets a search measure many long rows stretch by stretch, and get the same bits.
const Stretch = 1024

// A Meter takes exact squared distances, Σ (scale·(x − y))², from queries to the rows of a table,
// with the table's scale. It serves one goroutine.
type Meter struct {
	table   *points.Points
	queries *points.Points // unscaled, since numbers are subtracted before they are scaled
	x       []float64
	sparse  *sparseMeter // in place of x, if the table is sparse
	starts  []int        // of the rows being measured, in the table's storage
	parts   []float64    // their squared distances in one stretch
}

// NewMeter returns a Meter from the rows of queries to those of table, which may be the same.
func NewMeter(table, queries *points.Points) *Meter {
	m := &Meter{table: table, queries: queries.Scaled(nil)}
	if table.IsSparse() {
		m.sparse = newSparseMeter(table, m.queries)
	} else {
		m.x = make([]float64, table.Width())
	}
	return m
}

// Measure sets the squared distance of each listed row from a query.
func (m *Meter) Measure(query int, list []Neighbor) {
	if m.sparse != nil {
		m.sparse.measure(query, list)
		return
	}
	m.queries.Row(m.x, query)
	for lo := 0; lo < len(m.x); lo += Stretch {
		m.addStretch(m.x[lo:min(lo+Stretch, len(m.x))], lo, list)
	}
}

// MeasureStretch does the part of Measure for the Stretch columns from lo on. Parts go in order.
// Table and queries must be dense.
func (m *Meter) MeasureStretch(query, lo int, list []Neighbor) {
	x := m.x[:min(Stretch, len(m.x)-lo)]
	simd.Widen(x, m.queries.Raw().Data, m.queries.Raw().Row(query)*len(m.x)+lo)
	m.addStretch(x, lo, list)
}

// addStretch continues the distances with the columns from lo on, for which x has the numbers.
func (m *Meter) addStretch(x []float64, lo int, list []Neighbor) {
	p := m.table
	m.starts = m.starts[:0]
	for _, n := range list {
		if uint(n.Row) >= uint(p.Len()) { // the kernel would read past the table
			panic(mat.ErrRowAccess)
		}
		m.starts = append(m.starts, p.Raw().Row(int(n.Row))*p.Width()+lo)
	}
	m.starts = append(m.starts, make([]int, simd.DistancesAhead)...)
	m.parts = slices.Grow(m.parts[:0], len(list))[:len(list)]
	scale := p.Raw().Scale
	scale = scale[min(lo, len(scale)):]
	switch data := p.Raw().Data.(type) {
	case []float64:
		simd.Distances(m.parts, x, scale, data, m.starts)
	case []float32:
		simd.Distances(m.parts, x, scale, data, m.starts)
	case []uint8:
		simd.Distances(m.parts, x, scale, data, m.starts)
	}
	for i, part := range m.parts {
		if lo > 0 {
			part += list[i].Dist2
		}
		list[i].Dist2 = part
	}
}
