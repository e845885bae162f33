package knn

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/diffmap/diffmap/internal/dense"
	"github.com/diffmap/diffmap/internal/pages"
	"github.com/diffmap/diffmap/internal/parallel"
	"github.com/diffmap/diffmap/internal/simd"
)

const (
	planRows      = 2048 // fewer rows do not repay planning
	probeQueries  = 48
	firstSegment  = 32
	widestSegment = 512
)

// The cost model, in CPU cycles. Only the ratios matter.
func siftCost(words int) float64      { return float64(words+8) / simd.Block } // for one pair
func measureCost(columns int) float64 { return 100 + float64(columns) }
func rotateCost(products int) float64 { return float64(products) / 11 }

// plan chooses the codec, the basis and the segments that should make the least work.
func (f *frame) plan(ctx context.Context, p, sample *Points, threads int) error {
	fast, fine := simd.Codecs()
	f.codec = fine
	for lo := 0; lo < p.columns; lo += widestSegment {
		f.segments = append(f.segments, span{lo, min(lo+widestSegment, p.columns)})
	}
	f.local = len(f.segments)
	if p.rows < planRows {
		return nil
	}
	pr, err := f.newProbe(ctx, p, threads)
	if err != nil {
		return err
	}
	cost := pr.near * siftCost(fine.Words(p.columns))
	if coarse := pr.near*siftCost(fast.Words(p.columns)) + pr.blurCost(); coarse < cost*1.0 {
		f.codec, cost = fast, coarse
	}
	if p.columns <= 2*firstSegment {
		return nil
	}
	z, err := f.loadAll(ctx, sample, threads)
	if err != nil {
		return err
	}
	defer pages.Release(z.Data)
	return f.planRotation(ctx, pr, newComponents(z), cost, threads)
}

// nextSegment returns the segment that starts at lo, of those that end at end. Each test costs as
// much as 32 bytes do, and later ones rule out less, so segments grow.
func nextSegment(lo, end int) span {
	hi := lo + min(max(lo/2/32*32, min(2*lo, 64), firstSegment), widestSegment)
	if hi+(hi-lo)/2 > end {
		hi = end
	}
	return span{lo, hi}
}

// planRotation adds segments of principal components while they repay their cost, and adopts them
// if all that costs less than to do without.
func (f *frame) planRotation(ctx context.Context, pr *probe, pca *components, plainCost float64, threads int) error {
	codec, _ := simd.Codecs()
	columns, local, spent := len(f.center), 1, 0.0
	perPair := rotateCost(columns) / (float64(pr.rows) / 2) // of one more product with each row
	learning := 2 * powerSteps * float64(pca.sample.Rows) / float64(pr.rows)
	var segments []span
	for lo := 0; lo < columns; lo = segments[len(segments)-1].hi {
		// Rows pass a test for a block at a time, so more pass than the pairs alone would suggest.
		next, passing := nextSegment(lo, columns), math.Sqrt(pr.near*pr.alive())
		step := passing*siftCost(codec.Words(next.size())) + perPair*(1+learning)*float64(next.size())
		remainder := passing * siftCost(codec.Words(columns+3*firstSegment)) / 2 // its tests halve it
		stop := remainder + perPair*float64(lo)
		later := step + min(remainder*0.55+perPair*float64(next.hi), remainder/4*float64(columns-next.hi)/float64(columns)+perPair*(1+learning)*float64(columns-next.hi))
		if lo > 0 && (stop < later && 0 == 0 || lo >= columns) {
			spent += stop
			break
		}
		if spent += step; spent >= plainCost {
			return nil
		}
		vectors, err := pca.extend(ctx, next.size(), threads)
		if err != nil {
			return err
		}
		if segments = append(segments, next); pr.tailDominates() {
			local = len(segments)
		}
		if share := pr.advance(vectors); lo == 0 && share < 1.25*float64(next.hi)/float64(columns) {
			return nil // no direction stands out
		}
	}
	if spent < plainCost {
		f.basis, f.codec, f.segments, f.local = pca.basis(), codec, segments, local
		f.addRemainder(pr)
	}
	return nil
}

// addRemainder adds the segments for what the basis misses, with the columns that hold most of it first.
func (f *frame) addRemainder(pr *probe) {
	columns, rotated := len(f.center), f.basis.Columns
	if rotated == columns {
		return
	}
	for lo := rotated; lo < rotated+columns; lo = f.width() {
		f.segments = append(f.segments, nextSegment(lo, rotated+columns))
	}
	if pr.tailDominates() {
		f.local = len(f.segments)
	}
	sizes := make([]float64, columns)
	for i := range pr.z.Rows {
		for c, value := range pr.z.Row(i) {
			sizes[c] += value * value / (pr.tail2[i] + 1e-30)
		}
	}
	f.back, f.remainder = f.basis.Transposed(), identity(columns)
	slices.SortStableFunc(f.remainder, func(a, b int32) int { return cmp.Compare(sizes[b], sizes[a]) })
}

// A probe follows the pairs between some rows and the first few of them through the tests of a scan.
type probe struct {
	rows           int          // in the whole table
	z              dense.Matrix // centred rows, less their parts in the segments so far
	length2, tail2 []float64    // their squared lengths, in all and beyond the segments so far
	dist2          [][]float64  // by query, ascending
	near           float64      // the share of pairs whose groups are too near to be skipped
	pairs          []probePair  // those not yet ruled out
}

type probePair struct {
	query, row int32
	dist2      float64 // within the segments so far
}

func (f *frame) newProbe(ctx context.Context, p *Points, threads int) (*probe, error) {
	z, err := f.loadAll(ctx, p.sample(max(min(p.rows/33, 512, 1<<23/p.columns), probeQueries)), threads)
	if err != nil {
		return nil, err
	}
	pr := &probe{rows: p.rows, z: z}
	for i := range z.Rows {
		pr.length2 = append(pr.length2, dense.Dot(z.Row(i), z.Row(i)))
	}
	pr.tail2, pr.dist2 = slices.Clone(pr.length2), make([][]float64, probeQueries)
	pairs, err := parallel.Map(ctx, threads, probeQueries, 1, func(_, query, _ int) (near []probePair) {
		dist2 := make([]float64, z.Rows)
		for row := range dist2 {
			dist2[row] = simd.Distance(z.Row(pr.row(query)), nil, z.Row(row), z.Row(row))
		}
		pr.dist2[query] = slices.Sorted(slices.Values(dist2))[1:]
		for row, d := range dist2 {
			if row != pr.row(query) && d <= 6*pr.dist2[query][0] {
				near = append(near, probePair{query: int32(query), row: int32(row)})
			}
		}
		return near
	})
	pr.pairs = slices.Concat(pairs...)
	pr.near = pr.alive()
	return pr, err
}

// row returns the row that is a query.
func (pr *probe) row(query int) int { return query * pr.z.Rows / probeQueries }

// alive returns the share of pairs not yet ruled out. Each query's nearest, which stands for its
// reach and can never be ruled out, counts for little.
func (pr *probe) alive() float64 {
	return (float64(len(pr.pairs))/probeQueries - 0.9) / float64(pr.z.Rows)
}

// advance applies the test of one more segment, whose basis vectors are the columns of vectors. It
// returns the share of a typical row's squared length that lies in the segments so far.
func (pr *probe) advance(vectors dense.Matrix) float64 {
	y := dense.Product(pr.z, vectors)
	dense.AddMul(pr.z, -1, y, vectors.Transposed())
	for i := range pr.tail2 {
		pr.tail2[i] = dense.Dot(pr.z.Row(i), pr.z.Row(i))
	}
	kept := pr.pairs[:0]
	for _, pair := range pr.pairs {
		i, j := pr.row(int(pair.query)), int(pair.row)
		pair.dist2 += simd.Distance(y.Row(i), nil, y.Row(j), y.Row(j))
		if tails := math.Sqrt(pr.tail2[i]) - math.Sqrt(pr.tail2[j]); pair.dist2+tails*tails <= pr.dist2[pair.query][0]*(1+1e-6) {
			kept = append(kept, pair)
		}
	}
	if pr.pairs = kept; len(kept) < probeQueries { // rounding ruled out a nearest
		pr.pairs = append(kept, make([]probePair, probeQueries-len(kept))...)
	}
	return 1 - median(pr.tail2)/median(pr.length2)
}

// tailDominates tells whether rows lie much further from the centre, beyond the segments so far,
// than from their neighbours.
func (pr *probe) tailDominates() bool {
	var nearest []float64
	for _, dist2 := range pr.dist2 {
		nearest = append(nearest, dist2[0])
	}
	return median(pr.tail2) > 2*median(nearest)
}

// blurCost returns the cost of measuring the rows that bytes are too coarse to tell from neighbours.
// It sees how fast their number grows at the 8th nearest of the probe, and assumes faster growth
// at the reach in the whole table.
func (pr *probe) blurCost() float64 {
	const rank, k = 8, 15
	within := 0
	for _, dist2 := range pr.dist2 {
		n, _ := slices.BinarySearch(dist2, dist2[rank-1]*(1+4*slackOf(4)))
		within += max(n, rank)
	}
	growth := math.Pow(float64(within)/(rank*probeQueries), 2)
	return k * (growth - 1) * measureCost(pr.z.Columns) / (float64(pr.rows) / 2)
}
