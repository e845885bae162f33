package bottleneck

// This file divides a kNN graph at the valleys of the density. Such a graph has as many edges where
// rows are sparse as where they are dense, so a valley need not be a bottleneck of it, but it shows in
// the reaches.

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/diffmap/diffmap/engine/analysis/internal/peaks"
	"github.com/diffmap/diffmap/engine/analysis/internal/subgraph"
	"github.com/diffmap/diffmap/engine/internal/moments"
	"github.com/diffmap/diffmap/engine/internal/vec"
)

// basins returns, for each node, the node at the peak of the density that it belongs to. A peak counts
// only if the valley between it and any higher one is deeper than chance would make it.
//
// The height of a node is −ln(reach). With N other rows in reach in D dimensions it has the standard deviation
// 1/(D·√N). Beyond two dimensions it varies no less, since rows then differ in how central they lie.
// Row weights w multiply the density, so they add the mean of ln(w)/D among those rows, and its variance.
// Chance takes some of n heights √(2·ln n) standard deviations up, and others as far down.
func (g Graph) basins() []int32 {
	if g.Reach == nil {
		return make([]int32, len(g.Rows))
	}
	logWeight := vec.Map(floats.DivTo(make([]float64, len(g.Rows)), g.Mass, g.Rows), math.Log)
	height, variance, mass := make([]float64, len(g.Reach)), 1.0, vec.Sum(g.Mass)
	for node, reach := range g.Reach {
		others, _ := subgraph.Edges(&g.Graph, int32(node))
		around := moments.Of(vec.Pick(logWeight, others), nil)
		height[node] = around.Mean/g.Dimension - math.Log(reach)
		variance += around.Deviation * around.Deviation * g.Mass[node] / mass
	}
	deviation := math.Sqrt(variance) / (min(g.Dimension, 2) * math.Sqrt(float64(g.Neighbors-1)))
	byChance := 2 * math.Sqrt(2*math.Log(float64(len(height)))) * deviation
	sets := peaks.Basins(&g.Graph, height, func(lower, _, saddle int32) bool { return !(height[lower]-height[saddle] > byChance) })
	return vec.Map(vec.Sequence[int32](0, len(height)), sets.Root)
}
