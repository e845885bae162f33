package diagnose

// Wide neighbourhoods may cut across the folds of a rolled sheet or the turns of a helix. This file
// tells when they do.
//
// A narrow graph follows the shape, so the number of its edges between a row and one end of the shape
// says how far along the row lies. A wider graph that keeps to the shape changes that depth by about
// as much on all edges of a row. One that cuts across also has edges that jump a whole turn. They are few, but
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
	if slices.Max(d) < jumpFactor*leastUsual { // In many dimensions no two rows are that many edges apart.
		return false
	}
	depth := make([]int32, len(k.Degree))
	for row, node := range k.Node {
		depth[node] = d[tableRow(row)]
	}
	g := &k.Graph
	eachChange := func(i int, use func(j int32, change int32, weight float64)) {
		for e := g.Start[i]; e < g.Start[i+1]; e++ {
			if j := g.Index[e]; depth[i] != offShape && depth[j] != offShape {
				use(j, max(depth[i]-depth[j], depth[j]-depth[i]), g.Weight[e])
			}
		}
	}
	// Edges are shorter where rows are dense, so each node has its own usual change: the median of its edges.
	usual, changes := make([]int32, len(depth)), []int32(nil)
	for i := range depth {
		changes = append(changes[:0], 0)
		eachChange(i, func(_, change int32, _ float64) { changes = append(changes, change) })
		slices.Sort(changes)
		usual[i] = max(1+changes[len(changes)/2], leastUsual)
	}
	var spreading, byJumps float64
	for i := range depth {
		eachChange(i, func(j, change int32, weight float64) {
			spread := weight * float64(change) * float64(change)
			spreading += spread
			if change >= jumpFactor*max(usual[i], usual[j]) {
				byJumps += spread
			}
		})
	}
	return byJumps > shortcutShare*spreading
}
