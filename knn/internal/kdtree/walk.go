package kdtree

import (
	"math"
	"math/bits"

	"github.com/diffmap/diffmap/internal/simd"
	"github.com/diffmap/diffmap/knn/internal/search"
)

// A walker answers one query after another, for one worker.
type walker struct {
	tree     *Tree
	request  *search.Request
	selector *search.Selector
	reaches  [][]float64    // by level, the greatest gap within the reach of a row below each child; nil without reaches
	pieces   [][]int32      // by level, the piece below each child; nil without pieces
	gaps     [][fan]float64 // by level, the squared distances to the children of the node being visited
	margin   float64        // the share by which a query's limit is expected to exceed the last one's
	visits   int

	query    int
	x        []float64 // its numbers, unscaled
	limit    float64   // no row beyond this squared distance is wanted for the query's sake
	guessed  bool      // the limit comes from the last query's
	narrowAt int       // the number of rows found at which to lower the limit
}

// The margin shrinks slowly while guesses hold, and grows fast when one fails. It settles where
// about one guess in twelve does.
const (
	firstMargin  = 0.5
	minMargin    = 0.01
	maxMargin    = 4
	marginShrink = 0.98
	marginGrowth = 1.25
	secondGuess  = 4 // times the first
)

func (t *Tree) newWalker(r *search.Request, worker int) *walker {
	return &walker{
		tree: t, request: r, selector: r.NewSelector(worker),
		gaps:   make([][fan]float64, len(t.levels)),
		margin: firstMargin,
		x:      make([]float64, len(t.scale)),
	}
}

// answer leaves the query's list in the selector, and returns its limit. Queries that follow each
// other have like limits, so it first looks only a little beyond the last, and further if that
// finds too few.
func (w *walker) answer(lastLimit float64) (limit float64) {
	if pieces := w.request.Pieces; pieces != nil {
		return w.findWithin(pieces.Limit(w.query))
	}
	first := min(lastLimit*(1+w.margin), w.request.Rule.Radius2) * search.Tie
	for _, guess := range [...]float64{first, secondGuess * first} {
		if math.IsInf(guess, 1) {
			break
		}
		if limit := w.findWithin(guess); limit <= guess {
			w.margin = max(marginShrink*w.margin, minMargin)
			return limit
		}
		w.margin = min(marginGrowth*w.margin, maxMargin)
	}
	return w.findWithin(math.Inf(1))
}

// findWithin selects among the rows within a squared distance, and returns the limit that they give.
func (w *walker) findWithin(dist2 float64) (limit float64) {
	w.selector.Found = w.selector.Found[:0]
	w.limit = min(dist2*w.tree.rounding(), math.MaxFloat64) // absent children stay out of reach
	w.narrowAt = 3*w.request.Rule.K + fan                   // only a bad guess finds so many
	w.guessed = !math.IsInf(dist2, 1) && w.pieces == nil
	if math.IsInf(dist2, 1) {
		w.narrowAt = max(w.request.Rule.K, 1)
	}
	w.visit(len(w.tree.levels)-1, 0)
	return w.narrow()
}

func (w *walker) narrow() (limit float64) {
	if len(w.x) >= simd.SerialColumns { // with fewer, the gaps are the exact distances
		w.selector.Measure(w.query)
	}
	return w.selector.Narrow()
}

// bound returns the squared distance beyond which a child on a level holds nothing of interest.
func (w *walker) bound(level, child int) float64 {
	if w.reaches != nil && w.reaches[level][child] > w.limit {
		return w.reaches[level][child]
	}
	return w.limit
}

// wanted returns the mask of those marked children of a node that may hold something of interest. It
// does not branch on their gaps, which the CPU could not predict.
func (w *walker) wanted(level, node int, gaps *[fan]float64, marked uint32) (mask uint32) {
	if w.reaches == nil && w.pieces == nil {
		return marked
	}
	for ; marked != 0; marked &= marked - 1 {
		i := bits.TrailingZeros32(marked) % fan
		near := simd.OneIf(gaps[i] <= w.limit)
		if w.reaches != nil {
			near |= simd.OneIf(gaps[i] <= w.reaches[level][node*fan+i])
		}
		if w.pieces != nil {
			near &= simd.OneIf(w.pieces[level][node*fan+i] != w.request.Pieces.OfQuery[w.query])
		}
		mask |= uint32(near) << i
	}
	return mask
}

// visit searches below a node. Unless the limit is a close guess, it takes the nearest child first, as
// that may put others out of reach.
func (w *walker) visit(level, node int) {
	boxes, gaps := &w.tree.levels[level], &w.gaps[level]
	at := node * fan * len(w.x)
	mask := w.wanted(level, node, gaps, simd.Gaps(gaps, w.x, w.tree.scale, boxes.low[at:], boxes.high[at:], w.bound(level+1, node)))
	w.visits++
	if level == 0 {
		w.collect(node, gaps, mask)
		return
	}
	for mask != 0 {
		i := bits.TrailingZeros32(mask) % fan
		if !w.guessed {
			i = nearest(gaps, mask)
		}
		mask &^= 1 << i
		if gaps[i] <= w.bound(level, node*fan+i) {
			w.visit(level-1, node*fan+i)
		}
	}
}

// nearest returns the marked child with about the least gap: its number replaces the gap's last bits.
func nearest(gaps *[fan]float64, mask uint32) int {
	least := uint64(math.MaxUint64)
	for ; mask != 0; mask &= mask - 1 {
		i := bits.TrailingZeros32(mask) % fan
		least = min(least, math.Float64bits(gaps[i])&^(fan-1)|uint64(i))
	}
	return int(least % fan)
}

// collect takes the marked rows of a leaf.
func (w *walker) collect(leaf int, gaps *[fan]float64, mask uint32) {
	found, rows := w.selector.Found, w.tree.order[leaf*fan:]
	for ; mask != 0; mask &= mask - 1 {
		i := bits.TrailingZeros32(mask) % fan
		found = append(found, search.Neighbor{Dist2: gaps[i], Row: rows[i]})
	}
	w.selector.Found = found
	if len(found) >= w.narrowAt {
		w.limit = min(w.limit, w.narrow()*w.tree.rounding())
		w.narrowAt, w.guessed = 2*len(w.selector.Found), false
	}
}
