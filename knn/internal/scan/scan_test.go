package scan

import (
	"context"
	"fmt"
	"math"
	"reflect"
	"slices"
	"testing"

	"github.com/diffmap/diffmap/internal/simd"
	"github.com/diffmap/diffmap/knn/internal/search"
	"github.com/diffmap/diffmap/knn/internal/searchtest"
	"github.com/diffmap/diffmap/knn/points"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// answers returns the lists that find delivers.
func answers(t *testing.T, r search.Request, find func(context.Context, *search.Request) error) []search.List {
	t.Helper()
	lists := make([]search.List, r.Queries.Len())
	r.Deliver = func(_, query int, list search.List) {
		list.Neighbors = slices.Clone(list.Neighbors)
		lists[query] = list
	}
	if err := find(t.Context(), &r); err != nil {
		t.Fatal(err)
	}
	return lists
}

// measureAll is the search that rules out nothing.
func measureAll(ctx context.Context, r *search.Request) error {
	return search.Each(ctx, r, func(_ int, found []search.Neighbor) []search.Neighbor {
		for row := range int32(r.Table.Len()) {
			found = append(found, search.Neighbor{Row: row})
		}
		return found
	})
}

func nearest(table, queries *points.Points, k int) search.Request {
	r := search.NewRequest(table, queries, search.Rule{Rows: table.Len(), K: k, Radius2: math.Inf(1)}, 0)
	r.Self = table == queries
	return *r
}

// TestRotated searches a few rows in projections that were planned for many.
func TestRotated(t *testing.T) {
	var square, partial int
	for n, s := range searchtest.Shapes {
		for _, columns := range []int{70, 200} {
			ctx, all := t.Context(), searchtest.Generate(s.Fill, 1, 2000, columns)
			proj, sample := must(newProjection(ctx, all, 2, 0)), search.Sample(all, 300)
			pr := must(proj.newPilot(ctx, all, 2, 0))
			pr.rows = []int{1e7, 2e3}[columns/200]
			if err := proj.planRotation(ctx, pr, newComponents(must(proj.centerAll(ctx, sample, 0))), math.Inf(1), 0); err != nil {
				t.Fatal(err)
			}
			proj.splitSegments()
			proj.local = 1 + n%len(proj.segments) // any plan must give the same lists
			if err := proj.placeCentroids(ctx, sample, 5, 0); err != nil {
				t.Fatal(err)
			}
			square += simd.OneIf(proj.basis.Columns == columns)
			partial += simd.OneIf(proj.width() > columns)
			t.Run(fmt.Sprint(s.Name, "/", columns), func(t *testing.T) {
				checkRequests(t, proj, searchtest.Generate(s.Fill, 2, 400, columns), searchtest.Generate(s.Fill, 3, 40, columns))
			})
		}
	}
	if square == 0 || partial == 0 {
		t.Errorf("saw %d square bases and %d with a remainder", square, partial)
	}
}

func checkRequests(t *testing.T, proj *projection, table, others *points.Points) {
	ix := must(newIndex(t.Context(), proj, table, 0))
	for i := range others.Raw().Data.([]float64)[:20*others.Width()] { // far outside the data
		others.Raw().Data.([]float64)[i] *= math.Pow(3, float64(i/others.Width()))
	}
	own, shard, joined := nearest(table, table, 15), nearest(table, search.Sample(table, 100), 15), nearest(table, others, 8)
	shard.Thin = true
	for _, list := range answers(t, own, ix.Find) {
		joined.Rule.Reach2 = append(joined.Rule.Reach2, list.Reach2)
	}
	for name, r := range map[string]search.Request{"own rows": own, "shard": shard, "new rows": joined} {
		if !reflect.DeepEqual(answers(t, r, ix.Find), answers(t, r, measureAll)) {
			t.Errorf("%s: wrong lists", name)
		}
	}
}

// A blockMeter takes its distances in its own way, which must give the same bits, also over several stretches.
func TestBlockMeterGivesTheSameBits(t *testing.T) {
	for _, columns := range []int{20, 50, 2*search.Stretch + 7} {
		scale := make([]float64, columns)
		for c := range scale {
			scale[c] = 1 / float64(1+c%7)
		}
		for _, scale := range [][]float64{nil, scale} {
			table := search.Sample(searchtest.Generate(searchtest.Noise, 1, 300, columns), 200).Scaled(scale)
			r := nearest(table, searchtest.Generate(searchtest.Noise, 2, 45, columns).Scaled(scale), 40)
			if !reflect.DeepEqual(answers(t, r, must(New(t.Context(), table, 0, 0)).Find), answers(t, r, measureAll)) {
				t.Errorf("%d columns, %d factors: wrong lists", columns, len(scale))
			}
		}
	}
}

// With no allowance for rounding at all, many limits prove too low, and those must be reported.
func TestSweepReportsLowLimits(t *testing.T) {
	table := searchtest.Generate(searchtest.Noise, 1, 500, 30)
	ix, r := must(New(t.Context(), table, 0, 0)), nearest(table, table, 5)
	var failed []int32
	got := answers(t, r, func(ctx context.Context, r *search.Request) (err error) {
		failed, err = ix.sweep(ctx, r, 0)
		return err
	})
	if len(failed) < 10 || len(failed) > table.Len()-10 {
		t.Errorf("%d of %d queries failed", len(failed), table.Len())
	}
	for query, want := range answers(t, r, measureAll) {
		if !slices.Contains(failed, int32(query)) && !reflect.DeepEqual(got[query], want) {
			t.Errorf("row %d got %v, want %v", query, got[query], want)
		}
	}
}
