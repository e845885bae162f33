package cholesky

// This file eliminates only a graph's low-degree nodes: those of its pendant trees, and of the chains between
// its junctions. Such a node has at most two neighbours left at its step, so the graph never grows.
// What remains is the core. Livne and Brandt likewise eliminate nodes of low degree before they
// aggregate, in "Lean algebraic multigrid (LAMG): fast graph Laplacian linear solver", arXiv:1108.1310.

import (
	"context"
	"slices"

	"github.com/diffmap/diffmap/internal/simd"
	"github.com/diffmap/diffmap/lanczos/internal/csr"
)

// LowDegreeNodes returns those nodes in an order of elimination: trees from their leaves
// inwards, and then chains.
func LowDegreeNodes(g *csr.Matrix) []int32 {
	left := make([]int32, g.Rows()) // each node's neighbours that are not yet in order
	var order []int32
	for i := range left {
		left[i] = int32(g.Start[i+1] - g.Start[i])
		if left[i] <= 1 {
			order = append(order, int32(i))
		}
	}
	for next := 0; next < len(order); next++ {
		neighbors, _ := g.Row(int(order[next]))
		for _, j := range neighbors {
			left[j]--
			if left[j] == 1 {
				order = append(order, j)
			}
		}
	}
	for i, count := range left {
		if count == 2 {
			order = append(order, int32(i))
		}
	}
	return order
}

// A Reduction is a graph with its low-degree nodes eliminated. Solving for the core, between the two
// substitutions of Eliminated, solves for the whole graph.
type Reduction struct {
	Core     *csr.Matrix // its Laplacian is the Schur complement
	CoreNode []int32     // for each node of Core, its number in the whole graph
	CoreMass []float64   // its own mass, and its share of the eliminated nodes'

	// Forward turns the core's rows of a right-hand side into the right-hand side for Core. Backward
	// completes the solution, once those rows have been replaced by theirs.
	Eliminated simd.Triangle
}

// Reduce eliminates the result of LowDegreeNodes.
func Reduce(ctx context.Context, threads int, g *csr.Matrix, mass []float64, lowDegree []int32) (*Reduction, error) {
	order := withOthers(lowDegree, g.Rows())
	first := len(lowDegree) // the first step of the core
	e := newElimination(g, mass, newOrdering(order, nil), 0, len(order), csr.NewAccumulator(len(order)))
	for step := range first {
		e.eliminate(step)
	}
	r := &Reduction{CoreNode: order[first:]}
	upper := &csr.Matrix{Start: []int{0}} // each edge of the core, in the row of its earlier end
	for step := first; step < len(order); step++ {
		r.CoreMass = append(r.CoreMass, e.gatherRow(step)/csr.LeastGap)
		e.sum.MoveTo(upper)
		upper.Start = append(upper.Start, upper.Entries())
	}
	for at := range upper.Index {
		upper.Index[at] -= int32(first)
	}
	r.Eliminated = e.triangle()
	var err error
	r.Core, err = upper.PlusTranspose(ctx, threads)
	return r, err
}

// withOthers returns some nodes, followed by all the others below n in ascending order.
func withOthers(nodes []int32, n int) []int32 {
	listed := make([]bool, n)
	for _, i := range nodes {
		listed[i] = true
	}
	all := slices.Clone(nodes)
	for i := range int32(n) {
		if !listed[i] {
			all = append(all, i)
		}
	}
	return all
}
