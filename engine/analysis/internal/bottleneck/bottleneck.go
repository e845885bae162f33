// Package bottleneck finds the groups of nodes that bottlenecks separate in a weighted graph.
//
// A convex cloud of points has no bottleneck, in any dimension: a cut through it is at least as heavy as
// the widest cut through the narrower of its two sides. So two groups are separate if the cut between
// them is much lighter than that, and lighter than chance would make it (neck.go). They are also
// separate if a valley of the density lies between them, which a kNN graph hides (valleys.go).
//
// [Find] first cuts the graph into too many parts (louvain.go), and measures the width of each
// (width.go). It then joins two groups at a time, those with a bottleneck between them last. A joined
// group is as wide as the heaviest cut within it, so a chain of small parts cannot lead from one wide
// group through a bottleneck into another.
package bottleneck

import (
	"context"
	"maps"
	"slices"

	"github.com/diffmap/diffmap/engine/analysis/internal/queue"
	"github.com/diffmap/diffmap/engine/analysis/internal/subgraph"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/lanczos/laplacian"
)

// votes is how often the nodes on the borders of groups may change sides.
const votes = 5

// A Graph is a weighted graph whose nodes stand for rows. It must have a Loop, which does not count.
type Graph struct {
	laplacian.Graph
	Rows []float64 // by node: its number of copies, which is how much evidence it gives
	Mass []float64 // by node: the weight of those rows, where the mean row has 1

	// Reach is each node's distance to the last of its Neighbors, in data of the given intrinsic
	// Dimension. It is nil unless the graph is a kNN graph.
	Reach     []float64
	Neighbors int
	Dimension float64
}

// A Hierarchy is the order in which the parts of a graph join into its connected components.
type Hierarchy struct {
	Groups     int  // the number that bottlenecks separate
	Clear      bool // whether all those bottlenecks are far below the threshold, so that the number is no accident
	Components int  // the number left when all that touch are joined

	graph    Graph
	smallest float64 // the fewest rows that make a group
	part     []int32 // by node
	joins    []pair
}

// A pair is two groups, each named by one of its parts. Joined, they go by the first name.
type pair struct{ a, b int32 }

// A group is one or more parts.
type group struct {
	rows      float64
	volume    float64       // the sum of its nodes' volumes
	width     cut           // the heaviest cut through it
	narrowest float64       // the least share of the expected weight among the cuts that were joined in it
	basin     int32         // of the density
	cuts      map[int32]cut // to each group that it touches
}

// Find returns a hierarchy of g that can be cut into as many as count groups.
func Find(ctx context.Context, g Graph, count, threads int) (*Hierarchy, error) {
	h := &Hierarchy{graph: g, smallest: SmallestGroup(vec.Sum(g.Rows)), part: make([]int32, len(g.Rows))}
	volume, basin := g.volumes(), g.basins()
	parts, err := h.findParts(ctx, volume, basin, count, threads)
	if err != nil {
		return nil, err
	}
	groups := make([]group, len(parts))
	for p, found := range parts {
		groups[p] = group{width: found.width, narrowest: 1, basin: basin[found.nodes[0]], cuts: map[int32]cut{}}
		for _, node := range found.nodes {
			h.part[node] = int32(p)
			groups[p].rows += g.Rows[node]
			groups[p].volume += volume[node]
			if g.Rows[node] >= h.smallest {
				groups[p].width = groups[p].width.atLeast(g.throughCopies(node))
			}
		}
	}
	for node, a := range h.part {
		others, weights := subgraph.Edges(&g.Graph, int32(node))
		for e, other := range others {
			if b := h.part[other]; a < b && weights[e] > 0 {
				groups[a].cuts[b] = groups[a].cuts[b].plus(g.edge(int32(node), other, weights[e]))
				groups[b].cuts[a] = groups[a].cuts[b]
			}
		}
	}
	h.joinAll(ctx, groups)
	return h, ctx.Err()
}

// volumes returns the sum of each node's edges. Copies have no edges among themselves, so a node that
// has few to others gets the mean volume of a row for each of its copies but the first.
func (g Graph) volumes() []float64 {
	volume := make([]float64, len(g.Rows))
	for node := range volume {
		_, weights := subgraph.Edges(&g.Graph, int32(node))
		volume[node] = vec.Sum(weights)
	}
	perRow := vec.Sum(volume) / vec.Sum(g.Mass)
	for node, rows := range g.Rows {
		volume[node] = max(volume[node], perRow*g.Mass[node]*(rows-1)/rows)
	}
	return volume
}

// joinAll joins groups by their priority, and counts those that are left at the first bottleneck.
func (h *Hierarchy) joinAll(ctx context.Context, groups []group) {
	var waiting queue.Queue[pair]
	priority := func(p pair) float64 { return h.priority(&groups[p.a], &groups[p.b], groups[p.a].cuts[p.b]) }
	offer := func(a int32) {
		for _, b := range slices.Sorted(maps.Keys(groups[a].cuts)) {
			waiting.Push(pair{a, b}, priority(pair{a, b}))
		}
	}
	for a := range groups {
		offer(int32(a))
	}
	h.Components, h.Clear = len(groups), true
	for waiting.Len() > 0 && ctx.Err() == nil {
		p, offered := waiting.Pop()
		if _, touch := groups[p.a].cuts[p.b]; !touch || offered != priority(p) {
			continue // One of the two has changed since the offer.
		}
		if offered < 0 {
			h.Groups = max(h.Groups, h.Components)
			h.Clear = h.Clear && h.openness(&groups[p.a], &groups[p.b], groups[p.a].cuts[p.b]) < narrow*narrow
		}
		h.join(groups, p)
		offer(p.a)
		h.joins = append(h.joins, p)
		h.Components--
	}
	h.Groups = max(h.Groups, h.Components)
}

// join makes the second group of a pair part of the first.
func (h *Hierarchy) join(groups []group, p pair) {
	a, b := &groups[p.a], &groups[p.b]
	a.narrowest = min(a.narrowest, b.narrowest)
	if min(a.rows, b.rows) >= h.smallest {
		a.narrowest = min(a.narrowest, a.cuts[p.b].weight/expectedCut(a, b).weight)
	}
	if b.rows > a.rows {
		a.basin = b.basin
	}
	a.rows += b.rows
	a.volume += b.volume
	a.width = a.width.atLeast(b.width).atLeast(a.cuts[p.b])
	for other, between := range b.cuts {
		delete(groups[other].cuts, p.b)
		if other != p.a {
			a.cuts[other] = a.cuts[other].plus(between)
			groups[other].cuts[p.a] = a.cuts[other]
		}
	}
	b.cuts = nil
}

// Cut returns the group of each node when count groups are left, which must be at least Components.
func (h *Hierarchy) Cut(count int) []int32 {
	parts := h.Components + len(h.joins)
	name := vec.Sequence[int32](0, parts)
	for _, p := range slices.Backward(h.joins[:parts-count]) {
		name[p.b] = name[p.a]
	}
	group, _ := renumber(vec.Pick(name, h.part))
	h.vote(group, count)
	return group
}

// vote moves each node to the group that holds most of its edges. Modularity draws the border of a
// small community too far into a large one, and this draws it back. A group keeps its last few
// nodes, and a node with enough copies to be a group stays where it is.
func (h *Hierarchy) vote(group []int32, count int) {
	sizes, links := vec.Tally(group, count), subgraph.NewTally(count)
	for range votes {
		for node, home := range group {
			links.AddEdges(&h.graph.Graph, int32(node), group)
			if len(links.Groups) > 0 && float64(sizes[home]) > h.smallest && h.graph.Rows[node] < h.smallest {
				group[node] = links.Heaviest()
				sizes[home]--
				sizes[group[node]]++
			}
			links.Clear()
		}
	}
}
