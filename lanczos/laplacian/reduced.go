package laplacian

// This file is multigrid for a graph with many low-degree nodes, in pendant trees and chains.
//
// Aggregation does badly on those. A hub takes in all its neighbours, although each may lead to a large
// branch, whose slow mode the coarse graph then cannot describe. But such nodes are eliminated exactly at
// next to no cost, and that leaves only the core to multigrid.

import (
	"slices"

	"github.com/diffmap/diffmap/internal/simd"
	"github.com/diffmap/diffmap/lanczos/internal/cholesky"
	"github.com/diffmap/diffmap/lanczos/internal/krylov"
	"github.com/diffmap/diffmap/lanczos/internal/multigrid"
)

// multigridOnCore runs LOBPCG from a random start. The core's eigenvectors would be poor guesses, as the
// slowest modes often live outside it.
func (s *solver) multigridOnCore(count int) (*krylov.Pairs, error) {
	reduction, err := cholesky.Reduce(s.ctx, s.opt.Threads, s.edges, s.degree, s.lowDegree)
	if err != nil {
		return nil, err
	}
	core := s.space.Coarse(reduction.CoreMass)
	levels, err := multigrid.New(s.ctx, s.opt.Threads, core, reduction.Core)
	if err != nil {
		return nil, err
	}
	defer func() { s.products += levels.Cycles }()
	inverse := func(panels []krylov.Panel) { solveReduced(reduction, core, levels, panels) }
	preconditioner := &krylov.Preconditioner{Scale: s.degree, Apply: inverse, Quality: multigrid.Quality}
	return s.lobpcg(preconditioner, s.space.FillRandom(nil, krylov.BlockPanels(s.pieces(), count)), count)
}

// solveReduced multiplies panels by roughly L⁻¹: exactly on the low-degree nodes, and by a multigrid cycle on the core.
func solveReduced(reduction *cholesky.Reduction, core *krylov.Space, levels *multigrid.Level, panels []krylov.Panel) {
	onCore := core.TakeMany(len(panels))
	for j, panel := range panels {
		reduction.Eliminated.Forward(panel)
		core.Each(func(strip *krylov.Strip) {
			rows := strip.Of(onCore[j])
			for i, node := range reduction.CoreNode[strip.Lo:strip.Hi] {
				copy(rows[i*width:][:width], panel[int(node)*width:])
			}
			simd.Blend(rows, 0, rows, 1, levels.Jacobi[strip.Lo:], rows)
		})
	}
	levels.Solve(onCore)
	for j, panel := range panels {
		core.Each(func(strip *krylov.Strip) {
			rows := strip.Of(onCore[j])
			for i, node := range reduction.CoreNode[strip.Lo:strip.Hi] {
				copy(panel[int(node)*width:][:width], rows[i*width:])
			}
		})
		reduction.Eliminated.Backward(panel)
	}
	core.Release(onCore...)
}

// eachBranch calls visit for each node of a pendant tree that has others beyond it, with the weight of
// its edge towards the core, and the volume of all that hangs from that edge.
func (s *solver) eachBranch(visit func(node int32, weight, volume float64)) {
	if len(s.lowDegree) == 0 {
		return
	}
	beyond := make([]float64, s.nodes()) // the volume that hangs from a node
	done := make([]bool, s.nodes())
	for _, node := range s.lowDegree {
		neighbors, weights := s.edges.Row(int(node))
		inward := slices.IndexFunc(neighbors, func(j int32) bool { return !done[j] })
		if inward >= 0 && slices.ContainsFunc(neighbors[inward+1:], func(j int32) bool { return !done[j] }) {
			return // the chains begin
		}
		done[node] = true
		if inward < 0 { // the last node of a tree
			continue
		}
		volume := s.degree[node] + beyond[node]
		beyond[neighbors[inward]] += volume
		if beyond[node] > 0 {
			visit(node, weights[inward], volume)
		}
	}
}
