package scan

// This file measures the candidates of a boundMatrix.
//
// The queries of a block share most of their candidates. So each candidate is read once, and
// measured against all the lanes that want it, whose numbers stay in the cache.

import (
	"math/bits"

	"github.com/diffmap/diffmap/internal/parallel"
	"github.com/diffmap/diffmap/internal/simd"
	"github.com/diffmap/diffmap/knn/internal/search"
	"github.com/diffmap/diffmap/knn/points"
)

// A sharedRow is a candidate of some lanes of a block.
type sharedRow struct {
	row   int32
	lanes uint32
	start int     // of its numbers in the table's storage
	reach float64 // the squared distance within which it wants a query, or 0
}

// A blockMeter takes the same exact distances as a search.Meter, for a block of queries at once.
type blockMeter struct {
	request *search.Request
	numbers []float64 // of the queries, unscaled
	stride  int       // from one query's numbers to the next: whole cache lines

	limits       [block]float64 // the squared distance within which each lane wants a row
	dist2, parts [block]float64
	found        []search.Neighbor // the same room for each lane
	starts, ends [block]int        // of each lane's part of it
}

// start readies a meter for a request. It may have served an earlier one on the same table.
func (m *blockMeter) start(r *search.Request) {
	m.request = r
	if columns := r.Table.Width(); m.numbers == nil {
		m.stride = parallel.Chunks(columns, simd.Lanes) * simd.Lanes
		m.numbers = make([]float64, block*m.stride)
	}
}

// measure lists, for each query, those of its candidates that lie within its limit or their own reach.
func (m *blockMeter) measure(queries []int32, rows []sharedRow) {
	raw := m.request.Queries.Raw()
	for lane, query := range queries {
		simd.Widen(m.numbers[lane*m.stride:][:raw.Columns], raw.Data, raw.Row(int(query))*raw.Columns)
	}
	room := len(rows) | 1 // an odd number spreads the lists over the cache
	search.Resize(&m.found, block*room)
	for lane := range m.starts {
		m.starts[lane] = lane * room
	}
	m.ends = m.starts
	switch data := m.request.Table.Raw().Data.(type) {
	case []float64:
		measureRows(m, data, rows)
	case []float32:
		measureRows(m, data, rows)
	case []uint8:
		measureRows(m, data, rows)
	}
}

// list returns what measure has found for a lane.
func (m *blockMeter) list(lane int) []search.Neighbor {
	return m.found[m.starts[lane]:m.ends[lane]:m.ends[lane]]
}

func measureRows[T points.Element](m *blockMeter, data []T, rows []sharedRow) {
	columns, scale := m.request.Table.Width(), m.request.Table.Raw().Scale
	for i, r := range rows {
		y, next := data[r.start:][:columns], data[rows[min(i+simd.DistancesAhead, len(rows)-1)].start:]
		simd.BlockDistances(&m.dist2, r.lanes, m.numbers, m.stride, scale, y[:min(search.Stretch, columns)], next)
		for lo := search.Stretch; lo < columns; lo += search.Stretch {
			stretch := y[lo:min(lo+search.Stretch, columns)]
			simd.BlockDistances(&m.parts, r.lanes, m.numbers[lo:], m.stride, scale[min(lo, len(scale)):], stretch, next[lo:])
			for lane, part := range &m.parts {
				m.dist2[lane] += part
			}
		}
		m.keep(r)
	}
}

// keep adds a measured row to the lists of the lanes that want it.
func (m *blockMeter) keep(r sharedRow) {
	for lanes := r.lanes; lanes != 0; lanes &= lanes - 1 {
		lane := bits.TrailingZeros32(lanes) & (block - 1)
		dist2 := m.dist2[lane]
		m.found[m.ends[lane]] = search.Neighbor{Dist2: dist2, Row: r.row}
		m.ends[lane] += simd.OneIf(dist2 <= m.limits[lane]) | simd.OneIf(dist2 <= r.reach)
	}
}
