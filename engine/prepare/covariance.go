package prepare

// This file finds the leading eigenpairs of the covariance by block Lanczos. A narrow table forms the
// covariance once. A wide one multiplies by its rows twice in each step, and so never holds it.

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/internal/dense"
	"github.com/diffmap/diffmap/internal/parallel"
	"github.com/diffmap/diffmap/internal/simd"
	"github.com/diffmap/diffmap/knn/points"
	"github.com/diffmap/diffmap/lanczos"
)

// centered is the matrix X whose rows are √weight·(row of p − mean)·factors. It is never held whole.
type centered struct {
	p             *points.Points
	mean, factors []float64 // nil factors are all 1
	weights       []float64
}

// blockRows is a number of rows that fills whole tiles, and stays in the cache if it can.
func (x centered) blockRows() int {
	const cachedNumbers = 1 << 15
	return max(tile, roundDown(cachedNumbers/len(x.mean), tile))
}

// tile is the side of the pieces in which dense products are fastest.
const tile = simd.Lanes

func roundDown(n, multiple int) int { return n - n%multiple }

// block returns the rows from lo up to hi, in a buffer that it allocates on first use.
func (x centered) block(buffer *dense.Matrix, lo, hi int) dense.Matrix {
	if buffer.Rows < hi-lo {
		*buffer = dense.New(hi-lo, len(x.mean))
	}
	block := buffer.RowRange(0, hi-lo)
	x.fill(block, lo)
	return block
}

// fill writes the rows from first on into dst.
func (x centered) fill(dst dense.Matrix, first int) {
	for i := range dst.Rows {
		row := x.p.Row(dst.Row(i), first+i)
		dense.Axpy(-1, x.mean, row)
		if x.factors != nil {
			floats.Mul(row, x.factors)
		}
		if x.weights != nil {
			floats.Scale(math.Sqrt(x.weights[first+i]), row)
		}
	}
}

// covariance returns XᵀX/rows. For one part of the rows after another, the workers share out strips
// of the upper triangle, so that every entry is summed in one order.
func (x centered) covariance(ctx context.Context, threads int) (lanczos.Operator, error) {
	const (
		strip = 2 * tile // rows of the covariance that a worker takes
		panel = 128      // rows that a dense product takes at a time
	)
	rows, columns := x.p.Dims()
	padded := tile * parallel.Chunks(columns, tile)
	sums := dense.New(padded, padded)
	buffer := dense.New(min(rows, max(2*panel, roundDown(chunkNumbers/padded, panel))), padded)
	for first := 0; first < rows; first += buffer.Rows {
		part := buffer.RowRange(0, min(buffer.Rows, rows-first))
		err := parallel.For(ctx, threads, part.Rows, x.blockRows(), func(_, lo, hi int) {
			x.fill(part.RowRange(lo, hi).ColumnRange(0, columns), first+lo)
		})
		if err == nil {
			err = parallel.For(ctx, threads, padded, strip, func(_, lo, hi int) {
				dense.AddTransMul(sums.RowRange(lo, hi).ColumnRange(lo, padded), 1/float64(rows),
					part.ColumnRange(lo, hi), part.ColumnRange(lo, padded))
			})
		}
		if err != nil {
			return nil, err
		}
	}
	covariance := mat.NewSymDense(padded, sums.Data).SliceSym(0, columns)
	return lanczos.Matrix(covariance, threads), nil
}

// implicit is XᵀX/rows as two products with X, for when it would be too large to hold.
type implicit struct {
	x       centered
	threads int
	buffers []dense.Matrix // for each worker
}

func (c implicit) Dim() int { return len(c.x.mean) }

func (c implicit) Apply(ctx context.Context, dst, src []float64) error {
	const parts = 32 // each takes the memory of dst
	rows, columns := c.x.p.Dims()
	height := c.x.blockRows()
	vectors := dense.View(columns, lanczos.Block, src)
	sums, err := parallel.Map(ctx, c.threads, rows, height*parallel.Chunks(rows, height*parts), func(worker, lo, hi int) []float64 {
		sum, scores := dense.New(columns, lanczos.Block), dense.New(height, lanczos.Block)
		for ; lo < hi && ctx.Err() == nil; lo += height {
			block := c.x.block(&c.buffers[worker], lo, min(lo+height, hi))
			dense.Mul(scores.RowRange(0, block.Rows), block, vectors)
			dense.AddTransMul(sum, 1/float64(rows), block, scores.RowRange(0, block.Rows))
		}
		return sum.Data
	})
	clear(dst)
	for _, sum := range sums {
		dense.Axpy(1, sum, dst)
	}
	return err
}

// operator returns the covariance in the form that is quickest to multiply by. With 30 components, a whole
// run on images of 784 pixels takes 1.8 times as long by the implicit form, and one on 2,500 dense rows of
// 20,000 counts takes 1.4 times as long by the sparse form.
func (x centered) operator(ctx context.Context, stats []summary, threads int) (lanczos.Operator, error) {
	// Forming the covariance costs about as much as a pass over the rows for every 60 columns.
	const widestExplicit = 2048
	switch rows, columns := x.p.Dims(); {
	case x.p.IsSparse():
		return newSparseCovariance(x, stats, threads), nil
	case columns <= min(rows, widestExplicit):
		return x.covariance(ctx, threads)
	}
	return implicit{x: x, threads: threads, buffers: make([]dense.Matrix, parallel.Threads(threads))}, nil
}

// eigenpairs returns the k largest eigenvalues of the covariance, and its eigenvectors as columns.
func (x centered) eigenpairs(ctx context.Context, stats []summary, k, threads int) ([]float64, dense.Matrix, error) {
	const tolerance = 1e-12 // of a residual, relative to the first eigenvalue: a little above rounding
	covariance, err := x.operator(ctx, stats, threads)
	if err != nil {
		return nil, dense.Matrix{}, err
	}
	result, err := lanczos.Largest(ctx, covariance, k, lanczos.Options{Tolerance: tolerance, Threads: threads})
	if err != nil {
		return nil, dense.Matrix{}, fmt.Errorf("PCA: %w", err)
	}
	return result.Values, dense.View(k, len(stats), slices.Concat(result.Vectors...)).Transposed(), nil
}
