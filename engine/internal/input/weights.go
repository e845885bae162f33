package input

import (
	"slices"

	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/engine/table"
)

// RowWeights returns one checked weight for each row of t, from the named column or else as given. It
// returns nil if there is neither. Where t is a selection of an input's rows, the given weights may be
// those of the whole input.
func RowWeights(t *table.Table, column string, given []float64) (weights []float64, err error) {
	rows, _ := t.Dims()
	switch {
	case column != "":
		if weights, err = t.Column(columnName(t, column)); err != nil {
			return nil, notice.Refusef(notice.BadOption, "{row-weights}: %w", err)
		}
	case given == nil:
		return nil, nil
	case len(given) == rows:
		weights = slices.Clone(given)
	case t.Places != nil && len(given) > slices.Max(t.Places):
		weights = vec.Pick(given, t.Places)
	default:
		return nil, notice.Refusef(notice.BadOption, "{row-weights} has %d weights for %d rows; give one for each row", len(given), rows)
	}
	for row, weight := range weights {
		switch {
		case weight < 0:
			return nil, notice.Refusef(notice.BadOption, "{row-weights}: %s has the weight %g; a weight must be 0 or more", t.RowName(row), weight).About([]int{row}, nil)
		case !vec.Finite(weight):
			return nil, notice.Refusef(notice.BadOption, "{row-weights}: the weight of %s is missing or infinite; give it a number, or 0 to place the row without fitting it",
				t.RowName(row)).About([]int{row}, nil)
		}
	}
	if vec.Count(weights, func(weight float64) bool { return weight > 0 }) < min(2, rows) {
		return nil, notice.Refusef(notice.BadOption, "{row-weights}: all weights are zero, or all but one, and a map needs at least 2 rows")
	}
	return weights, nil
}
