package explain

import (
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/engine"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/internal/dense"
	"github.com/diffmap/diffmap/internal/radix"
)

// distinctRows groups the rows of m that are copies of each other. The order of the groups does not
// depend on that of the table, and every sample in this package is drawn by place in it.
func distinctRows(m *engine.Map) [][]int32 {
	if m.Table() != nil {
		return m.Space().DistinctRows()
	}
	byDC1 := new(radix.Sorter).Order(mat.Col(nil, 0, m.Psi())) // The nodes of a given graph have no cells.
	return slices.Collect(slices.Chunk(byDC1, 1))
}

// sampleRows returns a fixed sample of so many rows of m, or all of them, ascending.
func sampleRows(m *engine.Map, count int) []int {
	order := slices.Concat(distinctRows(m)...)
	rows := vec.Map(vec.Sample(len(order), count), func(place int) int { return int(order[place]) })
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
	columns := columnsOf(psi)
	distinct := vec.Map(distinctRows(m), func(copies []int32) int { return int(copies[0]) })
	known = draw(columns, distinct, func(int) float64 { return 1 })
	tested = draw(columns, distinct, func(row int) float64 {
		return float64(len(columns)) + dense.Dot(psi.RawRowView(row), psi.RawRowView(row))
	})
	floats.Mul(tested.weights, vec.Pick(weightsOf(m), tested.rows))
	return known, tested
}

// draw is priority sampling among the candidate rows: it takes those with the largest size/u for
// uniform u, and weighs them so that sums over the sample are unbiased.
func draw(psi [][]float64, candidates []int, size func(row int) float64) sample {
	random := rand.New(rand.NewPCG(1, 1))
	priority := vec.Map(candidates, func(row int) float64 { return size(row) / (1 - random.Float64()) })
	drawn := vec.Largest(len(priority), sampledRows+1, func(i int) float64 { return priority[i] })
	threshold := 0.0 // the highest priority that was not drawn
	if len(drawn) > sampledRows {
		threshold = priority[drawn[sampledRows]]
		drawn = drawn[:sampledRows]
	}
	rows := vec.Pick(candidates, drawn)
	return sample{rows, pickRows(psi, rows), vec.Map(rows, func(row int) float64 { return max(1, threshold/size(row)) })}
}
