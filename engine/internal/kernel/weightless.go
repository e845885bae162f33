package kernel

import (
	"context"
	"slices"

	"github.com/diffmap/diffmap/engine/internal/search"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/lanczos/laplacian"
)

// WholeKernel returns a kernel on the nodes of all rows of a table, where the extended one has only
// the rows that are listed, and the others have the weight 0. Each of those gets the edges of its
// step, made so light that the walk leaves it as from a new row, and never comes back.
func (x *Extension) WholeKernel(ctx context.Context, all *search.Rows, listed []int32, nodes *Nodes) (*Kernel, error) {
	k, count := x.kernel, len(nodes.Degree)
	nodeOf, fitted := make([]int32, len(k.Degree)), make([]bool, count) // nodeOf takes the nodes of k to all nodes.
	for i, row := range listed {
		nodeOf[k.Node[i]], fitted[nodes.Node[row]] = nodes.Node[row], true
	}
	whole := &Kernel{Nodes: *nodes, Rule: k.Rule, Alpha: k.Alpha, Reach2: make([]float64, count), Threads: k.Threads}
	whole.Bridges = vec.Map(k.Bridges, func(b Bridge) Bridge { return Bridge{I: nodeOf[b.I], J: nodeOf[b.J], Weight: b.Weight} })
	loops, entries := make([]float64, count), make([][]entry, count)
	err := x.StepsOfAll(ctx, all, listed, func(point int, step *Step) {
		node, scale := nodes.Node[all.First[point]], 1.0
		if !fitted[node] {
			scale = nodes.Weight(int(node))
		}
		if len(step.Nodes) > 0 { // The first is the node itself, or its nearest.
			loops[node], whole.Reach2[node] = scale*step.Loop, k.Reach2[step.Nodes[0]]
		}
		for e, target := range step.Nodes {
			other, weight := nodeOf[target], scale*step.Weights[e]
			switch {
			case other == node:
				loops[node] = weight
			case fitted[node]:
				entries[node] = append(entries[node], entry{node, other, weight})
			default:
				entries[node] = append(entries[node], entry{node, other, weight}, entry{other, node, weight})
			}
		}
	})
	if err != nil {
		return nil, err
	}
	whole.Graph = withEntries(laplacian.Graph{Start: make([]int, count+1), Loop: loops}, slices.Concat(entries...))
	return whole, whole.SumDegrees(ctx)
}
