package bottleneck

// This file cuts a graph into parts, and measures how wide each is. It orders the nodes by the slowest
// mode of the part's own walk, which runs along its length, and sweeps a cut through that order. The
// width is the cut near the middle. A deep dip in the cut's weight shows that the part is really two, as
// when a large community has taken up a small group.

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/diffmap/diffmap/engine/analysis/internal/subgraph"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/internal/parallel"
	"github.com/diffmap/diffmap/lanczos/laplacian"
)

// mostSplits bounds how often a community is split in turn, which keeps the work linear.
const mostSplits = 4

// A part is a set of nodes in one basin, without a deep dip.
type part struct {
	nodes []int32
	width cut
}

// findParts returns the communities of the graph, split at valleys and at dips. It raises their
// resolution until there are at least count.
func (h *Hierarchy) findParts(ctx context.Context, volume []float64, basin []int32, count, threads int) ([]part, error) {
	g := &h.graph.Graph
	community, found := communities(ctx, g, volume, 1)
	for resolution := 2.0; found < count && ctx.Err() == nil; resolution *= 2 {
		community, found = communities(ctx, g, volume, resolution)
	}
	withBasin := vec.Generate(len(community), func(node int) [2]int32 { return [2]int32{community[node], basin[node]} })
	community, found = renumber(withBasin)
	members := vec.Members(community, vec.Tally(community, found))
	graphs, parts := subgraph.Split(g, community, members), make([][]part, len(members))
	failures, err := parallel.Map(ctx, threads, len(members), 1, func(_, c, _ int) (err error) {
		parts[c], err = h.measure(ctx, graphs[c], members[c], mostSplits)
		return err
	})
	return slices.Concat(parts...), cmp.Or(err, cmp.Or(failures...))
}

// measure returns the parts of g, whose nodes have the given numbers in the whole graph. It splits up
// to so many times in turn. A needless split costs only time, since the halves are joined again.
func (h *Hierarchy) measure(ctx context.Context, g *laplacian.Graph, nodes []int32, splits int) ([]part, error) {
	if len(nodes) == 1 {
		return []part{{nodes: nodes}}, nil
	}
	_, psi, err := subgraph.Modes(ctx, g, 1, 1)
	if err != nil {
		return nil, err
	}
	order := make([]int, len(nodes))
	floats.ArgsortStable(psi.Data, order)
	cuts := h.sweep(g, nodes, order)
	dip := deepestDip(cuts, int(math.Ceil(h.smallest)))
	if dip < 0 || splits == 0 {
		middle, sum := cuts[len(cuts)/4:len(cuts)-len(cuts)/4], cut{}
		for _, c := range middle {
			sum = sum.plus(c)
		}
		return []part{{nodes, sum.times(1 / float64(len(middle)))}}, nil
	}
	side := make([]int32, len(nodes))
	for _, node := range order[dip+1:] {
		side[node] = 1
	}
	members := vec.Members(side, vec.Tally(side, 2))
	var parts []part
	for s, half := range subgraph.Split(g, side, members) {
		found, err := h.measure(ctx, half, vec.Pick(nodes, members[s]), splits-1)
		if err != nil {
			return nil, err
		}
		parts = append(parts, found...)
	}
	return parts, nil
}

// sweep returns, for each i but the last, the cut of g between order[:i+1] and the rest.
func (h *Hierarchy) sweep(g *laplacian.Graph, nodes []int32, order []int) []cut {
	cuts, passed := make([]cut, len(order)-1), make([]bool, len(order))
	var across cut
	for i, node := range order[:len(cuts)] {
		others, weights := subgraph.Edges(g, int32(node))
		for e, other := range others {
			edge := h.graph.edge(nodes[node], nodes[other], weights[e])
			if passed[other] {
				edge = edge.times(-1)
			}
			across = across.plus(edge)
		}
		passed[node] = true
		cuts[i] = across.atLeast(cut{})
	}
	return cuts
}

// throughCopies returns the cut that would divide a node's copies into two halves: half of the node's
// edges. A sweep cannot find it, since it moves whole nodes.
func (g Graph) throughCopies(node int32) (all cut) {
	others, weights := subgraph.Edges(&g.Graph, node)
	for e, other := range others {
		all = all.plus(g.edge(node, other, weights[e]))
	}
	return all.times(0.5)
}

// deepestDip returns the cut whose weight lies furthest below the heaviest on both its sides, or −1 if
// none is narrow. It leaves at least smallest nodes on each side.
func deepestDip(cuts []cut, smallest int) int {
	heaviestAfter := make([]float64, len(cuts)+1)
	for i, c := range slices.Backward(cuts) {
		heaviestAfter[i] = max(c.weight, heaviestAfter[i+1])
	}
	deepest, depth, heaviestBefore := -1, narrow, 0.0
	for i, c := range cuts {
		heaviestBefore = max(heaviestBefore, c.weight)
		around := min(heaviestBefore, heaviestAfter[i])
		if c.weight < depth*around && min(i+1, len(cuts)-i) >= smallest {
			deepest, depth = i, c.weight/around
		}
	}
	return deepest
}
