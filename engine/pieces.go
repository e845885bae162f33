package engine

import (
	"context"
	"fmt"
	"slices"

	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/internal/words"
)

// A bridge joins two pieces of the graph at their closest pair of distinct points.
type bridge struct {
	I      int32   `json:"i"`
	J      int32   `json:"j"`
	Weight float64 `json:"weight"` // between one row of each
}

// partition returns the piece of each node. Pieces are numbered by their input rows: most first,
// and of equal pieces the one with the earliest row.
func (w *Walk) partition() []int32 {
	piece, count := w.Kernel.Pieces(w.Degree)
	if count == 1 {
		return piece
	}
	number, _ := vec.BySize(len(w.Node), count, func(row int) int { return int(piece[w.Node[row]]) })
	for node, p := range piece {
		piece[node] = int32(number[p])
	}
	return piece
}

func (m *Map) pieceCount() int { return int(slices.Max(m.piece)) + 1 }

// countedRows returns the number of rows as the kernel counts them.
func (m *Map) countedRows() int {
	if m.walk.separate {
		return len(m.walk.Node)
	}
	return len(m.walk.Degree)
}

// smallPiece describes the smallest piece if it holds under 1% of the rows, and is otherwise "".
func (m *Map) smallPiece() string {
	rows := make([]float64, m.pieceCount())
	for node, p := range m.piece {
		rows[p] += m.walk.count(node)
	}
	if smallest := slices.Min(rows); 100*smallest < float64(m.countedRows()) {
		return fmt.Sprintf("a piece of %s was cut off", words.Count(int(smallest), "row"))
	}
	return ""
}

// bridge joins the pieces of m along their minimum spanning tree.
func (s *Space) bridge(ctx context.Context, m *Map) error {
	if m.pieceCount() == 1 {
		return nil
	}
	if err := s.buildIndex(ctx); err != nil {
		return err
	}
	defer stopwatch(&m.seconds.Graph)()
	w := m.walk
	node := func(point int32) int32 { return w.Node[s.first[point]] }
	piece := make([]int32, len(s.first))
	for point := range piece {
		piece[point] = m.piece[node(int32(point))]
	}
	edges, err := s.index.Bridges(ctx, piece)
	if err != nil {
		return s.explainSize(err)
	}
	var entries []entry
	for _, edge := range edges {
		b := bridge{edge.I, edge.J, m.rule.bridge(m.reach2[edge.I], m.reach2[edge.J])}
		i, j := node(b.I), node(b.J)
		weight := b.Weight * (w.count(int(i)) * w.count(int(j)))
		m.bridges, entries = append(m.bridges, b), append(entries, entry{i, j, weight}, entry{j, i, weight})
	}
	w.insert(entries)
	return w.sumDegrees(ctx)
}

// An entry is a weight in a row and a column of the kernel.
type entry struct {
	row, column int32
	weight      float64
}

// insert adds entries to the kernel, keeping each row's columns in order.
func (w *Walk) insert(entries []entry) {
	slices.SortFunc(entries, entry.compare)
	k := &w.Kernel
	size := len(k.Index) + len(entries)
	start, index, weight := make([]int, 1, len(k.Start)), make([]int32, 0, size), make([]float64, 0, size)
	for i := range k.Loop {
		index = append(index, k.Index[k.Start[i]:k.Start[i+1]]...)
		weight = append(weight, k.Weight[k.Start[i]:k.Start[i+1]]...)
		for ; len(entries) > 0 && int(entries[0].row) == i; entries = entries[1:] {
			at, found := slices.BinarySearch(index[start[i]:], entries[0].column)
			if at += start[i]; !found {
				index, weight = slices.Insert(index, at, entries[0].column), slices.Insert(weight, at, 0)
			}
			weight[at] += entries[0].weight
		}
		start = append(start, len(index))
	}
	k.Start, k.Index, k.Weight = start, index, weight
}

// Pieces returns the piece of the graph that each row lay in before any bridging. Pieces are
// numbered from 0, largest first.
func (m *Map) Pieces() []int {
	pieces := make([]int, len(m.walk.Node))
	for row, node := range m.walk.Node {
		pieces[row] = int(m.piece[node])
	}
	return pieces
}

// WalkWithoutBridges returns the walk that never leaves the piece it starts in.
func (m *Map) WalkWithoutBridges(ctx context.Context) (*Walk, error) {
	if m.pieceCount() == 1 {
		return m.walk, nil
	}
	w := *m.walk
	k := &w.Kernel
	k.Weight, k.Loop = slices.Clone(k.Weight), slices.Clone(k.Loop)
	for i, p := range m.piece {
		for e := k.Start[i]; e < k.Start[i+1]; e++ {
			if m.piece[k.Index[e]] != p {
				k.Weight[e] = 0
			}
		}
	}
	return &w, w.sumDegrees(ctx)
}
