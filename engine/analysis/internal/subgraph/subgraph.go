// Package subgraph takes parts of a weighted graph, and sums its edges by the groups that they lead to.
package subgraph

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/internal/dense"
	"github.com/diffmap/diffmap/lanczos/laplacian"
)

// Edges returns the other ends of a node's edges, and their weights.
func Edges(g *laplacian.Graph, node int32) ([]int32, []float64) {
	lo, hi := g.Start[node], g.Start[node+1]
	return g.Index[lo:hi], g.Weight[lo:hi]
}

// Split returns the graph within each group. group gives the group of each node, and members the
// nodes of each group in rising order, which is their order in its graph. An edge that leaves a group
// becomes part of a loop, so that degrees stay as they are.
func Split(g *laplacian.Graph, group []int32, members [][]int32) []*laplacian.Graph {
	place := make([]int32, len(group))
	for _, nodes := range members {
		for i, node := range nodes {
			place[node] = int32(i)
		}
	}
	parts := make([]*laplacian.Graph, len(members))
	for p, nodes := range members {
		entries := vec.SumOf(nodes, func(node int32) int { return g.Start[node+1] - g.Start[node] })
		part := &laplacian.Graph{Start: []int{0}, Index: make([]int32, 0, entries), Weight: make([]float64, 0, entries)}
		for _, node := range nodes {
			loop := g.Loop[node]
			others, weights := Edges(g, node)
			for e, other := range others {
				if group[other] != group[node] {
					loop += weights[e]
					continue
				}
				part.Index = append(part.Index, place[other])
				part.Weight = append(part.Weight, weights[e])
			}
			part.Start = append(part.Start, len(part.Index))
			part.Loop = append(part.Loop, loop)
		}
		parts[p] = part
	}
	return parts
}

// Modes returns the count smallest gaps 1 − λ of the walk on g, or all that it has. The rows of psi
// hold their eigenvectors ψ at each node, up to a common factor.
func Modes(ctx context.Context, g *laplacian.Graph, count, threads int) (gaps []float64, psi dense.Matrix, err error) {
	psi = dense.New(len(g.Loop), min(count, len(g.Loop)-1))
	if psi.Columns == 0 {
		return nil, psi, ctx.Err()
	}
	degree, err := g.Degrees(ctx, threads)
	if err != nil {
		return nil, psi, err
	}
	result, err := laplacian.Smallest(ctx, g, psi.Columns, laplacian.Options{Threads: threads})
	if err != nil {
		return nil, psi, err
	}
	for k, vector := range result.Vectors {
		for node, value := range vector {
			psi.Row(node)[k] = value / math.Sqrt(degree[node])
		}
	}
	return result.Gaps, psi, nil
}

// A Tally sums weights by group. Clearing it costs as much as the groups that it has met, however
// many there are in all.
type Tally struct {
	Groups []int32   // those with a weight, in the order of their first
	Weight []float64 // by group
}

// NewTally returns an empty tally for so many groups.
func NewTally(groups int) *Tally { return &Tally{Weight: make([]float64, groups)} }

// Add adds a weight to a group, if it is positive.
func (t *Tally) Add(group int32, weight float64) {
	if weight <= 0 {
		return
	}
	if t.Weight[group] == 0 {
		t.Groups = append(t.Groups, group)
	}
	t.Weight[group] += weight
}

// AddEdges adds each edge of a node to the group of its other end.
func (t *Tally) AddEdges(g *laplacian.Graph, node int32, group []int32) {
	others, weights := Edges(g, node)
	for e, other := range others {
		t.Add(group[other], weights[e])
	}
}

// Heaviest returns the group with the largest weight, and of equal ones the first that was met.
// The tally must not be empty.
func (t *Tally) Heaviest() int32 {
	return slices.MaxFunc(t.Groups, func(a, b int32) int { return cmp.Compare(t.Weight[a], t.Weight[b]) })
}

// Clear empties the tally.
func (t *Tally) Clear() {
	for _, group := range t.Groups {
		t.Weight[group] = 0
	}
	t.Groups = t.Groups[:0]
}
