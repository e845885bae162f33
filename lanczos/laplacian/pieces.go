package laplacian

import (
	"github.com/diffmap/diffmap/internal/disjoint"
	"github.com/diffmap/diffmap/internal/radix"
)

// Pieces returns the connected component (piece) of each node, given the result of Degrees. An edge below
// 2^−53 of both its ends' degrees is lost in rounding, and joins nothing. Pieces are numbered by
// falling sum of degrees, and then by their first nodes.
func (g *Graph) Pieces(degree []float64) (piece []int32, count int) {
	piece = g.unionFind(degree)
	var minusVolumes []float64     // so that the greatest sorts first
	for i, parent := range piece { // a parent comes before its child, and so has its number already
		if int(parent) == i {
			piece[i] = int32(len(minusVolumes))
			minusVolumes = append(minusVolumes, 0)
		} else {
			piece[i] = piece[parent]
		}
		minusVolumes[piece[i]] -= degree[i]
	}
	rank := make([]int32, len(minusVolumes))
	for position, p := range new(radix.Sorter).Order(minusVolumes) {
		rank[p] = int32(position)
	}
	for i, p := range piece {
		piece[i] = rank[p]
	}
	return piece, len(minusVolumes)
}

// unionFind returns each node's parent in a forest with one tree for each piece. A root is its own
// parent, and no node comes before its parent.
func (g *Graph) unionFind(degree []float64) []int32 {
	parent := disjoint.New(g.nodes())
	for i := range parent {
		root := parent.Root(int32(i))
		neighbors, weights := g.row(i)
		for e, j := range neighbors {
			if parent[j] == root || weights[e]*0x1p53 < min(degree[i], degree[j]) {
				continue
			}
			other := parent.Root(j)
			parent[max(root, other)] = min(root, other)
			root = min(root, other)
			parent[j] = root
		}
	}
	return parent
}
