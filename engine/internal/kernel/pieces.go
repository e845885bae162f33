package kernel

import (
	"cmp"
	"context"
	"slices"

	"github.com/diffmap/diffmap/engine/internal/search"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/lanczos/laplacian"
)

// A Bridge joins two pieces of the graph at their closest pair of nodes.
type Bridge struct {
	I      int32   `json:"i"`
	J      int32   `json:"j"`
	Weight float64 `json:"weight"` // between one row of each
}

// findPieces sets Piece. tied marks the nodes whose neighbours end at a tie with much of the table.
func (k *Kernel) findPieces(tied func(node int) bool) error {
	k.Piece, _ = k.Graph.Pieces(k.Degree)
	k.NumberPieces(tied)
	if stranded := len(k.Piece) - len(k.MappedNodes()); 2*stranded >= len(k.Piece) {
		return notice.Refusef(search.TooManyTies, "too many ties: %d of %d distinct rows are equally far from much of the table, and so have no neighbours. "+
			"Add a column that tells them apart, or try {pca} or another {metric}", stranded, len(k.Piece))
	}
	return nil
}

// MappedNodes returns the nodes that are not stranded, ascending.
func (k *Kernel) MappedNodes() []int32 {
	return vec.Where[int32](len(k.Piece), func(node int) bool { return !k.Stranded(node) })
}

// Subgraph returns K between some ascending nodes, which it numbers from 0.
func (k *Kernel) Subgraph(nodes []int32) *laplacian.Graph {
	g := &k.Graph
	if len(nodes) == len(g.Loop) {
		return g
	}
	place := slices.Repeat([]int32{-1}, len(g.Loop))
	for at, node := range nodes {
		place[node] = int32(at)
	}
	sub := &laplacian.Graph{Start: []int{0}}
	for _, node := range nodes {
		for e := g.Start[node]; e < g.Start[node+1]; e++ {
			if other := place[g.Index[e]]; other >= 0 {
				sub.Index, sub.Weight = append(sub.Index, other), append(sub.Weight, g.Weight[e])
			}
		}
		sub.Start, sub.Loop = append(sub.Start, len(sub.Index)), append(sub.Loop, g.Loop[node])
	}
	return sub
}

// Connected returns the connected piece of each of the MappedNodes, with the bridges in place.
func (k *Kernel) Connected(mapped []int32) []int32 {
	nodes := k.Nodes
	if len(k.Bridges) > 0 {
		nodes.Piece, _ = k.Graph.Pieces(k.Degree)
		nodes.NumberPieces(k.Stranded)
	}
	return vec.Pick(nodes.Piece, mapped)
}

// Bridged returns the kernel with its pieces joined along their minimum spanning tree. The searcher
// is that of the kernel's rows.
func (k *Kernel) Bridged(ctx context.Context, searcher *search.Searcher) (*Kernel, error) {
	if k.MappedPieces == 1 {
		return k, nil
	}
	nodeOf := vec.Pick(k.Node, searcher.Rows.First) // by distinct point
	// Stranded points pass for a node of the largest piece, which needs no bridge to them.
	inLargest := nodeOf[slices.IndexFunc(nodeOf, func(node int32) bool { return k.Piece[node] == 0 })]
	for point, node := range nodeOf {
		if k.Stranded(int(node)) {
			nodeOf[point] = inLargest
		}
	}
	edges, err := searcher.Bridges(ctx, vec.Pick(k.Piece, nodeOf))
	if err != nil {
		return nil, err
	}
	bridged := *k
	var entries []entry
	for _, edge := range edges {
		i, j := nodeOf[edge.I], nodeOf[edge.J]
		b := Bridge{I: i, J: j, Weight: k.Rule.bridgeWeight(k.Reach2[i], k.Reach2[j])}
		bridged.Bridges = append(bridged.Bridges, b)
		weight := b.Weight * (k.Weight(int(i)) * k.Weight(int(j)))
		entries = append(entries, entry{i, j, weight}, entry{j, i, weight})
	}
	bridged.Graph = withEntries(k.Graph, entries)
	return &bridged, bridged.SumDegrees(ctx)
}

// WithoutBridges returns the kernel whose walk never leaves the piece that it starts in.
func (k *Kernel) WithoutBridges(ctx context.Context) (*Kernel, error) {
	if k.PieceCount() == 1 {
		return k, nil
	}
	cut := *k
	cut.Bridges = nil
	g := &cut.Graph
	g.Weight, g.Loop = slices.Clone(g.Weight), slices.Clone(g.Loop)
	for i, p := range k.Piece {
		for e := g.Start[i]; e < g.Start[i+1]; e++ {
			if k.Piece[g.Index[e]] != p {
				g.Weight[e] = 0
			}
		}
	}
	return &cut, cut.SumDegrees(ctx)
}

// An entry is a weight in a row and a column of the kernel.
type entry struct {
	row, column int32
	weight      float64
}

func (a entry) compare(b entry) int {
	return cmp.Or(cmp.Compare(a.row, b.row), cmp.Compare(a.column, b.column))
}

// withEntries returns a copy of g with some entries added, and each row's columns still in order.
func withEntries(g laplacian.Graph, entries []entry) laplacian.Graph {
	slices.SortFunc(entries, entry.compare)
	size := len(g.Index) + len(entries)
	start, index, weight := make([]int, 1, len(g.Start)), make([]int32, 0, size), make([]float64, 0, size)
	for i := range g.Loop {
		index = append(index, g.Index[g.Start[i]:g.Start[i+1]]...)
		weight = append(weight, g.Weight[g.Start[i]:g.Start[i+1]]...)
		for ; len(entries) > 0 && int(entries[0].row) == i; entries = entries[1:] {
			at, found := slices.BinarySearch(index[start[i]:], entries[0].column)
			at += start[i]
			if !found {
				index, weight = slices.Insert(index, at, entries[0].column), slices.Insert(weight, at, 0)
			}
			weight[at] += entries[0].weight
		}
		start = append(start, len(index))
	}
	return laplacian.Graph{Start: start, Index: index, Weight: weight, Loop: slices.Clone(g.Loop)}
}
