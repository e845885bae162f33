package laplacian

import (
	"math"

	"github.com/diffmap/diffmap/internal/simd"
	"github.com/diffmap/diffmap/lanczos/internal/krylov"
)

// cholesky finds the pairs by Lanczos on the inverse. LOBPCG then has little to do but check them.
func (s *solver) cholesky(f *factor, count int) (*krylov.Pairs, error) {
	defer func() { s.products += f.solves }()
	exact := &krylov.Preconditioner{Scale: s.Mass, Apply: f.solve}
	start, err := s.inverseLanczos(exact, count)
	if err != nil {
		return nil, err
	}
	// Lanczos leaves errors in the fast modes, which hardly show in the inverse but do in A.
	for _, panel := range start {
		s.weigh(panel, 1, panel)
	}
	f.solve(start)
	return s.iterate(exact, start, count)
}

// weigh sets dst to sign·Mass·src.
func (s *solver) weigh(dst krylov.Panel, sign float64, src krylov.Panel) {
	s.Each(func(t *krylov.Strip) { simd.Blend(t.Of(dst), 0, t.Of(src), sign, t.Mass, t.Of(src)) })
}

// inverseLanczos returns first guesses for LOBPCG, given the product with −A⁻¹.
func (s *solver) inverseLanczos(inverse *krylov.Preconditioner, count int) ([]krylov.Panel, error) {
	panels := krylov.BlockPanels(s.pieces(), count)
	problem := &krylov.Problem{
		Space: s.Space, Known: s.trivial(s.pieces()), KnownCount: s.pieces(), Count: count,
		Apply: func(dst, src krylov.Panel) error {
			s.weigh(dst, -1, src)
			inverse.Apply([]krylov.Panel{dst})
			return nil
		},
		Tolerance:   func(value float64) float64 { return relativeTolerance * math.Abs(value) },
		MaxProducts: math.MaxInt,
		Watch:       func(_ []float64, progress float64) error { s.report(0.8 * progress); return nil },
	}
	defer s.Release(problem.Known...)
	return problem.Approach(panels, 12+4*panels)
}
