package knn

import (
	"context"
	"fmt"
	"slices"

	"github.com/diffmap/diffmap/knn/internal/bridge"
)

// An Edge joins the rows I < J, which lie at the squared distance Dist2.
type Edge struct {
	I, J  int32
	Dist2 float64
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
	checkTies := func(pairs int64, queries int) error {
		if endless(pairs, float64(queries)) {
			return &TooLargeError{Bytes: pairs * spillBytes, Ties: true}
		}
		return nil
	}
	finder := bridge.Finder{Table: ix.table, Method: ix.method, Threads: ix.opt.Threads, CheckTies: checkTies}
	found, err := finder.Span(ctx, piece)
	var edges []Edge
	for _, e := range found {
		edges = append(edges, Edge(e))
	}
	return edges, err
}
