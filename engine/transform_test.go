package engine

import (
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/prepare"
	"github.com/diffmap/diffmap/engine/table"
)

func mustPlace(t *testing.T, m *Map, x mat.Matrix) *Placement {
	t.Helper()
	placed, err := m.Transform(t.Context(), x)
	if err != nil {
		t.Fatal(err)
	}
	return placed
}

func TestNewRowFollowsNystrom(t *testing.T) {
	x, row := rectangle(150), []float64{1.4, 0.3}
	m := mustFit(t, x, Options{Neighbors: 8, Components: 3})
	squares := func(row []float64) (d2 []float64, reach float64) {
		for j := range 150 {
			d2 = append(d2, math.Pow(floats.Distance(row, x.RawRowView(j), 2), 2))
		}
		return d2, slices.Sorted(slices.Values(d2))[7]
	}
	d2, reach := squares(row)
	want, total, strongest := make([]float64, 3), 0.0, 0.0
	for j := range d2 {
		if _, other := squares(x.RawRowView(j)); d2[j] <= max(reach, other) {
			weight := math.Exp(-d2[j] / ((reach + other) / 2))
			floats.AddScaled(want, weight, m.Psi().RawRowView(j))
			total, strongest = total+weight, max(strongest, weight)
		}
	}
	loop := 1 - math.Pow(strongest, 8)
	for k, value := range m.Eigenvalues() { // λψ = (Σ K ψ_j + loop·ψ)/(total + loop)
		want[k] *= value / (value*(total+loop) - loop)
	}
	near(t, "coordinates", values(mustPlace(t, m, mat.NewDense(1, 2, row)).Coordinates), want, 1e-12)
}

func TestFarRowsAreFiniteAndFlagged(t *testing.T) {
	x := rectangle(300)
	rows := mat.NewDense(5, 2, []float64{1e3, 0, 1.5, 0.5, 1e9, -1e9, 0.7, 0.2, 1e140, 0})
	for _, opt := range []Options{
		{}, {Alpha: 0.5}, {Epsilon: 0.02, Alpha: 1}, {Neighbors: AllNeighbors, Epsilon: 0.02}, {Radius: 0.3}, {Kernel: Inverse},
		{Epsilon: 0.02, Alpha: 1, Convention: SymmetricConvention},
	} {
		m := mustFit(t, x, opt)
		placed := mustPlace(t, m, rows)
		if !slices.Equal(placed.Far, []bool{true, false, true, false, true}) || !vec.All(values(placed.Coordinates), vec.Finite) {
			t.Errorf("%+v: far %v, coordinates %v", opt, placed.Far, values(placed.Coordinates))
		}
		near(t, "a row alone", values(mustPlace(t, m, rows.Slice(1, 2, 0, 2)).Coordinates), placed.Coordinates.RawRowView(1), 0)
	}
}

// cloud draws rows from a normal distribution whose deviations fall from 2 to 1, and shifts the last column.
func cloud(random *rand.Rand, rows, columns int, shift float64) *mat.Dense {
	return tabulate(rows, func(int) []float64 {
		row := make([]float64, columns)
		for j := range row {
			row[j] = random.NormFloat64() * (2 - float64(j)/float64(columns))
		}
		row[columns-1] += shift
		return row
	})
}

func TestFarHoldsInAnyDimension(t *testing.T) {
	for _, columns := range []int{2, 10, 100} {
		for _, neighbors := range []int{15, 300} {
			random := seeded(uint64(columns))
			m := mustFit(t, cloud(random, 1000, columns, 0), Options{Components: 2, Neighbors: neighbors})
			share := func(shift float64) float64 {
				far := mustPlace(t, m, cloud(random, 500, columns, shift)).Far
				return float64(len(vec.Where[int](len(far), func(i int) bool { return far[i] }))) / 500
			}
			if known, novel := share(0), share(9+1.5*math.Sqrt(float64(columns))); known > 0.02 || novel < 0.95 {
				t.Errorf("%d columns, N = %d: %g of the known rows are far, and %g of the novel ones", columns, neighbors, known, novel)
			}
		}
	}
}

func TestRowsAreNotFarFromFittedTwins(t *testing.T) {
	x := cloud(seeded(1), 500, 3, 0)
	twins := tabulate(500, func(i int) []float64 { return []float64{x.At(i, 0) + 1e-3, x.At(i, 1), x.At(i, 2)} })
	far := mustPlace(t, mustFit(t, stack(x, twins), Options{Neighbors: 15}), cloud(seeded(2), 200, 3, 0)).Far
	if count := len(vec.Where[int](len(far), func(i int) bool { return far[i] })); count > 10 {
		t.Errorf("%d of 200 rows are far", count)
	}
}

// In many dimensions the loop matters most. Without it these rows keep about 0.77 of the spread.
func TestHeldOutRowsKeepTheirSpread(t *testing.T) {
	x := cloud(seeded(3), 700, 30, 0)
	m := mustFit(t, x, Options{Neighbors: 15})
	fitted := m.Coordinates()
	placed := mustPlace(t, m, cloud(seeded(4), 700, 30, 0)).Coordinates
	if kept := mat.Norm(placed, 2) / mat.Norm(fitted, 2); kept < 0.82 || kept > 1.05 {
		t.Errorf("held-out rows keep %.2f of the spread", kept)
	}
	// A fitted row that has moved a little must not get a second loop.
	x.Apply(func(_, _ int, value float64) float64 { return value + 1e-3 }, x)
	near(t, "moved rows", values(mustPlace(t, m, x).Coordinates)[:50], values(fitted)[:50], 0.01)
}

func TestColumnsMatchByName(t *testing.T) {
	x := rectangle(100)
	m := mustFit(t, &table.Table{Matrix: x, Names: []string{"long", "short"}}, Options{})
	swapped := tabulate(100, func(i int) []float64 { return []float64{x.At(i, 1), 99, x.At(i, 0)} })
	checkPlacement(t, m, &table.Table{Matrix: swapped, Names: []string{"Short", "extra", "long"}})
	_, err := m.Transform(t.Context(), &table.Table{Matrix: x, Names: []string{"long", "shirt"}})
	wantError(t, err, "short", "shirt")
	_, err = m.Transform(t.Context(), swapped)
	wantError(t, err, "3 columns")
}

func TestManyGoroutines(t *testing.T) {
	x := clumps(4, 100)
	m := mustFit(t, x, Options{})
	loaded, want := saveAndLoad(t, m), mustPlace(t, m, x).Coordinates
	var group sync.WaitGroup
	for row := range 8 {
		group.Go(func() {
			placed, err := loaded.Transform(t.Context(), x.Slice(row, row+1, 0, 2))
			if err != nil || !slices.Equal(values(placed.Coordinates), want.RawRowView(row)) {
				t.Errorf("row %d: %v, %v", row, placed, err)
			}
			if again, err := Fit(t.Context(), x, Options{}); err != nil || !mat.Equal(again.Coordinates(), m.Coordinates()) {
				t.Errorf("a fit beside others differs: %v", err)
			}
		})
	}
	group.Wait()
}

func TestHeatKernelOnACircle(t *testing.T) {
	const n, time = 400, 0.1003
	m := mustFit(t, circle(n), Options{Neighbors: AllNeighbors, Epsilon: 0.002, Alpha: 1})
	got, err := m.HeatKernel(t.Context(), 0, time)
	if err != nil {
		t.Fatal(err)
	}
	want := slices.Repeat([]float64{1.0 / n}, n)
	for i := range want {
		for k := 1.0; k < 30; k++ {
			want[i] += 2 * math.Exp(-k*k*time) * math.Cos(k*2*math.Pi*float64(i)/n) / n
		}
	}
	near(t, "heat", got, want, 1e-3*want[0])
	_, err = mustFit(t, circle(n), Options{}).HeatKernel(t.Context(), 0, time)
	wantError(t, err, "--epsilon")
}
func TestPlacingOneRowAllocatesNothingPerFittedRow(t *testing.T) {
	allocated := func(rows, columns int) uint64 {
		x := cloud(seeded(1), rows, columns, 0)
		m := mustFit(t, x, Options{Neighbors: 10, Components: 1, Prepare: prepare.Options{Scale: prepare.Standard}})
		row, least := cloud(seeded(2), 1, columns, 0), uint64(math.MaxUint64)
		for range 10 { // The first builds the index, and a collection may empty the pools of any.
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			mustPlace(t, m, row)
			runtime.ReadMemStats(&after)
			least = min(least, after.TotalAlloc-before.TotalAlloc)
		}
		return least
	}
	for _, columns := range []int{3, 30} {
		if few, many := allocated(2000, columns), allocated(16000, columns); many > few+4096 {
			t.Errorf("%d columns: %d bytes among 2,000 rows, and %d among 16,000", columns, few, many)
		}
	}
}
