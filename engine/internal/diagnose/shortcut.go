package diagnose

// Wide neighbourhoods may cut across the folds of a rolled sheet or the turns of a helix. This file
// tells when they do.
//
// A narrow graph follows the shape, so the number of its edges between a row and one end of the shape
// says how far along the row lies. A wider graph that keeps to the shape changes that depth by about
// as much on every edge. One that cuts across also has edges that jump a whole turn. They are few, but
// a walk spreads with the square of its steps, so they can decide the map.

import (
	"slices"

	"github.com/diffmap/diffmap/engine/internal/kernel"
)

const (
	// jumpFactor is how many times the usual change of depth makes a jump.
	jumpFactor = 5
	// shortcutShare is the share of the walk's spreading from which jumps bend the map. Rolls with up
	// to 0.07 keep their order, and those with 0.4 lose some of it. V-Dem has none.
	shortcutShare = 0.2
	// leastUsual is the least that the usual change is taken to be. Any wider graph has edges of two steps.
	leastUsual = 2
	// offShape is the depth of a row outside the largest piece.
	offShape = -1
)

// Depths says how far along the largest connected component of a narrow graph each input row lies.
type Depths []int32

// MeasureDepths returns the depths on a narrow kernel, whose rows are some of so many. tableRow gives
// the input row of each of the kernel's.
func MeasureDepths(k *kernel.Kernel, tableRow func(row int) int, rows int) Depths {
	// The node that is farthest from any other lies at an end.
	fromAnywhere := hops(k, int32(slices.Index(k.Piece, 0)))
	fromEnd := hops(k, int32(slices.Index(fromAnywhere, slices.Max(fromAnywhere))))
	depths := slices.Repeat(Depths{offShape}, rows)
	for row, node := range k.Node {
		depths[tableRow(row)] = fromEnd[node]
	}
	return depths
}

// hops returns the fewest edges from a node to each other one in its piece, by breadth-first search.
func hops(k *kernel.Kernel, start int32) []int32 {
	g, depth := &k.Graph, slices.Repeat([]int32{offShape}, len(k.Degree))
	depth[start] = 0
	queue := append(make([]int32, 0, len(depth)), start)
	for next := 0; next < len(queue); next++ {
		i := queue[next]
		for e := g.Start[i]; e < g.Start[i+1]; e++ {
			if j := g.Index[e]; depth[j] == offShape && g.Weight[e] > 0 && k.Piece[j] == k.Piece[start] {
				depth[j] = depth[i] + 1
				queue = append(queue, j)
			}
		}
	}
	return depth
}

// CutAcrossBy reports whether a wider kernel short-circuits the shape. tableRow gives the input row
// of each of the kernel's.
func (d Depths) CutAcrossBy(k *kernel.Kernel, tableRow func(row int) int) bool {
	depth := make([]int32, len(k.Degree))
	for row, node := range k.Node {
		depth[node] = d[tableRow(row)]
	}
	g, total := &k.Graph, 0.0
	weights := make([]float64, slices.Max(d)+1) // of the edges, by their change of depth
	for i, from := range depth {
		for e := g.Start[i]; e < g.Start[i+1]; e++ {
			if to := depth[g.Index[e]]; from != offShape && to != offShape {
				weights[max(from-to, to-from)] += g.Weight[e]
				total += g.Weight[e]
			}
		}
	}
	usual, below := 0, 0.0 // The usual change is the first above the median.
	for ; below < total/2; usual++ {
		below += weights[usual]
	}
	var spreading, byJumps float64
	for change, weight := range weights {
		spreading += weight * float64(change*change)
		if change >= jumpFactor*max(usual, leastUsual) {
			byJumps += weight * float64(change*change)
		}
	}
	return byJumps > shortcutShare*spreading
}
