package explain

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/diffmap/diffmap/engine"
)

func TestAgreementIsLeastSquares(t *testing.T) {
	x := tableOf(50, 4, func(row []float64, _ *rand.Rand) {
		row[2] += row[1]
		row[0] += row[2] - 2*row[3] + 7
	})
	columns := columnsOf(x.Matrix.(*mat.Dense))
	y := mat.NewVecDense(50, slices.Clone(columns[0]))
	design := mat.DenseCopyOf(x)
	design.SetCol(0, slices.Repeat([]float64{1}, 50))
	var coefficients, fitted mat.VecDense
	if err := coefficients.SolveVec(design, y); err != nil {
		t.Fatal(err)
	}
	fitted.MulVec(design, &coefficients)
	wantAlone, wantSpan := -stat.Correlation(columns[0], columns[3], nil), stat.Correlation(columns[0], fitted.RawVector().Data, nil)
	a := agreements(columns[:1], append(columns[1:], slices.Clone(columns[1])), slices.Repeat([]float64{1}, 50))[0]
	alone, inSpan := -a.Pearson, math.Sqrt(a.Linear)
	if math.Abs(alone-wantAlone) > 1e-12 || math.Abs(inSpan-wantSpan) > 1e-12 {
		t.Errorf("got %g and %g, want %g and %g", alone, inSpan, wantAlone, wantSpan)
	}
}

// The length of a strip recurs alone, the two waves round a ring only as a pair, and noise in neither way.
func TestResampleTellsAxesFromPlanesAndNoise(t *testing.T) {
	first := func(columns int, cell func([]float64, *rand.Rand)) Recurrence {
		m := must(engine.Fit(t.Context(), tableOf(1000, columns, cell), engine.Options{Components: 2, Neighbors: 60}))
		return must(Resample(t.Context(), m, 6))[0]
	}
	strip := first(2, func(row []float64, random *rand.Rand) { row[0], row[1] = 4*random.Float64(), random.Float64() })
	ring := first(2, func(row []float64, random *rand.Rand) { row[0], row[1] = math.Sincos(2 * math.Pi * random.Float64()) })
	ball := first(60, noise)
	if strip.WorstAlone < 0.98 || ring.WorstAlone > 0.9 || ring.WorstInSpan < 0.97 || ball.InSpan >= recurring {
		t.Errorf("strip %+v, ring %+v, noise %+v", strip, ring, ball)
	}
}
