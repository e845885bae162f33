package knn

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/diffmap/diffmap/internal/simd"
	"github.com/diffmap/diffmap/knn/internal/search"
	"github.com/diffmap/diffmap/knn/internal/searchtest"
	"github.com/diffmap/diffmap/knn/points"
)

func TestGraphIsTheUnion(t *testing.T) {
	for _, s := range searchtest.Shapes {
		p := searchtest.Generate(s.Fill, 1, 400, 12)
		for _, q := range []Query{{K: 6}, {K: 300}}[:1+simd.OneIf(s.Name == "heavy tails")] {
			l := must(must(NewIndex(t.Context(), p, Options{})).Neighbors(t.Context(), q))
			want := map[[2]int]float64{}
			for i := range p.Len() {
				index, dist2 := l.Row(i)
				for at := 1; at < len(index); at++ {
					want[[2]int{i, int(index[at])}], want[[2]int{int(index[at]), i}] = dist2[at], dist2[at]
				}
			}
			g := must(l.Graph(t.Context(), Options{}))
			matrix := g.CSR().RawMatrix()
			if len(g.Index) != len(want) || len(matrix.Ind) != len(want) {
				t.Fatalf("%s: %d edges, want %d", s.Name, len(g.Index), len(want))
			}
			for v, row := range g.Order {
				for at := g.Start[v]; at < g.Start[v+1]; at++ {
					if d, ok := want[[2]int{int(row), int(g.Order[g.Index[at]])}]; !ok || d != g.Dist2[at] || at > g.Start[v] && g.Index[at] <= g.Index[at-1] {
						t.Fatalf("%s: edge %d of the graph is wrong", s.Name, at)
					}
				}
				for at := matrix.Indptr[v]; at < matrix.Indptr[v+1]; at++ {
					if d, ok := want[[2]int{v, matrix.Ind[at]}]; !ok || math.Sqrt(d) != matrix.Data[at] || at > matrix.Indptr[v] && matrix.Ind[at] <= matrix.Ind[at-1] {
						t.Fatalf("%s: entry %d of the matrix is wrong", s.Name, at)
					}
				}
			}
		}
	}
}

func TestNearest(t *testing.T) {
	p := searchtest.Generate(searchtest.Shapes[7].Fill, 1, 200, 4)
	l := must(must(NewIndex(t.Context(), p, Options{})).Neighbors(t.Context(), Query{K: 30}))
	for _, counts := range [][]int32{nil, slices.Repeat([]int32{1, 4}, 100)} {
		cut := l.Nearest(7, counts)
		for i := range p.Len() {
			want, reach2 := bruteList(allFrom(p, p, i), Query{K: 7}, nil, counts)
			checkList(t, cut, i, want, reach2)
		}
	}
}

func TestDistinct(t *testing.T) {
	r, values := rand.New(rand.NewPCG(1, 1)), []float32{0, float32(math.Copysign(0, -1)), 1, 2, float32(math.NaN())}
	data := make([]float32, 30000*8)
	for i := range data {
		data[i] = values[r.IntN(len(values))]
	}
	p := must(NewPoints(30000, 8, data)).Scaled([]float64{1, 2, 0, 1, 1, 1, 1, 1}).Select(search.Identity(30000)[5:])
	first, group, err := points.Distinct(t.Context(), p, 8)
	if err != nil {
		t.Fatal(err)
	}
	seen, row := map[[8]int]int32{}, make([]float64, 8)
	for i := range p.Len() {
		var key [8]int
		for c, value := range p.Scaled(nil).Row(row, i) {
			key[c] = slices.Index(values, float32(value)) * simd.OneIf(c != 2)
		}
		if _, ok := seen[key]; !ok {
			if seen[key] = int32(len(seen)); first[len(seen)-1] != int32(i) {
				t.Fatalf("group %d starts at row %d, want %d", len(seen)-1, first[len(seen)-1], i)
			}
		}
		if group[i] != seen[key] {
			t.Fatalf("row %d is in group %d, want %d", i, group[i], seen[key])
		}
	}
}

func TestDistinctReadsAllOfLongRows(t *testing.T) {
	const columns = 200
	data := make([]uint8, 2*columns*columns)
	for i := range 2 * columns { // each row has one 1, and a copy
		data[i*columns+i%columns] = 1
	}
	first, group, err := points.Distinct(t.Context(), must(NewPoints(2*columns, columns, data)), 0)
	if err != nil || !slices.Equal(first, search.Identity(columns)) || !slices.Equal(group, slices.Repeat(first, 2)) {
		t.Errorf("got the groups %v and the error %v", group, err)
	}
}

func TestBadInput(t *testing.T) {
	for _, bad := range []float64{math.NaN(), math.Inf(-1), 1e200} {
		p := searchtest.Generate(searchtest.Noise, 1, 50, 40)
		ix := must(NewIndex(t.Context(), searchtest.Generate(searchtest.Noise, 1, 50, 40), Options{}))
		p.Raw().Data.([]float64)[30*40+6] = bad
		_, err := NewIndex(t.Context(), p.Select([]int32{4, 30}), Options{})
		_, joinErr := ix.Join(t.Context(), p, Query{K: 2}, nil, nil)
		for _, err := range []error{err, joinErr} {
			if err == nil || !strings.Contains(err.Error(), "row 31, column 7") {
				t.Errorf("%g: got %v", bad, err)
			}
		}
	}
	ctx, p := t.Context(), searchtest.Generate(searchtest.Noise, 1, 5, 2)
	ix := must(NewIndex(ctx, p, Options{Method: Scan}))
	for name, err := range map[string]error{
		"no rows":       second(NewIndex(ctx, p.Select(nil), Options{})),
		"method":        second(NewIndex(ctx, p, Options{Method: 9})),
		"scale":         second(NewIndex(ctx, p.Scaled([]float64{1}), Options{})),
		"negative K":    second(ix.Neighbors(ctx, Query{K: -1})),
		"radius":        second(ix.Neighbors(ctx, Query{Radius: math.NaN()})),
		"columns":       second(ix.Join(ctx, searchtest.Generate(searchtest.Noise, 1, 5, 3), Query{}, nil, nil)),
		"reaches":       second(ix.Join(ctx, p, Query{}, []float64{1}, nil)),
		"counts":        second(ix.Join(ctx, p, Query{K: 2}, nil, []int32{1, 0, 1, 1, 1})),
		"short parts":   second(ix.Merge(ctx, Query{K: 3}, []*Lists{must(ix.Shard(ctx, Query{K: 2}, 0, 1))})),
		"overflow":      second(NewIndex(ctx, must(NewPoints(2, 2, []float64{1e308, 0, -1e308, 1})).Scaled([]float64{0, 1}), Options{})),
		"labels":        second(ix.Bridges(ctx, []int32{0, 1, -1, 0, 0})),
		"part":          second(ix.Shard(ctx, Query{}, 2, 2)),
		"shard's graph": second(must(ix.Shard(ctx, Query{K: 2}, 7, 8)).Graph(ctx, Options{})),
	} {
		if err == nil {
			t.Errorf("%s: no error", name)
		}
	}
}

func second[T any](_ T, err error) error { return err }

func TestTooLarge(t *testing.T) {
	// Each row marks one of 3 and one of 400 columns, so that it ties with a third of the others.
	hot := make([]uint8, 30000*403)
	for i := range 30000 {
		hot[i*403+i%3], hot[i*403+3+i/3%400] = 1, 1
	}
	for name, c := range map[string]struct {
		p        *Points
		q        Query
		maxBytes int64
		ties     bool
	}{
		"all pairs":   {searchtest.Generate(searchtest.Noise, 1, 200000, 1), Query{}, 1 << 34, false},
		"wide radius": {searchtest.Generate(searchtest.Noise, 1, 50000, 2), Query{Radius: 1}, 1 << 30, false},
		"copies":      {searchtest.Generate(searchtest.Shapes[8].Fill, 1, 100000, 2), Query{K: 15}, 0, true},
		"ties":        {must(NewPoints(30000, 403, hot)), Query{K: 30}, 1 << 50, true},
	} {
		opt := Options{MaxBytes: c.maxBytes, Progress: func(_, _ int64) { t.Errorf("%s: the search began", name) }}
		_, err := must(NewIndex(t.Context(), c.p, opt)).Neighbors(t.Context(), c.q)
		if large, ok := errors.AsType[*TooLargeError](err); !ok || large.Ties != c.ties || large.Bytes < 1<<30 {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

// Every point of one circle is equally far from every point of the other.
func TestBridgesRefuseEndlessTies(t *testing.T) {
	const rows = 50_000
	data, piece := make([]float64, 4*rows), make([]int32, rows)
	for i := range rows {
		piece[i] = int32(i % 2)
		data[4*i+i%2*2], data[4*i+i%2*2+1] = math.Sincos(float64(i))
	}
	_, err := must(NewIndex(t.Context(), must(NewPoints(rows, 4, data)), Options{})).Bridges(t.Context(), piece)
	if large, ok := errors.AsType[*TooLargeError](err); !ok || !large.Ties {
		t.Errorf("got %v", err)
	}
}

// A sample misses these copies, so the search itself must notice them.
func TestTooLargeUnforeseen(t *testing.T) {
	p, sampled := searchtest.Generate(searchtest.Noise, 1, 6400, 2), []int32(nil)
	for i := range sampleQueries {
		sampled = append(sampled, int32(search.SamplePlace(i, sampleQueries, 6400)))
	}
	for i := range 3000 {
		if !slices.Contains(sampled, int32(i)) {
			copy(p.Raw().Data.([]float64)[2*i:], []float64{50, 50})
		}
	}
	for _, method := range []Method{Tree, Scan} {
		_, err := must(NewIndex(t.Context(), p, Options{Method: method, MaxBytes: 1 << 24})).Neighbors(t.Context(), Query{K: 5})
		if large, ok := errors.AsType[*TooLargeError](err); !ok || !large.Ties {
			t.Errorf("%v: got %v", method, err)
		}
	}
}

func TestProgressAndCancel(t *testing.T) {
	for _, method := range []Method{Tree, Scan} {
		var last, all int64
		ctx, cancel := context.WithCancel(t.Context())
		ix := must(NewIndex(ctx, searchtest.Generate(searchtest.Noise, 1, 3000, 5), Options{Method: method, Threads: 4, Progress: func(done, total int64) {
			if done <= last || done > total {
				t.Errorf("%v: %d of %d follows %d", method, done, total, last)
			}
			last, all = done, total
			cancel()
		}}))
		if _, err := ix.Neighbors(ctx, Query{K: 5}); !errors.Is(err, context.Canceled) || last > all/2 {
			t.Errorf("%v: got %v after %d of %d", method, err, last, all)
		}
		last = 0
		if must(ix.Neighbors(t.Context(), Query{K: 5})); last != all {
			t.Errorf("%v: ended at %d of %d", method, last, all)
		}
	}
}

func TestChoiceOfMethod(t *testing.T) {
	for _, c := range []struct {
		Fill    searchtest.Shape
		columns int
		want    Method
	}{{searchtest.Noise, 3, Tree}, {searchtest.Shapes[9].Fill, 12, Tree}, {searchtest.Noise, 12, Scan}, {searchtest.Factors, 100, Scan}} {
		if got := must(NewIndex(t.Context(), searchtest.Generate(c.Fill, 1, 5000, c.columns), Options{})).Method(); got != c.want {
			t.Errorf("%d columns: got %v, want %v", c.columns, got, c.want)
		}
	}
}

func BenchmarkNeighbors(b *testing.B) {
	for _, s := range searchtest.Shapes[:2] {
		for _, columns := range []int{3, 4, 5, 6, 8, 12, 50, 300} {
			for _, method := range []Method{Tree, Scan}[simd.OneIf(columns > 12):] {
				b.Run(fmt.Sprintf("shape=%s/columns=%d/method=%v", s.Name, columns, method), func(b *testing.B) {
					p := searchtest.Generate(s.Fill, 1, 50000, columns)
					for b.Loop() {
						must(must(NewIndex(b.Context(), p, Options{Method: method})).Neighbors(b.Context(), Query{K: 15}))
					}
				})
			}
		}
	}
}
