package multigrid

// This file is the cycle. With the Jacobi step J, the interpolation P, and the coarse level's own cycle
// as an inverse C, it solves L·y = b roughly, in three steps:
//
//	x = J·b                    smooth,
//	y = x + P·C·Pᵀ·(b − L·x)   correct on the coarse level what is left,
//	y = y + J·(b − L·y)        and smooth again, which makes the whole symmetric.
//
// Whoever makes b takes the first step in the same pass, so a cycle starts from x.

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/diffmap/diffmap/internal/dense"
	"github.com/diffmap/diffmap/lanczos/internal/csr"
	"github.com/diffmap/diffmap/lanczos/internal/krylov"
)

// Quality is the least share of the inverse that a cycle is taken to reach, in any direction. It usually
// reaches a half.
const Quality = 0.02

// Preconditioner returns the cycle as an inverse of A = Mass⁻¹·L.
func (l *Level) Preconditioner() *krylov.Preconditioner {
	return &krylov.Preconditioner{Scale: floats.MulTo(make([]float64, len(l.Jacobi)), l.Jacobi, l.space.Mass), Apply: l.Solve, Quality: Quality}
}

// Solve replaces each panel J·b by roughly L⁻¹·b.
func (l *Level) Solve(panels []krylov.Panel) {
	for pair := range slices.Chunk(panels, 2) { // more at once would take more memory, and no less time
		l.cycle(pair)
	}
}

// smoother returns the map y, x ↦ ofX·x + (I − J·L)·y.
func (l *Level) smoother(ofX float64) csr.Laplacian {
	return csr.Laplacian{Graph: l.graph, Scale: l.Jacobi, OfX: 1, OfLaplace: -1, OfY: ofX}
}

// cycle is Solve for all panels at once.
func (l *Level) cycle(x []krylov.Panel) {
	l.Cycles += len(x)
	if l.coarse == nil { // without edges, J and so x are 0
		return
	}
	y := l.space.TakeMany(len(x))
	defer l.space.Release(y...)
	corrections := l.coarse.space.TakeMany(len(x))
	defer l.coarse.space.Release(corrections...)

	if l.smoothsItself {
		l.restriction.Multiply(l.coarse.space, corrections, x, nil)
	} else {
		l.smoother(0).Pass(l.space, y, x, x)
		l.restriction.Multiply(l.coarse.space, corrections, y, nil)
	}
	// Two coarse cycles make a "W-cycle", whose quality does not fall with the number of levels. Its work
	// stays in proportion to the edges if each level has at most a third of those above.
	if 3*l.coarse.graph.Entries() < l.graph.Entries() && l.coarse.coarse != nil {
		l.coarse.twoCycles(corrections)
	} else {
		l.coarse.cycle(corrections)
	}
	l.interpolation.Multiply(l.space, y, corrections, x)
	l.smoother(1).Pass(l.space, x, y, x)
}

// overcorrection lengthens the steps of both cycles, because a cycle always falls short. Below 2 the
// result stays positive definite.
const overcorrection = 1.15

// twoCycles is cycle, improved by a second one on the residual of the first.
func (l *Level) twoCycles(x []krylov.Panel) {
	first := l.space.TakeMany(len(x))
	defer l.space.Release(first...)
	l.space.Each(func(strip *krylov.Strip) {
		for j := range x {
			copy(strip.Of(first[j]), strip.Of(x[j]))
		}
	})
	l.cycle(first)
	residual := csr.Laplacian{Graph: l.graph, Scale: l.Jacobi, OfY: overcorrection, OfLaplace: -overcorrection * overcorrection}
	residual.Pass(l.space, x, first, x)
	l.cycle(x)
	l.space.Each(func(strip *krylov.Strip) {
		for j := range x {
			dense.Axpy(overcorrection, strip.Of(first[j]), strip.Of(x[j]))
		}
	})
}
