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

// Func returns the n × n operator whose product with one vector x is written to dst by multiply.
// Calls of multiply do not overlap.
func Func(n int, multiply func(dst, x []float64)) Operator { return funcOperator{n, multiply} }

type funcOperator struct {
	n        int
	multiply func(dst, x []float64)
}

func (f funcOperator) Dim() int { return f.n }

func (f funcOperator) Apply(ctx context.Context, dst, src []float64) error {
	x, y := make([]float64, f.n), make([]float64, f.n)
	for j := 0; j < Block && ctx.Err() == nil; j++ {
		for i := range x {
			x[i] = src[i*Block+j]
		}
		clear(y)
		f.multiply(y, x)
		for i, value := range y {
			dst[i*Block+j] = value
		}
	}
	return ctx.Err()
}

// Matrix returns the operator of a copy of a. Its products run on the given number of threads,
// or on all cores if that is 0.
func Matrix(a mat.Symmetric, threads int) Operator {
	n := a.SymmetricDim()
	full := dense.New(n, n)
	for i := range n {
		for j := range n {
			full.Row(i)[j] = a.At(i, j)
		}
	}
	return matrixOperator{full, threads}
}

type matrixOperator struct {
	a       dense.Matrix
	threads int
}

func (m matrixOperator) Dim() int { return m.a.Rows }

func (m matrixOperator) Apply(ctx context.Context, dst, src []float64) error {
	const rowsPerChunk = 64 // few, as a row is long
	to, from := dense.View(m.a.Rows, Block, dst), dense.View(m.a.Rows, Block, src)
	return parallel.For(ctx, m.threads, m.a.Rows, rowsPerChunk, func(_, lo, hi int) {
		dense.Mul(to.RowRange(lo, hi), m.a.RowRange(lo, hi), from)
	})
}
