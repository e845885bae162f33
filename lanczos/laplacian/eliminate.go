package laplacian

import (
	"math"
	"slices"

	"github.com/diffmap/diffmap/internal/simd"
)

// endsFirst returns the nodes in the reverse of breadth-first order, which takes curves and their
// branches from the ends inwards. It returns nil if more than front nodes have to wait at once.
func (g *Graph) endsFirst(front float64) []int32 {
	n := g.nodes()
	seen, queue := make([]bool, n), make([]int32, 0, n)
	for next, root := 0, 0; next < n; next++ {
		if next == len(queue) {
			root += slices.Index(seen[root:], false)
			seen[root], queue = true, append(queue, int32(root))
		}
		if queue = g.visit(queue[next], seen, queue); float64(len(queue)-next) > front {
			return nil
		}
	}
	slices.Reverse(queue)
	return queue
}

// An elimination is a factor in the making, whose columns are still steps and not nodes.
//
// To take a node out is to join its neighbours by the paths through it. A pivot is then a sum of
// weights, and as nothing is ever subtracted, tiny gaps keep all their digits.
type elimination struct {
	graph  *Graph
	order  []int32 // the node of each step
	place  []int32 // the step of each node
	shares *Graph  // by step
	pivot  []float64
	ground []float64 // by step, the weight that leads to no node
	row    *accumulator

	// Each finished row waits in a list for the next step in which it has a share.
	first, next []int32 // the first row that waits for a step, and the row after another; or −1
	used        []int32 // how many shares of a row have been used

	additions int
}

func newElimination(g *Graph, mass []float64, order []int32) *elimination {
	n := len(order)
	e := &elimination{
		graph: g, order: order, place: make([]int32, n), shares: &Graph{Start: make([]int, 1, n+1)},
		pivot: make([]float64, n), ground: make([]float64, n), row: newAccumulator(n),
		first: slices.Repeat([]int32{-1}, n), next: make([]int32, n), used: make([]int32, n),
	}
	for step, node := range order {
		e.place[node], e.ground[step] = int32(step), max(leastGap*mass[node], 0x1p-1022)
	}
	// A row of m shares costs m²/2 additions, so a thin factor fits. Room that stays unused is free,
	// whereas growing a long slice would stall and leave its copies behind.
	e.shares.allocate(n * int(math.Sqrt(2*thinBudget)))
	e.shares.Index, e.shares.Weight = e.shares.Index[:0], e.shares.Weight[:0]
	return e
}

// take eliminates the node of a step: its row is its edges to later nodes, and the paths through
// the earlier nodes that wait for it.
func (e *elimination) take(step int) {
	ground := e.ground[step]
	for k := e.first[step]; k >= 0; {
		steps, shares := e.shares.row(int(k))
		at, next := e.used[k], e.next[k]
		e.row.addEntries(shares[at]*e.pivot[k], steps[at+1:], shares[at+1:])
		ground += shares[at] * e.ground[k]
		e.additions += len(steps[at:])
		e.wait(k, steps, at+1)
		k = next
	}
	// The node's own edges come last: the rows above are sorted, and hold most of the same steps.
	index, weight := e.graph.row(int(e.order[step]))
	for at, node := range index {
		if later := e.place[node]; int(later) > step {
			e.row.add(later, weight[at])
		}
	}
	slices.Sort(e.row.touched)
	e.row.appendTo(e.shares)
	e.shares.Start = append(e.shares.Start, len(e.shares.Index))
	steps, shares := e.shares.row(step)
	pivot := ground
	for _, weight := range shares {
		pivot += weight
	}
	for at := range shares {
		shares[at] /= pivot
	}
	e.ground[step], e.pivot[step] = ground, pivot
	e.wait(int32(step), steps, 0)
}

// wait lists row k for the next of its steps, if any.
func (e *elimination) wait(k int32, steps []int32, used int32) {
	if int(used) < len(steps) {
		e.used[k], e.next[k], e.first[steps[used]] = used, e.first[steps[used]], k
	}
}

// finish returns the factor, with nodes for columns.
func (e *elimination) finish() *factor {
	for at, step := range e.shares.Index {
		e.shares.Index[at] = e.order[step]
	}
	return &factor{shares: simd.Triangle{Order: e.order, Start: e.shares.Start, Index: e.shares.Index, Share: e.shares.Weight}, inverse: reciprocals(e.pivot)}
}
