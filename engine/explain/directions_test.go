package explain

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/diffmap/diffmap/engine"
	"github.com/diffmap/diffmap/engine/shapes"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func fitShape(t *testing.T, kind string, rows int, opt engine.Options) *engine.Map {
	t.Helper()
	return must(engine.Fit(t.Context(), must(shapes.Generate(kind, rows, 1)), opt))
}

func TestRollHasLengthAndWidth(t *testing.T) {
	r := must(Explain(t.Context(), fitShape(t, "roll", 20000, engine.Options{}), Options{}))
	width := slices.IndexFunc(r.Components, func(c Component) bool {
		return slices.ContainsFunc(c.Variables, func(v Correlation) bool { return v.Name == "true_width" && math.Abs(v.Spearman) > 0.5 })
	})
	if width < 3 {
		t.Fatalf("the width is followed by component %d", width+1)
	}
	for k, c := range r.Components {
		if c.New != (k == 0 || k == width) {
			t.Errorf("%s: %+v", c.Name, c.Direction)
		}
		if 0 < k && k < width && !slices.Equal(c.Of, []string{"dc1"}) {
			t.Errorf("%s is a function of %v, want dc1", c.Name, c.Of)
		}
	}
}

func TestCurvesHaveOneDirection(t *testing.T) {
	for kind, want := range map[string]int{"helix": 1, "curve": 1, "circle": 2} {
		for k, d := range must(Directions(t.Context(), fitShape(t, kind, 0, engine.Options{}))) {
			if d.New != (k < want) {
				t.Errorf("%s, dc%d: %+v", kind, k+1, d)
			}
		}
	}
}

func TestIndependentComputesMoreComponents(t *testing.T) {
	i := 0
	strip := tableOf(1350, 2, func(row []float64, _ *rand.Rand) { row[0], row[1], i = float64(i/10), float64(i%10), i+1 })
	space := must(engine.NewSpace(t.Context(), strip, engine.Options{}))
	m := must(FitIndependent(t.Context(), space.Fit, engine.Options{}, 2))
	names, coordinates, err := Independent(t.Context(), m, 2)
	if _, count := m.Dims(); err != nil || count != 20 {
		t.Fatalf("%d components: %v", count, err)
	}
	width := mat.Col(nil, 1, coordinates)
	if !slices.Equal(width, mat.Col(nil, slices.Index(m.Names(), names[1]), m.Coordinates())) {
		t.Errorf("the second column is not %s", names[1])
	}
	if r := stat.Correlation(width, must(strip.Column("v1")), nil); math.Abs(r) < 0.9 {
		t.Errorf("%s correlates %.2f with the width", names[1], r)
	}
}

func TestIndependentStopsAtItsBound(t *testing.T) {
	for rows, want := range map[int]int{12: 11, 1000: mostComponents} {
		space := must(engine.NewSpace(t.Context(), must(shapes.Generate("curve", rows, 1)), engine.Options{}))
		m := must(FitIndependent(t.Context(), space.Fit, engine.Options{}, 12))
		if _, count := m.Dims(); count != want {
			t.Errorf("%d rows: %d components, want %d", rows, count, want)
		}
		if _, _, err := Independent(t.Context(), m, 2); err == nil && rows > 100 {
			t.Errorf("%d rows of a curve have two directions", rows)
		}
	}
}

// A small clump beside a long curve has a component to itself, which an even sample would miss.
func TestSampleReachesLocalizedComponents(t *testing.T) {
	const rows, clump = 40000, 8
	i := 0
	x := tableOf(rows, 2, func(row []float64, _ *rand.Rand) {
		if row[0], row[1] = float64(i), 0; i < clump {
			row[0], row[1] = rows/3+0.1*float64(i), 100
		} else if i > rows/2 {
			row[0] = float64(i) + 100
		}
		i++
	})
	m := must(engine.Fit(t.Context(), x, engine.Options{Neighbors: 5, Components: 3}))
	_, s := samples(m)
	for k, values := range s.psi {
		if got, want := stat.PopVariance(values, s.weights), stat.PopVariance(mat.Col(nil, k, m.Psi()), nil); math.Abs(got/want-1) > 0.1 {
			t.Errorf("dc%d has the variance %g, but %g in the sample", k+1, want, got)
		}
	}
}

// Three overlapping groups take three values in dc1, so dc2 is a function of it, yet no harmonic.
func TestGroupsAreNoHarmonics(t *testing.T) {
	for _, rows := range []int{400, 3000} {
		x := tableOf(rows, 6, func(row []float64, random *rand.Rand) {
			if u := random.Float64(); u < 0.15 {
				row[0] += 5
			} else if u < 0.45 {
				row[1] += 4
			}
		})
		m := must(engine.Fit(t.Context(), x, engine.Options{Components: 3}))
		if d := must(Directions(t.Context(), m))[1]; !d.New || d.Residual > 0.5 || d.Of != nil || d.Verdict() != "new in effect" {
			t.Errorf("%d rows, dc2: %+v", rows, d)
		}
	}
}

func TestHarmonicsOfSmallNoisyAndUnevenShapesAreFunctions(t *testing.T) {
	for name, cell := range map[string]func([]float64, *rand.Rand){
		"strip": func(row []float64, random *rand.Rand) {
			row[0], row[1], row[2] = 6*random.Float64(), random.Float64(), 0
		},
		"noisy arc": func(row []float64, random *rand.Rand) {
			sin, cos := math.Sincos(4 * random.Float64())
			row[0], row[1], row[2] = sin+0.15*row[0], cos+0.15*row[1], 0.15*row[2]
		},
		"bell":   func(row []float64, _ *rand.Rand) { row[0] *= 8 },
		"skewed": func(row []float64, random *rand.Rand) { row[0] = 30 * random.ExpFloat64() },
	} {
		for _, rows := range []int{100, 400, 2000} {
			m := must(engine.Fit(t.Context(), tableOf(rows, 3, cell), engine.Options{Components: 3}))
			for k, d := range must(Directions(t.Context(), m))[1:] {
				if d.Verdict() != "function of dc1" {
					t.Errorf("%s of %d rows, dc%d: %+v", name, rows, k+2, d)
				}
			}
		}
	}
}

// In a thick arc the position along it tells much of the height, and yet the height is a direction of the data.
func TestAPartlyPredictedPrincipalDirectionIsNew(t *testing.T) {
	x := tableOf(1000, 2, func(row []float64, random *rand.Rand) {
		along := 2*random.Float64() - 1
		row[0], row[1] = 1.5*along, 1.5*along*along+0.4*row[1]
	})
	m := must(engine.Fit(t.Context(), x, engine.Options{Share: 0.6, Components: 2}))
	if d := must(Directions(t.Context(), m))[1]; !d.New || !d.Straight || d.Residual >= newResidual {
		t.Errorf("dc2 is %+v, with %+v", d, must(Principal(t.Context(), m)).Agreements[1])
	}
}
