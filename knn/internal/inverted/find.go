package inverted

// This file answers a query in two parts: first among the rows that share a column with it, tile by
// tile (shared.go), and then among those that share none (unshared.go).

import (
	"context"
	"math"
	"slices"

	"github.com/diffmap/diffmap/internal/dense"
	"github.com/diffmap/diffmap/internal/parallel"
	"github.com/diffmap/diffmap/internal/simd"
	"github.com/diffmap/diffmap/knn/internal/search"
	"github.com/diffmap/diffmap/knn/points"
)

// guessWindow is how many queries a guessed limit is taken from. About one guess in so many fails.
const guessWindow = 64

// queryChunk is how many queries a worker takes at once.
const queryChunk = 64

// Find answers a request.
func (ix *Index) Find(ctx context.Context, r *search.Request) error {
	shared, giveBackReaches := ix.reaches.Lend(r, func(*reaches, int) {})
	defer giveBackReaches()
	reaches := shared(0)
	if err := reaches.set(ctx, ix, r); err != nil {
		return err
	}
	finders, giveBackFinders := ix.finders.Lend(r, func(f *finder, worker int) { f.start(ix, r, reaches, worker) })
	defer giveBackFinders()
	if ix.suitsMutual(r) {
		return ix.findMutually(ctx, r, finders)
	}
	order := ix.byTopic
	if !r.Self {
		order = search.Identity(r.Queries.Len())
	}
	return parallel.For(ctx, r.Threads, r.Queries.Len(), queryChunk, func(worker, lo, hi int) {
		for _, query := range order[lo:hi] {
			finders(worker).answer(int(query))
		}
		r.Advance(hi-lo, r.Queries.Len())
	})
}

// reachOf returns the squared distance within which a row wants any query.
func reachOf(rule *search.Rule, row int32) float64 {
	if rule.Reach2 == nil {
		return 0
	}
	return min(rule.Reach2[row]*search.Tie, rule.Radius2)
}

// A finder answers one query after another, for one worker.
type finder struct {
	index    *Index
	request  *search.Request
	reaches  *reaches
	selector *search.Selector
	queries  *points.Reader
	meter    *search.Meter
	products *products
	isFound  []bool // by row; all false between queries

	recent   [guessWindow]float64 // the limits of the last queries, less their |q|²
	answered int

	end        int           // the place up to which queries look
	mutual     *mutualSearch // nil unless the rows of the table are to learn of the queries too
	candidates []candidate   // for mutual

	// The rest is about the present query.
	query    int
	square   float64 // |q|²
	relative float64 // the error of an estimated squared distance, as a share of |q|² + |x|²
	terms    []term
	limit    float64           // no row beyond this squared distance is wanted for the query's sake
	narrowed float64           // the limit that the found rows alone give
	uppers   []search.Neighbor // upper bounds for the nearest rows so far
	nearest  float64           // the least of them
}

// start readies a finder for a request. It keeps the large arrays, which are clean between queries.
func (f *finder) start(ix *Index, r *search.Request, reaches *reaches, worker int) {
	selector := r.NewSelector(worker)
	if f.products == nil {
		f.products = newProducts()
	} else {
		selector.Found = f.selector.Found
	}
	*f = finder{
		index: ix, request: r, reaches: reaches, end: len(ix.order), products: f.products, isFound: f.isFound, uppers: f.uppers,
		selector: selector, queries: r.Queries.NewReader(), meter: search.NewMeter(r.Table, r.Queries),
	}
	f.recent[0] = math.Inf(1)
}

// answer delivers a query's list. Without a limit, a query must look at every row that it touches in
// the first tile. So it first tries the loosest limit among the last few queries, which seldom fails.
func (f *finder) answer(query int) {
	f.begin(query)
	if pieces := f.request.Pieces; pieces != nil {
		f.findWithin(pieces.Limit(query))
		f.selector.Deliver(query)
		return
	}
	guess := f.guess()
	limit := f.findWithin(guess)
	if limit > guess {
		f.begin(query)
		limit = f.findWithin(math.Inf(1))
	}
	f.remember(limit)
	f.selector.Deliver(query)
}

// guess returns the loosest limit among the last few queries.
func (f *finder) guess() float64 { return (f.square + slices.Max(f.recent[:])) * search.Tie }

// remember keeps the present query's limit for guess.
func (f *finder) remember(limit float64) {
	f.recent[f.answered%len(f.recent)] = limit - f.square
	f.answered++
}

// findWithin selects among the rows within a squared distance, and returns the limit that they give.
func (f *finder) findWithin(dist2 float64) (limit float64) {
	f.visitAll(dist2)
	f.measure()
	return f.narrowed
}

// visitAll finds the rows up to f.end that share a column with the query, and may be wanted within a
// squared distance. They hold lower bounds.
func (f *finder) visitAll(dist2 float64) {
	f.limit = dist2
	for k, t := range f.index.tiles[:parallel.Chunks(f.end, tileRows)] {
		t.Hi = min(t.Hi, f.end)
		f.visit(t, max(f.limit, f.reaches.ofTile[k]))
	}
	f.dropBeyondLimit()
}

func (f *finder) dropBeyondLimit() {
	s, rule := f.selector, &f.request.Rule
	kept := 0
	for _, n := range s.Found {
		s.Found[kept] = n
		kept += simd.OneIf(n.Dist2 <= f.limit) | simd.OneIf(n.Dist2 <= reachOf(rule, n.Row))
	}
	s.Found = s.Found[:kept]
}

// measure turns the found rows into the query's list, with those that share no column.
func (f *finder) measure() {
	f.selector.Measure(f.query)
	f.narrow()
	f.addUnshared()
}

// narrow lowers the limit to what the measured rows give.
func (f *finder) narrow() {
	f.narrowed = f.selector.Narrow()
	f.limit = min(f.limit, f.narrowed)
}

func (f *finder) begin(query int) {
	columns, values := f.queries.Entries(query)
	f.query = query
	f.square = dense.Dot(values, values)
	f.terms = f.terms[:0]
	ix, unit := f.index, lengthOf(f.square)
	for e, value := range values {
		if j := columns[e]; value != 0 {
			f.terms = append(f.terms, term{value: float32(value / unit), rest: ix.postings[ix.start[j]:ix.start[j+1]]})
		}
	}
	f.relative = errorPerTerm * float64(len(f.terms)+extraTerms)
	f.selector.Found = f.selector.Found[:0]
	f.uppers = f.uppers[:0]
	f.nearest = math.Inf(1)
}

func (f *finder) isOwnPiece(row int32) bool {
	pieces := f.request.Pieces
	return pieces != nil && pieces.OfRow[row] == pieces.OfQuery[f.query]
}
