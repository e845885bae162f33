package laplacian

import (
	"math"
	"slices"
	"testing"
)

// Guesses that are exact eigenvectors have converged at once, so only the fresh start can notice
// one that they leave out.
func TestFreshStartFindsWhatGuessesLeaveOut(t *testing.T) {
	const k = 10
	for name, g := range map[string]*Graph{
		"grid":  lattice(false, 50, 37),
		"torus": lattice(true, 40, 40),
		"beads": cliques(40, 12, 1e-7),
	} {
		exact, root := solve(t, g, 16, Options{}), rootDegrees(g)
		for _, left := range []int{0, 4, k - 1} {
			s, err := newSolver(t.Context(), g, Options{})
			if err != nil {
				t.Fatal(err)
			}
			top, err := newLevel(t.Context(), 0, s.Space, g)
			if err != nil {
				t.Fatal(err)
			}
			start := top.take(2)
			for j, v := range slices.Delete(slices.Clone(exact.Vectors), left, left+1) {
				for i := range v {
					start[j/width][i*width+j%width] = v[i] / root[i]
				}
			}
			pairs, err := s.iterate(top, start, k)
			if err != nil {
				t.Fatal(err)
			}
			for j, want := range exact.Gaps[:k] {
				if !(math.Abs(pairs.Values[j]-want) <= tolerance(want)) {
					t.Errorf("%s without vector %d: gap %d is %g, want %g", name, left, j, pairs.Values[j], want)
				}
			}
		}
	}
}
