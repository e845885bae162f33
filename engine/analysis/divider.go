package analysis

// This file sets up the graph in which Cluster looks for groups, and measures divisions of it.

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/diffmap/diffmap/engine"
	"github.com/diffmap/diffmap/engine/analysis/internal/bottleneck"
	"github.com/diffmap/diffmap/engine/internal/kernel"
	"github.com/diffmap/diffmap/engine/internal/variance"
	"github.com/diffmap/diffmap/engine/internal/vec"
)

// A divider makes divisions of a study's graph.
type divider struct {
	study     *study
	rows      []int32 // of the study, without those that get no cluster
	node      []int32 // of each of those rows
	graph     bottleneck.Graph
	hierarchy *bottleneck.Hierarchy
}

// clusterSteepness returns s in the weights exp(−s·d²/(r·r′)). It grows with the dimension, because the
// distances to all neighbours then become alike. In few dimensions steep weights would turn chance gaps
// into bottlenecks, so it starts at 1, as in a map's kernel.
func clusterSteepness(dimension float64) float64 {
	const perSquaredDimension = 0.6
	return min(max(perSquaredDimension*dimension*dimension, 1), steepest)
}

func newDivider(ctx context.Context, s *study) (*divider, error) {
	k, err := s.graph(ctx, clusterSteepness)
	if err != nil {
		return nil, err
	}
	nodes := linkedNodes(k)
	d := &divider{study: s, graph: bottleneck.Graph{Graph: *k.Subgraph(nodes)}}
	g := &d.graph
	g.Weight = vec.Map(g.Weight, rounded)
	place := slices.Repeat([]int32{-1}, len(k.Degree))
	for at, node := range nodes {
		place[node] = int32(at)
		g.Rows, g.Mass = append(g.Rows, float64(k.Copies[node])), append(g.Mass, rounded(k.Mass(int(node))))
	}
	for row, node := range k.Node {
		if place[node] >= 0 {
			d.rows, d.node = append(d.rows, int32(row)), append(d.node, place[node])
		}
	}
	// Reaches measure the density only in a kNN graph of distinct rows.
	if s.space == nil || k.Rule.Neighbors == 0 || k.Rule.Separate() {
		return d, nil
	}
	if s.dimension == 0 {
		lists, _, err := s.space.Lists(ctx, min(k.Rule.Neighbors, engine.FirstNeighbors))
		if err != nil {
			return nil, err
		}
		s.dimension = dimension(lists)
	}
	g.Reach = vec.Map(nodes, func(node int32) float64 { return rounded(math.Sqrt(k.Reach2[node])) })
	g.Neighbors, g.Dimension = k.Rule.Neighbors, s.dimension
	return d, nil
}

// rounded keeps the first 24 bits of x. The last ones depend on the order in which the rows were
// summed, and must not decide between values that are equal by symmetry.
func rounded(x float64) float64 {
	const dropped = 1<<29 - 1
	return math.Float64frombits((math.Float64bits(x) + dropped/2) &^ dropped)
}

// linkedNodes returns the nodes that get a cluster. It leaves out stranded ones, and connected
// components that are too small for a group, unless most rows lie in such.
func linkedNodes(k *kernel.Kernel) []int32 {
	rows, smallest := vec.Tally(vec.Pick(k.Piece, k.Node), k.PieceCount()), bottleneck.SmallestGroup(float64(len(k.Node)))
	mapped := k.MappedNodes()
	linked := slices.DeleteFunc(slices.Clone(mapped), func(node int32) bool { return float64(rows[k.Piece[node]]) < smallest })
	if 2*len(linked) < len(mapped) {
		return mapped
	}
	return linked
}

// A division gives each node a group. Groups are numbered by their mass, largest first, and none is empty.
type division struct {
	of   []int32
	mass []float64 // by group
}

func (v division) count() int { return len(v.mass) }

// newDivision takes any number for the group of each node.
func (d *divider) newDivision(group []int32) division {
	distinct, group := vec.Encode(group)
	mass := make([]float64, len(distinct))
	for node, g := range group {
		mass[g] += d.graph.Mass[node]
	}
	bySize := vec.Order(len(mass), func(a, b int) int { return cmp.Compare(mass[b], mass[a]) })
	number := make([]int32, len(mass))
	for place, g := range bySize {
		number[g] = int32(place)
	}
	return division{vec.Pick(number, group), vec.Pick(mass, bySize)}
}

func (d *divider) cut(count int) division { return d.newDivision(d.hierarchy.Cut(count)) }

// spread returns how the prepared rows lie around the means of their groups.
func (d *divider) spread(ctx context.Context, groups division) (variance.Spread, error) {
	members := make([][]int, groups.count())
	for i, node := range d.node {
		members[groups.of[node]] = append(members[groups.of[node]], int(d.rows[i]))
	}
	return variance.Measure(ctx, d.study.space.Points(), d.study.weights, members, d.study.options.Threads)
}

// shareOutside returns the share of the mass that is not in the cluster that holds most of its group.
func (d *divider) shareOutside(groups, clusters division) float64 {
	shared, most := map[[2]int32]float64{}, make([]float64, groups.count())
	for node, g := range groups.of {
		pair := [2]int32{g, clusters.of[node]}
		shared[pair] += d.graph.Mass[node]
		most[g] = max(most[g], shared[pair])
	}
	return 1 - vec.Sum(most)/vec.Sum(groups.mass)
}
