package explain

import (
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/engine"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/internal/dense"
)

// distinctRows groups the rows of m that are copies of each other. The order of the groups does not
// depend on that of the table, and every sample in this package is drawn by place in it.
func distinctRows(m *engine.Map) [][]int32 {
	if m.Table() != nil {
		return m.Space().DistinctRows()
	}
	rows, _ := m.Dims()
	return slices.Collect(slices.Chunk(vec.Sequence[int32](0, rows), 1))
}

// sampleRows returns a fixed sample of so many rows of m, or all of them, ascending.
func sampleRows(m *engine.Map, count int) []int {
	order := slices.Concat(distinctRows(m)...)
	rows := vec.Sample(len(order), count)
	for i, place := range rows {
		rows[i] = int(order[place])
	}
	slices.Sort(rows)
	return rows
}

// sampledRows is the size of the samples on which directions are judged. The work goes with its square.
const sampledRows = 2000

// A sample is ψ on some of the distinct rows. It has no copies, since a copy would predict its original.
type sample struct {
	rows    []int
	psi     [][]float64 // by component
	weights []float64   // in proportion to the number of rows that each stands for
}

// samples draws the rows that local fits are made on, evenly, and those that they are tested on. Rows
// with a large Σψ² are tested more often, so that a component on a few rows of a large table is not missed.
func samples(m *engine.Map) (known, tested sample) {
	psi := m.Psi()
	_, count := psi.Dims()
	var distinct []int32
	for _, copies := range distinctRows(m) {
		distinct = append(distinct, copies[0])
	}
	known = draw(psi, distinct, func(int) float64 { return 1 })
	tested = draw(psi, distinct, func(row int) float64 { return float64(count) + dense.Dot(psi.RawRowView(row), psi.RawRowView(row)) })
	floats.Mul(tested.weights, vec.Pick(weightsOf(m), tested.rows))
	return known, tested
}

// draw is priority sampling among the candidate rows: it takes those with the largest size/u for
// uniform u, and weighs them so that sums over the sample are unbiased.
func draw(psi *mat.Dense, candidates []int32, size func(row int) float64) sample {
	random := rand.New(rand.NewPCG(1, 1))
	priority := make([]float64, len(candidates))
	for i, row := range candidates {
		priority[i] = size(int(row)) / (1 - random.Float64())
	}
	drawn := vec.Largest(len(priority), sampledRows+1, func(i int) float64 { return priority[i] })
	threshold := 0.0 // the highest priority that was not drawn
	if len(drawn) > sampledRows {
		threshold = priority[drawn[sampledRows]]
		drawn = drawn[:sampledRows]
	}
	_, count := psi.Dims()
	s := sample{psi: make([][]float64, count)}
	for _, i := range drawn {
		row := int(candidates[i])
		s.rows = append(s.rows, row)
		s.weights = append(s.weights, max(1, threshold/size(row)))
		for k, value := range psi.RawRowView(row) {
			s.psi[k] = append(s.psi[k], value)
		}
	}
	return s
}
