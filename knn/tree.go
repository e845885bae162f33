package knn

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/diffmap/diffmap/internal/parallel"
)

// A tree is a k-d tree in which the middle row of each range splits it.
type tree struct {
	order   []int32
	axis    []int32
	values  []float64
	scale   []float64
	columns int
}

func newTree(p *Points) *tree {
	t := &tree{make([]int32, p.rows), make([]int32, p.rows), make([]float64, p.rows*p.columns), p.scale, p.columns}
	if t.scale == nil {
		t.scale = slices.Repeat([]float64{1}, p.columns)
	}
	for i := range t.order {
		t.order[i] = int32(i)
		p.Scaled(nil).Row(t.row(int32(i)), i)
	}
	t.split(0, p.rows, 0)
	return t
}

func (t *tree) row(i int32) []float64 { return t.values[int(i)*t.columns:][:t.columns] }

func (t *tree) split(lo, hi, axis int) {
	if lo < hi {
		slices.SortFunc(t.order[lo:hi], func(a, b int32) int { return cmp.Compare(t.row(a)[axis], t.row(b)[axis]) })
		mid := (lo + hi) / 2
		t.axis[mid] = int32(axis)
		t.split(lo, mid, (axis+1)%t.columns)
		t.split(mid+1, hi, (axis+1)%t.columns)
	}
}

func (t *tree) find(ctx context.Context, s *search) error {
	widest := 0.0
	if s.reach2 != nil {
		widest = slices.Max(s.reach2)
	}
	return parallel.For(ctx, s.threads, s.queries.rows, 64, func(worker, lo, hi int) {
		x := make([]float64, t.columns)
		var found []neighbor
		var nearest []float64
		var query int
		limit := func() float64 {
			if s.K == 0 || len(nearest) < s.K {
				if len(found) == 0 {
					return math.Inf(1)
				}
				return max(s.radius2(), slices.Min(nearest))
			}
			return max(nearest[s.K-1], widest) * Tie
		}
		var visit func(lo, hi int)
		visit = func(lo, hi int) {
			if lo >= hi {
				return
			}
			mid := (lo + hi) / 2
			row, axis := t.order[mid], t.axis[mid]
			gap := (x[axis] - t.row(row)[axis])
			near, far := [2]int{lo, mid}, [2]int{mid + 1, hi}
			if gap > 0 {
				near, far = far, near
			}
			visit(near[0], near[1])
			if gap *= t.scale[axis]; gap*gap > limit() {
				return
			}
			var dist2 float64
			for c, y := range t.row(row) {
				d := t.scale[c] * (x[c] - y)
				dist2 += d * d
			}
			if dist2 <= limit() && (s.pieces == nil || s.pieces.label[row] != s.pieces.of(query)) {
				found = append(found, neighbor{dist2, row})
				at, _ := slices.BinarySearch(nearest, dist2)
				nearest = slices.Insert(nearest, at, dist2)
				nearest = nearest[:min(len(nearest), max(s.K, 1))]
			}
			visit(far[0], far[1])
		}
		for query = lo; query < hi; query++ {
			s.queries.Scaled(nil).Row(x, query)
			found, nearest = found[:0], nearest[:0]
			visit(0, len(t.order))
			s.deliver(worker, query, found)
		}
		s.advance(hi-lo, s.queries.rows)
	})
}
