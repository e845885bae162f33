package scan

// This file chooses between byte and short codes, and how many principal components to use. Each segment
// of components lets more pairs be ruled out early, but every row must be rotated onto it. A pilot search
// on a sample shows how many pairs a segment rules out, and a cost model weighs the two.

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/diffmap/diffmap/internal/pages"
	"github.com/diffmap/diffmap/internal/simd"
	"github.com/diffmap/diffmap/knn/internal/search"
	"github.com/diffmap/diffmap/knn/points"
)

const (
	planRows      = 2048 // fewer rows are searched sooner than planned, unless they have as many columns
	firstSegment  = 32   // coordinates; the test after a segment costs as much as 32 bytes of it
	widestSegment = 256  // the codes of a block stay in the first-level cache
)

func planningPaysOff(table *points.Points) bool {
	return table.Len() >= planRows || table.Len() >= planRows/4 && table.Width() >= planRows
}

// siftCost is the cost of one segment for one pair. All costs are in CPU cycles, and only their
// ratios matter. BenchmarkSift in package simd remeasures this one.
func siftCost(words int) float64 {
	const testWords = 8
	return float64(words+testWords) / block
}

// measureCost is that of one exact distance, with the pair's time as a candidate.
func measureCost(columns int) float64 {
	const asCandidate = 500
	return asCandidate + float64(columns)
}

// rotateCost is that of the product of a row with one vector.
func rotateCost(columns int) float64 {
	const perCycle, perCycleFromMemory = 11, 2
	if columns > longRow {
		return float64(columns) / perCycleFromMemory
	}
	return float64(columns) / perCycle
}

// cellsPayOff tells whether sorting rows into cells saves more than it costs, as it does for all but
// long rows without clusters.
func (p *projection) cellsPayOff(pr *pilot) bool {
	const (
		clustered      = 0.5 // cells would skip more than this share of the pairs
		readingVectors = 16  // to read a row once more costs as much as so many products
	)
	width := p.localWidth()
	saved := (1 - pr.near) * siftCost(p.codec.Words(width)) * pr.comparisons()
	cost := rotateCost(width) * float64(readingVectors+pr.rows/groupRows(pr.rows))
	return width <= longRow || pr.near < clustered || saved > cost
}

// plan changes to coarser codes, and to principal components, if they should make less work.
func (p *projection) plan(ctx context.Context, pr *pilot, sample *points.Points, threads int) error {
	fast, fine := simd.Codecs()
	cost := pr.near * siftCost(fine.Words(sample.Width()))
	if coarse := pr.near*siftCost(fast.Words(sample.Width())) + pr.falsePositiveCost(fast); coarse < cost {
		p.codec, cost = fast, coarse
	}
	if sample.Width() <= 2*firstSegment || pr.rows < planRows {
		return nil
	}
	z, err := p.centerAll(ctx, sample, threads)
	if err != nil {
		return err
	}
	defer pages.Release(z.Data)
	return p.planRotation(ctx, pr, newComponents(z), cost, threads)
}

// nextSegment returns the segment that starts at lo, of those that end at end. Later tests rule
// out less, so segments grow: each is about half as wide as all before it.
func nextSegment(lo, end int) search.Span {
	width := firstSegment
	if lo > 0 {
		width = min(max(lo/2/firstSegment, 2)*firstSegment, widestSegment)
	}
	if lo+width+width/2 > end { // leave no narrow one at the end
		return search.Span{Lo: lo, Hi: end}
	}
	return search.Span{Lo: lo, Hi: lo + width}
}

// A rotationModel gives the costs of a scan in principal components, for each pair of rows.
type rotationModel struct {
	codec    *simd.Codec
	columns  int
	product  float64 // of multiplying every row by one more vector
	learning float64 // of finding that vector
}

// weigh returns the cost of the next segment of components, and that of the remainder if the
// components end before it, when so large a share of the rows passes the tests up to there. It also
// tells whether to go on: for one more segment, or to the last component.
func (m rotationModel) weigh(next search.Span, passing float64) (step, stop float64, goOn bool) {
	const ( // typical of real tables
		remainderTests   = 3    // the segments of a remainder
		remainderReached = 0.5  // the share of it that is multiplied, on average, before they rule a row out
		passNext         = 0.7  // the share of the rows that pass one more segment of components
		passAll          = 0.25 // the cost of all further components, as a share of the remainder's
	)
	step = passing*siftCost(m.codec.Words(next.Len())) + (m.product+m.learning)*float64(next.Len())
	remainder := passing * siftCost(m.codec.Words(m.columns+remainderTests*firstSegment)) * remainderReached
	stop = remainder + m.product*float64(next.Lo)
	stopNext := passNext*remainder + m.product*float64(next.Hi)
	finish := (remainder*passAll/float64(m.columns) + m.product + m.learning) * float64(m.columns-next.Hi)
	return step, stop, next.Lo == 0 || step+min(stopNext, finish) < stop
}

// planRotation adds segments of principal components while they save more than they cost, and adopts them
// if all that costs less than to do without.
func (p *projection) planRotation(ctx context.Context, pr *pilot, pca *components, plainCost float64, threads int) error {
	const leastConcentration = 1.25 // the first segment must hold so many times its even share of a row's length
	columns := len(p.center)
	codec, _ := simd.Codecs()
	product := rotateCost(columns) / pr.comparisons()
	model := rotationModel{codec, columns, product, product * 2 * powerSteps * float64(pca.sample.Rows) / float64(pr.rows)}
	var segments []search.Span
	local, spent := 1, 0.0
	for lo := 0; lo < columns; lo = segments[len(segments)-1].Hi {
		next := nextSegment(lo, columns)
		// A row passes a test for a whole block at once, so more pass than the pairs would suggest.
		step, stop, goOn := model.weigh(next, math.Sqrt(pr.near*pr.surviving()))
		if !goOn {
			spent += stop
			break
		}
		spent += step
		if spent >= plainCost {
			return nil
		}
		vectors, err := pca.extend(ctx, next.Len(), threads)
		if err != nil {
			return err
		}
		segments = append(segments, next)
		if pr.tailDominates() {
			local = len(segments)
		}
		share := pr.advance(vectors)
		if lo == 0 && share < leastConcentration*float64(next.Hi)/float64(columns) {
			return nil
		}
	}
	if spent < plainCost {
		p.basis = pca.basis()
		p.codec = codec
		p.segments, p.local = segments, local
		p.addRemainder(pr)
	}
	return nil
}

// addRemainder adds the segments for what the basis misses, with the columns that hold most of it first.
func (p *projection) addRemainder(pr *pilot) {
	columns, rotated := len(p.center), p.basis.Columns
	if rotated == columns {
		return
	}
	for lo := rotated; lo < rotated+columns; lo = p.width() {
		p.segments = append(p.segments, nextSegment(lo, rotated+columns))
	}
	if pr.tailDominates() {
		p.local = len(p.segments)
	}
	shares := make([]float64, columns)
	for i := range pr.tails.Rows {
		for c, value := range pr.tails.Row(i) {
			shares[c] += value * value / (pr.tail2[i] + leastLength2)
		}
	}
	p.back = p.basis.Transposed()
	p.remainder = search.Identity(columns)
	slices.SortStableFunc(p.remainder, func(a, b int32) int { return cmp.Compare(shares[b], shares[a]) })
}
