package engine

import (
	"context"
	"errors"
	"math"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/james-bowman/sparse"
	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/prepare"
	"github.com/diffmap/diffmap/knn"
)

func TestManyCopies(t *testing.T) {
	distinct := rectangle(200)
	x := stack(distinct, tabulate(20_000, func(int) []float64 { return distinct.RawRowView(0) }))
	for _, opt := range []Options{{}, {Neighbors: 15, Epsilon: 1}} {
		m := mustFit(t, x, opt)
		coordinates := m.Coordinates()
		if s := m.Summary(); s.Rows != 20_200 || s.Edges > 200*15 || !vec.All(values(coordinates), vec.Finite) {
			t.Errorf("%d rows and %d edges", s.Rows, s.Edges)
		}
		near(t, "the last copy", coordinates.RawRowView(20_199), coordinates.RawRowView(0), 0)
	}
}

func TestCopiesAddZeroEigenvalues(t *testing.T) {
	x := stack(circle(8), stack(circle(8).Slice(0, 2, 0, 2), circle(1)))
	for components := 1; components <= 10; components++ {
		opt := Options{Neighbors: 3, Epsilon: 100, Components: components}
		checkSpectrum(t, mustFit(t, x, opt), denseKernel(x, nil, opt))
	}
}

func TestNoSpread(t *testing.T) {
	x := tabulate(1000, func(int) []float64 { return []float64{1, 1} })
	for _, opt := range []Options{{}, {Epsilon: 1}, {Bandwidth: NearestBandwidth}, {Bandwidth: ScanBandwidth}} {
		_, err := Fit(t.Context(), x, opt)
		wantError(t, err, "all rows are equal")
		if rows, components := mustFit(t, stack(x, mat.NewDense(1, 2, []float64{2, 2})), opt).Dims(); rows != 1001 || components != 1 {
			t.Errorf("got %d × %d", rows, components)
		}
	}
}

func TestOffsetsDoNotCancel(t *testing.T) {
	random := seeded(1)
	small, large := make([]uint8, 300*32), make([]float32, 300*32)
	for i := range small {
		small[i] = uint8(random.IntN(100))
		large[i] = float32(small[i]) + 1e6
	}
	a, errA := knn.NewPoints(300, 32, small)
	b, errB := knn.NewPoints(300, 32, large)
	if err := errors.Join(errA, errB); err != nil {
		t.Fatal(err)
	}
	for _, x := range []mat.Matrix{a, b} {
		checkSpectrum(t, mustFit(t, x, Options{}), denseKernel(mat.DenseCopyOf(a), nil, Options{Neighbors: 15}))
	}
}

func TestExtremeUnits(t *testing.T) {
	x := rectangle(300)
	for _, opt := range []Options{{}, {Bandwidth: NearestBandwidth, Neighbors: 300, Components: 2}, {Kernel: Inverse}, {Prepare: prepare.Options{Scale: prepare.Standard}}} {
		want := mustFit(t, x, opt).Gaps()
		for _, unit := range []float64{1e-100, 1e100} {
			var scaled mat.Dense
			scaled.Scale(unit, x)
			near(t, "gaps", mustFit(t, &scaled, opt).Gaps(), want, 1e-12)
		}
	}
	for unit, want := range map[float64]string{1e-200: "too small", 1e200: "at most ±"} {
		var scaled mat.Dense
		scaled.Scale(unit, x)
		_, err := Fit(t.Context(), &scaled, Options{})
		wantError(t, err, want)
	}
	x.Apply(func(_, j int, v float64) float64 { return v * math.Pow(1e9, float64(j)) }, x)
	checkSpectrum(t, mustFit(t, x, Options{Neighbors: 15}), denseKernel(x, nil, Options{Neighbors: 15}))
}

func TestNotANumber(t *testing.T) {
	for _, bad := range []float64{math.NaN(), math.Inf(-1)} {
		x := rectangle(30)
		x.Set(6, 1, bad)
		_, err := Fit(t.Context(), x, Options{})
		wantError(t, err, "row 7", "column 2")
	}
}

func TestTooLargeIsRefusedBeforeAllocating(t *testing.T) {
	x := rectangle(200_000)
	for _, opt := range []Options{{Neighbors: AllNeighbors, Epsilon: 1e6}, {Neighbors: AllNeighbors}, {Radius: 5}, {Components: 50_000}} {
		opt.MaxMemory = 8 << 30
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := Fit(t.Context(), x, opt)
		runtime.ReadMemStats(&after)
		if _, ok := errors.AsType[*MemoryError](err); !ok || after.TotalAlloc-before.TotalAlloc > 200<<20 {
			t.Errorf("%+v: %v, after allocating %d bytes", opt, err, after.TotalAlloc-before.TotalAlloc)
		}
		wantError(t, err, "iB of memory", "--neighbors")
	}
}

func TestEndlessTiesAreRefused(t *testing.T) {
	// Two ones among 317 columns: nearly all pairs are equally far apart, and 630 rows tie for nearest.
	const columns = 317
	var data []uint8
	for a := range columns {
		for b := range a {
			row := make([]uint8, columns)
			row[a], row[b] = 1, 1
			data = append(data, row...)
		}
	}
	x, err := knn.NewPoints(len(data)/columns, columns, data)
	if err != nil {
		t.Fatal(err)
	}
	_, err = Fit(t.Context(), x, Options{Resources: Resources{MaxMemory: 200 << 20}})
	wantError(t, err, "ties")
}

func TestAllPairsStoresOnlyWeightsThatMatter(t *testing.T) {
	x, opt := rectangle(400), Options{Neighbors: AllNeighbors, Epsilon: 0.005, Alpha: 1}
	m := mustFit(t, x, opt)
	checkSpectrum(t, m, denseKernel(x, nil, opt))
	if edges := m.Summary().Edges; edges > 400*399/2/4 {
		t.Errorf("%d edges are stored", edges)
	}
}

func TestRepeatability(t *testing.T) {
	for _, rows := range []int{500, 6000} {
		x := rectangle(rows)
		want := mustFit(t, x, Options{Resources: Resources{Threads: 1}}).Coordinates()
		if !mat.Equal(mustFit(t, x, Options{Resources: Resources{Threads: 8}}).Coordinates(), want) {
			t.Errorf("%d rows: 1 and 8 threads differ", rows)
		}
		reverse := func(x *mat.Dense) *mat.Dense {
			return tabulate(rows, func(i int) []float64 { return x.RawRowView(rows - 1 - i) })
		}
		near(t, "reversed", values(reverse(mustFit(t, reverse(x), Options{}).Coordinates())), values(want), 1e-4)
		if !mat.Equal(x, rectangle(rows)) {
			t.Error("the input was changed")
		}
	}
}

func TestOneSearchServesManyFits(t *testing.T) {
	x, searches := rectangle(300), 0
	s, err := NewSpace(t.Context(), x, Options{Resources: Resources{Progress: func(stage Stage, _, _ int64) {
		if stage == StageNeighbors {
			searches++
		}
	}}})
	if err = errors.Join(err, s.Reserve(t.Context(), 40)); err != nil {
		t.Fatal(err)
	}
	searches = 0
	for _, opt := range []Options{{Neighbors: 40, Epsilon: 0.1}, {Neighbors: 8}, {}, {Neighbors: 20, Bandwidth: ScanBandwidth}} {
		m, err := s.Fit(t.Context(), opt)
		if err != nil {
			t.Fatal(err)
		}
		near(t, "coordinates", values(m.Coordinates()), values(mustFit(t, x, opt).Coordinates()), 0)
	}
	if searches > 0 {
		t.Error("a fit searched again")
	}
}

func TestCancelInEachStage(t *testing.T) {
	goroutines := runtime.NumGoroutine()
	for _, stage := range []Stage{StageNeighbors, StageEigen} {
		ctx, cancel := context.WithCancel(t.Context())
		m, err := Fit(ctx, rectangle(20_000), Options{Resources: Resources{Progress: func(now Stage, _, _ int64) {
			if now == stage {
				cancel()
			}
		}}})
		if cancel(); m != nil || !errors.Is(err, context.Canceled) {
			t.Errorf("cancelled in %s: got %v", stage, err)
		}
	}
	for wait := 0; runtime.NumGoroutine() > goroutines; wait++ {
		if time.Sleep(time.Millisecond); wait > 5000 {
			t.Fatal("goroutines are left running")
		}
	}
}

func TestBadOptions(t *testing.T) {
	for want, opt := range map[string]Options{
		"--alpha belongs to the Gaussian": {Alpha: 1, Kernel: Binary},
		"--directed needs a global ε":     {Directed: "1"},
		"at least 2":                      {Neighbors: 1},
		"--time is -1":                    {Time: new(-1.0)},
		"--epsilon is NaN":                {Epsilon: math.NaN()},
		"Gaussian kernel":                 {Kernel: Binary, Epsilon: 1},
		"choices":                         {Kernel: "cubic"},
		"--orient":                        {Orient: "height"},
		"not negative":                    {Weight: func(d float64) float64 { return -d }},
	} {
		_, err := Fit(t.Context(), rectangle(20), opt)
		wantError(t, err, want)
	}
}

func TestGivenGraph(t *testing.T) {
	// A path of four nodes, with unsorted columns and one weight given in two parts.
	path := sparse.NewCSR(4, 4, []int{0, 2, 4, 6, 7}, []int{1, 1, 2, 0, 3, 1, 2}, []float64{0.25, 0.75, 1, 1, 1, 1, 1})
	m, err := FitGraph(t.Context(), path, Options{})
	if err != nil {
		t.Fatal(err)
	}
	near(t, "λ", m.Eigenvalues(), []float64{0.5, -0.5, -1}, 1e-12)
	_, err = m.Transform(t.Context(), rectangle(1))
	wantError(t, err, "graph")
	_, err = FitGraph(t.Context(), path, Options{Neighbors: 5})
	wantError(t, err, "no columns or distances")
	for want, bad := range map[string]*sparse.CSR{
		"not symmetric": sparse.NewCSR(2, 2, []int{0, 1, 1}, []int{1}, []float64{1}),
		"not negative":  sparse.NewCSR(2, 2, []int{0, 1, 2}, []int{1, 0}, []float64{-1, -1}),
		"column 8":      sparse.NewCSR(2, 2, []int{0, 1, 2}, []int{7, 0}, []float64{1, 1}),
		"square":        sparse.NewCSR(1, 2, []int{0, 0}, nil, nil),
		"row pointers":  sparse.NewCSR(2, 2, []int{0, 3, 1}, []int{1}, []float64{1}),
	} {
		_, err := FitGraph(t.Context(), bad, Options{})
		wantError(t, err, want)
	}
}

func TestNeighborsWithCopies(t *testing.T) {
	s, err := NewSpace(t.Context(), mat.NewDense(5, 1, []float64{0, 3, 0, 1, 0}), Options{})
	if err != nil {
		t.Fatal(err)
	}
	got, err := s.Neighbors(t.Context(), 4)
	if want := []int64{0, 2, 4, 3, 1, 3, 0, 2, 2, 0, 4, 3, 3, 0, 2, 4, 4, 0, 2, 3}; err != nil || !slices.Equal(got.Indices, want) {
		t.Fatalf("got %v, %v; want %v", got, err, want)
	}
	near(t, "distances", values(got.Distances), []float64{0, 0, 0, 1, 0, 2, 3, 3, 0, 0, 0, 1, 0, 1, 1, 1, 0, 0, 0, 1}, 0)
}
