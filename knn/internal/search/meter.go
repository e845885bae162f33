package search

import (
	"cmp"
	"context"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/internal/parallel"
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

// MeasureAll passes all rows of a table to use, run by run and in parallel, with their squared distances
// from the first query. It returns the error of the first run that has one.
func MeasureAll(ctx context.Context, table, queries *points.Points, threads int, use func(rows []Neighbor) error) error {
	meters := parallel.PerWorker(threads, func(int) *Meter { return NewMeter(table, queries) })
	chunk := parallel.ChunkRows(max(1, table.Entries()/max(1, table.Len())))
	faults, err := parallel.Map(ctx, threads, table.Len(), chunk, func(worker, lo, hi int) error {
		rows := make([]Neighbor, hi-lo)
		for i := range rows {
			rows[i].Row = int32(lo + i)
		}
		meters(worker).Measure(0, rows)
		return use(rows)
	})
	return cmp.Or(err, cmp.Or(faults...))
}

// A sparseMeter is the Meter of a sparse table. A squared distance has three parts: over the columns
// that both rows store, and over those that only the one or the other does. Each part is summed in
// the order of its columns, and the last two are added first, so a pair gives the same bits both ways
// round. Unlike a merge of the two rows, this has no step that waits for the one before.
type sparseMeter struct {
	table   *points.Points
	rows    *points.Reader // of the table's unscaled entries
	queries *points.Reader

	// These know the query's entries by their place from 1. Place 0 stands for all other columns.
	placeOf []int32   // by column
	x       []float64 // its unscaled numbers
	squares []float64 // its scaled squares
	unmet   []float64 // those of them whose column the other row lacks

	fetched int32 // keeps the compiler from dropping the reads of fetch
}

func newSparseMeter(table, queries *points.Points) *sparseMeter {
	return &sparseMeter{table: table, rows: table.Scaled(nil).NewReader(), queries: queries.NewReader(), placeOf: make([]int32, table.Width())}
}

func (m *sparseMeter) measure(query int, list []Neighbor) {
	const together = 32 // rows that are fetched at once
	columns, values := m.queries.Entries(query)
	m.x = append(append(m.x[:0], 0), values...)
	m.squares = append(m.squares[:0], 0)
	for e, j := range columns {
		m.placeOf[j] = int32(e + 1)
		m.squares = append(m.squares, scaledSquare(values[e], m.table.Raw().Scale, j))
	}
	for part := range slices.Chunk(list, together) {
		m.fetch(part)
		for i := range part {
			part[i].Dist2 = m.distance(m.rows.Entries(int(part[i].Row)))
		}
	}
	for _, j := range columns {
		m.placeOf[j] = 0
	}
}

// fetch reads the ends of the listed rows, which brings short ones into the cache. These reads wait
// for the memory together, where those of distance would wait in turn.
func (m *sparseMeter) fetch(list []Neighbor) {
	_, inPlace := m.table.Raw().Data.([]float64) // so that Entries copies nothing
	var sum int32
	for _, n := range list {
		columns := m.rows.Columns(int(n.Row))
		last := len(columns) - 1
		if last < 0 {
			continue
		}
		sum += columns[0] + columns[last]
		if inPlace {
			_, values := m.rows.Entries(int(n.Row))
			sum += int32(values[0] + values[last/2] + values[last])
		}
	}
	m.fetched = sum
}

// distance returns the squared distance from the query to the row with the given entries.
func (m *sparseMeter) distance(columns []int32, y []float64) float64 {
	m.unmet = append(m.unmet[:0], m.squares...)
	placeOf, x, unmet, scale := m.placeOf, m.x, m.unmet, m.table.Raw().Scale
	var shared, onlyRow, onlyQuery float64
	for e, j := range columns {
		place := placeOf[j]
		square := scaledSquare(x[place]-y[e], scale, j)
		isShared := zeroOrOne[simd.OneIf(place > 0)] // too random for a branch
		shared += square * isShared
		onlyRow += square * (1 - isShared)
		unmet[place] = 0
	}
	for _, square := range unmet {
		onlyQuery += square
	}
	return shared + (onlyRow + onlyQuery)
}

// scaledSquare returns (scale[j]·difference)². scale may be nil.
func scaledSquare(difference float64, scale []float64, j int32) float64 {
	if scale != nil {
		difference *= scale[j]
	}
	return float64(difference * difference) // the conversion keeps any CPU from fusing this with a sum
}

var zeroOrOne = [2]float64{0, 1}
