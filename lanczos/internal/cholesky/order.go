package cholesky

// This file chooses the order of elimination: the reverse of a breadth-first search from the middle of
// the graph. That takes curves and branches from their ends inwards, which adds hardly any edges.
//
// The first nodes of the search form a vertex separator. No edge joins the connected components that
// are left without it, so they are eliminated side by side, and the separator last. A tree falls into
// many components, and a curve into two. To cut a curve into more would double the factor, since each
// inner stretch would carry edges to one of its cuts all along.

import (
	"slices"

	"github.com/diffmap/diffmap/internal/disjoint"
	"github.com/diffmap/diffmap/internal/pages"
	"github.com/diffmap/diffmap/lanczos/internal/csr"
)

const (
	separatorOneIn = 128 // of the nodes
	maxParts       = 8   // into which the components are gathered; it must not depend on the threads
)

// An ordering numbers the nodes by the steps at which they are eliminated.
type ordering struct {
	nodes  []int32 // of each step
	stepOf []int32 // of each node
	// Part p has the steps from starts[p] up to starts[p+1]. The separator has those from the last start on.
	starts []int
}

func newOrdering(nodes []int32, starts []int) *ordering {
	o := &ordering{nodes: nodes, stepOf: make([]int32, len(nodes)), starts: starts}
	for step, node := range nodes {
		o.stepOf[node] = int32(step)
	}
	return o
}

// breadthFirst returns all nodes in breadth-first order from a root, and then from the first node of each
// further connected component. It calls visit on each in turn, and returns nil if more than maxFront
// nodes have to wait at once.
func breadthFirst(g *csr.Matrix, root int32, maxFront float64, visit func(node int32, neighbors []int32)) []int32 {
	seen := make([]bool, g.Rows())
	queue := append(make([]int32, 0, len(seen)), root)
	seen[root] = true
	unseen := 0
	for next := range seen {
		if next == len(queue) {
			unseen += slices.Index(seen[unseen:], false)
			seen[unseen] = true
			queue = append(queue, int32(unseen))
		}
		neighbors, _ := g.Row(int(queue[next]))
		visit(queue[next], neighbors)
		queue = g.Visit(queue[next], seen, queue)
		if float64(len(queue)-next) > maxFront {
			return nil
		}
	}
	return queue
}

// middle returns the centroid of a spanning tree of g, the node whose branches each have under half of
// all nodes. It fails if a breadth-first search has more than maxFront nodes waiting.
func middle(g *csr.Matrix, maxFront float64) (node int32, ok bool) {
	// A node's parent is the last of its neighbours to be visited before it, so that the tree follows a curve
	// in one chain.
	lastNeighbor, parents := slices.Repeat([]int32{none}, g.Rows()), make([]int32, 0, g.Rows())
	order := breadthFirst(g, 0, maxFront, func(node int32, neighbors []int32) {
		parents = append(parents, lastNeighbor[node])
		for _, j := range neighbors {
			lastNeighbor[j] = node
		}
	})
	defer release(order, parents, lastNeighbor)
	descendants := lastNeighbor
	clear(descendants)
	for at, node := range slices.Backward(order) {
		if int(descendants[node]) >= len(order)/2 {
			return node, true
		}
		if parent := parents[at]; parent != none {
			descendants[parent] += descendants[node] + 1
		}
	}
	return 0, order != nil
}

// dissect returns the ordering of g, or nil if a breadth-first search has more than maxFront nodes waiting.
func dissect(g *csr.Matrix, maxFront float64) *ordering {
	root, ok := middle(g, maxFront)
	if !ok {
		return nil
	}
	n, separator := g.Rows(), g.Rows()/separatorOneIn
	components, visited := disjoint.New(n), 0
	order := breadthFirst(g, root, float64(n), func(node int32, neighbors []int32) {
		if visited++; visited <= separator {
			components[node] = none
			return
		}
		own := components.Root(node)
		for _, j := range neighbors {
			if parent := components[j]; parent != own && parent != none {
				components[components.Root(j)] = own
				components[j] = own
			}
		}
	})
	slices.Reverse(order)
	starts := sortIntoParts(order[:n-separator], components)
	return newOrdering(order, starts)
}

// sortIntoParts gathers components into parts of about equal size. It sorts the nodes by their parts,
// keeping their order within each, and returns where the parts start and the last one ends.
func sortIntoParts(nodes []int32, components disjoint.Sets) (starts []int) {
	sizes := make([]int32, len(components)) // by root
	for _, node := range nodes {
		sizes[components.Root(node)]++
	}
	partOf, before := sizes, 0
	starts = make([]int, maxParts+1)
	for root, size := range sizes {
		if size > 0 {
			partOf[root] = int32((before + int(size)/2) * maxParts / len(nodes))
			starts[partOf[root]+1] += int(size)
			before += int(size)
		}
	}
	for part := range maxParts {
		starts[part+1] += starts[part]
	}
	next, unsorted := slices.Clone(starts), slices.Clone(nodes)
	defer release(unsorted, sizes, components)
	for _, node := range unsorted {
		part := partOf[components.Root(node)]
		nodes[next[part]] = node
		next[part]++
	}
	return slices.Compact(starts)
}

// release gives back scratch space, which would otherwise add to the solver's peak memory.
func release(scratch ...[]int32) {
	for _, slice := range scratch {
		pages.Release(slice)
	}
}
