package knn

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/diffmap/diffmap/knn/internal/search"
	"github.com/diffmap/diffmap/knn/internal/searchtest"
)

// withStrangers returns unit vectors along an arc, and last a few that are at right angles to all
// of those. The last two are near each other.
func withStrangers(rows, strangers int) *Points {
	columns, random := strangers+2, rand.New(rand.NewPCG(1, 2))
	data := make([]float64, rows*columns)
	for i := range rows - strangers {
		data[i*columns], data[i*columns+1] = math.Sincos(random.Float64())
	}
	for s := range strangers {
		data[(rows-strangers+s)*columns+2+s] = 1
	}
	copy(data[len(data)-2:], []float64{0.6, 0.8})
	return must(NewPoints(rows, columns, data))
}

func TestHugeTiesAreSkipped(t *testing.T) {
	const rows, strangers = 500, 6
	ctx, p := t.Context(), withStrangers(rows, strangers)
	plain := must(must(NewIndex(ctx, p, Options{})).Neighbors(ctx, Query{K: 10}))
	for _, method := range []Method{Tree, Scan, Inverted} {
		ix, q := must(NewIndex(ctx, p, Options{Method: method})), Query{K: 10, SkipHugeTies: true}
		wider := must(ix.Neighbors(ctx, Query{K: 40, SkipHugeTies: true}))
		parts := []*Lists{must(ix.Shard(ctx, q, 0, 2)), must(ix.Shard(ctx, q, 1, 2))}
		for how, l := range map[string]*Lists{
			"Neighbors": must(ix.Neighbors(ctx, q)),
			"Search":    must(ix.Search(ctx, p, q)),
			"Merge":     must(ix.Merge(ctx, q, parts)),
			"Nearest":   wider.Nearest(10, nil),
			"NewLists":  allPairs(t, ix).Nearest(10, nil),
		} {
			for i := range rows {
				want, _ := plain.Row(i)
				stranger := i >= rows-strangers
				if stranger {
					want = want[:1+i/(rows-2)]
				}
				got, _ := l.Row(i)
				if !slices.Equal(got, want) || l.Cut[i] != stranger || math.Abs(l.Reach2[i]-plain.Reach2[i]) > 1e-9 || stranger && l.Reach2[i]*Tie >= 2 {
					t.Fatalf("%v, %s: row %d has %v within %v, want %v", method, how, i, got, l.Reach2[i], want)
				}
			}
		}
	}
}

func allPairs(t *testing.T, ix *Index) *Lists {
	l := must(ix.Neighbors(t.Context(), Query{}))
	return NewLists(l.Start, l.Index, l.Dist2)
}

func TestOrdinaryTiesAreKept(t *testing.T) {
	lattice, identity := make([]float64, 0, 4*1296), make([]float64, 50*50)
	for i := range 1296 {
		lattice = append(lattice, float64(i%6), float64(i/6%6), float64(i/36%6), float64(i/216))
	}
	for i := range 50 {
		identity[i*51] = 1
	}
	for name, p := range map[string]*Points{
		"lattice":     must(NewPoints(1296, 4, lattice)),
		"small table": must(NewPoints(50, 50, identity)),
		"copies":      must(NewPoints(300, 1, make([]float64, 300))),
	} {
		ix := must(NewIndex(t.Context(), p, Options{}))
		if !sameLists(must(ix.Neighbors(t.Context(), Query{K: 10, SkipHugeTies: true})), must(ix.Neighbors(t.Context(), Query{K: 10}))) {
			t.Errorf("%s: ties were skipped", name)
		}
	}
}

// New rows at every distance, up to where all rows tie, get the lists of the documented rule.
func TestFarRows(t *testing.T) {
	const rows, count = 2100, 70
	for _, columns := range []int{3, 70} {
		ctx, p := t.Context(), searchtest.Generate(searchtest.Noise, 1, rows, columns)
		queries := searchtest.Generate(searchtest.Noise, 2, count, columns)
		for i := range count {
			queries.Raw().Data.([]float64)[i*columns+i%columns] = math.Pow(2, float64(i))
		}
		ix, q := must(NewIndex(ctx, p, Options{})), Query{K: 5, SkipHugeTies: true}
		reach2 := must(ix.Neighbors(ctx, q)).Reach2
		reach2[7] = 1e6
		var mutex sync.Mutex
		lists := map[int][]Neighbor{}
		if err := ix.JoinEach(ctx, queries, q, reach2, nil, func(query int, list []Neighbor, _ float64) {
			mutex.Lock()
			defer mutex.Unlock()
			lists[query] = slices.Clone(list)
		}); err != nil || len(lists) != count || len(lists[count-1]) > 0 {
			t.Fatalf("%d lists and the error %v", len(lists), err)
		}
		for i, got := range lists {
			all := make([]Neighbor, rows)
			for j := range all {
				all[j].Row = int32(j)
			}
			search.NewMeter(p, queries).Measure(i, all)
			slices.SortStableFunc(all, func(a, b Neighbor) int { return cmp.Compare(a.Dist2, b.Dist2) })
			want, own := bruteList(all, q, reach2, nil)
			if len(want) > LongestList(q.K, rows) {
				want = slices.DeleteFunc(want, func(n Neighbor) bool { return n.Dist2 > own/(Tie*Tie)*Tie })
			}
			if !slices.Equal(got, want) {
				t.Errorf("%d columns, query %d: got %d rows, want %d", columns, i, len(got), len(want))
			}
		}
	}
}
