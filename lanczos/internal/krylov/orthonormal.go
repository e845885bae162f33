package krylov

import (
	"context"
	"math"
	"slices"

	"github.com/diffmap/diffmap/internal/dense"
	"gonum.org/v1/gonum/floats"
)

// A whitening makes vectors W orthonormal: W·forward is, and W = W·forward·backward.
type whitening struct {
	forward, backward dense.Matrix
	rank              int     // columns of W·forward beyond this are zero
	least             float64 // the least squared singular value kept, relative to W's lengths
}

// whiten finds the whitening for the part of W that is orthogonal to an orthonormal basis, from
// gram = WᵀW and overlap = basisᵀW. One such step loses orthogonality by 2^−53/least.
//
// A first step takes columns of any length, and drops only zero ones: what rounding hides in the Gram
// matrix it only enlarges. A later step takes that result, and drops what is still next to nothing.
func whiten(ctx context.Context, gram, overlap dense.Matrix, first bool) (whitening, error) {
	m := gram.Rows
	lengths, rest := make([]float64, m), dense.New(m, m)
	for i := range lengths {
		if lengths[i] = math.Sqrt(gram.Row(i)[i]); !first || lengths[i] == 0 {
			lengths[i] = 1
		}
	}
	rest.CopyFrom(gram)
	dense.AddTransMul(rest, -1, overlap, overlap)
	for i := range m {
		if gram.Row(i)[i] == 0 {
			rest.Row(i)[i] = -1 // sets a zero column apart from one lost in rounding
		}
		floats.Div(rest.Row(i), lengths)
		floats.Scale(1/lengths[i], rest.Row(i))
	}
	values, vectors, err := dense.Eigen(ctx, rest)
	if err != nil {
		return whitening{}, err
	}
	w := whitening{forward: dense.New(m, m), backward: dense.New(m, m), least: 1}
	for j := m - 1; j >= 0 && (first && values[j] > -0.5 || values[j] > 1e-14); j-- {
		w.least = max(values[j], 1e-15)
		singular := math.Sqrt(w.least)
		for i, entry := range vectors.Row(j) {
			w.forward.Row(i)[w.rank] = entry / (lengths[i] * singular)
			w.backward.Row(w.rank)[i] = entry * lengths[i] * singular
		}
		w.rank++
	}
	return w, nil
}

// orthonormalize makes w orthonormal, and orthogonal to basis, by block Gram–Schmidt repeated
// until it is accurate. Of the old w it returns the coordinates in basis and then in the new w.
// Columns of the new w beyond rank are zero. Most of w should lie in the last near panels of
// basis: taking that out first usually saves a round.
func (s *Space) orthonormalize(w Panel, basis []Panel, near int) (coordinates dense.Matrix, rank int, err error) {
	m := len(basis) * Width
	coordinates = dense.New(m+Width, Width)
	inBasis, inW := coordinates.RowRange(0, m), coordinates.RowRange(m, m+Width)
	inW.CopyFrom(identity(Width))

	nearby := basis[len(basis)-near:]
	local := s.Sum(near*Width, Width, func(t *Strip) { t.AddGram(t.Sum, nearby, t.Weigh(0, t.Of(w))) })
	inBasis.RowRange(m-local.Rows, m).CopyFrom(local)

	all := slices.Concat(basis, []Panel{w})
	for first := true; ; first = false {
		products := s.Sum(m+Width, Width, func(t *Strip) {
			if first {
				t.AddProduct(t.Of(w), -1, nearby, local)
			}
			t.AddGram(t.Sum, all, t.Weigh(0, t.Of(w)))
		})
		overlap := products.RowRange(0, m)
		step, err := whiten(s.ctx, products.RowRange(m, m+Width), overlap, first)
		if err != nil {
			return coordinates, 0, err
		}
		s.Each(func(t *Strip) {
			rest := t.Temp(0)
			copy(rest, t.Of(w))
			t.AddProduct(rest, -1, basis, overlap)
			clear(t.Of(w))
			addProduct(t.Of(w), 1, rest, step.forward)
		})
		dense.AddMul(inBasis, 1, overlap, inW)
		inW.CopyFrom(dense.Product(step.backward, inW))
		if step.least > 0.01 {
			return coordinates, step.rank, s.ctx.Err()
		}
	}
}

func identity(n int) dense.Matrix {
	m := dense.New(n, n)
	for i := range n {
		m.Row(i)[i] = 1
	}
	return m
}

func diagonal(values []float64) dense.Matrix {
	m := dense.New(len(values), len(values))
	for i, value := range values {
		m.Row(i)[i] = value
	}
	return m
}
