package analysis

import (
	"context"

	"github.com/diffmap/diffmap/engine"
	"github.com/diffmap/diffmap/internal/parallel"
	"github.com/diffmap/diffmap/internal/simd"
)

// width is how many classes diffuse at once.
const width = simd.Lanes

var zeros [chunk * width]float64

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

	inverseDegree []float64
}

func newDiffusion(w *engine.Walk, sources [][]int32, threads int) *diffusion {
	d := &diffusion{Walk: w, threads: threads, sources: sources, polls: make([]poll, len(w.Degree))}
	for _, degree := range w.Degree {
		d.inverseDegree = append(d.inverseDegree, 1/degree)
	}
	return d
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
			if err := d.step(ctx, next, now); err != nil {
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

// step is Walk.Step for the width that the SIMD kernels take. It adds only terms of one sign, so
// that the faintest trace of a class keeps its digits.
func (d *diffusion) step(ctx context.Context, dst, src []float64) error {
	k := &d.Kernel
	return parallel.For(ctx, d.threads, len(d.Degree), chunk, func(_, lo, hi int) {
		sums, own := dst[lo*width:hi*width], src[lo*width:hi*width]
		simd.Differences(sums, zeros[:len(sums)], k.Start[lo:hi+1], k.Index, k.Weight, src) // −Σ K_ij x_j
		simd.Blend(sums, -1, sums, 1, k.Loop[lo:hi], own)
		simd.Blend(sums, 0, sums, 1, d.inverseDegree[lo:hi], sums)
	})
}

// extend gives a class to the nodes that have none, in layers outwards from those that have one.
func (d *diffusion) extend(ctx context.Context) error {
	k := &d.Kernel
	var layer []int32
	queued, scores := make([]bool, len(d.polls)), make([]float64, len(d.sources))
	for node, p := range d.polls {
		if queued[node] = p.reached(); queued[node] {
			layer = append(layer, int32(node))
		}
	}
	for len(layer) > 0 && ctx.Err() == nil {
		var next []int32
		var polls []poll
		for _, node := range layer {
			for e := k.Start[node]; e < k.Start[node+1]; e++ {
				if j := k.Index[e]; !queued[j] && k.Weight[e] > 0 {
					queued[j], next, polls = true, append(next, j), append(polls, d.pollNeighbors(j, scores))
				}
			}
		}
		for i, node := range next {
			d.polls[node] = polls[i]
		}
		layer = next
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
