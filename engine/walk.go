package engine

import (
	"context"
	"errors"
	"fmt"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/internal/parallel"
	"github.com/diffmap/diffmap/internal/simd"
	"github.com/diffmap/diffmap/lanczos/laplacian"
)

// A Walk is the Markov chain M = D⁻¹K behind a map. Its states are nodes, each of which stands
// for a row and its copies. A step onto a node lands on each of those rows equally often.
// The fields are shared with the map and must not be changed.
type Walk struct {
	Kernel laplacian.Graph // K between nodes, after α
	Degree []float64       // the diagonal of D
	Node   []int32         // row → node
	Copies []int32         // node → number of rows

	separate bool    // the kernel counts copies as separate rows
	volume   float64 // tr D
	laziness float64 // the smallest chance of staying on a node
	threads  int

	inverseDegree func() []float64 // made on first use, since a fit takes no step
}

// count returns how many rows the kernel takes a node for.
func (w *Walk) count(node int) float64 {
	if w.separate {
		return float64(w.Copies[node])
	}
	return 1
}

// Stationary returns the share of its time that the walk spends on each row.
func (w *Walk) Stationary() []float64 {
	shares := make([]float64, len(w.Node))
	for row, node := range w.Node {
		shares[row] = w.Degree[node] / w.volume / float64(w.Copies[node])
	}
	return shares
}

// Step sets dst = M·src. Both hold width numbers for each node, one node after another. A width
// of 8 is fastest.
func (w *Walk) Step(ctx context.Context, dst, src []float64, width int) error {
	if size := len(w.Degree) * width; len(dst) != size || len(src) != size {
		return fmt.Errorf("a step takes %d numbers for each of %d nodes, not %d and %d in all", width, len(w.Degree), len(dst), len(src))
	}
	if width == simd.Lanes {
		return w.stepStrip(ctx, dst, src)
	}
	return w.advance(ctx, dst, src, width, 1)
}

var zeroStrip [nodeChunk * simd.Lanes]float64

// stepStrip is Step for the width that the SIMD kernels take. For a signal of one sign it adds only
// terms of one sign, so that the faintest trace keeps its digits.
func (w *Walk) stepStrip(ctx context.Context, dst, src []float64) error {
	if w.inverseDegree == nil { // the kernels trust the indices
		return errors.New("only the walk of a Map can take steps")
	}
	k, inverseDegree := &w.Kernel, w.inverseDegree()
	return parallel.For(ctx, w.threads, len(w.Degree), nodeChunk, func(_, lo, hi int) {
		sums, own := dst[lo*simd.Lanes:hi*simd.Lanes], src[lo*simd.Lanes:hi*simd.Lanes]
		simd.Differences(sums, zeroStrip[:], k.Start[lo:hi+1], k.Index, k.Weight, src) // −Σ K_ij x_j
		simd.Blend(sums, -1, sums, 1, k.Loop[lo:hi], own)
		simd.Blend(sums, 0, sums, 1, inverseDegree[lo:hi], sums)
	})
}

// advance sets dst, which may be src, to M^steps·src, one strip of columns after another.
func (w *Walk) advance(ctx context.Context, dst, src []float64, width, steps int) error {
	now, next := make([]float64, len(w.Degree)*simd.Lanes), make([]float64, len(w.Degree)*simd.Lanes)
	for first := 0; first < width; first += simd.Lanes {
		columns := min(simd.Lanes, width-first)
		for node := range w.Degree {
			copy(now[node*simd.Lanes:], src[node*width+first:][:columns])
		}
		for range steps {
			if err := w.stepStrip(ctx, next, now); err != nil {
				return err
			}
			now, next = next, now
		}
		for node := range w.Degree {
			copy(dst[node*width+first:][:columns], now[node*simd.Lanes:])
		}
	}
	return nil
}

// Diffuse returns M^steps·signal, where signal has one row for each row of the table.
func (w *Walk) Diffuse(ctx context.Context, signal mat.Matrix, steps int) (*mat.Dense, error) {
	if isNil(signal) {
		return nil, errors.New("there is no signal to diffuse")
	}
	rows, width := signal.Dims()
	switch {
	case rows != len(w.Node) || width == 0:
		return nil, fmt.Errorf("the signal is %d × %d; it needs %d rows and a column", rows, width, len(w.Node))
	case steps < 0:
		return nil, fmt.Errorf("the walk cannot take %d steps", steps)
	case steps == 0:
		return mat.DenseCopyOf(signal), nil
	}
	now := make([]float64, len(w.Degree)*width)
	for row, node := range w.Node {
		for c := range width {
			now[int(node)*width+c] += signal.At(row, c) / float64(w.Copies[node])
		}
	}
	if err := w.advance(ctx, now, now, width, steps); err != nil {
		return nil, err
	}
	result := mat.NewDense(rows, width, nil)
	for row, node := range w.Node {
		result.SetRow(row, now[int(node)*width:][:width])
	}
	return result, nil
}

// Transitions returns a row of M^steps: the chance of standing on each row so many steps after
// leaving the given one.
func (w *Walk) Transitions(ctx context.Context, row, steps int) ([]float64, error) {
	if err := w.checkRows(row); err != nil {
		return nil, err
	}
	start := mat.NewVecDense(len(w.Node), nil)
	start.SetVec(row, 1)
	column, err := w.Diffuse(ctx, start, steps)
	if err != nil {
		return nil, err
	}
	// The walk is reversible: π_i M^t_ij = π_j M^t_ji.
	chances := w.Stationary()
	floats.Scale(1/chances[row], chances)
	floats.Mul(chances, column.RawMatrix().Data)
	return chances, nil
}

func (w *Walk) checkRows(rows ...int) error {
	for _, row := range rows {
		if row < 0 || row >= len(w.Node) {
			return fmt.Errorf("there is no row %d; rows count from 0 to %d", row, len(w.Node)-1)
		}
	}
	return nil
}
