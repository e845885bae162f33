package search

// This file answers a searcher's questions from a given matrix of distances, in place of an index
// over points. In a sparse matrix a pair without an entry is unknown, and never an edge.

import (
	"cmp"
	"context"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"sync/atomic"

	"github.com/diffmap/diffmap/engine/internal/budget"
	"github.com/diffmap/diffmap/engine/internal/cutoff"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/internal/disjoint"
	"github.com/diffmap/diffmap/internal/pages"
	"github.com/diffmap/diffmap/internal/parallel"
	"github.com/diffmap/diffmap/knn"
	"github.com/diffmap/diffmap/knn/points"
)

// distances are the known distances between distinct points.
type distances struct {
	matrix     *points.Points
	transposed *points.Points // of a sparse matrix, in which either entry of a pair will do; nil if it is dense
	rows       *Rows
	points     int    // how many of the distinct points count; fewer than all in a sample
	unlinked   []bool // by distinct point; see findUnlinked
	threads    int
	maxBytes   int64 // of the lists with their graph
}

// NewGivenSearcher returns a searcher of a square matrix of distances. In a dense one, rows whose
// distance is 0 but for rounding are copies.
func NewGivenSearcher(ctx context.Context, matrix *points.Points, limit int64, opt knn.Options) (_ *Searcher, err error) {
	n, columns := matrix.Dims()
	if n != columns {
		return nil, notice.Refusef(BadDistances, "{distances} takes a square matrix, and this one is %d × %d", n, columns)
	}
	d, held := &distances{matrix: matrix, threads: opt.Threads}, matrix.Bytes()
	if matrix.IsSparse() {
		held += pages.EntryBytes * int64(matrix.Entries())
		if err := budget.Check(held, limit, "use fewer distances"); err != nil {
			return nil, err
		}
		if d.transposed, err = matrix.Transposed(ctx); err != nil {
			return nil, err
		}
	}
	if d.rows, err = checkedRows(ctx, matrix, opt.Threads); err != nil {
		return nil, err
	}
	if !matrix.IsSparse() {
		d.rows = d.rows.SortedBy(hashDistances(matrix))
	}
	d.points = len(d.rows.First)
	if d.unlinked, err = d.findUnlinked(ctx); err != nil {
		return nil, err
	}
	s := NewSearcher(d.rows, budget.Budget{Limit: limit, Held: held}, opt)
	s.given, d.maxBytes = d, s.Options.MaxBytes
	return s, nil
}

// hashDistances returns a hash of each row's entries that does not depend on their order.
func hashDistances(matrix *points.Points) []uint64 {
	hashes, reader := make([]uint64, matrix.Len()), matrix.NewReader()
	for i := range hashes {
		_, values := reader.Entries(i)
		for _, value := range values {
			hashes[i] += rand.NewPCG(math.Float64bits(value), 0).Uint64()
		}
	}
	return hashes
}

// givenChunk is how many rows of the matrix one call of a parallel loop takes.
const givenChunk = 64

// findUnlinked marks the points that no chain of known distances links to more than a few others, so
// that no N and no bridge can bring them into the map. It returns nil if they are no minority.
func (d *distances) findUnlinked(ctx context.Context) ([]bool, error) {
	if d.transposed == nil {
		return nil, nil
	}
	n, reader := d.matrix.Len(), d.matrix.NewReader() // In a sparse matrix every row is a point.
	linked := disjoint.New(n)
	for i := range int32(n) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		columns, _ := reader.Entries(int(i))
		for _, j := range columns {
			linked.Join(i, j)
		}
	}
	roots := vec.Map(vec.Sequence[int32](0, n), linked.Root)
	sizes := vec.Tally(roots, n)
	isSmall := func(root int32) bool { return sizes[root] == 1 || float64(sizes[root]) < cutoff.SmallPiece*float64(n) }
	if 2*vec.Count(roots, isSmall) >= n {
		return nil, nil
	}
	return vec.Map(roots, isSmall), nil
}

// known returns the other distinct points whose distance from one is given, in the space of buffer.
func (d *distances) known(point int, buffer []knn.Neighbor) []knn.Neighbor {
	row, list := int(d.rows.First[point]), buffer[:0]
	add := func(other int32, distance float64) {
		if p := d.rows.Point[other]; int(p) != point && int(p) < d.points && d.rows.First[p] == other {
			// The larger entry of a pair counts, so that both of its rows see the same bits.
			distance = max(distance, d.matrix.At(int(other), row), 0)
			list = append(list, knn.Neighbor{Dist2: distance * distance, Row: p})
		}
	}
	columns, values := d.matrix.NewReader().Entries(row)
	for e, j := range columns {
		add(j, values[e])
	}
	if d.transposed != nil {
		mirrored, values := d.transposed.NewReader().Entries(row)
		for e, j := range mirrored {
			if _, listed := slices.BinarySearch(columns, j); !listed {
				add(j, values[e])
			}
		}
	}
	return list
}

// Neighbors is that of knn.Index.
func (d *distances) Neighbors(ctx context.Context, q knn.Query) (*knn.Lists, error) {
	const bytesPerNeighbor = 3 * pages.EntryBytes // as found, in one array, and cut to K
	var entries atomic.Int64
	lists := make([][]knn.Neighbor, d.points)
	err := parallel.For(ctx, d.threads, len(lists), givenChunk, func(_, lo, hi int) {
		var known []knn.Neighbor
		for point := lo; point < hi; point++ {
			known = d.known(point, known)
			others := nearest(known, q)
			if entries.Add(int64(1+len(others)))*bytesPerNeighbor > d.maxBytes {
				continue // Go on counting, so that the refusal can give the size.
			}
			slices.SortFunc(others, func(a, b knn.Neighbor) int { return cmp.Or(cmp.Compare(a.Dist2, b.Dist2), cmp.Compare(a.Row, b.Row)) })
			lists[point] = slices.Concat([]knn.Neighbor{{Row: int32(point)}}, others)
		}
	})
	if err != nil {
		return nil, err
	}
	if bytes := entries.Load() * bytesPerNeighbor; bytes > d.maxBytes {
		return nil, &knn.TooLargeError{Bytes: bytes}
	}
	start, index, dist2 := []int{0}, make([]int32, 0, entries.Load()), make([]float64, 0, entries.Load())
	for _, list := range lists {
		for _, n := range list {
			index, dist2 = append(index, n.Row), append(dist2, n.Dist2)
		}
		start = append(start, len(index))
	}
	return knn.NewLists(start, index, dist2).Nearest(q.K, nil), nil
}

// nearest cuts a row's others to those that a query asks for, with all ties.
func nearest(others []knn.Neighbor, q knn.Query) []knn.Neighbor {
	limit := math.Inf(1)
	if q.Radius > 0 {
		limit = q.Radius * q.Radius
	}
	if 0 < q.K && q.K < len(others) {
		limit = min(limit, kthSmallest(others, q.K))
	}
	return slices.DeleteFunc(others, func(n knn.Neighbor) bool { return n.Dist2 > limit*knn.Tie })
}

// kthSmallest returns the k-th smallest squared distance, from 1. It may reorder the list.
func kthSmallest(list []knn.Neighbor, k int) float64 {
	// A selection that takes time in proportion to its count pays only for short lists.
	const shortList = 256
	if k < shortList {
		return list[vec.Largest(len(list), k, func(e int) float64 { return -list[e].Dist2 })[k-1]].Dist2
	}
	slices.SortFunc(list, func(a, b knn.Neighbor) int { return cmp.Compare(a.Dist2, b.Dist2) })
	return list[k-1].Dist2
}

// Bridges is that of knn.Index, by Kruskal's algorithm. Pieces between which no distance is known stay apart.
func (d *distances) Bridges(ctx context.Context, piece []int32) ([]knn.Edge, error) {
	closest := map[[2]int32]knn.Edge{}
	var known []knn.Neighbor
	for point, p := range piece {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		known = d.known(point, known)
		for _, n := range known {
			if pair := [2]int32{p, piece[n.Row]}; pair[0] < pair[1] {
				if best, found := closest[pair]; !found || n.Dist2 < best.Dist2 {
					closest[pair] = knn.Edge{I: int32(point), J: n.Row, Dist2: n.Dist2}
				}
			}
		}
	}
	joined := disjoint.New(int(slices.Max(piece)) + 1)
	var bridges []knn.Edge
	for _, edge := range slices.SortedFunc(maps.Values(closest), func(a, b knn.Edge) int {
		return cmp.Or(cmp.Compare(a.Dist2, b.Dist2), cmp.Compare(a.I, b.I), cmp.Compare(a.J, b.J))
	}) {
		if joined.Join(piece[edge.I], piece[edge.J]) {
			bridges = append(bridges, edge)
		}
	}
	return bridges, nil
}

// pairs returns all known squared distances, those of rows from themselves and their copies included.
func (d *distances) pairs(ctx context.Context) (histogram, error) {
	pairs := histogram{}
	var known []knn.Neighbor
	for point, copies := range d.rows.Copies {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		pairs.add(0, float64(copies)*float64(copies))
		known = d.known(point, known)
		for _, n := range known {
			pairs.add(n.Dist2, float64(copies)*float64(d.rows.Copies[n.Row]))
		}
	}
	return pairs, nil
}
