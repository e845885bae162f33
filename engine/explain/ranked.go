package explain

// Published tables repeat some columns under other names, or give a share and its complement. Such
// exact copies have the same score in any ranking, and would fill a short list with one finding.

import (
	"cmp"
	"math"
	"slices"
)

// copyTolerance is the relative difference within which two statistics come from copies. It allows
// for the rounding of float32 cells.
const copyTolerance = 1e-6

// sameSize reports whether two statistics are equal but for rounding and sign.
func sameSize(a, b float64) bool {
	return math.Abs(math.Abs(a)-math.Abs(b)) <= copyTolerance*math.Abs(a)
}

// falling orders scores from the highest. Those that differ only by rounding, which depends on the order
// of the rows, count as equal, so that a stable sort leaves them in the order of the columns.
func falling(a, b float64) int { return cmp.Compare(float32(b), float32(a)) }

// ranked returns the top items by score, without those that are a copy of one before them.
func ranked[T any](items []T, top int, score func(T) float64, isCopy func(a, b T) bool) []T {
	sorted := slices.Clone(items)
	slices.SortStableFunc(sorted, func(a, b T) int { return falling(score(a), score(b)) })
	best := make([]T, 0, min(top, len(items)))
	for _, item := range sorted {
		if len(best) == top {
			break
		}
		if !slices.ContainsFunc(best, func(listed T) bool { return isCopy(listed, item) }) {
			best = append(best, item)
		}
	}
	return best
}
