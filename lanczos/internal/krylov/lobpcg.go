package krylov

import (
	"math"
	"slices"

	"github.com/diffmap/diffmap/internal/dense"
	"github.com/diffmap/diffmap/internal/simd"
	"gonum.org/v1/gonum/floats"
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
// vectors and some guards. It needs three times as many in all.
func BlockPanels(known, count int) int { return Panels(known + count + max(3, count/6)) }

// lobpcg is the state of the iteration: an orthonormal basis of the known vectors, the Ritz
// vectors X, and the directions P in which those last moved.
type lobpcg struct {
	*Problem
	precondition *Preconditioner
	block        int     // panels for the known vectors and X
	basis        []Panel // zero beyond the order of h
	h            dense.Matrix
	values       []float64 // of X
}

func (p *Problem) newLOBPCG(block int, precondition *Preconditioner) *lobpcg {
	return &lobpcg{Problem: p, precondition: precondition, block: block, basis: p.Known, h: dense.New(p.KnownCount, p.KnownCount)}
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
// holds BlockPanels of first guesses.
//
// Products with A are never stored. Each is used strip by strip as it is made, which halves the
// memory, and keeps rounding errors from building up under residuals as small as 1e-14.
func (p *Problem) LOBPCG(start []Panel, precondition *Preconditioner) (*Pairs, error) {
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
			if step%patience == 0 && l.block < maxGrowth*len(start) {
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

const (
	// Convergence is slow when the block ends inside a cluster of eigenvalues. So it gains a panel
	// after each patience steps, up to maxGrowth times its size.
	patience  = 30
	maxGrowth = 4
)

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
	m := len(x) * Width
	sum := l.Sum(m+Width, len(x)*Width, func(t *Strip) {
		for j, panel := range x {
			r, column := t.Temp(1), panelColumns(t.Sum, j)
			l.Rows(t, r, panel)
			addProduct(r, -1, t.Of(panel), panelRows(panelColumns(theta, j), j))
			weighted := t.Weigh(0, r)
			t.AddGram(column.RowRange(j*Width, m), x[j:], weighted)
			addGram(column.RowRange(m, m+Width), r, weighted)
			l.precondition.scale(t, residuals[j], r)
		}
	})
	pairs := &Pairs{Values: l.values, Vectors: slices.Clone(x), First: first}
	for j := first; j < first+count; j++ {
		pairs.Residuals = append(pairs.Residuals, math.Sqrt(sum.Row(m + j%Width)[j]))
		// Of two mirror entries, the one from the lower pair's residual has the smaller error.
		setSymmetric(l.h, j, j, sum.RowRange(j, first+count).ColumnRange(j, j+1))
		l.h.Row(j)[j] += shifts[j]
	}
	return pairs, residuals, nil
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
	l.h = l.h.RowRange(0, columns).ColumnRange(0, columns)
}

// advance is the Rayleigh–Ritz step on the basis and the search panels W. The new P spans the
// moves of the active panels of X.
func (l *lobpcg) advance(search []Panel, active []bool) error {
	frame, h, err := l.project(search)
	if err != nil {
		return err
	}
	values, vectors, err := dense.Eigen(l.ctx, h)
	if err != nil {
		return err
	}
	known, count := l.KnownCount, min(l.block*Width-l.KnownCount, len(values))
	moves := newMoves(vectors, count, len(l.values), known, active)
	rest := vectors.RowRange(count, len(values))

	order := known + count + moves.Rows
	coordinates := dense.New(Panels(order)*Width, frame.Columns)
	coordinates.RowRange(0, known).ColumnRange(0, known).CopyFrom(identity(known))
	dense.Mul(coordinates.RowRange(known, known+count), vectors.RowRange(0, count), frame)
	dense.Mul(coordinates.RowRange(known+count, order), dense.Product(moves, rest), frame)
	all := slices.Concat(l.basis, search)
	l.Combine(all, coordinates.Transposed())
	l.Release(all[Panels(order):]...)

	l.basis, l.values, l.h = all[:Panels(order)], values[:count], dense.New(order, order)
	setSymmetric(l.h, known, known, diagonal(l.values))
	setSymmetric(l.h, known+count, known+count, congruent(moves, diagonal(values[count:])))
	return nil
}

// newMoves returns orthonormal rows that span the moves of the active Ritz vectors out of the old
// X, which is the first old coordinates. The rows are in terms of the eigenvectors after the first
// count, and so are orthogonal to the new X, however small the moves.
func newMoves(vectors dense.Matrix, count, old, known int, active []bool) dense.Matrix {
	outside := vectors.ColumnRange(old, vectors.Columns)
	overlaps := dense.Product(outside.RowRange(0, count), outside.RowRange(count, vectors.Rows).Transposed())
	moves, rank := dense.New(count, overlaps.Columns), 0
	for j := range count {
		if panel := (known + j) / Width; panel >= len(active) || !active[panel] {
			continue
		}
		move := overlaps.Row(j)
		var lengths [2]float64
		for round := range lengths {
			for i := range rank {
				dense.Axpy(-dense.Dot(move, moves.Row(i)), moves.Row(i), move)
			}
			lengths[round] = math.Sqrt(dense.Dot(move, move))
		}
		if lengths[1] > max(lengths[0]/2, 1e-100) {
			floats.ScaleTo(moves.Row(rank), 1/lengths[1], move)
			rank++
		}
	}
	return moves.RowRange(0, rank)
}

// project returns an orthonormal frame for X, P and W, as rows of coordinates in the basis and
// search panels, and A in that frame. W itself is rewritten only if it is too nearly dependent.
func (l *lobpcg) project(search []Panel) (frame, h dense.Matrix, err error) {
	m, w, all := len(l.basis)*Width, len(search)*Width, slices.Concat(l.basis, search)
	for first := true; ; first = false {
		for range search {
			if err := l.spend(); err != nil {
				return frame, h, err
			}
		}
		sum := l.Sum(m+w, 2*w, func(t *Strip) {
			for j, panel := range search {
				upper, product := all[:len(l.basis)+j+1], t.Temp(1)
				t.AddGram(panelColumns(t.Sum, j), upper, t.Weigh(0, t.Of(panel)))
				l.Rows(t, product, panel)
				t.AddGram(panelColumns(t.Sum, len(search)+j), upper, t.Weigh(0, product))
			}
		})
		sum.RowRange(l.h.Rows, m).Clear()
		gram, full := dense.New(m+w, m+w), dense.New(m+w, m+w)
		setSymmetric(full, 0, 0, l.h)
		for j := range search {
			upper := sum.RowRange(0, m+(j+1)*Width)
			setSymmetric(gram, 0, m+j*Width, panelColumns(upper, j))
			setSymmetric(full, 0, m+j*Width, panelColumns(upper, len(search)+j))
		}
		overlap := gram.RowRange(0, m).ColumnRange(m, m+w)
		step, err := whiten(l.ctx, gram.RowRange(m, m+w).ColumnRange(m, m+w), overlap, first)
		if err != nil {
			return frame, h, err
		}
		white := dense.New(m+w, w)
		dense.AddMul(white.RowRange(0, m), -1, overlap, step.forward)
		white.RowRange(m, m+w).CopyFrom(step.forward)
		if step.least < 1e-5 {
			l.combineInto(search, all, white)
			continue
		}
		free := l.h.Rows - l.KnownCount
		frame = dense.New(free+step.rank, m+w)
		frame.RowRange(0, free).ColumnRange(l.KnownCount, l.h.Rows).CopyFrom(identity(free))
		frame.RowRange(free, frame.Rows).CopyFrom(white.ColumnRange(0, step.rank).Transposed())
		return frame, congruent(frame, full), nil
	}
}

// congruent returns rows·h·rowsᵀ.
func congruent(rows, h dense.Matrix) dense.Matrix {
	product := dense.Product(dense.Product(rows, h), rows.Transposed())
	setSymmetric(product, 0, 0, product)
	return product
}
