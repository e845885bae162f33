package laplacian

import (
	"math"
	"slices"

	"github.com/diffmap/diffmap/internal/dense"
	"github.com/diffmap/diffmap/internal/simd"
	"github.com/diffmap/diffmap/lanczos/internal/krylov"
	"gonum.org/v1/gonum/floats"
)

// multigrid runs LOBPCG, with a multigrid cycle as its preconditioner.
func (s *solver) multigrid(count int) (*krylov.Pairs, error) {
	s.Shrink() // building the levels needs the room
	top, err := newLevel(s.ctx, s.opt.Threads, s.Space, s.graph, usualRoom)
	if err != nil {
		return nil, err
	}
	start, err := top.guess(krylov.BlockPanels(s.pieces(), count))
	if err != nil {
		return nil, err
	}
	s.Each(func(t *krylov.Strip) { // the first guess is the constant, which is known
		for i := t.Lo; i < t.Hi; i++ {
			start[0][i*width] = 0
		}
	})
	defer func() { s.products += top.cycles }()
	return s.lobpcg(top.preconditioner(), start, count)
}

// guess returns count panels of rough eigenvectors: those of the coarse level, interpolated.
func (l *level) guess(count int) ([]krylov.Panel, error) {
	c, guesses := l.coarse, make([]krylov.Panel, count)
	if c == nil || len(c.Mass) < 4*count*width {
		for j := range guesses {
			guesses[j] = l.Random()
		}
		return guesses, nil
	}
	start, err := c.guess(count)
	if err != nil {
		return nil, err
	}
	problem := &krylov.Problem{Space: c.Space, Rows: c.graph.walkRows(reciprocals(c.Mass)), MaxProducts: math.MaxInt}
	coarse, err := problem.Improve(start, c.preconditioner(), 2)
	if err != nil {
		return nil, err
	}
	for len(coarse) < count {
		coarse = append(coarse, c.Random())
	}
	guesses = l.take(count)
	l.Each(func(t *krylov.Strip) {
		for j, panel := range coarse {
			l.up.negatedProduct(t, t.Of(guesses[j]), panel)
		}
	})
	c.Release(coarse...)
	c.Shrink()
	return guesses, nil
}

// preconditioner returns the cycle as an inverse of A = Mass⁻¹·L.
func (l *level) preconditioner() *krylov.Preconditioner {
	return &krylov.Preconditioner{
		Scale: floats.MulTo(make([]float64, len(l.step)), l.step, l.Mass),
		Apply: func(panels []krylov.Panel) {
			for half := range slices.Chunk(panels, max(len(panels)/2, 1)) { // all at once would need more memory
				result := l.cycle(half)
				l.Release(half...)
				copy(half, result)
			}
		},
	}
}

// cycle returns roughly L⁻¹·b for each x = J·b.
func (l *level) cycle(x []krylov.Panel) []krylov.Panel {
	l.cycles += len(x)
	var corrections []krylov.Panel // negated
	if c := l.coarse; c != nil {
		restricted := c.take(len(x))
		c.Each(func(t *krylov.Strip) {
			for j := range x {
				l.down.negatedProduct(t, t.Of(restricted[j]), x[j])
			}
		})
		corrections = c.cycle(restricted)
		if 3*len(c.graph.Index) < len(l.graph.Index) && c.coarse != nil && !c.overshoots { // a W-cycle, where that is cheap
			c.refine(corrections, restricted)
		}
		c.Release(restricted...)
		defer c.Release(corrections...)
	}
	result := l.take(len(x))
	l.Each(func(t *krylov.Strip) {
		for j := range x {
			rows := t.Temp(0)
			l.graph.laplace(t, rows, x[j])
			simd.Blend(t.Of(result[j]), 2, t.Of(x[j]), -1, l.step[t.Lo:], rows)
			if corrections != nil {
				l.up.negatedProduct(t, rows, corrections[j])
				dense.Axpy(1, rows, t.Of(result[j]))
			}
		}
	})
	return result
}

// boost lengthens both steps of refine, because a cycle always falls short. Below 2 the result
// stays positive definite.
const boost = 1.15

// refine improves the solutions for x by a second cycle on their residuals. It overwrites x.
func (l *level) refine(solutions, x []krylov.Panel) {
	l.Each(func(t *krylov.Strip) {
		for j := range x {
			l.graph.laplace(t, t.Temp(0), solutions[j])
			simd.Blend(t.Of(x[j]), boost, t.Of(x[j]), -boost*boost, l.step[t.Lo:], t.Temp(0))
		}
	})
	second := l.cycle(x)
	l.Each(func(t *krylov.Strip) {
		for j := range x {
			dense.Axpy(boost, t.Of(solutions[j]), t.Of(second[j]))
		}
	})
	l.Release(solutions...)
	copy(solutions, second)
}

func (l *level) take(count int) []krylov.Panel {
	panels := make([]krylov.Panel, count)
	for j := range panels {
		panels[j] = l.Take()
	}
	return panels
}

// negatedProduct sets dst to the strip's rows of −g·x.
func (g *Graph) negatedProduct(t *krylov.Strip, dst []float64, x krylov.Panel) {
	simd.Differences(dst, t.Zeros(), g.Start[t.Lo:], g.Index, g.Weight, x)
}
