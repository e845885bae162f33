package engine

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/diffmap/diffmap/internal/parallel"
	"github.com/diffmap/diffmap/knn"
	"github.com/diffmap/diffmap/lanczos/laplacian"
)

// nodeChunk is how many nodes or rows one call of a parallel loop takes.
const nodeChunk = 1024

// weigh turns the graph of distinct points into the kernel, in place. Where copies count as
// separate rows, the weight between two nodes is the sum over all pairs of their rows.
func (m *Map) weigh(ctx context.Context, graph *knn.Graph, group []int32) (*Walk, error) {
	n := len(graph.Order)
	w := &Walk{
		Kernel:  laplacian.Graph{Start: graph.Start, Index: graph.Index, Weight: graph.Dist2, Loop: make([]float64, n)},
		Node:    make([]int32, len(group)),
		threads: m.options.Threads,
	}
	nodeOf, reach2 := make([]int32, n), make([]float64, n)
	for node, point := range graph.Order {
		nodeOf[point], reach2[node] = int32(node), m.reach2[point]
	}
	for row, point := range group {
		w.Node[row] = nodeOf[point]
	}
	w.Copies, w.separate = tally(w.Node, n), m.options.countsCopies()

	faults, err := parallel.Map(ctx, w.threads, n, nodeChunk, func(_, lo, hi int) error {
		for i := lo; i < hi; i++ {
			if err := cmp.Or(
				w.weighEdges(&m.rule, reach2, i, []int32{int32(i)}, w.Kernel.Loop[i:i+1]),
				w.weighEdges(&m.rule, reach2, i, graph.Index[graph.Start[i]:graph.Start[i+1]], graph.Dist2[graph.Start[i]:]),
			); err != nil {
				return err
			}
		}
		return nil
	})
	if err = cmp.Or(err, cmp.Or(faults...)); err != nil {
		return nil, err
	}
	return w, w.sumDegrees(ctx)
}

// weighEdges replaces the squared lengths of the edges from node i to some others by their weights.
func (w *Walk) weighEdges(r *rule, reach2 []float64, i int, others []int32, values []float64) error {
	for e, j := range others {
		weight := r.weight(values[e], reach2[i], reach2[j])
		if !isWeight(weight) {
			return fmt.Errorf("the weight at distance %g is %g; it must be finite and not negative", math.Sqrt(values[e]), weight)
		}
		if values[e] = weight; w.separate {
			values[e] *= w.count(i) * w.count(int(j))
		}
	}
	return nil
}

// sumDegrees sets Degree. A node with no weight at all gets a loop, so that the walk stays there.
func (w *Walk) sumDegrees(ctx context.Context) (err error) {
	k := &w.Kernel
	for i, loop := range k.Loop {
		if loop == 0 && all(k.Weight[k.Start[i]:k.Start[i+1]], func(weight float64) bool { return weight == 0 }) {
			k.Loop[i] = 1
		}
	}
	if w.Degree, err = k.Degrees(ctx, w.threads); err != nil {
		return err
	}
	w.inverseDegree = sync.OnceValue(func() []float64 {
		inverse := slices.Repeat([]float64{1}, len(w.Degree))
		floats.Div(inverse, w.Degree)
		return inverse
	})
	w.volume, w.laziness = 0, 1
	for i, degree := range w.Degree {
		w.volume += degree
		w.laziness = min(w.laziness, k.Loop[i]/degree)
	}
	if math.IsInf(w.volume, 1) {
		return fmt.Errorf("the weights add up to more than %g; use smaller ones", math.MaxFloat64)
	}
	return nil
}

// normalize replaces K_ij by K_ij/(q_i q_j)^α, where q holds the row sums, and returns q^−α.
func (w *Walk) normalize(ctx context.Context, alpha float64) ([]float64, error) {
	k, factor := &w.Kernel, make([]float64, len(w.Degree))
	for i, degree := range w.Degree {
		factor[i] = math.Pow(degree/w.count(i), -alpha)
	}
	err := parallel.For(ctx, w.threads, len(factor), nodeChunk, func(_, lo, hi int) {
		for i := lo; i < hi; i++ {
			k.Loop[i] = k.Loop[i] * factor[i] * factor[i]
			for e := k.Start[i]; e < k.Start[i+1]; e++ {
				// The product of two factors alone may leave float64. This order keeps K symmetric.
				a, b := factor[i], factor[k.Index[e]]
				k.Weight[e] = k.Weight[e] * min(a, b) * max(a, b)
			}
		}
	})
	if err != nil {
		return nil, err
	}
	return factor, w.sumDegrees(ctx)
}
