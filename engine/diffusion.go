package engine

import (
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/engine/internal/kernel"
)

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
