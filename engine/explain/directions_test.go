package explain

import (
	"math"
	"slices"
	"testing"

	"github.com/diffmap/diffmap/engine"
	"github.com/diffmap/diffmap/engine/shapes"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func fitShape(t *testing.T, kind string, rows int, opt engine.Options) *engine.Map {
	t.Helper()
	return must(engine.Fit(t.Context(), must(shapes.Generate(kind, rows, 1)), opt))
}

func TestRollHasLengthAndWidth(t *testing.T) {
	r := must(Explain(t.Context(), fitShape(t, "roll", 20000, engine.Options{}), Options{}))
	width := slices.IndexFunc(r.Components, func(c Component) bool {
		return slices.ContainsFunc(c.Variables, func(v Correlation) bool { return v.Name == "true_width" && math.Abs(v.Spearman) > 0.5 })
	})
	if width < 3 {
		t.Fatalf("the width is followed by component %d", width+1)
	}
	for k, c := range r.Components {
		if c.New != (k == 0 || k == width) {
			t.Errorf("%s: %+v", c.Name, c.Direction)
		}
		if 0 < k && k < width && !slices.Equal(c.Of, []string{"dc1"}) {
			t.Errorf("%s is a function of %v, want dc1", c.Name, c.Of)
		}
	}
}

func TestCurvesHaveOneDirection(t *testing.T) {
	for kind, want := range map[string]int{"helix": 1, "curve": 1, "circle": 2} {
		for k, d := range must(Directions(t.Context(), fitShape(t, kind, 0, engine.Options{}))) {
			if d.New != (k < want) {
				t.Errorf("%s, dc%d: %+v", kind, k+1, d)
			}
		}
	}
}
