package engine

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/diffmap/diffmap/engine/internal/cutoff"
	"github.com/diffmap/diffmap/internal/parallel"
	"github.com/diffmap/diffmap/lanczos"
	"github.com/diffmap/diffmap/lanczos/laplacian"
)

// solve applies α to the kernel, and gives m its leading eigenpairs: so many, or all there are.
func (m *Map) solve(ctx context.Context, components int) (err error) {
	defer stopwatch(&m.seconds.Eigen)()
	w, piece := m.walk, m.piece
	if alpha := m.options.Alpha; alpha != 0 {
		if m.density, err = w.normalize(ctx, alpha); err != nil {
			return err
		}
	}
	if m.options.Alpha != 0 || len(m.bridges) > 0 {
		piece = w.partition()
	}
	if len(m.bridges) == 0 {
		m.piece = piece
	}
	result, err := laplacian.Smallest(ctx, &w.Kernel, min(components, len(w.Degree)-1), laplacian.Options{
		Threads: w.threads, Piece: piece, Method: m.options.solver, MaxBytes: m.solverBudget(), Progress: m.options.report(StageEigen),
	})
	if err != nil {
		return m.explainFailure(err)
	}
	m.psi, m.gaps, m.residuals, m.nextGap = result.Vectors, result.Gaps, result.Residuals, result.NextGap
	m.products += result.Products
	return parallel.For(ctx, w.threads, len(w.Degree), 16*nodeChunk, func(_, lo, hi int) {
		for i := lo; i < hi; i++ {
			factor := math.Sqrt(w.volume) / math.Sqrt(w.Degree[i]) // ψ = √(tr D)·D^−½ v
			for _, vector := range m.psi {
				vector[i] *= factor
			}
		}
	})
}

// explainFailure adds the likely cause and the way out to an error of the solver.
func (m *Map) explainFailure(err error) error {
	if large, ok := errors.AsType[*laplacian.MemoryError](err); ok {
		return m.memoryError(large.Bytes, fewerComponents)
	}
	if !errors.Is(err, lanczos.ErrNotConverged) {
		return err
	}
	w := m.walk
	loosest := m.topRows(func(node int) float64 { return w.Kernel.Loop[node] / w.Degree[node] })
	return fmt.Errorf("%w. The rows closest to being cut off are %s. %s", err, m.nameRows(loosest), m.remedy())
}

// finish cuts the spectrum to the components that were asked for, turns them, and checks them.
func (m *Map) finish(ctx context.Context, components int) error {
	m.addCopyContrasts(components)
	if accuracy := m.options.Accuracy; accuracy > 0 {
		t, values := m.options.time(), m.Eigenvalues()
		// The ratio is taken first, since λ^t itself may underflow.
		small := func(value float64) bool { return !(value > 0 && math.Pow(value/values[0], t) > accuracy) }
		if first := slices.IndexFunc(values, small); first >= 0 {
			components = min(components, max(first, 1))
		}
	}
	if components < len(m.gaps) {
		m.nextGap = m.gaps[components]
		m.psi, m.gaps, m.residuals = slices.Delete(m.psi, components, len(m.psi)), m.gaps[:components], m.residuals[:components]
	}
	for k, value := range m.Eigenvalues() {
		if math.IsNaN(m.gain(k, m.options.power())) {
			return fmt.Errorf("the eigenvalue of dc%d is %.6g, which has no power %g: use at most %d --components, or a --time that makes the power whole",
				k+1, value, m.options.power(), k)
		}
	}
	if err := m.turn(ctx); err != nil {
		return err
	}
	return m.diagnose(ctx)
}

// addCopyContrasts inserts the eigenvalue 0, which the walk on rows has once for each copy and the
// walk on nodes lacks. Such a component averages 0 on every node; Psi gives its values on rows.
func (m *Map) addCopyContrasts(components int) {
	at := slices.IndexFunc(m.gaps, func(gap float64) bool { return gap > 1 })
	if at < 0 {
		at = len(m.gaps)
	}
	copies := m.countedRows() - len(m.walk.Degree)
	if copies > 0 && at == len(m.gaps) && !(m.nextGap <= 1) {
		m.nextGap = 1
	}
	count := min(copies, components-at)
	if count <= 0 {
		return
	}
	m.contrasts = [2]int{at, at + count}
	m.gaps = slices.Insert(m.gaps, at, slices.Repeat([]float64{1}, count)...)
	m.residuals = slices.Insert(m.residuals, at, make([]float64, count)...)
	for range count {
		m.psi = slices.Insert(m.psi, at, make([]float64, len(m.walk.Degree)))
	}
}

// gain returns λ^power for a component.
func (m *Map) gain(k int, power float64) float64 {
	switch gap := m.gaps[k]; {
	case gap < 0.5 && power != 1:
		return math.Exp(power * math.Log1p(-gap)) // keeps the digits of a tiny gap
	case math.Abs(1-gap) < cutoff.Eigenvalue:
		return math.Pow(0, power)
	default:
		return math.Pow(1-gap, power)
	}
}

// turn fixes the sign of each component: by its largest entry, or by the column Orient.
func (m *Map) turn(ctx context.Context) error {
	var guide []float64
	if m.options.Orient != "" {
		var err error
		if guide, err = m.table.Column(m.options.Orient); err != nil {
			return fmt.Errorf("--orient: %w", err)
		}
	}
	return parallel.For(ctx, m.walk.threads, len(m.psi), 1, func(_, k, _ int) {
		psi := m.psi[k]
		value := func(node int32) float64 { return psi[node] * m.metric(int(node)) }
		sign := m.leadingEntry(value)
		if guide != nil {
			if trend := m.trend(value, guide) * m.gain(k, m.options.power()); math.Abs(trend) > 0 {
				sign = trend
			}
		}
		if sign < 0 {
			floats.Scale(-1, psi)
		}
	})
}

// leadingEntry returns the value of the first row that is within 1e-4 of the largest in size.
func (m *Map) leadingEntry(value func(node int32) float64) float64 {
	largest := 0.0
	for node := range int32(len(m.walk.Degree)) {
		if size := math.Abs(value(node)); size > largest {
			largest = size
		}
	}
	for _, node := range m.walk.Node {
		if math.Abs(value(node)) >= largest*cutoff.Leading {
			return value(node)
		}
	}
	return 0
}

// trend returns the covariance of value and guide, over the rows where guide has a number.
func (m *Map) trend(value func(node int32) float64, guide []float64) float64 {
	var x, y []float64
	for row, g := range guide {
		if !math.IsNaN(g) {
			x, y = append(x, value(m.walk.Node[row])), append(y, g)
		}
	}
	return stat.Covariance(x, y, nil)
}
