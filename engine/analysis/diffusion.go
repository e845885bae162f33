package analysis

import (
	"context"
	"iter"

	"github.com/diffmap/diffmap/engine"
	"github.com/diffmap/diffmap/internal/parallel"
	"github.com/diffmap/diffmap/internal/simd"
)

// width is how many classes diffuse at once: that at which Walk.Step is fastest.
const width = simd.Lanes

// A poll keeps the leading class at one node, so that memory does not grow with the classes.
type poll struct {
	leader      int
	lead, total float64 // the leader's score, and the sum of all scores
}

// add counts the whole score of one class. Of equal scores the first leads.
func (p *poll) add(class int, score float64) {
	if score > p.lead {
		p.leader, p.lead = class, score
	}
	p.total += score
}

func (p poll) reached() bool       { return p.total > 0 }
func (p poll) confidence() float64 { return p.lead / p.total }

// A diffusion spreads classes over the nodes of a walk.
type diffusion struct {
	*engine.Walk
	threads int
	sources [][]int32 // by class: the node of each known row
	polls   []poll    // by node
}

func newDiffusion(w *engine.Walk, sources [][]int32, threads int) *diffusion {
	return &diffusion{Walk: w, threads: threads, sources: sources, polls: make([]poll, len(w.Degree))}
}

// pollSources returns, for each node, the poll among its own known rows.
func (d *diffusion) pollSources() []poll {
	polls, rows := make([]poll, len(d.Degree)), make([]float64, len(d.Degree))
	for class, nodes := range d.sources {
		for _, node := range nodes {
			rows[node]++
		}
		for _, node := range nodes {
			polls[node].add(class, rows[node])
			rows[node] = 0
		}
	}
	return polls
}

// spread polls M^steps χ over its mass, for a few classes at a time.
func (d *diffusion) spread(ctx context.Context, steps int) error {
	now, next := make([]float64, len(d.Degree)*width), make([]float64, len(d.Degree)*width)
	for first := 0; first < len(d.sources); first += width {
		clear(now)
		for lane, nodes := range d.sources[first:min(first+width, len(d.sources))] {
			mass := 0.0
			for _, node := range nodes {
				mass += d.Degree[node] / float64(d.Copies[node])
			}
			for _, node := range nodes {
				now[int(node)*width+lane] += 1 / (float64(d.Copies[node]) * mass)
			}
		}
		for range steps {
			if err := d.Step(ctx, next, now, width); err != nil {
				return err
			}
			now, next = next, now
		}
		err := parallel.For(ctx, d.threads, len(d.polls), chunk, func(_, lo, hi int) {
			for node := lo; node < hi; node++ {
				for lane, score := range now[node*width:][:width] {
					d.polls[node].add(first+lane, score)
				}
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// layers yields the nodes that lie 1, 2, … edges from the nearest node that polls has reached,
// until ctx ends.
func (d *diffusion) layers(ctx context.Context, polls []poll) iter.Seq2[int, []int32] {
	return func(yield func(edges int, layer []int32) bool) {
		k, seen := &d.Kernel, make([]bool, len(polls))
		var layer []int32
		for node, p := range polls {
			if seen[node] = p.reached(); seen[node] {
				layer = append(layer, int32(node))
			}
		}
		for edges := 1; ctx.Err() == nil; edges++ {
			var next []int32
			for _, node := range layer {
				for e := k.Start[node]; e < k.Start[node+1]; e++ {
					if j := k.Index[e]; !seen[j] && k.Weight[e] > 0 {
						seen[j], next = true, append(next, j)
					}
				}
			}
			if layer = next; len(layer) == 0 || !yield(edges, layer) {
				return
			}
		}
	}
}

// automaticSteps returns three times the mean of h², up to 60, where h counts a node's edges from
// the nearest known one. A walk needs about h² steps to get so far; many more blur the classes.
func (d *diffusion) automaticSteps(ctx context.Context, known []poll) int {
	var nodes, squares float64
	for edges, layer := range d.layers(ctx, known) {
		nodes += float64(len(layer))
		squares += float64(len(layer)) * float64(edges) * float64(edges)
	}
	return int(min(max(3*squares/max(nodes, 1), 1), 60))
}

// extend gives a class to the nodes that have none, in layers outwards from those that have one.
func (d *diffusion) extend(ctx context.Context) error {
	scores := make([]float64, len(d.sources))
	for _, layer := range d.layers(ctx, d.polls) {
		polls := make([]poll, len(layer))
		for i, node := range layer {
			polls[i] = d.pollNeighbors(node, scores)
		}
		for i, node := range layer {
			d.polls[node] = polls[i]
		}
	}
	return ctx.Err()
}

// pollNeighbors lets each neighbour that has a class vote for it, with the weight of its edge
// times its confidence. scores is scratch space that holds a 0 for each class.
func (d *diffusion) pollNeighbors(node int32, scores []float64) (result poll) {
	k, weights := &d.Kernel, 0.0
	for e := k.Start[node]; e < k.Start[node+1]; e++ {
		if p := d.polls[k.Index[e]]; p.reached() {
			scores[p.leader] += k.Weight[e] * p.confidence()
			weights += k.Weight[e]
		}
	}
	for _, j := range k.Index[k.Start[node]:k.Start[node+1]] {
		class := d.polls[j].leader
		result.add(class, scores[class])
		scores[class] = 0
	}
	result.total = weights
	return result
}
