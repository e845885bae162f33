package kernel

// This file says when a new row lies outside the data. Its remoteness is the distance to its nearest
// fitted row over that row's reach. In many dimensions all distances are alike, so no fixed bound on
// that ratio serves, and it is compared with the ratios of the fitted rows themselves.

import (
	"iter"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/diffmap/diffmap/engine/internal/vec"
)

const (
	// nearShare is the share of the fitted rows that would not count as far, were they new.
	nearShare = 0.997
	// nearNeighbors keeps the bound up where fitted rows come in close pairs or along a time series: a row
	// is near if it would typically be among so many neighbours of a fitted one.
	nearNeighbors = 15
	// LargestRemoteness keeps the bound down where outliers were fitted.
	LargestRemoteness = 2
)

// farRemoteness returns the remoteness beyond which a row is far, while the graph holds squared lengths.
func (k *Kernel) farRemoteness() float64 {
	const forQuantile, forMedian = 20_000, 256 // nodes that are sampled
	g := &k.Graph
	fitted, typical := []float64{0}, []float64{0} // The zeros serve a graph without edges.
	for node := 0; node < len(k.Copies); node += k.stride(forQuantile) {
		if dist2 := g.Weight[g.Start[node]:g.Start[node+1]]; len(dist2) > 0 {
			nearest := floats.MinIdx(dist2)
			fitted = append(fitted, math.Sqrt(dist2[nearest]/k.Reach2[g.Index[g.Start[node]+nearest]]))
		}
	}
	for node, dist2 := range k.sampleLengths(forMedian) {
		if len(dist2) > 0 {
			typical = append(typical, min(math.Sqrt(dist2[min(nearNeighbors-1, len(dist2))-1]/k.Reach2[node]), 1))
		}
	}
	slices.Sort(fitted)
	if bound := max(stat.Quantile(nearShare, stat.Empirical, fitted, nil), vec.Median(typical)); bound > 0 && bound < LargestRemoteness {
		return bound
	}
	return LargestRemoteness
}

// stride returns the step between about so many evenly spaced nodes.
func (k *Kernel) stride(count int) int { return max(len(k.Copies)/count, 1) }

// sampleLengths yields those nodes with the squared lengths of their edges, ascending, which the
// graph must still hold. A slice is valid until the next.
func (k *Kernel) sampleLengths(count int) iter.Seq2[int, []float64] {
	return func(yield func(int, []float64) bool) {
		var dist2 []float64
		for node := 0; node < len(k.Copies); node += k.stride(count) {
			dist2 = append(dist2[:0], k.Graph.Weight[k.Graph.Start[node]:k.Graph.Start[node+1]]...)
			slices.Sort(dist2)
			if !yield(node, dist2) {
				return
			}
		}
	}
}
