package prepare

// This file holds the products of a PCA of sparse rows. Centring would fill every cell, so it is
// done to the products instead: (X − 1μᵀ)·V = X·V − 1·(μᵀV).

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/internal/dense"
	"github.com/diffmap/diffmap/internal/parallel"
	"github.com/diffmap/diffmap/internal/simd"
	"github.com/diffmap/diffmap/knn/points"
	"github.com/diffmap/diffmap/lanczos"
)

// A sparseCovariance is the operator F·(X − 1μᵀ)ᵀW(X − 1μᵀ)·F/rows, for sparse X, and diagonal weights W
// and factors F. One pass over the entries serves both products, for a whole block of vectors.
type sparseCovariance struct {
	rows    *points.Points
	weights []float64
	factors []float64
	// A column without zeros may have a mean so far above its deviation that centring the products
	// would cancel all digits. So its entries are centred, by shift, and its mean here is 0.
	mean    []float64
	shift   []float64 // nil if there is no such column
	threads int

	scaled dense.Matrix   // F·V
	sums   []dense.Matrix // for each part of the rows, with the sum of its scores as the last row
}

// sparseParts is the number of parts in which the rows are summed. It is fixed so that the sums
// are the same at any thread count, and small since each part takes a block of vectors.
const sparseParts = 16

func newSparseCovariance(x centered, stats []summary, threads int) *sparseCovariance {
	columns := len(stats)
	c := &sparseCovariance{rows: x.p, weights: x.weights, factors: x.factors, mean: slices.Clone(x.mean), threads: threads, scaled: dense.New(columns, lanczos.Block)}
	for j, s := range stats {
		if s.low > 0 || s.high < 0 {
			if c.shift == nil {
				c.shift = make([]float64, columns)
			}
			c.shift[j] = s.mean
			c.mean[j] = 0
		}
	}
	// Clearing and adding up a part should cost little beside the pass over its entries.
	for range min(sparseParts, parallel.Chunks(x.p.Len(), chunkRows(x.p, lanczos.Block))) {
		c.sums = append(c.sums, dense.New(columns+1, lanczos.Block))
	}
	return c
}

func (c *sparseCovariance) Dim() int { return len(c.mean) }

func (c *sparseCovariance) Apply(ctx context.Context, dst, src []float64) error {
	rows, columns := c.rows.Dims()
	var offset [lanczos.Block]float64 // −μᵀF·V
	for j, factor := range c.factors {
		floats.ScaleTo(c.scaled.Row(j), factor, src[j*lanczos.Block:][:lanczos.Block])
		dense.Axpy(-c.mean[j], c.scaled.Row(j), offset[:])
	}
	err := parallel.For(ctx, c.threads, len(c.sums), 1, func(_, part, _ int) {
		sum, reader := c.sums[part], c.rows.NewReader()
		sum.Clear()
		var shifted []float64
		for i := part * rows / len(c.sums); i < (part+1)*rows/len(c.sums); i++ {
			index, values := reader.Entries(i)
			if c.shift != nil {
				shifted = append(shifted[:0], values...)
				for e, j := range index {
					shifted[e] -= c.shift[j]
				}
				values = shifted
			}
			scores := offset
			simd.Gather(&scores, index, values, c.scaled.Data)
			if c.weights != nil {
				floats.Scale(c.weights[i], scores[:])
			}
			simd.Scatter(sum.Data, index, values, &scores)
			dense.Axpy(1, scores[:], sum.Row(columns))
		}
	})
	total := c.sums[0]
	for _, sum := range c.sums[1:] {
		dense.Axpy(1, sum.Data, total.Data)
	}
	for j, factor := range c.factors {
		dense.Axpy(-c.mean[j], total.Row(columns), total.Row(j))
		floats.ScaleTo(dst[j*lanczos.Block:][:lanczos.Block], factor/float64(rows), total.Row(j))
	}
	return err
}

// sparseScores sets scores to (X − 1μᵀ)·axes, for a block of the axes at a time, which stays in the cache.
func sparseScores(ctx context.Context, scores dense.Matrix, p *points.Points, mean []float64, axes dense.Matrix, threads int) error {
	block := dense.New(axes.Rows, lanczos.Block)
	for first := 0; first < axes.Columns; first += lanczos.Block {
		last := min(first+lanczos.Block, axes.Columns)
		block.ColumnRange(0, last-first).CopyFrom(axes.ColumnRange(first, last))
		var offset [lanczos.Block]float64
		for j := range mean {
			dense.Axpy(-mean[j], block.Row(j), offset[:])
		}
		err := forRows(ctx, p, threads, func(_, i int, index []int32, values []float64) notice.Phrase {
			sum := offset
			simd.Gather(&sum, index, values, block.Data)
			copy(scores.Row(i)[first:last], sum[:])
			return ""
		})
		if err != nil {
			return err
		}
	}
	return nil
}
