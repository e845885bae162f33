// Package inverted searches rows that are mostly zeros, by listing for each column the rows that
// have a number in it.
//
// Since d² = |q|² + |x|² − 2·q·x, a query q needs only its products with the rows x, and those come
// from walking the lists of its own columns. So the work goes with the pairs of rows that share a
// column. The products are summed in float32, and serve only to rule rows out, under a bound on their
// error. The few rows that remain are measured exactly.
//
// Rows are kept by ascending length, which serves twice. A tile of consecutive rows has about one
// length, so one threshold on the product rules most of them out. And of the rows that share no column
// with the query, which no list leads to, the nearest are the first in that order.
//
// Read find.go first. mutual.go is a shortcut for rows of length 1.
package inverted

import (
	"context"
	"math"

	"github.com/diffmap/diffmap/internal/dense"
	"github.com/diffmap/diffmap/internal/parallel"
	"github.com/diffmap/diffmap/internal/radix"
	"github.com/diffmap/diffmap/internal/simd"
	"github.com/diffmap/diffmap/knn/internal/search"
	"github.com/diffmap/diffmap/knn/points"
)

// tileRows is the number of rows whose products are summed at once.
const tileRows = simd.SumCount

// An Index holds the columns' lists of rows. It knows a row by its place in the order of length.
type Index struct {
	order    []int32   // the row at each place
	squares  []float64 // |x|², by place
	byTopic  []int32   // see orderByTopic
	tiles    []tile
	start    []int // the list of column j is postings[start[j]:start[j+1]], by ascending place
	postings []simd.Posting
	rounding float64 // the ratio by which |q|² + |x|² may exceed the measured distance of rows that share no column

	finders search.Pool[finder]
	reaches search.Pool[reaches]
}

// A tile is a run of places.
type tile struct {
	search.Span
	// unit is the length of its longest row. Postings are in this unit, and queries in that of their
	// own length, so that no product leaves the range of float32.
	unit float64
}

// New indexes the rows of p, which may be sparse or dense.
func New(ctx context.Context, p *points.Points, threads int) (*Index, error) {
	squares, err := perRow(ctx, p, threads, squaredLength)
	if err != nil {
		return nil, err
	}
	ix := &Index{order: new(radix.Sorter).Order(squares), squares: make([]float64, p.Len())}
	ix.rounding = 1 + lengthError*float64(p.Width()+extraTerms)
	for place, row := range ix.order {
		ix.squares[place] = squares[row]
	}
	for lo := 0; lo < p.Len(); lo += tileRows {
		hi := min(lo+tileRows, p.Len())
		ix.tiles = append(ix.tiles, tile{Span: search.Span{Lo: lo, Hi: hi}, unit: lengthOf(ix.squares[hi-1])})
	}
	if err := ix.fill(ctx, p, threads); err != nil {
		return nil, err
	}
	ix.byTopic, err = ix.orderByTopic(ctx, p, threads)
	return ix, err
}

// lengthOf returns the root of a squared length, but nothing so small that its inverse overflows
// or that squares which underflowed could exceed it.
func lengthOf(square float64) float64 { return math.Sqrt(max(square, underflow)) }

// perRow returns a number for each row, given its stored entries.
func perRow(ctx context.Context, p *points.Points, threads int, of func(columns []int32, values []float64) float64) ([]float64, error) {
	const chunk = 1024
	numbers := make([]float64, p.Len())
	return numbers, parallel.For(ctx, threads, p.Len(), chunk, func(_, lo, hi int) {
		reader := p.NewReader()
		for i := lo; i < hi; i++ {
			numbers[i] = of(reader.Entries(i))
		}
	})
}

func squaredLength(_ []int32, values []float64) float64 { return dense.Dot(values, values) }

// countRows returns for each column the number of rows that are not 0 in it.
func countRows(ctx context.Context, p *points.Points) []int {
	counts, reader := make([]int, p.Width()), p.NewReader()
	for i := 0; i < p.Len() && ctx.Err() == nil; i++ {
		columns, values := reader.Entries(i)
		for e, value := range values {
			if value != 0 {
				counts[columns[e]]++
			}
		}
	}
	return counts
}

// fill writes the postings. The rows are cut into parts, and each part learns where its postings go
// in every list from the counts of those before it.
func (ix *Index) fill(ctx context.Context, p *points.Points, threads int) error {
	parts := min(parallel.Threads(threads), 1+p.Entries()/p.Width()) // each has a counter for every column
	size := parallel.Chunks(p.Len(), parts)
	next, err := parallel.Map(ctx, threads, p.Len(), size, func(_, lo, hi int) []int { return countRows(ctx, p.Select(ix.order[lo:hi])) })
	if err != nil {
		return err
	}
	ix.start = make([]int, p.Width()+1)
	for j := range p.Width() {
		end := ix.start[j]
		for _, part := range next {
			count := part[j]
			part[j] = end
			end += count
		}
		ix.start[j+1] = end
	}
	ix.postings = make([]simd.Posting, ix.start[p.Width()])
	return parallel.For(ctx, threads, p.Len(), size, func(_, lo, hi int) {
		at, reader := next[lo/size], p.NewReader()
		for place := lo; place < hi && ctx.Err() == nil; place++ {
			columns, values := reader.Entries(int(ix.order[place]))
			unit := ix.tiles[place/tileRows].unit
			for e, value := range values {
				if j := columns[e]; value != 0 {
					ix.postings[at[j]] = simd.Posting{Place: int32(place), Value: float32(value / unit)}
					at[j]++
				}
			}
		}
	})
}

// orderByTopic sorts rows by the column that is likeliest to lead to their neighbours: one in which they
// have a large number, and which enough other rows have. Rows that follow each other then share
// lists and neighbours, so that the search and the eigensolver find more of them in the cache.
func (ix *Index) orderByTopic(ctx context.Context, p *points.Points, threads int) ([]int32, error) {
	const enoughRows = 200
	topics, err := perRow(ctx, p, threads, func(columns []int32, values []float64) (topic float64) {
		greatest := 0.0
		for e, j := range columns {
			others := ix.start[j+1] - ix.start[j] - 1
			if weight := values[e] * values[e] * float64(min(others, enoughRows)); weight > greatest {
				greatest = weight
				topic = float64(j)
			}
		}
		return topic
	})
	return new(radix.Sorter).Order(topics), err
}

// Order returns the rows by topic.
func (ix *Index) Order() []int32 { return ix.byTopic }

// Suits reports whether p is searched sooner by an Index than by a scan of its dense rows, judging
// from a sample. BenchmarkSearch gives the cost of a posting.
func Suits(ctx context.Context, p *points.Points) bool {
	const (
		sampleRows = 128
		// For each pair of rows, a scan takes about as long for so many columns as an Index takes for
		// one that the two share, or for the pair itself pairsPerPosting times.
		columnsPerPosting = 150
		pairsPerPosting   = 2
	)
	if p.Width()*pairsPerPosting < columnsPerPosting {
		return false
	}
	sample := search.Sample(p, sampleRows)
	shared := 0
	for _, count := range countRows(ctx, sample) {
		shared += count * (count - 1)
	}
	perPair := float64(shared) / float64(max(1, sample.Len()*(sample.Len()-1)))
	return (perPair+1.0/pairsPerPosting)*columnsPerPosting < float64(p.Width())
}
