package kernel

// The search leaves out ties with much of a large table. This file removes two smaller kinds of tie
// through which the walk would jump just as freely. A row with one enormous cell is so far away that
// hundreds of rows from all over the table tie for its nearest. And in a small table, a row may tie
// with most of the others although each of those has nearer neighbours.

import (
	"slices"

	"github.com/diffmap/diffmap/engine/internal/search"
	"github.com/diffmap/diffmap/knn"
)

const (
	// remoteReaches is how many of its own reaches away a row must be for a tie to come from the
	// tolerance knn.Tie, and not from a lattice.
	remoteReaches = 1e6
	// remoteNeighborhoods is the multiple of N up to which such edges do no more harm than any outlier's.
	remoteNeighborhoods = 2
)

// remoteTies returns the other ends of such edges by node, while the graph still holds squared
// lengths. Under a global ε the user has said which distances count.
func (k *Kernel) remoteTies() map[int32][]int32 {
	g, reach2, most := &k.Graph, k.Reach2, remoteNeighborhoods*k.Rule.Neighbors
	if k.Rule.Separate() || most == 0 {
		return nil
	}
	ties := map[int32][]int32{}
	for i := range int32(len(g.Loop)) {
		if g.Start[i+1]-g.Start[i] <= most {
			continue
		}
		var remote, oneSided []int32
		for e := g.Start[i]; e < g.Start[i+1]; e++ {
			other, dist2 := g.Index[e], g.Weight[e]
			if dist2 > remoteReaches*remoteReaches*reach2[other] {
				remote = append(remote, other)
			}
			if dist2 > reach2[other]*knn.Tie && dist2*knn.Tie >= reach2[i] {
				oneSided = append(oneSided, other)
			}
		}
		switch {
		case len(remote) > most:
			ties[i] = remote
		case len(oneSided) > max(most, len(g.Loop)/2):
			ties[i] = oneSided
		}
	}
	return ties
}

// removeEdges sets the weight of the edges from some nodes to others to 0, in both directions. It
// leaves in ends only the nodes that then lack neighbours of their own.
func (k *Kernel) removeEdges(ends map[int32][]int32) {
	g := &k.Graph
	remove := func(i, j int32) {
		at, _ := slices.BinarySearch(g.Index[g.Start[i]:g.Start[i+1]], j)
		g.Weight[g.Start[i]+at] = 0
	}
	for i, others := range ends {
		for _, j := range others {
			remove(i, j)
			remove(j, i)
		}
		if 1+g.Start[i+1]-g.Start[i]-len(others) >= search.FirstNeighbors {
			delete(ends, i)
		}
	}
}
