package prepare_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/engine/prepare"
	"github.com/diffmap/diffmap/engine/table"
	"github.com/diffmap/diffmap/internal/bundle"
	"github.com/diffmap/diffmap/knn"
	"github.com/diffmap/diffmap/knn/points"
)

func ExampleFit() {
	names := []string{"residents", "cars", "pupils"}
	counts := mat.NewDense(3, 3, []float64{100, 50, 10, 200, 60, 20, 400, 160, 40})
	options := prepare.Options{Per: "residents", Scale: prepare.Standard}
	recipe, points, err := prepare.Fit(context.Background(), counts, names, options, 0)
	if err != nil {
		panic(err)
	}
	fmt.Println(recipe.Features(), recipe.Notices().Texts(notice.Note))
	fmt.Printf("%.3f\n", points.At(0, 1)-points.At(1, 1))
	// Output:
	// [cars] [Left out as constant: column "pupils".]
	// 2.449
}

// random returns correlated columns of different sizes, with values that float32 holds exactly.
func random(rows, columns int) *mat.Dense {
	source := rand.New(rand.NewPCG(uint64(rows), uint64(columns)))
	x := mat.NewDense(rows, columns, nil)
	for i := range rows {
		common := source.IntN(40)
		for j := range columns {
			x.Set(i, j, float64(1+source.IntN(30+j%7*20)+j%3*common))
		}
	}
	return x
}

func changed(x mat.Matrix, change func(i, j int, value float64) float64) *mat.Dense {
	var result mat.Dense
	result.Apply(change, x)
	return &result
}

func fit(t testing.TB, x mat.Matrix, names []string, opt prepare.Options) (*prepare.Recipe, *knn.Points) {
	t.Helper()
	recipe, points, err := prepare.Fit(t.Context(), x, names, opt, 0)
	if err != nil {
		t.Fatal(err)
	}
	return recipe, points
}

// checkDistances compares the squared distances between successive rows of p with want's.
func checkDistances(t *testing.T, p mat.Matrix, tolerance float64, want func(i, j int) float64) {
	t.Helper()
	rows, _ := p.Dims()
	for i := 1; i < rows; i++ {
		if got, want := squared(p)(i-1, i), want(i-1, i); !(math.Abs(got-want) <= tolerance*max(1, want)) {
			t.Fatalf("rows %d and %d: d² is %.15g, want %.15g", i-1, i, got, want)
		}
	}
}

func squared(x mat.Matrix) func(i, j int) float64 {
	return func(i, j int) float64 {
		return math.Pow(floats.Distance(mat.Row(nil, i, x), mat.Row(nil, j, x), 2), 2)
	}
}

// scaled is the plain definition of each scale.
func scaled(x mat.Matrix, scale prepare.Scale) *mat.Dense {
	result := mat.DenseCopyOf(x)
	for j := range result.RawMatrix().Cols {
		column := mat.Col(nil, j, x)
		origin, unit := 0.0, 1.0
		switch scale {
		case prepare.Standard:
			origin, unit = stat.PopMeanStdDev(column, nil)
		case prepare.MinMax:
			origin, unit = floats.Min(column), floats.Max(column)-floats.Min(column)
		}
		for i, value := range column {
			result.Set(i, j, (value-origin)/unit)
		}
	}
	return result
}

func TestStepsFollowTheirDefinitions(t *testing.T) {
	x, names := random(300, 5), []string{"a", "total", "b", "density", "c"}
	divided := mat.NewDense(300, 4, nil)
	for i := range 300 {
		row := x.RawRowView(i)
		divided.SetRow(i, []float64{row[0] / row[1], row[2] / row[1], row[3], row[4] / row[1]})
	}
	for _, scale := range []prepare.Scale{prepare.None, prepare.Standard, prepare.MinMax} {
		recipe, p := fit(t, x, names, prepare.Options{
			Per: "total", PerExcept: []string{"dens*"}, Scale: scale, Weights: map[string]float64{"b": 3, "c": 0},
		})
		want := changed(scaled(divided, scale), func(_, j int, value float64) float64 { return value * []float64{1, 3, 1, 0}[j] })
		checkDistances(t, p, 1e-12, squared(want))
		if !slices.Equal(recipe.Features(), []string{"a", "b", "density"}) {
			t.Errorf("the columns in use are %v", recipe.Features())
		}
	}
}

func TestScalingCopiesNothingAndKeepsAnEarlierScale(t *testing.T) {
	data := []uint8{1, 7, 2, 9, 6, 8}
	bytes, _ := knn.NewPoints(3, 2, data)
	_, p := fit(t, bytes.Scaled([]float64{5, 2}), nil, prepare.Options{Scale: prepare.MinMax})
	if !p.SharesStorage(bytes) {
		t.Error("the data were copied")
	}
	checkDistances(t, p, 1e-14, squared(scaled(bytes, prepare.MinMax)))
	if _, p = fit(t, bytes, nil, prepare.Options{}); p != bytes {
		t.Error("the zero options changed the points")
	}
}

func TestOffsetsAndUnitsChangeNothing(t *testing.T) {
	x := random(70_000, 4)
	for _, opt := range []prepare.Options{
		{Scale: prepare.Standard}, {Scale: prepare.MinMax}, {PCA: 3, Whiten: true}, {Scale: prepare.Standard, Metric: prepare.Cosine},
	} {
		_, want := fit(t, x, nil, opt)
		for _, c := range []struct{ unit, offset, tolerance float64 }{{1e-200, 0, 1e-11}, {1e200, 0, 1e-11}, {1, 1e9, 1e-7}} {
			_, got := fit(t, changed(x, func(_, _ int, value float64) float64 { return value*c.unit + c.offset }), nil, opt)
			checkDistances(t, got.Select([]int32{0, 1, 2, 3, 4, 5}), c.tolerance, squared(want))
		}
	}
}

func TestColumnsConstantButForRoundingDropOut(t *testing.T) {
	x := random(200, 3)
	single := make([]float32, 0, 600)
	for i := range 200 {
		x.Set(i, 2, 0.1*x.At(i, 0))
		single = append(single, float32(x.At(i, 0)), float32(x.At(i, 1)), float32(x.At(i, 2)))
	}
	singles, _ := knn.NewPoints(200, 3, single)
	for _, input := range []mat.Matrix{x, singles} {
		recipe, _ := fit(t, input, nil, prepare.Options{Per: "1", Scale: prepare.Standard})
		if recipe.Width() != 1 || len(recipe.Notices()) != 1 || !strings.Contains(recipe.Notices()[0].Text, "column 3") {
			t.Errorf("factors %v, notes %q", recipe.Factors(), recipe.Notices())
		}
	}
}

func TestMetricsGiveSimilarities(t *testing.T) {
	ranks := func(row []float64) []float64 {
		result := make([]float64, len(row))
		for j, x := range row {
			for _, y := range row {
				if y < x-1e-12 {
					result[j]++
				} else if y < x+1e-12 {
					result[j] += 0.5
				}
			}
		}
		return result
	}
	x := random(200, 21)
	for metric, similarity := range map[prepare.Metric]func(a, b []float64) float64{
		prepare.Cosine:   func(a, b []float64) float64 { return floats.Dot(a, b) / floats.Norm(a, 2) / floats.Norm(b, 2) },
		prepare.Pearson:  func(a, b []float64) float64 { return stat.Correlation(a, b, nil) },
		prepare.Spearman: func(a, b []float64) float64 { return stat.Correlation(ranks(a), ranks(b), nil) },
	} {
		for _, scale := range []prepare.Scale{prepare.None, prepare.Standard, prepare.MinMax} {
			_, p := fit(t, x, nil, prepare.Options{Scale: scale, Metric: metric})
			want := scaled(x, scale)
			checkDistances(t, p, 1e-12, func(i, j int) float64 { return 2 - 2*similarity(want.RawRowView(i), want.RawRowView(j)) })
		}
		_, p := fit(t, changed(x, func(i, j int, _ float64) float64 { return x.At(0, j) * 0.1 * float64(i+1) }), nil, prepare.Options{Metric: metric})
		checkDistances(t, p, 0, func(_, _ int) float64 { return 0 })
	}
}

var everyStep = []prepare.Options{
	{},
	{Scale: prepare.Standard, Weights: map[string]float64{"2": 0.5}},
	{Per: "1", Scale: prepare.MinMax, Metric: prepare.Pearson},
	{Scale: prepare.Standard, Metric: prepare.Spearman},
	{PCA: 11},
	{Per: "3", Scale: prepare.Standard, PCA: 5, Whiten: true, Metric: prepare.Cosine},
	{Per: prepare.Sum, Apply: []prepare.Transform{{Function: prepare.Rank}, {Columns: []string{"2-4"}, Function: prepare.Log}}, Clip: 2},
	{Categories: []string{"1"}, Fill: prepare.Mean, Scale: prepare.Standard, Clip: 1.5, PCA: 3},
	{Periodic: []prepare.Cycle{{Columns: []string{"2", "5"}, Period: 24}}, Per: "3", Within: "1", Apply: applying(prepare.Rank), Scale: prepare.MinMax},
}

// reloaded stores a recipe and restores it, as a saved model does.
func reloaded(t *testing.T, recipe *prepare.Recipe, fitted *table.Table) *prepare.Recipe {
	t.Helper()
	return reloadedWith(t, recipe, fitted, prepare.Options{})
}

func reloadedWith(t *testing.T, recipe *prepare.Recipe, fitted *table.Table, opt prepare.Options) *prepare.Recipe {
	t.Helper()
	arrays := bundle.Arrays{}
	header, err := prepare.Store.Encode(recipe, arrays)
	if err != nil {
		t.Fatal(err)
	}
	loaded, err := prepare.Store.Restore(t.Context(), header, arrays, fitted, opt)
	if err != nil {
		t.Fatal(err)
	}
	return loaded
}

func TestSameBitsAtAnyThreadCountAndInAnyBatch(t *testing.T) {
	x := random(4001, 141)
	for _, opt := range everyStep {
		recipe, want := fit(t, x, nil, opt)
		if _, got, err := prepare.Fit(t.Context(), x, nil, opt, 5); err != nil || !mat.Equal(got, want) {
			t.Errorf("%+v: five threads give other points, or %v", opt, err)
		}
		recipe = reloaded(t, recipe, &table.Table{Matrix: x})
		for _, rows := range [][]int32{{0}, {4000}, {7, 3, 2999, 8, 1, 5, 6, 11, 12, 4000, 13}} {
			all, _ := points.FromMatrix(x)
			got, err := recipe.Apply(t.Context(), mat.DenseCopyOf(all.Select(rows)), 1)
			if err != nil || !mat.Equal(got, want.Select(rows)) {
				t.Errorf("%+v: rows %v give other points, or %v", opt, rows, err)
			}
		}
	}
	if !mat.Equal(x, random(4001, 141)) {
		t.Error("the input was changed")
	}
}

// Whatever number or list of a stored recipe is changed, it is refused or can be applied.
func TestDamagedRecipesAreRefused(t *testing.T) {
	x := &table.Table{Matrix: random(30, 12)}
	values := regexp.MustCompile(`\[[^\[\]]*\]|-?[0-9][0-9.e+-]*|"[a-z_]+"`)
	var recipe *prepare.Recipe
	for _, opt := range everyStep {
		recipe, _ = fit(t, x, nil, opt)
		arrays := bundle.Arrays{}
		header, _ := prepare.Store.Encode(recipe, arrays)
		refused := 0
		for _, at := range values.FindAllIndex(header, -1) {
			for _, damage := range []string{"-2", "99", "[]", "[99]", "null", `"taxi"`} {
				damaged, err := prepare.Store.Restore(t.Context(), slices.Concat(header[:at[0]], []byte(damage), header[at[1]:]), arrays, x, opt)
				if err != nil {
					refused++
					continue
				}
				_, _ = damaged.Apply(t.Context(), x, 1) // it must not panic
				_, _ = damaged.Variables(t.Context(), x, 1)
				_, _ = damaged.Column(t.Context(), &table.Table{Matrix: x.Matrix}, "3", 1)
			}
		}
		if _, err := prepare.Store.Restore(t.Context(), header, nil, x, opt); refused == 0 || len(arrays) > 0 && err == nil {
			t.Errorf("%+v: %d changes were refused, and without its arrays: %v", opt, refused, err)
		}
	}
	if _, err := recipe.Apply(t.Context(), random(3, 7), 0); err == nil {
		t.Error("rows with a column too few were accepted")
	}
}

func TestFaultyRowsAreNamed(t *testing.T) {
	names := []string{"a", "b", "c"}
	for _, c := range []struct {
		row  []float64
		opt  prepare.Options
		want string
	}{
		{[]float64{1, math.NaN(), 2}, prepare.Options{}, `"b" is NaN`},
		{[]float64{1, 2, math.Inf(-1)}, prepare.Options{Scale: prepare.Standard}, `"c" is -Inf`},
		{[]float64{0, 0, 0}, prepare.Options{Per: "a"}, `"a" is 0`},
		{[]float64{0, 0, 0}, prepare.Options{Metric: prepare.Cosine}, "no direction"},
		{[]float64{0.3, 0.1 + 0.2, 0.3}, prepare.Options{Metric: prepare.Pearson}, "no correlation"},
		{[]float64{4, 4, 4}, prepare.Options{Metric: prepare.Spearman}, "no correlation"},
	} {
		x := changed(random(200_000, 3), func(_, j int, value float64) float64 { return value + 0.25*float64(j) })
		x.SetRow(100_000, c.row)
		x.SetRow(199_999, c.row)
		_, _, err := prepare.Fit(t.Context(), x, names, c.opt, 0)
		if fault := new(prepare.RowError); !errors.As(err, &fault) || fault.Row != 100_000 || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%v with %+v: %v", c.row, c.opt, err)
		}
	}
	single, _ := knn.NewPoints(2, 2, []float32{1e30, 2, 3, float32(math.NaN())})
	if _, _, err := prepare.Fit(t.Context(), single, nil, prepare.Options{}, 0); err == nil || !strings.Contains(err.Error(), "row 2: column 2") {
		t.Errorf("NaN as float32: %v", err)
	}
	fit(t, single.Select([]int32{0}), nil, prepare.Options{})
}

func TestACellBeyondTheSearchHasItsOwnCode(t *testing.T) {
	x := tableOf("a b", 1, 2, 3, -1e200, 2, 5)
	fit(t, x, nil, prepare.Options{Scale: prepare.Standard})
	recipe, _ := fit(t, tableOf("a b", 1, 2, 2, 5), nil, prepare.Options{})
	_, _, inFit := prepare.Fit(t.Context(), x, nil, prepare.Options{}, 0)
	_, inNewRows := recipe.Apply(t.Context(), x, 0)
	for _, err := range []error{inFit, inNewRows} {
		if n, ok := errors.AsType[*notice.Notice](err); !ok || n.Code != prepare.OutOfRange || !strings.HasPrefix(n.Text, `row 2: column "b"`) {
			t.Errorf("the error is %v", err)
		}
	}
}

func TestRowAtTheCentreHasNoDirection(t *testing.T) {
	x := mat.NewDense(5, 2, []float64{0.1, 0.7, 0.2, 0.4, 0.3, 0.1, 0.1, 0.1, 0.3, 0.7})
	for _, pca := range []int{0, 2} {
		_, _, err := prepare.Fit(t.Context(), x, nil, prepare.Options{Scale: prepare.Standard, PCA: pca, Metric: prepare.Cosine}, 0)
		if fault := new(prepare.RowError); !errors.As(err, &fault) || fault.Row != 1 {
			t.Errorf("PCA %d: %v", pca, err)
		}
	}
}

func TestMixedUnitsStopOnlyUnscaledTables(t *testing.T) {
	names := []string{"a", "b", "density", "c", "total"}
	x := changed(random(100, 5), func(_, j int, value float64) float64 { return value * []float64{1, 1, 100, 1, 1}[j] })
	_, _, err := prepare.Fit(t.Context(), x, names, prepare.Options{}, 0)
	if mixed := new(prepare.MixedUnitsError); !errors.As(err, &mixed) || mixed.Column != "density" || mixed.Share < 0.99 {
		t.Errorf("got %v", err)
	}
	fit(t, x, nil, prepare.Options{})
	fit(t, x, names, prepare.Options{Scale: prepare.None})
	fit(t, x, names, prepare.Options{Per: "density"})
	fit(t, x.Slice(0, 100, 0, 3), names[:3], prepare.Options{})
}

func TestBadOptionsNameTheFix(t *testing.T) {
	for want, opt := range map[string]prepare.Options{
		"--scale":        {Scale: "z"},
		"--metric":       {Metric: "taxi"},
		"needs --per":    {PerExcept: []string{"a"}},
		"--per: ":        {Per: "missing"},
		"matches 3":      {Per: "*"},
		"needs --pca":    {Whiten: true},
		"negative":       {PCA: -1},
		"at most 3":      {PCA: 4},
		"weight -1":      {Weights: map[string]float64{"a": -1}},
		"two weights":    {Weights: map[string]float64{"a": 1, "*": 2}},
		"their period":   {Periodic: []prepare.Cycle{{Columns: []string{"a"}, Period: math.NaN()}}},
		"needs columns":  {Periodic: []prepare.Cycle{{Period: 1}}},
		"two periods":    {Periodic: []prepare.Cycle{{Columns: []string{"a"}, Period: 1}, {Columns: []string{"*"}, Period: 2}}},
		"unordered":      {Periodic: []prepare.Cycle{{Columns: []string{"a"}, Period: 1}}, Categories: []string{"a"}},
		"or angles":      {Periodic: []prepare.Cycle{{Columns: []string{"a"}, Period: 1}}, Per: "a"},
		"for amounts":    {Periodic: []prepare.Cycle{{Columns: []string{"a"}, Period: 1}}, Apply: []prepare.Transform{{Columns: []string{"a"}, Function: prepare.Log}}},
		"--within: ":     {Within: "missing"},
		"each of the 10": {RowWeights: []float64{1, 2}},
		"0 or more":      {RowWeights: []float64{1, 1, 1, 1, 1, 1, 1, 1, 1, -1}},
		"finite number":  {RowWeights: []float64{1, 1, 1, 1, 1, 1, 1, 1, 1, math.NaN()}},
		"all be 0":       {RowWeights: make([]float64, 10)},
		"leave no feat":  {Weights: map[string]float64{"*": 0}},
	} {
		if _, _, err := prepare.Fit(t.Context(), random(10, 3), []string{"a", "b", "c"}, opt, 0); err == nil || !strings.Contains(notice.Word(err, notice.CommandLine), want) {
			t.Errorf("%+v: %v, want %q", opt, err, want)
		}
	}
	for _, opt := range []prepare.Options{{Scale: prepare.Standard}, {PCA: 1}} {
		equal := changed(random(7, 2), func(_, _ int, _ float64) float64 { return 0.1 })
		if _, _, err := prepare.Fit(t.Context(), equal, nil, opt, 0); err == nil || !strings.Contains(err.Error(), "all rows are equal") {
			t.Errorf("%+v on equal rows: %v", opt, err)
		}
	}
}

func TestFitStopsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, opt := range everyStep {
		if _, _, err := prepare.Fit(ctx, random(30, 20), nil, opt, 0); !errors.Is(err, context.Canceled) {
			t.Errorf("%+v: %v", opt, err)
		}
	}
}

func BenchmarkFit(b *testing.B) {
	x := random(188_880, 324)
	for name, opt := range map[string]prepare.Options{
		"none": {}, "standard": {Scale: prepare.Standard}, "per": {Per: "1", Scale: prepare.Standard},
		"pca": {PCA: 10}, "pearson": {Metric: prepare.Pearson}, "spearman": {Metric: prepare.Spearman},
		"sum": {Per: prepare.Sum}, "fill": {Fill: prepare.Mean}, "clip": {Scale: prepare.Standard, Clip: 3},
		"weighted": {Scale: prepare.Standard, RowWeights: mat.Col(nil, 0, x)}, "within": {Within: "1"},
		"asinh": {Apply: applying(prepare.Asinh)}, "rank": {Apply: applying(prepare.Rank)},
	} {
		b.Run("step="+name, func(b *testing.B) {
			for b.Loop() {
				fit(b, x, nil, opt)
			}
		})
	}
}
