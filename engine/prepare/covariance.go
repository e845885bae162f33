package prepare

import (
	"context"
	"fmt"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/internal/dense"
	"github.com/diffmap/diffmap/internal/parallel"
	"github.com/diffmap/diffmap/knn"
	"github.com/diffmap/diffmap/lanczos"
)

// centered is the matrix X whose rows are (row of p − mean)·factors. It is never held whole.
type centered struct {
	p             *knn.Points
	mean, factors []float64 // nil factors are all 1
}

// blockRows is a number of rows that fills whole tiles, and stays in the cache if it can.
func (x centered) blockRows() int { return max(8, (1<<15)/len(x.mean)&^7) }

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
	}
}

// covariance returns XᵀX/rows. For one batch of rows after another, the workers share out strips
// of the upper triangle, so that every entry is summed in one order.
func (x centered) covariance(ctx context.Context, threads int) (lanczos.Operator, error) {
	const strip = 16
	rows, columns := x.p.Dims()
	padded := (columns + 7) &^ 7 // whole tiles are fastest
	sums, buffer := dense.New(padded, padded), dense.New(min(rows, max(256, (1<<18)/padded&^127)), padded)
	for first := 0; first < rows; first += buffer.Rows {
		batch := buffer.RowRange(0, min(buffer.Rows, rows-first))
		err := parallel.For(ctx, threads, batch.Rows, x.blockRows(), func(_, lo, hi int) {
			x.fill(batch.RowRange(lo, hi).ColumnRange(0, columns), first+lo)
		})
		if err == nil {
			err = parallel.For(ctx, threads, padded, strip, func(_, lo, hi int) {
				dense.AddTransMul(sums.RowRange(lo, hi).ColumnRange(lo, padded), 1/float64(rows),
					batch.ColumnRange(lo, hi), batch.ColumnRange(lo, padded))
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
	centered
	threads int
	buffers []dense.Matrix // for each worker
}

func (x implicit) Dim() int { return len(x.mean) }

func (x implicit) Apply(ctx context.Context, dst, src []float64) error {
	const parts = 32 // each takes the memory of dst
	rows, columns := x.p.Dims()
	step, vectors := x.blockRows(), dense.View(columns, lanczos.Block, src)
	sums, err := parallel.Map(ctx, x.threads, rows, step*parallel.Chunks(rows, step*parts), func(worker, lo, hi int) []float64 {
		sum, scores := dense.New(columns, lanczos.Block), dense.New(step, lanczos.Block)
		for ; lo < hi && ctx.Err() == nil; lo += step {
			block := x.block(&x.buffers[worker], lo, min(lo+step, hi))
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

// eigenpairs returns the k largest eigenvalues of the covariance, and its eigenvectors as columns.
func (x centered) eigenpairs(ctx context.Context, k, threads int) (_ []float64, _ dense.Matrix, err error) {
	// Forming the covariance costs about as much as a pass over the rows for every 60 columns.
	const widestExplicit = 2048
	rows, columns := x.p.Dims()
	var covariance lanczos.Operator = implicit{x, threads, make([]dense.Matrix, parallel.Threads(threads))}
	if columns <= min(rows, widestExplicit) {
		if covariance, err = x.covariance(ctx, threads); err != nil {
			return nil, dense.Matrix{}, err
		}
	}
	result, err := lanczos.Largest(ctx, covariance, k, lanczos.Options{Tolerance: 1e-12, Threads: threads})
	if err != nil {
		return nil, dense.Matrix{}, fmt.Errorf("PCA: %w", err)
	}
	axes := dense.New(columns, k)
	for c, vector := range result.Vectors {
		for j, value := range vector {
			axes.Row(j)[c] = value
		}
	}
	return result.Values, axes, nil
}
