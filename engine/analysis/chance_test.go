package analysis_test

import (
	"math"
	"slices"
	"testing"

	"github.com/james-bowman/sparse"
	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/engine"
	"github.com/diffmap/diffmap/engine/analysis"
)

// wells returns a sample of the density exp(−4·(x² − 1)² − y²/2), whose two wells overlap broadly in y.
func wells(seed, rows int) *sample {
	s := newSample(seed)
	for len(s.truth) < rows {
		if x := 4*s.random.Float64() - 2; s.random.Float64() < math.Exp(-4*(x*x-1)*(x*x-1)) {
			s.add(int(x/2+1), 2, 0, x, s.random.NormFloat64())
		}
	}
	return s
}

// answers returns six yes-or-no answers of three types of people, each of which affirms two of them.
func answers(seed, rows int) *sample {
	s := newSample(seed)
	for row := range rows {
		pattern := make([]float64, 6)
		for item := range pattern {
			if (item/2 == row%3) != (s.random.Float64() < 0.03) {
				pattern[item] = 1
			}
		}
		s.add(row%3, 6, 0, pattern...)
	}
	return s
}

func TestChanceGapsAreNoBottlenecks(t *testing.T) {
	for seed, rows := range []int{400, 2000, 10_000, 50_000} {
		rounded := clouds(seed, 2, 0, rows)
		for i, x := range rounded.data {
			rounded.data[i] = math.Round(10 * x)
		}
		for name, s := range map[string]*sample{"a line": box(seed, rows, 1), "a rounded cloud": rounded} {
			if got := must(analysis.Cluster(t.Context(), s.space(t), analysis.Auto)); len(got.Sizes) != 1 {
				t.Errorf("%s of %d rows has the clusters %v", name, rows, got.Sizes)
			}
		}
	}
}

func TestValleysAndCopiesMakeGroups(t *testing.T) {
	for seed := range 2 {
		idle, rings := clouds(seed, 3, 30, 2000), newSample(seed)
		for i := range 1000 {
			idle.add(1, 3, 0)
			sin, cos := math.Sincos(float64(i))
			rings.add(i%2, 2, 0.05, cos/float64(1+i%2), sin/float64(1+i%2))
		}
		for name, s := range map[string]*sample{"wells": wells(seed, 4000), "answers": answers(seed, 12_000), "copies of zero": idle, "rings": rings} {
			got := must(analysis.Cluster(t.Context(), s.space(t), analysis.Auto))
			if score := agreement(got.Cluster, s.truth); score < 0.95 {
				t.Errorf("%s, seed %d: sizes %v, agreement %.3f", name, seed, got.Sizes, score)
			}
		}
	}
}

func TestStrayPairsUseUpNoClusters(t *testing.T) {
	const nodes, strays = 900, 10
	s, edges := newSample(1), sparse.NewDOK(nodes+strays, nodes+strays)
	link := func(i, j int) { edges.Set(i, j, 1); edges.Set(j, i, 1) }
	for i := range nodes {
		s.truth = append(s.truth, i%3)
		for range 2 + s.random.IntN(8) {
			if j := s.random.IntN(nodes); s.random.Float64() < 0.2 {
				link(i, j)
			} else {
				link(i, j-j%3+i%3)
			}
		}
	}
	for i := nodes; i < nodes+strays; i += 2 {
		link(i, i+1)
	}
	got := must(analysis.Cluster(t.Context(), must(engine.FitGraph(t.Context(), edges.ToCSR(), engine.Options{})), 3))
	if score := agreement(got.Cluster[:nodes], s.truth); score < 0.9 || slices.Max(got.Cluster[nodes:]) != -1 {
		t.Errorf("sizes %v, agreement %.3f, and the strays are in %v", got.Sizes, score, got.Cluster[nodes:])
	}
}

func TestShortBranchesAreTipsAndNoiseIsNot(t *testing.T) {
	for seed, c := range []struct {
		noise float64
		sides int
	}{{0.35, 0}, {0.2, 0}, {0.03, 1}, {0.03, 4}} {
		s := newSample(seed)
		for i := range 2500 {
			s.add(0, 20, c.noise, float64(i)/500)
		}
		for side := 1; side <= c.sides; side++ {
			for i := range 300 {
				point := make([]float64, 1+side)
				point[0], point[side] = float64(side), float64(i)/500
				s.add(side, 20, c.noise, point...)
			}
		}
		ordering := must(analysis.Pseudotime(t.Context(), must(engine.Fit(t.Context(), s.matrix(), engine.Options{FineOnly: true})), 0))
		got := must(ordering.Branches(t.Context(), analysis.Auto))
		var ends []int
		for _, tip := range got.Tips {
			ends = append(ends, s.truth[tip])
		}
		if slices.Sort(ends); len(ends) != 1+c.sides || len(slices.Compact(ends)) != 1+c.sides {
			t.Errorf("%+v: the tips are the rows %v", c, got.Tips)
		}
	}
}

// A lattice is full of ties, which must not go by the order of the rows.
func TestTheOrderOfTheRowsChangesNothing(t *testing.T) {
	lattice := box(1, 1500, 30, 12)
	for i, x := range lattice.data {
		lattice.data[i] = math.Floor(x) / 10
	}
	for name, s := range map[string]*sample{"a lattice": lattice, "a fork": fork(1, 1500, 0.5, 0.5)} {
		x, order := s.matrix(), s.random.Perm(len(s.truth))
		shuffled := mat.DenseCopyOf(x)
		for row, from := range order {
			shuffled.SetRow(row, x.RawRowView(from))
		}
		results := func(x *mat.Dense, root int) [][]int {
			m := must(engine.Fit(t.Context(), x, engine.Options{FineOnly: true}))
			return [][]int{
				must(analysis.Cluster(t.Context(), m, analysis.Auto)).Cluster,
				must(analysis.Cluster(t.Context(), m, 5)).Cluster,
				must(must(analysis.Pseudotime(t.Context(), m, root)).Branches(t.Context(), analysis.Auto)).Branch,
			}
		}
		want := results(x, order[0])
		for i, got := range results(shuffled, 0) {
			for row, from := range order {
				if got[row] != want[i][from] {
					t.Fatalf("%s, result %d: row %d has %d, and %d after a shuffle", name, i, from, want[i][from], got[row])
				}
			}
		}
	}
}

func TestValleysAreThoseOfTheWeightedRows(t *testing.T) {
	for seed := range 2 {
		even := box(seed, 8000, 5, 2)
		var boltzmann, noise []float64
		for row := range even.truth {
			x := even.data[2*row] - 2.5
			boltzmann = append(boltzmann, math.Exp(-4*(x*x-1)*(x*x-1)))
			noise = append(noise, math.Exp(even.random.NormFloat64()))
			even.truth[row] = int(x/3 + 1)
		}
		cluster := func(weights []float64) *analysis.Clustering {
			return must(analysis.Cluster(t.Context(), must(engine.NewSpace(t.Context(), even.matrix(), engine.Options{RowWeights: weights})), analysis.Auto))
		}
		if got := cluster(boltzmann); agreement(got.Cluster, even.truth) < 0.8 {
			t.Errorf("seed %d: the two wells gave the sizes %v", seed, got.Sizes)
		}
		if got := cluster(noise); len(got.Sizes) != 1 {
			t.Errorf("seed %d: random weights gave the sizes %v", seed, got.Sizes)
		}
	}
}
