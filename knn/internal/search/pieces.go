package search

import (
	"math"
	"sync/atomic"
)

// Pieces restricts a search to the closest pairs that leave each piece (connected component) of a
// graph. The queries of a piece therefore share one limit, and a method need not find
// a query's rows beyond it.
type Pieces struct {
	OfRow   []int32
	OfQuery []int32
	limits  []atomic.Uint64 // by piece, the bits of a squared distance within which another piece lies
}

// NewPieces starts a search among so many pieces, given the piece of each row and of each query.
func NewPieces(ofRow, ofQuery []int32, count int) *Pieces {
	p := &Pieces{OfRow: ofRow, OfQuery: ofQuery, limits: make([]atomic.Uint64, count)}
	for piece := range p.limits {
		p.limits[piece].Store(math.Float64bits(infinity))
	}
	return p
}

// Limit returns the squared distance beyond which nothing interests a query.
func (p *Pieces) Limit(query int) float64 {
	return math.Float64frombits(p.limits[p.OfQuery[query]].Load())
}

// Tighten notes that a query has a row of another piece within the squared distance.
func (p *Pieces) Tighten(query int, dist2 float64) {
	limit := &p.limits[p.OfQuery[query]]
	bits := math.Float64bits(dist2) // numbers that are not negative order as their bits do
	for {
		old := limit.Load()
		if bits >= old || limit.CompareAndSwap(old, bits) {
			return
		}
	}
}

// Mixed is the piece of a set of rows that lie in several.
const Mixed = -1

// CommonPiece returns the piece of the union of two sets of rows.
func CommonPiece(a, b int32) int32 {
	if a != b {
		return Mixed
	}
	return a
}
