package laplacian

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/diffmap/diffmap/internal/parallel"
)

// A Graph is a symmetric matrix K of non-negative weights. Row i has Weight[e] in column Index[e],
// for e from Start[i] up to Start[i+1], and Loop[i] on the diagonal. Products are fastest when
// neighbours have nearby numbers.
type Graph struct {
	Start  []int
	Index  []int32
	Weight []float64
	Loop   []float64 // nil means zeros
}

func (g *Graph) nodes() int { return len(g.Start) - 1 }

func (g *Graph) row(i int) ([]int32, []float64) {
	lo, hi := g.Start[i], g.Start[i+1]
	return g.Index[lo:hi], g.Weight[lo:hi]
}

func (g *Graph) loop(i int) float64 {
	if g.Loop == nil {
		return 0
	}
	return g.Loop[i]
}

// visit appends the neighbours of a node that a search has not seen to its queue.
func (g *Graph) visit(node int32, seen []bool, queue []int32) []int32 {
	index, _ := g.row(int(node))
	for _, j := range index {
		if !seen[j] {
			seen[j], queue = true, append(queue, j)
		}
	}
	return queue
}

// rowsPerChunk is the share of a graph that a worker takes at once.
const rowsPerChunk = 1024

// Degrees returns the row sums of K, or an error if the graph is malformed or a sum is zero.
func (g *Graph) Degrees(ctx context.Context, threads int) ([]float64, error) {
	n := g.nodes()
	if n < 1 || g.Start[0] != 0 || !slices.IsSorted(g.Start) || g.Start[n] != len(g.Index) ||
		len(g.Weight) != len(g.Index) || g.Loop != nil && len(g.Loop) != n {
		return nil, errors.New("laplacian: Start must rise from 0 to the length of Index and Weight, and Loop needs one entry for each node")
	}
	degree := make([]float64, n)
	audits, err := parallel.Map(ctx, threads, n, rowsPerChunk, func(_, lo, hi int) (a audit) {
		for i := lo; i < hi && a.fault == nil; i++ {
			degree[i] = a.row(g, i)
		}
		return a
	})
	var flow, traffic float64
	for _, a := range audits {
		err, flow, traffic = cmp.Or(err, a.fault), flow+a.flow, traffic+a.traffic
	}
	if err != nil {
		return nil, err
	}
	if math.Abs(flow) > 1e-9*traffic {
		return nil, errors.New("laplacian: the graph is not symmetric; store each edge in both its rows, with the same weight")
	}
	return degree, nil
}

// An audit checks rows. Symmetry makes flow, Σ K_ij·(j − i), vanish beside traffic, Σ K_ij·|j − i|.
// That catches nearly every lopsided graph for next to nothing; residuals catch the rest.
type audit struct {
	flow, traffic float64
	fault         error
}

// row returns the degree of node i.
func (a *audit) row(g *Graph, i int) float64 {
	index, weight := g.row(i)
	var sum, flow, traffic float64
	for e, w := range weight {
		j := int(index[e])
		if uint(j) >= uint(g.nodes()) || j == i || !(w >= 0) {
			a.fault = fmt.Errorf("laplacian: node %d has an edge of weight %g to node %d; edges must lead to other nodes below %d, and weigh 0 or more", i, w, j, g.nodes())
			return 0
		}
		moment := w * float64(j-i)
		sum, flow, traffic = sum+w, flow+moment, traffic+math.Abs(moment)
	}
	if sum += g.loop(i); !(g.loop(i) >= 0 && sum >= 0x1p-1022 && sum <= math.MaxFloat64) {
		a.fault = fmt.Errorf("laplacian: node %d has degree %g and loop %g; give it a positive, finite degree and no negative loop", i, sum, g.loop(i))
	}
	a.flow, a.traffic = a.flow+flow, a.traffic+traffic
	return sum
}

// Pieces returns the connected piece of each node, given the result of Degrees. An edge below
// 2^−53 of both its ends' degrees joins nothing. Pieces are numbered by falling sum of degrees,
// and then by their first nodes.
func (g *Graph) Pieces(degree []float64) (piece []int32, count int) {
	piece = g.roots(degree)
	var volumes []float64
	for i, parent := range piece { // a parent comes before its child, and so has its number already
		if int(parent) == i {
			piece[i], volumes = int32(len(volumes)), append(volumes, 0)
		} else {
			piece[i] = piece[parent]
		}
		volumes[piece[i]] += degree[i]
	}
	order, rank := sortedIndices(len(volumes), func(p int) float64 { return -volumes[p] }), make([]int32, len(volumes))
	for position, p := range order {
		rank[p] = int32(position)
	}
	for i, p := range piece {
		piece[i] = rank[p]
	}
	return piece, len(volumes)
}

// roots returns a union–find forest of the pieces, in which no node comes before its parent.
func (g *Graph) roots(degree []float64) []int32 {
	parent := make([]int32, g.nodes())
	for i := range parent {
		parent[i] = int32(i)
	}
	find := func(i int32) int32 {
		for parent[i] != i {
			parent[i] = parent[parent[i]]
			i = parent[i]
		}
		return i
	}
	for i := range parent {
		root := find(int32(i))
		index, weight := g.row(i)
		for e, j := range index {
			if parent[j] == root || weight[e]*0x1p53 < min(degree[i], degree[j]) {
				continue
			}
			other := find(j)
			parent[max(root, other)] = min(root, other)
			root = min(root, other)
			parent[j] = root
		}
	}
	return parent
}

// sortedIndices returns 0 … n − 1 by ascending key, with ties in their own order.
func sortedIndices(n int, key func(int) float64) []int {
	order := make([]int, n)
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(key(a), key(b)) })
	return order
}
