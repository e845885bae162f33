// Package picture measures how much a plot of two coordinates tells about the rows.
//
// The picture score is the share of the rows' variance that is predicted by the mean of each row's
// ten nearest others in the plot. It is near 1 where rows that lie together are alike, and near 0,
// or below, where the plot tells nothing. Positions count only to the size of a dot, so a plot that
// squeezes most rows into a few spots scores no more than those spots tell.
package picture

import (
	"context"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/internal/dense"
	"github.com/diffmap/diffmap/internal/parallel"
	"github.com/diffmap/diffmap/knn"
	"github.com/diffmap/diffmap/knn/points"
)

const (
	// predictors is how many of its nearest others in the plot predict a row.
	predictors = 10
	// dot is the size of a plotted point, as a share of each axis.
	dot = 0.005
	// chunk is how many rows one call of a parallel loop takes.
	chunk = 128
)

// Rows are what a plot is to predict.
type Rows interface {
	// Misses returns a function that gives the squared distance between row i and the mean of some
	// others, whose shares add up to 1. Each goroutine needs a function of its own.
	Misses() func(i int, others []int32, shares []float64) float64
	// Variance returns the mean squared distance of the rows from their mean, given each row's share.
	Variance(shares []float64) float64
}

// Score returns the picture score of a plot of some rows. axes holds one or two coordinates, each with
// a number for every row. weights says how much each row counts, and may be nil. The blur of a dot
// is drawn by the place of a row, so callers put the rows in an order that their content decides.
func Score(ctx context.Context, rows Rows, axes [][]float64, weights []float64, threads int) (float64, error) {
	n := len(axes[0])
	shares := sharesOf(weights, n)
	nearest, err := nearestInPlot(ctx, axes, threads)
	if err != nil {
		return 0, err
	}
	misses, err := parallel.Map(ctx, threads, n, chunk, func(_, lo, hi int) (sum float64) {
		miss, theirs := rows.Misses(), []float64(nil)
		for i := lo; i < hi; i++ {
			others, _ := nearest.Row(i)
			others, theirs = others[1:], theirs[:0]
			for _, other := range others {
				theirs = append(theirs, shares[other])
			}
			if total := vec.Sum(theirs); total > 0 {
				floats.Scale(1/total, theirs)
				sum += shares[i] * miss(i, others, theirs)
			}
		}
		return sum
	})
	if score := 1 - vec.Sum(misses)/rows.Variance(shares); vec.Finite(score) {
		return score, err
	}
	return 0, err
}

// sharesOf returns weights that add up to 1.
func sharesOf(weights []float64, n int) []float64 {
	shares := make([]float64, n)
	if weights == nil {
		floats.AddConst(1, shares)
	}
	copy(shares, weights)
	floats.Scale(1/vec.Sum(shares), shares)
	return shares
}

// nearestInPlot lists each row and its predictors, with both axes of one length and blurred by a dot.
func nearestInPlot(ctx context.Context, axes [][]float64, threads int) (*knn.Lists, error) {
	n, random := len(axes[0]), rand.New(rand.NewPCG(1, 1))
	plot, blur := make([]float64, n*len(axes)), make([]float64, n)
	for k, axis := range axes {
		for i := range blur {
			blur[i] = dot * random.NormFloat64()
		}
		scale := 1 / (floats.Max(axis) - floats.Min(axis))
		if !vec.Finite(scale) {
			scale = 0
		}
		if dense.Dot(axis, blur) < 0 { // The sign of an eigenvector is arbitrary, and must not count.
			scale = -scale
		}
		for i, value := range axis {
			plot[i*len(axes)+k] = scale*value + blur[i]
		}
	}
	p, err := points.New(n, len(axes), plot)
	if err != nil {
		return nil, err
	}
	index, err := knn.NewIndex(ctx, p, knn.Options{Method: knn.Tree, Threads: threads})
	if err != nil {
		return nil, err
	}
	return index.Neighbors(ctx, knn.Query{K: min(1+predictors, n)})
}
