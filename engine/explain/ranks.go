package explain

import (
	"math"

	"github.com/diffmap/diffmap/engine/internal/moments"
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

// rank fills dst with the weighted ranks of values: the weight of all lower values, and half that of the
// equal ones. It returns their moments, and the levels that it meets. The weights of rows have the mean 1.
func rank(dst, values, weights []float64, sorter *radix.Sorter) (m moments.Moments, found levels) {
	m.Weight = vec.Sum(weights)
	m.Mean = m.Weight / 2
	many := max(fewestLevelRows, levelShare*m.Weight)
	var below, squares float64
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
		squares += below * tied * (below + tied) // This adds up to Σ weight·(rank − mean)², times 4.
		below += tied
		order = order[count:]
	}
	m.Deviation = math.Sqrt(squares / 4 / m.Weight)
	return m, found
}
