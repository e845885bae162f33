package prepare_test

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/engine/prepare"
	"github.com/diffmap/diffmap/engine/table"
)

func inBatches(x *table.Table, batches string) *table.Table {
	x.Labels = []table.Label{{Name: "batch", Text: strings.Split(batches, ",")}}
	return x
}

func TestWithinCentresAfterFunctionsAndOnTheFittedMeans(t *testing.T) {
	x := inBatches(tableOf("a area", 1, 0.1, 100, 7, 9, 0.1, 400, 7, 64, 0.1, 25, 3), "1,NA,1,NA,1.0,")
	recipe := restored(t, x, prepare.Options{Within: "batch", Apply: []prepare.Transform{{Columns: []string{"a"}, Function: prepare.Sqrt}}, Scale: prepare.Standard})
	const names = "sqrt(a) within batch, area within batch"
	wantVariables(t, recipe, x, names, -3, 0, -5, 0, -1, 0, 5, 0, 4, 0, 0, 0)
	wantVariables(t, recipe, inBatches(tableOf("area a", 8, 4), "NA"), names, -13, 1)
	if !slices.Equal(recipe.Features(), []string{"a"}) || recipe.Notices().Find(prepare.LoneRows) == nil {
		t.Errorf("the features are %v, and the notices %v", recipe.Features(), recipe.Notices())
	}
	_, err := recipe.Apply(t.Context(), inBatches(tableOf("a area", 1, 1, 1, 1), "1,2"), 0)
	if bad, ok := errors.AsType[*prepare.RowError](err); !ok || bad.Row != 1 || !strings.Contains(err.Error(), `"batch" is "2"`) {
		t.Errorf("a new batch gives %v", err)
	}
	if _, err := recipe.Apply(t.Context(), tableOf("a area", 1, 1), 0); err == nil || !strings.Contains(err.Error(), "need that column") {
		t.Errorf("rows without a batch give %v", err)
	}
}

func TestWithinRefusesToLeaveNothing(t *testing.T) {
	for batches, want := range map[string]string{"a,b,c": "every row", "a,a,b": "no feature varies"} {
		_, _, err := prepare.Fit(t.Context(), inBatches(tableOf("x", 1, 1, 2), batches), nil, prepare.Options{Within: "batch"}, 0)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", batches, err)
		}
	}
}

func TestAPeriodicColumnIsACircleThatIsScaledAsOneColumn(t *testing.T) {
	x := tableOf("hour", 0, 6, 12, -6)
	for scale, radius := range map[prepare.Scale]float64{"": 24 / (2 * math.Pi), prepare.Standard: 1, prepare.MinMax: 0.5} {
		opt := prepare.Options{Periodic: []prepare.Cycle{{Columns: []string{"hour"}, Period: 24}}, Scale: scale, Clip: 0.1, Apply: applying(prepare.Log)}
		_, p := fit(t, x, nil, opt)
		checkDistances(t, p, 1e-14, func(_, _ int) float64 { return 2 * radius * radius })
		recipe := restored(t, x, opt)
		wantVariables(t, recipe, x, "cos(hour), sin(hour)", 1, 0, 0, 1, -1, 0, 0, -1)
		if !slices.Equal(recipe.Periods(), []float64{24, 0}) {
			t.Errorf("the periods are %v", recipe.Periods())
		}
		if again, err := recipe.Apply(t.Context(), tableOf("hour", -48, 2406, -12, 18), 0); err != nil || !mat.Equal(again, p) {
			t.Errorf("whole periods move the points, or %v", err)
		}
	}
}

func TestOrderedWordsCanBePeriodicAndMissing(t *testing.T) {
	x := tableOf("season", 0, 1, nan, 1)
	x.Words = map[string][]string{"season": {"winter", "spring"}}
	opt := prepare.Options{Levels: [][]string{{"spring", "summer", "autumn", "winter"}}, Periodic: []prepare.Cycle{{Columns: []string{"season"}, Period: 4}}, Fill: prepare.Mean}
	wantVariables(t, restored(t, x, opt), x, "cos(season), sin(season)", 1, 0, 0, 1, 1./3, 2./3, 0, 1)
}

func TestAColumnAloneIsItsVariable(t *testing.T) {
	x := random(200, 12)
	holed := &table.Table{Matrix: changed(x, func(i, j int, value float64) float64 {
		if j > 0 && (i+j)%13 == 0 {
			return nan
		}
		return value
	}), Fill: "mean"}
	for _, opt := range everyStep {
		recipe := restored(t, &table.Table{Matrix: x}, opt)
		variables, err := recipe.Variables(t.Context(), holed, 0)
		if err != nil {
			t.Fatal(err)
		}
		sources := recipe.Sources()
		for j, name := range sources {
			if slices.Index(sources, name) < j || slices.Contains(sources[j+1:], name) {
				continue
			}
			if got, err := recipe.Column(t.Context(), holed, name, 0); err != nil || !floats.Equal(got, mat.Col(nil, j, variables)) {
				t.Errorf("%+v: column %s differs, or %v", opt, name, err)
			}
		}
	}
}

func TestWithinTakesAPositionInTheFile(t *testing.T) {
	array := inBatches(&table.Table{Matrix: mat.NewDense(4, 1, []float64{1, 3, 10, 20})}, "a,a,b,b")
	array.Labels[0].Name = "column1"
	named := inBatches(tableOf("x", 1, 3, 10, 20), "a,a,b,b")
	named.Header = []string{"batch", "x"}
	for _, x := range []*table.Table{array, named} {
		if _, p := fit(t, x, nil, prepare.Options{Within: "1"}); !floats.Equal(mat.Col(nil, 0, p), []float64{-1, 1, -5, 5}) {
			t.Errorf("the points are %v", mat.Col(nil, 0, p))
		}
	}
}
