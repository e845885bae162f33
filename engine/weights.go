package engine

import (
	"cmp"
	"context"
	"slices"

	"github.com/diffmap/diffmap/engine/internal/input"
	"github.com/diffmap/diffmap/engine/internal/kernel"
	"github.com/diffmap/diffmap/engine/internal/spectrum"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/table"
)

// takeRowWeights returns the weight of each row of t, and t without the column of those among its features.
func (s settings) takeRowWeights(t *table.Table) (*table.Table, []float64, error) {
	weights, err := input.RowWeights(t, s.RowWeightsColumn, s.RowWeights)
	if err != nil || s.RowWeightsColumn == "" || slices.Contains(s.Prepare.Divisors(), s.RowWeightsColumn) {
		return t, weights, err // The recipe leaves a divisor out of the distances.
	}
	t, err = input.WithLabel(t, "row-weights", s.RowWeightsColumn)
	return t, weights, err
}

// solveWeightedRows is solve for a space that has rows of weight 0. It fits the other rows, and then places all.
func (s *Space) solveWeightedRows(ctx context.Context, opt settings) (*fitter, solution, error) {
	weighted := vec.Where[int](len(opt.RowWeights), func(row int) bool { return opt.RowWeights[row] > 0 })
	part, err := s.part(ctx, weighted)
	if err != nil {
		return nil, solution{}, err
	}
	partOpt := opt
	partOpt.RowWeights = part.options.RowWeights
	f, solved, err := part.solve(ctx, partOpt)
	if err != nil {
		return nil, solution{}, err
	}
	k, rows := solved.kernel, vec.Narrow(weighted)
	solved.kernelRows, solved.weighted = cmp.Or(solved.kernelRows, f.searcher.Rows), rows
	if e := solved.estimate; e != nil {
		solved.spectrum = solved.spectrum.Restricted(&k.Nodes, e.Rows)
		e.Rows = vec.Pick(rows, e.Rows)
		rows, solved.weighted = e.Rows, nil
	}
	extension, err := kernel.NewExtension(ctx, k, solved.kernelRows, f.searcher.Options)
	if err != nil {
		return nil, solution{}, err
	}
	f.options, f.table = opt, s.table
	if f.searcher, err = s.searcherFor(ctx, opt, k.Rule.Epsilon); err != nil {
		return nil, solution{}, err
	}
	solved.spectrum, err = spectrum.NewPlacer(solved.spectrum, extension).Extend(ctx, f.searcher.Rows, opt.RowWeights, rows)
	return f, solved, f.searcher.Explain(err)
}

// part returns the space of some of the rows, for one fit.
func (s *Space) part(ctx context.Context, rows []int) (*Space, error) {
	t, err := s.table.Take(rows)
	if err != nil {
		return nil, err
	}
	opt := s.options
	opt.RowWeights = vec.Pick(opt.RowWeights, rows)
	distinct, err := opt.distinctRows(ctx, t, s.recipe, s.Points().Select(vec.Narrow(rows)))
	if err != nil {
		return nil, err
	}
	part := newSpace(t, s.recipe, distinct, opt)
	part.searcher.Frugal = true
	return part, nil
}

// weightsOf returns the weights of some rows, or nil if the rows have none.
func weightsOf(weights []float64, rows []int32) []float64 {
	if weights == nil {
		return nil
	}
	return vec.Pick(weights, rows)
}

// hasWeightsOf reports whether the options ask for the row weights of the space, or for none.
func (s *Space) hasWeightsOf(opt Options) bool {
	weights, err := input.RowWeights(s.table, opt.RowWeightsColumn, opt.RowWeights)
	return err == nil && (weights == nil || slices.Equal(weights, s.options.RowWeights))
}
