package laplacian

import (
	"math"
	"slices"

	"github.com/diffmap/diffmap/internal/simd"
)

// A budget says when a graph is too thick to eliminate.
type budget struct {
	front float64 // nodes waiting in the breadth-first search, for each entry of a mean row
	size  float64 // entries of the factor, for each of the graph
	work  float64 // additions, for each entry of the rows eliminated so far
}

var (
	// Beyond thin, multigrid is faster or smaller. BenchmarkSmallest times both on either side.
	thin      = budget{front: 32, size: 2, work: 40}
	unlimited = budget{math.Inf(1), math.Inf(1), math.Inf(1)}
)

// endsFirst returns the nodes in the reverse of breadth-first order, which takes curves and their
// branches from the ends inwards. It returns nil if the search is beyond the budget.
func (g *Graph) endsFirst(limit budget) []int32 {
	n := g.nodes()
	seen, queue, front := make([]bool, n), make([]int32, 0, n), limit.front*(1+float64(len(g.Index))/float64(n))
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

	work, entries int // additions, and the entries of the graph in the rows so far
}

func newElimination(g *Graph, mass []float64, order []int32) *elimination {
	n := len(order)
	e := &elimination{
		order: order, pivot: make([]float64, n), shares: &Graph{Start: make([]int, 1, n+1)},
		graph: g, place: make([]int32, n), row: newAccumulator(n),
		first: slices.Repeat([]int32{-1}, n), next: make([]int32, n), used: make([]int32, n),
	}
	e.ground = make([]float64, n)
	for step, node := range order {
		e.place[node], e.ground[step] = int32(step), max(leastGap*mass[node], 0x1p-1022)
	}
	e.shares.allocate(len(g.Index))
	e.shares.Index, e.shares.Weight = e.shares.Index[:0], e.shares.Weight[:0]
	return e
}

// take does one step.
func (e *elimination) take(step int) {
	index, weight := e.graph.row(int(e.order[step]))
	for at, node := range index {
		if later := e.place[node]; int(later) > step {
			e.row.add(later, weight[at])
		}
	}
	e.entries += len(index)
	ground := e.ground[step]
	for k := e.first[step]; k >= 0; {
		steps, shares := e.shares.row(int(k))
		at, next := e.used[k], e.next[k]
		e.row.addEntries(shares[at]*e.pivot[k], steps[at+1:], shares[at+1:])
		ground += shares[at] * e.ground[k]
		e.work += len(steps[at:])
		e.wait(k, steps, at+1)
		k = next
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

// exceeds tells whether the budget is spent. The first steps may borrow from later ones.
func (e *elimination) exceeds(limit budget) bool {
	entries := float64(len(e.graph.Index))
	return float64(e.work) > limit.work*(float64(e.entries)+entries/64) || float64(len(e.shares.Index)) > limit.size*entries
}

func (e *elimination) finish() *factor {
	for at, step := range e.shares.Index {
		e.shares.Index[at] = e.order[step]
	}
	return &factor{shares: simd.Triangle{Order: e.order, Start: e.shares.Start, Index: e.shares.Index, Share: e.shares.Weight}, inverse: reciprocals(e.pivot)}
}
