package explain

import (
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strconv"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/diffmap/diffmap/engine"
	"github.com/diffmap/diffmap/engine/internal/variance"
	"github.com/diffmap/diffmap/engine/prepare"
	"github.com/diffmap/diffmap/engine/table"
	"github.com/diffmap/diffmap/knn/points"
)

// sparseTwin returns x with only those cells stored that are not 0, and some zeros of the first row.
func sparseTwin(x *table.Table) *table.Table {
	rows, columns := x.Dims()
	start := []int{0}
	var index []int32
	var values []float64
	for i := range rows {
		for j := range columns {
			if value := x.At(i, j); value != 0 || i == 0 && j%2 == 0 {
				index = append(index, int32(j))
				values = append(values, value)
			}
		}
		start = append(start, len(index))
	}
	twin := *x
	twin.Matrix = must(points.NewSparse(rows, columns, start, index, values))
	return &twin
}

// statisticsOf returns all that is measured of a table's variables, as one list.
func statisticsOf(t *testing.T, x *table.Table, components [][]float64, groups [][]int) []float64 {
	t.Helper()
	rows, columns := x.Dims()
	v := must(newVariables(t.Context(), x, slices.Repeat([]float64{1}, columns), slices.Repeat([]float64{0.5, 0, 2.25, 1.25}, rows/4), 2))
	var all []float64
	for _, p := range must(v.profiles(t.Context(), components)) {
		all = slices.Concat(all, p.pearson, p.spearman, p.mixed, p.levels.values, []float64{p.deviation, p.levels.weight})
	}
	for _, group := range must(v.tally(t.Context(), groups, v.weights)) {
		for _, d := range v.differences(group, nil) {
			all = append(all, d.Difference, d.GroupMean, d.AgainstMean, d.fingerprint)
		}
	}
	s := must(variance.Measure(t.Context(), v.features, v.weights, groups, 2))
	return slices.Concat(all, s.Squared, []float64{s.Explained})
}

func TestSparseVariablesMatchDenseOnes(t *testing.T) {
	x := tableOf(200, 20, func(row []float64, random *rand.Rand) {
		for j := 3; j < len(row); j++ {
			row[j] = math.Round(2*row[j]) * float64(random.IntN(j)/(j-1))
		}
		row[1], row[2] = 0, 4 // beside a full column, an empty and a constant one
	})
	x.Labels = []table.Label{table.NumericLabel("label", must(x.Column("v0")))}
	components := [][]float64{must(x.Column("v0")), must(x.Column("v4"))}
	groups := [][]int{{0, 3, 4, 9, 50}, {1, 7, 199}}
	want, got := statisticsOf(t, x, components, groups), statisticsOf(t, sparseTwin(x), components, groups)
	if !floats.EqualApprox(got, want, 1e-12) {
		t.Errorf("got %v,\nwant %v", got, want)
	}
}

// documents has rows of 30 words. Half are from a small vocabulary of the row's topic, which is its
// number modulo 3, and the others from all columns.
func documents(rows, columns int) *points.Points {
	random := rand.New(rand.NewPCG(5, 6))
	start := []int{0}
	var index []int32
	for i := range rows {
		for range 15 {
			index = append(index, int32(i%3*40+random.IntN(40)), random.Int32N(int32(columns)))
		}
		start = append(start, len(index))
	}
	return must(points.NewSparse(rows, columns, start, index, slices.Repeat([]float64{1}, len(index))))
}

func TestSparseTableIsExplainedWithoutADenseCopy(t *testing.T) {
	const rows, columns = 3000, 30000
	m := must(engine.Fit(t.Context(), documents(rows, columns), engine.Options{Components: 2, Prepare: prepare.Options{Metric: prepare.Cosine}}))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	r := must(Explain(t.Context(), m, Options{Clusters: 3}))
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 8*rows*columns/2 {
		t.Errorf("%d MB were allocated in all", allocated>>20)
	}
	for _, g := range r.Portraits.Groups {
		word := must(strconv.Atoi(g.High[0].Name)) - 1
		if g.Rows != rows/3 || word/40 != g.Typical[0].Row%3 {
			t.Errorf("cluster %s has %d rows, the word %d and the typical row %d", g.Name, g.Rows, word, g.Typical[0].Row)
		}
	}
}
