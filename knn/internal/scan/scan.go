// Package scan finds exact neighbours among rows of many columns, by filter and refine. It compares
// most pairs of rows, but on quantised coordinates, and only until a proven lower bound shows that a
// pair is too far apart. The few pairs that remain are measured in float64.
//
// Building an index takes three steps:
//
//   - A projection centres the rows, and may rotate them onto principal components, so that most of
//     a distance lies in the first coordinates (projection.go, chosen in plan.go).
//   - k-means partitions the table into groups of near rows (cells.go).
//   - Each row's residual from its group's centre is cut into segments, and each segment is quantised
//     to 8- or 16-bit integers, its codes (group.go).
//
// A query is a row whose neighbours are wanted. Its limit is its pruning radius: the squared distance
// beyond which it wants no row, as far as is known yet. A search takes three steps too:
//
//   - Groups are compared in pairs, nearest first, so that each query's limit falls early (sweep.go).
//   - A comparison multiplies the codes of one group by those of the other, segment by segment, and
//     abandons pairs as soon as their lower bound exceeds the limit (compare.go and bounds.go).
//   - Pairs that pass every test wait as candidates, with bounds on their distance. Those that are
//     left at the end are measured exactly (candidates.go).
//
// Two kinds of query have their own code: those that want a large share of the table (matrix.go), and
// new rows that lie far outside it (far.go).
//
// Poor components or groups only cost time. docs/search.md derives the bound.
package scan

import (
	"context"
	"math"

	"github.com/diffmap/diffmap/knn/internal/search"
	"github.com/diffmap/diffmap/knn/points"
)

// An Index is a search.Method.
type Index struct {
	projection *projection
	order      []int32
	groups     []*group

	tables      search.Pool[tableState]
	workers     search.Pool[worker]
	farSearches search.Pool[farSearch]
}

// New builds the index of p. If it is to serve only one of several shards, it prepares less.
func New(ctx context.Context, p *points.Points, shards, threads int) (*Index, error) {
	const rowsPerComparison = 2 // in a search of the whole table
	proj, err := newProjection(ctx, p, max(shards, rowsPerComparison), threads)
	if err != nil {
		return nil, err
	}
	return newIndex(ctx, proj, p, threads)
}

func newIndex(ctx context.Context, proj *projection, p *points.Points, threads int) (*Index, error) {
	order, spans, err := proj.arrange(ctx, p, proj.largestGroup(p.Len()), threads)
	if err != nil {
		return nil, err
	}
	groups, err := proj.encodeGroups(ctx, p, order, spans, threads)
	if err != nil {
		return nil, err
	}
	return &Index{projection: proj, order: order, groups: groups}, nil
}

// Order returns the rows, group after group.
func (ix *Index) Order() []int32 { return ix.order }

// strict is the error share of upper bounds that allow for the whole of the worst rounding error.
const strict = 1

// Find answers a request.
func (ix *Index) Find(ctx context.Context, r *search.Request) error {
	if r.Self || r.Thin || r.Pieces != nil { // the queries are rows of the table
		return ix.findNear(ctx, r)
	}
	near, far, err := ix.splitFar(ctx, r.Queries, r.Threads)
	if err != nil {
		return err
	}
	if len(near) > 0 {
		if err := ix.findNear(ctx, r.Subset(near)); err != nil {
			return err
		}
	}
	return ix.findFar(ctx, r, far)
}

// findNear first sweeps with upper bounds that assume rounding errors to be random, which makes the limits
// tighter. The exact distances show afterwards whether a query's limit was too low, and such queries
// are swept again with strict bounds.
func (ix *Index) findNear(ctx context.Context, r *search.Request) error {
	errorShare := ix.usualErrorShare()
	if r.Pieces != nil {
		errorShare = strict // the queries of a connected component share one limit, which none could check alone
	}
	failed, err := ix.sweep(ctx, r, errorShare)
	if err != nil || len(failed) == 0 {
		return err
	}
	_, err = ix.sweep(ctx, r.Subset(failed), strict)
	return err
}

// usualErrorShare returns the share of the worst rounding error that is hardly ever exceeded. The
// worst is that of n errors that all point one way, and random ones add up to 1/√n of it.
func (ix *Index) usualErrorShare() float32 {
	const (
		deviations      = 4
		perComponentMax = 10 // the errors in the components outweigh those in the remainder
	)
	errors := ix.projection.width()
	if components := ix.projection.basis.Columns; components > 0 {
		errors = min(errors, perComponentMax*components)
	}
	return min(float32(deviations/math.Sqrt(float64(errors))), strict)
}
