package prepare

import (
	"context"
	"errors"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/internal/dense"
	"github.com/diffmap/diffmap/internal/parallel"
	"github.com/diffmap/diffmap/knn"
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
func (x centered) covariance(ctx context.Context, threads int) (dense.Matrix, error) {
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
			return dense.Matrix{}, err
		}
	}
	for i := range columns {
		for j := range i {
			sums.Row(i)[j] = sums.Row(j)[i]
		}
	}
	return sums.RowRange(0, columns).ColumnRange(0, columns), nil
}

// eigenpairs returns the k largest eigenvalues of the covariance, and its eigenvectors as columns.
func (x centered) eigenpairs(ctx context.Context, k, threads int) ([]float64, dense.Matrix, error) {
	columns := len(x.mean)
	if columns > 4096 {
		return nil, dense.Matrix{}, errors.New("a PCA takes at most 4096 columns")
	}
	covariance, err := x.covariance(ctx, threads)
	if err != nil {
		return nil, dense.Matrix{}, err
	}
	whole := dense.New(columns, columns)
	whole.CopyFrom(covariance)
	var eigen mat.EigenSym
	if !eigen.Factorize(mat.NewSymDense(columns, whole.Data), true) {
		return nil, dense.Matrix{}, errors.New("the PCA did not converge")
	}
	values, vectors := make([]float64, k), dense.New(columns, k)
	for c := range k {
		values[c] = eigen.RawValues()[columns-1-c]
		for j := range columns {
			vectors.Row(j)[c] = eigen.RawQ().At(j, columns-1-c)
		}
	}
	return values, vectors, nil
}
