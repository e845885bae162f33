package analysis

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/diffmap/diffmap/engine"
	"github.com/diffmap/diffmap/internal/dense"
	"github.com/diffmap/diffmap/lanczos/laplacian"
)

// An Ordering gives each row its pseudotime.
type Ordering struct {
	Time      []float64 // from 0 at the root to 1; NaN where no walk from the root arrives
	Unreached int       // rows whose time is NaN
	Bridged   int       // rows that a walk from the root reaches only over a bridge
}

// Pseudotime returns the diffusion pseudotime of each row: its distance from the root, a row
// counted from 0, in the coordinates ψ·λ/(1 − λ), which sum the walk over all times. It is scaled
// so that the latest row has 1. It follows bridges. If the graph is in pieces without them, only
// the root's piece gets times, from as many components of its own as the map has.
func Pseudotime(ctx context.Context, m *engine.Map, root int) (*Ordering, error) {
	w, piece := m.Walk(), m.Pieces()
	if root < 0 || root >= len(piece) {
		return nil, fmt.Errorf("the root is row %d, but rows count from 0 to %d", root, len(piece)-1)
	}
	start := w.Node[root]
	component, count := w.Kernel.Pieces(w.Degree)
	var nodes []int32 // that the walk reaches
	for node, c := range component {
		if c == component[start] {
			nodes = append(nodes, int32(node))
		}
	}
	spectrum := spectrumOfMap
	if count > 1 {
		spectrum = spectrumOfPiece
	}
	gaps, psi, err := spectrum(ctx, m, nodes)
	if err != nil {
		return nil, err
	}
	times := distancesFrom(int(start), gaps, psi)
	latest := max(floats.Max(times), math.SmallestNonzeroFloat64)
	result := &Ordering{Time: make([]float64, len(piece))}
	for row, node := range w.Node {
		result.Time[row] = times[node] / latest
		if component[node] != component[start] {
			result.Time[row] = math.NaN()
			result.Unreached++
		} else if piece[row] != piece[root] {
			result.Bridged++
		}
	}
	return result, nil
}

// distancesFrom returns each node's distance from start in the coordinates ψ·λ/(1 − λ).
func distancesFrom(start int, gaps []float64, psi dense.Matrix) []float64 {
	weights := make([]float64, len(gaps))
	for k, gap := range gaps {
		weights[k] = (1 - gap) / max(gap, smallestGap)
	}
	distances := make([]float64, psi.Rows)
	for node := range distances {
		floats.Mul(psi.Row(node), weights)
	}
	for node := range distances {
		distances[node] = math.Sqrt(squaredDistance(psi.Row(node), psi.Row(start)))
	}
	return distances
}

// spectrumOfMap returns the gaps of m, and ψ by node.
func spectrumOfMap(ctx context.Context, m *engine.Map, nodes []int32) ([]float64, dense.Matrix, error) {
	gaps, byRow := m.Gaps(), m.Psi()
	psi := dense.New(len(nodes), len(gaps))
	for row, node := range m.Walk().Node {
		copy(psi.Row(int(node)), byRow.RawRowView(row))
	}
	return gaps, psi, ctx.Err()
}

// spectrumOfPiece returns the gaps of the walk on the given nodes, and ψ by node, up to a common
// factor and 0 elsewhere. The map's own components may all lie on other pieces.
func spectrumOfPiece(ctx context.Context, m *engine.Map, nodes []int32) ([]float64, dense.Matrix, error) {
	w := m.Walk()
	_, components := m.Dims()
	psi := dense.New(len(w.Degree), min(components, len(nodes)-1))
	if psi.Columns == 0 {
		return nil, psi, nil
	}
	result, err := laplacian.Smallest(ctx, subgraph(&w.Kernel, nodes), psi.Columns, laplacian.Options{Threads: m.Options().Threads})
	if err != nil {
		return nil, psi, err
	}
	for k, vector := range result.Vectors {
		for i, node := range nodes {
			psi.Row(int(node))[k] = vector[i] / math.Sqrt(w.Degree[node])
		}
	}
	return result.Gaps, psi, nil
}

// subgraph returns the part of g among the given nodes, which are in rising order.
func subgraph(g *laplacian.Graph, nodes []int32) *laplacian.Graph {
	place := slices.Repeat([]int32{-1}, len(g.Loop))
	for i, node := range nodes {
		place[node] = int32(i)
	}
	part := &laplacian.Graph{Start: []int{0}}
	for _, node := range nodes {
		for e := g.Start[node]; e < g.Start[node+1]; e++ {
			if j := place[g.Index[e]]; j >= 0 {
				part.Index, part.Weight = append(part.Index, j), append(part.Weight, g.Weight[e])
			}
		}
		part.Start, part.Loop = append(part.Start, len(part.Index)), append(part.Loop, g.Loop[node])
	}
	return part
}
