package scan

// This file chooses which values of N and ε are tried, and in which order.

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/diffmap/diffmap/engine"
	"github.com/diffmap/diffmap/engine/internal/vec"
)

// largeTable is the number of distinct rows above which the default ranges are shorter, to save time.
// N then rises only while that improves the picture, and ε stays local.
const largeTable = 30_000

// sweep fits the maps. With no list of ε, it tries each N with the local bandwidth, and then a range
// of ε with the best N.
func (s *scanner) sweep(ctx context.Context) error {
	widths := s.widths()
	if err := s.measureScales(ctx, widths); err != nil {
		return err
	}
	epsilons := s.epsilons()
	if epsilons == nil && s.opt.allowsLocal() {
		epsilons = []float64{0} // the local bandwidth
	}
	for i, n := range widths {
		for _, epsilon := range epsilons {
			s.try(ctx, n, epsilon)
		}
		if epsilons == nil {
			s.descend(ctx, n)
		}
		if s.choosesWidths() && s.distinct > largeTable && i > 0 && s.Settings[s.best()].Share != n.share {
			break
		}
	}
	s.findFolds(ctx)
	if s.epsilons() == nil && s.opt.allowsLocal() && s.opt.allowsGlobal() && s.opt.Map.Alpha == 0 && s.distinct <= largeTable {
		best := s.Settings[s.best()]
		s.descend(ctx, width{neighbors: best.Neighbors, share: best.Share})
	}
	s.compareAdjacent()
	return ctx.Err()
}

// choosesWidths reports whether the options leave N open.
func (s *scanner) choosesWidths() bool {
	o := s.opt
	return len(o.Neighbors)+len(o.Shares)+o.Map.Neighbors == 0 && o.Map.Share == 0 && o.Map.Radius == 0
}

// widths returns the values of N, narrowest first. Under α, the engine knows the N that gives true rates.
func (s *scanner) widths() (widths []width) {
	numbers, shares := s.opt.Neighbors, s.opt.Shares
	if s.choosesWidths() && s.opt.Map.Alpha == 0 {
		numbers, shares = []int{engine.FirstNeighbors}, engine.WiderShares(s.distinct)
	}
	widths = vec.Map(numbers, func(n int) width { return width{neighbors: n} })
	widths = append(widths, vec.Map(shares, func(share float64) width { return width{share: share} })...)
	if len(widths) == 0 {
		return []width{{neighbors: s.opt.Map.Neighbors, share: s.opt.Map.Share}}
	}
	count := func(n width) int { return cmp.Or(n.neighbors, engine.NeighborsAt(n.share, s.distinct)) }
	slices.SortFunc(widths, func(a, b width) int { return cmp.Compare(count(a), count(b)) })
	return widths
}

// findFolds tries the shares of automatic N below the best N of a given list. Shortcuts stand out only
// while they are few, so a list with long steps may have missed them.
func (s *scanner) findFolds(ctx context.Context) {
	if len(s.opt.Neighbors)+len(s.opt.Shares) == 0 || s.narrow == nil {
		return
	}
	for _, share := range engine.WiderShares(s.distinct) {
		n, best := engine.NeighborsAt(share, s.distinct), s.Settings[s.best()]
		if n <= s.narrow.Summary().Neighbors || n >= best.Neighbors {
			continue
		}
		if m, err := s.space.Fit(ctx, Setting{Share: share, Epsilon: best.Epsilon}.Apply(s.opt.Map)); err == nil && m.CutsAcross(s.narrow) {
			s.markCut(n)
		}
	}
}

// markCut marks all settings from an N up as cutting across the folds of the data.
func (s *scanner) markCut(neighbors int) {
	s.cutFrom = min(s.cutFrom, neighbors)
	for i := range s.Settings {
		s.Settings[i].CutsAcross = s.Settings[i].Neighbors >= s.cutFrom
	}
}

// reserve makes the one search that serves all plain numbers among widths. If that is too large, so are the fits
// that need it, and they say so.
func (s *scanner) reserve(ctx context.Context, widths []width) {
	if s.opt.Map.Radius > 0 || s.opt.Map.Directed != "" {
		return // Each such fit makes a search of its own.
	}
	for _, n := range slices.Backward(widths) {
		if n.share == 0 && n.neighbors != engine.AllNeighbors && s.space.Reserve(ctx, max(n.neighbors, engine.FirstNeighbors)) == nil {
			return
		}
	}
}

// measureScales finds the two classical guesses for ε.
func (s *scanner) measureScales(ctx context.Context, widths []width) (err error) {
	s.reserve(ctx, widths)
	if s.KernelSums, err = s.space.KernelSums(ctx); err != nil {
		return err
	}
	s.Dimension = 2 * s.KernelSums.Steepest().Slope
	s.NearestEpsilon, err = s.space.NearestEpsilon(ctx)
	return err
}

// epsilons returns the values of ε that the options give, or nil.
func (s *scanner) epsilons() []float64 {
	switch o := s.opt; {
	case len(o.Epsilons) > 0:
		return o.Epsilons
	case o.Map.Bandwidth == engine.NearestBandwidth:
		return []float64{s.NearestEpsilon}
	case o.Map.Bandwidth == engine.ScanBandwidth:
		return []float64{s.KernelSums.Steepest().Epsilon}
	case o.givesEpsilon():
		return []float64{o.Map.Epsilon}
	}
	return nil
}

// descend tries round values of ε, from about 100 times the nearest-neighbour guess down to that
// guess. It stops once the map has broken up for good: the first gap then shrinks ever faster, and
// the work of the eigensolver grows with it.
func (s *scanner) descend(ctx context.Context, n width) {
	const (
		termsAbove = 6  // of the series of roundNumber, which is a factor of 100
		collapse   = 20 // a first gap this many times below the widest will not recover
	)
	last, widestGap := int(math.Ceil(3*math.Log10(s.NearestEpsilon))), 0.0
	for term := last + termsAbove; term >= last; term-- {
		o := s.try(ctx, n, roundNumber(term))
		if o.Verdict == Failed || o.Verdict == Broken && collapse*o.Gaps[0] < widestGap {
			return
		}
		widestGap = max(widestGap, o.Gaps[0])
	}
}

// roundNumber returns a term of the series …, 0.5, 1, 2, 5, 10, …, in which 1 is term 0.
func roundNumber(term int) float64 {
	digit := (term%3 + 3) % 3
	// Parsing rounds correctly, so that the number prints as it reads. A term out of range is refused as an ε.
	value, _ := strconv.ParseFloat(fmt.Sprintf("%ce%d", "125"[digit], (term-digit)/3), 64)
	return value
}
