// Package search is the stage from points to their neighbour graph. It reduces copies to one point,
// asks package knn for the neighbours of the distinct points, and keeps the widest answer so that
// many maps cost one search. It also reads a global ε off the distances.
package search

import (
	"context"
	"slices"
	"sync"

	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/prepare"
	"github.com/diffmap/diffmap/internal/radix"
	"github.com/diffmap/diffmap/knn"
	"github.com/diffmap/diffmap/knn/points"
)

// Rows are the prepared rows of a table, with each group of copies reduced to one distinct point.
// They are safe for concurrent use.
type Rows struct {
	Points   *points.Points // one for each row; nil if only distances were given
	Distinct *points.Points // one for each group of copies, in the order of their first rows until SortedBy
	First    []int32        // distinct point → the row that stands for it
	Point    []int32        // row → its distinct point
	Copies   []int32        // distinct point → its number of rows
	Weights  []float64      // row → its weight; nil without weights
	InTable  []int32        // row → its number in the whole table, ascending; nil if these are all rows

	exact *Rows // with only equal rows as copies; nil if that makes no difference

	indexing sync.Mutex
	index    *knn.Index
}

// DistinctRows finds the copies among prepared points: those that are equal, or equal but for rounding.
// The result is SortedBy the given hashes.
func DistinctRows(ctx context.Context, p *points.Points, hashes []uint64, threads int) (*Rows, error) {
	first, point, err := points.Distinct(ctx, p, threads)
	if err != nil {
		return nil, err
	}
	exact := newRows(p, first, point).SortedBy(hashes)
	leader, err := alikeRows(ctx, exact.Distinct, threads)
	if err != nil || leader == nil {
		return exact, err
	}
	rounded := GroupedRows(p, vec.Pick(leader, exact.Point))
	rounded.exact = exact
	return rounded.SortedBy(hashes), nil
}

// SortedBy returns the rows with their distinct points in the order of a hash of each row's content. All
// later stages break ties and draw samples by the numbers of the points, so the order of the rows then
// changes nothing, and any run of points is a random sample.
func (r *Rows) SortedBy(hashes []uint64) *Rows {
	// Rows that were read apart may be copies once prepared. That with the largest hash stands for them.
	keys, first := make([]float64, len(r.First)), slices.Clone(r.First)
	for row, point := range r.Point {
		if key := float64(hashes[row] >> 11); key > keys[point] { // A float64 holds 53 bits.
			keys[point], first[point] = key, int32(row)
		}
	}
	order := new(radix.Sorter).Order(keys)
	number := make([]int32, len(order))
	for place, point := range order {
		number[point] = int32(place)
	}
	sorted := newRows(r.Points, vec.Pick(first, order), vec.Pick(number, r.Point))
	sorted.exact = r.exact
	return sorted
}

// subset returns the rows that pass a test. They and their distinct points keep their order.
func (r *Rows) subset(keep func(row int) bool) *Rows {
	rows := vec.Where[int32](len(r.Point), keep)
	first := slices.Repeat([]int32{-1}, len(r.First))
	for at, row := range rows {
		if point := r.Point[row]; first[point] < 0 || r.First[point] == row {
			first[point] = int32(at)
		}
	}
	first = slices.DeleteFunc(first, func(at int32) bool { return at < 0 })
	number := make([]int32, len(r.First))
	for place, at := range first {
		number[r.Point[rows[at]]] = int32(place)
	}
	var p *points.Points
	if r.Points != nil {
		p = r.Points.Select(rows)
	}
	some := newRows(p, first, vec.Pick(number, vec.Pick(r.Point, rows)))
	some.InTable = vec.Map(rows, func(row int32) int32 { return int32(r.TableRow(int(row))) })
	some.Weights = vec.Pick(r.Weights, rows)
	return some
}

// TableRow returns the number of a row in the whole table. The nil Rows of a given graph are all rows.
func (r *Rows) TableRow(row int) int {
	if r == nil || r.InTable == nil {
		return row
	}
	return int(r.InTable[row])
}

// CheckSpread refuses rows that are all one point.
func (r *Rows) CheckSpread() error {
	if len(r.First) < 2 {
		return prepare.ErrAllEqual
	}
	return nil
}

// GroupedRows returns the rows whose copies are known: those with the same number in group, which
// is below the number of rows.
func GroupedRows(p *points.Points, group []int32) *Rows {
	var first []int32
	point := make([]int32, len(group))
	seenAs := make([]int32, len(group)) // group → 1 + its distinct point
	for row, g := range group {
		if seenAs[g] == 0 {
			first = append(first, int32(row))
			seenAs[g] = int32(len(first))
		}
		point[row] = seenAs[g] - 1
	}
	return newRows(p, first, point)
}

func newRows(p *points.Points, first, point []int32) *Rows {
	r := &Rows{Points: p, Distinct: p, First: first, Point: point, Copies: vec.Tally(point, len(first))}
	if p != nil && (len(first) < len(point) || !slices.IsSorted(first)) {
		r.Distinct = p.Select(first)
	}
	return r
}

// Counted returns the number of rows, with copies counted separately or as one.
func (r *Rows) Counted(separate bool) int {
	if separate {
		return len(r.Point)
	}
	return len(r.First)
}

// Counts returns how many rows a search is to take each distinct point for, or nil for one each.
func (r *Rows) Counts(separate bool) []int32 {
	if r.Counted(separate) == len(r.First) {
		return nil
	}
	return r.Copies
}

// Index returns the search index over the distinct points. The first call builds it with opt.
func (r *Rows) Index(ctx context.Context, opt knn.Options) (_ *knn.Index, err error) {
	r.indexing.Lock()
	defer r.indexing.Unlock()
	if r.index == nil {
		r.index, err = knn.NewIndex(ctx, r.Distinct, opt)
	}
	return r.index, err
}
