package engine

// These inputs once got a wrong map with no warning.

import (
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/james-bowman/sparse"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/diffmap/diffmap/engine/internal/diagnose"
	"github.com/diffmap/diffmap/engine/internal/kernel"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/engine/prepare"
)

func wantCorrelation(t *testing.T, what string, a, b []float64, least float64) {
	t.Helper()
	if r := math.Abs(stat.Correlation(a, b, nil)); !(r >= least) {
		t.Errorf("%s: the correlation is %.4f, want at least %g", what, r, least)
	}
}

func wantNotice(t *testing.T, m *Map, code notice.Code) *notice.Notice {
	t.Helper()
	n := m.Summary().Notices.Find(code)
	if n == nil {
		t.Fatalf("no notice %q among %q", code, m.Summary().Notices)
	}
	return n
}

// roll returns a Swiss roll of so many turns, sorted by its angle, and that angle.
func roll(rows int, turns float64) (*mat.Dense, []float64) {
	random, angles := seeded(1), make([]float64, rows)
	return tabulate(rows, func(i int) []float64 {
		angles[i] = math.Pi * (1.5 + 2*turns*(float64(i)+random.Float64())/float64(rows))
		return []float64{angles[i] * math.Cos(angles[i]), 21 * random.Float64(), angles[i] * math.Sin(angles[i])}
	}), angles
}

func TestMoreAnswersDoNotSpoilASurvey(t *testing.T) {
	const careful, careless = 60_000, 6000
	random, camps := seeded(1), make([]float64, careful)
	x := tabulate(careful+careless, func(i int) []float64 {
		answers := make([]float64, 5)
		for item := range answers {
			answers[item] = float64(1 + random.IntN(5))
			if i < careful {
				camps[i] = float64(i % 2)
				answers[item] = min(max(math.Round(2+2*camps[i]+0.6*random.NormFloat64()), 1), 5)
			}
		}
		return answers
	})
	wantCorrelation(t, "dc1 and the camps", column(mustFit(t, x, Options{}).Coordinates(), 0)[:careful], camps, 0.98)
}

func TestRowsEqualButForRoundingAreCopies(t *testing.T) {
	distinct := rectangle(100)
	repeated := func(noise float64) *mat.Dense {
		random := seeded(2)
		return tabulate(2000, func(i int) []float64 {
			return []float64{distinct.At(i/20, 0) + noise*random.NormFloat64(), distinct.At(i/20, 1) + noise*random.NormFloat64(), 7 + min(noise, 1e-12)*random.NormFloat64()}
		})
	}
	want := mustFit(t, repeated(0), Options{}).Coordinates()
	for _, noise := range []float64{1e-15, 1e-12, 1e-9, 1e-8, 3e-7} {
		near(t, "coordinates", values(mustFit(t, repeated(noise), Options{}).Coordinates()), values(want), max(1e-5, 100*noise))
	}
	s, err := NewSpace(t.Context(), repeated(1e-9), Options{})
	if err != nil {
		t.Fatal(err)
	}
	if found, err := s.Neighbors(t.Context(), 2); err != nil || !(found.Distances.At(0, 1) > 0) {
		t.Errorf("the lists of neighbours are no longer exact: %v", err)
	}
}

func TestCloseRowsAreNoCopies(t *testing.T) {
	const rows = 400
	random := seeded(1)
	for name, row := range map[string]func(i int) []float64{
		"beside a huge column": func(i int) []float64 { return []float64{float64(i%2) * 1e9, random.Float64(), random.Float64()} },
		"beside a fill value":  func(i int) []float64 { return []float64{max(random.Float64(), float64(i%3/2)*1e20), random.Float64()} },
		"beside fill values in every column": func(int) []float64 {
			row := []float64{0, 0, 0, 0, 0, 0, random.Float64() * 1e-3}
			for j := range 6 {
				row[j] = pick(random, 1e20, random.Float64(), random.Float64())
			}
			return row
		},
		"in far clusters": func(i int) []float64 {
			return []float64{float64(i%3)*1e12 + random.Float64(), float64(i%3)*1e12 + random.Float64()}
		},
	} {
		s, err := NewSpace(t.Context(), tabulate(rows, row), Options{})
		if err != nil || s.Summary().DistinctRows != rows {
			t.Errorf("%s: %d rows are distinct, %v", name, s.Summary().DistinctRows, err)
		}
	}
	const long = 300_000 // Its neighbours are as close as float32 leaves copies.
	s, err := NewSpace(t.Context(), tabulate(long, func(i int) []float64 { return []float64{float64(i)} }), Options{})
	if err != nil || s.Summary().DistinctRows != long {
		t.Errorf("on a line: %d rows are distinct, %v", s.Summary().DistinctRows, err)
	}
}

func TestStrangersDoNotShapeTheMap(t *testing.T) {
	checkStrangers(t, 2000)
	checkStrangers(t, 100)
}

func checkStrangers(t *testing.T, rows int) {
	t.Helper()
	const words, strangers = 200, 7
	x := tabulate(rows+strangers, func(i int) []float64 {
		counts := make([]float64, words+strangers)
		if i >= rows {
			counts[words+i-rows] = 1
			return counts
		}
		for word := range words {
			counts[word] = math.Exp(-math.Pow(float64(word)-float64(i)*words/float64(rows), 2) / 20)
		}
		return counts
	})
	opt := Options{Components: 3, Prepare: prepare.Options{Metric: prepare.Cosine}}
	m := mustFit(t, x, opt)
	near(t, "gaps", m.Gaps(), mustFit(t, x.Slice(0, rows, 0, words), opt).Gaps(), 1e-12)
	if got := wantNotice(t, m, diagnose.Stranded).Rows; !slices.Equal(got, vec.Sequence[int](rows, rows+strangers)) {
		t.Errorf("the rows %v are named", got)
	}
	near(t, "a stranger", m.Coordinates().RawRowView(rows), make([]float64, 3), 0)
	checkPlacement(t, saveAndLoad(t, m), x)
}

func TestOneEnormousCellMakesNoShortcut(t *testing.T) {
	const rows = 6000
	x, _ := roll(rows+1, 1.5)
	want := mustFit(t, x.Slice(0, rows, 0, 3), Options{Components: 1}).Gaps()
	for _, value := range []float64{1e10, 3e10, 1e12, 1e20} {
		x.Set(rows, 1, value)
		m := mustFit(t, x, Options{Components: 1})
		near(t, "the first gap", m.Gaps(), want, 1e-9)
		wantWarning(t, m, "row 6001")
	}
}

func TestAlphaTakesItsEdgesFromEpsilon(t *testing.T) {
	const rows = 1000
	angles := make([]float64, rows)
	x := tabulate(rows, func(i int) []float64 {
		even := 2 * math.Pi * float64(i) / rows
		angles[i] = even + 0.7*math.Sin(even)
		return []float64{math.Cos(angles[i]), math.Sin(angles[i])}
	})
	opt := Options{Epsilon: 0.01, Alpha: 1, Components: 4}
	m := mustFit(t, x, opt)
	rates, err := m.GeneratorEigenvalues()
	if err != nil {
		t.Fatal(err)
	}
	near(t, "the generator's eigenvalues", rates, []float64{1, 1, 4, 4}, 0.05)
	y := m.Coordinates()
	for i := range rows { // The angle between two rows does not depend on how the map is turned.
		if i > rows/20 && i < rows*3/10 {
			got := math.Acos(floats.Dot(y.RawRowView(0)[:2], y.RawRowView(i)[:2]) / floats.Norm(y.RawRowView(0)[:2], 2) / floats.Norm(y.RawRowView(i)[:2], 2))
			near(t, "an angle", []float64{got}, angles[i:i+1], math.Pi/180)
		}
	}
	opt.Neighbors = 15
	_ = wantNotice(t, mustFit(t, x, opt), diagnose.CutGaussian)
}

func TestAlphaSaysWhichEpsilonFits(t *testing.T) {
	x, opt := rectangle(5000), Options{Components: 1, Epsilon: 1, Alpha: 1, Resources: Resources{MaxMemory: 50 << 20}}
	_, err := Fit(t.Context(), x, opt)
	wantError(t, err, "of memory")
	_, advice, _ := strings.Cut(notice.Word(err, notice.CommandLine), "--landmarks ")
	sampled, narrow := opt, opt
	if _, err := fmt.Sscanf(advice, "%d, or use at most about --epsilon %g", &sampled.Landmarks, &narrow.Epsilon); err != nil {
		t.Fatal(err)
	}
	mustFit(t, x, sampled)
	mustFit(t, x, narrow)
}

func TestDistancesWithinARadiusHeedTheMemoryLimit(t *testing.T) {
	d := distanceMatrix(rectangle(600))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := FitDistances(t.Context(), d, Options{Radius: 10, Resources: Resources{MaxMemory: 6 << 20}})
	runtime.ReadMemStats(&after)
	wantError(t, err, "of memory")
	if taken := after.TotalAlloc - before.TotalAlloc; taken > 6<<20 {
		t.Errorf("%d bytes were taken before the refusal", taken)
	}
}

func TestTheGeneratorNeedsNoAlphaToGetTheWholeGaussian(t *testing.T) {
	rates, err := mustFit(t, circle(1000), Options{Epsilon: 0.01, Components: 4}).GeneratorEigenvalues()
	if err != nil {
		t.Fatal(err)
	}
	near(t, "the generator's eigenvalues", rates, []float64{1, 1, 4, 4}, 0.02)
}

func TestRowsMovedByRoundingKeepTheirPlace(t *testing.T) {
	lattice := tabulate(400, func(i int) []float64 { return []float64{float64(i % 40), float64(i / 40)} })
	for _, x := range []*mat.Dense{rectangle(500), lattice, clumps(3, 50)} {
		for _, opt := range []Options{{}, {Kernel: Inverse}, {Neighbors: 10, Epsilon: 1}} {
			m, random := mustFit(t, x, opt), seeded(3)
			var moved mat.Dense
			moved.Apply(func(_, _ int, v float64) float64 { return v + 1e-9*random.NormFloat64() }, x)
			checkPlacement(t, m, &moved)
		}
	}
}

func TestSizesInMessagesAreOfInputRows(t *testing.T) {
	island := tabulate(18, func(i int) []float64 { return []float64{10 + float64(i)/1000, 10} })
	x := stack(stack(rectangle(4000), island), island)
	if text := wantNotice(t, mustFit(t, x, Options{FineOnly: true}), diagnose.Bridged).Text; !strings.Contains(text, "4000, 36") {
		t.Error(text)
	}
}

func distanceMatrix(x *mat.Dense) *mat.Dense {
	rows, _ := x.Dims()
	d := mat.NewDense(rows, rows, nil)
	d.Apply(func(i, j int, _ float64) float64 { return floats.Distance(x.RawRowView(i), x.RawRowView(j), 2) }, d)
	return d
}

// entriesOf returns the entries of d that pass a test, as a sparse matrix.
func entriesOf(d *mat.Dense, keep func(i, j int) bool) *sparse.CSR {
	rows, _ := d.Dims()
	kept := sparse.NewDOK(rows, rows)
	for i := range rows {
		for j, value := range d.RawRowView(i) {
			if i != j && keep(i, j) {
				kept.Set(i, j, value)
			}
		}
	}
	return kept.ToCSR()
}

func TestDistancesGiveTheMapOfTheirPoints(t *testing.T) {
	withCopies := stack(rectangle(120), rectangle(20))
	for name, x := range map[string]*mat.Dense{"one piece": rectangle(120), "bridged": clumps(3, 40), "copies": withCopies} {
		d := distanceMatrix(x)
		forms := []mat.Matrix{d}
		if x != withCopies {
			forms = append(forms, entriesOf(d, func(i, j int) bool { return i < j }))
		}
		for _, opt := range []Options{{}, {Neighbors: 30, Epsilon: 0.3}, {Radius: 0.7}, {Bandwidth: NearestBandwidth, Neighbors: 20}, {Kernel: Inverse}, {Epsilon: 0.2, Alpha: 1}, {Share: 0.1}} {
			want := mustFit(t, x, opt)
			for _, form := range forms {
				m, err := FitDistances(t.Context(), form, opt)
				if err != nil {
					t.Fatal(name, err)
				}
				near(t, name, saveAndLoad(t, m).Gaps(), want.Gaps(), 1e-9)
			}
		}
	}
}

func TestRoundingInDistancesIsNoFault(t *testing.T) {
	distinct, random := rectangle(40), seeded(3)
	x := tabulate(200, func(i int) []float64 { return distinct.RawRowView(i % 40) })
	d := distanceMatrix(x)
	d.Apply(func(_, _ int, distance float64) float64 { return distance + 1e-9*random.NormFloat64() }, d)
	m, err := FitDistances(t.Context(), d, Options{})
	if err != nil {
		t.Fatal(err)
	}
	near(t, "gaps", m.Gaps(), mustFit(t, x, Options{}).Gaps(), 1e-6)
}

func TestRowsWithoutEntriesDoNotShapeTheMap(t *testing.T) {
	const rows, loners = 300, 3
	d := distanceMatrix(rectangle(rows + loners))
	var affinity mat.Dense
	affinity.Apply(func(_, _ int, distance float64) float64 { return math.Exp(-distance * distance / 0.1) }, d)
	for name, fit := range map[string]func(size int) (*Map, error){
		"distances": func(size int) (*Map, error) {
			// Two of the last rows know only each other.
			known := entriesOf(mat.DenseCopyOf(d.Slice(0, size, 0, size)), func(i, j int) bool { return max(i, j) < rows && d.At(i, j) < 0.5 || min(i, j) > rows })
			return FitDistances(t.Context(), known, Options{})
		},
		"graph": func(size int) (*Map, error) {
			return FitGraph(t.Context(), entriesOf(mat.DenseCopyOf(affinity.Slice(0, size, 0, size)), func(i, j int) bool { return max(i, j) < rows }), Options{})
		},
	} {
		want, errWithout := fit(rows)
		m, err := fit(rows + loners)
		if err := errors.Join(errWithout, err); err != nil {
			t.Fatal(name, err)
		}
		near(t, name, saveAndLoad(t, m).Gaps(), want.Gaps(), 1e-9)
		if got := wantNotice(t, m, diagnose.Stranded).Rows; !slices.Equal(got, vec.Sequence[int](rows, rows+loners)) {
			t.Errorf("%s: the rows %v are named", name, got)
		}
	}
}

func TestBadDistances(t *testing.T) {
	for want, d := range map[string]mat.Matrix{
		"square":        rectangle(5),
		"not negative":  mat.NewDense(2, 2, []float64{0, -1, -1, 0}),
		"from itself":   mat.NewDense(2, 2, []float64{1, 0.5, 0.5, 1}),
		"not symmetric": mat.NewDense(2, 2, []float64{0, 1, 2, 0}),
		"no finite":     mat.NewDense(2, 2, []float64{0, math.Inf(1), math.Inf(1), 0}),
		"above 0":       sparse.NewDOK(3, 3).ToCSR(),
	} {
		_, err := FitDistances(t.Context(), d, Options{})
		wantError(t, err, want)
	}
}

func TestDistancesAreRefusedAsAffinities(t *testing.T) {
	for _, x := range []*mat.Dense{rectangle(60), clumps(2, 20), rectangle(8)} {
		d := distanceMatrix(x)
		for refused, weights := range map[bool][]func(d float64) float64{
			true:  {func(d float64) float64 { return d }, func(d float64) float64 { return d * d }},
			false: {func(float64) float64 { return 1 }, func(d float64) float64 { return 1 / (1 + d) }, func(d float64) float64 { return 2 - d/2000 }},
		} {
			for _, weight := range weights {
				var k mat.Dense
				k.Apply(func(_, _ int, d float64) float64 { return weight(d) }, d)
				_, err := FitGraph(t.Context(), entriesOf(&k, func(int, int) bool { return true }), Options{Components: 2})
				if n, _ := errors.AsType[*notice.Notice](err); refused != (n != nil && n.Code == kernel.LooksLikeDistances) {
					t.Errorf("weight(1) = %g: got %v", weight(1), err)
				}
			}
		}
	}
}

func TestASpaceRefusesAnotherPreparation(t *testing.T) {
	standard := Options{Prepare: prepare.Options{Scale: prepare.Standard}}
	s, err := NewSpace(t.Context(), rectangle(50), standard)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := s.Fit(t.Context(), standard); err != nil {
		t.Error(err)
	}
	_, err = s.Fit(t.Context(), Options{Prepare: prepare.Options{Scale: prepare.MinMax}})
	wantError(t, err, "another preparation")
}
