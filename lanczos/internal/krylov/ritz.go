package krylov

import (
	"math"
	"slices"

	"github.com/diffmap/diffmap/internal/dense"
	"gonum.org/v1/gonum/floats"
)

// advance is the Rayleigh–Ritz step on the basis and the search panels W. The new P spans the
// moves of the active panels of X.
func (l *lobpcg) advance(search []Panel, active []bool) error {
	frame, products, err := l.project(search)
	if err != nil {
		return err
	}
	values, vectors, err := dense.Eigen(l.ctx, congruent(frame, products.h))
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
	l.drift = congruent(coordinates.RowRange(0, order), products.drift)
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

// maxDrift keeps the basis orthonormal to about 1e-11.
const maxDrift = 1e6

// project returns an orthonormal frame for X, P and the search panels W, as rows of coordinates
// in the basis and W. It rewrites W itself only if that is so nearly dependent that the frame
// would drift too far.
func (l *lobpcg) project(search []Panel) (dense.Matrix, *innerProducts, error) {
	m, w := len(l.basis)*Width, len(search)*Width
	for first := true; ; first = false {
		products, err := l.measure(search)
		if err != nil {
			return dense.Matrix{}, nil, err
		}
		columns := products.gram.ColumnRange(m, m+w)
		overlap := columns.RowRange(0, m)
		step, err := whiten(l.ctx, columns.RowRange(m, m+w), overlap, first)
		if err != nil {
			return dense.Matrix{}, nil, err
		}
		white := dense.New(m+w, w)
		dense.AddMul(white.RowRange(0, m), -1, overlap, step.forward)
		white.RowRange(m, m+w).CopyFrom(step.forward)
		rows := white.ColumnRange(0, step.rank).Transposed()
		drift := floats.Norm(congruent(rows, products.drift).Data, math.Inf(1))
		if first && drift > maxDrift || !first && step.least < 0.01 {
			l.combineInto(search, slices.Concat(l.basis, search), white)
			continue
		}
		free := l.h.Rows - l.KnownCount
		frame := dense.New(free+step.rank, m+w)
		frame.RowRange(0, free).ColumnRange(l.KnownCount, l.h.Rows).CopyFrom(identity(free))
		frame.RowRange(free, frame.Rows).CopyFrom(rows)
		return frame, products, nil
	}
}

// innerProducts extends h and drift to the search panels. gram is filled in only where it
// concerns them.
type innerProducts struct{ gram, h, drift dense.Matrix }

func (l *lobpcg) measure(search []Panel) (*innerProducts, error) {
	for range search {
		if err := l.spend(); err != nil {
			return nil, err
		}
	}
	m, w, all := len(l.basis)*Width, len(search)*Width, slices.Concat(l.basis, search)
	sum := l.Sum(m+w, 2*w, func(t *Strip) {
		l.multiply(t, search)
		for j, panel := range search {
			upper, product := all[:len(l.basis)+j+1], t.Temp(1+j)
			t.AddGram(panelColumns(t.Sum, j), upper, t.Weigh(0, t.Of(panel)))
			t.AddGram(panelColumns(t.Sum, len(search)+j), upper, t.Weigh(0, product))
		}
	})
	p := &innerProducts{dense.New(m+w, m+w), dense.New(m+w, m+w), dense.New(m+w, m+w)}
	setSymmetric(p.h, 0, 0, l.h)
	setSymmetric(p.drift, 0, 0, l.drift)
	for j := range search {
		upper := sum.RowRange(0, m+(j+1)*Width)
		setSymmetric(p.gram, 0, m+j*Width, panelColumns(upper, j))
		setSymmetric(p.h, 0, m+j*Width, panelColumns(upper, len(search)+j))
	}
	for i := m; i < m+w; i++ {
		p.drift.Row(i)[i] = p.gram.Row(i)[i]
	}
	return p, nil
}

func corner(m dense.Matrix, order int) dense.Matrix {
	return m.RowRange(0, order).ColumnRange(0, order)
}

// congruent returns rows·h·rowsᵀ.
func congruent(rows, h dense.Matrix) dense.Matrix {
	product := dense.Product(dense.Product(rows, h), rows.Transposed())
	setSymmetric(product, 0, 0, product)
	return product
}
