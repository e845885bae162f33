// Package kmeans divides weighted points into the groups that lie closest around their means.
//
// It seeds the centres by k-means++, and improves them by Lloyd's iteration: each point goes to its
// nearest centre, and each centre to the mean of its points. Several starts are tried on a sample,
// and the best is finished on all points.
package kmeans

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"sort"

	"gonum.org/v1/gonum/floats"

	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/internal/dense"
	"github.com/diffmap/diffmap/internal/parallel"
	"github.com/diffmap/diffmap/internal/simd"
)

const (
	// starts is the number of seedings, each of which may end in another local optimum.
	starts = 16
	// maxIterations only guards against a cycle, since the cost settles long before.
	maxIterations = 300
	// The starts are tried on leastSample points, or on samplePerCenter for each centre if that is
	// more. That ranks them as all points would.
	leastSample     = 8192
	samplePerCenter = 100
	// settled is the relative fall in cost below which Lloyd's iteration stops.
	settled = 1e-5
)

// weightedPoints are the rows of a matrix, each with a weight.
type weightedPoints struct {
	dense.Matrix
	weights []float64
}

// A partition puts each point with the nearest of its centres.
type partition struct {
	centers   dense.Matrix
	cluster   []int32
	distance2 []float64 // from each point to its centre, times the point's weight
	cost      float64   // the sum of distance2
}

// Divide returns the cluster, below k, of each row of points.
// Some clusters stay empty if fewer than k rows differ.
func Divide(ctx context.Context, points dense.Matrix, weights []float64, k, threads int) ([]int32, error) {
	all := weightedPoints{points, weights}
	sample := all.sample(max(leastSample, samplePerCenter*k))
	trials, err := parallel.Map(ctx, threads, starts, 1, func(_, start, _ int) partition {
		trial, _ := sample.lloyd(ctx, sample.seed(ctx, k, uint64(start)), 1) // Map returns ctx's error
		return trial
	})
	if err != nil {
		return nil, err
	}
	best := slices.MinFunc(trials, func(a, b partition) int { return cmp.Compare(a.cost, b.cost) })
	best, err = all.lloyd(ctx, best.centers, threads)
	return best.cluster, err
}

// sample draws size points whose weighted costs estimate those of c, or returns c if it is small.
// Half the draws go by weight and half by weighted squared norm, so that a small, distant cluster is
// not missed.
func (c weightedPoints) sample(size int) weightedPoints {
	if c.Rows <= size {
		return c
	}
	odds := vec.Generate(c.Rows, func(i int) float64 { return dense.Dot(c.Row(i), c.Row(i)) })
	floats.AddConst(dense.Dot(odds, c.weights)/vec.Sum(c.weights), odds)
	floats.Mul(odds, c.weights)
	cumulative, random := floats.CumSum(make([]float64, c.Rows), odds), rand.New(rand.NewPCG(0, 0))
	sample := weightedPoints{dense.New(size, c.Columns), make([]float64, size)}
	for s := range size {
		i := draw(cumulative, random)
		copy(sample.Row(s), c.Row(i))
		sample.weights[s] = c.weights[i] / odds[i]
	}
	return sample
}

// seed chooses k centres by k-means++: each is drawn by its squared distance from the earlier ones.
func (c weightedPoints) seed(ctx context.Context, k int, seed uint64) dense.Matrix {
	random, centers := rand.New(rand.NewPCG(seed, 1)), dense.New(k, c.Columns)
	odds, cumulative := slices.Clone(c.weights), make([]float64, c.Rows)
	for j := 0; j < k && ctx.Err() == nil; j++ {
		center := centers.Row(j)
		copy(center, c.Row(draw(floats.CumSum(cumulative, odds), random)))
		for i := range odds {
			if d := c.weights[i] * squaredDistance(c.Row(i), center); j == 0 || d < odds[i] {
				odds[i] = d
			}
		}
	}
	return centers
}

// lloyd moves the centres to the means of their points until the cost has settled.
func (c weightedPoints) lloyd(ctx context.Context, centers dense.Matrix, threads int) (partition, error) {
	p := partition{centers, make([]int32, c.Rows), make([]float64, c.Rows), math.Inf(1)}
	size := max(vec.Chunk, c.Rows/64) // bounds the memory for the chunks' sums
	for range maxIterations {
		axes, offsets := p.linearForms()
		parts, err := parallel.Map(ctx, threads, c.Rows, size, func(_, lo, hi int) dense.Matrix {
			return c.assign(&p, axes, offsets, lo, hi)
		})
		if err != nil {
			return p, err
		}
		for _, part := range parts[1:] {
			floats.Add(parts[0].Data, part.Data)
		}
		before := p.cost
		p.cost = vec.Sum(p.distance2)
		refilled := c.recenter(&p, parts[0])
		if !refilled && p.cost >= before*(1-settled) {
			break
		}
	}
	return p, nil
}

// linearForms writes |x − centre j|² − |x|² as x·(column j of axes) + offsets[j].
func (p *partition) linearForms() (axes dense.Matrix, offsets []float64) {
	axes = dense.New(p.centers.Columns, parallel.Chunks(p.centers.Rows, simd.Lanes)*simd.Lanes) // Whole tiles are fastest.
	offsets = make([]float64, p.centers.Rows)
	for j := range offsets {
		for d, x := range p.centers.Row(j) {
			axes.Row(d)[j] = -2 * x
			offsets[j] += x * x
		}
	}
	return axes, offsets
}

// assign puts the points from lo up to hi with their nearest centres. It returns, for each
// centre, the weighted sum of its points followed by their weight.
func (c weightedPoints) assign(p *partition, axes dense.Matrix, offsets []float64, lo, hi int) dense.Matrix {
	const block = 128 // rows whose products stay in the first cache
	sums, products := dense.New(len(offsets), c.Columns+1), dense.New(block, axes.Columns)
	for i := lo; i < hi; i++ {
		if (i-lo)%block == 0 {
			rows := min(block, hi-i)
			dense.Mul(products.RowRange(0, rows), c.RowRange(i, i+rows), axes)
		}
		nearest, least := 0, math.Inf(1)
		for j, product := range products.Row((i - lo) % block)[:len(offsets)] {
			if d := product + offsets[j]; d < least {
				nearest, least = j, d
			}
		}
		sum, weight := sums.Row(nearest), c.weights[i]
		for d, x := range c.Row(i) {
			sum[d] += weight * x
			least += x * x
		}
		sum[c.Columns] += weight
		p.cluster[i], p.distance2[i] = int32(nearest), weight*max(least, 0)
	}
	return sums
}

// recenter moves each centre to its mean. One without points takes the point that costs most.
func (c weightedPoints) recenter(p *partition, sums dense.Matrix) (refilled bool) {
	for j := range sums.Rows {
		if weight := sums.Row(j)[c.Columns]; weight > 0 {
			floats.ScaleTo(p.centers.Row(j), 1/weight, sums.Row(j)[:c.Columns])
		} else if worst := floats.MaxIdx(p.distance2); p.distance2[worst] > 0 {
			copy(p.centers.Row(j), c.Row(worst))
			p.distance2[worst] = 0
			refilled = true
		}
	}
	return refilled
}

// draw returns an index with a chance in proportion to its step in the cumulative odds.
func draw(cumulative []float64, random *rand.Rand) int {
	return sort.SearchFloat64s(cumulative, random.Float64()*cumulative[len(cumulative)-1])
}

func squaredDistance(x, y []float64) (sum float64) {
	for d, value := range x {
		sum += (value - y[d]) * (value - y[d])
	}
	return sum
}
