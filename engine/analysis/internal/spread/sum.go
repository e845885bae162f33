package spread

// This file sums the diffusion of each class over all steps. Walkers start on the known rows, and at
// each step a share of them, the leak, stops. The time that they spend on a node, over its degree, is
//
//	u = Σ_t ρ^t M^t D⁻¹χ,  with ρ = 1/(1 + leak).
//
// Without a leak this is Poisson learning, which is best with very few known rows, since walkers must
// go far. With a large one it is label spreading, which is best with many, since near rows then know
// better. So the leak grows with the known rows. A few rounds of voting then move the borders between
// classes to where the graph is narrow.

import (
	"context"
	"math"

	"github.com/diffmap/diffmap/engine/internal/kernel"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/internal/dense"
	"github.com/diffmap/diffmap/internal/parallel"
)

const (
	// The leak is the root of the known share of the nodes, once each class has about plenty known
	// rows. With fewer it is smaller in proportion.
	plenty = 60
	// A smaller leak takes more steps. The least one grows with the nodes, up to leastLeakOfLarge, so
	// that a small graph is crossed from end to end and a large one takes time in proportion.
	leastLeakPerNode = 1e-8
	leastLeakOfLarge = 2e-3
	largestLeak      = 0.3

	// tolerance is the error of the sums, relative to their size at a known row.
	tolerance = 1e-4

	// A class's walkers are divided by the mass of its known rows to the power balance. At 1, a class would gain
	// nothing by having more, although that is a sign of its being larger. At 0, one that the user
	// happened to label often would flood the others.
	balance = 0.75

	// In each of voteRounds, a node takes the class that a walk of voteSteps most often ends in.
	voteRounds = 2
	voteSteps  = 4
)

// OverAllSteps returns the poll at each node after the sum over all steps and the votes.
func OverAllSteps(ctx context.Context, k *kernel.Kernel, sources [][]Source) ([]Poll, error) {
	known := pollSources(k, sources)
	polls, err := pollSums(ctx, k, sources, chooseLeak(known, len(sources)))
	if err != nil {
		return nil, err
	}
	forgetFaint(polls, known)
	keepKnown(polls, known)
	if err := fillOutwards(ctx, k, polls, len(sources)); err != nil {
		return nil, err
	}
	voted := polls
	for range voteRounds {
		voted, err = vote(ctx, k, voted, known, len(sources))
		if err != nil {
			return nil, err
		}
	}
	// The votes show only what is contested nearby. Mixing in the sums shows doubt about a whole region.
	for _, node := range reached(polls) {
		voted[node].lead *= math.Sqrt(polls[node].Share())
	}
	return voted, nil
}

func chooseLeak(known []Poll, classes int) float64 {
	nodes, sources := float64(len(known)), float64(len(reached(known)))
	leak := math.Sqrt(sources/nodes) * min((sources/float64(classes)-1)/plenty, 1)
	// Walkers need only cross the nodes of one class. Along a curve, where that is slowest, each step
	// passes at least two, so it takes (nodes/2)² steps.
	perClass := nodes / float64(classes)
	return min(max(leak, 4/(perClass*perClass), min(leastLeakPerNode*nodes, leastLeakOfLarge)), largestLeak)
}

// pollSums polls the sums u, which solve u = ρ·M·u + D⁻¹χ. Chebyshev's iteration reaches them in about
// 1/√leak steps, where adding up the terms would take 1/leak.
func pollSums(ctx context.Context, k *kernel.Kernel, sources [][]Source, leak float64) ([]Poll, error) {
	rho := 1 / (1 + leak)
	steps := int(math.Ceil(math.Acosh(1/tolerance) / math.Acosh(1+leak)))
	earlier, stepped := make([]float64, len(k.Degree)*lanes), make([]float64, len(k.Degree)*lanes)
	massOf := func(row Source) float64 { return row.Share * k.Mass(int(row.Node)) }
	// A unit of mass starts so many walkers, by class.
	perMass := vec.Map(sources, func(known []Source) float64 { return math.Pow(vec.SumOf(known, massOf), -balance) })
	return pollAll(ctx, k, len(sources), func(first int, sums []float64) error {
		addSources := func(dst []float64, factor float64) {
			for lane, known := range sources[first:min(first+lanes, len(sources))] {
				for _, row := range known {
					dst[int(row.Node)*lanes+lane] += factor * perMass[first+lane] * massOf(row) / k.Degree[row.Node]
				}
			}
		}
		now, next := sums, earlier
		clear(next)
		addSources(now, 1)
		omega := 2.0
		for range steps {
			if err := k.Step(ctx, stepped, now, lanes); err != nil {
				return err
			}
			// The next iterate is ω·(ρ·M·u + D⁻¹χ) + (1 − ω)·(the one before u), and takes that one's place.
			omega = 1 / (1 - rho*rho*omega/4)
			err := parallel.For(ctx, k.Threads, len(next), vec.Chunk*lanes, func(_, lo, hi int) {
				dense.Axpy(-omega, next[lo:hi], next[lo:hi])
				dense.Axpy(omega*rho, stepped[lo:hi], next[lo:hi])
			})
			if err != nil {
				return err
			}
			addSources(next, omega)
			now, next = next, now
		}
		copy(sums, now)
		return nil
	})
}

// forgetFaint empties the polls whose lead is so small that it may be the iteration's error.
func forgetFaint(polls, known []Poll) {
	faint := tolerance * vec.Median(vec.Map(reached(known), func(node int32) float64 { return polls[node].lead }))
	for node, p := range polls {
		if p.lead < faint {
			polls[node] = Poll{}
		}
	}
}

// vote polls where short walks end among the classes that nodes have now. A walk that meets a known
// node ends there.
func vote(ctx context.Context, k *kernel.Kernel, polls, known []Poll, classes int) ([]Poll, error) {
	stepped := make([]float64, len(polls)*lanes)
	voted, err := pollAll(ctx, k, classes, func(first int, scores []float64) (err error) {
		mark := func(polls []Poll) {
			for node, p := range polls {
				if own := scores[node*lanes:][:lanes]; p.Reached() {
					clear(own)
					if lane := p.Leader - first; 0 <= lane && lane < lanes {
						own[lane] = 1
					}
				}
			}
		}
		mark(polls)
		for step := 0; step < voteSteps && err == nil; step++ {
			err = k.Step(ctx, stepped, scores, lanes)
			copy(scores, stepped)
			mark(known)
		}
		return err
	})
	if err == nil {
		keepKnown(voted, known)
	}
	return voted, err
}
