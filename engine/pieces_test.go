package engine

import (
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/diffmap/diffmap/engine/internal/vec"
)

func TestHealthyRunHasNoWarning(t *testing.T) {
	s := mustFit(t, rectangle(2000), Options{}).Summary()
	if s.Neighbors != 15 || len(s.Warnings) > 0 || len(s.Notes) != 1 || s.Notices[0].Code != NarrowestBest || !slices.Equal(s.Pieces, []int{2000}) {
		t.Errorf("N = %d, pieces %v, warnings %q, notes %q", s.Neighbors, s.Pieces, s.Warnings, s.Notes)
	}
}

func TestOutliers(t *testing.T) {
	random := seeded(1)
	cloud := tabulate(500, func(int) []float64 { return []float64{random.NormFloat64(), random.NormFloat64()} })
	x := stack(cloud, mat.NewDense(3, 2, []float64{8, 0, 0, 12, 1e6, 0}))
	withEachSolver(t, x, Options{}, func(t *testing.T, m *Map) {
		if s := m.Summary(); len(s.Pieces) != 1 || slices.Min(s.Participation) < 20 || !vec.All(values(m.Coordinates()), vec.Finite) {
			t.Errorf("pieces %v, participation %v", s.Pieces, s.Participation)
		}
	})
	wantWarning(t, mustFit(t, x, Options{Neighbors: 11, Epsilon: 1}), "Cut off", "row 503", "--epsilon")
}

func TestWeakCutNamesItsRows(t *testing.T) {
	x := stack(rectangle(400), mat.NewDense(2, 2, []float64{4, 0.5, 4.01, 0.5}))
	m := mustFit(t, x, Options{Neighbors: 20, Epsilon: 0.06})
	wantWarning(t, m, "dc1 sits on about 2 rows", "row 401", "row 402")
}

func TestPiecesAsAsked(t *testing.T) {
	x := tabulate(300, func(i int) []float64 { return []float64{float64(i/100*1000 + i%10), float64(i % 100 / 10)} })
	opt := Options{Neighbors: 9}
	withEachSolver(t, x, opt, func(t *testing.T, m *Map) {
		checkSpectrum(t, m, denseKernel(x, nil, opt))
		wantWarning(t, m, "3 pieces (rows: 100, 100, 100)", "Cut off from the largest: row ", "--neighbors")
		for k := range 2 {
			for piece := range slices.Chunk(column(m.Psi(), k), 100) {
				near(t, "ψ on a piece", piece, slices.Repeat(piece[:1], 100), 1e-12)
			}
		}
	})
}

func TestLargestPieceComesFirst(t *testing.T) {
	sizes := []int{5, 30, 12}
	var data []float64
	for piece, size := range sizes {
		for i := range size {
			data = append(data, float64(1000*piece+i))
		}
	}
	m := mustFit(t, mat.NewDense(len(data), 1, data), Options{Neighbors: 3})
	if got := m.Summary().Pieces; !slices.Equal(got, []int{30, 12, 5}) {
		t.Errorf("pieces %v", got)
	}
	psi := m.Psi()
	near(t, "dc1 on the smaller pieces, and dc2 on the largest", []float64{psi.At(0, 0) - psi.At(40, 0), psi.At(10, 1)}, []float64{0, 0}, 1e-12)
}

func clumps(count, size int) *mat.Dense {
	random := seeded(1)
	return tabulate(count*size, func(i int) []float64 { return []float64{float64(i/size*1000) + random.Float64(), random.Float64()} })
}

func TestBridgesOrderTheClumps(t *testing.T) {
	x := clumps(30, 20)
	withEachSolver(t, x, Options{}, func(t *testing.T, m *Map) {
		if s := m.Summary(); s.Neighbors != 15 || s.Bridges != 29 || len(s.Pieces) != 30 || !strings.Contains(s.Notes[1], "29 bridges") {
			t.Fatalf("N = %d, %d bridges, %d pieces, notes %q", s.Neighbors, s.Bridges, len(s.Pieces), s.Notes)
		}
		var means []float64
		for clump := range slices.Chunk(column(m.Coordinates(), 0), 20) {
			means = append(means, stat.Mean(clump, nil))
		}
		if means[0] > 0 {
			slices.Reverse(means)
		}
		if !slices.IsSorted(means) {
			t.Errorf("dc1 of the clumps: %v", means)
		}
	})
}

func TestBridgeJoinsTheClosestPair(t *testing.T) {
	x := tabulate(80, func(i int) []float64 { return []float64{float64(i/40*1000 + i)} })
	for _, epsilon := range []float64{0, 9} {
		want := denseKernel(x, nil, Options{Neighbors: 15, Epsilon: epsilon})
		want.Set(39, 40, math.Exp(-2))
		want.Set(40, 39, math.Exp(-2))
		m := mustFit(t, x, Options{Epsilon: epsilon})
		checkSpectrum(t, m, want)
		within, err := m.WalkWithoutBridges(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		chances, err := within.Transitions(t.Context(), 39, 5)
		if err != nil {
			t.Fatal(err)
		}
		near(t, "chances beyond the bridge", chances[40:], make([]float64, 40), 0)
	}
}

func TestSmallPieceRaisesN(t *testing.T) {
	island := rectangle(18)
	island.Apply(func(_, _ int, v float64) float64 { return 10 + v/100 }, island)
	x := stack(rectangle(2500), island)
	m := mustFit(t, x, Options{Components: 1})
	s := m.Summary()
	if s.Neighbors < 30 || len(s.Pieces) != 1 || s.Notices.Find(WideScale) == nil {
		t.Fatalf("N = %d, pieces %v, notes %q", s.Neighbors, s.Pieces, s.Notes)
	}
	near(t, "λ", m.Eigenvalues(), mustFit(t, x, Options{Neighbors: s.Neighbors, Components: 1}).Eigenvalues(), 1e-10)
	if n := mustFit(t, x, Options{}).Summary().Neighbors; n != s.Neighbors {
		t.Errorf("N is %d for ten components and %d for one", n, s.Neighbors)
	}
}
