package knn

// This file joins the pieces of a graph by Borůvka's algorithm: in each round, every piece but the
// largest finds its closest pair with another piece, and the pieces so joined become one. Each round
// is one search, and at least halves the number of pieces that ask.

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/diffmap/diffmap/internal/disjoint"
	"github.com/diffmap/diffmap/knn/internal/search"
)

// An Edge joins the rows I < J, which lie at the squared distance Dist2.
type Edge struct {
	I, J  int32
	Dist2 float64
}

// compareEdges orders edges by length, then by their rows. As no two edges are equal in this order, the
// spanning tree is unique. Lengths count to about ten digits, so that rounding errors break no tie.
func compareEdges(a, b Edge) int {
	return cmp.Or(cmp.Compare(rounded(a.Dist2), rounded(b.Dist2)), cmp.Compare(a.I, b.I), cmp.Compare(a.J, b.J))
}

// rounded keeps so few bits of a squared distance that two which agree in them lie within Tie.
func rounded(dist2 float64) float64 {
	const bits = 35
	fraction, exponent := math.Frexp(dist2)
	return math.Ldexp(math.Round(fraction*(1<<bits)), exponent-bits)
}

// Bridges returns the closest pairs of rows that join the connected components of a graph, its pieces,
// into a minimum spanning tree, shortest first.
//
// piece labels each row with a number from 0 up. Of equally close pairs, the one
// with the lowest rows is taken. Like any search, it gives up on endless ties.
func (ix *Index) Bridges(ctx context.Context, piece []int32) ([]Edge, error) {
	rows := ix.table.Len()
	if len(piece) != rows || slices.Min(piece) < 0 || int(slices.Max(piece)) >= rows {
		return nil, fmt.Errorf("knn: bridges need a label from 0 to %d for each of %d rows", rows-1, rows)
	}
	pieceOf := slices.Clone(piece)
	count := int(slices.Max(pieceOf)) + 1
	joined := disjoint.New(count)
	var bridges []Edge
	for {
		asking := outsideLargest(pieceOf, count)
		if len(asking) == 0 {
			slices.SortFunc(bridges, compareEdges)
			return bridges, nil
		}
		exits, err := ix.shortestExits(ctx, pieceOf, asking, count)
		if err != nil {
			return nil, err
		}
		for _, e := range exits {
			if joined.Join(pieceOf[e.I], pieceOf[e.J]) {
				bridges = append(bridges, e)
			}
		}
		for row, old := range pieceOf {
			pieceOf[row] = joined.Root(old)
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
func (ix *Index) shortestExits(ctx context.Context, pieceOf, asking []int32, count int) ([]Edge, error) {
	ofQuery := make([]int32, len(asking))
	for query, row := range asking {
		ofQuery[query] = pieceOf[row]
	}
	nearest := search.Rule{Rows: ix.table.Len(), K: 1, Radius2: math.Inf(1)}
	r := search.NewRequest(ix.table, ix.table.Select(asking), nearest, ix.opt.Threads)
	r.Pieces = search.NewPieces(pieceOf, ofQuery, count)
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
		r.Pieces.Tighten(query, list[0].Dist2*Tie)
		mutex.Lock()
		defer mutex.Unlock()
		for _, other := range list {
			edge := Edge{min(asking[query], other.Row), max(asking[query], other.Row), other.Dist2}
			if exit := &exits[ofQuery[query]]; compareEdges(edge, *exit) < 0 {
				*exit = edge
			}
		}
	}
	return exits, findAffordably(ctx, r, ix.method.Find, func(pairs int64) error {
		if endless(pairs, float64(len(asking))) {
			return &TooLargeError{Bytes: pairs * spillBytes, Ties: true}
		}
		return nil
	})
}
