package kernel

// This file has the steps of the walk, and the way in which the analyses get at them.

import (
	"context"
	"fmt"

	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/internal/parallel"
	"github.com/diffmap/diffmap/internal/simd"
)

// A Handle lets the engine's other packages reach the kernel behind the public type that embeds it.
type Handle struct{ kernel *Kernel }

// Handle returns the handle of a kernel.
func (k *Kernel) Handle() Handle { return Handle{k} }

func (h Handle) behind() *Kernel { return h.kernel }

// Of returns the kernel behind an engine.Walk, or nil for that of a landmark map.
func Of(walk interface{ behind() *Kernel }) *Kernel { return walk.behind() }

// OnLandmarks is the code of [ErrLandmarks].
const OnLandmarks notice.Code = "needs_exact_map"

// ErrLandmarks refuses work that needs the graph of all rows.
var ErrLandmarks error = notice.Refusef(OnLandmarks, "the map was estimated from landmarks, so it has no graph of all rows: fit it with {landmarks all}, or with {neighbors 15} and no {landmarks}")

// CheckRows refuses any row that is not one of so many.
func CheckRows(count int, rows ...int) error {
	for _, row := range rows {
		if row < 0 || row >= count {
			return fmt.Errorf("there is no row %d; rows count from 0 to %d", row, count-1)
		}
	}
	return nil
}

// Step sets dst = M·src. Both hold width numbers for each node, one node after another. A width
// of simd.Lanes is fastest.
func (k *Kernel) Step(ctx context.Context, dst, src []float64, width int) error {
	if size := len(k.Degree) * width; len(dst) != size || len(src) != size {
		return fmt.Errorf("a step takes %d numbers for each of %d nodes, not %d and %d in all", width, len(k.Degree), len(dst), len(src))
	}
	if width == simd.Lanes {
		return k.stepLanes(ctx, dst, src)
	}
	return k.Advance(ctx, dst, src, width, 1)
}

// stepLanes is Step for the width that the SIMD kernels take. For a signal of one sign it adds only
// terms of one sign, so that the faintest trace keeps its digits.
func (k *Kernel) stepLanes(ctx context.Context, dst, src []float64) error {
	g, inverseDegree := &k.Graph, k.inverseDegree()
	return parallel.For(ctx, k.Threads, len(k.Degree), vec.Chunk, func(_, lo, hi int) {
		sums, own := dst[lo*simd.Lanes:hi*simd.Lanes], src[lo*simd.Lanes:hi*simd.Lanes]
		simd.SparseProduct(g.Start[lo:hi+1], g.Index, g.Weight, 1, func(int) simd.Operands { return simd.Operands{Dst: sums, X: src} })
		simd.Blend(sums, 1, sums, 1, g.Loop[lo:hi], own)
		simd.Blend(sums, 0, sums, 1, inverseDegree[lo:hi], sums)
	})
}

// Advance sets dst, which may be src, to M^steps·src, taking simd.Lanes columns at a time.
func (k *Kernel) Advance(ctx context.Context, dst, src []float64, width, steps int) error {
	now, next := make([]float64, len(k.Degree)*simd.Lanes), make([]float64, len(k.Degree)*simd.Lanes)
	for first := 0; first < width; first += simd.Lanes {
		columns := min(simd.Lanes, width-first)
		for node := range k.Degree {
			copy(now[node*simd.Lanes:], src[node*width+first:][:columns])
		}
		for range steps {
			if err := k.stepLanes(ctx, next, now); err != nil {
				return err
			}
			now, next = next, now
		}
		for node := range k.Degree {
			copy(dst[node*width+first:][:columns], now[node*simd.Lanes:])
		}
	}
	return nil
}
