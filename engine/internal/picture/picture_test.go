package picture

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/knn/points"
)

const rows = 4000

// cloud returns independent normal columns with the variances 9, 4 and 1, far from the origin.
func cloud(t *testing.T) (*mat.Dense, Points) {
	random, x := rand.New(rand.NewPCG(2, 2)), mat.NewDense(rows, 3, nil)
	x.Apply(func(_, j int, _ float64) float64 { return 1e9 + float64(3-j)*random.NormFloat64() }, x)
	p, err := points.FromMatrix(x)
	if err != nil {
		t.Fatal(err)
	}
	return x, Points{p}
}

func score(t *testing.T, r Rows, weights []float64, axes ...[]float64) float64 {
	s, err := Score(t.Context(), r, axes, weights, 0)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// The mean of ten others misses a column that is not plotted by 1.1 times its variance.
func TestScoreIsTheVarianceThatThePlotShows(t *testing.T) {
	x, p := cloud(t)
	a, b, c := mat.Col(nil, 0, x), mat.Col(nil, 1, x), mat.Col(nil, 2, x)
	squeezed := mat.Col(nil, 1, x)
	squeezed[0] += 1e6
	for hidden, axes := range map[float64][][]float64{1: {a, b}, 9: {b, c}, 5: {a, squeezed}, 14: {make([]float64, rows)}} {
		if got, want := score(t, p, nil, axes...), 1-1.1*hidden/14; math.Abs(got-want) > 0.03 {
			t.Errorf("with a variance of %g hidden the score is %.3f, want %.3f", hidden, got, want)
		}
	}
}

func TestAllKindsOfRowsScoreAlike(t *testing.T) {
	x, p := cloud(t)
	sparse, err := p.Sparse(t.Context(), 0)
	if err != nil {
		t.Fatal(err)
	}
	distances := Distances(func(i, j int) float64 { return math.Pow(floats.Distance(x.RawRowView(i), x.RawRowView(j), 2), 2) })
	a, b, weights := mat.Col(nil, 0, x), mat.Col(nil, 2, x), floats.Span(make([]float64, rows), 0, 5)
	want := score(t, p, weights, a, b)
	for _, other := range []Rows{Points{sparse}, distances} {
		if got := score(t, other, weights, a, b); math.Abs(got-want) > 1e-6 {
			t.Errorf("%T scores %g, and dense points %g", other, got, want)
		}
	}
}
