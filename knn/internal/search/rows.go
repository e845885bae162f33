package search

import (
	"slices"

	"github.com/diffmap/diffmap/knn/points"
)

// A Span is the range of places from Lo up to Hi.
type Span struct{ Lo, Hi int }

// Len returns the number of places.
func (s Span) Len() int { return s.Hi - s.Lo }

// Identity returns the rows 0 to n − 1.
func Identity(n int) []int32 {
	rows := make([]int32, n)
	for i := range rows {
		rows[i] = int32(i)
	}
	return rows
}

// Inverse returns the place of each row in an order of all rows.
func Inverse(order []int32) []int32 {
	place := make([]int32, len(order))
	for at, row := range order {
		place[row] = int32(at)
	}
	return place
}

// Sample views at most n rows of p, one from each of n equal runs.
func Sample(p *points.Points, n int) *points.Points {
	if n >= p.Len() {
		return p
	}
	rows := make([]int32, n)
	for i := range rows {
		rows[i] = int32(SamplePlace(i, n, p.Len()))
	}
	return p.Select(rows)
}

// SamplePlace returns a number from the i-th of parts equal runs below n. Its place in the run
// varies with i, so that a period in the rows does not bias a sample.
func SamplePlace(i, parts, n int) int {
	const goldenRatio = 0x9e3779b9 // its fraction, times 2³²
	lo, hi := i*n/parts, (i+1)*n/parts
	return lo + int(uint64(uint32(i+1)*goldenRatio)*uint64(hi-lo)>>32)
}

// Resize gives a scratch slice the length n, and returns it. What it held may be lost.
func Resize[T any](s *[]T, n int) []T {
	*s = slices.Grow((*s)[:0], n)[:n]
	return *s
}
