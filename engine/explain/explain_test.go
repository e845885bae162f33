package explain

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/diffmap/diffmap/engine"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/prepare"
	"github.com/diffmap/diffmap/engine/shapes"
	"github.com/diffmap/diffmap/engine/table"
	"github.com/diffmap/diffmap/internal/radix"
	"github.com/diffmap/diffmap/knn/points"
)

// tableOf has the features v0, v1, … with the values that cell gives for each row.
func tableOf(rows, columns int, cell func(row []float64, random *rand.Rand)) *table.Table {
	x, random := mat.NewDense(rows, columns, nil), rand.New(rand.NewPCG(3, 4))
	t := &table.Table{Matrix: x}
	for j := range columns {
		t.Names = append(t.Names, "v"+strconv.Itoa(j))
	}
	for i := range rows {
		row := x.RawRowView(i)
		for j := range row {
			row[j] = random.NormFloat64()
		}
		cell(row, random)
	}
	return t
}

func noise([]float64, *rand.Rand) {}

func explainTable(t *testing.T, x mat.Matrix, opt engine.Options) (*engine.Map, *Result) {
	t.Helper()
	m := must(engine.Fit(t.Context(), x, opt))
	return m, must(Explain(t.Context(), m, Options{Top: 100}))
}

func ranksByCounting(values []float64) []float64 {
	ranks := make([]float64, len(values))
	for i, x := range values {
		for _, y := range values {
			if y < x {
				ranks[i]++
			} else if y == x {
				ranks[i] += 0.5
			}
		}
	}
	return ranks
}

func TestRanksMatchCounting(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for name, draw := range map[string]func() float64{
		"normal":    random.NormFloat64,
		"ties":      func() float64 { return math.Round(random.NormFloat64()) }, // with −0
		"last bits": func() float64 { return -1e9 - float64(random.IntN(500))*1e-6 },
		"all sizes": func() float64 { return math.Ldexp(random.NormFloat64(), random.IntN(2000)-1000) },
	} {
		for _, n := range []int{20, 256, 1000} {
			values, got := make([]float64, n), make([]float64, n)
			for i := range values {
				values[i] = draw()
			}
			rank(got, values, slices.Repeat([]float64{1}, n), new(radix.Sorter))
			if !slices.Equal(got, ranksByCounting(values)) {
				t.Errorf("%s, %d values: the ranks differ", name, n)
			}
		}
	}
}

func TestCorrelationsMatchDefinitions(t *testing.T) {
	x := tableOf(400, 21, func(row []float64, random *rand.Rand) {
		row[0], row[1], row[2], row[20] = 1+random.Float64(), math.Round(row[1]), math.Exp(row[2]), 0
	})
	patchy := must(x.Column("v3"))
	for i := 0; i < len(patchy); i += 3 {
		patchy[i] = math.NaN()
	}
	x.Labels = []table.Label{table.NumericLabel("patchy", patchy), table.NumericLabel("empty", slices.Repeat([]float64{math.NaN()}, 400))}
	for _, p := range []prepare.Options{{Per: "v0"}, {Per: "v0", PCA: 4, Scale: prepare.Standard}, {Per: "v0", Metric: prepare.Cosine}} {
		m, r := explainTable(t, x, engine.Options{Prepare: p, Components: 3, Convention: engine.SymmetricConvention})
		for k, c := range r.Components {
			if len(c.Variables) != 21 { // all but the constant feature and the empty label
				t.Fatalf("%s has %d variables", c.Name, len(c.Variables))
			}
			component := mat.Col(nil, k+1, m.Coordinates())
			if c.Lowest[0].Row != floats.MinIdx(component) || c.Highest[0].Value != floats.Max(component) {
				t.Errorf("%s has the extremes %v and %v", c.Name, c.Lowest[0], c.Highest[0])
			}
			for _, v := range c.Variables {
				name, divided := strings.CutSuffix(v.Name, " per v0")
				values := must(x.Column(name))
				if divided {
					floats.Div(values, must(x.Column("v0")))
				}
				a, b := vec.Pick(values, present(values)), vec.Pick(component, present(values))
				got, want := []float64{v.Pearson, v.Spearman}, []float64{stat.Correlation(a, b, nil), stat.Correlation(ranksByCounting(a), ranksByCounting(b), nil)}
				got = append(got, v.R2, v.RankR2)
				want = append(want, want[0]*want[0], math.Pow(stat.Correlation(ranksByCounting(a), b, nil), 2))
				if !floats.EqualApprox(got, want, 1e-12) || v.Label != (v.Name == "v0" || v.Name == "patchy") {
					t.Errorf("%+v, %s: got %+v, want %v", p, c.Name, v, want)
				}
			}
		}
	}
}

func TestCompareGivesStandardizedDifferences(t *testing.T) {
	x := tableOf(300, 4, func(row []float64, _ *rand.Rand) { row[0], row[3] = 3*row[0], 0.1 })
	m := must(engine.Fit(t.Context(), x, engine.Options{Convention: engine.SymmetricConvention}))
	c := must(Compare(t.Context(), m, []string{"DC1<0", "v1>0"}, []string{"v2<0"}))
	inside, outside := make([]float64, 300), make([]float64, 300)
	for i, dc1 := range mat.Col(nil, 1, m.Coordinates()) {
		if dc1 < 0 && x.At(i, 1) > 0 {
			inside[i] = 1
		} else if x.At(i, 2) < 0 {
			outside[i] = 1
		}
	}
	if c.GroupRows != int(floats.Sum(inside)) || c.AgainstRows != int(floats.Sum(outside)) || len(c.Differences) != 3 {
		t.Fatalf("got %+v", c)
	}
	for i, d := range c.Differences {
		values := must(x.Column(d.Name))
		want := (stat.Mean(values, inside) - stat.Mean(values, outside)) / stat.PopStdDev(values, nil)
		if math.Abs(d.Difference-want) > 1e-12 || i > 0 && math.Abs(want) > math.Abs(c.Differences[i-1].Difference) {
			t.Errorf("place %d has %+v, want %g", i, d, want)
		}
	}
}

func TestWhatShapesTheDistances(t *testing.T) {
	_, plain := explainTable(t, tableOf(500, 6, noise), engine.Options{})
	if d := plain.Distances; d.Dominated || len(d.Discrete)+len(d.Copies) > 0 {
		t.Errorf("noise gives %+v", d)
	}
	x := tableOf(500, 6, func(row []float64, random *rand.Rand) {
		row[0], row[1] = 5*row[0], 3*float64(random.IntN(2))
		row[2] = 0.01 * float64(random.IntN(2)) // discrete, but too narrow to matter
		row[4], row[5] = row[3]+0.1*row[4], -row[3]+0.1*row[5]
	})
	_, r := explainTable(t, x, engine.Options{})
	d, total := r.Distances, 0.0
	for j := range 6 {
		total += stat.PopVariance(mat.Col(nil, j, x), nil)
	}
	if want := stat.PopVariance(mat.Col(nil, 0, x), nil) / total; !d.Dominated || d.Heaviest[0].Name != "v0" || math.Abs(d.Heaviest[0].Share-want) > 1e-12 {
		t.Errorf("v0 has the share %g, but got %+v", want, d)
	}
	if len(d.Discrete) != 1 || d.Discrete[0].Name != "v1" || d.Discrete[0].Gap != 3 || d.Discrete[0].Coverage != 1 {
		t.Errorf("discrete: %+v", d.Discrete)
	}
	if len(d.Copies) != 1 || !slices.Equal(d.Copies[0].Names, []string{"v3", "v4", "v5"}) {
		t.Errorf("copies: %+v", d.Copies)
	}
	for _, want := range []string{"v0 makes up", "v1 is discrete", "v3, v4 and v5 are near-copies", "dc1 follows v1", "dc2 is close to the principal component pc1"} {
		if !strings.Contains(strings.Join(r.Findings, "\n"), want) {
			t.Errorf("no finding says %q: %q", want, r.Findings)
		}
	}
}

func TestWideKernelAgreesWithPCA(t *testing.T) {
	x := tableOf(200, 3, func(row []float64, _ *rand.Rand) { row[0], row[1] = 3*row[0], 2*row[1] })
	_, r := explainTable(t, x, engine.Options{Neighbors: engine.AllNeighbors, Epsilon: 1e5, Components: 3})
	for k, a := range r.PCA.Agreements {
		if a.Closest != "pc"+strconv.Itoa(k+1) || math.Abs(a.Pearson) < 0.9999 || a.Linear < 0.9999 {
			t.Errorf("dc%d: %+v", k+1, a)
		}
	}
}

func TestPCAIsTurnedAsTheMapIs(t *testing.T) {
	for _, sign := range []float64{1, -1} {
		x := tableOf(200, 3, func(row []float64, _ *rand.Rand) { row[0], row[1] = 3*row[0], 2*row[1] })
		guide := make([]float64, 200)
		for i := range guide {
			guide[i] = sign * (x.At(i, 0) + x.At(i, 1) + 5)
		}
		guide[7] = math.NaN()
		x.Labels = []table.Label{table.NumericLabel("guide", guide)}
		_, r := explainTable(t, x, engine.Options{Neighbors: engine.AllNeighbors, Epsilon: 1e5, Components: 2, Orient: "guide"})
		for k, a := range r.PCA.Agreements {
			if a.Pearson < 0.99 || sign*stat.Correlation(mat.Col(nil, k, r.PCA.Scores), mat.Col(nil, k, x), nil) < 0.9 {
				t.Errorf("sign %g, dc%d: %+v", sign, k+1, a)
			}
		}
	}
}

func TestLandmarkMapIsExplainedAsTheExactOneIs(t *testing.T) {
	x := tableOf(3000, 3, func(row []float64, random *rand.Rand) { row[0] = 12 * random.Float64() })
	var results []*Result
	for _, landmarks := range []int{engine.AllLandmarks, 1000} {
		m := must(engine.Fit(t.Context(), x, engine.Options{Share: 0.02, Landmarks: landmarks, Components: 2}))
		r := must(Explain(t.Context(), m, Options{Clusters: 2, Resample: 1}))
		c := r.Components[0]
		if c.Variables[0].Name != "v0" || c.Variables[0].R2 < 0.9 || c.Recurrence.Alone < 0.98 || r.Components[1].New {
			t.Errorf("%d landmarks: %+v", m.Landmarks(), r.Components)
		}
		results = append(results, r)
	}
	if exact, estimate := results[0].Distances.EdgeLength, results[1].Distances.EdgeLength; math.Abs(estimate/exact-1) > 0.15 {
		t.Errorf("edges are %g long, but %g with landmarks", exact, estimate)
	}
}

func TestVariablesAreAsUsedAndDescribed(t *testing.T) {
	x := tableOf(300, 3, func(row []float64, random *rand.Rand) {
		row[0] = 1 + 9*random.Float64()
		row[1], row[2] = row[0]*(20+10*random.Float64()), row[0]*random.Float64()
		if random.IntN(20) == 0 {
			row[2] = math.NaN()
		}
	})
	x.Names, x.Fill = []string{"people", "b17", "cars"}, "mean"
	x.Descriptions = map[string]string{"b17": "Beds"}
	m := must(engine.Fit(t.Context(), x, engine.Options{Prepare: prepare.Options{Per: "people", Scale: prepare.None}}))
	r := must(Explain(t.Context(), m, Options{Group: []string{"cars>3"}, Clusters: 2}))
	if !strings.HasPrefix(r.Findings[0], "dc1 follows b17 per people “Beds") || len(r.Comparison.Differences) != 3 {
		t.Errorf("%q, %+v", r.Findings, r.Comparison)
	}
	must(json.Marshal(r))
}

func TestOddMapsGiveValidJSON(t *testing.T) {
	column := func(values ...float64) mat.Matrix { return mat.NewDense(len(values), 1, values) }
	scaled := func(unit float64) mat.Matrix {
		return tableOf(50, 3, func(row []float64, _ *rand.Rand) { floats.Scale(unit, row) })
	}
	for name, c := range map[string]struct {
		x   mat.Matrix
		opt engine.Options
	}{
		"two rows":       {column(0, 1), engine.Options{}},
		"three rows":     {column(0, 1, 3), engine.Options{}},
		"copies":         {column(0, 0, 0, 0, 1, 1), engine.Options{Epsilon: 1, Components: 5}},
		"null":           {column(0, 1, 2, 3), engine.Options{Kernel: engine.Binary, Neighbors: engine.AllNeighbors}},
		"no edges":       {column(0, 1, 2, 3), engine.Options{Radius: 0.5}},
		"underflow":      {scaled(1), engine.Options{Time: new(1e6)}},
		"tiny units":     {scaled(1e-100), engine.Options{}},
		"huge units":     {scaled(1e200), engine.Options{Prepare: prepare.Options{Scale: prepare.Standard}}},
		"directed":       {scaled(1), engine.Options{Directed: "v0", Epsilon: 2}},
		"bytes":          {must(points.New(4, 2, []uint8{0, 9, 1, 9, 5, 9, 7, 9})), engine.Options{}},
		"90,000 columns": {must(shapes.Generate("clock", 12, 1)), engine.Options{}},
	} {
		t.Run(name, func(t *testing.T) {
			_, r := explainTable(t, c.x, c.opt)
			if _, err := json.Marshal(r); err != nil || len(r.PCA.Agreements) != len(r.Components) {
				t.Errorf("%v in %+v", err, r)
			}
		})
	}
}

func TestContrastsFollowOnlyThePieces(t *testing.T) {
	x := tableOf(300, 3, func(row []float64, random *rand.Rand) { row[0] = 100 * float64(random.IntN(2)) })
	_, r := explainTable(t, x, engine.Options{Neighbors: 10})
	if v := r.Components[0].Variables[0]; v.Name != "v0" || math.Abs(v.Spearman) < 1-1e-12 {
		t.Errorf("dc1 follows %+v", v)
	}
	if !slices.Contains(r.Findings, "dc1 only tells pieces of the graph apart.") {
		t.Errorf("the findings are %q", r.Findings)
	}
}

func TestSameBytesAtAnyThreadCount(t *testing.T) {
	var texts []string
	for _, threads := range []int{1, 5} {
		_, r := explainTable(t, tableOf(600, 40, noise), engine.Options{Resources: engine.Resources{Threads: threads}})
		texts = append(texts, string(must(json.Marshal(r))))
	}
	if texts[0] != texts[1] {
		t.Error("the results differ")
	}
}

func TestExplainStopsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Explain(ctx, fitShape(t, "curve", 0, engine.Options{}), Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
