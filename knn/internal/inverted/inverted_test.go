package inverted

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/diffmap/diffmap/internal/simd"
	"github.com/diffmap/diffmap/knn/internal/search"
	"github.com/diffmap/diffmap/knn/points"
)

// A shape gives the number in one entry of a row.
type shape func(random *rand.Rand, row int) float64

var shapes = map[string]shape{
	"weights": func(r *rand.Rand, _ int) float64 { return r.Float64() },
	"ones":    func(*rand.Rand, int) float64 { return 1 },
	"signed":  func(r *rand.Rand, _ int) float64 { return r.NormFloat64() },
	"offset":  func(r *rand.Rand, _ int) float64 { return 1e6 + r.Float64() },
	"tiny":    func(r *rand.Rand, _ int) float64 { return 1e-120 * r.Float64() },
	"wild":    func(r *rand.Rand, row int) float64 { return math.Ldexp(r.NormFloat64(), row%9*90-400) },
}

// generate returns rows of up to so many entries, in columns of very unequal popularity. Rows of
// unit length have at least one.
func generate(fill shape, seed uint64, rows, columns, entries int, unit bool) *points.Points {
	random := rand.New(rand.NewPCG(seed, 7))
	start, index, values := []int{0}, []int32{}, []float64{}
	for i := range rows {
		var own []int32
		for range random.IntN(entries) + simd.OneIf(unit) {
			own = append(own, int32(float64(columns)*math.Pow(random.Float64(), 3)))
		}
		slices.Sort(own)
		index = append(index, slices.Compact(own)...)
		length := 0.0
		for len(values) < len(index) {
			values = append(values, fill(random, i))
			length = math.Hypot(length, values[len(values)-1])
		}
		for e := start[i]; unit && e < len(values); e++ {
			values[e] /= length
		}
		start = append(start, len(index))
	}
	p, _ := points.NewSparse(rows, columns, start, index, values)
	return p
}

func lists(t testing.TB, r *search.Request, find func(context.Context, *search.Request) error) []search.List {
	t.Helper()
	found := make([]search.List, r.Queries.Len())
	r.Deliver = func(_, query int, list search.List) {
		list.Neighbors = slices.Clone(list.Neighbors)
		found[query] = list
	}
	if err := find(t.Context(), r); err != nil {
		t.Fatal(err)
	}
	return found
}

func bruteForce(ctx context.Context, r *search.Request) error {
	return search.Each(ctx, r, func(query int, found []search.Neighbor) []search.Neighbor {
		for row := range int32(r.Table.Len()) {
			if r.Pieces == nil || r.Pieces.OfRow[row] != r.Pieces.OfQuery[query] {
				found = append(found, search.Neighbor{Row: row})
			}
		}
		return found
	})
}

func TestListsEqualBruteForce(t *testing.T) {
	const rows = 1200
	for name, fill := range shapes {
		for _, unit := range []bool{false, true} {
			table := generate(fill, 1, rows, 4000, 6, unit)
			queries := generate(fill, 2, 80, 4000, 6, unit)
			ix, _ := New(t.Context(), table, 2)
			nearest := search.Rule{Rows: rows, K: 8, Radius2: math.Inf(1)}
			reaches := make([]float64, rows)
			for i, list := range lists(t, search.NewRequest(table, table, search.Rule{Rows: rows, K: 8, Radius2: math.Inf(1), MaxLength: 50}, 2), ix.Find) {
				reaches[i] = list.Reach2
			}
			radius2 := slices.Sorted(slices.Values(reaches))[rows/2]
			for k, change := range []func(*search.Request){
				func(*search.Request) {},
				func(r *search.Request) { r.Queries = search.Sample(table, 40) },
				func(r *search.Request) { r.Rule.K, r.Rule.Radius2 = 0, radius2 },
				func(r *search.Request) { r.Rule.K, r.Rule.Radius2 = 300, radius2 },
				func(r *search.Request) { r.Rule.Reach2, r.Rule.Counts = reaches, slices.Repeat([]int32{1, 3}, rows/2) },
				func(r *search.Request) { r.Rule.MaxLength = 50 },
				func(r *search.Request) { r.Rule.MaxLength, r.Rule.Reach2 = 50, reaches },
			} {
				r := search.NewRequest(table, queries, nearest, 2)
				change(r)
				wantBruteForce(t, fmt.Sprintf("%s, unit %v, rule %d", name, unit, k), r, ix)
			}
		}
	}
}

func TestMutualListsEqualBruteForce(t *testing.T) {
	for _, name := range []string{"weights", "ones", "signed", "offset"} {
		for _, size := range []struct{ rows, columns, entries int }{{5, 20, 3}, {500, 2000, 6}, {500, 100, 20}} {
			rows := size.rows
			table := generate(shapes[name], 6, rows, size.columns, size.entries, true)
			ix, _ := New(t.Context(), table, 2)
			for k, rule := range []search.Rule{
				{Rows: rows, K: 4, Radius2: math.Inf(1)},
				{Rows: rows, K: 8, Radius2: 1},
				{Rows: rows, K: 8, Radius2: math.Inf(1), MaxLength: 50, Counts: slices.Repeat([]int32{1, 3}, rows)[:rows]},
			} {
				r := search.NewRequest(table, table, rule, 2)
				r.Self = true
				if !ix.suitsMutual(r) {
					t.Fatalf("%s, rule %d: the search is not mutual", name, k)
				}
				wantBruteForce(t, fmt.Sprintf("%s, %v, rule %d", name, size, k), r, ix)
			}
		}
	}
}

func TestMutualListsRunAcrossTiles(t *testing.T) {
	const rows = tileRows + 5000
	table := generate(shapes["signed"], 5, rows, 4000, 8, true)
	ix, _ := New(t.Context(), table, 2)
	r := search.NewRequest(table, table, search.Rule{Rows: rows, K: 5, Radius2: math.Inf(1), MaxLength: 50}, 2)
	want := lists(t, r, ix.Find)
	r.Self = true
	for row, got := range lists(t, r, ix.Find) {
		if !slices.Equal(got.Neighbors, want[row].Neighbors) || got.Cut != want[row].Cut {
			t.Fatalf("row %d:\n%v, want\n%v", row, got, want[row])
		}
	}
}

func wantBruteForce(t *testing.T, name string, r *search.Request, ix *Index) {
	t.Helper()
	got := lists(t, r, ix.Find)
	for query, want := range lists(t, r, bruteForce) {
		sameReach := got[query].Reach2 == want.Reach2 || want.Cut && math.Abs(got[query].Reach2/want.Reach2-1) < sameLength
		if !slices.Equal(got[query].Neighbors, want.Neighbors) || got[query].Cut != want.Cut || !sameReach {
			t.Fatalf("%s, query %d:\n%v, want\n%v", name, query, got[query], want)
		}
	}
}

func TestListsRunAcrossTiles(t *testing.T) {
	const rows = 2*tileRows + 100
	for _, unit := range []bool{false, true} {
		table := generate(shapes["signed"], 5, rows, 4000, 8, unit)
		ix, _ := New(t.Context(), table, 2)
		rule := search.Rule{Rows: rows, K: 10, Radius2: math.Inf(1)}
		wantBruteForce(t, fmt.Sprint("unit ", unit), search.NewRequest(table, search.Sample(table, 25), rule, 1), ix)
	}
}

func TestTheNearestRowOfAnotherPieceIsFound(t *testing.T) {
	const rows = 900
	for name, fill := range shapes {
		table := generate(fill, 3, rows, 3000, 4, name == "ones")
		ix, _ := New(t.Context(), table, 1)
		pieceOf := slices.Repeat([]int32{0, 1, 1}, rows/3)
		r := search.NewRequest(table, table.Select(search.Identity(60)), search.Rule{Rows: rows, K: 1, Radius2: math.Inf(1)}, 2)
		r.Pieces = search.NewPieces(pieceOf, pieceOf, 2)
		got := lists(t, r, ix.Find)
		for query, want := range lists(t, r, bruteForce) {
			if n := got[query].Neighbors[0]; pieceOf[n.Row] == pieceOf[query] || n.Dist2 > want.Neighbors[0].Dist2*(1+sameLength) {
				t.Fatalf("%s, query %d: %v, want %v", name, query, n, want.Neighbors[0])
			}
		}
	}
}

func TestOnlyRowsThatShareLittleSuit(t *testing.T) {
	for _, c := range []struct {
		columns, entries int
		want             bool
	}{{5000, 20, true}, {10, 3, false}, {300, 300, false}} {
		if got := Suits(t.Context(), generate(shapes["weights"], 4, 500, c.columns, c.entries, false)); got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func BenchmarkSearch(b *testing.B) {
	for _, rows := range []int{10_000, 50_000} {
		b.Run(fmt.Sprintf("rows=%d", rows), func(b *testing.B) {
			table := generate(shapes["weights"], 1, rows, 50_000, 40, true)
			postings := 0
			for _, count := range countRows(b.Context(), table) {
				postings += count * count
			}
			for b.Loop() {
				ix, _ := New(b.Context(), table, 1)
				lists(b, search.NewRequest(table, table, search.Rule{Rows: rows, K: 15, Radius2: math.Inf(1), MaxLength: 1000}, 1), ix.Find)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*postings), "ns/posting")
		})
	}
}
