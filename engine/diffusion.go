package engine

import (
	"context"
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// SquaredDistance returns the squared distance between rows i and j of the map, and a bound on
// what the components left out would change: the squared diffusion distance lies within ±bound.
//
// Under WalkConvention that distance is Σ_z (M^t_iz − M^t_jz)²/π_z, and under
// SymmetricConvention it is S^t_ii + S^t_jj − 2 S^t_ij.
func (m *Map) SquaredDistance(i, j int) (squared, bound float64, err error) {
	w := m.walk
	if err := w.checkRows(i, j); err != nil {
		return 0, 0, err
	}
	a, b := int(w.Node[i]), int(w.Node[j])
	ma, mb := m.metric(a), m.metric(b)
	if a == b {
		if i != j && w.separate && m.options.time() == 0 {
			bound = 2 * ma * ma * w.volume * w.count(a) / w.Degree[a] // M^0 tells copies apart
		}
		return 0, bound, nil
	}
	// By Parseval's identity, the squared differences in all eigenvectors add up to whole.
	whole := w.volume * (ma*ma*w.count(a)/w.Degree[a] + mb*mb*w.count(b)/w.Degree[b])
	squared = (ma - mb) * (ma - mb)
	rest, power := whole-squared, m.options.power()
	for k, psi := range m.psi {
		difference := ma*psi[a] - mb*psi[b]
		rest -= difference * difference
		squared += math.Pow(m.gain(k, power)*difference, 2)
	}
	// The pairs are exact for a matrix within 2‖R‖ of S, where R holds their residuals.
	solver := (2*max(2*power, 1)*2*floats.Norm(m.residuals, 2) + 0x1p-44) * whole
	return squared, math.Pow(m.largestLeftOut(), 2*power)*max(rest, 0) + solver, nil
}

// largestLeftOut bounds |λ| among the components left out: from above by the last one kept, and
// from below by Gershgorin's discs of M.
func (m *Map) largestLeftOut() float64 {
	return max(1-m.gaps[len(m.gaps)-1], 1-2*m.walk.laziness)
}

// GeneratorEigenvalues returns −4 ln λ/ε for each component. As ε shrinks they approach the
// eigenvalues of the Laplace–Beltrami operator if α = 1, and of the Fokker–Planck operator if
// α = ½. A component with λ ≤ 0 gets +Inf. The map needs a global ε.
func (m *Map) GeneratorEigenvalues() ([]float64, error) {
	if m.rule.Epsilon == 0 {
		return nil, errNeedsEpsilon
	}
	rates := make([]float64, len(m.gaps))
	for k, gap := range m.gaps {
		rates[k] = -4 * math.Log1p(-min(gap, 1)) / m.rule.Epsilon
	}
	return rates, nil
}

var errNeedsEpsilon = errors.New("the generator and the heat kernel need a global ε: fit with --epsilon NUMBER, nearest or scan")

// HeatKernel returns the share of a unit of heat, placed on a row, that each row holds after the
// given time. That is a row of M^s with s = 4·time/ε, interpolated between whole steps; it costs
// s products with the kernel, and no component is left out. The map needs a global ε.
func (m *Map) HeatKernel(ctx context.Context, row int, time float64) ([]float64, error) {
	if m.rule.Epsilon == 0 {
		return nil, errNeedsEpsilon
	}
	steps, fraction := math.Modf(4 * time / m.rule.Epsilon)
	if !(time >= 0 && steps <= math.MaxInt32) {
		return nil, fmt.Errorf("the time is %g; it must be from 0 to %g", time, math.MaxInt32*m.rule.Epsilon/4)
	}
	heat, err := m.walk.Transitions(ctx, row, int(steps))
	if err != nil {
		return nil, err
	}
	// One more step for a distribution p is π·M(p/π).
	stationary := m.walk.Stationary()
	relative := floats.DivTo(make([]float64, len(heat)), heat, stationary)
	next, err := m.walk.Diffuse(ctx, mat.NewVecDense(len(heat), relative), 1)
	if err != nil {
		return nil, err
	}
	for i := range heat {
		heat[i] += fraction * (stationary[i]*next.At(i, 0) - heat[i])
	}
	return heat, nil
}
