package laplacian

import (
	"math"

	"github.com/diffmap/diffmap/internal/dense"
	"github.com/diffmap/diffmap/internal/simd"
	"github.com/diffmap/diffmap/lanczos/internal/krylov"
)

// A filter is the polynomial −T(x) of a gap, where T is Chebyshev's, and x runs from 1 to −1 as
// the gap runs from cut to top. Below cut it falls steeply and keeps the order of the gaps. Its
// degree is odd, so that gaps beyond top move away from those wanted.
//
// Lanczos on a filter of A takes about as many products as on A, but far fewer steps, and on a
// sparse graph the orthogonalisation in a step costs more than a product.
type filter struct {
	degree   int
	cut, top float64
}

// unfiltered is the gap itself.
var unfiltered = filter{degree: 1, cut: -1, top: 1}

func (f filter) center() float64 { return (f.top + f.cut) / 2 }
func (f filter) radius() float64 { return (f.top - f.cut) / 2 }

// at returns the filter's value at a gap up to cut.
func (f filter) at(gap float64) float64 {
	if f == unfiltered {
		return gap
	}
	return -math.Cosh(float64(f.degree) * math.Acosh((f.center()-gap)/f.radius()))
}

// gap is the inverse of at. It returns cut for any value that no smaller gap has.
func (f filter) gap(value float64) float64 {
	if f == unfiltered {
		return value
	}
	return f.center() - f.radius()*math.Cosh(math.Acosh(max(-value, 1))/float64(f.degree))
}

// tolerance returns the residual under the filter that ensures the tolerance under A. The worst
// case is an error at top, which the filter sets apart from the value by only |value| − 1.
func (f filter) tolerance(value float64) float64 {
	if f == unfiltered {
		return tolerance(value)
	}
	return tolerance(f.gap(value)) * (-value - 1) / f.top
}

// applyFilter sets dst to f(A)·src by Chebyshev's recurrence.
func (s *solver) applyFilter(f filter, dst, src krylov.Panel) {
	turns := [2]krylov.Panel{s.Take(), dst}
	defer s.Release(turns[0])
	previous, current := src, src
	for d := 1; d <= f.degree; d++ {
		next := turns[d%2]
		// The recurrence runs on −T from degree 1 on, so src, which is +T₀, enters with its sign turned.
		factor, carry := 2/f.radius(), -1.0
		switch d {
		case 1:
			factor, carry = -1/f.radius(), 0
		case 2:
			carry = 1
		}
		s.Each(func(t *krylov.Strip) {
			rows := t.Temp(0)
			s.graph.laplace(t, rows, current)
			simd.Blend(t.Of(next), carry, t.Of(previous), -factor, s.inverse[t.Lo:], rows)
			dense.Axpy(factor*f.center(), t.Of(current), t.Of(next))
		})
		previous, current = current, next
	}
	s.products += f.degree
}

// lanczos runs Lanczos on a filter, with about the given number of products at most. If it may give
// up, it does so as soon as the gaps are seen to be crowded.
func (s *solver) lanczos(count, products int, mayGiveUp bool) (*krylov.Pairs, error) {
	f, err := s.chooseFilter(count)
	if err != nil {
		return nil, err
	}
	problem := &krylov.Problem{
		Space: s.Space, Known: s.trivial(s.pieces()), KnownCount: s.pieces(), Count: count,
		Apply:     func(dst, src krylov.Panel) error { s.applyFilter(f, dst, src); return nil },
		Tolerance: f.tolerance, Floor: f.at(0), MaxProducts: products / f.degree,
		Watch: func(values []float64, progress float64) error {
			if mayGiveUp && crowded(func(j int) float64 { return f.gap(values[j]) }, count) {
				return krylov.ErrNotConverged
			}
			s.report(0.9 * progress)
			return nil
		},
	}
	defer s.Release(problem.Known...)
	pairs, err := problem.Lanczos()
	if err != nil {
		return nil, err
	}
	for j, value := range pairs.Values {
		pairs.Values[j] = f.gap(value)
	}
	return pairs, nil
}

// chooseFilter returns a filter whose cut lies above the count gaps wanted, with some to spare.
// Its degree is no higher than the cost of a Lanczos step calls for, and low enough to magnify
// gap 0 only about twelve times: a steeper filter needs more products in all.
func (s *solver) chooseFilter(count int) (filter, error) {
	perRow := float64(len(s.graph.Index))/float64(len(s.Mass)) + 4
	worthwhile := min(float64(200+7*count)/perRow, 31)
	if worthwhile < 2 {
		return unfiltered, nil
	}
	nodes, counts, err := s.density(12)
	if err != nil || len(nodes) < 3 {
		return unfiltered, err
	}
	j, last := 0, len(nodes)-1
	for below := 0.0; j < last && below < float64(s.pieces()+count+count/16+width); j++ {
		below += counts[j]
	}
	f := filter{cut: nodes[j], top: nodes[last] + (nodes[last]-nodes[last-1])/2}
	f.degree = int(min(worthwhile, 3.2/math.Acosh(f.center()/f.radius())))/2*2 + 1
	if j == last || f.degree == 1 {
		return unfiltered, nil
	}
	return f, nil
}

// density sketches the spectrum by Gauss quadrature, from a few plain Lanczos steps on a random
// panel taken as one vector. About counts[j] gaps lie around nodes[j], and the counts before j add
// up to no more than there are below it (the Chebyshev–Markov–Stieltjes inequality).
func (s *solver) density(steps int) (nodes, counts []float64, err error) {
	current, previous := s.Random(), s.Take()
	defer s.Release(current, previous)
	tridiagonal, size := dense.New(steps, steps), 0
	// The vectors are not normalised: square is ⟨current, current⟩, and before that of previous.
	alpha, square, before := 0.0, 0.0, math.Inf(1)
	for ; size < steps; size++ {
		square = s.Sum(1, 1, func(t *krylov.Strip) {
			rows := t.Of(current)
			dense.Axpy(-alpha, t.Of(previous), rows)
			t.Sum.Data[0] += dense.Dot(rows, t.Weigh(0, rows))
		}).Data[0]
		if size > 0 {
			if !(square > 1e-12*before) {
				break
			}
			beta := math.Sqrt(square / before)
			tridiagonal.Row(size)[size-1], tridiagonal.Row(size - 1)[size] = beta, beta
		}
		alpha = s.Sum(1, 1, func(t *krylov.Strip) {
			rows := t.Temp(0)
			s.graph.laplace(t, rows, current)
			t.Sum.Data[0] += dense.Dot(rows, t.Of(current))
			simd.Blend(t.Of(previous), -square/before, t.Of(previous), 1, s.inverse[t.Lo:], rows)
		}).Data[0] / square
		tridiagonal.Row(size)[size] = alpha
		current, previous, before = previous, current, square
	}
	s.products += size
	nodes, vectors, err := dense.Eigen(s.ctx, tridiagonal.RowRange(0, size).ColumnRange(0, size))
	for j := range nodes {
		first := vectors.Row(j)[0]
		counts = append(counts, float64(len(s.Mass))*first*first)
	}
	return nodes, counts, err
}
