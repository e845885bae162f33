package engine

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/prepare"
	"github.com/diffmap/diffmap/engine/table"
	"github.com/diffmap/diffmap/knn"
)

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// randomCase draws a table, perhaps with copies and far-off groups, and valid options for it.
func randomCase(random *rand.Rand) (*table.Table, Options) {
	opt := Options{
		Components: 1 + random.IntN(8),
		Neighbors:  pick(random, 0, 0, 4, 12, AllNeighbors),
		Radius:     pick(random, 0, 0, 0, 1.3),
		Time:       new(pick(random, 0.0, 2, 2, 6)),
		Convention: pick(random, "", SymmetricConvention),
		Prepare: prepare.Options{
			Scale:  pick(random, prepare.None, prepare.Standard, prepare.MinMax),
			Metric: pick(random, "", "", prepare.Cosine, prepare.Pearson),
			PCA:    pick(random, 0, 0, 3),
		},
		Resources: Resources{Search: pick(random, knn.Auto, knn.Tree, knn.Scan, knn.Reference)},
	}
	switch random.IntN(6) {
	case 0:
		opt.Kernel = pick(random, Binary, Inverse)
	case 1:
		opt.Kernel, opt.Prepare.Metric = Similarity, pick(random, prepare.Cosine, prepare.Pearson)
	case 2:
		opt.Weight, opt.Alpha = func(d float64) float64 { return 3 / (1 + d*d) }, pick(random, 0, 0.5)
	case 3, 4:
		opt.Epsilon, opt.Alpha, opt.Directed = pick(random, 0.5, 3), pick(random, 0, 0.5, 1), pick(random, "", "", "f")
	}
	rows, groups := 25+random.IntN(70), pick(random, 1, 1, 3)
	x := tabulate(rows, func(i int) []float64 {
		return []float64{random.NormFloat64() + float64(i%groups*40), random.NormFloat64(), random.NormFloat64(), random.Float64()}
	})
	field := make([]float64, rows)
	for i := range field {
		field[i] = float64(random.IntN(3))
	}
	for range pick(random, 0, 0, 12) {
		x.SetRow(random.IntN(rows), x.RawRowView(random.IntN(3)))
	}
	return &table.Table{Matrix: x, Names: []string{"a", "b", "c", "d"}, Labels: []table.Label{table.NumericLabel("f", field)}}, opt
}

// referenceKernel is denseKernel for any fit without bridges, with copies sharing their weights.
func referenceKernel(t *testing.T, data *table.Table, opt Options, neighbors int) *mat.Dense {
	t.Helper()
	_, points, err := prepare.Fit(t.Context(), data.Matrix, data.Names, opt.Prepare, 1)
	if err != nil {
		t.Fatal(err)
	}
	x := mat.DenseCopyOf(points)
	if opt.resolve().automatic() {
		opt.Neighbors = neighbors
	}
	if opt.Directed != "" {
		return denseKernel(x, data.Labels[0].Values, opt)
	}
	if opt.resolve().countsCopies() {
		return denseKernel(x, nil, opt)
	}
	rows, _ := x.Dims()
	var distinct [][]float64
	group, copies, known := make([]int, rows), make([]float64, rows), map[string]int{}
	for i := range rows {
		key := fmt.Sprint(x.RawRowView(i))
		if _, ok := known[key]; !ok {
			known[key], distinct = len(distinct), append(distinct, x.RawRowView(i))
		}
		group[i] = known[key]
		copies[group[i]]++
	}
	small, k := denseKernel(tabulate(len(distinct), func(i int) []float64 { return distinct[i] }), nil, opt), mat.NewDense(rows, rows, nil)
	k.Apply(func(i, j int, _ float64) float64 {
		a, b := copies[group[i]], copies[group[j]]
		return small.At(group[i], group[j]) * math.Pow(a*b, opt.resolve().copyPower) / a / b
	}, k)
	return k
}

func TestRandomCombinations(t *testing.T) {
	for seed := range uint64(400) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			data, opt := randomCase(seeded(seed))
			m := mustFit(t, data, opt)
			kernel, err := m.Kernel(t.Context())
			if err != nil {
				t.Fatal(err)
			}
			k := kernel.ToDense()
			if s := m.Summary(); s.Bridges == 0 {
				near(t, "kernel", values(k), values(referenceKernel(t, data, opt, s.Neighbors)), 1e-9*mat.Max(k))
			}
			checkSpectrum(t, m, k)
			checkDistances(t, m, k)
			loaded := saveAndLoad(t, m)
			if opt.Weight == nil {
				checkPlacement(t, loaded, data)
			}
			checkPlacement(t, m, data)
		})
	}
}

func saveAndLoad(t *testing.T, m *Map) *Map {
	t.Helper()
	var file bytes.Buffer
	if err := m.Write(t.Context(), &file); err != nil {
		t.Fatal(err)
	}
	loaded, err := Read(t.Context(), bytes.NewReader(file.Bytes()), int64(file.Len()), Resources{DeferIndex: true})
	if err != nil {
		t.Fatal(err)
	}
	near(t, "loaded coordinates", values(loaded.Coordinates()), values(m.Coordinates()), 0)
	got, want := loaded.Summary(), m.Summary()
	if want.Seconds = got.Seconds; !reflect.DeepEqual(got, want) {
		t.Errorf("the loaded summary is\n%+v, want\n%+v", got, want)
	}
	return loaded
}

// checkPlacement holds the fitted rows to their coordinates, within what the residuals allow.
func checkPlacement(t *testing.T, m *Map, x mat.Matrix) {
	t.Helper()
	placed, err := m.Transform(t.Context(), x)
	if err != nil {
		t.Fatal(err)
	}
	want, share := m.Coordinates(), floats.Min(m.Walk().Stationary())
	for k, value := range m.Eigenvalues() {
		if c := k + m.options.convention.Offset(); math.Abs(value) > 1e-6 {
			near(t, "placed", column(placed.Coordinates, c), column(want, c), (m.Residuals()[k]+1e-12)/math.Abs(value)/math.Sqrt(share))
		}
	}
	if !vec.All(placed.Far, func(far bool) bool { return !far }) {
		t.Error("a fitted row is far")
	}
}

// checkDistances holds the walk to dense powers of M, and the bound on truncation to the truth.
func checkDistances(t *testing.T, m *Map, k *mat.Dense) {
	t.Helper()
	steps, pi := int(*m.options.Time), m.Walk().Stationary()
	var power mat.Dense
	power.Pow(denseWalk(k), steps)
	chances, err := m.Walk().Transitions(t.Context(), 1, steps)
	if err != nil {
		t.Fatal(err)
	}
	near(t, "row of M^t", chances, power.RawRowView(1), 1e-12)
	if m.model.Spectrum.Nodes.Counted() < len(pi) && (steps == 0 || m.options.convention.Offset() > 0) {
		return // these distances are between nodes, and k is between rows
	}
	for i := 1; i < len(pi); i++ {
		want := power.At(0, 0) + power.At(i, i) - 2*power.At(0, i)*math.Sqrt(pi[0]/pi[i])
		if m.options.convention.Offset() == 0 {
			want = 0
			for z, share := range pi {
				want += math.Pow(power.At(0, z)-power.At(i, z), 2) / share
			}
		}
		squared, bound, err := m.SquaredDistance(0, i)
		if err != nil {
			t.Fatal(err)
		}
		near(t, "squared distance", []float64{squared}, []float64{want}, bound+1e-12)
	}
}
