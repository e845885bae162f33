package explain

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/diffmap/diffmap/engine"
	"github.com/diffmap/diffmap/engine/internal/kernel"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/knn"
	"github.com/diffmap/diffmap/knn/points"
)

// measuredEdges is the number of edges, or of rows with their edges, that gives a median to a few per cent.
const measuredEdges = 1000

// edgeLength returns the median distance between rows that the graph of m joins.
func edgeLength(ctx context.Context, m *engine.Map) (length float64, err error) {
	var lengths []float64
	if k := kernel.Of(m.Walk()); k != nil {
		lengths = graphEdges(k, m.Points())
	} else {
		lengths, err = sampleEdges(ctx, m)
	}
	if lengths == nil {
		return 0, err
	}
	slices.Sort(lengths)
	return lengths[len(lengths)/2], nil
}

// graphEdges returns the lengths of some edges, spread evenly over the graph.
func graphEdges(k *kernel.Kernel, p *points.Points) (lengths []float64) {
	rowOf := make([]int, len(k.Degree))
	for row, node := range k.Node {
		rowOf[node] = row
	}
	x, y := make([]float64, p.Width()), make([]float64, p.Width())
	for e := 0; e < len(k.Graph.Index); e += 1 + len(k.Graph.Index)/measuredEdges {
		after, _ := slices.BinarySearch(k.Graph.Start, e+1) // the node after that of edge e
		floats.Sub(p.Row(x, rowOf[after-1]), p.Row(y, rowOf[k.Graph.Index[e]]))
		lengths = append(lengths, floats.Norm(x, 2))
	}
	return lengths
}

// sampleEdges estimates the edge lengths of a landmark map, which has no graph of all rows. They are those
// of the kNN graph of a sample, in which N is the same share of the rows as in the map.
func sampleEdges(ctx context.Context, m *engine.Map) (lengths []float64, err error) {
	all := m.Points()
	sample := all.Select(vec.Narrow(sampleRows(m, measuredEdges)))
	index, err := knn.NewIndex(ctx, sample, knn.Options{Threads: m.Options().Threads})
	if err != nil {
		return nil, err
	}
	others := max(1, min(m.Summary().Neighbors, all.Len())*sample.Len()/all.Len())
	lists, err := index.Neighbors(ctx, knn.Query{K: min(1+others, sample.Len())})
	if err != nil {
		return nil, err
	}
	for _, squared := range lists.Dist2 {
		if squared > 0 { // neither a row and itself nor copies make an edge
			lengths = append(lengths, math.Sqrt(squared))
		}
	}
	return lengths, nil
}
