// Package bridge joins the connected components (pieces) of a kNN graph by a minimum spanning tree of
// closest pairs of rows.
//
// It is Borůvka's algorithm: in each round, every piece but the largest finds its closest pair
// with another piece, and the pieces so joined become one. Each round is one search, and at least
// halves the number of pieces that ask.
package bridge

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/diffmap/diffmap/internal/disjoint"
	"github.com/diffmap/diffmap/knn/internal/search"
	"github.com/diffmap/diffmap/knn/points"
)

// An Edge joins rows I < J.
type Edge struct {
	I, J  int32
	Dist2 float64
}

// Compare orders edges by length, then by their rows. As no two edges are equal in this order, the
// spanning tree is unique. Lengths count to about ten digits, so that rounding errors break no tie.
func Compare(a, b Edge) int {
	return cmp.Or(cmp.Compare(rounded(a.Dist2), rounded(b.Dist2)), cmp.Compare(a.I, b.I), cmp.Compare(a.J, b.J))
}

// rounded keeps so few bits of a squared distance that two which agree in them lie within search.Tie.
func rounded(dist2 float64) float64 {
	const bits = 35
	fraction, exponent := math.Frexp(dist2)
	return math.Ldexp(math.Round(fraction*(1<<bits)), exponent-bits)
}

// A Finder looks for bridges in a table.
type Finder struct {
	Table   *points.Points
	Method  search.Method
	Threads int
	// CheckTies ends the search with its error, given how many pairs tie for so many queries.
	CheckTies func(pairs int64, queries int) error
}

// Span returns the edges of the spanning tree, shortest first, given the piece of each row.
func (f *Finder) Span(ctx context.Context, pieceOf []int32) ([]Edge, error) {
	pieceOf = slices.Clone(pieceOf)
	count := int(slices.Max(pieceOf)) + 1
	joined := disjoint.New(count)
	var bridges []Edge
	for {
		asking := outsideLargest(pieceOf, count)
		if len(asking) == 0 {
			slices.SortFunc(bridges, Compare)
			return bridges, nil
		}
		exits, err := f.shortestExits(ctx, pieceOf, asking, count)
		if err != nil {
			return nil, err
		}
		for _, e := range exits {
			if joined.Join(pieceOf[e.I], pieceOf[e.J]) {
				bridges = append(bridges, e)
			}
		}
		for row, piece := range pieceOf {
			pieceOf[row] = joined.Root(piece)
		}
	}
}

// outsideLargest returns the rows of all pieces but the largest.
func outsideLargest(pieceOf []int32, count int) (rows []int32) {
	sizes := make([]int, count)
	for _, piece := range pieceOf {
		sizes[piece]++
	}
	largest := int32(slices.Index(sizes, slices.Max(sizes)))
	for row, piece := range pieceOf {
		if piece != largest {
			rows = append(rows, int32(row))
		}
	}
	return rows
}

// shortestExits returns the shortest edge out of each piece. It has I = J if none of the piece's rows asks.
func (f *Finder) shortestExits(ctx context.Context, pieceOf, asking []int32, count int) ([]Edge, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	ofQuery := make([]int32, len(asking))
	for query, row := range asking {
		ofQuery[query] = pieceOf[row]
	}
	nearest := search.Rule{Rows: f.Table.Len(), K: 1, Radius2: math.Inf(1)}
	r := search.NewRequest(f.Table, f.Table.Select(asking), nearest, f.Threads)
	r.Pieces = search.NewPieces(pieceOf, ofQuery, count)
	r.Hold = func(pairs int64) {
		if err := f.CheckTies(pairs, len(asking)); err != nil {
			stop(err)
		}
	}
	exits := slices.Repeat([]Edge{{Dist2: math.Inf(1)}}, count)
	var mutex sync.Mutex
	var tied atomic.Int64
	r.Deliver = func(_, query int, answer search.List) {
		list := answer.Neighbors
		if len(list) > 1 {
			r.Hold(tied.Add(int64(len(list))))
		}
		if len(list) == 0 || list[0].Dist2 > r.Pieces.Limit(query) {
			return
		}
		r.Pieces.Tighten(query, list[0].Dist2*search.Tie)
		mutex.Lock()
		defer mutex.Unlock()
		for _, other := range list {
			edge := Edge{min(asking[query], other.Row), max(asking[query], other.Row), other.Dist2}
			if exit := &exits[ofQuery[query]]; Compare(edge, *exit) < 0 {
				*exit = edge
			}
		}
	}
	if err := f.Method.Find(ctx, r); err != nil {
		return nil, context.Cause(ctx)
	}
	return exits, nil
}
