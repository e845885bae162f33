package kernel

// This file places points that were not fitted, by Nyström's extension: a new point gets a row of K
// by the rule of the fit, and one step of the walk from it averages any function of the nodes.

import (
	"context"
	"math"
	"slices"
	"sync"

	"github.com/diffmap/diffmap/engine/internal/cutoff"
	"github.com/diffmap/diffmap/engine/internal/search"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/knn"
	"github.com/diffmap/diffmap/knn/points"
	"github.com/diffmap/diffmap/lanczos/laplacian"
)

const (
	// weakExponent is the d²/ε beyond which a Gaussian edge says nothing of a row's place: four standard deviations.
	weakExponent = 8
	// A new row counts as the copy of a fitted one if their distance is at most copyShare of that row's
	// bandwidth. Coordinates change about as little over that distance, and far more if an edge is lost.
	copyShare = 1e-4
)

// An Extension steps from new points onto the nodes of a kernel. It is safe for concurrent use.
type Extension struct {
	kernel  *Kernel
	rows    *search.Rows
	index   *knn.Index
	targets []target  // by distinct point
	reach2  []float64 // likewise
}

// A target is what an edge needs to know of the distinct point that it ends on.
type target struct {
	node     int32
	stranded bool
	reach2   float64
	copies   float64 // their weight, c^p
	density  float64 // the factor of α
}

// NewExtension returns the extension of a kernel over the given rows. If those have no search index
// yet, it builds one with opt.
func NewExtension(ctx context.Context, k *Kernel, rows *search.Rows, opt knn.Options) (*Extension, error) {
	index, err := rows.Index(ctx, opt)
	if err != nil {
		return nil, err
	}
	targets, reach2 := make([]target, len(rows.First)), make([]float64, len(rows.First))
	for point, row := range rows.First {
		node := k.Node[row]
		reach2[point] = k.Reach2[node]
		targets[point] = target{node: node, stranded: k.Stranded(int(node)), reach2: k.Reach2[node], copies: k.Weight(int(node)), density: 1}
		if k.Density != nil {
			targets[point].density = k.Density[node]
		}
	}
	return &Extension{kernel: k, rows: rows, index: index, targets: targets, reach2: reach2}, nil
}

// A Step is the row of K for one new point.
type Step struct {
	Nodes   []int32   // empty if the point is equally far from much of the table
	Weights []float64 // of the edges to Nodes
	Total   float64   // their sum
	Loop    float64   // the weight of the step from the point onto itself
	Degree  float64   // the row sum of K that a fitted row would have in this place
	// Far marks a point outside the data: its nearest fitted row is too remote (see far.go), or
	// all its edges are weak.
	Far bool
}

// steps lends each goroutine a Step whose slices have grown already.
var steps = sync.Pool{New: func() any { return new(Step) }}

// Steps calls take with the step from each point. Calls come from many goroutines, and a step is
// valid only during its call.
func (x *Extension) Steps(ctx context.Context, p *points.Points, take func(point int, step *Step)) error {
	k := x.kernel
	q := k.Rule.Query(k.Counted())
	q.SkipHugeTies = true
	return x.index.JoinEach(ctx, p, q, x.reach2, x.rows.Counts(k.Rule.Separate()), func(point int, edges []knn.Neighbor, reach2 float64) {
		step, _ := steps.Get().(*Step)
		defer steps.Put(step)
		x.weigh(step, edges, reach2)
		take(point, step)
	})
}

// StepsOfAll is Steps for the distinct points of a table, of which the kernel has the given sample of
// rows. Those are their own nearest rows, and need no search.
func (x *Extension) StepsOfAll(ctx context.Context, all *search.Rows, sample []int32, take func(point int, step *Step)) error {
	var step Step
	fitted := make([]bool, len(all.First))
	for own, row := range x.rows.First {
		point := all.Point[sample[row]]
		fitted[point] = true
		x.weigh(&step, []knn.Neighbor{{Row: int32(own)}}, 0)
		take(int(point), &step)
	}
	others := vec.Where[int32](len(fitted), func(point int) bool { return !fitted[point] })
	return x.Steps(ctx, all.Distinct.Select(others), func(other int, step *Step) { take(int(others[other]), step) })
}

// weigh fills in a step from a point's edges to distinct points, nearest first, and its squared reach.
func (x *Extension) weigh(step *Step, edges []knn.Neighbor, reach2 float64) {
	k, rule := x.kernel, &x.kernel.Rule
	*step = Step{Nodes: step.Nodes[:0], Weights: step.Weights[:0], Degree: 1, Far: true}
	if len(edges) == 0 {
		return
	}
	nearest := x.targets[edges[0].Row]
	if x.isCopy(edges[0].Dist2, nearest) {
		// A copy takes the fitted row's own edges and bridges. A new search could lose some to rounding.
		k.visit(nearest.node, step.add)
		step.Degree, step.Far = k.Degree[nearest.node]/nearest.copies, false
		return
	}
	nodes, weights := slices.Grow(step.Nodes, len(edges))[:len(edges)], slices.Grow(step.Weights, len(edges))[:len(edges)]
	x.setWeights(weights, edges, reach2)
	var mass, total, strongest float64 // The mass is the total before α.
	var plain, spread float64          // Σ K and Σ K·d², before copies and α
	kept := 0
	for i, weight := range weights {
		t := &x.targets[edges[i].Row]
		if !(weight > cutoff.Underflow) || t.stranded {
			continue
		}
		if weight > strongest {
			strongest = weight
		}
		plain += weight
		if rule.HasGenerator() {
			spread += weight * countedLength(edges[i].Dist2, reach2, t.reach2)
		}
		weight *= t.copies
		mass += weight
		weight *= t.density
		total += weight
		nodes[kept], weights[kept] = t.node, weight
		kept++
	}
	step.Nodes, step.Weights, step.Total = nodes[:kept], weights[:kept], total
	if total == 0 { // The step to the nearest row is the limit of a Gaussian whose weights all vanish.
		mass += nearest.copies
		step.add(nearest.node, nearest.copies*nearest.density)
	}
	weak := strongest == 0 || rule.Kind == Gaussian && strongest < math.Exp(-weakExponent)
	step.Far = weak || edges[0].Dist2 > rule.FarRemoteness*rule.FarRemoteness*nearest.reach2*knn.Tie || nearest.stranded
	step.Degree = step.Total * math.Pow(mass, -k.Alpha)
	switch {
	case total == 0:
	case rule.HasGenerator():
		x.weighGenerator(step, spread)
	case rule.OwnLoop:
		// The loop is that of a row as heavy as its neighbours. It fades as the point nears a fitted row,
		// whose edge then plays that part, so that the coordinates do not jump there.
		step.Loop = total / plain * (1 - math.Pow(strongest, float64(rule.Neighbors)))
		step.Degree += step.Loop
	}
}

// weighGenerator finishes a step under a generator, given the point's Σ_j K_j d_j². The point gets the mean
// mass of its neighbours.
func (x *Extension) weighGenerator(step *Step, spread float64) {
	k := x.kernel
	var mass, degree float64
	for e, node := range step.Nodes {
		step.Weights[e] /= k.Weight(int(node)) // Here copies count through the mass.
		mass += k.Degree[node] / float64(len(step.Nodes))
		degree += k.Degree[node] / k.Weight(int(node)) / float64(len(step.Nodes))
	}
	pace := k.Rule.Generator.pace(spread)
	for e, node := range step.Nodes {
		step.Weights[e] *= pace * harmonicMean(mass, k.Degree[node])
	}
	step.Total = vec.Sum(step.Weights)
	step.Loop, step.Degree = max(mass-step.Total, 0), degree
}

// setWeights applies the rule to edges of which none has the length 0. For the usual rule it takes
// short loops without calls, in which the CPU works on many edges at once.
func (x *Extension) setWeights(weights []float64, edges []knn.Neighbor, reach2 float64) {
	rule := &x.kernel.Rule
	if rule.Kind != Gaussian || rule.Radius > 0 {
		for i, edge := range edges {
			weights[i] = rule.weight(edge.Dist2, reach2, x.targets[edge.Row].reach2)
		}
		return
	}
	for i, edge := range edges {
		weights[i] = rule.exponent(edge.Dist2, reach2, x.targets[edge.Row].reach2)
	}
	decayAll(weights)
}

func (s *Step) add(node int32, weight float64) {
	s.Nodes, s.Weights = append(s.Nodes, node), append(s.Weights, weight)
	s.Total += weight
}

// isCopy reports whether a point at a squared distance from a fitted one equals it but for rounding.
func (x *Extension) isCopy(dist2 float64, t target) bool {
	rule := &x.kernel.Rule
	width2 := math.Inf(1) // of the fitted row's neighbourhood
	for _, bound := range [...]float64{t.reach2, rule.Epsilon, rule.Radius * rule.Radius} {
		if bound > 0 {
			width2 = min(width2, bound)
		}
	}
	return dist2 == 0 || dist2 <= copyShare*copyShare*width2 && width2 < math.Inf(1)
}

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
