package analysis_test

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/engine"
	"github.com/diffmap/diffmap/engine/analysis"
)

func TestClustersAreSharesOfTheWeight(t *testing.T) {
	s := clouds(1, 4, 8, 600, 200)
	weights := slices.Concat(slices.Repeat([]float64{0, 1, 2}, 200), slices.Repeat([]float64{9}, 200))
	space := must(engine.NewSpace(t.Context(), s.matrix(), engine.Options{RowWeights: weights}))
	got := must(analysis.Cluster(t.Context(), space, analysis.Auto))
	if !slices.Equal(got.Sizes, []int{200, 600}) || !floats.EqualApprox(got.Shares, []float64{0.75, 0.25}, 1e-6) {
		t.Errorf("sizes %v, shares %v", got.Sizes, got.Shares)
	}
}

// Each place has two light rows, a heavy one that outweighs them, and one without weight.
func TestHeavyRowsDecideClassesAndPredictions(t *testing.T) {
	x := runs(0, 40, 0, 40, 0, 40, 0, 40)
	byKind := func(a, b float64) []float64 {
		return slices.Concat(slices.Repeat([]float64{a}, 80), slices.Repeat([]float64{b}, 40), make([]float64, 40))
	}
	m := must(engine.Fit(t.Context(), x, engine.Options{RowWeights: byKind(1, 6)}))
	known := slices.Concat(slices.Repeat([]string{"light"}, 80), slices.Repeat([]string{"heavy"}, 40), make([]string, 40))
	for _, steps := range []int{analysis.Auto, 3} {
		if got := must(analysis.Classify(t.Context(), m, known, steps)); got.Class[140] != "heavy" {
			t.Errorf("%d steps: the class is %q", steps, got.Class[140])
		}
	}
	e := must(analysis.Extend(t.Context(), m, byKind(0, 4)))
	if got := must(e.At(t.Context(), mat.NewDense(1, 1, []float64{20.5}))); math.Abs(got[0]-3) > 1e-9 || math.Abs(e.HeldOut.Error-math.Sqrt(3)) > 1e-9 {
		t.Errorf("the estimate is %g, with %+v", got, e.HeldOut)
	}
}
