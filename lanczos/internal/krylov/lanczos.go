package krylov

import (
	"math"
	"slices"

	"github.com/diffmap/diffmap/internal/dense"
)

// lanczosSizes returns how many panels a restart keeps, and how many call for one.
func lanczosSizes(count int) (keep, full int) {
	keep = Panels(count+count/8) + 1
	return keep, keep + max(5, 2*keep/3)
}

// Restarts stall when they cut through a cluster of eigenvalues. So each one after the first keeps
// a panel more, up to maxExtra.
const maxExtra = 3

// LanczosPanels returns how many panels Lanczos holds at once, besides those known. An eigenvalue
// with more than Width copies adds one for each further Width of them.
func LanczosPanels(count int) int {
	_, full := lanczosSizes(count)
	return full + maxExtra + 1
}

// lanczos is the relation A·V = V·H₁ + Q·H₂, in which V, the first done panels of basis, has been
// multiplied by A, and Q, the rest, is waiting to be.
type lanczos struct {
	*Problem
	basis    []Panel      // orthonormal, but for zero columns
	ranks    []int        // of each panel: the columns before its zero ones
	done     int          // panels
	h        dense.Matrix // basisᵀ·A·basis, where known
	restarts int
	// sizes returns how many panels a restart keeps, and how many call for one.
	sizes func() (keep, full int)
	// enough is the number of products after which the pairs are returned as they are.
	enough int
}

// Lanczos solves the problem by block Lanczos with full reorthogonalisation and thick restarts.
// A block finds up to Width copies of an eigenvalue. When the closing check comes upon more, its
// evidence joins the waiting panels, which widens the block.
func (p *Problem) Lanczos() (*Pairs, error) {
	l := &lanczos{Problem: p, enough: math.MaxInt}
	l.sizes = func() (keep, full int) {
		keep, full = lanczosSizes(p.Count)
		return keep + min(l.restarts, maxExtra), full + min(l.restarts, maxExtra)
	}
	defer func() { p.Release(l.basis...) }()
	needed := p.Count
	for start := p.Random(); ; {
		if _, err := l.push(start, 0); err != nil {
			return nil, err
		}
		pairs, err := l.converge(needed)
		if err != nil {
			return nil, err
		}
		if len(pairs.Values) < needed { // the space reached is invariant, and too small
			start = p.Random()
			continue
		}
		if start, err = p.confirm(pairs, p.Known, nil); err != nil {
			return nil, err
		}
		if start == nil {
			l.basis = l.basis[l.done:]
			return pairs, nil
		}
		needed = min(p.Count+1, len(p.Mass)-p.KnownCount)
	}
}

// Approach returns the given number of panels of Ritz vectors from Lanczos, as soon as the wanted
// ones seem to have converged or about that many products are spent. Nothing checks them. It holds
// 2·panels + 1 panels meanwhile.
func (p *Problem) Approach(panels, products int) ([]Panel, error) {
	l := &lanczos{Problem: p, enough: products, sizes: func() (keep, full int) { return panels, 2 * panels }}
	if _, err := l.push(p.Random(), 0); err != nil {
		return nil, err
	}
	pairs, err := l.converge(p.Count)
	if err != nil {
		return nil, err
	}
	p.Release(l.basis[l.done:]...)
	for len(pairs.Vectors) < panels {
		pairs.Vectors = append(pairs.Vectors, p.Random())
	}
	return pairs.Vectors, nil
}

// converge iterates until the first needed Ritz pairs have converged or nothing is waiting, and
// leaves the Ritz vectors at the front of the basis.
func (l *lanczos) converge(needed int) (*Pairs, error) {
	for unseen := len(l.basis) - l.done; ; unseen-- {
		if err := l.step(); err != nil {
			return nil, err
		}
		keep, full := l.sizes()
		// The small eigenproblem is cubic: on short vectors it would cost more than the steps.
		m, exhausted := l.done*Width, l.done == len(l.basis)
		if l.done < full && !exhausted && (m < needed || m*m > 4*len(l.Mass)) {
			continue
		}
		pairs, coordinates, err := l.ritz(keep)
		if err != nil {
			return nil, err
		}
		finished, err := l.converged(pairs, needed)
		if err != nil {
			return nil, err
		}
		finished = finished && unseen <= 1 || exhausted || l.Products >= l.enough
		if finished || l.done >= full {
			l.restart(pairs.Values, coordinates)
		}
		if finished {
			pairs.Vectors = slices.Clone(l.basis[:l.done])
			return pairs, nil
		}
	}
}

// step multiplies the first waiting panel, if any, by A.
func (l *lanczos) step() error {
	if l.done == len(l.basis) {
		return l.spend()
	}
	w := l.Take()
	if err := l.apply(w, l.basis[l.done]); err != nil {
		return err
	}
	coordinates, err := l.push(w, min(2*(len(l.basis)-l.done), len(l.basis)))
	if err != nil {
		return err
	}
	setSymmetric(l.h, 0, l.done*Width, coordinates)
	l.done++
	return nil
}

// push adds what is new in w to the waiting panels, and returns w's coordinates in the basis.
func (l *lanczos) push(w Panel, near int) (dense.Matrix, error) {
	coordinates, rank, err := l.orthonormalize(w, slices.Concat(l.Known, l.basis), near)
	if rank > 0 {
		l.basis, l.ranks = append(l.basis, w), append(l.ranks, rank)
	} else {
		l.Release(w)
	}
	m, known := len(l.basis)*Width, len(l.Known)*Width
	if m > l.h.Rows {
		grown := dense.New(2*m, 2*m)
		setSymmetric(grown, 0, 0, l.h)
		l.h = grown
	}
	return coordinates.RowRange(known, known+m), err
}

// ritz returns up to keep panels' worth of the lowest Ritz pairs, with their coordinates in V.
func (l *lanczos) ritz(keep int) (*Pairs, dense.Matrix, error) {
	var live []int
	for j, rank := range l.ranks[:l.done] {
		for column := range rank {
			live = append(live, j*Width+column)
		}
	}
	values, vectors, err := dense.Eigen(l.ctx, submatrix(l.h, live, live))
	if err != nil {
		return nil, dense.Matrix{}, err
	}
	values = values[:min(len(values), keep*Width)]
	coordinates := dense.New(l.done*Width, Panels(len(values))*Width)
	for j := range values {
		for i, entry := range vectors.Row(j) {
			coordinates.Row(live[i])[j] = entry
		}
	}
	pairs := &Pairs{Values: values, Residuals: make([]float64, len(values))}
	outside := l.coupling(coordinates).Transposed()
	for j := range values {
		pairs.Residuals[j] = math.Sqrt(dense.Dot(outside.Row(j), outside.Row(j)))
	}
	return pairs, coordinates, nil
}

// coupling returns H₂·coordinates: the residuals of Ritz vectors, in terms of Q.
func (l *lanczos) coupling(coordinates dense.Matrix) dense.Matrix {
	return dense.Product(l.h.RowRange(l.done*Width, len(l.basis)*Width).ColumnRange(0, l.done*Width), coordinates)
}

// restart replaces V by the Ritz vectors.
func (l *lanczos) restart(values []float64, coordinates dense.Matrix) {
	keep, coupling := Panels(len(values)), l.coupling(coordinates)
	l.Combine(l.basis[:l.done], coordinates)
	l.Release(l.basis[keep:l.done]...)
	l.basis, l.ranks = slices.Delete(l.basis, keep, l.done), slices.Delete(l.ranks, keep, l.done)
	l.done = keep
	l.restarts++
	for j := range keep {
		l.ranks[j] = min(Width, len(values)-j*Width)
	}
	l.h.Clear()
	setSymmetric(l.h, 0, 0, diagonal(values))
	setSymmetric(l.h, keep*Width, 0, coupling)
}
