// Package kernel is the stage from a neighbour graph to the symmetric matrix K of a random walk.
//
// [BuildInPlace] weighs each edge of the kNN graph by a [Rule], in which a row's reach is the distance to
// its N-th neighbour, and finds the graph's connected components, here called pieces.
// [Kernel.Bridged] joins those, and [Kernel.NormalizeInPlace] divides out the density, as in Coifman et al.,
// "Geometric diffusions as a tool for harmonic analysis and structure definition of data" (PNAS 102, 2005).
// An [Extension] gives the row of K for a point that was not fitted. docs/method.md has the definitions.
package kernel

import (
	"cmp"
	"context"
	"math"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/diffmap/diffmap/engine/internal/search"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/internal/pages"
	"github.com/diffmap/diffmap/lanczos/laplacian"
)

// BadWeight is the code of a refusal of weights that are negative or too large.
const BadWeight notice.Code = "bad_weight"

// A Kernel is the matrix K between nodes, with what is known of its graph. Its nodes are in an order
// that keeps neighbours close in memory.
type Kernel struct {
	Nodes
	Graph laplacian.Graph // K

	Rule    Rule
	Reach2  []float64 // node → its squared reach; nil for a given graph
	Bridges []Bridge
	Alpha   float64
	Density []float64 // node → the factor that α gives to its edges; nil if α is 0
	// Laziness is the least chance, over all nodes, that the walk stays for one step.
	Laziness float64
	Threads  int

	inverseDegree func() []float64 // made on first use, since a fit takes no step
}

// BuildInPlace returns the kernel of a neighbour graph, whose squared lengths it overwrites with weights.
// pointOfRow has the distinct point of each row, and rowWeights its weight, or is nil.
func BuildInPlace(ctx context.Context, rule Rule, graph search.Graph, pointOfRow []int32, rowWeights []float64, threads int) (*Kernel, error) {
	edges := graph.Edges
	n := len(edges.Order)
	k := &Kernel{
		Nodes: NodesOfRows(nodeOfRow(edges.Order, pointOfRow), n, rowWeights, rule.CopyPower),
		Graph: laplacian.Graph{Start: edges.Start, Index: edges.Index, Weight: edges.Dist2, Loop: make([]float64, n)},
		Rule:  rule, Alpha: rule.Generator.Alpha, Reach2: vec.Pick(graph.Reach2, edges.Order), Threads: threads,
	}
	k.point = edges.Order
	remote := k.remoteTies()
	k.Rule.FarRemoteness = k.farRemoteness()
	weigh := k.weigh
	if rule.HasGenerator() {
		weigh = k.weighGenerator
	}
	if err := weigh(ctx); err != nil {
		return nil, err
	}
	k.removeEdges(remote)
	if err := k.SumDegrees(ctx); err != nil {
		return nil, err
	}
	return k, k.findPieces(func(node int) bool {
		return graph.Tied != nil && graph.Tied[edges.Order[node]] || remote[int32(node)] != nil
	})
}

// weigh replaces the squared lengths in the graph by weights.
func (k *Kernel) weigh(ctx context.Context) error {
	g, reach2 := &k.Graph, k.Reach2
	weighEdges := func(i int, others []int32, values []float64) error {
		for e, j := range others {
			weight := k.Rule.weight(values[e], reach2[i], reach2[j])
			if !vec.NotNegative(weight) {
				return notice.Refusef(BadWeight, "the weight at distance %g is %g; it must be finite and not negative", math.Sqrt(values[e]), weight)
			}
			if k.factor != nil {
				weight *= k.factor[i] * k.factor[j]
			}
			values[e] = weight
		}
		return nil
	}
	return vec.FirstError(ctx, k.Threads, len(g.Loop), func(i int) (loop error) {
		if k.Rule.Steepness == 0 {
			loop = weighEdges(i, []int32{int32(i)}, g.Loop[i:i+1])
		}
		return cmp.Or(loop, weighEdges(i, g.Index[g.Start[i]:g.Start[i+1]], g.Weight[g.Start[i]:]))
	})
}

// SumDegrees completes a kernel whose weights are set, with Degree and Volume. A node with no weight
// at all gets a loop, so that the walk stays there.
func (k *Kernel) SumDegrees(ctx context.Context) error {
	g := &k.Graph
	for i, loop := range g.Loop {
		if loop == 0 && vec.All(g.Weight[g.Start[i]:g.Start[i+1]], func(weight float64) bool { return weight == 0 }) {
			g.Loop[i] = 1
		}
	}
	degree, err := g.Degrees(ctx, k.Threads)
	if err != nil {
		return err
	}
	k.Degree, k.Volume = degree, vec.Sum(degree)
	k.Laziness = 1
	for node := range degree {
		k.Laziness = min(k.Laziness, k.Staying(node))
	}
	k.inverseDegree = sync.OnceValue(func() []float64 {
		return vec.Map(degree, func(d float64) float64 { return 1 / d })
	})
	if math.IsInf(k.Volume, 1) {
		return notice.Refusef(BadWeight, "the weights add up to more than %g; use smaller ones", math.MaxFloat64)
	}
	return nil
}

// NormalizeInPlace turns K into K_ij/(q_i·q_j)^α, where q holds the row sums of K. The kernel of a
// generator has its α already.
func (k *Kernel) NormalizeInPlace(ctx context.Context, alpha float64) error {
	if alpha == 0 || k.Rule.HasGenerator() {
		return nil
	}
	factor := make([]float64, len(k.Degree))
	for i, degree := range k.Degree {
		factor[i] = math.Pow(degree/k.Weight(i), -alpha)
	}
	k.Alpha, k.Density = alpha, factor
	g := &k.Graph
	err := vec.Each(ctx, k.Threads, len(g.Loop), func(i int) {
		g.Loop[i] = g.Loop[i] * factor[i] * factor[i]
		for e := g.Start[i]; e < g.Start[i+1]; e++ {
			// The product of two factors alone may leave float64. This order keeps K symmetric.
			a, b := factor[i], factor[g.Index[e]]
			g.Weight[e] = g.Weight[e] * min(a, b) * max(a, b)
		}
	})
	if err != nil {
		return err
	}
	if err := k.SumDegrees(ctx); err != nil || len(k.Bridges) > 0 {
		return err
	}
	return k.findPieces(k.Stranded) // α changes which edges are lost in rounding.
}

// Bytes returns about how much memory the kernel holds.
func (k *Kernel) Bytes() int64 { return pages.EntryBytes * int64(len(k.Graph.Index)) }

// Edges returns the number of edges between nodes.
func (k *Kernel) Edges() int {
	if k.Rule.Radius > 0 { // The nearest rows that lie beyond it are stored with the weight 0.
		return floats.Count(func(weight float64) bool { return weight > 0 }, k.Graph.Weight) / 2
	}
	return len(k.Graph.Index) / 2
}

// Staying returns the chance that the walk stays on a node for one step.
func (k *Kernel) Staying(node int) float64 { return k.Graph.Loop[node] / k.Degree[node] }

// visit calls edge for each positive entry in the row of a node, its loop first.
func (k *Kernel) visit(node int32, edge func(other int32, weight float64)) {
	g := &k.Graph
	if g.Loop[node] > 0 {
		edge(node, g.Loop[node])
	}
	for e := g.Start[node]; e < g.Start[node+1]; e++ {
		if g.Weight[e] > 0 {
			edge(g.Index[e], g.Weight[e])
		}
	}
}
