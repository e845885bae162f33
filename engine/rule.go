package engine

// This file is the first stage of a fit: it settles how the edges are weighed, and so the points of
// directed diffusion.

import (
	"cmp"
	"context"

	"github.com/diffmap/diffmap/engine/internal/input"
	"github.com/diffmap/diffmap/engine/internal/kernel"
	"github.com/diffmap/diffmap/engine/internal/search"
	"github.com/diffmap/diffmap/knn"
)

// rule returns the rule that the options ask for, with ε settled and N still open.
func (f *fitter) rule(ctx context.Context) (kernel.Rule, error) {
	opt := f.options
	rule := kernel.Rule{Kind: opt.Kernel, Radius: opt.Radius, Custom: opt.Weight, CopyPower: opt.copyPower}
	if opt.Bandwidth == LocalBandwidth {
		rule.Generator.Alpha, rule.OwnLoop = opt.Alpha, true
	}
	if !opt.findsEpsilon() {
		if opt.global {
			rule.Epsilon = cmp.Or(opt.Epsilon, opt.Radius*opt.Radius/2)
		}
		return rule, nil
	}
	if opt.Directed == "" && opt.Neighbors < len(f.searcher.Rows.First) && !opt.givesLandmarks() {
		// The graph needs this search anyway, and ε can be read from it.
		if _, err := f.searcher.Lists(ctx, knn.Query{K: max(opt.Neighbors, FirstNeighbors)}); err != nil {
			return rule, err
		}
	}
	var err error
	if opt.Bandwidth == NearestBandwidth {
		rule.Epsilon, err = f.searcher.NearestEpsilon(ctx)
		return rule, err
	}
	sums, err := kernelSums(ctx, f.searcher)
	if err != nil {
		return rule, err
	}
	rule.Epsilon = sums.Steepest().Epsilon
	return rule, nil
}

// directed returns a search over the points of directed diffusion, which depend on ε.
func (f *fitter) directed(ctx context.Context, epsilon float64) (*search.Searcher, error) {
	opt := f.options
	wider, err := input.Directed(ctx, f.all.Points, f.table, opt.Directed, epsilon, opt.MemoryLimit())
	if err != nil {
		return nil, err
	}
	rows, err := opt.distinctRows(ctx, f.table, f.recipe, wider)
	if err != nil {
		return nil, err
	}
	searcher := opt.newSearcher(f.table, rows)
	searcher.Frugal, searcher.Seconds = true, f.searcher.Seconds
	return searcher, nil
}
