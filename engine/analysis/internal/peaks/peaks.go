// Package peaks finds the local maxima of a function on the nodes of a graph, and the saddles between
// them, by zero-dimensional persistence: see Chazal et al., "Persistence-based clustering in Riemannian
// manifolds" (J. ACM 60, 2013). The tips of a pseudotime and the modes of a density are such peaks.
package peaks

import (
	"math"
	"slices"

	"github.com/diffmap/diffmap/engine/analysis/internal/subgraph"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/internal/disjoint"
	"github.com/diffmap/diffmap/internal/radix"
	"github.com/diffmap/diffmap/lanczos/laplacian"
)

// Basins visits the nodes from the highest to the lowest, and keeps them in sets whose roots are their
// peaks. Wherever a node links two sets, they are joined if merge allows it. A node starts as a set
// of its own, and first meets that of the higher neighbour with the heaviest edge. Nodes whose height
// is NaN take no part.
func Basins(g *laplacian.Graph, height []float64, merge func(lowerPeak, higherPeak, saddle int32) bool) disjoint.Sets {
	nodes := vec.Where[int32](len(height), func(node int) bool { return !math.IsNaN(height[node]) })
	ascending := vec.Pick(nodes, new(radix.Sorter).Order(vec.Pick(height, nodes)))
	basins, rank := disjoint.New(len(height)), make([]int, len(height)) // The rank is 0 until a node is visited.
	meet := func(node, other int32) {
		higher, lower := basins.Root(other), basins.Root(node)
		if higher == lower {
			return
		}
		if rank[lower] > rank[higher] {
			higher, lower = lower, higher
		}
		if merge(lower, higher, node) {
			basins.Join(lower, higher)
		}
	}
	for i, node := range slices.Backward(ascending) {
		rank[node] = 1 + i
		others, weights := subgraph.Edges(g, node)
		nearest, heaviest := node, 0.0
		for e, other := range others {
			if rank[other] > 0 && weights[e] > heaviest {
				nearest, heaviest = other, weights[e]
			}
		}
		meet(node, nearest)
		for e, other := range others {
			if rank[other] > 0 && weights[e] > 0 {
				meet(node, other)
			}
		}
	}
	return basins
}
