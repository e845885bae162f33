package bench

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/engine"
	"github.com/diffmap/diffmap/knn"
)

// doubleWell draws states whose first column lies in a double well of 3 kT, and whose others are fast and normal.
func doubleWell(rows, columns int) *mat.Dense {
	random, x := rand.New(rand.NewPCG(1, 1)), mat.NewDense(rows, columns, nil)
	for i := range rows {
		row := x.RawRowView(i)
		for j := range row {
			row[j] = random.NormFloat64() / math.Sqrt(float64(columns))
		}
		for accepted := false; !accepted; {
			row[0] = 4*random.Float64() - 2
			well := row[0]*row[0] - 1
			accepted = random.ExpFloat64() > 3*well*well
		}
	}
	return x
}

// BenchmarkRates times α = ½, and reports the first rate, whose true value is 0.242.
func BenchmarkRates(b *testing.B) {
	for _, columns := range []int{3, 30} {
		b.Run(fmt.Sprintf("rows=175434/columns=%d", columns), func(b *testing.B) {
			x := doubleWell(175_434, columns)
			for b.Loop() {
				b.ReportMetric(must(must(engine.Fit(b.Context(), x, engine.Options{Alpha: 0.5})).GeneratorEigenvalues())[0], "rate")
			}
		})
	}
}

// BenchmarkRowWeights times the same fits with and without weights.
func BenchmarkRowWeights(b *testing.B) {
	onInputs(b, func(b *testing.B, x *knn.Points) {
		random, weights := rand.New(rand.NewPCG(1, 1)), make([]float64, x.Len())
		for row := range weights {
			weights[row] = math.Exp(random.NormFloat64() / 2)
		}
		for _, weights := range [][]float64{nil, weights} {
			b.Run(fmt.Sprint("weighted=", weights != nil), func(b *testing.B) {
				for b.Loop() {
					must(engine.Fit(b.Context(), x, engine.Options{RowWeights: weights})).Coordinates()
				}
			})
		}
	})
}
