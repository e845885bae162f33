package laplacian

import (
	"context"
	"math"

	"github.com/diffmap/diffmap/lanczos/internal/krylov"
)

// leastGap is added to the diagonal of the smoother and of the factor, which keeps them from
// magnifying rounding errors past the signal.
const leastGap = 1e-15

// usualRoom keeps P̃ and its transpose up to 400 MB. Doing without them takes twice the steps.
const usualRoom = 1 << 24

// A level is one graph of a smoothed-aggregation multigrid hierarchy.
//
// With the Jacobi step J and the interpolation P, the cycle that smooths once on either side of
// a coarse correction C is 2J − JLJ + P̃·C·P̃ᵀ, where P̃ = (I − JL)·P. Storing P̃ leaves one product
// with the graph in place of two, and a third of the passes over memory.
//
// On a graph of many dimensions, grouping nodes hardly thins the edges, and P̃ is twice the size of
// the graph, counting its transpose. If that is too much, the cycle is additive from there down:
// P stands for P̃.
type level struct {
	*krylov.Space
	graph  *Graph
	step   []float64 // J
	coarse *level    // nil if the graph has no edges
	up     *Graph    // P̃
	down   *Graph    // P̃ᵀ·J⁻¹, times the coarse level's J
	cycles int       // run so far, counting each panel

	additive   bool
	overshoots bool // this level or one below is additive, so the cycle may exceed the inverse
}

// newLevel builds the hierarchy from g down. room is the number of entries that P̃ may have
// on a graph of many dimensions.
func newLevel(ctx context.Context, threads int, space *krylov.Space, g *Graph, room int) (*level, error) {
	l := &level{Space: space, graph: g}
	sums, heaviest := l.survey()
	group, groups := aggregate(g, heaviest)
	if groups == 0 {
		return l, ctx.Err()
	}
	p, err := interpolation(ctx, threads, g, group, groups)
	if err != nil {
		return nil, err
	}
	pt, err := transpose(ctx, threads, p, groups)
	if err != nil {
		return nil, err
	}
	if l.down, err = laplaceColumns(ctx, threads, g, sums, pt); err != nil {
		return nil, err
	}
	coarse, err := galerkin(ctx, threads, l.down, p)
	if err != nil {
		return nil, err
	}
	l.additive = room == 0 || 2*len(coarse.Index) > len(g.Index) && len(l.down.Index) > room
	if l.additive {
		room = 0
		l.down.discard()
		l.down = pt
	}
	mass := make([]float64, groups)
	coarseSpace := space.Beside(threads, mass)
	eachRow(coarseSpace, pt, func(c int, members []int32, shares []float64) {
		for e, i := range members {
			mass[c] += shares[e] * space.Mass[i]
		}
		if l.additive {
			return
		}
		index, weight := l.down.row(c) // (L·P)ᵀ becomes P̃ᵀ
		for e, i := range index {
			weight[e] *= -l.step[i]
		}
		for e, share := range shares {
			weight[e] += share
		}
	})
	if p.discard(); !l.additive {
		pt.discard()
	}
	if l.up, err = transpose(ctx, threads, l.down, g.nodes()); err != nil {
		return nil, err
	}
	if l.coarse, err = newLevel(ctx, threads, coarseSpace, coarse, room); err != nil {
		return nil, err
	}
	l.overshoots = l.additive || l.coarse.overshoots
	eachRow(coarseSpace, l.down, func(c int, index []int32, weight []float64) {
		for e, i := range index {
			weight[e] *= l.coarse.step[c] / l.step[i]
		}
	})
	return l, ctx.Err()
}

// survey sets the Jacobi steps, and returns the sum and the largest of each node's weights.
func (l *level) survey() (sums, heaviest []float64) {
	n := len(l.Mass)
	l.step, sums, heaviest = make([]float64, n), make([]float64, n), make([]float64, n)
	eachRow(l.Space, l.graph, func(i int, _ []int32, weight []float64) {
		sum, size, top := 0.0, 0.0, int64(0)
		for _, w := range weight {
			sum, size = sum+w, size+math.Abs(w)
			top = max(top, int64(math.Float64bits(w))) // positive floats sort as their bits do
		}
		sums[i], heaviest[i] = sum, math.Float64frombits(uint64(top))
		// Half of Σ |L_ij| is L_ii, unless weights are negative. A share of the heaviest weight damps
		// the step by as much as suits the row: to 3/4 on a path, and hardly at all among many edges.
		// A node without edges is a whole piece, whose only mode is known.
		if len(weight) > 0 {
			l.step[i] = 1 / ((math.Abs(sum)+size)/2 + 0.6*heaviest[i] + leastGap*l.Mass[i])
		}
	})
	return sums, heaviest
}

// eachRow calls body on the rows of m, which are those of space, in parallel.
func eachRow(space *krylov.Space, m *Graph, body func(i int, index []int32, weight []float64)) {
	space.Each(func(t *krylov.Strip) {
		for i := t.Lo; i < t.Hi; i++ {
			index, weight := m.row(i)
			body(i, index, weight)
		}
	})
}
