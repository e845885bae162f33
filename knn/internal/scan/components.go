package scan

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/diffmap/diffmap/internal/dense"
	"github.com/diffmap/diffmap/internal/parallel"
)

const (
	powerSteps   = 3     // more make the components better, but rule out hardly more pairs
	leastLength2 = 1e-30 // keeps a division by a row's squared length finite
)

// components finds rough principal components of a sample, block by block, by orthogonal
// iteration. Rough ones only prune less: the scan's bounds hold for any orthonormal basis.
type components struct {
	sample  dense.Matrix
	weights []float64   // keep outliers from turning the basis
	vectors [][]float64 // orthonormal
	random  *rand.Rand
}

func newComponents(sample dense.Matrix) *components {
	c := &components{sample: sample, weights: make([]float64, sample.Rows), random: rand.New(rand.NewPCG(1, 2))}
	for i := range c.weights {
		c.weights[i] = dense.Dot(sample.Row(i), sample.Row(i))
	}
	const outlier2 = 4 // times the median squared length; longer rows weigh as if they were that long
	most := max(outlier2*median(c.weights), leastLength2)
	for i, length2 := range c.weights {
		c.weights[i] = 1 / max(length2, most)
	}
	return c
}

// extend finds n more components, and returns them as columns.
func (c *components) extend(ctx context.Context, n, threads int) (dense.Matrix, error) {
	const rowChunk, columnChunk = 128, 32
	known, z := len(c.vectors), c.sample
	block, scores := dense.New(z.Columns, n), dense.New(z.Rows, n)
	for i := range block.Data {
		block.Data[i] = c.random.Float64() - 0.5
	}
	for step := 0; ; step++ {
		c.vectors = c.vectors[:known]
		c.orthonormalize(block)
		if step == powerSteps {
			return block, nil
		}
		if err := parallel.For(ctx, threads, z.Rows, rowChunk, func(_, lo, hi int) {
			dense.Mul(scores.RowRange(lo, hi), z.RowRange(lo, hi), block)
			for i := lo; i < hi; i++ {
				floats.Scale(c.weights[i], scores.Row(i))
			}
		}); err != nil {
			return block, err
		}
		block.Clear()
		if err := parallel.For(ctx, threads, z.Columns, columnChunk, func(_, lo, hi int) {
			dense.AddTransMul(block.RowRange(lo, hi), 1, z.ColumnRange(lo, hi), scores)
		}); err != nil {
			return block, err
		}
	}
}

// orthonormalize makes the columns of block orthonormal, also to c.vectors, and adds them to those.
// It repeats Gram–Schmidt until a pass removes little, which leaves only rounding error.
func (c *components) orthonormalize(block dense.Matrix) {
	const littleRemoved = 0.5 // of the length is left
	columns := block.Transposed()
	for j := range columns.Rows {
		v := columns.Row(j)
		c.normalize(v)
		for {
			for _, u := range c.vectors {
				dense.Axpy(-dense.Dot(u, v), u, v)
			}
			if c.normalize(v) > littleRemoved {
				break
			}
		}
		c.vectors = append(c.vectors, v)
	}
	block.CopyFrom(columns.Transposed())
}

// normalize gives v the length 1, or replaces it at random if next to nothing is left of it. It
// returns the length that v had.
func (c *components) normalize(v []float64) float64 {
	const onlyRounding = 1e-14
	length := math.Sqrt(dense.Dot(v, v))
	if length < onlyRounding {
		for i := range v {
			v[i] = c.random.Float64() - 0.5
		}
		c.normalize(v)
		return 0
	}
	for i := range v {
		v[i] /= length
	}
	return length
}

// basis returns all components as columns.
func (c *components) basis() dense.Matrix {
	return dense.View(len(c.vectors), c.sample.Columns, slices.Concat(c.vectors...)).Transposed()
}
