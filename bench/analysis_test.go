package bench

import (
	"strconv"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/engine"
	"github.com/diffmap/diffmap/engine/analysis"
	"github.com/diffmap/diffmap/engine/shapes"
	"github.com/diffmap/diffmap/knn"
)

// BenchmarkManyClasses spreads 400 classes from one row each over 10,000 rows.
func BenchmarkManyClasses(b *testing.B) {
	space, known := must(engine.NewSpace(b.Context(), must(shapes.Generate("roll", 10_000, 1)), engine.Options{})), make([]string, 10_000)
	for class := range 400 {
		known[25*class] = strconv.Itoa(class)
	}
	for b.Loop() {
		must(analysis.Classify(b.Context(), space, known, analysis.Auto))
	}
}

// BenchmarkAnalysis times each analysis of a fitted map, to be held against BenchmarkFit. Clusters and
// classes include the search for their own graph.
func BenchmarkAnalysis(b *testing.B) {
	onInputs(b, func(b *testing.B, x *knn.Points) {
		ctx := b.Context()
		m := must(engine.Fit(ctx, x, engine.Options{FineOnly: true}))
		known := func(every int) []string {
			const classes = 8
			known := make([]string, x.Len())
			for row := 0; row < len(known); row += every {
				known[row] = strconv.Itoa(row * classes / len(known))
			}
			return known
		}
		for _, c := range []struct {
			name string
			run  func()
		}{
			{"cluster-auto", func() { must(analysis.Cluster(ctx, m, analysis.Auto)) }},
			{"cluster-8", func() { must(analysis.Cluster(ctx, m, 8)) }},
			{"classify-few", func() { must(analysis.Classify(ctx, m, known(x.Len()/24), analysis.Auto)) }},
			{"classify-tenth", func() { must(analysis.Classify(ctx, m, known(10), analysis.Auto)) }},
			{"branches", func() { must(must(analysis.Pseudotime(ctx, m, 0)).Branches(ctx, analysis.Auto)) }},
			{"extend", func() { must(must(analysis.Extend(ctx, m, mat.Col(nil, 0, m.Psi()))).At(ctx, x)) }},
			{"inverse", func() { must(analysis.Inverse(ctx, m, m.Coordinates().Slice(0, x.Len(), 0, 3))) }},
		} {
			b.Run("analysis="+c.name, func(b *testing.B) {
				for b.Loop() {
					c.run()
				}
			})
		}
	})
}
