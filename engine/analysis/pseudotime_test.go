package analysis_test

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/diffmap/diffmap/engine"
	"github.com/diffmap/diffmap/engine/analysis"
	"github.com/diffmap/diffmap/engine/table"
)

// With all components, pseudotime is the distance between rows of Σ_{t≥1} (M^t − 1πᵀ), weighted by 1/π.
func TestPseudotimeMatchesTheSumOverAllTimes(t *testing.T) {
	const rows, root = 40, 7
	x, _ := blobs(1.5, 20, 20)
	walk, pi := denseWalk(x, 1)
	floats.Scale(1/floats.Sum(pi), pi)
	walk.Apply(func(_, j int, chance float64) float64 { return chance - pi[j] }, walk)
	var rest, sum mat.Dense
	rest.Sub(mat.NewDiagDense(rows, slices.Repeat([]float64{1}, rows)), walk)
	if err := sum.Solve(&rest, walk); err != nil {
		t.Fatal(err)
	}
	sum.Apply(func(_, j int, value float64) float64 { return value / math.Sqrt(pi[j]) }, &sum)
	want := make([]float64, rows)
	for row := range want {
		want[row] = floats.Distance(sum.RawRowView(row), sum.RawRowView(root), 2)
	}
	floats.Scale(1/floats.Max(want), want)
	for _, convention := range []engine.Convention{engine.WalkConvention, engine.SymmetricConvention} {
		m := must(engine.Fit(t.Context(), x, engine.Options{
			Neighbors: engine.AllNeighbors, Epsilon: 1, Components: rows - 1, Convention: convention, Time: new(4.0),
		}))
		if got := must(analysis.Pseudotime(t.Context(), m, root)).Time; !floats.EqualApprox(got, want, 1e-6) {
			t.Errorf("%s: got %.4f, want %.4f", convention, got, want)
		}
	}
}

func TestPseudotimeInPieces(t *testing.T) {
	for _, c := range []struct {
		name                             string
		x                                *mat.Dense
		opt                              engine.Options
		root, end, unreached, overBridge int
	}{
		{"unreachable rows", runs(0, 100, 10_000, 20), engine.Options{Neighbors: 5}, 0, 100, 20, 0},
		{"no component on the root's piece", runs(0, 1000, 10_000, 20), engine.Options{Neighbors: 5}, 1000, 1020, 1000, 0},
		{"a bridge", runs(0, 100, 10_000, 20), engine.Options{}, 0, 120, 0, 20},
		{"tiny gaps", runs(0, 10_000), engine.Options{Neighbors: 11, Epsilon: 1}, 0, 10_000, 0, 0},
		{"a lone root", runs(0, 10, 500, 1), engine.Options{Radius: 2}, 10, 11, 10, 0},
	} {
		got := must(analysis.Pseudotime(t.Context(), must(engine.Fit(t.Context(), c.x, c.opt)), c.root))
		times := got.Time[c.root:c.end]
		if got.Unreached != c.unreached || floats.Count(math.IsNaN, got.Time) != c.unreached || got.Bridged != c.overBridge {
			t.Errorf("%s: %d rows unreached and %d over a bridge", c.name, got.Unreached, got.Bridged)
		}
		if times[0] != 0 || len(times) > 1 && floats.Max(times) != 1 {
			t.Errorf("%s: times run from %g to %g", c.name, times[0], floats.Max(times))
		}
		if rho := orderCorrelation(times); len(times) > 1 && !(rho > 0.99) {
			t.Errorf("%s: the rank correlation is %g", c.name, rho)
		}
	}
}

func TestFindRows(t *testing.T) {
	m := must(engine.Fit(t.Context(), &table.Table{Matrix: runs(0, 4), Names: []string{"x"}, Places: []int{0, 1, 2, 5}, Labels: []table.Label{
		{Name: "country", Text: []string{"Chad", "Chad", "Peru", "03"}},
		{Name: "code", Text: []string{"TCD", "TCD", "PER", ""}},
		{Name: "unit", Text: []string{"kg", "kg", "kg", "kg"}},
		{Name: "year", Text: []string{"1990", "1991", "2", "1991"}},
	}}, engine.Options{}))
	for text, want := range map[string]int{
		"2": 1, "Peru": 2, "1990": 0, "03": 3, "year=2": 2, "Chad 1991": 1, "Chad": -1, "0": -1, "4": -1, "6": 3, "7": -1, "Mali": -1,
		"Chad TCD 1991": 1, "Peru PER kg": 2, "Chad TCD": -1, "Peru 1991": -1, "country=Chad": -1,
	} {
		if got, err := analysis.FindRow(m, text); (err != nil) != (want < 0) || err == nil && got != want {
			t.Errorf("%q: row %d, %v; want %d", text, got, err, want)
		}
	}
	for text, want := range map[string][]int{"country=Chad": {0, 1}, "year = 1991": {1, 3}, "x=2.0": {2}, "x<2": {0, 1}} {
		if got, err := analysis.FindRows(m, text); !slices.Equal(got, want) {
			t.Errorf("%q: rows %v, %v", text, got, err)
		}
	}
}

func TestAGroupAsRootStartsAtItsOuterEnd(t *testing.T) {
	m := must(engine.Fit(t.Context(), runs(0, 200), engine.Options{Neighbors: 3}))
	for want, group := range map[int][]int{0: {30, 2, 0, 11}, 199: {150, 199, 170}} {
		if got := must(analysis.Pseudotime(t.Context(), m, group...)); got.Root != want || got.Time[want] != 0 {
			t.Errorf("the root of %v is %d", group, got.Root)
		}
	}
}

func TestASideGroupLeavesThePathItsRange(t *testing.T) {
	for seed := range 3 {
		s := newSample(seed)
		for i := range 2000 {
			s.add(0, 10, 0.5, float64(i)/200)
		}
		for range 60 {
			s.add(1, 10, 0.5, 5, 4)
		}
		got := must(analysis.Pseudotime(t.Context(), must(engine.Fit(t.Context(), s.matrix(), engine.Options{})), 0))
		path := got.Time[:2000]
		if late := stat.Mean(path[1900:], nil); late < 0.5 || orderCorrelation(path) < 0.95 {
			t.Errorf("seed %d: the path ends at %.2f, with the rank correlation %.3f", seed, late, orderCorrelation(path))
		}
		if named := got.Notices.Find(analysis.LateRows); named == nil || len(named.Rows) < 55 || named.Rows[5] < 2000 {
			t.Errorf("seed %d: the side rows are not named in %v", seed, got.Notices)
		}
	}
}

// fork returns a trunk that splits at the time 0.4 into branches with the given shares. Row i has the time i/rows.
func fork(seed, rows int, shares ...float64) *sample {
	s, cumulative := newSample(seed), floats.CumSum(make([]float64, len(shares)), shares)
	for i := range rows {
		time := float64(i) / float64(rows)
		branch, _ := slices.BinarySearch(cumulative, s.random.Float64())
		point := make([]float64, 1+len(shares))
		point[0], point[1+branch] = 5*min(time, 0.4), 5*max(time-0.4, 0)
		s.add(1+branch, 24, 0.1, point...)
	}
	return s
}

func TestBranches(t *testing.T) {
	const rows = 3000
	for seed, shares := range [][]float64{{0.7, 0.25, 0.05}, {0.7, 0.25, 0.05}, {0.6, 0.4}, {0.4, 0.3, 0.2, 0.1}, {1}} {
		s := fork(seed, rows, shares...)
		ordering := must(analysis.Pseudotime(t.Context(), must(engine.Fit(t.Context(), s.matrix(), engine.Options{})), 0))
		got := must(ordering.Branches(t.Context(), analysis.Auto))
		if len(got.Tips) != len(shares) || slices.Min(got.Tips) < 0.85*rows {
			t.Fatalf("%v: the tips are the rows %v", shares, got.Tips)
		}
		wrong := 0
		for row, branch := range got.Branch {
			early, late := row < 0.3*rows, row > 0.5*rows && len(shares) > 1
			if early && branch != 0 || late && branch != s.truth[row] {
				wrong++
			}
			if sum := floats.Sum(got.Fates.RawRowView(row)); !(math.Abs(sum-1) < 1e-12) {
				t.Fatalf("%v: the fates of row %d add up to %g", shares, row, sum)
			}
		}
		if fates := got.Fates.RawRowView(0); wrong > rows/50 || !floats.EqualApprox(fates, shares, 0.25) {
			t.Errorf("%v: %d rows are on a wrong branch, and the root has the fates %.2f", shares, wrong, fates)
		}
		if two := must(ordering.Branches(t.Context(), min(2, len(shares)))); len(two.Tips) != min(2, len(shares)) {
			t.Errorf("%v: the tips are %v", shares, two.Tips)
		}
	}
}

func TestNamedTipsNumberTheBranches(t *testing.T) {
	const rows = 1500
	s := fork(1, rows, 0.7, 0.3)
	late := func(branch int) int { return rows - 100 + slices.Index(s.truth[rows-100:], branch) }
	ordering := must(analysis.Pseudotime(t.Context(), must(engine.Fit(t.Context(), s.matrix(), engine.Options{})), 0))
	got := must(ordering.BranchesTo(t.Context(), late(2), late(1)))
	for row := rows * 6 / 10; row < rows; row++ {
		if got.Branch[row] != 3-s.truth[row] {
			t.Fatalf("row %d of arm %d is on branch %d", row, s.truth[row], got.Branch[row])
		}
	}
	if slices.Min(got.Forks) < 0.35*rows || slices.Max(got.Forks) > 0.55*rows || !slices.Equal(got.Notices.Find(analysis.ForksFound).Rows, got.Forks) {
		t.Errorf("the branches begin at the rows %v", got.Forks)
	}
	for _, tips := range [][]int{nil, {rows}, {5, 5}} {
		if _, err := ordering.BranchesTo(t.Context(), tips...); err == nil {
			t.Errorf("the tips %v were taken", tips)
		}
	}
}
