package laplacian

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/diffmap/diffmap/lanczos/internal/cholesky"
	"github.com/diffmap/diffmap/lanczos/internal/csr"
)

// With the hub at rest, a leg of m nodes holds a quarter of a wave, whose gap is 1 − cos(π/2m). It
// comes once for each leg but one.
func TestCholeskyFindsEveryEqualLeg(t *testing.T) {
	const legs, length = 30, 100
	g := spider(legs, length)
	g.Loop = nil
	half := math.Sin(math.Pi / (4 * length))
	result := solve(t, g, legs, Options{})
	if result.Method != Cholesky {
		t.Errorf("the method was %s", result.Method)
	}
	for j, gap := range result.Gaps {
		if want := 2 * half * half; (math.Abs(gap-want) <= Tolerance(want)) != (j < legs-1) {
			t.Errorf("gap %d is %g, and %g should come %d times", j, gap, want, legs-1)
		}
	}
}

// The dense solver's rounding errors take a few of these paths past the tolerance.
func TestSmallPathsWithTinyGaps(t *testing.T) {
	for seed := range uint64(40) {
		random, s := rand.New(rand.NewPCG(seed, 2)), newSketch(280, 0)
		for i := 1; i < 280; i++ {
			s.join(i, i-1, math.Pow(10, -15*random.Float64()))
		}
		g := s.graph()
		want := solve(t, g, 20, Options{Method: Multigrid})
		for j, gap := range solve(t, g, 20, Options{}).Gaps {
			if !(math.Abs(gap-want.Gaps[j]) <= 2*Tolerance(gap)) {
				t.Errorf("seed %d: gap %d is %g, want %g", seed, j, gap, want.Gaps[j])
			}
		}
	}
}

// The factor is made and applied in parts, which must leave no trace in the solution.
func TestFactorInvertsTheLaplacianAtAnyThreadCount(t *testing.T) {
	random, tree, band := rand.New(rand.NewPCG(1, 2)), newSketch(3000, 0), newSketch(3000, 0)
	for i := 1; i < 3000; i++ {
		tree.join(i, int(float64(i)*random.Float64()*random.Float64()), 1+random.Float64())
		for j := max(i-5, 0); j < i; j++ {
			band.join(i, j, 1+random.Float64())
		}
	}
	for name, g := range map[string]*Graph{"tree": tree.graph(), "band": band.graph(), "ring": lattice(true, 3000), "strip": lattice(false, 600, 5)} {
		want, b := make([]float64, g.nodes()*width), make([]float64, g.nodes()*width)
		for i := range want {
			want[i] = random.Float64()
		}
		for at := range b { // b = (L + I)·want
			b[at] = want[at]
			neighbors, weights := g.row(at / width)
			for e, j := range neighbors {
				b[at] += weights[e] * (want[at] - want[int(j)*width+at%width])
			}
		}
		var solutions [][]float64
		for _, threads := range []int{1, 3} {
			x, mass := slices.Clone(b), slices.Repeat([]float64{1 / csr.LeastGap}, g.nodes())
			if err := cholesky.New(t.Context(), threads, g.edges(), mass, cholesky.ThinBudget).Solve(t.Context(), threads, x); err != nil {
				t.Fatal(err)
			}
			solutions = append(solutions, x)
		}
		if !floats.EqualApprox(solutions[0], want, 1e-12) || !slices.Equal(solutions[0], solutions[1]) {
			t.Errorf("%s: the solution is wrong, or depends on the threads", name)
		}
	}
}

func TestFactorStopsWithItsContext(t *testing.T) {
	f := cholesky.New(t.Context(), 1, lattice(false, 50).edges(), slices.Repeat([]float64{2}, 50), cholesky.ThinBudget)
	first, second := slices.Repeat([]float64{1}, 50*width), slices.Repeat([]float64{1}, 50*width)
	if err := f.Solve(&expiring{t.Context(), 1}, 1, first, second); err == nil || slices.Max(first) == 1 || slices.Max(second) != 1 {
		t.Errorf("the panels reach %g and %g, and the error is %v; want only the first begun", slices.Max(first), slices.Max(second), err)
	}
}
