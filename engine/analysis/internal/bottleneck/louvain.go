package bottleneck

// This file over-divides a graph by the Louvain method. Each node moves to the neighbouring community
// that raises the modularity most, until none does. Then the communities become the nodes of a smaller
// graph, and the same is done there. On the way back, nodes move once more, which mends early mistakes.
// Modularity favours communities of similar volume, so they end at bottlenecks, but also cut through whatever is large.

import (
	"context"
	"slices"

	"github.com/diffmap/diffmap/engine/analysis/internal/subgraph"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/lanczos/laplacian"
)

// leastGain is the share of a node's volume that a move must gain, so that rounding causes none.
const leastGain = 1e-9

// communities returns the community of each node, and their number, which grows with the resolution.
// volume holds each node's sum of edges.
func communities(ctx context.Context, g *laplacian.Graph, volume []float64, resolution float64) (community []int32, count int) {
	community = vec.Sequence[int32](0, len(volume))
	moveNodes(ctx, g, volume, community, resolution)
	community, count = renumber(community)
	if count == len(volume) {
		return community, count
	}
	coarse, coarseVolume := contract(g, volume, community, count)
	joined, _ := communities(ctx, coarse, coarseVolume, resolution)
	community = vec.Pick(joined, community)
	moveNodes(ctx, g, volume, community, resolution)
	return renumber(community)
}

// moveNodes moves nodes between communities until none gains or ctx ends. After the first round it
// visits only those that a neighbour has left.
func moveNodes(ctx context.Context, g *laplacian.Graph, volume []float64, community []int32, resolution float64) {
	n := len(volume)
	communityVolume := make([]float64, n)
	for node, c := range community {
		communityVolume[c] += volume[node]
	}
	total := vec.Sum(volume) / resolution
	links := subgraph.NewTally(n)
	waiting := slices.Repeat([]bool{true}, n)
	for slices.Contains(waiting, true) && ctx.Err() == nil {
		for node := range int32(n) {
			if !waiting[node] {
				continue
			}
			waiting[node] = false
			home := community[node]
			communityVolume[home] -= volume[node]
			links.AddEdges(g, node, community)
			// The gain is the weight of the edges into c, less what random edges would give.
			gain := func(c int32) float64 { return links.Weight[c] - volume[node]/total*communityVolume[c] }
			best, bestGain := home, gain(home)+leastGain*volume[node]
			for _, c := range links.Groups {
				if gain(c) > bestGain {
					best, bestGain = c, gain(c)
				}
			}
			links.Clear()
			community[node] = best
			communityVolume[best] += volume[node]
			if best != home {
				others, _ := subgraph.Edges(g, node)
				for _, other := range others {
					waiting[other] = waiting[other] || community[other] != best
				}
			}
		}
	}
}

// renumber numbers groups from 0 in the order of their first nodes, and counts them.
func renumber[T comparable](group []T) (numbers []int32, count int) {
	distinct, numbers := vec.Encode(group)
	return numbers, len(distinct)
}

// contract returns the graph between groups, whose weights are the cuts between them, and their volumes.
func contract(g *laplacian.Graph, volume []float64, group []int32, count int) (*laplacian.Graph, []float64) {
	coarse, coarseVolume := &laplacian.Graph{Start: []int{0}}, make([]float64, count)
	links := subgraph.NewTally(count)
	for c, nodes := range vec.Members(group, vec.Tally(group, count)) {
		for _, node := range nodes {
			coarseVolume[c] += volume[node]
			links.AddEdges(g, node, group)
		}
		for _, other := range links.Groups {
			if int(other) != c {
				coarse.Index = append(coarse.Index, other)
				coarse.Weight = append(coarse.Weight, links.Weight[other])
			}
		}
		coarse.Start = append(coarse.Start, len(coarse.Index))
		links.Clear()
	}
	return coarse, coarseVolume
}
