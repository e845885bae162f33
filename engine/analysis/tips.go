package analysis

// This file tells the ends of a process from the peaks that noise leaves in pseudotime.
//
// A peak owns the nodes around it that are later than its saddle, the latest time at which a path
// leads from it to a later peak. A walk that starts among the nodes of a real branch takes long to
// leave them, while it leaves a bump of noise in a step or two. The yardstick is the map itself:
// pseudotime is made of its components, so it resolves nothing that a walk leaves faster than the last
// of those decays.

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/diffmap/diffmap/engine/analysis/internal/peaks"
	"github.com/diffmap/diffmap/engine/analysis/internal/subgraph"
	"github.com/diffmap/diffmap/engine/notice"
)

// A slope holds sums over the nodes of a peak, each of which has a degree d and lies u before the peak.
type slope struct {
	degree, first, second float64 // Σ d, Σ d·u and Σ d·u²
	energy                float64 // Σ weight·(difference in time)², over the edges to earlier nodes
}

// seenFrom returns the sums with all u larger by shift.
func (s slope) seenFrom(shift float64) slope {
	return slope{s.degree, s.first + shift*s.degree, s.second + shift*(2*s.first+shift*s.degree), s.energy}
}

// escapeRates returns the peaks of pseudotime, and by node the rate at which a walk leaves each. That is
// the Rayleigh quotient of the time above the saddle, which bounds the lowest Dirichlet eigenvalue of
// the peak's nodes from above. The latest peak has no saddle, and the rate 0.
func (p *process) escapeRates() (found []int, rate []float64) {
	slopes := make([]slope, len(p.time))
	for node, time := range p.time {
		slopes[node].degree = p.graph.Degree[node]
		others, weights := subgraph.Edges(&p.graph.Graph, int32(node))
		for e, other := range others {
			if drop := time - p.time[other]; drop > 0 {
				slopes[node].energy += weights[e] * drop * drop
			}
		}
	}
	rate = make([]float64, len(p.time))
	basins := peaks.Basins(&p.graph.Graph, p.time, func(lower, higher, saddle int32) bool {
		if prominence := p.time[lower] - p.time[saddle]; prominence > 0 {
			found, rate[lower] = append(found, int(lower)), slopes[lower].energy/slopes[lower].seenFrom(-prominence).second
		}
		from, into := slopes[lower].seenFrom(p.time[higher]-p.time[lower]), slopes[higher]
		slopes[higher] = slope{into.degree + from.degree, into.first + from.first, into.second + from.second, into.energy + from.energy}
		return true
	})
	for node, time := range p.time {
		if basins.Root(int32(node)) == int32(node) && !math.IsNaN(time) {
			found = append(found, node)
		}
	}
	return found, rate
}

// findTips returns the nodes of the k peaks that a walk leaves most slowly. Auto takes all whose rate may
// be below the largest of the map's spectral gaps.
func (p *process) findTips(k int, gaps []float64) ([]int, error) {
	found, rate := p.escapeRates()
	if k < 0 || k > len(found) {
		return nil, notice.Refusef(notice.BadOption, "{branches} is %d; it must be auto, or from 1 to %d, the number of peaks in pseudotime", k, len(found))
	}
	slices.SortStableFunc(found, func(a, b int) int { return cmp.Compare(rate[a], rate[b]) })
	if k != Auto {
		return found[:k], nil
	}
	// The quotient may overstate a branch's rate by this factor. Peaks of noise lie higher by ten or more.
	const overstated = 2
	fastest := overstated * floats.Max(append(gaps, 0))
	return slices.DeleteFunc(found, func(node int) bool { return rate[node] > fastest }), nil
}
