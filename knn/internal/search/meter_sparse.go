package search

import (
	"slices"

	"github.com/diffmap/diffmap/knn/points"
)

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
		isShared := zeroOrOne[OneIf(place > 0)] // too random for a branch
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
