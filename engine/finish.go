package engine

// This file is the last stage of a fit: it makes a Map of a solution, with what the user must know of it.

import (
	"context"
	"slices"

	"github.com/diffmap/diffmap/engine/drivers"
	"github.com/diffmap/diffmap/engine/internal/diagnose"
	"github.com/diffmap/diffmap/engine/internal/model"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/notice"
)

// finish cuts a solution to the components that were asked for, gives them their signs, and checks them.
func (f *fitter) finish(ctx context.Context, solved solution) (*Map, error) {
	opt, k := f.options, solved.kernel
	s := solved.spectrum
	if solved.estimate == nil && opt.RowWeights == nil {
		s = s.WithCopyContrasts(f.components)
	}
	s = s.Leading(f.components).Accurate(opt.Accuracy, *opt.Time)
	s.Products = f.products
	if err := s.Check(opt.convention); err != nil {
		return nil, err
	}
	if err := s.OrientInPlace(ctx, opt.convention, f.guide); err != nil {
		return nil, err
	}
	diagnostics, err := diagnose.Measure(ctx, s, len(k.Bridges))
	if err != nil {
		return nil, err
	}
	if k.Rule.HasGenerator() {
		diagnostics.Localized = vec.Filter(diagnostics.Localized, func(l diagnose.Localized) bool { return onAHandful(diagnostics, l) })
	}
	notices := slices.Concat(f.notices, diagnose.OnCutGaussian(k), f.wording(solved).Notices(diagnostics, s))
	if e := solved.estimate; e != nil {
		e.Agreement = e.Agreement[:len(s.Gaps)]
		exact := notice.Phrasef("{landmarks all}")
		if opt.givesLandmarks() && opt.edges == automaticN { // The landmarks alone asked for this N.
			exact += notice.Phrasef(" with {neighbors %d}", e.Neighbors)
		}
		notices = append(notices, diagnose.OnEstimate(len(k.Degree), e.Agreement, exact)...)
	}
	var found []drivers.Driver
	if f.table != nil {
		if found, err = drivers.Find(ctx, f.table, f.recipe, opt.Prepare, s.LeadingByRow(2), opt.RowWeights, opt.Threads); err != nil {
			return nil, err
		}
		notices = append(notices, drivers.Notices(found)...)
	}
	parts := &model.Model{
		Table: f.table, Labels: f.labels, RowWeights: opt.RowWeights, Recipe: f.recipe, Kernel: k, Spectrum: s,
		Estimate: solved.estimate, Share: solved.share, Diagnostics: diagnostics, Drivers: found,
	}
	if solved.kernelRows != nil {
		parts.KernelRows = solved.kernelRows.InTable
	}
	parts.Notices = slices.Concat(notices, onRates(parts))
	m := newMap(opt, parts, f.all, solved.kernelRows)
	m.seconds = f.seconds
	return m, nil
}

// wording says how to name rows, and how to get a graph that is better connected than that of a solution.
func (f *fitter) wording(solved solution) diagnose.Wording {
	k := solved.kernel
	w := diagnose.Wording{RowNamer: func() func(int) string { return rowNamer(f.table, f.labels) }, Given: f.table == nil}
	switch opt := f.options; {
	case f.searcher == nil:
		w.Remedy = "Add edges to the graph, or map its parts one by one."
	case solved.estimate != nil && opt.givesLandmarks():
		w.Remedy = notice.Phrasef("Landmarks lie farther apart than the rows: try more {landmarks}, or a larger {neighbors}, {radius} or {epsilon}.")
	case f.notices.Find(KeptFine) != nil:
		w.Remedy = notice.Phrasef("Read the other components, or leave those rows out with {where}.")
	case opt.Radius > 0:
		w.Remedy = notice.Phrasef("Try a larger {radius}, or leave out {radius}, {neighbors} and {epsilon}.")
	case opt.edges == withinEpsilon:
		w.Remedy = notice.Phrasef("Leave out {epsilon}, so that the bandwidth follows the density, or try a larger one.")
	case k.Rule.Epsilon > 0:
		w.Remedy = notice.Phrasef("Try a larger {epsilon} or {neighbors}, or leave both out.")
	case opt.edges == givenN || opt.givesLandmarks():
		w.Remedy = notice.Phrasef("Try a larger {neighbors}, or leave it out.")
	case f.table == nil:
		w.Remedy = notice.Phrasef("Try {neighbors} above %d, or give more distances.", k.Rule.Neighbors)
	default:
		w.Remedy = notice.Phrasef("Try {neighbors} above %d, or leave those rows out with {where}.", k.Rule.Neighbors)
	}
	return w
}
