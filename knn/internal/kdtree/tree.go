// Package kdtree searches rows of few columns with a k-d tree.
//
// The tree is flat and implicit. Sort arranges the rows so that every run of 16^l of them is a
// subtree, and each level stores the bounding boxes of those runs. A node thus has 16 children,
// whose distances from a query one SIMD call takes. A query descends into the children that lie
// within its limit, and lowers the limit as it finds rows.
package kdtree

import (
	"context"
	"math"
	"slices"

	"github.com/diffmap/diffmap/internal/pages"
	"github.com/diffmap/diffmap/internal/parallel"
	"github.com/diffmap/diffmap/internal/simd"
	"github.com/diffmap/diffmap/knn/internal/search"
	"github.com/diffmap/diffmap/knn/points"
)

// fan is the number of children of a node.
const fan = simd.Fan

// A Tree is a search.Method. The children of node i are 16·i to 16·i + 15 on the level below, and
// on level 0 they are rows: boxes without extent.
type Tree struct {
	order  []int32
	scale  []float64
	levels []boxes

	reaches search.Pool[[][]float64] // room for walker.reaches
}

// boxes holds the corners of the children of node after node, column by column, unscaled. Absent
// children lie at infinity.
type boxes struct{ low, high []float64 }

// New builds the tree of p.
func New(ctx context.Context, p *points.Points, threads int) (*Tree, error) {
	order, err := Order(ctx, p, fan, threads)
	if err != nil {
		return nil, err
	}
	t := &Tree{order: order, scale: p.Factors()}
	for children := p.Len(); len(t.levels) == 0 || children > 1; children = parallel.Chunks(children, fan) {
		if err := t.addLevel(ctx, p, children, threads); err != nil {
			return nil, err
		}
	}
	return t, nil
}

// Order returns the rows in the order of the leaves.
func (t *Tree) Order() []int32 { return t.order }

// addLevel adds the nodes that hold so many children.
func (t *Tree) addLevel(ctx context.Context, p *points.Points, children, threads int) error {
	const chunk = 1024
	columns := p.Width()
	nodeSize := columns * fan
	low := pages.Make[float64](parallel.Chunks(children, fan) * nodeSize)
	for i := len(low) - nodeSize; i < len(low); i++ {
		low[i] = math.Inf(1)
	}
	level := boxes{low: low, high: low}
	unscaled := p.Scaled(nil)
	corners := func(low, _ []float64, child int) { unscaled.Row(low, int(t.order[child])) }
	if len(t.levels) > 0 {
		level.high = slices.Clone(low)
		corners = t.levels[len(t.levels)-1].enclose
	}
	t.levels = append(t.levels, level)
	return parallel.For(ctx, threads, children, chunk, func(_, lo, hi int) {
		low, high := make([]float64, columns), make([]float64, columns)
		for child := lo; child < hi; child++ {
			corners(low, high, child)
			first := child/fan*nodeSize + child%fan
			for c := range columns {
				level.high[first+c*fan] = high[c]
				level.low[first+c*fan] = low[c] // last, as on level 0 the two are one
			}
		}
	})
}

// enclose finds the box around the children of a node.
func (b boxes) enclose(low, high []float64, node int) {
	for c := range low {
		at := (node*len(low) + c) * fan
		least, most := b.low[at], b.high[at]
		for i := at + 1; i < at+fan && b.low[i] <= math.MaxFloat64; i++ {
			least = min(least, b.low[i])
			most = max(most, b.high[i])
		}
		low[c], high[c] = least, most
	}
}

// rounding returns the ratio by which a gap may exceed a distance, as it is summed in another order.
func (t *Tree) rounding() float64 { return 1 + 0x1p-50*float64(len(t.scale)) }

// rowAt fills x with the unscaled row at a place in the tree's order.
func (t *Tree) rowAt(x []float64, place int) {
	leaf := t.levels[0].low[place/fan*fan*len(x)+place%fan:]
	for c := range x {
		x[c] = leaf[c*fan]
	}
}

// summarize merges a value of each row up the tree. It sets entry l of levels, for the children on level l,
// and returns levels. Without values it returns nil.
func summarize[T any](t *Tree, levels *[][]T, byRow []T, merge func(a, b T) T) [][]T {
	if byRow == nil {
		return nil
	}
	below := search.Resize(&search.Resize(levels, len(t.levels)+1)[0], len(t.order))
	for at, row := range t.order {
		below[at] = byRow[row]
	}
	for level := range t.levels {
		merged := search.Resize(&(*levels)[level+1], parallel.Chunks(len(below), fan))
		for at, value := range below {
			if at%fan > 0 {
				value = merge(merged[at/fan], value)
			}
			merged[at/fan] = value
		}
		below = merged
	}
	return *levels
}

// Find answers a request. Queries ask in the order of a k-d tree, so that each has about the limit
// of the last, and finds the nodes that it needs in the cache.
func (t *Tree) Find(ctx context.Context, r *search.Request) error {
	const (
		maxChunk    = 512
		minChunks   = 256 // so that few queries still keep all cores busy
		cancelEvery = 16  // queries
	)
	room, giveBack := t.reaches.Lend(r, func(*[][]float64, int) {})
	defer giveBack()
	reaches := summarize(t, room(0), r.Rule.Reach2, func(a, b float64) float64 { return max(a, b) })
	for _, level := range reaches {
		for i, reach2 := range level {
			level[i] = min(reach2*search.Tie*t.rounding(), math.MaxFloat64) // Absent children stay out of reach.
		}
	}
	var pieces [][]int32
	if r.Pieces != nil {
		summarize(t, &pieces, r.Pieces.OfRow, search.CommonPiece)
	}
	walkers := parallel.PerWorker(r.Threads, func(worker int) *walker {
		w := t.newWalker(r, worker)
		w.reaches, w.pieces = reaches, pieces
		return w
	})
	queries, order := r.Queries.Scaled(nil), t.order
	if !r.Self {
		var err error
		if order, err = Order(ctx, r.Queries, fan, r.Threads); err != nil {
			return err
		}
	}
	return parallel.For(ctx, r.Threads, queries.Len(), min(maxChunk, 1+queries.Len()/minChunks), func(worker, lo, hi int) {
		w := walkers(worker)
		lastLimit := math.Inf(1)
		for at := lo; at < hi && (at%cancelEvery > 0 || ctx.Err() == nil); at++ {
			w.query = int(order[at])
			if r.Self {
				t.rowAt(w.x, at)
			} else {
				queries.Row(w.x, w.query)
			}
			lastLimit = w.answer(lastLimit)
			w.selector.Deliver(w.query)
		}
		r.Advance(hi-lo, queries.Len())
	})
}

// Suits tells whether a tree should search p faster than a scan. Between the numbers of columns at
// which that is always or never so, it tries a search in a sample of the rows.
func Suits(ctx context.Context, p *points.Points) (bool, error) {
	const (
		alwaysColumns = 4
		sampleRows    = 4096
		sampleQueries = 64
		usualK        = 15
		maxWork       = 150 // nodes visited times columns, for one query; BenchmarkNeighbors remeasures it
	)
	if p.Width() <= alwaysColumns || p.Width() >= simd.SerialColumns {
		return p.Width() <= alwaysColumns, nil
	}
	sample := search.Sample(p, sampleRows)
	t, err := New(ctx, sample, 1)
	if err != nil {
		return false, err
	}
	queries := search.Sample(sample, sampleQueries).Scaled(nil)
	rule := search.Rule{Rows: sample.Len(), K: usualK, Radius2: math.Inf(1)}
	w := t.newWalker(search.NewRequest(sample, queries, rule, 1), 0)
	for w.query = range queries.Len() {
		queries.Row(w.x, w.query)
		w.answer(math.Inf(1))
	}
	return w.visits*p.Width() <= maxWork*queries.Len(), nil
}
