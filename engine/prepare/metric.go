package prepare

import (
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/diffmap/diffmap/engine/internal/vec"
)

// direct turns row into the unit vector whose products with others are the metric's similarities.
// Values up to noise are what rounding leaves of a row at the centre.
func (m Metric) direct(row []float64, noise float64) error {
	span := spanOf(row)
	switch {
	case m == Cosine && span.largest() <= noise:
		return errors.New("its prepared features are all 0, so --metric cosine finds no direction; leave the row out, or use --metric euclidean")
	case m == Cosine:
		snap(row, 0, span.largest())
	case span.constant(rounding) || span.largest() <= noise:
		return fmt.Errorf("its prepared features are all equal, so --metric %s finds no correlation; leave the row out, or use --metric euclidean", m)
	case m == Pearson:
		snap(row, span.low, span.high-span.low)
		vec.Center(row)
	default:
		rank(row)
	}
	var squares float64
	for _, x := range row {
		squares += x * x
	}
	floats.Scale(1/math.Sqrt(squares), row)
	return nil
}

func spanOf(row []float64) summary {
	low, high := row[0], row[0]
	for _, x := range row {
		if x < low {
			low = x
		} else if x > high {
			high = x
		}
	}
	return summary{low: low, high: high}
}

// snap maps row into [−1, 1], and rounds it to multiples of 2⁻⁴², so that rows which differ only
// by a factor and by rounding become exact copies. That moves a similarity by about 1e-13.
func snap(row []float64, origin, unit float64) {
	const grid = 0x1.8p10 // sums with this have no bits below 2⁻⁴²
	for j, x := range row {
		row[j] = float64((x-origin)/unit+grid) - grid
	}
}
