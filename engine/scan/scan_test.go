package scan

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/diffmap/diffmap/engine"
	"github.com/diffmap/diffmap/engine/prepare"
	"github.com/diffmap/diffmap/engine/shapes"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestRecommendationUnrollsTheRoll(t *testing.T) {
	roll := must(shapes.Generate("roll", 2000, 1))
	opt := engine.Options{Prepare: prepare.Options{Scale: prepare.Standard}}
	r := must(Scan(t.Context(), roll, Options{Map: opt}))
	m := must(engine.Fit(t.Context(), roll, r.Settings[r.Recommendation.Setting].Apply(opt)))
	if c := stat.Correlation(mat.Col(nil, 0, m.Coordinates()), must(roll.Column("true_length")), nil); math.Abs(c) < 0.98 {
		t.Errorf("with %s, dc1 correlates %.3f with the length", r.Recommendation.Options, c)
	}
	if widest := r.Settings[len(r.Settings)-1]; widest.Linear < 0.9 {
		t.Errorf("%s should be close to PCA, but is %.2f linear", widest.Name(), widest.Linear)
	}
	if math.Abs(r.Dimension-2) > 0.4 {
		t.Errorf("a sheet has the dimension %.2f", r.Dimension)
	}
}

func TestPiecesAreNamedAsClusters(t *testing.T) {
	r := must(Scan(t.Context(), must(shapes.Generate("rings", 0, 1)), Options{Epsilons: []float64{0}}))
	if first := r.Settings[0]; first.Verdict != Pieces || first.Pieces != 3 || !strings.Contains(r.Recommendation.Reason, "clusters") {
		t.Errorf("recommends %+v", r.Recommendation)
	}
}

func TestScanRecommendsTheAutomaticN(t *testing.T) {
	dots := mat.NewDense(600, 6, nil)
	dots.Apply(func(i, j int, _ float64) float64 {
		if j < 2 {
			return float64(2 * (i >> j % 2))
		}
		return 1.2 * math.Sin(float64(i*i*(j/2)))
	}, dots)
	for _, x := range []mat.Matrix{dots, normal(500, 2), must(shapes.Generate("roll", 1200, 1))} {
		r := must(Scan(t.Context(), x, Options{Epsilons: []float64{0}}))
		if got, want := r.Settings[r.Recommendation.Setting].Neighbors, must(engine.Fit(t.Context(), x, engine.Options{})).Summary().Neighbors; got != want {
			t.Errorf("the scan recommends N = %d, and a fit takes %d", got, want)
		}
	}
}

func TestUnderAlphaTheRecommendationGivesRates(t *testing.T) {
	circle := mat.NewDense(1000, 2, nil)
	circle.Apply(func(i, j int, _ float64) float64 { return math.Cos(2*math.Pi*float64(i)/1000 + math.Pi/2*float64(j)) }, circle)
	for _, epsilons := range [][]float64{nil, {1e-6, 0.01, 5}} {
		opt := Options{Map: engine.Options{Alpha: 1}, Epsilons: epsilons}
		r := must(Scan(t.Context(), circle, opt))
		m := must(engine.Fit(t.Context(), circle, r.Settings[r.Recommendation.Setting].Apply(opt.Map)))
		if rates, err := m.GeneratorEigenvalues(); err != nil || math.Abs(rates[0]-1) > 0.05 {
			t.Errorf("%s gives the rates %v, %v; on the unit circle the first is 1", r.Recommendation.Options, rates, err)
		}
	}
}

func TestSmallEpsilonCutsAnOutlierOff(t *testing.T) {
	x := normal(400, 2)
	x.SetRow(0, []float64{8, 0})
	r := must(Scan(t.Context(), x, Options{Map: engine.Options{Neighbors: 15}, Epsilons: []float64{50, 0.5, 0, 50}}))
	var verdicts []Verdict
	for _, s := range r.Settings {
		verdicts = append(verdicts, s.Verdict)
	}
	if !slices.Equal(verdicts, []Verdict{Sound, Broken, Sound}) || r.Recommendation.Options != "--neighbors 15" {
		t.Errorf("got %v and %+v", verdicts, r.Recommendation)
	}
}

func normal(rows, columns int) *mat.Dense {
	x, random := mat.NewDense(rows, columns, nil), rand.New(rand.NewPCG(1, 2))
	x.Apply(func(int, int, float64) float64 { return random.NormFloat64() }, x)
	return x
}

func TestChangeAllowsForRotation(t *testing.T) {
	x := normal(5000, 6)
	var turned mat.Dense
	turned.Mul(x.Slice(0, 5000, 0, 3), mat.NewDense(3, 3, []float64{0.6, -8, 0, 0.8, 6, 0, 0, 0, -1}))
	a := Outcome{leading: leadingColumns(x, 0)}
	for name, c := range map[string]struct {
		b          [][]float64
		want, room float64
	}{
		"turned":     {leadingColumns(&turned, 0), 0, 1e-12},
		"one of two": {[][]float64{mat.Col(nil, 0, x), mat.Col(nil, 4, x), mat.Col(nil, 5, x)}, 0.5, 0.01},
		"unrelated":  {leadingColumns(x, 3), 1, 0.01},
	} {
		if got := change(a, Outcome{leading: c.b}); !(math.Abs(got-c.want) <= c.room) {
			t.Errorf("%s: the change is %g, want %g", name, got, c.want)
		}
	}
}

func TestOneSearchAndNoGraphTwice(t *testing.T) {
	searches := 0
	count := func(stage engine.Stage, done, total int64) {
		if stage == engine.StageNeighbors && done == total {
			searches++
		}
	}
	r := must(Scan(t.Context(), normal(50, 3), Options{Neighbors: []int{60, 8, 15, 50}, Map: engine.Options{Resources: engine.Resources{Progress: count}}}))
	var local []int
	for _, s := range r.Settings {
		if s.Epsilon == 0 {
			local = append(local, s.Neighbors)
		}
	}
	if searches != 1 || !slices.Equal(local, []int{8, 15, 50}) {
		t.Errorf("%d searches for N = %v", searches, local)
	}
}

func TestWithoutMatchesAFitOfTheOtherColumns(t *testing.T) {
	roll := must(shapes.Generate("roll", 1000, 1))
	opt := engine.Options{Neighbors: 10, Bandwidth: engine.LocalBandwidth, Components: 3}
	opt.Prepare.Weights = map[string]float64{"*": 2}
	r := must(Scan(t.Context(), roll, Options{Map: opt, Without: []string{"y", "z"}}))
	for _, o := range r.Without {
		want := must(engine.Fit(t.Context(), must(roll.Without(o.Column)), opt)).Gaps()
		if !floats.EqualApprox(o.Gaps, want, 1e-9) {
			t.Errorf("without %s the gaps are %v, want %v", o.Column, o.Gaps, want)
		}
	}
	if len(r.Without) != 2 || r.Without[1].Change < 0.2 {
		t.Errorf("the roll hardly changes without z: %+v", r.Without)
	}
}

func TestOddScansGiveValidJSON(t *testing.T) {
	column := func(values ...float64) mat.Matrix { return mat.NewDense(len(values), 1, values) }
	for name, c := range map[string]struct {
		x   mat.Matrix
		opt engine.Options
	}{
		"two rows":  {column(0, 1), engine.Options{}},
		"copies":    {column(0, 0, 0, 1, 1, 5), engine.Options{}},
		"binary":    {normal(40, 2), engine.Options{Kernel: engine.Binary}},
		"radius":    {normal(40, 2), engine.Options{Radius: 2}},
		"no edges":  {normal(40, 2), engine.Options{Radius: 1e-9, Kernel: engine.Binary}},
		"nearest":   {normal(40, 2), engine.Options{Bandwidth: engine.NearestBandwidth}},
		"directed":  {normal(40, 3), engine.Options{Directed: "1"}},
		"symmetric": {normal(40, 2), engine.Options{Convention: engine.SymmetricConvention, Components: 1}},
		"underflow": {normal(40, 2), engine.Options{Time: new(1e6)}},
	} {
		t.Run(name, func(t *testing.T) {
			r := must(Scan(t.Context(), c.x, Options{Map: c.opt, Without: []string{"1"}}))
			if _, err := json.Marshal(r); err != nil || r.Recommendation.Options == "" {
				t.Errorf("%v in %+v", err, r)
			}
			if rows, _ := r.Settings[r.Recommendation.Setting].Sample.Dims(); rows != r.Rows {
				t.Errorf("the sample has %d of %d rows", rows, r.Rows)
			}
		})
	}
}

func TestScanStopsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	stop := func(stage engine.Stage, _, _ int64) {
		if stage == engine.StageEigen {
			cancel()
		}
	}
	_, err := Scan(ctx, normal(2000, 3), Options{Map: engine.Options{Resources: engine.Resources{Progress: stop}}})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestScanAndFitGiveOneVerdict(t *testing.T) {
	random, x := rand.New(rand.NewPCG(1, 1)), mat.NewDense(12_100, 2, nil)
	for i := range 12_100 {
		switch {
		case i >= 12_000:
			x.SetRow(i, []float64{50 + random.Float64(), random.Float64()})
		case i < 300:
			x.SetRow(i, []float64{random.Float64(), random.Float64()})
		default:
			x.SetRow(i, x.RawRowView(i%300))
		}
	}
	m, err := engine.Fit(t.Context(), x, engine.Options{})
	if err != nil {
		t.Fatal(err)
	}
	r, err := Scan(t.Context(), x, Options{Neighbors: []int{m.Summary().Neighbors}, Epsilons: []float64{0}})
	if err != nil {
		t.Fatal(err)
	}
	if verdict, _ := m.Verdict(); verdict != Pieces || r.Settings[0].Verdict != Pieces {
		t.Errorf("the fit is %s, and the scan %s", verdict, r.Settings[0].Verdict)
	}
}

func TestAShareOfTheRowsIsASetting(t *testing.T) {
	random, x := rand.New(rand.NewPCG(1, 1)), mat.NewDense(1000, 2, nil)
	x.Apply(func(_, j int, _ float64) float64 { return float64(1+2*j) * random.Float64() }, x)
	r, err := Scan(t.Context(), x, Options{Shares: []float64{0.025}, Epsilons: []float64{0}})
	if err != nil {
		t.Fatal(err)
	}
	if r.Settings[0].Neighbors != 25 || r.Recommendation.Options != "--neighbors 2.5%" || !strings.Contains(r.Recommendation.Reason, "ε is local") {
		t.Errorf("N = %d, and %+v", r.Settings[0].Neighbors, r.Recommendation)
	}
}
