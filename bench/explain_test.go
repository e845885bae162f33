package bench

import (
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/engine"
	"github.com/diffmap/diffmap/engine/drivers"
	"github.com/diffmap/diffmap/engine/explain"
	"github.com/diffmap/diffmap/engine/table"
	"github.com/diffmap/diffmap/knn"
)

// BenchmarkExplain times what is said of a map, to be held against BenchmarkFit.
func BenchmarkExplain(b *testing.B) {
	onInputs(b, func(b *testing.B, x *knn.Points) {
		m := must(engine.Fit(b.Context(), x, engine.Options{Neighbors: 15}))
		b.Run("part=components", func(b *testing.B) {
			for b.Loop() {
				must(explain.Explain(b.Context(), m, explain.Options{}))
			}
		})
		groups := table.Label{Name: "group", Values: make([]float64, x.Len())}
		for row := range groups.Values {
			groups.Values[row] = float64(row % 8)
		}
		b.Run("part=portraits", func(b *testing.B) {
			for b.Loop() {
				must(explain.Portray(b.Context(), m, groups, 0))
			}
		})
	})
}

// BenchmarkDrivers times the search for what decides a map, which is part of every fit.
func BenchmarkDrivers(b *testing.B) {
	onInputs(b, func(b *testing.B, x *knn.Points) {
		space := must(engine.NewSpace(b.Context(), x, engine.Options{}))
		components := [][]float64{mat.Col(nil, 0, x), mat.Col(nil, 1, x)}
		for b.Loop() {
			must(drivers.Find(b.Context(), space.Table(), space.Recipe(), space.Options().Prepare, components, nil, 0))
		}
	})
}
