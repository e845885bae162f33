package scan

// This file runs a small search on a sample of the rows, whose counts feed the cost model of plan.go.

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
	pilotQueries = 48
	pilotRows    = 512
	pilotNumbers = 1 << 23
	pilotOneIn   = 33 // rows of the table; it differs from that of sampleOf, so that the plan is tried on other rows
	// A query's nearest row in the pilot is about as far as a group is wide. Pairs at more than
	// this many times its squared distance lie in groups that are never compared.
	nearFactor = 6
)

// A pilot takes a sample of rows, and a few of them as queries. It tracks which of their pairs the tests
// of a scan would have ruled out after each segment.
type pilot struct {
	rows           int          // in the whole table
	oneIn          int          // of all pairs, one in so many is compared
	tails          dense.Matrix // centred rows, less their parts in the segments so far
	length2, tail2 []float64    // their squared lengths, in all and beyond the segments so far
	dist2          [][]float64  // by query, ascending
	near           float64      // the share of pairs whose groups are too near to be skipped
	pairs          []pilotPair  // those not yet ruled out
}

type pilotPair struct {
	query, row int32
	dist2      float64 // within the segments so far
}

func (p *projection) newPilot(ctx context.Context, table *points.Points, oneIn, threads int) (*pilot, error) {
	rows := max(min(table.Len()/pilotOneIn, pilotRows, pilotNumbers/table.Width()), pilotQueries)
	z, err := p.centerAll(ctx, search.Sample(table, rows), threads)
	if err != nil {
		return nil, err
	}
	pr := &pilot{rows: table.Len(), oneIn: oneIn, tails: z}
	for i := range z.Rows {
		pr.length2 = append(pr.length2, dense.Dot(z.Row(i), z.Row(i)))
	}
	pr.tail2 = slices.Clone(pr.length2)
	pr.dist2 = make([][]float64, pilotQueries)
	parts, err := parallel.Map(ctx, threads, z.Columns, search.Stretch, func(_, lo, hi int) dense.Matrix { return pr.distances(lo, hi) })
	if err != nil {
		return nil, err
	}
	for _, part := range parts[1:] {
		dense.Axpy(1, part.Data, parts[0].Data)
	}
	for query := range pilotQueries {
		dist2 := parts[0].Row(query)
		pr.dist2[query] = slices.Sorted(slices.Values(dist2))[1:]
		for row, d := range dist2 {
			if row != pr.row(query) && d <= nearFactor*pr.dist2[query][0] {
				pr.pairs = append(pr.pairs, pilotPair{query: int32(query), row: int32(row)})
			}
		}
	}
	pr.near = pr.surviving()
	return pr, nil
}

// distances returns the squared distance from each query to each row, in some columns.
func (pr *pilot) distances(lo, hi int) dense.Matrix {
	z, dist2 := pr.tails.ColumnRange(lo, hi), dense.New(pilotQueries, pr.tails.Rows)
	for row := range z.Rows {
		for query := range pilotQueries {
			dist2.Row(query)[row] = simd.Distance(z.Row(pr.row(query)), nil, z.Row(row), z.Row(row))
		}
	}
	return dist2
}

// comparisons returns how many there are for each row of the table.
func (pr *pilot) comparisons() float64 { return float64(pr.rows) / float64(pr.oneIn) }

// row returns the row that is a query.
func (pr *pilot) row(query int) int { return query * pr.tails.Rows / pilotQueries }

// surviving returns the share of pairs not yet ruled out. Each query's nearest, which stands for its
// reach and can never be ruled out, counts for little.
func (pr *pilot) surviving() float64 {
	const nearestWeight = 0.1
	return max(float64(len(pr.pairs))/pilotQueries-(1-nearestWeight), nearestWeight) / float64(pr.tails.Rows)
}

// advance applies the test of one more segment, whose basis vectors are the columns of vectors. It
// returns the share of a typical row's squared length that lies in the segments so far.
func (pr *pilot) advance(vectors dense.Matrix) float64 {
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
func (pr *pilot) tailDominates() bool {
	const muchFurther2 = 2
	var nearest []float64
	for _, dist2 := range pr.dist2 {
		nearest = append(nearest, dist2[0])
	}
	return median(pr.tail2) > muchFurther2*median(nearest)
}

// falsePositiveCost returns the cost of measuring the rows that a codec is too coarse to tell from
// neighbours. It counts how many more rows lie within the widened distance of a query's 8th nearest in
// the sample. The true neighbours lie further out in the tail of the distances, where that ratio is
// greater, so it is squared.
func (pr *pilot) falsePositiveCost(codec *simd.Codec) float64 {
	const rank, usualK = 8, 15
	widened := 1 + 4*codec.Rounding // α and the slack, in each of the two bounds
	within := 0
	for _, dist2 := range pr.dist2 {
		n, _ := slices.BinarySearch(dist2, dist2[rank-1]*widened)
		within += max(n, rank)
	}
	growth := math.Pow(float64(within)/(rank*pilotQueries), 2)
	return usualK * (growth - 1) * measureCost(pr.tails.Columns) / (float64(pr.rows) / 2)
}
