// Package multigrid approximates the inverse of a graph's Laplacian L, in time and memory that grow
// only with the edges.
//
// A Jacobi step, which moves each node towards the mean of its neighbours, removes the rough part of an
// error. The smooth part that is left can be described on a coarser graph, whose nodes are aggregates
// of neighbours, and is removed there in the same way. coarsen.go makes the coarse graph, this file
// stacks the levels, cycle.go runs through them, and guess.go takes first guesses from them.
//
// The method is smoothed aggregation: see Mandel, "Local approximation estimators for algebraic
// multigrid", Electron. Trans. Numer. Anal. 15, 2003. For its use under LOBPCG see Knyazev and Neymeyr,
// "Efficient solution of symmetric eigenvalue problems using multigrid preconditioners in the locally
// optimal block conjugate gradient method", in the same volume.
package multigrid

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/diffmap/diffmap/lanczos/internal/csr"
	"github.com/diffmap/diffmap/lanczos/internal/krylov"
)

// A Level is one graph of the hierarchy, with all those below it. cycle.go says what its matrices are for.
type Level struct {
	Cycles int       // run so far, counting each panel
	Jacobi []float64 // J, a diagonal matrix that is roughly the inverse of L's diagonal

	space         *krylov.Space
	graph         *csr.Matrix
	coarse        *Level      // nil if the graph has no edges
	interpolation *csr.Matrix // P, from the coarse level to this one
	// restriction is Pᵀ, or Pᵀ·(I − L·J) if smoothsItself. As a cycle takes its input multiplied by J, it
	// also divides by this level's J, and multiplies by that of the coarse one.
	restriction   *csr.Matrix
	smoothsItself bool
}

// New builds the hierarchy from the graph g down.
func New(ctx context.Context, threads int, space *krylov.Space, g *csr.Matrix) (*Level, error) {
	l := &Level{space: space, graph: g}
	sums, heaviest := l.setJacobi()
	c, err := coarsen(ctx, threads, g, sums, heaviest)
	if c == nil || err != nil {
		return l, err
	}
	coarseSpace := c.space(space)
	l.interpolation = c.interpolation
	// A restriction that smooths saves a product with the graph. On a surface it is the smaller of the
	// two, but not in many dimensions, where aggregation hardly thins the edges.
	l.smoothsItself = c.laplacedT.Entries() < g.Entries()
	l.restriction = c.restriction(coarseSpace, l.Jacobi, l.smoothsItself)
	l.coarse, err = New(ctx, threads, coarseSpace, c.graph)
	if err != nil {
		return nil, err
	}
	l.restriction.EachRow(coarseSpace, func(aggregate int, _ []int32, values []float64) {
		floats.Scale(l.coarse.Jacobi[aggregate], values)
	})
	return l, ctx.Err()
}

// jacobiDamping is the share of a node's heaviest weight that is added to L_ii before J inverts it. That
// damps the step by as much as suits the row: to 3/4 on a path, and hardly at all among many edges.
const jacobiDamping = 0.6

// setJacobi sets J, and returns the sum and the largest of each node's weights.
func (l *Level) setJacobi() (sums, heaviest []float64) {
	n := l.space.Dim()
	l.Jacobi = make([]float64, n)
	sums, heaviest = make([]float64, n), make([]float64, n)
	l.graph.EachRow(l.space, func(i int, _ []int32, weights []float64) {
		if len(weights) == 0 { // the node is a whole piece, whose only mode is known
			return
		}
		var sum, absoluteSum float64
		var heaviestBits int64 // positive floats sort as their bits do, and an integer maximum is faster
		for _, w := range weights {
			sum += w
			absoluteSum += math.Abs(w)
			heaviestBits = max(heaviestBits, int64(math.Float64bits(w)))
		}
		sums[i] = sum
		heaviest[i] = math.Float64frombits(uint64(heaviestBits))
		// Half of Σ |L_ij| is L_ii, and is still a safe step where coarse weights are negative.
		diagonal := (math.Abs(sum) + absoluteSum) / 2
		l.Jacobi[i] = 1 / (diagonal + jacobiDamping*heaviest[i] + csr.LeastGap*l.space.Mass[i])
	})
	return sums, heaviest
}
