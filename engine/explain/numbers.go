package explain

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/engine"
	"github.com/diffmap/diffmap/engine/internal/moments"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/internal/parallel"
	"github.com/diffmap/diffmap/internal/simd"
)

// missing reports whether value is NaN or infinite.
func missing(value float64) bool { return !vec.Finite(value) }

// present returns the rows in which values has a finite number.
func present(values []float64) []int {
	return vec.Where[int](len(values), func(i int) bool { return !missing(values[i]) })
}

// weightsOf returns the weight of each row of m, scaled to the mean 1.
func weightsOf(m *engine.Map) []float64 {
	weights := m.RowWeights()
	if weights == nil {
		rows, _ := m.Dims()
		return slices.Repeat([]float64{1}, rows)
	}
	floats.Scale(1/vec.Mean(weights), weights)
	return weights
}

// normalize turns values into a vector of length 1, or into 0 if they do not vary, such that the
// product of two such vectors is their weighted correlation.
func normalize(values, weights []float64) {
	total := moments.Standardize(values, weights).Weight
	for i, w := range weights {
		if w == 0 { // All weights may be 0, and the value may be missing.
			values[i] = 0
		} else {
			values[i] *= math.Sqrt(w / total)
		}
	}
}

// clampCorrelation keeps rounding from taking a correlation past ±1.
func clampCorrelation(r float64) float64 { return max(-1, min(r, 1)) }

// columnsOf returns a copy of each column of x.
func columnsOf(x *mat.Dense) [][]float64 {
	_, count := x.Dims()
	return vec.Generate(count, func(k int) []float64 { return mat.Col(nil, k, x) })
}

// pickRows returns the given rows of each column.
func pickRows(columns [][]float64, rows []int) [][]float64 {
	return vec.Map(columns, func(values []float64) []float64 { return vec.Pick(values, rows) })
}

// wholeTiles rounds a side of a matrix up to one on which products are fastest.
func wholeTiles(n int) int { return parallel.Chunks(n, simd.Lanes) * simd.Lanes }
