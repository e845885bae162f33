package engine_test

import (
	"math"
	"slices"
	"sort"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/diffmap/diffmap/engine"
	"github.com/diffmap/diffmap/engine/analysis"
	"github.com/diffmap/diffmap/engine/prepare"
	"github.com/diffmap/diffmap/engine/shapes"
	"github.com/diffmap/diffmap/engine/table"
)

// These tests reproduce the published results of the method on generated data.

// allPairs fits a map with a global ε and no limit on the neighbours.
func allPairs(t *testing.T, x mat.Matrix, epsilon float64, opt engine.Options) *engine.Map {
	t.Helper()
	opt.Neighbors, opt.Epsilon = engine.AllNeighbors, epsilon
	return fitted(t, x, opt)
}

func fitted(t *testing.T, x mat.Matrix, opt engine.Options) *engine.Map {
	t.Helper()
	m, err := engine.Fit(t.Context(), x, opt)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// shape returns a generated table, and its first true parameter.
func shape(t *testing.T, kind string, rows int) (*table.Table, []float64) {
	t.Helper()
	data, err := shapes.Generate(kind, rows, 1)
	if err != nil {
		t.Fatal(err)
	}
	return data, data.Labels[0].Values
}

func dc(m *engine.Map, k int) []float64 { return mat.Col(nil, k-1, m.Coordinates()) }

// agreement is the size of the correlation.
func agreement(x, y []float64) float64 { return math.Abs(stat.Correlation(x, y, nil)) }

// rankAgreement is the size of the rank correlation.
func rankAgreement(x, y []float64) float64 {
	ranks := func(values []float64) []float64 {
		sorted, result := slices.Sorted(slices.Values(values)), make([]float64, len(values))
		for i, value := range values {
			result[i] = float64(sort.SearchFloat64s(sorted, value) + sort.SearchFloat64s(sorted, math.Nextafter(value, math.Inf(1))))
		}
		return result
	}
	return agreement(ranks(x), ranks(y))
}

func checkRates(t *testing.T, x mat.Matrix, epsilon, alpha, tolerance float64, want ...float64) {
	t.Helper()
	got, err := allPairs(t, x, epsilon, engine.Options{Alpha: alpha, Components: len(want)}).GeneratorEigenvalues()
	if err != nil || !floats.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a/b-1) <= tolerance }) {
		t.Errorf("α = %g: the generator has %.4f, want %g; %v", alpha, got, want, err)
	}
}

func TestAlphaOneRemovesTheDensity(t *testing.T) {
	x := mat.NewDense(2000, 2, nil)
	for i := range 2000 {
		u := 2 * math.Pi * float64(i) / 2000
		sin, cos := math.Sincos(u + 0.6*math.Sin(u))
		x.SetRow(i, []float64{cos, sin})
	}
	checkRates(t, x, 0.002, 1, 0.005, 1, 1, 4, 4, 9, 9)
	checkRates(t, x, 0.002, 0, 0.007, 0.78, 1.56) // known to two decimals
}

// In the potential x²/2 the Fokker–Planck operator has the eigenvalues 1, 2, 3, …, and α = 0
// doubles the potential.
func TestAlphaHalfGivesFokkerPlanck(t *testing.T) {
	x := mat.NewDense(4000, 1, nil)
	for i := range 4000 {
		x.Set(i, 0, distuv.UnitNormal.Quantile((float64(i)+0.5)/4000))
	}
	checkRates(t, x, 0.05, 0.5, 0.005, 1.02, 2.03, 3.05)
	checkRates(t, x, 0.05, 0, 0.05, 2, 4, 6)
}

func TestLangevinWellsAreTheSlowestMode(t *testing.T) {
	sample, well := shape(t, "langevin", 1000)
	if r := agreement(dc(allPairs(t, sample, 0.1, engine.Options{Alpha: 0.5, Components: 1}), 1), well); !(r > 0.98) {
		t.Errorf("dc1 correlates %g with the well", r)
	}
}

func TestDirectedDiffusionFollowsLevelSets(t *testing.T) {
	const side = 55
	x, field := mat.NewDense(side*side, 2, nil), make([]float64, side*side)
	for i := range field {
		a, b := float64(i/side-side/2)/(side/2), float64(i%side-side/2)/(side/2)
		x.SetRow(i, []float64{a, b})
		field[i] = a*a + b*b
	}
	grid := &table.Table{Matrix: x, Names: []string{"x", "y"}, Labels: []table.Label{table.NumericLabel("F", field)}}
	directed := rankAgreement(dc(allPairs(t, grid, 0.05, engine.Options{Directed: "F", Components: 1}), 1), field)
	plain := rankAgreement(dc(allPairs(t, grid, 0.05, engine.Options{Components: 1}), 1), field)
	if !(directed > 0.99 && plain < 0.01) {
		t.Errorf("dc1 follows F at %g when directed, and at %g when not", directed, plain)
	}
}

func TestOpenCurvesGiveCosines(t *testing.T) {
	for _, kind := range []string{"curve", "helix"} {
		curve, length := shape(t, kind, 0)
		m, end := fitted(t, curve, engine.Options{}), floats.Max(length)
		for k := 1; k <= 4; k++ {
			cosine := make([]float64, len(length))
			for i, s := range length {
				cosine[i] = math.Cos(float64(k) * math.Pi * s / end)
			}
			if r := agreement(dc(m, k), cosine); !(r > 0.999) {
				t.Errorf("%s: dc%d correlates %g with its cosine", kind, k, r)
			}
		}
	}
}

func TestAClosedCurveGivesACircle(t *testing.T) {
	curve, angle := shape(t, "circle", 0)
	psi := fitted(t, curve, engine.Options{Components: 2}).Psi()
	for i := range angle {
		for _, j := range []int{0, 1, i} {
			if got, want := mat.Dot(psi.RowView(i), psi.RowView(j)), 2*math.Cos(angle[i]-angle[j]); !(math.Abs(got-want) < 1e-5) {
				t.Fatalf("rows %d and %d have the product %g, want %g", i, j, got, want)
			}
		}
	}
}

func TestClockImagesAreSorted(t *testing.T) {
	images, minutes := shape(t, "clock", 0)
	if r := rankAgreement(dc(allPairs(t, images, 100, engine.Options{}), 1), minutes); !(r > 1-1e-12) {
		t.Errorf("dc1 has the rank correlation %g with the time", r)
	}
}

func TestThreeRingsAreThreeClusters(t *testing.T) {
	for _, rows := range []int{600, 1500, 6000} {
		rings, ring := shape(t, "rings", rows)
		got, err := analysis.Cluster(t.Context(), fitted(t, rings, engine.Options{}), analysis.Auto)
		if err != nil {
			t.Fatal(err)
		}
		pairs := map[[2]int]bool{}
		for row, cluster := range got.Cluster {
			pairs[[2]int{cluster, int(ring[row])}] = true
		}
		if len(got.Sizes) != 3 || len(pairs) != 3 {
			t.Errorf("%d rows: clusters of %v mix with the rings in %d ways", rows, got.Sizes, len(pairs))
		}
	}
}

func TestTheRollUnrollsUnlessItsWidthIsRepeated(t *testing.T) {
	for _, c := range []struct {
		kind    string
		opt     prepare.Options
		unrolls bool
	}{
		{"roll", prepare.Options{Scale: prepare.Standard}, true},
		{"redundant-roll", prepare.Options{Scale: prepare.Standard}, false},
		{"redundant-roll", prepare.Options{Scale: prepare.Standard, PCA: 3, Whiten: true}, true},
		{"redundant-roll", prepare.Options{PCA: 3, Whiten: true}, true},
	} {
		roll, length := shape(t, c.kind, 0)
		r := rankAgreement(dc(allPairs(t, roll, 0.1, engine.Options{Prepare: c.opt, Components: 1}), 1), length)
		if c.unrolls && !(r > 0.99) || !c.unrolls && !(r < 0.3) {
			t.Errorf("%s with %+v: dc1 has the rank correlation %g with the length", c.kind, c.opt, r)
		}
	}
}

func TestAWideKernelGivesThePCA(t *testing.T) {
	roll, _ := shape(t, "roll", 0)
	m := allPairs(t, roll, 1000, engine.Options{Prepare: prepare.Options{Scale: prepare.Standard}, Components: 3})
	pca, err := prepare.Principal(t.Context(), m.Points(), 3, 0)
	if err != nil {
		t.Fatal(err)
	}
	scores, err := pca.Scores(t.Context(), m.Points(), 0)
	if err != nil {
		t.Fatal(err)
	}
	for k := 1; k <= 3; k++ {
		if r := agreement(dc(m, k), mat.Col(nil, k-1, scores)); !(r > 0.999) {
			t.Errorf("dc%d correlates %g with its principal component", k, r)
		}
	}
}

func TestMapDistanceIsDiffusionDistance(t *testing.T) {
	const rows, epsilon, steps = 60, 0.5, 3
	x, _ := shape(t, "langevin", rows)
	walk, pi := mat.NewDense(rows, rows, nil), make([]float64, rows)
	for i := range rows {
		for j := range rows {
			walk.Set(i, j, math.Exp(-math.Pow(floats.Distance(mat.Row(nil, i, x), mat.Row(nil, j, x), 2), 2)/epsilon))
		}
		pi[i] = floats.Sum(walk.RawRowView(i))
		floats.Scale(1/pi[i], walk.RawRowView(i))
	}
	floats.Scale(1/floats.Sum(pi), pi)
	var power mat.Dense
	power.Pow(walk, steps)
	for convention, want := range map[engine.Convention]func(i, j int) float64{
		engine.WalkConvention: func(i, j int) (sum float64) {
			for z := range rows {
				sum += math.Pow(power.At(i, z)-power.At(j, z), 2) / pi[z]
			}
			return sum
		},
		engine.SymmetricConvention: func(i, j int) float64 {
			return power.At(i, i) + power.At(j, j) - 2*power.At(i, j)*math.Sqrt(pi[i]/pi[j])
		},
	} {
		y := allPairs(t, x, epsilon, engine.Options{Components: rows - 1, Convention: convention, Time: new(float64(steps))}).Coordinates()
		for i := range rows {
			for j := range i {
				if got := math.Pow(floats.Distance(y.RawRowView(i), y.RawRowView(j), 2), 2); !(math.Abs(got-want(i, j)) < 1e-9) {
					t.Fatalf("%s: rows %d and %d are %g apart in the map, and %g by diffusion", convention, i, j, got, want(i, j))
				}
			}
		}
	}
}
