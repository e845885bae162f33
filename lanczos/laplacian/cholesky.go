package laplacian

import (
	"math"

	"github.com/diffmap/diffmap/internal/simd"
	"github.com/diffmap/diffmap/lanczos/internal/krylov"
)

// cholesky finds the pairs by Lanczos on the inverse. LOBPCG then has little to do but check them.
func (s *solver) cholesky(f *factor, count int) (*krylov.Pairs, error) {
	defer func() { s.products += f.solves }()
	start, err := s.inverseLanczos(f, count)
	if err != nil {
		return nil, err
	}
	// Lanczos leaves errors in the fast modes, which hardly show in the inverse but do in A. One more
	// product damps them.
	for _, panel := range start {
		s.applyInverse(f, panel, panel)
	}
	exact := &krylov.Preconditioner{Scale: s.Mass, Apply: func(panels []krylov.Panel) { f.solve(s.ctx, panels...) }}
	return s.lobpcg(exact, start, count)
}

// applyInverse sets dst to −A⁻¹·src. The sign makes the values of the smallest gaps the lowest.
func (s *solver) applyInverse(f *factor, dst, src krylov.Panel) {
	s.Each(func(t *krylov.Strip) { simd.Blend(t.Of(dst), 0, t.Of(src), -1, t.Mass, t.Of(src)) })
	f.solve(s.ctx, dst)
}

// inverseLanczos returns first guesses for LOBPCG.
func (s *solver) inverseLanczos(f *factor, count int) ([]krylov.Panel, error) {
	panels := krylov.BlockPanels(s.pieces(), count)
	problem := &krylov.Problem{
		Space: s.Space, Known: s.trivial(s.pieces()), KnownCount: s.pieces(), Count: count,
		Apply:       func(dst, src krylov.Panel) error { s.applyInverse(f, dst, src); return nil },
		Tolerance:   func(value float64) float64 { return relativeTolerance * math.Abs(value) },
		MaxProducts: math.MaxInt,
		Watch:       func(_ []float64, progress float64) error { s.report(0.8 * progress); return nil },
	}
	defer s.Release(problem.Known...)
	return problem.Approach(panels, 12+4*panels)
}
