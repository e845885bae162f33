package bottleneck

// This file decides whether the cut between two groups is a bottleneck, and which groups join first.

import "math"

const (
	// narrow is the share of the expected weight below which a cut is a bottleneck, where so many edges
	// are involved that chance plays no part. Communities end where the graph is thinnest, so the cuts
	// between those of one cloud already weigh less than its widths. bench/scores shows the effect of a change.
	narrow = 0.3
	// nodesPerTrial is how many nodes' edges make one independent observation of a cut, since nearby
	// nodes share most of their neighbours.
	nodesPerTrial = 2
)

// SmallestGroup returns the fewest of n rows that make a group. Chance alone isolates about ln n
// nodes from a sparse random graph, so fewer are outliers.
func SmallestGroup(n float64) float64 { return max(math.Log(n), 1) }

// A cut is a set of edges.
type cut struct {
	weight float64
	edges  float64 // their number, where that between nodes with c and c′ copies counts √(c·c′) times
}

func (g Graph) edge(i, j int32, weight float64) cut {
	return cut{weight, math.Sqrt(g.Rows[i] * g.Rows[j])}
}

func (c cut) plus(d cut) cut           { return cut{c.weight + d.weight, c.edges + d.edges} }
func (c cut) times(factor float64) cut { return cut{factor * c.weight, factor * c.edges} }
func (c cut) atLeast(d cut) cut        { return cut{max(c.weight, d.weight), max(c.edges, d.edges)} }

// expectedCut returns the least cut that would part two groups if they made one convex cloud: the
// width of the narrower. But cutting off a share of such a cloud costs at least in proportion to cutting
// off half, which in many dimensions is more than a small group's own width.
func expectedCut(a, b *group) cut {
	fromA := a.width.atLeast(b.width.times(min(2*a.volume/b.volume, 1)))
	fromB := b.width.atLeast(a.width.times(min(2*b.volume/a.volume, 1)))
	if fromA.weight < fromB.weight {
		return fromA
	}
	return fromB
}

// openness returns the weight of the cut between two groups, as a share of the least that chance
// would leave of the expected one. Below narrow the cut is a bottleneck.
//
// The mean of t independent positive terms falls to a small share ρ of its usual value with a chance
// of about ρ^t, and there are about as many places to cut as rows. So chance narrows some cut to the
// share rows^(−1/t). That is tiny along a curve, where few edges cross any cut, and near 1 in a wide group.
// The cuts already joined within the two groups show how far chance did narrow them, so the allowance
// never falls below narrow times the narrowest of those.
func (h *Hierarchy) openness(a, b *group, between cut) float64 {
	expected, edgesPerNode := expectedCut(a, b), float64(len(h.graph.Index))/float64(len(h.part))
	// All edges of the cut end on its smaller side, which therefore bounds the trials.
	trials := min((expected.edges+between.edges)/edgesPerNode, a.rows, b.rows) / nodesPerTrial
	byChance := max(math.Pow(a.rows+b.rows, -1/trials), narrow*min(a.narrowest, b.narrowest))
	return between.weight / (byChance * expected.weight)
}

// priority orders the joins, highest first, and is negative across a bottleneck or a valley.
//
// Outliers join first. Other groups go by the weight between them over the product of their volumes,
// as in average linkage, so small parts find each other before a large neighbour takes them up.
// Bottlenecks go by the evidence that a join gives up: the rows of the smaller side, times the
// logarithm of how narrow the cut is.
func (h *Hierarchy) priority(a, b *group, between cut) float64 {
	const outliersFirst = 0x1p100 // a factor that keeps their order
	linkage, smaller := between.weight/a.volume/b.volume, min(a.rows, b.rows)
	if smaller < h.smallest {
		return outliersFirst * linkage
	}
	if a.basin != b.basin || h.openness(a, b, between) < narrow {
		return -smaller * math.Log(2+expectedCut(a, b).weight/between.weight)
	}
	return linkage
}
