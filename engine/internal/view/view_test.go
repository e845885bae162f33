package view

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/engine"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/prepare"
	"github.com/diffmap/diffmap/engine/table"
	"github.com/diffmap/diffmap/knn/points"
)

func TestSpreadCutsOnlyLongTails(t *testing.T) {
	values := []float64{math.NaN(), math.Inf(-1)}
	for i := range 99 {
		values = append(values, float64(i))
	}
	if got := SpreadOf(values); got != (Spread{0, 98, 0, 98}) {
		t.Errorf("even values: got %v", got)
	}
	if got := SpreadOf(append(values, 1e9)); got != (Spread{0, 1e9, 0, 97}) {
		t.Errorf("an outlier: got %v", got)
	}
	if got := SpreadOf(append(make([]float64, 999), 1)); got != (Spread{0, 1, 0, 1}) {
		t.Errorf("a rare flag: got %v", got)
	}
}

func TestTicks(t *testing.T) {
	for ends, want := range map[[2]float64][]string{
		{-0.45, 0.65}:    {"−0.4", "−0.2", "0", "0.2", "0.4", "0.6"},
		{1899, 2022}:     {"1900", "1920", "1940", "1960", "1980", "2000", "2020"},
		{0, 2.1e-9}:      {"0", "5e−10", "1e−9", "1.5e−9", "2e−9"},
		{1e99, 1.6e100}:  {"5e99", "1e100", "1.5e100"},
		{1234.5, 1234.5}: {"1234.5"},
	} {
		var got []string
		for _, tick := range Ticks(ends[0], ends[1], MostSteps) {
			got = append(got, tick.Label)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%v: got %q, want %q", ends, got, want)
		}
	}
}

func TestLargestCategoriesGetColorsInNaturalOrder(t *testing.T) {
	label := table.Label{Text: []string{"", "", "", "wave 30", "wave 30"}}
	for i := range 30 {
		label.Text = append(label.Text, "wave "+strconv.Itoa(i+1))
	}
	c := Categorize(label)
	if !slices.Equal(vec.Pick(c.Names, c.Codes), label.Text) || c.Names[10] != "wave 10" {
		t.Errorf("got %q", c.Names)
	}
	if first, last := c.Names[c.Legend[0].Code], c.Names[c.Legend[len(palette)-1].Code]; first != "wave 1" || last != "wave 30" {
		t.Errorf("the legend runs from %q to %q", first, last)
	}
}

func TestColumnsAreDividedAndRenamedAsInOutputs(t *testing.T) {
	m, err := engine.Fit(t.Context(), &table.Table{
		Matrix: mat.NewDense(3, 3, []float64{10, 5, 1, 20, 4, 2, 40, 4, 4}), Names: []string{"people", "cars", "area"},
		Labels: []table.Label{{Name: "class", Text: []string{"a", "", ""}}}, Places: []int{2, 4, 9},
	}, engine.Options{Prepare: prepare.Options{Per: "people", PerExcept: []string{"area"}}})
	if err != nil {
		t.Fatal(err)
	}
	s, err := NewSource(m, []table.Label{{Name: "class", Text: []string{"a", "a", "a"}}})
	if err != nil {
		t.Fatal(err)
	}
	if err := s.UseVariables(t.Context()); err != nil {
		t.Fatal(err)
	}
	rows := []int{2, 0}
	for name, want := range map[string][]float64{"cars": {0.1, 0.5}, "area": {4, 1}, "people": {40, 10}, "row": {10, 3}} {
		choice, err := s.Resolve(Choice{X: name})
		if got := s.Column(choice.X, rows).Values; err != nil || !floats.EqualApprox(got, want, 1e-15) {
			t.Errorf("%s: got %v (%v), want %v", name, got, err, want)
		}
	}
	if result, input := s.Column("class", rows).Text[0], s.Column("class_input", rows).Text[0]; result != "a" || input != "" {
		t.Errorf("got class %q and class_input %q", result, input)
	}
}

func TestFilledCellsAndAnswersShowAsGiven(t *testing.T) {
	m, err := engine.Fit(t.Context(), &table.Table{
		Matrix: mat.NewDense(4, 2, []float64{1, 0, math.NaN(), 1, 4, 2, 9, 1}), Names: []string{"age", "pet"}, Fill: "mean",
		Words: map[string][]string{"pet": {"cat", "dog", "fish"}}, Descriptions: map[string]string{"age": "Age in years"},
	}, engine.Options{Prepare: prepare.Options{Scale: prepare.Standard, Categories: []string{"pet"}}})
	if err != nil {
		t.Fatal(err)
	}
	s, err := NewSource(m, nil)
	if err := cmp.Or(err, s.UseVariables(t.Context())); err != nil {
		t.Fatal(err)
	}
	rows := []int{1, 2}
	if age := s.Column("age", rows).Values; !math.IsNaN(age[0]) || age[1] != 4 || s.Describe("age") != "Age in years" {
		t.Errorf("got the ages %v, described as %q", age, s.Describe("age"))
	}
	if name, err := s.Find("PET"); err != nil || !slices.Equal(s.Column(name, rows).Text, []string{"dog", "fish"}) {
		t.Errorf("got the pets %v (%v)", s.Column(name, rows), err)
	}
}

func TestRatesWithoutADivisorAreMissing(t *testing.T) {
	x := &table.Table{Matrix: mat.NewDense(5, 2, []float64{1, 2, 3, math.NaN(), 0, 0, 9, 3, 4, 1}), Names: []string{"beds", "residents"}}
	m, err := engine.Fit(t.Context(), x, engine.Options{Prepare: prepare.Options{Per: "residents", Fill: prepare.Mean}})
	if err != nil {
		t.Fatal(err)
	}
	s, err := NewSource(m, nil)
	if err := cmp.Or(err, s.UseVariables(t.Context())); err != nil {
		t.Fatal(err)
	}
	if got := s.ReadFeatures([]int{0}, []int{3, 2, 1, 0})[0]; !floats.Same(got, []float64{3, math.NaN(), math.NaN(), 0.5}) {
		t.Errorf("got the rates %v", got)
	}
}

func TestSparseFeatures(t *testing.T) {
	rows, err := points.NewSparse(3, 2, []int{0, 1, 2, 4}, []int32{0, 1, 0, 1}, []float64{2, 3, 4, 5})
	if err != nil {
		t.Fatal(err)
	}
	m, err := engine.Fit(t.Context(), &table.Table{Matrix: rows, Names: []string{"a", "b"}}, engine.Options{})
	if err != nil {
		t.Fatal(err)
	}
	s, err := NewSource(m, nil)
	if err := cmp.Or(err, s.UseVariables(t.Context())); err != nil {
		t.Fatal(err)
	}
	if got := s.Column("b", []int{2, 0, 1}).Values; !slices.Equal(got, []float64{5, 0, 3}) {
		t.Errorf("got %v", got)
	}
}

func TestGivenDistancesKeepTheirLabels(t *testing.T) {
	m, err := engine.FitDistances(t.Context(), &table.Table{
		Matrix: mat.NewDense(3, 3, []float64{0, 1, 3, 1, 0, 2, 3, 2, 0}), Labels: []table.Label{{Name: "town", Text: []string{"a", "b", "c"}}},
	}, engine.Options{})
	if err != nil {
		t.Fatal(err)
	}
	s, err := NewSource(m, nil)
	if err != nil {
		t.Fatal(err)
	}
	if got := s.Column("town", []int{2, 0}).Text; !slices.Equal(got, []string{"c", "a"}) {
		t.Errorf("got %q", got)
	}
}

func TestGlobsNameOneColumn(t *testing.T) {
	m, err := engine.Fit(t.Context(), &table.Table{
		Matrix: mat.NewDense(3, 3, []float64{10, 5, 1, 20, 4, 2, 40, 4, 9}), Names: []string{"people", "cars, new", "cars, old"},
		Descriptions: map[string]string{"people": "resident", "cars, new": "New cars"},
	}, engine.Options{Prepare: prepare.Options{Per: "people"}})
	if err != nil {
		t.Fatal(err)
	}
	s, err := NewSource(m, nil)
	if err := cmp.Or(err, s.UseVariables(t.Context())); err != nil {
		t.Fatal(err)
	}
	found, err := s.Find("*NEW*")
	if found != "cars, new per people" || s.Describe(found) != "New cars" || s.Title(found) != "New cars per resident" {
		t.Errorf("got %q (%v), described as %q and titled %q", found, err, s.Describe(found), s.Title(found))
	}
	for _, pattern := range []string{"cars*", "*vans*", "2"} {
		if found, err := s.Find(pattern); err == nil {
			t.Errorf("%q names %q", pattern, found)
		}
	}
}

func TestOrderedLabelsFollowTheRamp(t *testing.T) {
	counting := func(name string, from, count int) table.Label {
		values := make([]float64, count)
		return table.NumericLabel(name, floats.Span(values, float64(from), float64(from+count-1)))
	}
	var days []string
	for day := range 28 {
		days = append(days, fmt.Sprintf("%02d.02.2020", 28-day))
	}
	for name, c := range map[string]struct {
		label   table.Label
		ordered bool
	}{
		"answers":    {table.Label{Text: []string{"often", "never", "", "rarely"}, Values: []float64{3, 1, math.NaN(), 2}}, true},
		"ratings":    {counting("trust", 1, 5), true},
		"0 to 10":    {counting("life_satisfaction", 0, 11), true},
		"clusters":   {counting("Cluster", 1, 4), false},
		"resolution": {counting("leiden_0.5", 0, 12), false},
		"years":      {counting("year", 2010, 10), true},
		"bands":      {table.Label{Text: []string{"65+", "5–17", "18–64"}}, true},
		"dates":      {table.Label{Text: days}, true},
		"digits":     {counting("digit", 0, 10), false},
		"two":        {counting("sex", 1, 2), false},
		"results":    {table.Label{Text: []string{"1", "2", "3"}}, false},
		"words":      {table.Label{Text: []string{"cat", "dog", "fish"}}, false},
	} {
		got := Categorize(c.label)
		colors := slices.DeleteFunc(slices.Clone(got.Colors), func(color Color) bool { return color == Gray })
		for i, color := range colors {
			if c.ordered && color != Ramp(float64(i)/float64(len(colors)-1)) || !c.ordered && color != palette[i] {
				t.Errorf("%s: %q get %v", name, got.Names, got.Colors)
			}
		}
		if c.ordered && (got.Names[len(got.Names)-1] != c.label.Text[0] && c.label.Values == nil || len(colors) < len(got.Names)-1 || len(got.Legend) > mostCodes) {
			t.Errorf("%s: %q get %v, and the legend %v", name, got.Names, got.Colors, got.Legend)
		}
	}
}

func TestScalesEndAtTheTruePercentiles(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for name, valueOf := range map[string]func(i int) float64{
		"long tails": func(int) float64 { return math.Tan(math.Pi * random.Float64()) },
		"ties":       func(int) float64 { return math.Floor(math.Exp(2 * random.NormFloat64())) },
		"sorted":     func(i int) float64 { return float64(i) },
		"periodic":   func(i int) float64 { return float64(1-min(i%51, 1)) * 1e3 * random.NormFloat64() }, // in step with the sample
		"missing":    func(i int) float64 { return math.Log(float64(min(i%51, 1))*2 - 1 + random.Float64()) },
	} {
		for _, count := range []int{2, 49, 50_000} {
			values := make([]float64, count)
			for i := range values {
				values[i] = valueOf(i)
			}
			sorted := slices.DeleteFunc(slices.Sorted(slices.Values(values)), math.IsNaN)
			cut := len(sorted) / 50
			if low, high := percentile(values, 1), percentile(values, -1); low != sorted[cut] || high != sorted[len(sorted)-1-cut] {
				t.Errorf("%s, %d values: got %g and %g, want %g and %g", name, count, low, high, sorted[cut], sorted[len(sorted)-1-cut])
			}
		}
	}
}

func TestTurnedUndoesRotationsAndMirrors(t *testing.T) {
	guide := mat.NewDense(4, 3, []float64{1, 0, 5, -2, 1, 6, 0, -3, 7, 1, 2, 8})
	for _, turn := range [][]float64{{0, 1, 1, 0}, {-1, 0, 0, 1}, {0.6, 0.8, -0.8, 0.6}} {
		var other mat.Dense
		other.Mul(Plane(guide), mat.NewDense(2, 2, turn))
		if got := Turned(&other, guide); !mat.EqualApprox(got, Plane(guide), 1e-12) {
			t.Errorf("after %v: got %v", turn, mat.Formatted(got))
		}
	}
}

func TestEveryPrefixOfAShuffleIsAFairSample(t *testing.T) {
	const rows = 4000
	x := mat.NewDense(rows, 1, nil) // a sorted table of only four distinct rows
	x.Apply(func(row, _ int, _ float64) float64 { return float64(4 * row / rows) }, x)
	order := Shuffled(x, nil)
	var counts [4]int
	for _, row := range order[:400] {
		counts[int(x.At(row, 0))]++
	}
	if !slices.Equal(slices.Sorted(slices.Values(order)), vec.Sequence[int](0, rows)) || slices.Min(counts[:]) < 70 {
		t.Errorf("the first 400 rows hold %v of the four kinds", counts)
	}
}
