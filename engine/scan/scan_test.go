package scan

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/diffmap/diffmap/engine"
	"github.com/diffmap/diffmap/engine/prepare"
	"github.com/diffmap/diffmap/engine/shapes"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestRecommendationUnrollsTheRoll(t *testing.T) {
	roll := must(shapes.Generate("roll", 2000, 1))
	opt := engine.Options{Prepare: prepare.Options{Scale: prepare.Standard}}
	r := must(Scan(t.Context(), roll, Options{Map: opt}))
	m := must(engine.Fit(t.Context(), roll, r.Settings[r.Recommendation.Setting].Apply(opt)))
	if c := stat.Correlation(mat.Col(nil, 0, m.Coordinates()), must(roll.Column("true_length")), nil); math.Abs(c) < 0.98 {
		t.Errorf("with %s, dc1 correlates %.3f with the length", r.Recommendation.Options, c)
	}
	if widest := r.Settings[len(r.Settings)-1]; widest.Linear < 0.9 {
		t.Errorf("%s should be close to PCA, but is %.2f linear", widest.Name(), widest.Linear)
	}
	if math.Abs(r.Dimension-2) > 0.4 {
		t.Errorf("a sheet has the dimension %.2f", r.Dimension)
	}
}
