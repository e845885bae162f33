package engine

import (
	"slices"

	"github.com/diffmap/diffmap/engine/internal/input"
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

// weightsOf returns the weights of some rows, or nil if the rows have none.
func weightsOf(weights []float64, rows []int32) []float64 {
	if weights == nil {
		return nil
	}
	picked := make([]float64, len(rows))
	for i, row := range rows {
		picked[i] = weights[row]
	}
	return picked
}

// hasWeightsOf reports whether the options ask for the row weights of the space, or for none.
func (s *Space) hasWeightsOf(opt Options) bool {
	weights, err := input.RowWeights(s.table, opt.RowWeightsColumn, opt.RowWeights)
	return err == nil && (weights == nil || slices.Equal(weights, s.options.RowWeights))
}
