// Package cholesky inverts a graph's Laplacian L exactly, by a sparse factor.
//
// Gaussian elimination takes the nodes out one by one. To take a node out is to join each two of its
// neighbours by an edge that stands for the path through it. On a thin graph, such as the neighbours
// along a curve, a good order adds hardly any edges, and the factor is no larger than the graph.
package cholesky

import (
	"context"
	"math"

	"github.com/diffmap/diffmap/internal/parallel"
	"github.com/diffmap/diffmap/internal/simd"
	"github.com/diffmap/diffmap/lanczos/internal/csr"
	"github.com/diffmap/diffmap/lanczos/internal/krylov"
)

// ThinBudget is the number of additions for each node beyond which a factor is slower than multigrid.
const ThinBudget = 200

// A graph with up to treeLikeEntries for each node may be a tree, or a tree of small cliques. It is also
// cheap to search to the end.
const treeLikeEntries = 8

// A Factor is UᵀΔU = L + csr.LeastGap·Mass, where U is triangular with a unit diagonal, and Δ holds the pivots.
type Factor struct {
	Solves int // panels so far

	parts     []simd.Triangle // each concerns its own nodes alone
	separator simd.Triangle   // the parts' shares in the separator, and then its own rows
}

// New factors the Laplacian of g. It returns nil if that would take more than a budget of additions
// for each node, or if ctx ends.
func New(ctx context.Context, threads int, g *csr.Matrix, mass []float64, budget float64) *Factor {
	// A row of the factor has at least half of a node's edges, and costs half their square.
	if half := float64(g.Entries()) / float64(2*g.Rows()); half*half/2 > budget {
		return nil
	}
	// A wide front shows early that a graph is thick, unless it is spread over the many branches of a tree.
	front := 2 * budget
	if g.Entries() <= treeLikeEntries*g.Rows() {
		front = math.Inf(1)
	}
	o := dissect(g, front)
	if o == nil {
		return nil
	}
	ctx, giveUp := context.WithCancel(ctx)
	defer giveUp()
	n, f := g.Rows(), &Factor{parts: make([]simd.Triangle, len(o.starts)-1)}
	type border struct {
		shares    *csr.Matrix
		rows      []rowState
		additions int
	}
	sums := parallel.PerWorker(threads, func(int) *csr.Accumulator { return csr.NewAccumulator(n) })
	borders, err := parallel.Map(ctx, threads, len(f.parts), 1, func(worker, p, _ int) (b border) {
		e := newElimination(g, mass, o, o.starts[p], o.starts[p+1], sums(worker))
		if !e.run(ctx, budget, 0) {
			giveUp()
			return b
		}
		b.shares, b.rows = e.splitOffBorder()
		b.additions, f.parts[p] = e.additions, e.triangle()
		return b
	})
	if err != nil {
		return nil
	}
	e := newElimination(g, mass, o, o.starts[len(f.parts)], n, sums(0))
	for _, b := range borders {
		e.adopt(b.shares, b.rows)
		e.additions += b.additions
	}
	if !e.run(ctx, budget, e.lo) {
		return nil
	}
	f.separator = e.triangle()
	return f
}

// run makes all rows, and tells whether it kept within a budget of additions for each step. So many
// earlier steps have their additions counted already.
func (e *elimination) run(ctx context.Context, budget float64, earlier int) bool {
	const stepsPerLook = 64          // at ctx
	headStart := e.graph.Rows() / 32 // steps' worth of budget, so that a thick end does not decide for the whole
	for done := range e.hi - e.lo {
		e.eliminate(e.lo + done)
		if float64(e.additions) > budget*float64(earlier+done+headStart) || done%stepsPerLook == 0 && ctx.Err() != nil {
			e.shares.Release()
			return false
		}
	}
	return true
}

// Solve replaces each panel x by (UᵀΔU)⁻¹·x, until ctx ends.
func (f *Factor) Solve(ctx context.Context, threads int, panels ...krylov.Panel) error {
	f.Solves += len(panels)
	eachPart := func(substitute func(*simd.Triangle, []float64)) error {
		return parallel.For(ctx, threads, len(f.parts)*len(panels), 1, func(_, task, _ int) {
			substitute(&f.parts[task/len(panels)], panels[task%len(panels)])
		})
	}
	if err := eachPart((*simd.Triangle).Forward); err != nil {
		return err
	}
	for _, x := range panels {
		f.separator.Forward(x)
		f.separator.Backward(x)
	}
	return eachPart((*simd.Triangle).Backward)
}
