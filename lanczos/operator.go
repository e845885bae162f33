package lanczos

import (
	"context"

	"github.com/diffmap/diffmap/internal/dense"
	"github.com/diffmap/diffmap/internal/parallel"
	"github.com/diffmap/diffmap/lanczos/internal/krylov"
	"gonum.org/v1/gonum/mat"
)

// Block is 8, the number of vectors that an Operator multiplies at once.
const Block = krylov.Width

// An Operator is a real symmetric matrix A, known by its products.
type Operator interface {
	// Dim returns the number of rows, which is the number of columns.
	Dim() int
	// Apply sets dst to A·src. Both are Dim × Block matrices, stored row after row.
	Apply(ctx context.Context, dst, src []float64) error
}

// A funcOperator is an Operator made of its size and its product.
type funcOperator struct {
	n     int
	apply func(ctx context.Context, dst, src []float64) error
}

func (f funcOperator) Dim() int { return f.n }

func (f funcOperator) Apply(ctx context.Context, dst, src []float64) error {
	return f.apply(ctx, dst, src)
}

// Func returns the n × n operator whose product with one vector x is written to dst by multiply.
// Calls of multiply do not overlap.
func Func(n int, multiply func(dst, x []float64)) Operator {
	return funcOperator{n, func(ctx context.Context, dst, src []float64) error {
		x, y := make([]float64, n), make([]float64, n)
		for j := 0; j < Block && ctx.Err() == nil; j++ {
			for i := range x {
				x[i] = src[i*Block+j]
			}
			clear(y)
			multiply(y, x)
			for i, value := range y {
				dst[i*Block+j] = value
			}
		}
		return ctx.Err()
	}}
}

// Matrix returns the operator of a copy of a. Its products run on the given number of threads,
// or on all cores if that is 0.
func Matrix(a mat.Symmetric, threads int) Operator {
	const rowsPerChunk = 64 // few, as a row is long
	n := a.SymmetricDim()
	full := dense.New(n, n)
	for i := range n {
		mat.Row(full.Row(i), i, a)
	}
	return funcOperator{n, func(ctx context.Context, dst, src []float64) error {
		to, from := dense.View(n, Block, dst), dense.View(n, Block, src)
		return parallel.For(ctx, threads, n, rowsPerChunk, func(_, lo, hi int) {
			dense.Mul(to.RowRange(lo, hi), full.RowRange(lo, hi), from)
		})
	}}
}
