package prepare

// This file holds the weights of rows. The steps learn only from rows of positive weight, so that a
// row of weight 0 changes no extreme, rank or list of answers either.

import (
	"context"
	"errors"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/engine/table"
	"github.com/diffmap/diffmap/knn/points"
)

// normalized returns a copy of the weights with the mean 1, or nil, which gives each row the weight 1, if they are all equal.
func normalized(weights []float64) []float64 {
	if len(weights) < 2 || vec.Constant(weights) {
		return nil
	}
	largest := slices.Max(weights)
	w := vec.Map(weights, func(weight float64) float64 { return weight / largest }) // so that the sum cannot overflow
	floats.Scale(1/vec.Mean(w), w)
	return w
}

// positiveRows returns the rows whose weight is above 0, or nil if all are. It refuses bad weights.
func positiveRows(weights []float64, rows int) ([]int, error) {
	positive := vec.Where[int](len(weights), func(i int) bool { return weights[i] > 0 })
	switch {
	case weights != nil && (len(weights) != rows || len(positive) == 0 || !vec.All(weights, vec.NotNegative)):
		return nil, badOption("{row-weights} needs a finite number, 0 or more, for each of the %d rows, and they must not all be 0", rows)
	case len(positive) == len(weights):
		return nil, nil
	}
	return positive, nil
}

// fitOn learns a recipe from some rows of t, and prepares all rows by it.
func fitOn(ctx context.Context, t *table.Table, rows []int, opt Options, threads int) (*Recipe, *points.Points, error) {
	part, err := t.Take(rows)
	if err != nil {
		return nil, nil, err
	}
	weights := opt.RowWeights
	opt.RowWeights = vec.Pick(weights, rows)
	r, _, err := Fit(ctx, part, nil, opt, threads)
	if bad, ok := errors.AsType[*RowError](err); ok { // it counts the rows of the part
		bad.skipped -= rows[bad.Row] - bad.Row
		bad.Row = rows[bad.Row]
	}
	if err != nil {
		return nil, nil, err
	}
	r.fitted, r.weights = t, normalized(weights)
	r.variables.Store(nil)
	prepared, notices, err := r.ApplyNoting(ctx, t, threads)
	isRepeated := func(n *notice.Notice) bool { return notices.Find(n.Code) != nil }
	r.plan.Notices = append(slices.DeleteFunc(r.plan.Notices, isRepeated), notices...)
	return r, prepared, err
}
