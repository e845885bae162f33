// Package landmark estimates a map with wide neighbourhoods from a sample of the rows.
//
// What a map shows depends on N as a share of the rows. So a random sample, the landmarks, mapped
// with the same share, has nearly the same components at a small part of the cost. All other rows
// are then placed among the landmarks as new rows are. A second sample shows how far
// the estimate can be trusted.
package landmark

import (
	"math"

	"gonum.org/v1/gonum/stat"

	"github.com/diffmap/diffmap/engine/internal/search"
	"github.com/diffmap/diffmap/engine/internal/spectrum"
	"github.com/diffmap/diffmap/engine/internal/vec"
)

const (
	// Neighbors is the N among the landmarks from which their number follows. At 1.2% of the census that
	// gives 10,000, which reproduce the first three components of 40,000 to a correlation of 0.99. A
	// quarter as many miss the third.
	Neighbors = 120
	// Fewest is the least number of landmarks, however wide the share. A sample of this size finds a
	// broad component to about 3%, the inverse of its root, and holds all points that judge a picture.
	Fewest = search.JudgedPoints
)

// Count returns how many landmarks to take by default from so many distinct points, when N is the given
// share of them. It is all of them where two samples would cost as much as the exact map.
func Count(distinct int, share float64) int {
	count := max(Fewest, math.Round(Neighbors/share))
	if float64(distinct) <= 2*count {
		return distinct
	}
	return int(count)
}

// First returns a random sample of so many distinct points. Points are numbered by a hash of their
// content, so the first ones will do.
func First(count int) []int32 { return vec.Sequence[int32](0, count) }

// Last returns a second sample, which shares as few points as it can with the first.
func Last(distinct, count int) []int32 { return vec.Sequence[int32](distinct-count, distinct) }

// An Estimate is what a landmark map has beyond an exact one.
type Estimate struct {
	Neighbors int       `json:"neighbors"` // N in rows of the whole table
	Agreement []float64 `json:"agreement"` // for each component; see [Agreement]
}

// Agreement returns, for each component of a map of all rows, the size of its correlation with the
// same component in the map of another sample, over that sample's rows.
func Agreement(all, other *spectrum.Spectrum, otherRows []int32) []float64 {
	again := other.Nodes
	agreement := make([]float64, len(all.Psi))
	for k, psi := range all.Restricted(again, otherRows).Psi[:min(len(all.Psi), len(other.Psi))] {
		if r := math.Abs(stat.Correlation(psi, other.Psi[k], nil)); r > 0 { // It is NaN for a constant.
			agreement[k] = min(r, 1)
		}
	}
	return agreement
}
