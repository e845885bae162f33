package explain

import (
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/internal/radix"
)

// levels are the values of a variable that many rows have.
type levels struct {
	values []float64 // rising
	weight float64   // of the rows that have one of them
}

const (
	levelShare      = 0.02 // of the rows, that must have a value for it to count as a level
	fewestLevelRows = 3    // in a small table, two rows share a value by chance
)

// rank fills dst with the weighted ranks of values: the weight of all lower values, and half that of
// the equal ones. It also returns the levels that it meets. The weights of rows have the mean 1.
func rank(dst, values, weights []float64, sorter *radix.Sorter) levels {
	many := max(fewestLevelRows, levelShare*vec.Sum(weights))
	var found levels
	var below float64
	for order := sorter.Order(values); len(order) > 0; {
		value, count, tied := values[order[0]], 0, 0.0
		for ; count < len(order) && values[order[count]] == value; count++ {
			tied += weights[order[count]]
		}
		for _, i := range order[:count] {
			dst[i] = below + tied/2
		}
		if tied >= many {
			found.values = append(found.values, value)
			found.weight += tied
		}
		below += tied
		order = order[count:]
	}
	return found
}
