package engine

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/diffmap/diffmap/engine/internal/cutoff"
	"github.com/diffmap/diffmap/engine/internal/diagnose"
	"github.com/diffmap/diffmap/engine/internal/kernel"
	"github.com/diffmap/diffmap/engine/internal/model"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/notice"
)

// NoRates is the code of the refusal of rates that would mean nothing, and of the warning that says so.
const NoRates notice.Code = "no_rates"

// neighborsForRates is the automatic N under α. Fewer make the rates too low, by about 10% at half as many.
// More blur the tails of a sample, and the barriers between its wells.
const neighborsForRates = 60

// solveForRates returns the solution for α under the local bandwidth, when N was not given.
func (f *fitter) solveForRates(ctx context.Context, rule kernel.Rule) (solution, error) {
	const leastNeighborhoods = 8 // so that a small table still has a shape
	distinct := len(f.searcher.Rows.First)
	fitted := min(distinct, cmp.Or(f.options.Landmarks, distinct))
	n := min(neighborsForRates, max(FirstNeighbors, fitted/leastNeighborhoods))
	if fitted < distinct {
		return f.solveWide(ctx, rule, min(float64(n)/float64(fitted), 1))
	}
	return f.solveSample(ctx, rule, n, 0, nil)
}

// GeneratorEigenvalues returns the rate of each component: its eigenvalue under the generator
// Δ + 2(1 − α)∇ln p·∇ with the sign changed, in the inverse square of the prepared rows' unit. That is the
// Fokker–Planck operator at α = ½, and the Laplace–Beltrami operator at α = 1.
//
// The map needs α above 0, or a global ε. Under a global ε the rate is −4 ln λ/ε, or +Inf if λ ≤ 0; if N
// was chosen automatically, it comes from a second fit whose Gaussian N does not cut off. A map that
// cannot give true rates, such as one in pieces, gives an error with the code NoRates.
func (m *Map) GeneratorEigenvalues() (_ []float64, err error) {
	switch rule := &m.model.Kernel.Rule; {
	case rule.Epsilon > 0:
		if m, err = m.withWholeGaussian(context.Background()); err != nil {
			return nil, err
		}
	case !rule.HasGenerator():
		return nil, badOption("the kernel of this map has no generator: fit a table with {alpha 0.5} for the rates of a dynamics, or {alpha 1} for those of the geometry")
	}
	if fault := ratesFault(m.model); fault != "" {
		return nil, notice.Refusef(NoRates, "the map has no rates, because %s", fault)
	}
	return rates(m.model), nil
}

// rates converts the spectral gaps of a map that has a generator.
func rates(m *model.Model) []float64 {
	rule, rates := &m.Kernel.Rule, make([]float64, len(m.Spectrum.Gaps))
	for k, gap := range m.Spectrum.Gaps {
		rates[k] = rule.Generator.Speed * gap
		if rule.Epsilon > 0 {
			rates[k] = -4 * math.Log1p(-min(gap, 1)) / rule.Epsilon
		}
	}
	return rates
}

// ratesFault says why the spectral gaps of a map are not those of a diffusion, and what to do. It is
// empty if they are.
func ratesFault(m *model.Model) notice.Phrase {
	// Under a global ε, a step is short enough if the slowest component loses at most this share in it.
	const largestGap = 0.1
	d, k, gap := m.Diagnostics, m.Kernel, m.Spectrum.Gaps[0]
	remedy := notice.Phrasef("Try a larger {neighbors}, or leave out the rows that lie apart with {where}")
	if k.Rule.Epsilon > 0 {
		remedy = notice.Phrasef("Give {alpha} without {epsilon}, {neighbors} and {radius}")
	}
	unresolved := slices.IndexFunc(d.Localized, func(l diagnose.Localized) bool { return l.Component <= diagnose.Leading && onAHandful(d, l) })
	switch {
	case len(d.Pieces) > 1 || gap < cutoff.Gap:
		return notice.Phrasef("its graph is in pieces, or all but so, and no row shows how fast one is reached from another. %s", remedy)
	case unresolved >= 0:
		return notice.Phrasef("dc%d sits on a few rows. %s", d.Localized[unresolved].Component, remedy)
	case k.Rule.Epsilon > 0 && gap > largestGap:
		return notice.Phrasef("ε is as wide as the features of the data. %s", remedy)
	case diagnose.OnCutGaussian(k) != nil:
		return notice.Phrasef("its Gaussian is cut off. %s", remedy)
	}
	return ""
}

// onAHandful reports whether a localized mode of a generator is a fault of the sample. Otherwise it is true:
// a rare state, or a mode that grows in the tails of the density, as Hermite's polynomials do.
func onAHandful(d diagnose.Diagnostics, l diagnose.Localized) bool {
	return d.Participation[l.Component-1] < FirstNeighbors
}

// definesRates reports whether a map's own kernel is that of a generator. At α = 0 it is so only under a
// global ε that decides the edges.
func definesRates(k *kernel.Kernel) bool {
	return k.Rule.HasGenerator() || k.Rule.Epsilon > 0 && (k.Alpha > 0 || k.Rule.Neighbors >= k.Counted() && k.Rule.Radius == 0)
}

// summaryRates returns the finite rates of a map, or nil if it has none.
func summaryRates(m *model.Model) []float64 {
	if !definesRates(m.Kernel) || ratesFault(m) != "" {
		return nil
	}
	return slices.DeleteFunc(rates(m), func(rate float64) bool { return !vec.Finite(rate) })
}

// onRates warns if α was given, and the map has no rates.
func onRates(m *model.Model) notice.List {
	if k := m.Kernel; k.Alpha == 0 || !definesRates(k) || ratesFault(m) == "" {
		return nil
	}
	return notice.List{notice.Warnf(NoRates, "The map has no rates, because %s.", ratesFault(m))}
}
