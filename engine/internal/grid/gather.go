package grid

// This file copies the chosen rows and columns of a grid into one matrix, without holding the
// numbers twice. There are three ways, from the cheapest: the only block is the matrix already;
// the numbers move forwards within the arena; or they go to new memory, and each block's
// memory is released as soon as its last row has been copied.

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sync/atomic"

	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/internal/pages"
	"github.com/diffmap/diffmap/internal/parallel"
	"github.com/diffmap/diffmap/knn/points"
)

// Gather returns the matrix of the given rows, which ascend, and columns, with NaN in the holes.
// It is a *mat.Dense, or points for float32, uint8 and sparse rows. The grid's numbers are gone afterwards.
func (g *Grid) Gather(ctx context.Context, rows, columns []int, threads int) (mat.Matrix, error) {
	if g.IsSparse() {
		return g.gatherSparse(rows, columns)
	}
	stored := points.Storage(g.blocks[0].numbers)
	if _, wide := stored.([]float64); !wide && slices.ContainsFunc(columns, g.isDetached) {
		for _, j := range columns {
			g.detach(j)
		}
		return gather[float64](ctx, g, rows, columns, threads)
	}
	switch stored.(type) {
	case []float32:
		return gather[float32](ctx, g, rows, columns, threads)
	case []uint8:
		return gather[uint8](ctx, g, rows, columns, threads)
	}
	return gather[float64](ctx, g, rows, columns, threads)
}

// IsSparse reports whether the numbers are sparse points, which have no holes.
func (g *Grid) IsSparse() bool { return len(g.blocks) == 1 && g.blocks[0].numbers.IsSparse() }

func (g *Grid) gatherSparse(rows, columns []int) (mat.Matrix, error) {
	if k := slices.IndexFunc(columns, g.isDetached); k >= 0 {
		return nil, fmt.Errorf("column %q cannot be a feature beside a sparse matrix; make it a label", g.Columns[columns[k]].Name)
	}
	numbers := g.blocks[0].numbers
	if len(rows) == g.Rows && len(columns) == g.width && slices.IsSorted(columns) {
		return numbers, nil
	}
	return numbers.Select(vec.Narrow(rows)).Columns(columns), nil
}

// isDetached reports whether a column has numbers of its own, outside the blocks.
func (g *Grid) isDetached(j int) bool { return g.Columns[j].values != nil }

// detach gives a column numbers of its own, so that they can change.
func (g *Grid) detach(j int) {
	if !g.isDetached(j) {
		g.Columns[j].values = g.Values(vec.Sequence[int](0, g.Rows), j)
	}
}

// A copier fills a matrix from a grid.
type copier[T points.Element] struct {
	grid    *Grid
	rows    []int
	columns []int
	data    []T

	// These are positions in columns.
	inBlocks  []int
	detached  []int
	withHoles []int // in the blocks, and with holes, which may be infinite there

	left []atomic.Int64 // how many rows of each block are yet to be copied; nil if blocks are not released
}

func gather[T points.Element](ctx context.Context, g *Grid, rows, columns []int, threads int) (mat.Matrix, error) {
	c := copier[T]{grid: g, rows: rows, columns: columns}
	for k, j := range columns {
		if g.isDetached(j) {
			c.detached = append(c.detached, k)
			continue
		}
		c.inBlocks = append(c.inBlocks, k)
		if len(g.Columns[j].Holes) > 0 {
			c.withHoles = append(c.withHoles, k)
		}
	}
	ordered := slices.IsSorted(columns)
	whole := len(g.blocks) == 1 && len(rows) == g.Rows && len(columns) == g.width && ordered
	arena, _ := any(g.Arena.memory).([]T)
	var err error
	switch {
	case whole && c.withHoles == nil && c.detached == nil:
		c.data, _ = points.Storage(g.blocks[0].numbers).([]T)
	case len(arena) > 0 && !g.Arena.spilled && ordered && len(columns) <= g.width:
		err = c.copyInPlace(ctx, arena)
	default:
		err = c.copyAside(ctx, threads)
	}
	if err != nil {
		return nil, err
	}
	numbers, err := points.New(len(rows), len(columns), c.data)
	if err != nil {
		return nil, err
	}
	return AsMatrix(numbers), nil
}

// AsMatrix returns dense float64 numbers as a *mat.Dense, and others as they are.
func AsMatrix(numbers *points.Points) mat.Matrix {
	if _, wide := points.Storage(numbers).([]float64); !wide || numbers.IsSparse() {
		return numbers
	}
	return mat.NewDense(numbers.Len(), numbers.Width(), points.Packed(numbers).([]float64))
}

// copyInPlace is safe on one thread, because every number moves towards the start of the arena.
func (c *copier[T]) copyInPlace(ctx context.Context, arena []T) error {
	size := len(c.rows) * len(c.columns)
	c.data = arena[:size:size]
	defer pages.Release(arena[size:])
	return parallel.For(ctx, 1, len(c.rows), points.ChunkRows(len(c.columns)), func(_, lo, hi int) { c.copyRows(lo, hi) })
}

func (c *copier[T]) copyAside(ctx context.Context, threads int) error {
	g, width := c.grid, len(c.columns)
	c.data = pages.Make[T](len(c.rows) * width)
	if !g.borrowed {
		c.left = make([]atomic.Int64, len(g.blocks))
		g.eachBlock(c.rows, func(b *block, lo, hi int) { c.left[g.blockOf(b.first)].Store(int64(hi - lo)) })
	}
	return parallel.For(ctx, threads, len(c.rows), points.ChunkRows(width), func(_, lo, hi int) { c.copyRows(lo, hi) })
}

// copyRows fills rows lo to hi of the matrix.
func (c *copier[T]) copyRows(lo, hi int) {
	g, width := c.grid, len(c.columns)
	rows, dst := c.rows[lo:hi], c.data[lo*width:hi*width]
	if c.inBlocks != nil {
		g.eachBlock(rows, func(b *block, lo, hi int) {
			src, _ := points.Storage(b.numbers).([]T)
			c.copyFromBlock(dst[lo*width:], src, rows[lo:hi], b.first)
			if c.left != nil && c.left[g.blockOf(b.first)].Add(int64(lo-hi)) == 0 {
				pages.Release(src)
			}
		})
	}
	for _, k := range c.detached {
		values := g.Columns[c.columns[k]].values
		for n, i := range rows {
			dst[n*width+k] = T(values[i])
		}
	}
}

// copyFromBlock copies some rows out of src, the numbers of a block that starts with row first.
func (c *copier[T]) copyFromBlock(dst, src []T, rows []int, first int) {
	columns, stride := c.columns, c.grid.width
	leading := columns[:len(c.inBlocks)]
	adjacent := c.inBlocks[len(leading)-1] == len(leading)-1 && slices.IsSorted(leading) && leading[len(leading)-1]-leading[0] == len(leading)-1
	missing := math.NaN()
	for n, i := range rows {
		to, from := dst[n*len(columns):][:len(columns)], src[(i-first)*stride:][:stride]
		if adjacent {
			copy(to[:len(leading)], from[leading[0]:])
		} else {
			for _, k := range c.inBlocks {
				to[k] = from[columns[k]]
			}
		}
		for _, k := range c.withHoles {
			if !vec.Finite(float64(to[k])) {
				to[k] = T(missing)
			}
		}
	}
}
