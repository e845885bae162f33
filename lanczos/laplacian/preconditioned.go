package laplacian

// This file holds the two methods for small gaps. Each builds an inverse of the Laplacian, exact or
// approximate, gets first guesses from it, and then runs LOBPCG with it as the preconditioner.

import (
	"math"

	"github.com/diffmap/diffmap/internal/simd"
	"github.com/diffmap/diffmap/lanczos/internal/cholesky"
	"github.com/diffmap/diffmap/lanczos/internal/krylov"
	"github.com/diffmap/diffmap/lanczos/internal/multigrid"
)

const (
	// lobpcgProducts bounds the work for each panel of the block. A step takes two products.
	lobpcgProducts = 2000
	// lobpcgPanels is the memory for each panel of the block: X, P, the residuals and the directions.
	lobpcgPanels = 4
	// maxBlockGrowth is the factor by which the block may widen, to get past a cluster of eigenvalues.
	maxBlockGrowth = 4
)

// lobpcg runs LOBPCG from the given guesses, and lets its block grow as far as memory allows.
func (s *solver) lobpcg(preconditioner *krylov.Preconditioner, start []krylov.Panel, count int) (*krylov.Pairs, error) {
	problem := s.problem(count)
	problem.ApplyStrip = s.operator().ToScratch
	problem.Apply = func(dst, src krylov.Panel) error {
		s.apply(dst, src)
		return nil
	}
	problem.Tolerance = Tolerance
	problem.MaxProducts = lobpcgProducts * len(start)
	maxPanels := maxBlockGrowth * len(start)
	if s.opt.MaxBytes > 0 {
		spare := s.opt.MaxBytes - bytesFor(Multigrid, s.nodes(), s.edges.Entries(), count+s.pieces()-1)
		maxPanels = min(maxPanels, len(start)+int(spare/(lobpcgPanels*panelBytes(s.nodes()))))
	}
	pairs, err := problem.LOBPCG(start, preconditioner, maxPanels)
	s.products += problem.Products
	return pairs, err
}

// multigrid starts from the eigenvectors of the coarse graphs, and preconditions with a cycle.
func (s *solver) multigrid(count int) (*krylov.Pairs, error) {
	if low := len(s.lowDegree); float64(low) > fewLowDegree*float64(s.nodes()) && low < s.nodes() {
		return s.multigridOnCore(count)
	}
	levels, err := multigrid.New(s.ctx, s.opt.Threads, s.space, s.edges)
	if err != nil {
		return nil, err
	}
	defer func() { s.products += levels.Cycles }()
	start, err := levels.Guess(krylov.BlockPanels(s.pieces(), count))
	if err != nil {
		return nil, err
	}
	s.space.Each(func(strip *krylov.Strip) { // the first guess is the constant, which is known
		for i := strip.Lo; i < strip.Hi; i++ {
			start[0][i*width] = 0
		}
	})
	return s.lobpcg(levels.Preconditioner(), start, count)
}

// cholesky finds the pairs by Lanczos on A⁻¹, in which the smallest gaps are the largest eigenvalues,
// and far apart. LOBPCG then has little to do but check them.
func (s *solver) cholesky(factor *cholesky.Factor, count int) (*krylov.Pairs, error) {
	defer func() { s.products += factor.Solves }()
	start, err := s.inverseLanczos(factor, count)
	if err != nil {
		return nil, err
	}
	// Lanczos leaves errors in the fast modes, which hardly show in the inverse but do in A. One more
	// product damps them.
	if err := s.applyInverse(factor, start, start); err != nil {
		return nil, err
	}
	exact := &krylov.Preconditioner{
		Scale:   s.degree,
		Quality: 1,
		Apply:   func(panels []krylov.Panel) { _ = factor.Solve(s.ctx, s.opt.Threads, panels...) }, // LOBPCG sees ctx end
	}
	return s.lobpcg(exact, start, count)
}

// applyInverse sets dst to −A⁻¹·src. The sign makes the values of the smallest gaps the lowest.
func (s *solver) applyInverse(factor *cholesky.Factor, dst, src []krylov.Panel) error {
	s.space.Each(func(strip *krylov.Strip) {
		for j, panel := range src {
			simd.Blend(strip.Of(dst[j]), 0, strip.Of(panel), -1, strip.Mass, strip.Of(panel))
		}
	})
	return factor.Solve(s.ctx, s.opt.Threads, dst...)
}

// Lanczos on the inverse seldom needs more than inverseProducts + inverseProductsPerPanel for each
// panel of guesses. Where it does, LOBPCG copes better.
const inverseProducts, inverseProductsPerPanel = 12, 4

// inverseLanczos returns first guesses for LOBPCG.
func (s *solver) inverseLanczos(factor *cholesky.Factor, count int) ([]krylov.Panel, error) {
	problem := s.problem(count)
	defer s.space.Release(problem.Known...)
	problem.Apply = func(dst, src krylov.Panel) error {
		return s.applyInverse(factor, []krylov.Panel{dst}, []krylov.Panel{src})
	}
	problem.Tolerance = func(value float64) float64 { return relativeTolerance * math.Abs(value) }
	problem.MaxProducts = math.MaxInt
	panels := krylov.BlockPanels(s.pieces(), count)
	return problem.GuessByLanczos(panels, inverseProducts+inverseProductsPerPanel*panels)
}
