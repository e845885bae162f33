package engine

import (
	"errors"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/diffmap/diffmap/engine/internal/kernel"
	"github.com/diffmap/diffmap/engine/prepare"
	"github.com/diffmap/diffmap/engine/table"
)

func TestLandmarksAgreeWithTheExactMap(t *testing.T) {
	const rows = 4000
	x := stack(rectangle(rows-300), rectangle(300))
	for _, opt := range []Options{{}, {Epsilon: 0.05, Alpha: 1}, {Convention: SymmetricConvention}} {
		opt.Share, opt.Components = 0.03, 6
		exact := mustFit(t, x, opt)
		opt.Landmarks = 1500
		m := mustFit(t, x, opt)
		s := m.Summary()
		if exact.Landmarks() != 0 || s.Landmarks != 1500 || s.Neighbors != exact.Summary().Neighbors || s.Pieces[0] != rows {
			t.Errorf("%d landmarks, N = %d, pieces %v", s.Landmarks, s.Neighbors, s.Pieces)
		}
		for k, claimed := range s.LandmarkAgreement {
			// Each of two samples has its own error, so they agree less with each other than with the truth.
			if actual := math.Abs(stat.Correlation(column(m.Psi(), k), column(exact.Psi(), k), nil)); claimed > actual+0.03 || k < 2 && min(claimed, actual) < 0.98 {
				t.Errorf("dc%d correlates %.3f with the exact one, and claims %.3f", k+1, actual, claimed)
			}
		}
		near(t, "placed", values(mustPlace(t, saveAndLoad(t, m), x).Coordinates), values(m.Coordinates()), 1e-5)
	}
}

func TestLandmarksDependOnNeitherOrderNorThreads(t *testing.T) {
	const rows = 3000
	x := rectangle(rows)
	opt := Options{Share: 0.03, Landmarks: 800, Components: 3, Prepare: prepare.Options{Scale: prepare.Standard}, Resources: Resources{Threads: 1}}
	want := mustFit(t, x, opt).Coordinates()
	opt.Threads = 8
	if !mat.Equal(mustFit(t, x, opt).Coordinates(), want) {
		t.Error("1 and 8 threads differ")
	}
	reverse := func(x *mat.Dense) *mat.Dense {
		return tabulate(rows, func(i int) []float64 { return x.RawRowView(rows - 1 - i) })
	}
	near(t, "reversed", values(reverse(mustFit(t, reverse(x), opt).Coordinates())), values(want), 1e-4)
}

func TestLandmarksAreDrawnByTheirAnswersToo(t *testing.T) {
	const rows = 600
	landmarks := func(rowAt func(i int) int) []int {
		data := &table.Table{Matrix: tabulate(rows, func(i int) []float64 { return []float64{float64(rowAt(i) % 100)} }), Names: []string{"age"}}
		data.Labels = []table.Label{{Name: "town", Text: make([]string, rows)}}
		for i := range rows {
			data.Labels[0].Text[i] = string(rune('a' + rowAt(i)/100))
		}
		var drawn []int
		for _, i := range mustFit(t, data, Options{Landmarks: 200, Prepare: prepare.Options{Categories: []string{"town"}, Scale: prepare.Standard}}).model.KernelRows {
			drawn = append(drawn, rowAt(int(i)))
		}
		return slices.Sorted(slices.Values(drawn))
	}
	if !slices.Equal(landmarks(func(i int) int { return i }), landmarks(func(i int) int { return rows - 1 - i })) {
		t.Error("reversed rows have other landmarks")
	}
}

func TestALandmarkMapSaysWhatItLacks(t *testing.T) {
	m := mustFit(t, rectangle(600), Options{Neighbors: 60, Epsilon: 0.1, Landmarks: 200})
	_, noKernel := m.Kernel(t.Context())
	_, noSteps := m.Walk().Transitions(t.Context(), 0, 1)
	_, noPieces := m.WalkWithoutBridges(t.Context())
	_, noHeat := m.HeatKernel(t.Context(), 0, 1)
	_, _, noDistance := m.SquaredDistance(0, 1)
	for _, err := range []error{noKernel, noSteps, noPieces, noHeat, noDistance} {
		if !errors.Is(err, kernel.ErrLandmarks) {
			t.Errorf("got %v", err)
		}
	}
	near(t, "the sum of π", []float64{floats.Sum(m.Walk().Stationary())}, []float64{1}, 1e-12)
}
