package krylov

import (
	"slices"

	"github.com/diffmap/diffmap/internal/dense"
)

// unseen is the squared residual at which a fresh start has shown that nothing is missing. A
// missing eigenvector would keep it above a χ² variable with Width degrees of freedom, which is
// this small with probability 4e-6.
const unseen = 0.2

// quality is the least share of A⁻¹ that a preconditioner T is taken to reach, in any direction;
// multigrid usually reaches a half. A missing eigenvector below τ then keeps τ·⟨r, Tr⟩ above
// quality times the same χ² variable, a test that is passed in far fewer steps.
const quality = 0.02

// confirm looks, from a fresh random start, for an eigenvalue that the converged pairs have
// missed. It returns nil if there is none, and otherwise a panel that leads to it.
//
// Nothing is missing below a level τ if A − τ is positive definite on the complement of the
// pairs. Conjugate gradients decide that: on a random right-hand side, the residual cannot shrink
// along an eigenvector below τ unless some search direction has negative curvature.
// precondition may be nil.
func (p *Problem) confirm(pairs *Pairs, known []Panel, precondition *Preconditioner) (Panel, error) {
	level, count := p.checkLevel(pairs)
	if level <= p.Floor {
		return nil, nil
	}
	columns := len(known)*Width + pairs.First + count
	found := slices.Concat(known, pairs.Vectors)[:Panels(columns)]
	// overlap returns the coordinates of x in what was found, and ⟨x, y⟩, after x −= shift·y.
	overlap := func(x Panel, shift float64, y Panel) (dense.Matrix, float64) {
		m := len(found) * Width
		sum := p.Sum(m+1, Width, func(t *Strip) {
			if shift != 0 {
				dense.Axpy(-shift, t.Of(y), t.Of(x))
			}
			weighted := t.Weigh(0, t.Of(x))
			t.AddGram(t.Sum, found, weighted)
			t.Sum.Row(m)[0] += dense.Dot(weighted, t.Of(y))
		})
		sum.RowRange(columns, m).Clear()
		return sum.RowRange(0, m), sum.Row(m)[0]
	}

	residual, direction, work := p.Random(), p.Take(), p.Take()
	defer func() { p.Release(residual, work) }()
	// descend takes step·work, less its part in what was found, from the residual.
	descend := func(step float64, coordinates dense.Matrix) float64 {
		return p.Sum(1, 1, func(t *Strip) {
			r := t.Of(residual)
			dense.Axpy(-step, t.Of(work), r)
			t.AddProduct(r, step, found, coordinates)
			t.Sum.Data[0] += dense.Dot(r, t.Weigh(0, r))
			if precondition != nil {
				precondition.scale(t, work, r)
			}
		}).Data[0]
	}
	p.Each(func(t *Strip) { clear(t.Of(work)) })
	coordinates, _ := overlap(residual, 0, residual)
	for square, before := descend(-1, coordinates), 0.0; square > unseen; {
		smoothed, energy, inFound := residual, square, found[:0]
		if precondition != nil {
			panels := []Panel{work}
			precondition.Apply(panels)
			work = panels[0]
			smoothed, inFound = work, found
			coordinates, energy = overlap(work, 0, residual)
			if energy*(level+p.Tolerance(level)) < quality*unseen {
				break
			}
		}
		p.Each(func(t *Strip) {
			next := t.Temp(0)
			copy(next, t.Of(smoothed))
			t.AddProduct(next, -1, inFound, coordinates)
			if before > 0 {
				dense.Axpy(energy/before, t.Of(direction), next)
			}
			copy(t.Of(direction), next)
		})
		if err := p.apply(work, direction); err != nil {
			return nil, err
		}
		var curvature float64
		if coordinates, curvature = overlap(work, level, direction); !(curvature > 0) {
			return direction, p.ctx.Err()
		}
		square, before = descend(energy/curvature, coordinates), energy
	}
	p.Release(direction)
	return nil, p.ctx.Err()
}

// checkLevel returns the level τ for confirm, and how many pairs to project out.
//
// τ lies just above the last wanted value, so that a further copy of it counts as missing, unless
// the next pair is such a copy already. Projecting out guards as well speeds the check up. They
// are inexact, and the Schur complement shows what that costs: τ must rise by Σ residual²/(θ − τ).
func (p *Problem) checkLevel(pairs *Pairs) (level float64, count int) {
	last := pairs.Values[p.Count-1]
	base := last + p.Tolerance(last)
	if len(pairs.Values) > p.Count && pairs.Values[p.Count] < last+2*p.Tolerance(last) {
		base = last - p.Tolerance(last)
	}
	if base <= p.Floor {
		return base, p.Count
	}
	raised, widest := base, 0.0
	level, count = base, p.Count
	for j := p.Count; j < len(pairs.Values); j++ {
		if margin := pairs.Values[j] - raised; margin > widest {
			level, count, widest = raised, j, margin
		}
		raised += pairs.Residuals[j] * pairs.Residuals[j] / (pairs.Values[j] - base)
	}
	return level, count
}
