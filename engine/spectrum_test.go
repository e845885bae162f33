package engine

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/diffmap/diffmap/engine/prepare"
	"github.com/diffmap/diffmap/engine/table"
	"github.com/diffmap/diffmap/lanczos/laplacian"
)

// withEachSolver runs check on the map that the automatic choice gives, and with each iterative solver forced.
func withEachSolver(t *testing.T, x mat.Matrix, opt Options, check func(t *testing.T, m *Map)) {
	t.Helper()
	for _, opt.solver = range []laplacian.Method{laplacian.Auto, laplacian.Lanczos, laplacian.Multigrid} {
		t.Run(string(opt.solver), func(t *testing.T) { check(t, mustFit(t, x, opt)) })
	}
}

// The worked example in the appendix of Beier's thesis.
func TestThreePoints(t *testing.T) {
	x := mat.NewDense(3, 3, []float64{1, 2, 3, 1, 1, 0, 5, 0, 4})
	withEachSolver(t, x, Options{Neighbors: AllNeighbors, Epsilon: 16}, func(t *testing.T, m *Map) {
		near(t, "λ", m.Eigenvalues(), []float64{0.6152, 0.2567}, 5e-5)
		near(t, "ψ1", column(m.Psi(), 0), []float64{-0.4037, -0.8605, 1.5462}, 5e-5)
		var distances []float64
		for _, pair := range [][2]int{{0, 1}, {0, 2}, {1, 2}} {
			squared, _, err := m.SquaredDistance(pair[0], pair[1])
			if err != nil {
				t.Fatal(err)
			}
			distances = append(distances, squared)
		}
		near(t, "D²", distances, []float64{0.4357, 1.5955, 2.2326}, 5e-5)
	})
}

func TestRepeatedEigenvalues(t *testing.T) {
	want := []float64{0.99774301, 0.99774301, 0.99099841, 0.99099841, 0.97984492, 0.97984492}
	for components, repeated := range map[int][]Repeated{
		4: {{First: 1, Last: 2}, {First: 3, Last: 4}},
		5: {{First: 1, Last: 2}, {First: 3, Last: 4}, {First: 5, Last: 5, Split: true}},
		6: {{First: 1, Last: 2}, {First: 3, Last: 4}, {First: 5, Last: 6}},
	} {
		withEachSolver(t, circle(200), Options{Neighbors: 11, Epsilon: 0.01, Components: components}, func(t *testing.T, m *Map) {
			near(t, "λ", m.Eigenvalues(), want[:components], 1e-8)
			if got := m.Summary().Repeated; !slices.Equal(got, repeated) {
				t.Errorf("repeated: got %v, want %v", got, repeated)
			}
			wantWarning(t, m, "dc1–dc2", "arbitrary")
		})
	}
}

func TestTinyGapsKeepTheirDigits(t *testing.T) {
	const n = 10_000
	shuffled := seeded(1).Perm(n)
	for _, order := range [][]int{slices.Sorted(slices.Values(shuffled)), shuffled} {
		x := tabulate(n, func(i int) []float64 { return []float64{float64(order[i])} })
		m := mustFit(t, x, Options{Neighbors: 11, Epsilon: 1, Components: 2})
		near(t, "gaps", m.Gaps(), []float64{2.462588e-8, 9.850353e-8}, 1e-14)
		got, cosine := make([]float64, n), make([]float64, n)
		psi := m.Psi()
		for row, place := range order {
			got[place], cosine[place] = psi.At(row, 0), math.Sqrt2*math.Cos(math.Pi*(float64(place)+0.5)/n)
		}
		floats.Scale(math.Copysign(1, got[0]), got)
		near(t, "ψ1", got, cosine, 1e-4)
	}
}

func TestNearlyDisconnected(t *testing.T) {
	x := tabulate(500, func(i int) []float64 { return []float64{float64(i/50*54 + i%50)} })
	withEachSolver(t, x, Options{Neighbors: 21, Epsilon: 1, Components: 11}, func(t *testing.T, m *Map) {
		near(t, "cuts", m.Gaps()[:9], make([]float64, 9), 1e-12)
		near(t, "gaps", m.Gaps()[9:], []float64{1.002666e-3, 1.002666e-3}, 1e-9)
		wantWarning(t, m, "all but in pieces", "dc1–dc9")
	})
}

func TestBreakdown(t *testing.T) {
	identity := mat.DenseCopyOf(mat.NewDiagDense(50, slices.Repeat([]float64{1}, 50)))
	opt := Options{Neighbors: AllNeighbors, Epsilon: 2, Components: 4}
	withEachSolver(t, identity, opt, func(t *testing.T, m *Map) {
		near(t, "λ", m.Eigenvalues(), slices.Repeat([]float64{0.03322388}, 4), 1e-8)
		checkSpectrum(t, m, denseKernel(identity, nil, opt))
	})
}

func TestNegativeEigenvalues(t *testing.T) {
	opt := Options{Neighbors: 3, Epsilon: 1e12, Components: 12}
	withEachSolver(t, circle(20), opt, func(t *testing.T, m *Map) {
		for k, value := range m.Eigenvalues() {
			near(t, "λ", []float64{value}, []float64{(1 + 2*math.Cos(2*math.Pi*float64(k/2+1)/20)) / 3}, 1e-9)
		}
	})
	opt.Components, opt.Time = 19, new(0.5)
	_, err := Fit(t.Context(), circle(20), opt)
	wantError(t, err, "dc13", "at most 12 --components")
}

func TestSymmetricShapes(t *testing.T) {
	angle := func(i, n int) (sin, cos float64) { return math.Sincos(2 * math.Pi * float64(i) / float64(n)) }
	for name, c := range map[string]struct {
		x   *mat.Dense
		opt Options
	}{
		"grid": {tabulate(225, func(i int) []float64 { return []float64{float64(i % 15), float64(i / 15)} }), Options{Neighbors: 5}},
		"cube": {tabulate(216, func(i int) []float64 { return []float64{float64(i % 6), float64(i / 6 % 6), float64(i / 36)} }), Options{Radius: 1}},
		"torus": {tabulate(196, func(i int) []float64 {
			a, b := angle(i%14, 14)
			c, d := angle(i/14, 14)
			return []float64{a, b, c, d}
		}), Options{Neighbors: 9}},
		"sphere": {tabulate(200, func(i int) []float64 {
			z := (float64(i)+0.5)/100 - 1
			sin, cos := math.Sincos(float64(i) * 2 * math.Pi / math.Phi)
			return []float64{math.Sqrt(1-z*z) * sin, math.Sqrt(1-z*z) * cos, z}
		}), Options{Neighbors: AllNeighbors, Epsilon: 0.05, Alpha: 1}},
		"star": {tabulate(181, func(i int) []float64 {
			row := make([]float64, 12)
			row[i%12] = float64((i + 11) / 12)
			return row
		}), Options{Radius: 1, Components: 13}},
		"barbell": {tabulate(190, func(i int) []float64 {
			return []float64{float64(min(max(i-80, 0), 30)) + float64(i)/1000}
		}), Options{Neighbors: 30, Epsilon: 0.3}},
	} {
		t.Run(name, func(t *testing.T) {
			withEachSolver(t, c.x, c.opt, func(t *testing.T, m *Map) { checkSpectrum(t, m, denseKernel(c.x, nil, c.opt)) })
		})
	}
}

func TestTinyTables(t *testing.T) {
	for _, rows := range []int{2, 3, 5} {
		x := rectangle(rows)
		for _, opt := range []Options{{}, {Neighbors: 100}, {Neighbors: 100, Epsilon: 1}} {
			withEachSolver(t, x, opt, func(t *testing.T, m *Map) {
				if _, components := m.Dims(); components != rows-1 {
					t.Errorf("%d rows give %d components", rows, components)
				}
				checkSpectrum(t, m, denseKernel(x, nil, Options{Neighbors: rows, Epsilon: opt.Epsilon}))
			})
		}
		_, err := Fit(t.Context(), x, Options{Components: rows})
		wantError(t, err, "--components", "at most")
	}
	_, err := Fit(t.Context(), rectangle(1), Options{})
	wantError(t, err, "at least 2 rows")
	_, err = Fit(t.Context(), &mat.Dense{}, Options{})
	wantError(t, err, "no rows")
	_, err = Fit(t.Context(), nil, Options{})
	wantError(t, err, "no matrix")
}

func TestOrientFollowsAFeatureAsItWasUsed(t *testing.T) {
	const rows = 60
	scale := []string{"never", "sometimes", "often"}
	x, answers := mat.NewDense(rows, 2, nil), make([]string, rows)
	for i := range rows { // Down the rows the count rises, while its share and the answer fall.
		residents := float64((i + 10) * (i + 10))
		x.SetRow(i, []float64{residents, residents / float64(i+10)})
		answers[i] = scale[2-3*i/rows]
	}
	districts := &table.Table{Matrix: x, Names: []string{"residents", "farmers"}, Labels: []table.Label{{Name: "hikes", Text: answers}}}
	preparation := prepare.Options{Per: "residents", PerExcept: []string{"hikes"}, Levels: [][]string{scale}, Scale: prepare.Standard}
	for name, falls := range map[string]bool{"farmers": true, "farm*": true, "hikes": true, "residents": false} {
		dc := mustFit(t, districts, Options{Components: 1, Neighbors: AllNeighbors, Orient: name, Prepare: preparation}).Coordinates()
		if first, last := dc.At(0, 0), dc.At(rows-1, 0); first > last != falls {
			t.Errorf("oriented by %s, dc1 runs from %g to %g", name, first, last)
		}
	}
}

func TestSigns(t *testing.T) {
	x := rectangle(200)
	psi := mustFit(t, x, Options{}).Psi()
	for k := range 10 {
		if v := column(psi, k); slices.Max(v) < -slices.Min(v)*(1-1e-4) {
			t.Errorf("the largest entry of dc%d is negative", k+1)
		}
	}
	oriented := mustFit(t, x, Options{Orient: "2"}).Coordinates()
	for k := range 10 {
		if stat.Correlation(column(oriented, k), column(x, 1), nil) < 0 {
			t.Errorf("dc%d falls with the column that orients it", k+1)
		}
	}
}

func TestAccuracyAndTime(t *testing.T) {
	x := rectangle(200)
	whole := mustFit(t, x, Options{Time: new(0.0)})
	near(t, "t = 0", values(whole.Coordinates()), values(whole.Psi()), 0)
	lambda := whole.Eigenvalues()
	cut := mustFit(t, x, Options{Time: new(8.0), Accuracy: math.Pow((lambda[3]+lambda[4])/2/lambda[0], 8)})
	near(t, "λ", cut.Eigenvalues(), lambda[:4], 1e-12)
	want := column(whole.Psi(), 3)
	floats.Scale(math.Pow(lambda[3], 8), want)
	near(t, "dc4", column(cut.Coordinates(), 3), want, 1e-9)
}
