package laplacian

// This file chooses the method. Lanczos needs no preparation, but its work grows as 1/√gap. The
// preconditioned methods first build an inverse of the Laplacian, and then take the same time however
// small the gaps are. So Lanczos goes first, and gives way at the first sign of small gaps. No sign
// depends on a timing, so the choice is the same on every run.

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/diffmap/diffmap/lanczos/internal/cholesky"
	"github.com/diffmap/diffmap/lanczos/internal/krylov"
)

// The bounds between the methods. BenchmarkSmallest times the iterative ones on either side.
const (
	// The dense method is cheapest up to denseNodes + denseNodesPerPair·k nodes.
	denseNodes, denseNodesPerPair = 200, 4
	// Lanczos takes about 25/√gap products, which below this gap is more than multigrid costs.
	smallGap = 4e-3
	// Lanczos still finds fewer than this many such gaps quickly, when the next ones are ordinary.
	fewGaps = 12
	// Below this gap the tolerance nears the rounding error that a first method piles up.
	delicateGap = 1e-6
	// Below this gap Lanczos seldom meets the tolerance.
	tinyGap = 1e-8
	// Where regions are this many edges in radius, their gaps are small.
	farHops = 9
	// Up to this share of the nodes, those of low degree are not worth a copy of the graph without them.
	fewLowDegree = 0.01
	// Beyond this many pairs the bounds move in favour of Lanczos: see smallGapScale.
	manyPairs = 16
	// Lanczos gives way after lanczosProducts + lanczosProductsPerPair·k products with a panel.
	lanczosProducts, lanczosProductsPerPair = 1000, 10
	// It gets this many times more when it was asked for by name.
	forcedLanczosFactor = 20
)

// firstMethod returns Dense where that is cheapest, and otherwise Lanczos.
func firstMethod(nodes, k int) Method {
	if nodes <= denseNodes+denseNodesPerPair*k {
		return Dense
	}
	return Lanczos
}

// solve finds count pairs beyond those of gap 0, and names the method that gave them. Left to
// choose, it keeps to the first method unless the gaps prove too small for that.
func (s *solver) solve(first Method, count int) (*krylov.Pairs, Method, error) {
	if s.opt.Method != Auto {
		pairs, err := s.force(first, count)
		return pairs, first, err
	}
	pairs, err := s.try(first, count)
	if err == nil {
		err = s.checkRounding(pairs, count)
	}
	if !errors.Is(err, krylov.ErrNotConverged) {
		return pairs, first, err
	}
	s.space.Shrink() // the factor or the levels need the room
	if factor := cholesky.New(s.ctx, s.opt.Threads, s.edges, s.degree, cholesky.ThinBudget); factor != nil {
		pairs, err = s.cholesky(factor, count)
		return pairs, Cholesky, err
	}
	pairs, err = s.multigrid(count)
	return pairs, Multigrid, err
}

// force runs a method, whatever the graph.
func (s *solver) force(method Method, count int) (*krylov.Pairs, error) {
	switch method {
	case Dense:
		return s.dense(count)
	case Lanczos:
		return s.lanczos(count, forcedLanczosFactor*(lanczosProducts+lanczosProductsPerPair*count))
	case Cholesky:
		if factor := cholesky.New(s.ctx, s.opt.Threads, s.edges, s.degree, math.Inf(1)); factor != nil {
			return s.cholesky(factor, count)
		}
		return nil, s.ctx.Err()
	case Multigrid:
		return s.multigrid(count)
	}
	return nil, fmt.Errorf("unknown method %q", method)
}

// try runs a first method. Lanczos gives up, with ErrNotConverged, if the graph's shape, the first
// Ritz values or the work spent show that the gaps are too small for it.
func (s *solver) try(first Method, count int) (*krylov.Pairs, error) {
	if first == Dense {
		return s.dense(count)
	}
	if s.hasLowConductance(count) || s.hasWideRegions(count) {
		return nil, krylov.ErrNotConverged
	}
	return s.lanczos(count, lanczosProducts+lanczosProductsPerPair*count)
}

// checkRounding gives pairs up if rounding errors have taken one past the tolerance. Neither the
// dense solver nor Lanczos sees those errors itself.
func (s *solver) checkRounding(pairs *krylov.Pairs, count int) error {
	for first := 0; first < count && pairs.Values[first] < delicateGap; first += width {
		gaps, residuals := s.rayleigh(pairs.Vectors[first/width])
		for j := range min(width, count-first) {
			if !(residuals[j] <= Tolerance(gaps[j])) {
				s.space.Release(pairs.Vectors...)
				return krylov.ErrNotConverged
			}
		}
	}
	return nil
}

// smallGapScale lowers smallGap when many pairs are wanted. LOBPCG's work grows with the square of
// their number, and Lanczos's more slowly.
func smallGapScale(count int) float64 { return min(1, manyPairs/float64(count)) }

// tooSmallForLanczos judges by upper bounds on the first few gaps. It takes gaps to rise in proportion
// to their number, as they do on a surface.
func tooSmallForLanczos(gap func(j int) float64, count int) bool {
	few := min(count, fewGaps)
	return gap(0) < tinyGap || gap(few-1) < smallGap*smallGapScale(count)*float64(few)/float64(count)
}

// hasLowConductance reports whether parts that the walk seldom leaves already make the gaps too small. A part's
// conductance, its outward weight over its volume, bounds a gap, to within a factor of 2 if the part
// is under half of its piece. The parts that are cheap to try are single nodes and branches of pendant trees.
func (s *solver) hasLowConductance(count int) bool {
	lowest := slices.Repeat([]float64{1}, fewGaps)
	try := func(node int32, outward, volume float64) {
		if outward < lowest[fewGaps-1]*volume && 2*volume < s.volumes[s.piece[node]] {
			lowest[fewGaps-1] = outward / volume
			slices.Sort(lowest)
		}
	}
	for i, loop := range s.graph.Loop {
		try(int32(i), s.degree[i]-loop, s.degree[i])
	}
	s.eachBranch(try)
	return tooSmallForLanczos(func(j int) float64 { return lowest[j] }, count)
}

// hasWideRegions reports whether the graph is like a curve, a surface or a volume. The last wanted
// vector divides it into about count regions, and its gap falls with the square of their radius. So a
// search from one node counts the hops that it takes to meet a region's worth of nodes.
func (s *solver) hasWideRegions(count int) bool {
	region := s.nodes() / (count + width)
	start := int32(s.nodes() / 2)
	seen := make([]bool, s.nodes())
	seen[start] = true
	queue := []int32{start}
	next := 0
	for range int(farHops / math.Sqrt(smallGapScale(count))) {
		for end := len(queue); next < end; next++ {
			queue = s.edges.Visit(queue[next], seen, queue)
			if len(queue) >= region {
				return false
			}
		}
		if next == len(queue) { // a small piece
			return false
		}
	}
	return true
}
