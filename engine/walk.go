package engine

import (
	"context"
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/engine/internal/input"
	"github.com/diffmap/diffmap/engine/internal/kernel"
	"github.com/diffmap/diffmap/engine/internal/model"
)

// A Walk is the Markov chain M = D⁻¹K behind a map. Its methods take and return input rows.
type Walk struct {
	kernelHandle // to no kernel in a landmark map
	nodes        *kernel.Nodes
	whole        func(context.Context) (*model.Model, error) // has the kernel on which steps are taken
}

type kernelHandle = kernel.Handle

func walkOn(k *kernel.Kernel) *Walk {
	whole := func(context.Context) (*model.Model, error) { return &model.Model{Kernel: k}, nil }
	return &Walk{kernelHandle: k.Handle(), nodes: &k.Nodes, whole: whole}
}

// Walk returns the Markov chain whose eigenvectors make the map.
func (m *Map) Walk() *Walk {
	if m.Landmarks() == 0 {
		if whole, err := m.whole(context.Background()); err == nil { // The first step reports a failure.
			return walkOn(whole.Kernel)
		}
	}
	return &Walk{nodes: m.model.Spectrum.Nodes, whole: m.whole}
}

// WalkWithoutBridges returns the walk that never leaves the piece it starts in.
func (m *Map) WalkWithoutBridges(ctx context.Context) (*Walk, error) {
	whole, err := m.whole(ctx)
	if err != nil {
		return nil, err
	}
	k, err := whole.Kernel.WithoutBridges(ctx)
	if err != nil {
		return nil, err
	}
	return walkOn(k), nil
}

// Stationary returns π, the share of its time that the walk spends on each row.
func (w *Walk) Stationary() []float64 {
	shares := make([]float64, len(w.nodes.Node))
	for row, node := range w.nodes.Node {
		shares[row] = w.nodes.Degree[node] / w.nodes.Volume * w.nodes.RowShare(row)
	}
	return shares
}

// Diffuse returns M^steps·signal, where signal has one row for each row of the table.
func (w *Walk) Diffuse(ctx context.Context, signal mat.Matrix, steps int) (*mat.Dense, error) {
	whole, err := w.whole(ctx)
	if err != nil {
		return nil, err
	}
	k := whole.Kernel
	if input.IsNil(signal) {
		return nil, errors.New("there is no signal to diffuse")
	}
	rows, width := signal.Dims()
	switch {
	case rows != len(k.Node) || width == 0:
		return nil, fmt.Errorf("the signal is %d × %d; it needs %d rows and a column", rows, width, len(k.Node))
	case steps < 0:
		return nil, fmt.Errorf("the walk cannot take %d steps", steps)
	case steps == 0:
		return mat.DenseCopyOf(signal), nil
	}
	byNode := make([]float64, len(k.Degree)*width)
	for row, node := range k.Node {
		for c := range width {
			byNode[int(node)*width+c] += signal.At(row, c) * k.RowShare(row)
		}
	}
	if err := k.Advance(ctx, byNode, byNode, width, steps); err != nil {
		return nil, err
	}
	result := mat.NewDense(rows, width, nil)
	for row, node := range k.Node {
		result.SetRow(row, byNode[int(node)*width:][:width])
	}
	return result, nil
}

// Transitions returns a row of M^steps: the chance of standing on each row so many steps after
// leaving the given one.
func (w *Walk) Transitions(ctx context.Context, row, steps int) ([]float64, error) {
	whole, err := w.whole(ctx)
	if err != nil {
		return nil, err
	}
	chances := walkOn(whole.Kernel).Stationary()
	if err := kernel.CheckRows(len(chances), row); err != nil {
		return nil, err
	}
	start := mat.NewVecDense(len(chances), nil)
	start.SetVec(row, 1)
	column, err := w.Diffuse(ctx, start, steps)
	if err != nil {
		return nil, err
	}
	// The walk is reversible: π_i M^t_ij = π_j M^t_ji.
	floats.Scale(1/chances[row], chances)
	floats.Mul(chances, column.RawMatrix().Data)
	return chances, nil
}

// SquaredDistance returns the squared distance between rows i and j of the map, and a bound on
// what the components left out would change: the squared diffusion distance lies within ±bound.
//
// Under WalkConvention that distance is Σ_z (M^t_iz − M^t_jz)²/π_z, and under
// SymmetricConvention it is S^t_ii + S^t_jj − 2 S^t_ij.
func (m *Map) SquaredDistance(i, j int) (squared, bound float64, err error) {
	whole, err := m.whole(context.Background())
	if err != nil {
		return 0, 0, err
	}
	k := whole.Kernel
	if err := kernel.CheckRows(len(k.Node), i, j); err != nil || i == j {
		return 0, 0, err
	}
	squared, bound = whole.Spectrum.SquaredDistance(m.options.convention, int(k.Node[i]), int(k.Node[j]), k.Laziness)
	return squared, bound, nil
}

// withWholeGaussian returns the map on which the generator and the heat kernel have their meaning:
// this one, unless automatic N has cut its Gaussian off.
func (m *Map) withWholeGaussian(ctx context.Context) (*Map, error) {
	k := m.model.Kernel
	if k.Rule.Epsilon == 0 {
		return nil, badOption("the heat kernel needs a global ε: fit with {epsilon NUMBER} or {epsilon nearest}")
	}
	if !m.options.automatic() || k.Rule.Neighbors >= k.Counted() || m.Table() == nil {
		return m, nil
	}
	return m.uncut.get(func() (*Map, error) {
		_, components := m.Dims()
		return m.Space().Fit(ctx, Options{Components: components, Neighbors: AllNeighbors, Epsilon: k.Rule.Epsilon})
	})
}

// HeatKernel returns the share of a unit of heat, placed on a row, that each row holds after the
// given time. That is a row of M^s with s = 4·time/ε, interpolated between whole steps; it costs
// s products with the kernel, and no component is left out. The map needs a global ε.
func (m *Map) HeatKernel(ctx context.Context, row int, time float64) ([]float64, error) {
	m, err := m.withWholeGaussian(ctx)
	if err != nil {
		return nil, err
	}
	steps, fraction := math.Modf(4 * time / m.model.Kernel.Rule.Epsilon)
	if !(time >= 0 && steps <= math.MaxInt32) {
		return nil, fmt.Errorf("the time is %g; it must be from 0 to %g", time, math.MaxInt32*m.model.Kernel.Rule.Epsilon/4)
	}
	heat, err := m.Walk().Transitions(ctx, row, int(steps))
	if err != nil {
		return nil, err
	}
	// One more step for a distribution p is π·M(p/π).
	stationary := m.Walk().Stationary()
	relative := floats.DivTo(make([]float64, len(heat)), heat, stationary)
	next, err := m.Walk().Diffuse(ctx, mat.NewVecDense(len(heat), relative), 1)
	if err != nil {
		return nil, err
	}
	for i := range heat {
		heat[i] += fraction * (stationary[i]*next.At(i, 0) - heat[i])
	}
	return heat, nil
}
