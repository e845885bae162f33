package inverted

// This file finds a query's neighbours among the rows that share a column with it. Their products give
// each a lower and an upper bound on its squared distance. The upper bounds lower the query's limit,
// and the rows whose lower bounds stay within it are kept for measuring.

import (
	"math"

	"github.com/diffmap/diffmap/internal/simd"
	"github.com/diffmap/diffmap/knn/internal/search"
)

const (
	// A float32 product of m terms errs by under (m + 2)·2⁻²⁴·|q|·|x|, counting the rounding of both
	// factors, and 2·|q|·|x| ≤ |q|² + |x|². Twice that bound also covers all rounding in float64.
	errorPerTerm = 0x1p-23
	extraTerms   = 2
	// Terms that underflow in float32 add less than lostProduct to that, in the units of the product,
	// and squares that underflow in float64 less than underflow to a squared distance.
	lostProduct = 0x1p-90
	underflow   = 0x1p-990
)

// visit finds the rows of a tile that share a column with the query, and may lie within a squared distance.
func (f *finder) visit(t tile, within float64) {
	ix, rule := f.index, &f.request.Rule
	unit := 2 * lengthOf(f.square) * t.unit // what a product of 1 takes off a squared distance
	absolute := lostProduct*unit + underflow
	threshold := ((1-f.relative)*(f.square+ix.squares[t.Lo]) - absolute - within) / unit
	f.products.multiply(f.terms, t)
	var wanted []float32
	if f.mutual != nil {
		wanted = f.mutual.wanted[t.Lo:]
	}
	// One step down makes up for rounding the threshold to float32. The sums that are listed must be emptied below.
	slots := simd.ListAbove(&f.products.slots, &f.products.sums, t.Len(), math.Nextafter32(float32(threshold), float32(math.Inf(-1))), wanted)

	// This loop decides nothing, so that its reads from far parts of the memory overlap.
	s, earlier := f.selector, len(f.selector.Found)
	for _, slot := range slots {
		squares := f.square + ix.squares[t.Lo+int(slot)]
		lower := (1-f.relative)*squares - absolute - unit*float64(f.products.sums[slot])
		s.Found = append(s.Found, search.Neighbor{Dist2: lower, Row: ix.order[t.Lo+int(slot)]})
	}
	kept := s.Found[:earlier]
	for k, n := range s.Found[earlier:] {
		if wanted != nil && f.products.sums[slots[k]] > wanted[slots[k]] {
			f.keep(n.Row, search.Neighbor{Dist2: n.Dist2, Row: int32(f.query)})
		}
		f.products.sums[slots[k]] = simd.Empty
		if n.Dist2 <= within && !f.isOwnPiece(n.Row) {
			upper := n.Dist2 + 2*(f.relative*(f.square+ix.squares[t.Lo+int(slots[k])])+absolute)
			kept = append(kept, n)
			f.uppers = append(f.uppers, search.Neighbor{Dist2: upper, Row: n.Row})
			if upper < f.nearest {
				f.nearest = upper
			}
		}
	}
	s.Found = kept
	if len(kept) > earlier {
		f.limit = min(f.limit, rule.Limit(f.kthUpper(), f.nearest))
	}
}

// kthUpper returns an upper bound on the squared distance to the K-th row, and forgets those beyond.
func (f *finder) kthUpper() float64 {
	k := f.request.Rule.K
	if k == 0 || len(f.uppers) < k {
		return math.Inf(1)
	}
	search.Partition(f.uppers, k-1)
	f.uppers = f.uppers[:k]
	return f.uppers[k-1].Dist2
}

// A term is one of a query's columns.
type term struct {
	value float32
	rest  []simd.Posting // of the tiles that are still to come
}

// products holds those of one query with the rows of one tile. Most of a search's time is spent here.
type products struct {
	sums  simd.Sums       // by a row's slot, its place counted from the tile's first; empty between tiles
	slots [tileRows]int32 // room for the result of simd.ListAbove

	reaching []int32 // the terms whose lists have rows in the tile
}

func newProducts() *products {
	p := new(products)
	for slot := range p.sums {
		p.sums[slot] = simd.Empty
	}
	return p
}

// multiply sums a query's products with the rows of a tile, and moves its terms on to the next tile.
func (p *products) multiply(terms []term, t tile) {
	// Most lists are short and not in the cache. Finding first which reach the tile fetches them together.
	reaching, count := search.Resize(&p.reaching, len(terms)), 0
	for k, term := range terms {
		if len(term.rest) > 0 {
			reaching[count] = int32(k)
			count += simd.OneIf(int(term.rest[0].Place) < t.Hi)
		}
	}
	for _, k := range reaching[:count] {
		term := &terms[k]
		term.rest = term.rest[simd.Accumulate(&p.sums, term.rest, term.value, int32(t.Hi)):]
	}
}
