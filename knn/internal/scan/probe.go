package scan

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

const (
	probeQueries = 48
	probeRows    = 512
	probeNumbers = 1 << 23
	probeOneIn   = 33 // rows of the table; it differs from that of sampleOf, so that the plan is tried on other rows
	// A query's nearest row in the probe is about as far as a group is wide. Pairs at more than
	// this many times its squared distance lie in groups that never meet.
	nearFactor = 6
)

// A probe follows the pairs between some rows and a few of them through the tests of a scan.
type probe struct {
	rows           int          // in the whole table
	oneIn          int          // of all pairs, one in so many is compared
	tails          dense.Matrix // centred rows, less their parts in the segments so far
	length2, tail2 []float64    // their squared lengths, in all and beyond the segments so far
	dist2          [][]float64  // by query, ascending
	near           float64      // the share of pairs whose groups are too near to be skipped
	pairs          []probePair  // those not yet ruled out
}

type probePair struct {
	query, row int32
	dist2      float64 // within the segments so far
}

func (p *projection) newProbe(ctx context.Context, table *points.Points, oneIn, threads int) (*probe, error) {
	rows := max(min(table.Len()/probeOneIn, probeRows, probeNumbers/table.Width()), probeQueries)
	z, err := p.centerAll(ctx, search.Sample(table, rows), threads)
	if err != nil {
		return nil, err
	}
	pr := &probe{rows: table.Len(), oneIn: oneIn, tails: z}
	for i := range z.Rows {
		pr.length2 = append(pr.length2, dense.Dot(z.Row(i), z.Row(i)))
	}
	pr.tail2 = slices.Clone(pr.length2)
	pr.dist2 = make([][]float64, probeQueries)
	parts, err := parallel.Map(ctx, threads, z.Columns, points.Stretch, func(_, lo, hi int) dense.Matrix { return pr.distances(lo, hi) })
	if err != nil {
		return nil, err
	}
	for _, part := range parts[1:] {
		dense.Axpy(1, part.Data, parts[0].Data)
	}
	for query := range probeQueries {
		dist2 := parts[0].Row(query)
		pr.dist2[query] = slices.Sorted(slices.Values(dist2))[1:]
		for row, d := range dist2 {
			if row != pr.row(query) && d <= nearFactor*pr.dist2[query][0] {
				pr.pairs = append(pr.pairs, probePair{query: int32(query), row: int32(row)})
			}
		}
	}
	pr.near = pr.alive()
	return pr, nil
}

// distances returns the squared distance from each query to each row, in some columns.
func (pr *probe) distances(lo, hi int) dense.Matrix {
	z, dist2 := pr.tails.ColumnRange(lo, hi), dense.New(probeQueries, pr.tails.Rows)
	for row := range z.Rows {
		for query := range probeQueries {
			dist2.Row(query)[row] = simd.Distance(z.Row(pr.row(query)), nil, z.Row(row), z.Row(row))
		}
	}
	return dist2
}

// comparisons returns how many there are for each row of the table.
func (pr *probe) comparisons() float64 { return float64(pr.rows) / float64(pr.oneIn) }

// row returns the row that is a query.
func (pr *probe) row(query int) int { return query * pr.tails.Rows / probeQueries }

// alive returns the share of pairs not yet ruled out. Each query's nearest, which stands for its
// reach and can never be ruled out, counts for little.
func (pr *probe) alive() float64 {
	const nearestWeight = 0.1
	return max(float64(len(pr.pairs))/probeQueries-(1-nearestWeight), nearestWeight) / float64(pr.tails.Rows)
}

// advance applies the test of one more segment, whose basis vectors are the columns of vectors. It
// returns the share of a typical row's squared length that lies in the segments so far.
func (pr *probe) advance(vectors dense.Matrix) float64 {
	const rounding = 1e-6 // must not rule out the nearest itself
	y := dense.Product(pr.tails, vectors)
	dense.AddMul(pr.tails, -1, y, vectors.Transposed())
	for i := range pr.tail2 {
		pr.tail2[i] = dense.Dot(pr.tails.Row(i), pr.tails.Row(i))
	}
	kept := pr.pairs[:0]
	for _, pair := range pr.pairs {
		i, j := pr.row(int(pair.query)), int(pair.row)
		pair.dist2 += simd.Distance(y.Row(i), nil, y.Row(j), y.Row(j))
		if tails := math.Sqrt(pr.tail2[i]) - math.Sqrt(pr.tail2[j]); pair.dist2+tails*tails <= pr.dist2[pair.query][0]*(1+rounding) {
			kept = append(kept, pair)
		}
	}
	pr.pairs = kept
	return 1 - median(pr.tail2)/median(pr.length2)
}

// tailDominates tells whether rows lie much further from the centre, beyond the segments so far,
// than from their neighbours.
func (pr *probe) tailDominates() bool {
	const muchFurther2 = 2
	var nearest []float64
	for _, dist2 := range pr.dist2 {
		nearest = append(nearest, dist2[0])
	}
	return median(pr.tail2) > muchFurther2*median(nearest)
}

// blurCost returns the cost of measuring the rows that bytes are too coarse to tell from neighbours.
// It sees how fast their number grows at the 8th nearest of the probe, and assumes faster growth
// at the reach in the whole table.
func (pr *probe) blurCost(codec *simd.Codec) float64 {
	const rank, usualK = 8, 15
	blur := 1 + 4*codec.Rounding // α and the slack, in each of the two bounds
	within := 0
	for _, dist2 := range pr.dist2 {
		n, _ := slices.BinarySearch(dist2, dist2[rank-1]*blur)
		within += max(n, rank)
	}
	growth := math.Pow(float64(within)/(rank*probeQueries), 2)
	return usualK * (growth - 1) * measureCost(pr.tails.Columns) / (float64(pr.rows) / 2)
}
