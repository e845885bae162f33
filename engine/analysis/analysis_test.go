package analysis_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/engine"
	"github.com/diffmap/diffmap/engine/analysis"
	"github.com/diffmap/diffmap/engine/shapes"
	"github.com/diffmap/diffmap/engine/table"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func ExampleClassify() {
	ctx := context.Background()
	x := mat.NewDense(8, 1, []float64{0, 1, 2, 3, 10, 11, 12, 13})
	m := must(engine.Fit(ctx, x, engine.Options{Neighbors: 5}))
	result := must(analysis.Classify(ctx, m, []string{"low", "", "", "", "", "", "", "high"}, analysis.Auto))
	fmt.Println(result.Class)
	// Output: [low low low low high high high high]
}

func ExampleCluster() {
	ctx := context.Background()
	m := must(engine.Fit(ctx, must(shapes.Generate("rings", 900, 1)), engine.Options{}))
	fmt.Println(must(analysis.Cluster(ctx, m, analysis.Auto)).Sizes)
	// Output: [300 300 300]
}

func ExamplePseudotime() {
	ctx := context.Background()
	m := must(engine.Fit(ctx, mat.NewDense(5, 1, []float64{0, 1, 2, 3, 4}), engine.Options{Neighbors: 2}))
	fmt.Printf("%.2f\n", must(analysis.Pseudotime(ctx, m, 0)).Time)
	// Output: [0.00 0.22 0.54 0.83 1.00]
}

// runs returns one column that holds, for each pair of arguments, so many integers from a first one.
func runs(firstAndCount ...int) *mat.Dense {
	var x []float64
	for run := range slices.Chunk(firstAndCount, 2) {
		for i := range run[1] {
			x = append(x, float64(run[0]+i))
		}
	}
	return mat.NewDense(len(x), 1, x)
}

// blobs returns normal points in the plane, so many around each corner of a regular polygon.
func blobs(radius float64, sizes ...int) (x *mat.Dense, truth []int) {
	random := rand.New(rand.NewPCG(1, 2))
	var data []float64
	for blob, size := range sizes {
		sin, cos := math.Sincos(2 * math.Pi * float64(blob) / float64(len(sizes)))
		for range size {
			data = append(data, radius*cos+random.NormFloat64(), radius*sin+random.NormFloat64())
			truth = append(truth, blob)
		}
	}
	return mat.NewDense(len(truth), 2, data), truth
}

// denseWalk returns M and the row sums of K for all pairs of rows.
func denseWalk(x *mat.Dense, epsilon float64) (*mat.Dense, []float64) {
	n, _ := x.Dims()
	walk, degree := mat.NewDense(n, n, nil), make([]float64, n)
	for i := range n {
		for j := range n {
			walk.Set(i, j, math.Exp(-math.Pow(floats.Distance(x.RawRowView(i), x.RawRowView(j), 2), 2)/epsilon))
		}
		degree[i] = floats.Sum(walk.RawRowView(i))
		floats.Scale(1/degree[i], walk.RawRowView(i))
	}
	return walk, degree
}

func TestClassifyMatchesTheDensePower(t *testing.T) {
	const rows, classes, steps = 120, 19, 3
	x, _ := blobs(2, 60, 60)
	x.SetRow(100, x.RawRowView(0)) // a copy of a known row, and one of an unknown row
	x.SetRow(101, x.RawRowView(1))
	known := make([]string, rows)
	walk, degree := denseWalk(x, 0.5)
	marks := mat.NewDense(rows, classes, nil)
	for row := 0; row < 99; row += 3 {
		known[row] = string(rune('a' + row%classes))
		marks.Set(row, row%classes, 1)
	}
	var power, scores mat.Dense
	power.Pow(walk, steps)
	scores.Mul(&power, marks)
	scores.Apply(func(_, c int, score float64) float64 { return score / floats.Dot(degree, mat.Col(nil, c, marks)) }, &scores)

	m := must(engine.Fit(t.Context(), x, engine.Options{Neighbors: engine.AllNeighbors, Epsilon: 0.5}))
	got := must(analysis.Classify(t.Context(), m, known, steps))
	for row := range rows {
		all := scores.RawRowView(row)
		class, confidence := string(rune('a'+floats.MaxIdx(all))), floats.Max(all)/floats.Sum(all)
		if known[row] != "" || row == 100 {
			class, confidence = known[row%100], 1
		}
		if got.Class[row] != class || !(math.Abs(got.Confidence[row]-confidence) < 1e-12) {
			t.Errorf("row %d is %s at %g, want %s at %g", row, got.Class[row], got.Confidence[row], class, confidence)
		}
	}
	if got.Known != 33 || got.Unreached != 0 || got.Steps != steps || len(got.Classes) != classes {
		t.Errorf("%d known, %d unreached, %d steps, classes %v", got.Known, got.Unreached, got.Steps, got.Classes)
	}
}

func TestLabelsThatArriveLate(t *testing.T) {
	known := make([]string, 1000)
	known[0], known[999] = "A", "B"
	want := slices.Concat(slices.Repeat([]string{"A"}, 500), slices.Repeat([]string{"B"}, 500))
	for _, kernel := range []engine.Kernel{engine.Gaussian, engine.Inverse} {
		m := must(engine.Fit(t.Context(), runs(0, 1000), engine.Options{Neighbors: 3, Kernel: kernel}))
		for _, steps := range []int{analysis.Auto, 1, 499, 2000} {
			if got := must(analysis.Classify(t.Context(), m, known, steps)); !slices.Equal(got.Class, want) {
				t.Errorf("%s, %d steps: B starts at row %d", kernel, steps, slices.Index(got.Class, "B"))
			}
		}
	}
}

func TestClassesStayInTheirPiece(t *testing.T) {
	known := make([]string, 120)
	known[0], known[99] = "A", "B"
	for _, neighbors := range []int{0, 5} { // with a bridge, and without
		m := must(engine.Fit(t.Context(), runs(0, 100, 10_000, 20), engine.Options{Neighbors: neighbors}))
		got := must(analysis.Classify(t.Context(), m, known, analysis.Auto))
		if got.Unreached != 20 || slices.Index(got.Class, "") != 100 || floats.Max(got.Confidence[100:]) != 0 {
			t.Errorf("N = %d: %d unreached in %q", neighbors, got.Unreached, got.Class)
		}
	}
}

func TestDenseClassesAreNotBlurred(t *testing.T) {
	known := make([]string, 300)
	stripe := func(row int) string { return strconv.Itoa(row / 20 % 2) }
	for row := 0; row < len(known); row += 2 {
		known[row] = stripe(row)
	}
	m := must(engine.Fit(t.Context(), runs(0, 300), engine.Options{}))
	for row, class := range must(analysis.Classify(t.Context(), m, known, analysis.Auto)).Class {
		if row%20 < 18 && class != stripe(row) {
			t.Errorf("row %d has class %s", row, class)
		}
	}
}

func TestKnownClasses(t *testing.T) {
	for want, column := range map[string]table.Label{
		"a,,a,NA": {Text: []string{"a", " ", "a ", "NA"}},
		"a,,b":    {Text: []string{"a", "NA", "b"}},
		"1,,1,,2": {Text: []string{"1", "NaN", "1.0", "", "2"}, Values: []float64{1, math.NaN(), 1, math.NaN(), 2}},
	} {
		if got := strings.Join(analysis.KnownClasses(&column), ","); got != want {
			t.Errorf("%q gives %s, want %s", column.Text, got, want)
		}
	}
}

func TestClusterFindsBlobsThatTouch(t *testing.T) {
	for _, c := range []struct {
		radius float64
		sizes  []int
		k      int
	}{
		{2.8, []int{300, 200}, analysis.Auto},
		{5, []int{500, 400, 300, 200, 100}, analysis.Auto},
		{3.5, []int{6000, 5000, 1000}, 3}, // more rows than the starts are tried on
	} {
		x, truth := blobs(c.radius, c.sizes...)
		m := must(engine.Fit(t.Context(), x, engine.Options{}))
		if slices.Max(m.Pieces()) != 0 {
			t.Fatalf("%v: the blobs do not touch", c)
		}
		got, wrong := must(analysis.Cluster(t.Context(), m, c.k)), 0
		for row, cluster := range got.Cluster {
			if cluster != truth[row] {
				wrong++
			}
		}
		if len(got.Sizes) != len(c.sizes) || 100*wrong > len(truth) {
			t.Errorf("%v: sizes %v, with %d rows misplaced; gaps %.2g", c, got.Sizes, wrong, m.Gaps())
		}
	}
}

func TestClusterGivesAsManyAsAsked(t *testing.T) {
	x := runs(0, 5, 0, 5, 2, 1, 1000, 4)
	for _, opt := range []engine.Options{{}, {Neighbors: 3}, {Neighbors: 4, Epsilon: 1}} {
		m := must(engine.Fit(t.Context(), x, opt))
		for k := 1; k <= 9; k++ {
			got := must(analysis.Cluster(t.Context(), m, k))
			if len(got.Sizes) != k || !slices.Equal(got.Cluster[:5], got.Cluster[5:10]) {
				t.Errorf("%+v, %d clusters: %v", opt, k, got.Cluster)
			}
		}
	}
}

// With all components, pseudotime is the distance between rows of Σ_{t≥1} (M^t − 1πᵀ), weighted by 1/π.
func TestPseudotimeMatchesTheSumOverAllTimes(t *testing.T) {
	const rows, root = 40, 7
	x, _ := blobs(1.5, 20, 20)
	walk, pi := denseWalk(x, 1)
	floats.Scale(1/floats.Sum(pi), pi)
	walk.Apply(func(_, j int, chance float64) float64 { return chance - pi[j] }, walk)
	var rest, sum mat.Dense
	rest.Sub(mat.NewDiagDense(rows, slices.Repeat([]float64{1}, rows)), walk)
	if err := sum.Solve(&rest, walk); err != nil {
		t.Fatal(err)
	}
	sum.Apply(func(_, j int, value float64) float64 { return value / math.Sqrt(pi[j]) }, &sum)
	want := make([]float64, rows)
	for row := range want {
		want[row] = floats.Distance(sum.RawRowView(row), sum.RawRowView(root), 2)
	}
	floats.Scale(1/floats.Max(want), want)
	for _, convention := range []engine.Convention{engine.WalkConvention, engine.SymmetricConvention} {
		m := must(engine.Fit(t.Context(), x, engine.Options{
			Neighbors: engine.AllNeighbors, Epsilon: 1, Components: rows - 1, Convention: convention, Time: new(4.0),
		}))
		if got := must(analysis.Pseudotime(t.Context(), m, root)).Time; !floats.EqualApprox(got, want, 1e-6) {
			t.Errorf("%s: got %.4f, want %.4f", convention, got, want)
		}
	}
}

func TestPseudotimeInPieces(t *testing.T) {
	for _, c := range []struct {
		name                             string
		x                                *mat.Dense
		opt                              engine.Options
		root, end, unreached, overBridge int
	}{
		{"unreachable rows", runs(0, 100, 10_000, 20), engine.Options{Neighbors: 5}, 0, 100, 20, 0},
		{"no component on the root's piece", runs(0, 1000, 10_000, 20), engine.Options{Neighbors: 5}, 1000, 1020, 1000, 0},
		{"a bridge", runs(0, 100, 10_000, 20), engine.Options{}, 0, 120, 0, 20},
		{"tiny gaps", runs(0, 10_000), engine.Options{Neighbors: 11, Epsilon: 1}, 0, 10_000, 0, 0},
		{"a lone root", runs(0, 10, 500, 1), engine.Options{Radius: 2}, 10, 11, 10, 0},
	} {
		got := must(analysis.Pseudotime(t.Context(), must(engine.Fit(t.Context(), c.x, c.opt)), c.root))
		times := got.Time[c.root:c.end]
		if got.Unreached != c.unreached || floats.Count(math.IsNaN, got.Time) != c.unreached || got.Bridged != c.overBridge {
			t.Errorf("%s: %d rows unreached and %d over a bridge", c.name, got.Unreached, got.Bridged)
		}
		if times[0] != 0 || len(times) > 1 && floats.Max(times) != 1 {
			t.Errorf("%s: times run from %g to %g", c.name, times[0], floats.Max(times))
		}
		if rho := orderCorrelation(times); len(times) > 1 && !(rho > 0.99) {
			t.Errorf("%s: the rank correlation is %g", c.name, rho)
		}
	}
}

// orderCorrelation is the rank correlation between distinct values and their positions.
func orderCorrelation(values []float64) float64 {
	order, n, squares := make([]int, len(values)), float64(len(values)), 0.0
	floats.Argsort(slices.Clone(values), order)
	for rank, position := range order {
		squares += float64(rank-position) * float64(rank-position)
	}
	return 1 - 6*squares/(n*(n*n-1))
}

func TestFindRow(t *testing.T) {
	m := must(engine.Fit(t.Context(), &table.Table{Matrix: runs(0, 4), Names: []string{"x"}, Places: []int{0, 1, 2, 5}, Labels: []table.Label{
		{Name: "country", Text: []string{"Chad", "Chad", "Peru", "03"}},
		{Name: "code", Text: []string{"TCD", "TCD", "PER", ""}},
		{Name: "unit", Text: []string{"kg", "kg", "kg", "kg"}},
		{Name: "year", Text: []string{"1990", "1991", "2", "1991"}},
	}}, engine.Options{}))
	for text, want := range map[string]int{
		"2": 1, "Peru": 2, "1990": 0, "03": 3, "year=2": 2, "Chad 1991": 1, "Chad": -1, "0": -1, "4": -1, "6": 3, "7": -1, "Mali": -1,
		"Chad TCD 1991": 1, "Peru PER kg": 2, "Chad TCD": -1, "Peru 1991": -1,
	} {
		if got, err := analysis.FindRow(m, text); (err != nil) != (want < 0) || err == nil && got != want {
			t.Errorf("%q: row %d, %v; want %d", text, got, err, want)
		}
	}
}

// analyze runs all three analyses.
func analyze(ctx context.Context, m *engine.Map, classes int) ([]any, []error) {
	rows, _ := m.Dims()
	known := make([]string, rows)
	for class := range classes {
		known[class*(rows/classes)] = strconv.Itoa(class)
	}
	a, errA := analysis.Classify(ctx, m, known, analysis.Auto)
	b, errB := analysis.Cluster(ctx, m, 7)
	c, errC := analysis.Pseudotime(ctx, m, 3)
	return []any{a, b, c}, []error{errA, errB, errC}
}

func TestResultsIgnoreThreadsAndStopWithTheContext(t *testing.T) {
	roll := must(shapes.Generate("roll", 9000, 1))
	one := must(engine.Fit(t.Context(), roll, engine.Options{Resources: engine.Resources{Threads: 1}}))
	many := must(engine.Fit(t.Context(), roll, engine.Options{Resources: engine.Resources{Threads: 5}}))
	want, _ := analyze(t.Context(), one, 11)
	if got, errs := analyze(t.Context(), many, 11); errors.Join(errs...) != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("the results depend on the threads, or %v", errs)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, errs := analyze(ctx, many, 11)
	for i, err := range errs {
		if !errors.Is(err, context.Canceled) {
			t.Errorf("analysis %d: %v", i, err)
		}
	}
}

func TestBadRequestsNameTheFix(t *testing.T) {
	ctx := t.Context()
	m := must(engine.Fit(ctx, runs(0, 30), engine.Options{Components: 1}))
	failure := func(_ any, err error) error { return err }
	for want, err := range map[string]error{
		"2 classes for 30 rows": failure(analysis.Classify(ctx, m, []string{"a", "b"}, 1)),
		"no row has a class":    failure(analysis.Classify(ctx, m, make([]string, 30), 1)),
		"--steps":               failure(analysis.Classify(ctx, m, make([]string, 30), -1)),
		"30 distinct rows":      failure(analysis.Cluster(ctx, m, 31)),
		"--components 4":        failure(analysis.Cluster(ctx, m, 5)),
		"2 --components":        failure(analysis.Cluster(ctx, m, analysis.Auto)),
		"from 0 to 29":          failure(analysis.Pseudotime(ctx, m, 30)),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func BenchmarkAnalyses(b *testing.B) {
	m := must(engine.Fit(b.Context(), must(shapes.Generate("roll", 175_434, 1)), engine.Options{}))
	for _, classes := range []int{2, 100} {
		b.Run("classes="+strconv.Itoa(classes), func(b *testing.B) {
			for b.Loop() {
				analyze(b.Context(), m, classes)
			}
		})
	}
}
