package explain

import (
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/engine"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/internal/dense"
)

// A sample is ψ on some of the distinct rows. It has no copies, since a copy would predict its original.
type sample struct {
	rows    []int
	psi     [][]float64 // by component
	weights []float64   // in proportion to the number of rows that each stands for
}

// samples draws the rows that local fits are made on, evenly, and those that they are tested on. Of
// the latter's chances half go by Σψ², so that a component on a few rows of a large table is not missed.
func samples(m *engine.Map) (known, tested sample) {
	psi := m.Psi()
	_, count := psi.Dims()
	known = draw(psi, m.Walk(), func(int) float64 { return 1 })
	tested = draw(psi, m.Walk(), func(row int) float64 { return float64(count) + dense.Dot(psi.RawRowView(row), psi.RawRowView(row)) })
	return known, tested
}

// draw is priority sampling: it takes the rows with the largest size/u for uniform u, and weighs
// them so that sums over the sample are unbiased.
func draw(psi *mat.Dense, walk *engine.Walk, size func(row int) float64) sample {
	random, seen := rand.New(rand.NewPCG(1, 1)), make([]bool, len(walk.Degree))
	priority := make([]float64, len(walk.Node))
	for row, node := range walk.Node {
		if !seen[node] {
			seen[node], priority[row] = true, size(row)/(1-random.Float64())
		}
	}
	rows, cut := vec.Largest(len(priority), min(len(seen), sampledRows+1), func(row int) float64 { return priority[row] }), 0.0
	if len(rows) > sampledRows {
		rows, cut = rows[:sampledRows], priority[rows[sampledRows]]
	}
	_, count := psi.Dims()
	s := sample{rows: rows, psi: make([][]float64, count)}
	for _, row := range rows {
		s.weights = append(s.weights, max(1, cut/size(row)))
		for k, value := range psi.RawRowView(row) {
			s.psi[k] = append(s.psi[k], value)
		}
	}
	return s
}
