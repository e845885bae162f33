package prepare_test

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/engine/prepare"
	"github.com/diffmap/diffmap/engine/table"
	"github.com/diffmap/diffmap/knn/points"
)

func take(t *testing.T, x *table.Table, rows []int) *table.Table {
	t.Helper()
	taken, err := x.Take(rows)
	if err != nil {
		t.Fatal(err)
	}
	return taken
}

// counted returns weights from 0 to 3, and the rows repeated that many times, in random order.
func counted(rows int) (weights []float64, repeated []int) {
	source := rand.New(rand.NewPCG(3, 4))
	for i := range rows {
		count := source.IntN(4)
		weights, repeated = append(weights, float64(count)), append(repeated, slices.Repeat([]int{i}, count)...)
	}
	source.Shuffle(len(repeated), func(a, b int) { repeated[a], repeated[b] = repeated[b], repeated[a] })
	return weights, repeated
}

func TestWeightsGiveTheRecipeOfTheRowsRepeatedInAnyOrder(t *testing.T) {
	csr, _ := wordCounts(300, 120, 1)
	weights, repeated := counted(300)
	holed := changed(random(300, 12), func(i, j int, value float64) float64 {
		switch {
		case j == 0:
			return float64(1 + i%3)
		case j > 2 && (i+3*j)%17 == 0:
			return nan
		}
		return value
	})
	for x, options := range map[*table.Table][]prepare.Options{{Matrix: csr}: slices.Concat(keepingSparse, makingDense), {Matrix: holed, Fill: "mean"}: everyStep} {
		for _, opt := range options {
			plain, _ := fit(t, take(t, x, repeated), nil, opt)
			want, err := plain.Apply(t.Context(), x, 0)
			opt.RowWeights = weights
			if _, got := fit(t, x, nil, opt); err != nil || !mat.EqualApprox(got, want, 1e-9) {
				t.Errorf("%T, %+v: the points differ, or %v", x.Matrix, opt, err)
			}
		}
	}
}

func TestEqualWeightsAreNone(t *testing.T) {
	x := random(200, 12)
	for _, opt := range everyStep {
		_, want := fit(t, x, nil, opt)
		opt.RowWeights = slices.Repeat([]float64{1e307}, 200)
		if _, got := fit(t, x, nil, opt); !mat.Equal(got, want) {
			t.Errorf("%+v: the points differ", opt)
		}
	}
}

func TestWeightedComponentsOfAWideTable(t *testing.T) {
	p, _ := points.FromMatrix(random(30, 70))
	weights, repeated := counted(30)
	got, err := prepare.WeightedPrincipal(t.Context(), p, weights, 3, 0)
	if err != nil {
		t.Fatal(err)
	}
	want, _ := principal(t, take(t, &table.Table{Matrix: p}, repeated).Matrix, 3, 0)
	if !mat.EqualApprox(mat.NewDense(70, 3, got.Axes), mat.NewDense(70, 3, want.Axes), 1e-9) {
		t.Error("the axes are not those of the rows repeated")
	}
}

func TestOrderOfSymmetricRowsDoesNotSignAComponent(t *testing.T) {
	for _, cells := range [][]float64{{1, -2, -1, 2, 0, 0}, {-1, 2, 1, -2, 0, 0}} {
		if pca, _ := principal(t, mat.NewDense(3, 2, cells), 1, 0); pca.Axes[1] < 0 {
			t.Errorf("%v has the axis %v", cells, pca.Axes)
		}
	}
}

func TestNewRowsAreFilledWithTheWeightedMean(t *testing.T) {
	x, opt := tableOf("a b", 1, 0, 5, 1, 99, 2), prepare.Options{RowWeights: []float64{3, 1, 0}}
	recipe, _ := fit(t, x, nil, opt)
	rows := tableOf("a b", nan, 1)
	rows.Fill = "mean"
	wantVariables(t, recipe, rows, "a, b", 2, 1)
	wantVariables(t, reloadedWith(t, recipe, x, opt), rows, "a, b", 2, 1)
}

func TestMessagesCountTheRowsOfWeightZero(t *testing.T) {
	opt := prepare.Options{RowWeights: []float64{0, 1, 2, 1}, Fill: prepare.Mean}
	recipe, _ := fit(t, tableOf("a", nan, 1, nan, 3), nil, opt)
	if got := recipe.Notices().Find(prepare.MostlyFilled); got == nil || !slices.Equal(got.Rows, []int{0, 2}) || len(recipe.Notices().Texts(notice.Warning)) != 1 {
		t.Errorf("the notices are %v", recipe.Notices())
	}
	opt.Apply = applying(prepare.Log)
	_, _, err := prepare.Fit(t.Context(), tableOf("a", 1, 2, -1, 3), nil, opt, 0)
	if bad, ok := errors.AsType[*prepare.RowError](err); !ok || bad.Row != 2 || !strings.HasPrefix(err.Error(), "row 3:") {
		t.Errorf("the error is %v", err)
	}
}
