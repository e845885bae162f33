package prepare_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/james-bowman/sparse"
	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/engine/prepare"
	"github.com/diffmap/diffmap/engine/table"
)

// wordCounts returns counts along a topic axis, about an eighth of them filled. The first column has
// no zeros, and the last has nothing else.
func wordCounts(rows, columns int, seed uint64) (*sparse.CSR, *mat.Dense) {
	random := rand.New(rand.NewPCG(seed, 1))
	x := mat.NewDense(rows, columns, nil)
	for i := range rows {
		x.Set(i, 0, float64(20+random.IntN(5)))
		topic := random.Float64() * float64(columns)
		for range columns / 5 {
			j := int(topic + random.NormFloat64()*float64(columns)/10)
			if j > 0 && j < columns-1 {
				x.Set(i, j, x.At(i, j)+0.5+random.Float64())
			}
		}
	}
	var csr sparse.CSR
	csr.Clone(x)
	return &csr, x
}

func applying(function prepare.Function) []prepare.Transform {
	return []prepare.Transform{{Function: function}}
}

var (
	keepingSparse = []prepare.Options{
		{},
		{Metric: prepare.Cosine},
		{Scale: prepare.Standard},
		{Scale: prepare.MinMax, Weights: map[string]float64{"1": 0, "5-9": 2}},
		{Scale: prepare.MinMax, Weights: map[string]float64{"1": 0}, Metric: prepare.Cosine},
		{Per: "1", Apply: applying(prepare.Sqrt), Clip: 4},
		{Per: prepare.Sum, Apply: applying(prepare.Log1p), PCA: 9},
		{Apply: applying(prepare.Asinh), Scale: prepare.Standard, PCA: 5, Whiten: true, Metric: prepare.Pearson},
	}
	makingDense = []prepare.Options{
		{Metric: prepare.Pearson},
		{Scale: prepare.Standard, Metric: prepare.Cosine},
		{Apply: applying(prepare.Rank)},
		{Clip: 3},
		{Categories: []string{"1"}},
		{Periodic: []prepare.Cycle{{Columns: []string{"2-4"}, Period: 3}}, Per: "1", Scale: prepare.MinMax},
		{Within: "1", Apply: applying(prepare.Log1p), Scale: prepare.Standard},
	}
)

func TestSparseAndDenseRowsGiveTheSamePoints(t *testing.T) {
	csr, x := wordCounts(300, 120, 1)
	for _, opt := range slices.Concat(keepingSparse, makingDense) {
		recipe, got := fit(t, csr, nil, opt)
		_, want := fit(t, x, nil, opt)
		again, err := reloaded(t, recipe, &table.Table{Matrix: csr}).Apply(t.Context(), x, 3)
		if err != nil || !mat.EqualApprox(got, want, 1e-9) || !mat.EqualApprox(again, got, 1e-12) { // a metric rounds to multiples of 2e-13
			t.Errorf("%+v: the points differ, or %v", opt, err)
		}
	}
}

func TestOnlyStepsThatFillTheZerosNeedTheDenseMemory(t *testing.T) {
	csr, _ := wordCounts(2000, 500, 2)
	for k, opt := range slices.Concat(keepingSparse, makingDense) {
		opt.MaxMemory = 8 * 2000 * 500
		_, _, err := prepare.Fit(t.Context(), csr, nil, opt, 0)
		if refused := notice.Within(err).Find(notice.TooLarge) != nil; refused != (k >= len(keepingSparse)) || err != nil && !refused {
			t.Errorf("%+v: %v", opt, err)
		}
	}
}

func TestImplicitCentringBearsALargeOffset(t *testing.T) {
	_, x := wordCounts(200, 40, 3)
	_, want := principal(t, x, 6, 1)
	var shifted sparse.CSR
	shifted.Clone(changed(x, func(_, j int, value float64) float64 { return value + 1e9*float64(1-min(j, 1)) }))
	if _, got := principal(t, &shifted, 6, 2); !mat.EqualApprox(got, want, 1e-5) {
		t.Error("the scores differ")
	}
}

func TestDenseRowsOfNearlyAllZerosBecomeSparse(t *testing.T) {
	x := mat.NewDense(300, 400, nil)
	for i := range 300 {
		x.Set(i, i, 3)
		x.Set(i, i+1, 4)
	}
	for metric, want := range map[prepare.Metric]float64{prepare.Euclidean: 26, prepare.Cosine: 26.0 / 25} {
		recipe, p := fit(t, x, nil, prepare.Options{Metric: metric})
		checkDistances(t, p, 1e-12, func(_, _ int) float64 { return want })
		full, err := reloaded(t, recipe, &table.Table{Matrix: x}).Apply(t.Context(), random(2, 400), 0)
		if err != nil || !p.IsSparse() || !full.IsSparse() {
			t.Errorf("%s: the fitted or the new rows stayed dense, or %v", metric, err)
		}
	}
}

func BenchmarkSparsePCA(b *testing.B) {
	csr, _ := wordCounts(10_000, 4000, 1)
	for b.Loop() {
		fit(b, csr, nil, prepare.Options{Per: prepare.Sum, Apply: applying(prepare.Sqrt), PCA: 20})
	}
}
