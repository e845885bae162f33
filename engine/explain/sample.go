package explain

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/engine"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/internal/dense"
	"github.com/diffmap/diffmap/knn/points"
)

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
func samples(ctx context.Context, m *engine.Map) (known, tested sample, err error) {
	psi := m.Psi()
	rows, count := psi.Dims()
	distinct := vec.Sequence[int32](0, rows)
	if m.Points() != nil && m.Summary().DistinctRows < rows {
		distinct, _, err = points.Distinct(ctx, m.Points(), m.Options().Threads)
		if err != nil {
			return known, tested, err
		}
	}
	known = draw(psi, distinct, func(int) float64 { return 1 })
	tested = draw(psi, distinct, func(row int) float64 { return float64(count) + dense.Dot(psi.RawRowView(row), psi.RawRowView(row)) })
	floats.Mul(tested.weights, vec.Pick(weightsOf(m), tested.rows))
	return known, tested, nil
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

// contentOrder lists the rows in the order of a hash of their cells. What is drawn by place in this list
// does not depend on the order of the table.
func contentOrder(ctx context.Context, m *engine.Map) ([]int32, error) {
	cells, err := points.FromMatrix(m.Table().Matrix)
	if err != nil {
		return nil, err
	}
	hashes, err := points.Hashes(ctx, cells, m.Options().Threads)
	order := vec.Sequence[int32](0, len(hashes))
	slices.SortFunc(order, func(a, b int32) int { return cmp.Compare(hashes[a], hashes[b]) })
	return order, err
}
