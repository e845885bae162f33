package kernel

import (
	"context"
	"fmt"

	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/internal/parallel"
	"github.com/diffmap/diffmap/internal/simd"
)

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
