package laplacian

import (
	"math"

	"github.com/diffmap/diffmap/internal/dense"
	"github.com/diffmap/diffmap/internal/simd"
	"github.com/diffmap/diffmap/lanczos/internal/krylov"
)

// A density sketches the spectrum by Gauss quadrature, from plain Lanczos steps on a random panel
// taken as one vector. The vectors are not normalised.
type density struct {
	*solver
	current, previous krylov.Panel
	alphas, squares   []float64 // for each step's vector x: ⟨x, Ax⟩/⟨x, x⟩ and ⟨x, x⟩
}

func (s *solver) newDensity() *density {
	return &density{solver: s, current: s.Random(), previous: s.Take()}
}

// step takes one step of Lanczos, and reports whether anything was left to find.
func (d *density) step() bool {
	alpha, before := 0.0, math.Inf(1)
	if last := len(d.alphas) - 1; last >= 0 {
		alpha, before = d.alphas[last], d.squares[last]
	}
	square := d.Sum(1, 1, func(t *krylov.Strip) {
		rows := t.Of(d.current)
		dense.Axpy(-alpha, t.Of(d.previous), rows)
		t.Sum.Data[0] += dense.Dot(rows, t.Weigh(0, rows))
	}).Data[0]
	if len(d.alphas) > 0 && !(square > 1e-12*before) {
		return false
	}
	alpha = d.Sum(1, 1, func(t *krylov.Strip) {
		rows := t.Temp(0)
		d.graph.laplace(t, rows, d.current)
		t.Sum.Data[0] += dense.Dot(rows, t.Of(d.current))
		simd.Blend(t.Of(d.previous), -square/before, t.Of(d.previous), 1, d.inverse[t.Lo:], rows)
	}).Data[0] / square
	d.current, d.previous = d.previous, d.current
	d.alphas, d.squares = append(d.alphas, alpha), append(d.squares, square)
	d.products++
	return true
}

// sketch goes on to so many steps in all, if the spectrum has as many values. About counts[j] gaps
// lie around nodes[j], and the counts before j add up to no more than there are below it (the
// Chebyshev–Markov–Stieltjes inequality).
func (d *density) sketch(steps int) (nodes, counts []float64, err error) {
	for more := true; more && len(d.alphas) < steps; {
		more = d.step()
	}
	tridiagonal := dense.New(len(d.alphas), len(d.alphas))
	for i, alpha := range d.alphas {
		if tridiagonal.Row(i)[i] = alpha; i > 0 {
			beta := math.Sqrt(d.squares[i] / d.squares[i-1])
			tridiagonal.Row(i)[i-1], tridiagonal.Row(i - 1)[i] = beta, beta
		}
	}
	nodes, vectors, err := dense.Eigen(d.ctx, tridiagonal)
	for j := range nodes {
		first := vectors.Row(j)[0]
		counts = append(counts, float64(len(d.Mass))*first*first)
	}
	return nodes, counts, err
}
