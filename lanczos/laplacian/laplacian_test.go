package laplacian

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

var methods = []Method{Auto, Dense, Lanczos, Cholesky, Multigrid}

func rootDegrees(g *Graph) []float64 {
	root := make([]float64, g.nodes())
	for i := range root {
		_, weight := g.row(i)
		root[i] = math.Sqrt(g.loop(i) + floats.Sum(weight))
	}
	return root
}

// allGaps returns every gap but the trivial one, from gonum's dense solver.
func allGaps(t *testing.T, g *Graph) []float64 {
	t.Helper()
	root, a := rootDegrees(g), mat.NewSymDense(g.nodes(), nil)
	for i := range root {
		a.SetSym(i, i, 1-g.loop(i)/root[i]/root[i])
		index, weight := g.row(i)
		for e, j := range index {
			a.SetSym(i, int(j), -weight[e]/root[i]/root[j])
		}
	}
	var eigen mat.EigenSym
	if !eigen.Factorize(a, false) {
		t.Fatal("the dense solver failed")
	}
	return eigen.Values(nil)[1:]
}

// solve runs Smallest, and checks by its own arithmetic that the vectors are orthonormal
// eigenvectors, orthogonal to the trivial one.
func solve(t *testing.T, g *Graph, k int, opt Options) *Result {
	t.Helper()
	result, err := Smallest(t.Context(), g, k, opt)
	if err != nil {
		t.Fatal(err)
	}
	if len(result.Gaps) != k || len(result.Vectors) != k || len(result.Residuals) != k || !slices.IsSorted(result.Gaps) {
		t.Fatalf("want %d ascending gaps, got %v", k, result.Gaps)
	}
	root := rootDegrees(g)
	for j, v := range result.Vectors {
		residual := make([]float64, len(v))
		for i := range v {
			index, weight := g.row(i)
			for e, other := range index {
				residual[i] += weight[e] * (v[i]/root[i] - v[other]/root[other]) / root[i]
			}
			residual[i] -= result.Gaps[j] * v[i]
		}
		if norm := floats.Norm(residual, 2); !(norm <= Tolerance(result.Gaps[j]) && math.Abs(norm-result.Residuals[j]) < 2e-15) {
			t.Errorf("pair %d: gap %g, residual %g, reported as %g", j, result.Gaps[j], norm, result.Residuals[j])
		}
		worst := max(math.Abs(floats.Dot(v, root))/floats.Norm(root, 2), math.Abs(floats.Dot(v, v)-1))
		for _, earlier := range result.Vectors[:j] {
			worst = max(worst, math.Abs(floats.Dot(v, earlier)))
		}
		if !(worst < 1e-10) {
			t.Errorf("vector %d is off orthonormal by %g", j, worst)
		}
	}
	return result
}

// matchDense holds a result to all the gaps of its graph.
func matchDense(t *testing.T, result *Result, want []float64) {
	t.Helper()
	k := len(result.Gaps)
	for j, gap := range result.Gaps {
		if !(math.Abs(gap-want[j]) <= 2*Tolerance(want[j])) {
			t.Fatalf("gap %d of %d is %g, want %g", j, k, gap, want[j])
		}
	}
	switch {
	case k == len(want):
		if !math.IsNaN(result.NextGap) {
			t.Errorf("NextGap is %g where there is none", result.NextGap)
		}
	case !(result.NextGap >= want[k]-2*Tolerance(want[k])),
		want[k] < want[k-1]*(1+1e-7) && result.NextGap > want[k]+4*Tolerance(want[k]):
		t.Errorf("NextGap is %g after %g, want %g", result.NextGap, want[k-1], want[k])
	}
}

func TestShapesMatchDenseSolver(t *testing.T) {
	for name, c := range map[string]struct {
		graph  *Graph
		counts []int
	}{
		"two nodes": {lattice(false, 2), []int{1}},
		"path":      {lattice(false, 5), []int{1, 4}},
		"cycle":     {lattice(true, 40), []int{3, 30, 39}},
		"grid":      {lattice(false, 17, 17), []int{1, 10, 40}},
		"torus":     {lattice(true, 7, 7, 7), []int{6, 8, 17, 30}},
		"hypercube": {lattice(false, 2, 2, 2, 2, 2, 2, 2, 2), []int{8, 16, 37}},
		"sphere":    {kernel(sphere(400), 15, 0.05), []int{8, 20}},
		"noise":     {kernel(noise(400, 20), 10, 20), []int{2, 10}},
		"star":      {spider(300, 1), []int{1, 8, 21}},
		"spider":    {spider(30, 10), []int{8, 16, 29, 33}},
		"tree":      {withTrees(lattice(false, 2), 300), []int{1, 10}},
		"pendants":  {withTrees(subdivided(cliques(2, 6, 1e-17), 4), 300), []int{1, 10}},
		"complete":  {cliques(1, 60, 0), []int{8, 20, 59}},
		"barbell":   {cliques(2, 120, 1), []int{1, 9}},
		"beads":     {cliques(25, 12, 1e-9), []int{5, 24, 26}},
		"pieces":    {cliques(12, 25, 1e-17), []int{3, 11, 12, 20}},
	} {
		want := allGaps(t, c.graph)
		for _, k := range c.counts {
			for _, method := range methods {
				t.Run(fmt.Sprintf("%s/k=%d/%s", name, k, method), func(t *testing.T) {
					matchDense(t, solve(t, c.graph, k, Options{Method: method}), want)
				})
			}
		}
	}
}

func TestWildWeightsMatchDenseSolver(t *testing.T) {
	for seed := range uint64(48) {
		random := rand.New(rand.NewPCG(seed, 1))
		g := wild(random, 2+random.IntN(400))
		if seed >= 40 {
			g = withTrees(subdivided(wild(random, 5+random.IntN(30)), 2), 300)
		}
		k, want := 1+random.IntN(min(g.nodes()-1, 24)), allGaps(t, g)
		for _, method := range []Method{Auto, Dense, Cholesky, Multigrid} {
			t.Run(fmt.Sprintf("seed=%d/%s", seed, method), func(t *testing.T) {
				matchDense(t, solve(t, g, k, Options{Method: method}), want)
			})
		}
	}
}

func TestKnownSpectra(t *testing.T) {
	corners := generate(50, func(i int) []float64 { return slices.Insert(make([]float64, 49), i, 1) })
	runs := generate(500, func(i int) []float64 { return []float64{float64(i/50*54 + i%50)} })
	for name, c := range map[string]struct {
		graph  *Graph
		values []float64 // NaN is any value
		within float64
	}{
		"circle":    {kernel(circle(200), 11, 0.01), []float64{0.99774301, 0.99774301, 0.99099841, 0.99099841, 0.97984492}, 1e-8},
		"breakdown": {kernel(corners, 50, 2), slices.Repeat([]float64{0.03322388}, 4), 1e-8},
		"negative":  {kernel(circle(20), 3, 1e12), slices.Concat([]float64{0.96737101}, slices.Repeat([]float64{math.NaN()}, 10), []float64{0.127322}), 1e-7},
		"runs":      {kernel(runs, 21, 1), append(slices.Repeat([]float64{1}, 9), 1-1.002666e-3, 1-1.002666e-3), 1e-9},
	} {
		for _, method := range methods {
			t.Run(fmt.Sprintf("%s/%s", name, method), func(t *testing.T) {
				for j, gap := range solve(t, c.graph, len(c.values), Options{Method: method}).Gaps {
					if want := c.values[j]; math.Abs(1-gap-want) > c.within || want == 1 && gap > 1e-12 {
						t.Errorf("value %d is 1 − %g, want %.10f", j, gap, want)
					}
				}
			})
		}
	}
}
