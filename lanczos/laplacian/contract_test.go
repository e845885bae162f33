package laplacian

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
)

func TestLongLine(t *testing.T) {
	const n = 10_000
	shuffled := rand.New(rand.NewPCG(1, 2)).Perm(n)
	for _, order := range [][]int{slices.Sorted(slices.Values(shuffled)), shuffled} {
		g := line(order)
		result, root := solve(t, g, 2, Options{}), rootDegrees(g)
		for j, want := range []float64{2.462588e-8, 9.850353e-8} {
			if !(math.Abs(result.Gaps[j]/want-1) < 1e-6) {
				t.Errorf("gap %d is %g, want %g", j, result.Gaps[j], want)
			}
		}
		psi := floats.DivTo(make([]float64, n), result.Vectors[0], root)
		for i, node := range order {
			if want := math.Cos(math.Pi * (float64(i) + 0.5) / n); !(math.Abs(psi[node]/psi[order[0]]-want) < 1e-3) {
				t.Fatalf("ψ at %d is %g of that at 0, want %g", i, psi[node]/psi[order[0]], want)
			}
		}
	}
}

// A torus has the gaps 1 − mean of cos(2π·a/side), over its sides and all whole numbers a.
func TestToriInBoundedWork(t *testing.T) {
	for _, c := range []struct {
		sides    []int
		k        int
		method   Method
		products int
	}{
		{[]int{20_000}, 10, Cholesky, 400},
		{[]int{150, 150}, 10, Multigrid, 1200},
		{[]int{2000, 3}, 50, Cholesky, 800},
		{[]int{1000, 40}, 10, Multigrid, 1200},
		{[]int{100, 90}, 70, Lanczos, 6000},
		{[]int{5, 5, 5, 5, 5, 5}, 10, Lanczos, 1600},
	} {
		want := []float64{0}
		for _, side := range c.sides {
			var next []float64
			for a := range side {
				half := math.Sin(math.Pi * float64(a) / float64(side))
				for _, gap := range want {
					next = append(next, gap+2*half*half/float64(len(c.sides)))
				}
			}
			want = next
		}
		slices.Sort(want)
		result := solve(t, lattice(true, c.sides...), c.k, Options{})
		matchDense(t, result, want[1:])
		if result.Method != c.method || result.Products > c.products {
			t.Errorf("%v took %d products by %s, want at most %d by %s", c.sides, result.Products, result.Method, c.products, c.method)
		}
	}
}

// Without elimination these take many times the products, and more the larger they are.
func TestTreesAndChainsInBoundedWork(t *testing.T) {
	for name, c := range map[string]struct {
		core     *Graph
		method   Method
		products int
	}{
		"tree":    {lattice(false, 2), Cholesky, 600},
		"cliques": {cliques(5, 6, 1), Cholesky, 600},
		"chains":  {subdivided(lattice(true, 5, 5, 5, 4), 8), Multigrid, 1600},
	} {
		result := solve(t, withTrees(c.core, 20_000), 10, Options{})
		if result.Method != c.method || result.Products > c.products {
			t.Errorf("%s took %d products by %s, want at most %d by %s", name, result.Products, result.Method, c.products, c.method)
		}
	}
}

func TestLightNodesFollowTheirNeighbors(t *testing.T) {
	const n = 300
	s := newSketch(n+3, 0)
	for i := 1; i < n; i++ {
		s.join(i, i-1, 1)
		s.join(i, i/2, 0.1)
	}
	s.join(n, 7, 1e-30)
	s.join(n+1, n, 1e-60)
	s.join(n+2, 200, 1e-200)
	g := s.graph()
	root := rootDegrees(g)
	for _, method := range methods {
		result := solve(t, g, 5, Options{Method: method})
		for j, v := range result.Vectors {
			for node, anchor := range map[int]int{n: 7, n + 1: n, n + 2: 200} {
				if got, want := v[node]/root[node], v[anchor]/root[anchor]/(1-result.Gaps[j]); !(math.Abs(got-want) < 1e-9) {
					t.Errorf("%s: ψ%d at node %d is %g, want %g", method, j+1, node, got, want)
				}
			}
		}
	}
}

func TestContrasts(t *testing.T) {
	s := newSketch(100_000, 1) // all alone, but for two cliques
	s.clique(10, 13, 1)
	s.clique(20, 25, 1)
	s.join(10, 20, 1e-17)
	g := s.graph()
	degree, err := g.Degrees(t.Context(), 0)
	if err != nil {
		t.Fatal(err)
	}
	piece, count := g.Pieces(degree)
	if count != 99_994 || piece[24] != 0 || piece[11] != 1 || piece[0] != 2 || piece[1] != 3 {
		t.Fatalf("%d pieces, starting %v", count, piece[:25])
	}
	reversed := make([]int32, len(piece))
	for i, p := range piece {
		reversed[i] = int32(count) - 1 - p
	}
	for _, numbering := range [][]int32{piece, reversed} {
		result := solve(t, g, 10, Options{Piece: numbering})
		if slices.Max(result.Gaps) != 0 || result.NextGap != 0 {
			t.Errorf("gaps %v and then %g, want zeros", result.Gaps, result.NextGap)
		}
		for j, v := range result.Vectors {
			for i, p := range numbering {
				if (v[i] > 0) != (int(p) == j) || (v[i] < 0) != (int(p) > j) {
					t.Fatalf("contrast %d is %g on piece %d", j, v[i], p)
				}
			}
		}
	}
}

func TestAnyUnitOfWeight(t *testing.T) {
	want := allGaps(t, lattice(false, 18, 17))
	for _, unit := range []float64{1e-200, 1e200} {
		g := lattice(false, 18, 17)
		floats.Scale(unit, g.Weight)
		for _, method := range methods {
			matchDense(t, solve(t, g, 6, Options{Method: method}), want)
		}
	}
}

func TestSameBytesOnAnyThreads(t *testing.T) {
	g := lattice(false, 25, 20, 20)
	for _, method := range []Method{Lanczos, Cholesky, Multigrid} {
		if !reflect.DeepEqual(solve(t, g, 4, Options{Method: method, Threads: 1}), solve(t, g, 4, Options{Method: method, Threads: 8})) {
			t.Errorf("%s: 1 and 8 threads differ", method)
		}
	}
}

func TestProgressAndCancellation(t *testing.T) {
	g := lattice(false, 16, 16)
	for _, method := range []Method{Lanczos, Cholesky, Multigrid} {
		var seen []int64
		solve(t, g, 4, Options{Method: method, Progress: func(done, total int64) { seen = append(seen, done-total) }})
		if len(seen) < 3 || !slices.IsSorted(seen) || seen[len(seen)-1] != 0 {
			t.Errorf("%s: progress less its total went %v", method, seen)
		}
	}
	for _, method := range methods {
		for checks := 0; ; checks += 1 + checks/8 {
			_, err := Smallest(&expiring{t.Context(), checks}, g, 4, Options{Method: method, Threads: 1})
			if err == nil {
				break
			}
			if !errors.Is(err, context.Canceled) {
				t.Fatalf("%s, cancelled at check %d: %v", method, checks, err)
			}
		}
	}
}

// An expiring context ends after it has been checked a number of times.
type expiring struct {
	context.Context
	left int
}

func (f *expiring) Err() error {
	if f.left--; f.left < 0 {
		return context.Canceled
	}
	return nil
}

func TestBadInput(t *testing.T) {
	for name, spoil := range map[string]func(g *Graph, k *int, opt *Options){
		"empty":           func(g *Graph, _ *int, _ *Options) { *g = Graph{} },
		"no pairs":        func(_ *Graph, k *int, _ *Options) { *k = 0 },
		"too many pairs":  func(_ *Graph, k *int, _ *Options) { *k = 9 },
		"falling starts":  func(g *Graph, _ *int, _ *Options) { g.Start[2] = 1 },
		"short weights":   func(g *Graph, _ *int, _ *Options) { g.Weight = g.Weight[1:] },
		"index too large": func(g *Graph, _ *int, _ *Options) { g.Index[3] = 9 },
		"negative index":  func(g *Graph, _ *int, _ *Options) { g.Index[3] = -1 },
		"diagonal entry":  func(g *Graph, _ *int, _ *Options) { g.Index[0] = 0 },
		"not a number":    func(g *Graph, _ *int, _ *Options) { g.Weight[3] = math.NaN() },
		"negative loop":   func(g *Graph, _ *int, _ *Options) { g.Loop[3] = -1 },
		"no degree":       func(g *Graph, _ *int, _ *Options) { clear(g.Weight) },
		"lopsided":        func(g *Graph, _ *int, _ *Options) { g.Weight[3] = 2 },
		"short pieces":    func(_ *Graph, _ *int, opt *Options) { opt.Piece = []int32{0} },
		"false pieces":    func(_ *Graph, _ *int, opt *Options) { opt.Piece = []int32{0, 0, 0, 0, 1, 1, 1, 1, 1} },
		"unknown method":  func(_ *Graph, _ *int, opt *Options) { opt.Method = "guess" },
	} {
		g, k, opt := lattice(false, 3, 3), 2, Options{}
		spoil(g, &k, &opt)
		if _, err := Smallest(t.Context(), g, k, opt); err == nil {
			t.Errorf("%s: no error", name)
		}
	}
	g := lattice(false, 100, 100)
	_, err := Smallest(t.Context(), g, 10, Options{MaxBytes: 1 << 20})
	if large, ok := errors.AsType[*MemoryError](err); !ok || large.Bytes != Bytes(10_000, len(g.Index), 10) {
		t.Errorf("past the memory limit: got the error %v", err)
	}
}

// BenchmarkSmallest times the methods, on graphs from thin ones with tiny gaps to those with ordinary gaps.
func BenchmarkSmallest(b *testing.B) {
	for _, sides := range [][]int{{4000, 8}, {1000, 32}, {200, 160}, {35, 32, 29}, {15, 14, 13, 12}, {8, 7, 6, 5, 5, 4}} {
		g := lattice(false, sides...)
		rival := Lanczos
		if sides[0] >= 1000 {
			rival = Cholesky
		}
		for _, method := range []Method{Auto, rival, Multigrid} {
			b.Run(fmt.Sprintf("sides=%v/method=%s", sides, method), func(b *testing.B) {
				for b.Loop() {
					result, err := Smallest(b.Context(), g, 10, Options{Method: method})
					if err != nil {
						b.Fatal(err)
					}
					b.ReportMetric(float64(result.Products), "products")
					b.ReportMetric(result.Gaps[7], "gap8")
				}
			})
		}
	}
}

// BenchmarkTrees times trees with hubs, whose work should grow only with the nodes, alone and on a core.
func BenchmarkTrees(b *testing.B) {
	for _, nodes := range []int{30_000, 300_000} {
		for i, core := range []*Graph{lattice(false, 2), lattice(false, 150, 150)} {
			b.Run(fmt.Sprintf("nodes=%d/core=%s", nodes, []string{"none", "grid"}[i]), func(b *testing.B) {
				g := withTrees(core, nodes)
				for b.Loop() {
					result, err := Smallest(b.Context(), g, 10, Options{})
					if err != nil {
						b.Fatal(err)
					}
					b.ReportMetric(float64(result.Products), "products")
				}
			})
		}
	}
}
