package points

// This file makes Points from other matrices, and copies of Points in other shapes.

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/james-bowman/sparse"
	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/internal/pages"
	"github.com/diffmap/diffmap/internal/parallel"
)

// FromMatrix views x as Points. It copies nothing if x is Points or an unsliced *mat.Dense. The
// matrices of github.com/james-bowman/sparse stay sparse, and a CSR also keeps its numbers in place.
func FromMatrix(x mat.Matrix) (*Points, error) {
	return FromMatrixWithin(context.Background(), x, func(int64) error { return nil })
}

// FromMatrixWithin is FromMatrix for a matrix that may be large. Before any copy it tells afford
// the bytes needed, and gives up if that returns an error. The copy stops when ctx ends.
func FromMatrixWithin(ctx context.Context, x mat.Matrix, afford func(bytes int64) error) (*Points, error) {
	if p, ok := x.(*Points); ok {
		return p, nil
	}
	rows, columns := x.Dims()
	if rows == 0 || columns == 0 || max(rows, columns) > math.MaxInt32 {
		return nil, fmt.Errorf("knn: the matrix has %d rows and %d columns", rows, columns)
	}
	switch x := x.(type) {
	case *mat.Dense:
		if raw := x.RawMatrix(); raw.Stride == columns {
			return New(rows, columns, raw.Data[:rows*columns])
		}
	case *sparse.CSR:
		if err := afford(sparseBytes(0, int64(x.NNZ()), 0)); err != nil {
			return nil, err
		}
		return fromCSR(x)
	case sparse.Sparser:
		if err := afford(sparseBytes(rows, int64(x.NNZ()), 8)); err != nil {
			return nil, err
		}
		return fromEntries(ctx, rows, columns, x.DoNonZero)
	}
	if err := afford(pages.DenseBytes(rows, columns)); err != nil {
		return nil, err
	}
	// A matrix of unknown type may not bear concurrent calls, so one goroutine copies it.
	return fromRows(ctx, rows, columns, 1, func(dst []float64, i int) { mat.Row(dst, i, x) })
}

// fromCSR narrows the columns to 32 bits, which halves what each pass over them reads.
func fromCSR(x *sparse.CSR) (*Points, error) {
	raw := x.RawMatrix()
	index := pages.Make[int32](len(raw.Ind))
	for e, j := range raw.Ind {
		index[e] = int32(min(uint(j), math.MaxInt32)) // a column out of range stays out of range
	}
	return NewSparse(raw.I, raw.J, raw.Indptr, index, raw.Data)
}

// fromEntries sorts entries into rows by counting. It calls each twice.
func fromEntries(ctx context.Context, rows, columns int, each func(visit func(i, j int, value float64))) (*Points, error) {
	start := make([]int, rows+1)
	each(func(i, _ int, _ float64) { start[i+1]++ })
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	for i := range rows {
		start[i+1] += start[i]
	}
	next := slices.Clone(start)
	index := pages.Make[int32](start[rows])
	values := pages.Make[float64](start[rows])
	each(func(i, j int, value float64) {
		index[next[i]] = int32(j)
		values[next[i]] = value
		next[i]++
	})
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return NewSparse(rows, columns, start, index, values)
}

// fromRows returns the dense rows that fill writes.
func fromRows(ctx context.Context, rows, columns, threads int, fill func(dst []float64, i int)) (*Points, error) {
	data := pages.Make[float64](rows * columns)
	err := parallel.For(ctx, threads, rows, parallel.ChunkRows(columns), func(_, lo, hi int) {
		for i := lo; i < hi; i++ {
			fill(data[i*columns:][:columns], i)
		}
	})
	if err != nil {
		return nil, err
	}
	return New(rows, columns, data)
}

// Dense returns a float64 copy of p that stores every cell, under the same scale.
func (p *Points) Dense(ctx context.Context, threads int) (*Points, error) {
	unscaled := p.Scaled(nil)
	dense, err := fromRows(ctx, p.rows, p.raw.Columns, threads, func(dst []float64, i int) { unscaled.Row(dst, i) })
	if err != nil {
		return nil, err
	}
	return dense.Scaled(p.raw.Scale), nil
}

// Sparse returns a copy of the scaled numbers that stores only those other than 0.
func (p *Points) Sparse(ctx context.Context, threads int) (*Points, error) {
	type part struct {
		index  []int32
		values []float64
	}
	start := make([]int, p.rows+1)
	parts, err := parallel.Map(ctx, threads, p.rows, p.chunkRows(), func(_, lo, hi int) (kept part) {
		reader := p.NewReader()
		for i := lo; i < hi; i++ {
			before := len(kept.index)
			columns, values := reader.Entries(i)
			for e, value := range values {
				if value != 0 {
					kept.index = append(kept.index, columns[e])
					kept.values = append(kept.values, value)
				}
			}
			start[i+1] = len(kept.index) - before
		}
		return kept
	})
	if err != nil {
		return nil, err
	}
	for i := range p.rows {
		start[i+1] += start[i]
	}
	index, values := make([]int32, 0, start[p.rows]), make([]float64, 0, start[p.rows])
	for _, kept := range parts {
		index = append(index, kept.index...)
		values = append(values, kept.values...)
	}
	return NewSparse(p.rows, p.raw.Columns, start, index, values)
}

// Transposed returns a sparse copy of the scaled numbers, whose rows are the columns of p.
func (p *Points) Transposed(ctx context.Context) (*Points, error) {
	reader := p.NewReader()
	return fromEntries(ctx, p.raw.Columns, p.rows, func(visit func(i, j int, value float64)) {
		for i := 0; i < p.rows && ctx.Err() == nil; i++ {
			columns, values := reader.Entries(i)
			for e, j := range columns {
				visit(int(j), i, values[e])
			}
		}
	})
}

// Columns returns a copy of the given columns of p, each named once, in the given order. It stores
// them as p does.
func (p *Points) Columns(columns []int) *Points {
	picked := &Points{p.rows, Raw{Columns: len(columns)}}
	if p.raw.Scale != nil {
		for _, j := range columns {
			picked.raw.Scale = append(picked.raw.Scale, p.raw.Scale[j])
		}
	}
	switch data := p.raw.Data.(type) {
	case []float64:
		copyColumns(picked, p, data, columns)
	case []float32:
		copyColumns(picked, p, data, columns)
	case []uint8:
		copyColumns(picked, p, data, columns)
	}
	return picked
}

func copyColumns[T Element](dst, p *Points, data []T, columns []int) {
	if p.IsSparse() {
		copySparseColumns(dst, p, data, columns)
		return
	}
	values := pages.Make[T](p.rows * len(columns))
	for i := range p.rows {
		lo, hi := p.raw.Span(i)
		from, to := data[lo:hi], values[i*len(columns):]
		for k, j := range columns {
			to[k] = from[j]
		}
	}
	dst.raw.Data = values
}

func copySparseColumns[T Element](dst, p *Points, data []T, columns []int) {
	newColumn := slices.Repeat([]int32{-1}, p.raw.Columns)
	for k, j := range columns {
		newColumn[j] = int32(k)
	}
	start := make([]int, 1, p.rows+1)
	index := pages.Make[int32](p.Entries())[:0]
	values := pages.Make[T](p.Entries())[:0]
	for i := range p.rows {
		lo, hi := p.raw.Span(i)
		for e, j := range p.raw.Index[lo:hi] {
			if newColumn[j] >= 0 {
				index = append(index, newColumn[j])
				values = append(values, data[lo+e])
			}
		}
		start = append(start, len(index))
	}
	if !slices.IsSorted(columns) {
		start, index, values = sortEntries(start, index, values)
	}
	dst.raw.Start, dst.raw.Index, dst.raw.Data = start, index, values
}
