package cholesky

// This file makes the factor, one row for each step of the elimination.
//
// A node's row holds its edges to later nodes at the time of its step: its own edges, and the paths
// through earlier nodes. The graph is never updated. Each step gathers those paths from the earlier
// rows, as in "left-looking" Cholesky. The pivot is the sum of the row's weights, and not a diagonal
// entry less what earlier steps took. As nothing is ever subtracted, tiny gaps keep all their digits.

import (
	"slices"

	"github.com/diffmap/diffmap/internal/simd"
	"github.com/diffmap/diffmap/lanczos/internal/csr"
)

// An elimination makes the rows of a range of steps. Its columns are numbered by steps, not by nodes.
type elimination struct {
	graph    *csr.Matrix
	mass     []float64
	ordering *ordering
	lo, hi   int // the steps
	sum      *csr.Accumulator

	shares       *csr.Matrix // each row's weights, divided by its pivot, in the order of their steps
	rows         []rowState
	firstWaiting []int32 // for each step from lo on, the first row that has a share in it next
	additions    int     // the work so far
}

// A rowState describes a finished row. It waits in a linked list for the next step in which it has a share.
type rowState struct {
	pivot       float64
	ground      float64 // the weight that leads to no node
	node        int32
	used        int32 // the number of its shares whose steps are past
	nextWaiting int32
}

const (
	none        = -1
	leastNormal = 0x1p-1022 // keeps the reciprocal of a pivot finite
)

// newElimination prepares the steps from lo up to hi. sum has an entry for every step of the ordering.
func newElimination(g *csr.Matrix, mass []float64, o *ordering, lo, hi int, sum *csr.Accumulator) *elimination {
	e := &elimination{
		graph: g, mass: mass, ordering: o, lo: lo, hi: hi, sum: sum,
		shares: &csr.Matrix{Start: make([]int, 1, hi-lo+1)},
		rows:   make([]rowState, 0, hi-lo), firstWaiting: slices.Repeat([]int32{none}, hi-lo),
	}
	// A thin factor has about half as many entries as the graph, so this is ample room. Growing a long
	// slice would stall, and leave its copies behind.
	e.shares.Reserve((hi - lo) * (g.Entries()/g.Rows() + 1))
	return e
}

// eliminate makes the row of a step.
func (e *elimination) eliminate(step int) {
	ground := e.gatherRow(step)
	e.sum.Sort()
	first := e.shares.Entries()
	e.sum.MoveTo(e.shares)
	shares, pivot := e.shares.Value[first:], ground
	for _, weight := range shares {
		pivot += weight
	}
	for at := range shares {
		shares[at] /= pivot
	}
	e.endRow(rowState{pivot: pivot, ground: ground, node: e.ordering.nodes[step]})
}

// endRow makes a row of the shares that follow the last row.
func (e *elimination) endRow(state rowState) {
	row := len(e.rows)
	e.rows = append(e.rows, state)
	e.shares.Start = append(e.shares.Start, e.shares.Entries())
	e.wait(int32(row), e.shares.Index[e.shares.Start[row]:], 0)
}

// gatherRow sums a step's edges to later steps in e.sum. It returns the weight of its paths to the
// ground, which starts as csr.LeastGap times its mass.
func (e *elimination) gatherRow(step int) (ground float64) {
	own := e.ordering.nodes[step]
	ground = max(csr.LeastGap*e.mass[own], leastNormal)
	for row := e.firstWaiting[step-e.lo]; row != none; {
		steps, shares := e.shares.Row(int(row))
		earlier := &e.rows[row]
		at, next := earlier.used, earlier.nextWaiting
		e.sum.AddEntries(shares[at]*earlier.pivot, steps[at+1:], shares[at+1:])
		ground += shares[at] * earlier.ground
		e.additions += len(steps[at:])
		e.wait(row, steps, at+1)
		row = next
	}
	// The node's own edges come last: the rows above are sorted, and hold most of the same steps.
	neighbors, weights := e.graph.Row(int(own))
	stepOf := e.ordering.stepOf
	for at, node := range neighbors {
		if later := stepOf[node]; int(later) > step {
			e.sum.Add(later, weights[at])
		}
	}
	return ground
}

// wait lists a row for the first of its steps after those used, if that belongs to this elimination.
func (e *elimination) wait(row int32, steps []int32, used int32) {
	e.rows[row].used = used
	if int(used) < len(steps) && int(steps[used]) < e.hi {
		first := &e.firstWaiting[int(steps[used])-e.lo]
		e.rows[row].nextWaiting, *first = *first, row
	}
}

// splitOffBorder takes from the rows of a part their shares in the separator, and returns those as rows of
// their own. Backward substitution reaches these first and divides by the pivot there, so the part's own
// row gets the pivot 1.
func (e *elimination) splitOffBorder() (border *csr.Matrix, rows []rowState) {
	border = &csr.Matrix{Start: []int{0}}
	m, kept := e.shares, 0
	for row, state := range e.rows {
		lo, hi := m.Start[row], m.Start[row+1]
		split := lo + int(state.used)
		if split < hi {
			border.Index, border.Value = append(border.Index, m.Index[split:hi]...), append(border.Value, m.Value[split:hi]...)
			border.Start, rows = append(border.Start, border.Entries()), append(rows, state)
			e.rows[row].pivot = 1
		}
		if kept < lo {
			copy(m.Index[kept:], m.Index[lo:split])
			copy(m.Value[kept:], m.Value[lo:split])
		}
		m.Start[row] = kept
		kept += split - lo
	}
	m.Start[len(e.rows)], m.Index, m.Value = kept, m.Index[:kept], m.Value[:kept]
	return border, rows
}

// adopt takes over the result of a part's splitOffBorder, ahead of the separator's own rows.
func (e *elimination) adopt(border *csr.Matrix, rows []rowState) {
	for row, state := range rows {
		steps, shares := border.Row(row)
		e.shares.Index, e.shares.Value = append(e.shares.Index, steps...), append(e.shares.Value, shares...)
		e.endRow(state)
	}
}

// triangle returns the result of the steps so far, with nodes for columns, and ends the elimination. Its
// shares are −U without the diagonal: those of later nodes in each pivot. Its scale is the inverse pivots.
func (e *elimination) triangle() simd.Triangle {
	for at, step := range e.shares.Index {
		e.shares.Index[at] = e.ordering.nodes[step]
	}
	nodes, inversePivots := make([]int32, len(e.rows)), make([]float64, len(e.rows))
	for row, state := range e.rows {
		nodes[row], inversePivots[row] = state.node, 1/state.pivot
	}
	return simd.Triangle{Order: nodes, Start: e.shares.Start, Index: e.shares.Index, Share: e.shares.Value, Scale: inversePivots}
}
