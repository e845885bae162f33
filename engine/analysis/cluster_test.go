package analysis_test

import (
	"math"
	"reflect"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/diffmap/diffmap/engine"
	"github.com/diffmap/diffmap/engine/analysis"
)

func TestClusterFindsBlobsThatTouch(t *testing.T) {
	for _, c := range []struct {
		radius float64
		sizes  []int
		k      int
	}{
		{2.8, []int{300, 200}, analysis.Auto},
		{5, []int{500, 400, 300, 200, 100}, analysis.Auto},
		{3.5, []int{6000, 5000, 1000}, 3}, // more rows than the starts are tried on
	} {
		x, truth := blobs(c.radius, c.sizes...)
		m := must(engine.Fit(t.Context(), x, engine.Options{}))
		if slices.Max(m.Pieces()) != 0 {
			t.Fatalf("%v: the blobs do not touch", c)
		}
		got, wrong := must(analysis.Cluster(t.Context(), m, c.k)), 0
		for row, cluster := range got.Cluster {
			if cluster != truth[row] {
				wrong++
			}
		}
		if len(got.Sizes) != len(c.sizes) || 100*wrong > len(truth) {
			t.Errorf("%v: sizes %v, with %d rows misplaced; gaps %.2g", c, got.Sizes, wrong, m.Gaps())
		}
	}
}

func TestClusterGivesAsManyAsAsked(t *testing.T) {
	x := runs(0, 5, 0, 5, 2, 1, 1000, 4)
	for _, opt := range []engine.Options{{}, {Neighbors: 3}, {Neighbors: 4, Epsilon: 1}} {
		m := must(engine.Fit(t.Context(), x, opt))
		for k := 1; k <= 9; k++ {
			got := must(analysis.Cluster(t.Context(), m, k))
			if len(got.Sizes) != k || !slices.Equal(got.Cluster[:5], got.Cluster[5:10]) {
				t.Errorf("%+v, %d clusters: %v", opt, k, got.Cluster)
			}
		}
	}
}

func TestClusterFindsTheNaturalGroups(t *testing.T) {
	for seed := range 3 {
		eightAndOne := clouds(seed, 10, 5, slices.Repeat([]int{300}, 8)...)
		for range 300 {
			eightAndOne.add(8, 10, 1, slices.Repeat([]float64{20}, 10)...)
		}
		for name, s := range map[string]*sample{
			"unequal clouds":          clouds(seed, 10, 5, 2000, 500, 100, 30),
			"fifteen clouds":          clouds(seed, 20, 5, slices.Repeat([]int{200}, 15)...),
			"eight near and one far":  eightAndOne,
			"many small, far apart":   scattered(seed, 150, 20),
			"moons":                   moons(seed),
			"one cloud":               clouds(seed, 5, 0, 1000),
			"one cloud in the plane":  clouds(seed, 2, 0, 1000),
			"one cloud of a few rows": clouds(seed, 3, 0, 40),
			"a square":                box(seed, 2000, 1, 1),
		} {
			groups, space := slices.Max(s.truth)+1, s.space(t)
			for _, k := range []int{analysis.Auto, groups} {
				got := must(analysis.Cluster(t.Context(), space, k))
				if score := agreement(got.Cluster, s.truth); len(got.Sizes) != groups || score < 0.95 || got.Continuum {
					t.Errorf("%s, seed %d, k = %d: sizes %v, agreement %.3f", name, seed, k, got.Sizes, score)
				}
			}
		}
	}
}

func TestClusterFindsASmallGroupThatOverlapsALargeOne(t *testing.T) {
	for seed := range 3 {
		s := clouds(seed, 10, 3.3, 2000, 40)
		got := must(analysis.Cluster(t.Context(), s.space(t), 2))
		if score := agreement(got.Cluster, s.truth); score < 0.7 {
			t.Errorf("seed %d: sizes %v, agreement %.3f", seed, got.Sizes, score)
		}
	}
}

// The table is like a census: a continuum, and many small, tight groups beside it.
func TestClusterDividesTheBulk(t *testing.T) {
	s := box(1, 4000, 8, 4, 1)
	for group := range 12 {
		for range 20 {
			s.add(1+group, 3, 0.02, float64(group)*0.7, 2, 1.6)
		}
	}
	x, space := s.matrix(), s.space(t)
	got := must(analysis.Cluster(t.Context(), space, 8))
	if got.Sizes[0] > len(s.truth)/5 || got.Sizes[7] < len(s.truth)/20 || got.Groups != 13 || got.Notices.Find(analysis.Continuum) == nil {
		t.Errorf("sizes %v of %d groups, with %v", got.Sizes, got.Groups, got.Notices)
	}
	var within, total float64
	for column := range 3 {
		values := mat.Col(nil, column, x)
		total += stat.PopVariance(values, nil) * float64(len(values))
		byCluster := make([][]float64, 8)
		for row, cluster := range got.Cluster {
			byCluster[cluster] = append(byCluster[cluster], values[row])
		}
		for _, own := range byCluster {
			within += stat.PopVariance(own, nil) * float64(len(own))
		}
	}
	if want := 1 - within/total; !(math.Abs(got.Explained-want) < 1e-10) || want < 0.85 {
		t.Errorf("the clusters explain %g of the variance, and are said to explain %g", want, got.Explained)
	}
	if fromMap := must(analysis.Cluster(t.Context(), must(space.Fit(t.Context(), engine.Options{})), 8)); !reflect.DeepEqual(fromMap, got) {
		t.Errorf("the map gives the sizes %v, and its space %v", fromMap.Sizes, got.Sizes)
	}
}

func TestClusterJoinsOrSplitsWholeGroups(t *testing.T) {
	s := newSample(1)
	for group, x := range []float64{0, 30, 1000, 1030, 3000, 3030} {
		for range 100 {
			s.add(group, 2, 1, x)
		}
	}
	pairs := make([]int, len(s.truth))
	for row, group := range s.truth {
		pairs[row] = group / 2
	}
	if got := must(analysis.Cluster(t.Context(), s.space(t), 3)); agreement(got.Cluster, pairs) != 1 || got.Continuum {
		t.Errorf("3 clusters have the sizes %v", got.Sizes)
	}
	if got := must(analysis.Cluster(t.Context(), s.space(t), 8)); !slices.Equal(got.Sizes[:4], []int{100, 100, 100, 100}) || len(got.Sizes) != 8 || !got.Continuum {
		t.Errorf("8 clusters have the sizes %v", got.Sizes)
	}
}

func TestAnalysesRespectAGraphThatIsSet(t *testing.T) {
	x := runs(0, 30, 32, 30) // A gap of 3 parts the runs at this radius, and is no bottleneck by default.
	for radius, want := range map[float64]int{0: 1, 2.5: 2} {
		m := must(engine.Fit(t.Context(), x, engine.Options{Radius: radius}))
		if got := must(analysis.Cluster(t.Context(), m, analysis.Auto)); len(got.Sizes) != want || got.Notices.Find(analysis.GraphUsed) == nil {
			t.Errorf("radius %g: sizes %v, with %v", radius, got.Sizes, got.Notices)
		}
	}
}

func TestLandmarksAndGivenGraphsServeToo(t *testing.T) {
	s := clouds(1, 6, 6, 1000, 600, 25)
	known := make([]string, len(s.truth))
	known[0], known[1000], known[1600] = "0", "1", "2"
	exact := must(engine.Fit(t.Context(), s.matrix(), engine.Options{Neighbors: 15}))
	for name, m := range map[string]*engine.Map{
		"landmarks": must(engine.Fit(t.Context(), s.matrix(), engine.Options{Share: 0.1, Landmarks: 300})),
		"a graph":   must(engine.FitGraph(t.Context(), must(exact.Kernel(t.Context())), engine.Options{})),
	} {
		if got := must(analysis.Cluster(t.Context(), m, analysis.Auto)); !slices.Equal(got.Cluster, s.truth) {
			t.Errorf("%s: sizes %v", name, got.Sizes)
		}
		for _, steps := range []int{analysis.Auto, 10} {
			if got := must(analysis.Classify(t.Context(), m, known, steps)); got.Class[len(known)-1] != "2" {
				t.Errorf("%s, %d steps: the last row has the class %q", name, steps, got.Class[len(known)-1])
			}
		}
		if got := must(must(analysis.Pseudotime(t.Context(), m, 0)).Branches(t.Context(), 1)); got.Time[0] != 0 || got.Fates.At(0, 0) != 1 {
			t.Errorf("%s: the root has the time %g and the fate %g", name, got.Time[0], got.Fates.At(0, 0))
		}
	}
}

func TestRowsWithoutNeighborsGetNoResult(t *testing.T) {
	x := runs(0, 400)
	x.Set(399, 0, 1e20)
	m := must(engine.Fit(t.Context(), x, engine.Options{}))
	if got := must(analysis.Cluster(t.Context(), m, 2)); got.Cluster[399] != -1 || got.Sizes[1] < 190 || !slices.Equal(got.Notices.Find(analysis.Unreached).Rows, []int{399}) {
		t.Errorf("sizes %v, and the far row is in cluster %d", got.Sizes, got.Cluster[399])
	}
	got := must(must(analysis.Pseudotime(t.Context(), m, 0)).Branches(t.Context(), analysis.Auto))
	if !math.IsNaN(got.Time[399]) || got.Branch[399] != -1 || got.Bridged != 0 || orderCorrelation(got.Time[:399]) < 0.99 {
		t.Errorf("the far row has the time %g on branch %d", got.Time[399], got.Branch[399])
	}
	if _, err := analysis.Pseudotime(t.Context(), m, 399); err == nil {
		t.Error("the far row was taken for a root")
	}
}

// Both tables have just three groups. Those of the first are far apart, while the second is like a
// survey, in which a few people give nearly the same answer to every question.
func TestSmallGroupsAreTheClustersOnlyIfTheyLieOutside(t *testing.T) {
	unequal := clouds(1, 10, 5.5, 8000, 400, 40)
	if got := must(analysis.Cluster(t.Context(), unequal.space(t), 3)); agreement(got.Cluster, unequal.truth) < 0.98 || got.Continuum {
		t.Errorf("unequal clouds: sizes %v", got.Sizes)
	}
	survey := box(1, 5000, 12, 3, 3, 3, 3, 3)
	for i := range 26 {
		survey.add(1+i%2, 6, 0.1, float64(5+2*(i%2)), 4.5, 1.5, 1.5, 1.5, 1.5)
	}
	if got := must(analysis.Cluster(t.Context(), survey.space(t), 3)); got.Groups != 3 || got.Shares[2] < 0.2 {
		t.Errorf("a survey: sizes %v, of %d groups", got.Sizes, got.Groups)
	}
}
