package krylov

import (
	"math"
	"slices"

	"github.com/diffmap/diffmap/internal/dense"
	"github.com/diffmap/diffmap/internal/simd"
)

// A Preconditioner is a positive definite approximation to the inverse of A, in two stages: rows
// are multiplied by Scale, which is done where they are made, and the result goes through Apply.
type Preconditioner struct {
	Scale []float64
	// Apply replaces the panels by new ones.
	Apply func(panels []Panel)
}

func (p *Preconditioner) scale(t *Strip, dst Panel, rows []float64) {
	simd.Blend(t.Of(dst), 0, rows, 1, p.Scale[t.Lo:], rows)
}

// BlockPanels returns the number of panels that LOBPCG iterates on, to hold known and wanted
// vectors and some guards. It needs up to four times as many in all.
func BlockPanels(known, count int) int { return Panels(known + count + max(3, count/6)) }

// lobpcg is the state of the iteration: an orthonormal basis of the known vectors, the Ritz
// vectors X, and the directions P in which those last moved.
type lobpcg struct {
	*Problem
	precondition *Preconditioner
	block        int          // panels for the known vectors and X
	basis        []Panel      // zero beyond the order of h
	h            dense.Matrix // basisᵀ·A·basis
	// drift bounds the errors in h and in the orthonormality of basis, in units of rounding error.
	// Neither is measured in full, so each step passes them on, magnified by its coefficients.
	drift  dense.Matrix
	values []float64 // of X
}

func (p *Problem) newLOBPCG(block int, precondition *Preconditioner) *lobpcg {
	return &lobpcg{
		Problem: p, precondition: precondition, block: block, basis: p.Known,
		h: dense.New(p.KnownCount, p.KnownCount), drift: identity(p.KnownCount),
	}
}

// Improve returns the Ritz vectors after a few steps of LOBPCG from start, which it takes over.
// Of the problem it needs only Space, Rows and MaxProducts.
func (p *Problem) Improve(start []Panel, precondition *Preconditioner, steps int) ([]Panel, error) {
	l := p.newLOBPCG(len(start), precondition)
	err := l.advance(start, nil)
	for ; steps > 0 && err == nil; steps-- {
		var residuals []Panel
		if _, residuals, err = l.residuals(); err == nil {
			precondition.Apply(residuals)
			err = l.advance(residuals, slices.Repeat([]bool{true}, len(residuals)))
		}
	}
	l.dropDirections()
	return l.basis, err
}

// LOBPCG solves the problem by the locally optimal block preconditioned conjugate gradient
// method, for a positive semidefinite A. It takes over the panels of Known and of start, which
// holds BlockPanels of first guesses. If it is slow, the block grows, up to maxBlock panels.
//
// Products with A are never stored. Each is used strip by strip as it is made, which halves the
// memory, and keeps rounding errors from building up under residuals as small as 1e-14.
func (p *Problem) LOBPCG(start []Panel, precondition *Preconditioner, maxBlock int) (*Pairs, error) {
	l := p.newLOBPCG(len(start), precondition)
	search, active, needed := start, []bool(nil), p.Count
	for step := 1; ; step++ {
		if err := l.advance(search, active); err != nil {
			return nil, err
		}
		if len(l.values) < min(needed+1, len(p.Mass)-p.KnownCount) { // the guesses were dependent
			search, active = []Panel{p.Random()}, nil
			continue
		}
		pairs, residuals, err := l.residuals()
		if err != nil {
			return nil, err
		}
		finished, err := l.converged(pairs, needed)
		if err != nil {
			return nil, err
		}
		if !finished {
			search, active = l.directions(pairs, residuals, needed)
			if step%patience == 0 && l.block < maxBlock {
				l.block++
			}
			continue
		}
		l.Release(residuals...)
		l.dropDirections()
		missed, err := p.confirm(pairs, nil, precondition)
		if missed == nil || err != nil {
			return pairs, err
		}
		search, active, needed = []Panel{missed}, nil, min(p.Count+1, len(p.Mass)-p.KnownCount)
	}
}

// patience is the number of steps after which the block gains a panel. Convergence is slow when
// the block ends inside a cluster of eigenvalues.
const patience = 30

// residuals returns the pairs with the panels of A·X − X·Θ, and renews the columns of h for X.
func (l *lobpcg) residuals() (*Pairs, []Panel, error) {
	first, count := l.KnownCount, len(l.values)
	x, shifts := l.basis[:Panels(first+count)], make([]float64, l.block*Width)
	copy(shifts[first:], l.values)
	theta, residuals := diagonal(shifts), make([]Panel, len(x))
	for j := range x {
		if err := l.spend(); err != nil {
			return nil, nil, err
		}
		residuals[j] = l.Take()
	}
	m := len(l.basis) * Width
	sum := l.Sum(m+Width, len(x)*Width, func(t *Strip) {
		l.multiply(t, x)
		for j, panel := range x {
			r, column := t.Temp(1+j), panelColumns(t.Sum, j)
			addProduct(r, -1, t.Of(panel), panelRows(panelColumns(theta, j), j))
			weighted := t.Weigh(0, r)
			t.AddGram(column, l.basis, weighted)
			addGram(column.RowRange(m, m+Width), r, weighted)
			l.precondition.scale(t, residuals[j], r)
		}
	})
	pairs := &Pairs{Values: l.values, Vectors: slices.Clone(x), First: first}
	for j := first; j < first+count; j++ {
		pairs.Residuals = append(pairs.Residuals, math.Sqrt(sum.Row(m + j%Width)[j]))
		// Errors in h would stay for as long as P does, so its columns for X are measured anew.
		// Of two mirror entries, the one from the lower pair's residual has the smaller error.
		setSymmetric(l.h, j, j, sum.RowRange(j, l.h.Rows).ColumnRange(j, j+1))
		l.h.Row(j)[j] += shifts[j]
	}
	for j, panel := range residuals {
		l.purify(panel, x, shifts, panelColumns(sum, j))
	}
	return pairs, residuals, nil
}

// multiply puts the strip's rows of A times panel j in scratch strip 1 + j. Making all the
// products in one go reads A from memory only once.
func (l *lobpcg) multiply(t *Strip, panels []Panel) {
	for j, panel := range panels {
		l.Rows(t, t.Temp(1+j), panel)
	}
}

// purify takes the part along x out of a panel of scaled residuals, if that matters. The part is
// only rounding error, but the preconditioner divides it by the values of x, and if those are tiny
// it drowns the rest. products holds xᵀ·R and then Rᵀ·R.
func (l *lobpcg) purify(residuals Panel, x []Panel, values []float64, products dense.Matrix) {
	m, matters := len(x)*Width, false
	for j := range Width {
		energy := 0.0
		for i, value := range values[:m] {
			energy += products.Row(i)[j] * products.Row(i)[j] / max(value, 1e-15)
		}
		matters = matters || energy > products.Row(products.Rows - Width + j)[j]
	}
	if !matters {
		return
	}
	l.Each(func(t *Strip) {
		part := t.Temp(0)
		clear(part)
		t.AddProduct(part, 1, x, products)
		simd.Blend(t.Of(residuals), 1, t.Of(residuals), -1, l.precondition.Scale[t.Lo:], part)
	})
}

// directions preconditions the residuals of the panels that have yet to converge, and of those
// that hold only guards. It also returns which panels these are.
func (l *lobpcg) directions(pairs *Pairs, residuals []Panel, needed int) (search []Panel, active []bool) {
	for j, panel := range residuals {
		lowest := max(j*Width-pairs.First, 0)
		end := min((j+1)*Width-pairs.First, len(pairs.Values))
		for lowest < min(end, needed) && l.meets(pairs, lowest) {
			lowest++
		}
		if active = append(active, lowest < end); !active[j] {
			l.Release(panel)
			continue
		}
		search = append(search, panel)
	}
	l.precondition.Apply(search)
	return search, active
}

func (l *lobpcg) dropDirections() {
	columns := l.KnownCount + len(l.values)
	l.Release(l.basis[Panels(columns):]...)
	l.basis = l.basis[:Panels(columns)]
	l.h, l.drift = corner(l.h, columns), corner(l.drift, columns)
}
