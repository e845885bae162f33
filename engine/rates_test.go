package engine

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/diffmap/diffmap/engine/shapes"
)

// boltzmann draws rows from the density exp(−potential) on a box, by rejection. The potential must not be negative.
func boltzmann(seed uint64, rows int, low, high [2]float64, potential func(x, y float64) float64) *mat.Dense {
	random := seeded(seed)
	return tabulate(rows, func(int) []float64 {
		for {
			x, y := low[0]+(high[0]-low[0])*random.Float64(), low[1]+(high[1]-low[1])*random.Float64()
			if random.ExpFloat64() > potential(x, y) {
				return []float64{x, y}
			}
		}
	})
}

// checkRates holds the leading rates of a map to within a share of the true ones.
func checkRates(t *testing.T, m *Map, tolerance float64, want ...float64) {
	t.Helper()
	rates, err := m.GeneratorEigenvalues()
	if err != nil {
		t.Fatal(err)
	}
	t.Logf("rates %.4g for %.4g", rates, want)
	near(t, "the summary's rates", m.Summary().Rates, rates, 0)
	near(t, "rates over the true ones", floats.DivTo(make([]float64, len(want)), rates[:len(want)], want), slices.Repeat([]float64{1}, len(want)), tolerance)
}

// Under a normal density of variance σ², the generator has the rates 2(1 − α)·k/σ².
func TestRatesOfANormalDensity(t *testing.T) {
	random := seeded(1)
	x := tabulate(5000, func(int) []float64 { return []float64{2 * random.NormFloat64(), 2 * random.NormFloat64()} })
	m := mustFit(t, x, Options{Alpha: 0.5, Components: 5})
	checkRates(t, m, 0.12, 0.25, 0.25, 0.5, 0.5, 0.5)
	checkRates(t, mustFit(t, x, Options{Alpha: 0.25, Components: 2}), 0.12, 0.375, 0.375)
	checkRates(t, mustFit(t, x, Options{Alpha: 0.5, Components: 2, Landmarks: 2500}), 0.12, 0.25, 0.25)
	outliers := mat.NewDense(2, 2, []float64{1e3, 0, 0, -20})
	checkRates(t, mustFit(t, stack(x, outliers), Options{Alpha: 0.5, Components: 2}), 0.12, 0.25, 0.25)

	// The slowest modes are linear, so new rows must lie on the plane of the fitted ones.
	checkPlacement(t, saveAndLoad(t, m), x)
	var plane, want mat.Dense
	if err := plane.Solve(x, m.Coordinates().Slice(0, 5000, 0, 1)); err != nil {
		t.Fatal(err)
	}
	fresh := tabulate(300, func(int) []float64 { return []float64{2 * random.NormFloat64(), 2 * random.NormFloat64()} })
	want.Mul(fresh, &plane)
	if off := floats.Distance(column(mustPlace(t, m, fresh).Coordinates, 0), values(&want), 2) / math.Sqrt(300); off > 0.08 {
		t.Errorf("new rows lie %g off the plane", off)
	}
}

// At α = 1 neither the sampling nor the weights matter: a unit sphere has the rates l(l + 1).
func TestRatesOfAnUnevenSphere(t *testing.T) {
	random := seeded(2)
	weights := make([]float64, 4000)
	x := tabulate(4000, func(i int) []float64 {
		row := []float64{0.8 + random.NormFloat64(), random.NormFloat64(), random.NormFloat64()}
		floats.Scale(1/floats.Norm(row, 2), row)
		weights[i] = math.Exp(2 * row[1])
		return row
	})
	checkRates(t, mustFit(t, x, Options{Alpha: 1, Components: 4}), 0.1, 2, 2, 2, 6)
	checkRates(t, mustFit(t, x, Options{Alpha: 1, Components: 4, RowWeights: weights}), 0.1, 2, 2, 2, 6)
}

// mullerBrown is the potential of Müller and Brown (1979), above its minimum and in units of kT = 25.
func mullerBrown(x, y float64) float64 {
	sum := 146.7
	for _, term := range [][6]float64{{-200, -1, 0, -10, 1, 0}, {-100, -1, 0, -10, 0, 0.5}, {-170, -6.5, 11, -6.5, -0.5, 1.5}, {15, 0.7, 0.6, 0.7, -1, 1}} {
		dx, dy := x-term[4], y-term[5]
		sum += term[0] * math.Exp(term[1]*dx*dx+term[2]*dx*dy+term[3]*dy*dy)
	}
	return sum / 25
}

// finiteVolumes returns the rates of diffusion in a potential, from the second on, and the slowest mode. The
// flux between neighbouring cells is the density halfway between them over the squared step.
func finiteVolumes(t *testing.T, low, high [2]float64, step float64, potential func(x, y float64) float64) (rates []float64, mode func(x, y float64) float64) {
	t.Helper()
	const highest = 12 // kT, above which cells are left out
	at := func(i, j float64) float64 { return potential(low[0]+(i+0.5)*step, low[1]+(j+0.5)*step) }
	cells := map[[2]float64]int{}
	for i := 0.0; (i+0.5)*step < high[0]-low[0]; i++ {
		for j := 0.0; (j+0.5)*step < high[1]-low[1]; j++ {
			if at(i, j) < highest {
				cells[[2]float64{i, j}] = len(cells)
			}
		}
	}
	operator := mat.NewSymDense(len(cells), nil)
	for c, a := range cells {
		for _, d := range [][2]float64{{1, 0}, {-1, 0}, {0, 1}, {0, -1}} {
			if b, ok := cells[[2]float64{c[0] + d[0], c[1] + d[1]}]; ok {
				here, between, there := at(c[0], c[1]), at(c[0]+d[0]/2, c[1]+d[1]/2), at(c[0]+d[0], c[1]+d[1])
				operator.SetSym(a, a, operator.At(a, a)+math.Exp(here-between)/step/step)
				operator.SetSym(a, b, -math.Exp((here+there)/2-between)/step/step)
			}
		}
	}
	var eigen mat.EigenSym
	var vectors mat.Dense
	if !eigen.Factorize(operator, true) {
		t.Fatal("the dense solver failed")
	}
	eigen.VectorsTo(&vectors)
	return eigen.Values(nil)[1:], func(x, y float64) float64 {
		i, j := math.Floor((x-low[0])/step), math.Floor((y-low[1])/step)
		if cell, ok := cells[[2]float64{i, j}]; ok {
			return vectors.At(cell, 1) * math.Exp(at(i, j)/2)
		}
		return 0
	}
}

func TestRatesOfTheMullerBrownPotential(t *testing.T) {
	const rows = 20_000
	low, high := [2]float64{-1.8, -0.5}, [2]float64{1.3, 2.3}
	rates, mode := finiteVolumes(t, low, high, 0.08, mullerBrown)
	// The second sample is drawn at twice the temperature, and its weights undo that.
	for _, heat := range []float64{1, 2} {
		x := boltzmann(3, rows, low, high, func(x, y float64) float64 { return mullerBrown(x, y) / heat })
		weights, want := make([]float64, rows), make([]float64, rows)
		for i := range rows {
			weights[i], want[i] = math.Exp((1/heat-1)*mullerBrown(x.At(i, 0), x.At(i, 1))), mode(x.At(i, 0), x.At(i, 1))
		}
		m := mustFit(t, x, Options{Alpha: 0.5, Components: 3, RowWeights: weights})
		checkRates(t, m, 0.25, rates[:3]...)
		r := math.Abs(stat.Correlation(column(m.Psi(), 0), want, weights))
		if t.Logf("dc1 correlates %.4f with the slowest mode", r); !(r > 0.99) {
			t.Fail()
		}
	}
}

func TestBrokenMapsHaveNoRates(t *testing.T) {
	well := boltzmann(4, 1000, [2]float64{-2, -2}, [2]float64{2, 2}, func(x, y float64) float64 { return 3*(x*x-1)*(x*x-1) + 2*y*y })
	for name, m := range map[string]*Map{
		"in pieces":    mustFit(t, clumps(2, 300), Options{Alpha: 0.5}),
		"a narrow ε":   mustFit(t, well, Options{Alpha: 0.5, Bandwidth: NearestBandwidth}),
		"the scan's ε": mustFit(t, well, Options{Alpha: 0.5, Bandwidth: ScanBandwidth}),
		"a wide ε":     mustFit(t, well, Options{Alpha: 0.5, Epsilon: 5}),
		"cut off":      mustFit(t, well, Options{Alpha: 0.5, Epsilon: 0.2, Neighbors: 30}),
	} {
		_, err := m.GeneratorEigenvalues()
		wantCode(t, err, NoRates)
		if s := m.Summary(); s.Rates != nil || s.Notices.Find(NoRates) == nil {
			t.Errorf("%s: the rates are %v, and the warnings %q", name, s.Rates, s.Warnings)
		}
	}
	if s := mustFit(t, well, Options{Alpha: 0.5}).Summary(); s.Rates == nil || len(s.Warnings) > 0 {
		t.Errorf("the advised setting gives the rates %v, and the warnings %q", s.Rates, s.Warnings)
	}
	m := mustFit(t, well, Options{})
	if _, err := m.GeneratorEigenvalues(); err == nil || m.Summary().Rates != nil {
		t.Error("the default kernel has rates")
	}
}

// Along the fast direction of a double well the modes are Hermite polynomials, which grow in the tails.
func TestHeavyTailsOfTrueModesAreNoFlaw(t *testing.T) {
	const rows = 20_000
	states, err := shapes.Generate("langevin", rows, 1)
	if err != nil {
		t.Fatal(err)
	}
	m := mustFit(t, states, Options{Alpha: 0.5})
	checkRates(t, m, 0.1, 0.242, 4)
	if s := m.Summary(); slices.Min(s.Participation) > rows/100 || s.Notices.Find(OnFewRows) != nil {
		t.Errorf("participation %.0f, notes %q, warnings %q", s.Participation, s.Notes, s.Warnings)
	}
}
