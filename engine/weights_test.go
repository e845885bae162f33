package engine

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/prepare"
	"github.com/diffmap/diffmap/engine/shapes"
	"github.com/diffmap/diffmap/engine/table"
)

// wholeWeights draws weights from 1 to 4, and lists each row that often.
func wholeWeights(rows int) (weights []float64, repeated []int) {
	random := seeded(9)
	for row := range rows {
		weights = append(weights, float64(1+random.IntN(4)))
		repeated = append(repeated, slices.Repeat([]int{row}, int(weights[row]))...)
	}
	return weights, repeated
}

func rowsOf(x *mat.Dense, rows []int) *mat.Dense {
	return tabulate(len(rows), func(i int) []float64 { return x.RawRowView(rows[i]) })
}

func TestWholeWeightsAreRepeatedRows(t *testing.T) {
	x, fresh := rectangle(200), mat.NewDense(2, 2, []float64{1.4, 0.3, 0.2, 0.8})
	weights, repeated := wholeWeights(200)
	for _, opt := range []Options{
		{Neighbors: 15}, {Neighbors: 15, Prepare: prepare.Options{Scale: prepare.Standard}},
		{Alpha: 0.5}, {Alpha: 1}, {Epsilon: 0.1, Alpha: 0.5}, {Epsilon: 0.1, Neighbors: AllNeighbors},
	} {
		opt.Components = 3
		want := mustFit(t, rowsOf(x, repeated), opt)
		opt.RowWeights = weights
		m := mustFit(t, x, opt)
		near(t, "coordinates", values(rowsOf(m.Coordinates(), repeated)), values(want.Coordinates()), 1e-5)
		near(t, "rates", m.Summary().Rates, want.Summary().Rates, 1e-5)
		near(t, "new rows", values(mustPlace(t, saveAndLoad(t, m), fresh).Coordinates), values(mustPlace(t, want, fresh).Coordinates), 1e-5)
	}
}

func TestWeightedKernelFollowsItsDefinition(t *testing.T) {
	x := rectangle(80)
	weights, _ := wholeWeights(80)
	for _, opt := range []Options{{Neighbors: 10}, {Neighbors: 10, Kernel: Binary}} {
		k := denseKernel(x, nil, opt)
		k.Apply(func(i, j int, value float64) float64 { return value * math.Sqrt(weights[i]*weights[j]) }, k)
		opt.RowWeights = floats.ScaleTo(make([]float64, 80), 1e300, weights) // Only ratios matter.
		checkSpectrum(t, mustFit(t, x, opt), k)
	}
}

func TestCopiesShareTheWalkByWeight(t *testing.T) {
	x := rectangle(60)
	x.SetRow(1, x.RawRowView(0))
	weights, _ := wholeWeights(60)
	weights[0], weights[1] = 1, 5
	m := mustFit(t, x, Options{Neighbors: 10, RowWeights: weights})
	k, err := m.Kernel(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	checkSpectrum(t, m, k.ToDense())
	pi := m.Walk().Stationary()
	near(t, "the ratio of π", []float64{pi[1] / pi[0]}, []float64{5}, 1e-12)
}

func TestRowsOfWeightZeroAreOnlyPlaced(t *testing.T) {
	x := rectangle(400)
	x.SetRow(0, []float64{50, 50})
	x.SetRow(4, x.RawRowView(1))
	weights := slices.Repeat([]float64{0, 1, 2, 1}, 100)
	weighted := vec.Where[int](400, func(row int) bool { return weights[row] > 0 })
	for _, opt := range []Options{{}, {Alpha: 0.5}, {Neighbors: 30, Bandwidth: NearestBandwidth}, {Share: 0.1, Landmarks: 150}} {
		opt.Components, opt.Prepare.Scale = 3, prepare.Standard
		opt.RowWeights = vec.Pick(weights, weighted)
		without := mustFit(t, rowsOf(x, weighted), opt)
		opt.RowWeights = weights
		m := saveAndLoad(t, mustFit(t, x, opt))
		want := mustPlace(t, without, x).Coordinates
		got := m.Coordinates()
		near(t, "coordinates", values(got), values(want), 1e-4)
		near(t, "placed", values(mustPlace(t, m, x).Coordinates), values(got), 1e-4)
		near(t, "π", vec.Pick(m.Walk().Stationary(), weighted), without.Walk().Stationary(), 1e-12)
		if m.Landmarks() == 0 {
			stepped, err := m.Walk().Diffuse(t.Context(), m.Psi(), 1)
			if err != nil {
				t.Fatal(err)
			}
			near(t, "Mψ", values(stepped)[3:], values(got)[3:], 1e-4)
		}
	}
}

func TestWeightsFromAColumn(t *testing.T) {
	x := rectangle(100)
	weights, _ := wholeWeights(100)
	counts := tabulate(100, func(i int) []float64 { return []float64{weights[i], x.At(i, 0) * weights[i], x.At(i, 1) * weights[i]} })
	rates := tabulate(100, func(i int) []float64 { return []float64{weights[i], x.At(i, 0), x.At(i, 1)} })
	names, want := []string{"people", "a", "b"}, mustFit(t, x, Options{Neighbors: 10, RowWeights: weights})
	for per, data := range map[string]mat.Matrix{"": &table.Table{Matrix: rates, Names: names}, "people": &table.Table{Matrix: counts, Names: names}} {
		m := saveAndLoad(t, mustFit(t, data, Options{Neighbors: 10, RowWeightsColumn: "people", Prepare: prepare.Options{Per: per}}))
		near(t, "coordinates", values(m.Coordinates()), values(want.Coordinates()), 1e-6)
		near(t, "weights", m.RowWeights(), weights, 0)
		checkPlacement(t, m, data)
		near(t, "a second fit", values(mustFit(t, m.Table(), m.Options()).Coordinates()), values(m.Coordinates()), 0)
	}
	byPosition := mustFit(t, rates, Options{Neighbors: 10, RowWeightsColumn: "1"})
	near(t, "by position", values(byPosition.Coordinates()), values(want.Coordinates()), 1e-6)
	checkPlacement(t, saveAndLoad(t, byPosition), x)
}

func TestBadWeights(t *testing.T) {
	for want, weights := range map[string][]float64{
		"row 2 has the weight -1": {1, -1, 1}, "row 3 is missing": {1, 1, math.NaN()}, "infinite": {math.Inf(1), 1, 1},
		"all weights are zero": {0, 0, 0}, "2 weights for 3 rows": {1, 1}, "at least 2 rows": {0, 1, 0},
	} {
		_, err := Fit(t.Context(), rectangle(3), Options{RowWeights: weights})
		wantError(t, err, want)
	}
}

func TestFoldsAreSeenBesideRowsOfWeightZero(t *testing.T) {
	roll, err := shapes.Generate("roll", 3000, 1)
	if err != nil {
		t.Fatal(err)
	}
	weights := slices.Repeat([]float64{0, 1, 1}, 1000)
	narrow := mustFit(t, roll, Options{Components: 2, Neighbors: 15, RowWeights: weights})
	for share, want := range map[float64]bool{0.01: false, 0.12: true} {
		if got := mustFit(t, roll, Options{Components: 2, Share: share, Landmarks: 1000, RowWeights: weights}).CutsAcross(narrow); got != want {
			t.Errorf("at the share %g, CutsAcross is %v", share, got)
		}
	}
}
