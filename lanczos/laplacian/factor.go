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

// newFactor returns nil if the graph is beyond the budget, or if ctx ends.
func newFactor(ctx context.Context, g *Graph, mass []float64, limit budget) *factor {
	order := g.endsFirst(limit)
	if order == nil {
		return nil
	}
	e := newElimination(g, mass, order)
	for step := range order {
		if e.take(step); e.exceeds(limit) || step%rowsPerChunk == 0 && ctx.Err() != nil {
			e.shares.discard()
			return nil
		}
	}
	return e.finish()
}

// solve replaces each panel x by (UᵀΔU)⁻¹·x.
func (f *factor) solve(panels []krylov.Panel) {
	for _, x := range panels {
		f.shares.Forward(x)
		f.shares.Backward(x, f.inverse)
		f.solves++
	}
}
