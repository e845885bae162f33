// Package spread carries classes from a few nodes of a graph to all that a walk from them reaches.
//
// [ForSteps] is the diffusion of labels of Coifman et al., "Geometric diffusions as a tool for harmonic
// analysis and structure definition of data" (PNAS 102, 2005). [OverAllSteps] needs no number of steps,
// and is right more often. Both take the known rows class by class, and both diffuse a
// few classes at a time, so that memory does not grow with their number.
package spread

import (
	"context"

	"github.com/diffmap/diffmap/engine/analysis/internal/subgraph"
	"github.com/diffmap/diffmap/engine/internal/kernel"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/internal/simd"
)

// lanes is how many classes diffuse at once: the width at which a step of the walk is fastest.
const lanes = simd.Lanes

// A Source is a row whose class is known: its node, and its share of that node's mass.
type Source struct {
	Node  int32
	Share float64
}

// A Poll is the running arg max of the classes' scores at one node. Scores are added one class at a time.
type Poll struct {
	Leader      int
	lead, total float64 // the leader's score, and the sum of all scores
}

// Reached reports whether any class has a score.
func (p Poll) Reached() bool { return p.total > 0 }

// Share returns the leader's share of all scores.
func (p Poll) Share() float64 { return p.lead / p.total }

// add counts the whole score of one class. Of equal scores the first leads.
func (p *Poll) add(class int, score float64) {
	if score > p.lead {
		p.Leader, p.lead = class, score
	}
	p.total += max(score, 0)
}

// ForSteps returns the poll at each node of M^steps χ, where each class's χ is divided by its
// stationary mass.
func ForSteps(ctx context.Context, k *kernel.Kernel, sources [][]Source, steps int) ([]Poll, error) {
	polls, err := pollAll(ctx, k, len(sources), func(first int, scores []float64) error {
		for lane, known := range sources[first:min(first+lanes, len(sources))] {
			stationary := vec.SumOf(known, func(row Source) float64 { return k.Degree[row.Node] * row.Share })
			for _, row := range known {
				scores[int(row.Node)*lanes+lane] += row.Share / stationary
			}
		}
		return k.Advance(ctx, scores, scores, lanes, steps)
	})
	if err != nil {
		return nil, err
	}
	keepKnown(polls, pollSources(k, sources))
	return polls, fillOutwards(ctx, k, polls, len(sources))
}

// pollAll polls so many classes, a few at a time. score gets zeros, lanes for each node, and sets
// them to the scores of the classes from first on.
func pollAll(ctx context.Context, k *kernel.Kernel, classes int, score func(first int, scores []float64) error) ([]Poll, error) {
	polls, scores := make([]Poll, len(k.Degree)), make([]float64, len(k.Degree)*lanes)
	for first := 0; first < classes; first += lanes {
		clear(scores)
		if err := score(first, scores); err != nil {
			return nil, err
		}
		err := vec.Each(ctx, k.Threads, len(polls), func(node int) {
			for lane, score := range scores[node*lanes:][:lanes] {
				polls[node].add(first+lane, score)
			}
		})
		if err != nil {
			return nil, err
		}
	}
	return polls, nil
}

// pollSources returns, for each node, the poll among its own known rows.
func pollSources(k *kernel.Kernel, sources [][]Source) []Poll {
	polls, rows := make([]Poll, len(k.Degree)), subgraph.NewTally(len(k.Degree))
	for class, known := range sources {
		for _, row := range known {
			rows.Add(row.Node, row.Share)
		}
		for _, node := range rows.Groups {
			polls[node].add(class, rows.Weight[node])
		}
		rows.Clear()
	}
	return polls
}

// reached returns the nodes at which some class has a score.
func reached(polls []Poll) []int32 {
	return vec.Where[int32](len(polls), func(node int) bool { return polls[node].Reached() })
}

// keepKnown gives each node with known rows the poll among those.
func keepKnown(polls, known []Poll) {
	for _, node := range reached(known) {
		polls[node] = known[node]
	}
}

// fillOutwards gives a class to the nodes that have none, in layers outwards from those that have one.
func fillOutwards(ctx context.Context, k *kernel.Kernel, polls []Poll, classes int) error {
	seen, votes := vec.Map(polls, Poll.Reached), subgraph.NewTally(classes)
	for layer := reached(polls); len(layer) > 0 && ctx.Err() == nil; {
		var next []int32
		for _, node := range layer {
			others, weights := subgraph.Edges(&k.Graph, node)
			for e, other := range others {
				if !seen[other] && weights[e] > 0 {
					seen[other] = true
					next = append(next, other)
				}
			}
		}
		for i, poll := range vec.Map(next, func(node int32) Poll { return pollNeighbors(k, polls, node, votes) }) {
			polls[next[i]] = poll
		}
		layer = next
	}
	return ctx.Err()
}

// pollNeighbors lets each neighbour that has a class vote for it, with the weight of its edge times
// its own share. votes is empty before and after.
func pollNeighbors(k *kernel.Kernel, polls []Poll, node int32, votes *subgraph.Tally) (result Poll) {
	others, weights := subgraph.Edges(&k.Graph, node)
	total := 0.0
	for e, other := range others {
		if p := polls[other]; p.Reached() {
			votes.Add(int32(p.Leader), weights[e]*p.Share())
			total += weights[e]
		}
	}
	for _, class := range votes.Groups {
		result.add(int(class), votes.Weight[class])
	}
	votes.Clear()
	result.total = total
	return result
}
