package moments

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

func draw(n int) (values, weights []float64) {
	random := rand.New(rand.NewPCG(1, 2))
	for range n {
		values, weights = append(values, 5+random.NormFloat64()), append(weights, float64(random.IntN(4)))
	}
	return values, weights
}

func TestMomentsMatchGonumInAnyUnit(t *testing.T) {
	values, weights := draw(50)
	for _, w := range [][]float64{nil, weights} {
		mean, deviation := stat.PopMeanStdDev(values, w)
		for _, unit := range []float64{1, 1e-200, 1e200} {
			m := Of(floats.ScaleTo(make([]float64, 50), unit, values), w)
			if math.Abs(m.Mean/unit-mean) > 1e-13 || math.Abs(m.Deviation/unit-deviation) > 1e-13 {
				t.Errorf("unit %g: got %+v, want %g and %g", unit, m, mean, deviation)
			}
		}
	}
	if m := Of([]float64{math.NaN(), 7, 0.1, 0.1, math.Inf(1)}, []float64{1, 0, 2, 0.3, 1}); m != (Moments{Mean: 0.1, Weight: 2.3}) {
		t.Errorf("a constant with holes has %+v", m)
	}
}

func TestDifferenceSetsAGroupAgainstTheOthers(t *testing.T) {
	values, weights := draw(50)
	all, group := Of(values, weights), Of(values[:9], weights[:9])
	want := (stat.Mean(values[:9], weights[:9]) - stat.Mean(values[9:], weights[9:])) / stat.PopStdDev(values, weights)
	if got := all.Difference(group.Mean, group.Weight); math.Abs(got-want) > 1e-13 || !math.IsNaN(all.Difference(all.Mean, all.Weight)) {
		t.Errorf("got %g, want %g", got, want)
	}
}

func TestManyCategoriesPredictNothingByChance(t *testing.T) {
	z, weights := draw(900)
	Standardize(z, weights)
	var texts []string
	for row := range z {
		texts = append(texts, strconv.Itoa(row/3))
	}
	c, _ := Categorize("", texts)
	fit, fitted := c.Fit(z, weights), slices.Clone(z)
	for row := range fitted {
		fitted[row] = fit.Means[row/3]
	}
	if want := stat.RSquaredFrom(fitted, z, weights); math.Abs(fit.R2-want) > 1e-12 || want < 0.3 || fit.HeldOut > 0 {
		t.Errorf("R² is %g, want %g; held out it is %g", fit.R2, want, fit.HeldOut)
	}
}
