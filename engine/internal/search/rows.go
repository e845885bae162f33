// Package search is the stage from points to their neighbour graph. It reduces copies to one point,
// asks package knn for the neighbours of the distinct points, and keeps the widest answer so that
// many maps cost one search. It also reads a global ε off the distances.
package search

import (
	"context"
	"slices"
	"sync"

	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/internal/radix"
	"github.com/diffmap/diffmap/knn"
	"github.com/diffmap/diffmap/knn/points"
)

// Rows are the prepared rows of a table, with each group of copies reduced to one distinct point.
// They are safe for concurrent use.
type Rows struct {
	Points   *points.Points // one for each row; nil if only distances were given
	Distinct *points.Points // one for each group of copies, in the order of their first rows until Sorted
	First    []int32        // distinct point → the row that stands for it
	Point    []int32        // row → its distinct point
	Copies   []int32        // distinct point → its number of rows
	Mass     []float64      // distinct point → the sum of its rows' weights; nil without weights

	exact *Rows // with only equal rows as copies; nil if that makes no difference

	indexing sync.Mutex
	index    *knn.Index
}

// DistinctRows finds the copies among prepared points: those that are equal, or equal but for rounding.
// The result is Sorted by the given cells.
func DistinctRows(ctx context.Context, p, cells *points.Points, threads int) (*Rows, error) {
	hashes, err := points.Hashes(ctx, cells, threads)
	if err != nil {
		return nil, err
	}
	first, point, err := points.Distinct(ctx, p, threads)
	if err != nil {
		return nil, err
	}
	exact := newRows(p, first, point).sortedBy(hashes)
	leader, err := alikeRows(ctx, exact.Distinct, threads)
	if err != nil || leader == nil {
		return exact, err
	}
	rounded := GroupedRows(p, vec.Pick(leader, exact.Point))
	rounded.exact = exact
	return rounded.sortedBy(hashes), nil
}

// Sorted returns the rows with their distinct points in the order of a hash of their cells. All later
// stages break ties and draw samples by the numbers of the points, so the order of the rows then
// changes nothing, and any run of points is a random sample. The cells are those that were read,
// since the last bits of prepared rows depend on the order in which their columns were summed.
func (r *Rows) Sorted(ctx context.Context, cells *points.Points, threads int) (*Rows, error) {
	hashes, err := points.Hashes(ctx, cells, threads)
	if err != nil {
		return nil, err
	}
	return r.sortedBy(hashes), nil
}

// sortedBy is Sorted for a given hash of each row.
func (r *Rows) sortedBy(hashes []uint64) *Rows {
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
	sorted := &Rows{Points: r.Points, First: vec.Pick(first, order), Point: vec.Pick(number, r.Point), Copies: vec.Pick(r.Copies, order), exact: r.exact}
	if r.Points != nil {
		sorted.Distinct = r.Points.Select(sorted.First)
	}
	if r.Mass != nil {
		sorted.Mass = vec.Pick(r.Mass, order)
	}
	return sorted
}

// Weighted returns the rows with a weight for each, or with none if weights is nil.
func (r *Rows) Weighted(weights []float64) *Rows {
	weighted := &Rows{Points: r.Points, Distinct: r.Distinct, First: r.First, Point: r.Point, Copies: r.Copies, exact: r.exact}
	if weights != nil {
		weighted.Mass = make([]float64, len(r.First))
	}
	for row, weight := range weights {
		weighted.Mass[r.Point[row]] += weight
	}
	return weighted
}

// Sample returns the rows of some distinct points, which keep their order, and the numbers of those
// rows in r, ascending.
func (r *Rows) Sample(distinct []int32) (sample *Rows, rows []int32) {
	place := make([]int32, len(r.First)) // distinct point → 1 + its place in the sample
	for at, point := range distinct {
		place[point] = int32(at + 1)
	}
	sample = &Rows{First: make([]int32, len(distinct)), Copies: vec.Pick(r.Copies, distinct)}
	for row, point := range r.Point {
		if at := place[point] - 1; at >= 0 {
			if int(r.First[point]) == row {
				sample.First[at] = int32(len(rows))
			}
			rows, sample.Point = append(rows, int32(row)), append(sample.Point, at)
		}
	}
	if r.Points != nil {
		sample.Points = r.Points.Select(rows)
		sample.Distinct = sample.Points.Select(sample.First)
	}
	return sample, rows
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
	if p != nil && len(first) < len(point) {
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
