package laplacian

import (
	"context"

	"github.com/diffmap/diffmap/internal/simd"
	"github.com/diffmap/diffmap/lanczos/internal/krylov"
)

// A factor is Cholesky's, UᵀΔU = L + leastGap·Mass, where U has a unit diagonal.
type factor struct {
	shares  simd.Triangle // −U without its diagonal: the shares of later nodes in each pivot
	inverse []float64     // Δ⁻¹
	solves  int
}

// newFactor returns nil if it would take more than a budget of additions for each node, or if ctx ends.
func newFactor(ctx context.Context, g *Graph, mass []float64, budget float64) *factor {
	// A row of the factor has at least half of a node's edges, and costs half their square.
	if half := float64(len(g.Index)) / float64(2*g.nodes()); half*half/2 > budget {
		return nil
	}
	order := g.endsFirst(2 * budget)
	if order == nil {
		return nil
	}
	e := newElimination(g, mass, order)
	for step := range order {
		e.take(step)
		credit := step + len(order)/32 // so that a thick end does not decide for the whole
		if float64(e.additions) > budget*float64(credit) || step%64 == 0 && ctx.Err() != nil {
			e.shares.discard()
			return nil
		}
	}
	return e.finish()
}

// solve replaces each panel x by (UᵀΔU)⁻¹·x, until ctx ends.
func (f *factor) solve(ctx context.Context, panels ...krylov.Panel) {
	for _, x := range panels {
		if ctx.Err() != nil {
			return
		}
		f.shares.Forward(x)
		f.shares.Backward(x, f.inverse)
		f.solves++
	}
}
