package knn

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"reflect"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/diffmap/diffmap/internal/simd"
	"github.com/diffmap/diffmap/knn/internal/search"
	"github.com/diffmap/diffmap/knn/internal/searchtest"
)

// From these sizes on, a scan plans, and takes rows to be long.
const planRows, longRow = 2048, 8192

// TestAgainstBruteForce puts every kind of query to every method, on each shape at several sizes.
// The largest size is one at which a scan plans, and may rotate.
func TestAgainstBruteForce(t *testing.T) {
	for n, s := range searchtest.Shapes {
		r := rand.New(rand.NewPCG(uint64(n), 1))
		sizes := [][2]int{{1 + n, 1 + r.IntN(40)}, {50 + r.IntN(30), 1 + n%4}, {300 + r.IntN(300), 1 + n%4}, {200 + r.IntN(200), 5 + r.IntN(30)}, {40 + r.IntN(40), 2000 - 100*n}}
		if !testing.Short() || n%4 == 0 {
			sizes = append(sizes, [2]int{planRows + r.IntN(200), 50 + r.IntN(100)})
		}
		for _, size := range sizes {
			t.Run(fmt.Sprintf("%s/%d×%d", s.Name, size[0], size[1]), func(t *testing.T) {
				t.Parallel()
				p, queries := searchtest.Generate(s.Fill, 1, size[0], size[1]), searchtest.Generate(s.Fill, 2, 12, size[1])
				for row, factor := range []float64{1e3, 1e9, 1e30} { // far outside the data
					floats.Scale(factor, queries.Raw().Data.([]float64)[row*p.Width():][:p.Width()])
				}
				if size[0]%2 == 0 {
					p = p.Scaled(slices.Repeat([]float64{0.3, -2, 0, 1}, p.Width())[:p.Width()])
				}
				methods := []Method{Scan, Tree, Reference}[:1+simd.OneIf(p.Len() < planRows)+simd.OneIf(p.Len() < 80 && p.Width() < 50)]
				var indexes []*Index
				for _, method := range methods {
					indexes = append(indexes, must(NewIndex(t.Context(), p, Options{Method: method})))
				}
				checkIndexes(t, p, queries, indexes)
			})
		}
	}
}

// TestLongRows reaches the ways in which a scan treats rows that do not fit the cache.
func TestLongRows(t *testing.T) {
	for n, s := range searchtest.Shapes[:len(searchtest.Shapes)/(1+3*simd.OneIf(testing.Short()))] {
		t.Run(s.Name, func(t *testing.T) {
			t.Parallel()
			rows, columns := 70+n, longRow+1+97*n
			if n < 2 {
				rows = planRows / 4
			}
			p, queries := searchtest.Generate(s.Fill, 1, rows, columns), searchtest.Generate(s.Fill, 2, 2, columns)
			if n%2 == 0 {
				p = p.Scaled(slices.Repeat([]float64{0.3, -2, 0, 1, 5}, columns)[:columns])
			}
			ix := must(NewIndex(t.Context(), p, Options{Method: Scan}))
			own := must(ix.Neighbors(t.Context(), Query{K: 6}))
			for i := n; i < rows; i += rows / 3 {
				want, reach2 := bruteList(allFrom(p, p, i), Query{K: 6}, nil, nil)
				checkList(t, own, i, want, reach2)
			}
			joined := must(ix.Join(t.Context(), queries, Query{K: 6}, own.Reach2, nil))
			want, reach2 := bruteList(allFrom(p, queries, 1), Query{K: 6}, own.Reach2, nil)
			checkList(t, joined, 1, want, reach2)
			if merged := must(ix.Merge(t.Context(), Query{K: 6}, []*Lists{own})); !sameLists(merged, own) {
				t.Error("distances taken row by row differ from those taken stretch by stretch")
			}
		})
	}
}

func checkIndexes(t *testing.T, p, queries *Points, indexes []*Index) {
	own, others := map[int][]Neighbor{}, make([][]Neighbor, queries.Len())
	for i := 5 % p.Len(); i < p.Len(); i += 1 + p.Len()/40 {
		own[i] = allFrom(p, p, i)
	}
	for i := range others {
		others[i] = allFrom(p, queries, i)
	}
	radius := math.Sqrt(own[5%p.Len()][min(p.Len()/20, 30)].Dist2)
	if radius < 1e-150 { // its square would be imprecise
		radius = 0
	}
	counts := slices.Repeat([]int32{1, 1, 3}, p.Len())[:p.Len()]
	asked := []Query{{K: 15}, {K: 40}, {K: 8, Radius: radius}, {K: 1}, {Radius: radius}, {K: 150}}
	if len(indexes) == 1 || testing.Short() && p.Len() > 80 {
		asked = asked[:3]
	}
	first := map[Query]*Lists{}
	for _, ix := range indexes {
		method := ix.Method()
		for _, q := range asked {
			l := must(ix.Neighbors(t.Context(), q))
			for i, all := range own {
				want, reach2 := bruteList(all, q, nil, nil)
				if checkList(t, l, i, want, reach2); l.Index[l.Start[i]] != int32(i) {
					t.Fatalf("%v, %v: row %d is not its own first neighbour", method, q, i)
				}
			}
			if first[q] == nil {
				first[q] = l
			} else if !sameLists(l, first[q]) {
				t.Fatalf("%v, %v: the lists differ from those of %v", method, q, indexes[0].Method())
			}
			shard := must(ix.Shard(t.Context(), q, p.Len()/2%3, 3))
			for i, row := range ix.shardRows(p.Len()/2%3, 3) {
				got, _ := shard.Row(i)
				if want, _ := l.Row(int(row)); !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
					t.Fatalf("%v, %v: a shard gives row %d the neighbours %v, want %v", method, q, row, got, want)
				}
			}
			joined, plain := must(ix.Join(t.Context(), queries, q, l.Reach2, counts)), must(ix.Search(t.Context(), queries, q))
			for i, all := range others {
				want, reach2 := bruteList(all, q, l.Reach2, counts)
				checkList(t, joined, i, want, reach2)
				want, reach2 = bruteList(all, q, nil, nil)
				checkList(t, plain, i, want, reach2)
			}
		}
	}
}

func TestEverySIMDPath(t *testing.T) {
	if testing.Short() {
		t.Skip("runs the short tests again")
	}
	for _, path := range simd.Supported() {
		if path != simd.Active() {
			t.Run(string(path), func(t *testing.T) {
				t.Parallel()
				run := exec.CommandContext(t.Context(), os.Args[0], "-test.short", "-test.run=BruteForce")
				run.Env = append(os.Environ(), "DIFFMAP_SIMD="+string(path))
				if output, err := run.CombinedOutput(); err != nil {
					t.Fatalf("%v\n%s", err, output)
				}
			})
		}
	}
}

func TestElementTypesAgree(t *testing.T) {
	for _, columns := range []int{3, 70} { // the second asks for enough neighbours to be wide
		bytes, floats, doubles := make([]uint8, 300*columns), make([]float32, 300*columns), make([]float64, 300*columns)
		for i := range bytes {
			bytes[i] = uint8(128 + 100*searchtest.Wave(i%1009, i%13))
			floats[i], doubles[i] = float32(bytes[i]), float64(bytes[i])
		}
		scale, q := slices.Repeat([]float64{0.1}, columns), Query{K: 9 + columns/2}
		all := []*Points{must(NewPoints(300, columns, bytes)), must(NewPoints(300, columns, floats)), must(NewPoints(300, columns, doubles))}
		want := must(must(NewIndex(t.Context(), all[2].Scaled(scale), Options{})).Neighbors(t.Context(), q))
		for i, p := range all {
			ix := must(NewIndex(t.Context(), p.Scaled(scale), Options{}))
			if !sameLists(must(ix.Neighbors(t.Context(), q)), want) || !slices.Equal(must(ix.Join(t.Context(), all[(i+1)%3], q, nil, nil)).Dist2, want.Dist2) {
				t.Errorf("%d columns of %T give other lists", columns, p.Raw().Data)
			}
		}
	}
}

func TestThreadsAndShardsChangeNothing(t *testing.T) {
	for _, columns := range []int{2, 60} {
		p, q := searchtest.Generate(searchtest.Shapes[7].Fill, 1, 2100, columns), Query{K: 10}
		one := must(must(NewIndex(t.Context(), p, Options{Threads: 1})).Neighbors(t.Context(), q))
		ix := must(NewIndex(t.Context(), p, Options{Threads: 8}))
		var parts []*Lists
		for part, method := range []Method{Tree, Scan, Auto} {
			l := must(must(NewIndex(t.Context(), p, Options{Method: method, Shards: 3})).Shard(t.Context(), q, part, 3))
			parts = append(parts, &Lists{Start: l.Start, Index: l.Index})
		}
		want := must(one.Graph(t.Context(), Options{Threads: 1}))
		for _, l := range []*Lists{must(ix.Neighbors(t.Context(), q)), must(ix.Merge(t.Context(), q, parts))} {
			if !sameLists(l, one) || !reflect.DeepEqual(must(l.Graph(t.Context(), Options{Threads: 8})), want) {
				t.Errorf("%d columns: the results differ", columns)
			}
		}
		parts[1].Index[3] = int32(p.Len())
		for _, bad := range [][]*Lists{nil, parts, parts[:2], {parts[0], parts[2], parts[0]}} {
			if _, err := ix.Merge(t.Context(), q, bad); err == nil {
				t.Errorf("%d columns: merged parts that do not fit", columns)
			}
		}
	}
}

func TestBridgesAgainstBruteForce(t *testing.T) {
	for n, s := range searchtest.Shapes {
		p := searchtest.Generate(s.Fill, 3, 250, []int{2, 40}[n%2])
		var pairs []Edge
		for i := range p.Len() {
			all := make([]Neighbor, i)
			for j := range all {
				all[j].Row = int32(j)
			}
			search.NewMeter(p, p).Measure(i, all) // held to brute force above
			for _, n := range all {
				pairs = append(pairs, Edge{I: n.Row, J: int32(i), Dist2: n.Dist2})
			}
		}
		slices.SortFunc(pairs, compareEdges)
		for _, pieces := range []int{1, 2, 7, 200} {
			piece, merged := make([]int32, p.Len()), search.Identity(pieces)
			for i := range piece {
				piece[i] = int32([]int{i % pieces, i * pieces / p.Len()}[n/2%2])
			}
			var want []Edge // by Kruskal's algorithm
			for _, e := range pairs {
				if a, b := merged[piece[e.I]], merged[piece[e.J]]; a != b {
					want = append(want, e)
					for i := range merged {
						if merged[i] == a {
							merged[i] = b
						}
					}
				}
			}
			for _, method := range []Method{Tree, Scan, Reference}[:2+simd.OneIf(pieces == 200 && n == 0)] {
				if got := must(must(NewIndex(t.Context(), p, Options{Method: method})).Bridges(t.Context(), piece)); !slices.Equal(got, want) {
					t.Errorf("%s, %d pieces, %v: got %v, want %v", s.Name, pieces, method, got, want)
				}
			}
		}
	}
}
