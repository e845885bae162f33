package kernel

// This file builds the kernel of α under the local bandwidth. It discretises the generator
//
//	Δ + 2(1 − α) ∇ln p · ∇
//
// of a diffusion on the data, whose density is p: the Fokker–Planck operator at α = ½, and the
// Laplace–Beltrami operator at α = 1. One ε for all rows would cut off the tails of a sample, so the
// bandwidth follows the reach r, as in Berry and Harlim, "Variable bandwidth diffusion kernels" (2016).
// With K the local Gaussian without its diagonal, D the dimension, and w a node's row weights,
//
//	p_i  = (the mean of w around i)/r_i^D    the density
//	m_i  = w_i·p_i^(1 − 2α)                  the mass, which samples the stationary density p^(2 − 2α)
//	s_i  = Σ_j K_ij d_ij²/(2D)               the time that diffusion takes for the steps from i
//	W_ij = K_ij·H(m_i, m_j)/√(s_i·s_j)       the flux, scaled so that Σ W_ij d_ij² = 2D Σ m_i
//
// and the rates solve (diag(W1) − W)ψ = rate·diag(m)ψ. H is the harmonic mean, under which a light node
// is left no faster than twice its own pace, however heavy its neighbours are. The kernel is W/c with a
// loop that fills each degree up to m_i. That is a lazy walk, whose spectral gaps are the rates over c.

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mathext"

	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/knn"
)

// A Generator has what new rows and the rates need to know of such a kernel. A rule asks for one by
// Alpha, and building the kernel fills in the rest.
type Generator struct {
	Alpha     float64 `json:"alpha"`
	Dimension float64 `json:"dimension"`
	Speed     float64 `json:"speed"` // c, the number of steps of the walk in a unit of time
	// Scale is the constant in the kernel's entries K_ij·H(m_i, m_j)·Scale²/√(s_i·s_j).
	Scale float64 `json:"scale"`
}

// HasGenerator reports whether the rule is that of α under the local bandwidth.
func (r *Rule) HasGenerator() bool { return r.Generator.Alpha > 0 }

// pace returns Scale/√s, the factor that a point gives to its edges, from its Σ_j K_ij d_ij². It is 0
// for a point without edges.
func (g *Generator) pace(spread float64) float64 {
	if spread == 0 {
		return 0
	}
	return g.Scale / math.Sqrt(spread/(2*g.Dimension))
}

// countedLength returns the squared length that an edge counts as, given the squared reaches of its
// ends: at most two reaches of either. Longer edges lead to outliers, where the sample says nothing of the
// dynamics. At their true length each outlier would be a slow mode, and at α = 1 outweigh the whole table.
func countedLength(dist2, a, b float64) float64 { return min(dist2, 4*min(a, b)) }

func harmonicMean(a, b float64) float64 { return 2 * a * b / (a + b) }

// weighGenerator replaces the squared lengths in the graph by the entries of the generator's kernel.
// It sets Rule.Generator, and Density to the pace of each node.
func (k *Kernel) weighGenerator(ctx context.Context) error {
	g, gen := &k.Graph, &k.Rule.Generator
	gen.Dimension, gen.Scale = k.dimension(), 1
	mass, pace, err := k.massesAndPaces(ctx)
	if err != nil {
		return err
	}
	flux, spread := make([]float64, len(mass)), make([]float64, len(mass))
	err = vec.Each(ctx, k.Threads, len(g.Loop), func(i int) {
		for e := g.Start[i]; e < g.Start[i+1]; e++ {
			j, dist2 := g.Index[e], g.Weight[e]
			g.Weight[e] = k.Rule.weight(dist2, k.Reach2[i], k.Reach2[j]) * harmonicMean(mass[i], mass[j]) * (pace[i] * pace[j])
			flux[i] += g.Weight[e]
			spread[i] += g.Weight[e] * countedLength(dist2, k.Reach2[i], k.Reach2[j])
		}
	})
	if err != nil {
		return err
	}
	fastest := slices.Max(floats.DivTo(make([]float64, len(mass)), flux, mass))
	gen.Speed, gen.Scale = fastest*2*gen.Dimension*vec.Sum(mass)/vec.Sum(spread), 1/math.Sqrt(fastest)
	if !(gen.Speed > 0 && vec.Finite(gen.Speed)) {
		return notice.Refusef(BadWeight, "{alpha} finds no edges of a usable length between the rows; try a larger {radius}, or {scale standard}")
	}
	floats.Scale(gen.Scale, pace)
	k.Density = pace
	return vec.Each(ctx, k.Threads, len(g.Loop), func(i int) {
		floats.Scale(1/fastest, g.Weight[g.Start[i]:g.Start[i+1]])
		g.Loop[i] = max(mass[i]-flux[i]/fastest, 0)
	})
}

// massesAndPaces returns m, with a mean of 1, and 1/√s for each node.
func (k *Kernel) massesAndPaces(ctx context.Context) (mass, pace []float64, err error) {
	g, gen := &k.Graph, &k.Rule.Generator
	logMass, pace := make([]float64, len(g.Loop)), make([]float64, len(g.Loop))
	err = vec.Each(ctx, k.Threads, len(g.Loop), func(i int) {
		total, nearby, spread, longest := 1.0, k.Mass(i), 0.0, 0.0
		for e := g.Start[i]; e < g.Start[i+1]; e++ {
			j, dist2 := g.Index[e], g.Weight[e]
			weight := k.Rule.weight(dist2, k.Reach2[i], k.Reach2[j])
			counted := countedLength(dist2, k.Reach2[i], k.Reach2[j])
			total, nearby = total+weight, nearby+weight*k.Mass(int(j))
			spread, longest = spread+weight*counted, max(longest, counted)
		}
		pace[i], logMass[i] = gen.pace(spread), math.Inf(-1)
		if spread > 0 {
			logDensity := math.Log(nearby/total) - gen.Dimension/2*math.Log(min(k.Reach2[i], longest))
			logMass[i] = math.Log(k.Mass(i)) + (1-2*gen.Alpha)*logDensity
		}
	})
	largest := slices.Max(logMass)
	mass = vec.Map(logMass, func(x float64) float64 { return max(math.Exp(x-largest), negligibleWeight) })
	floats.Scale(1/vec.Mean(mass), mass)
	return mass, pace, err
}

// dimension estimates in how many directions the rows spread, while the graph holds squared lengths.
// In D dimensions, the distances of a point's a-th and b-th neighbours have E ln(d_b/d_a) = (ψ(b) − ψ(a))/D,
// where ψ is the digamma function. Taking a = b/2 keeps near copies from lowering the estimate.
func (k *Kernel) dimension() float64 {
	const sampled = 4096 // nodes, which settle the estimate to well within 1%
	var expected, found float64
	for node, dist2 := range k.sampleLengths(sampled) {
		b, _ := slices.BinarySearch(dist2, k.Reach2[node]*knn.Tie)
		if a := b / 2; a > 0 && dist2[a-1] > 0 {
			expected += mathext.Digamma(float64(b)) - mathext.Digamma(float64(a))
			found += math.Log(dist2[b-1]/dist2[a-1]) / 2
		}
	}
	if found == 0 { // All neighbours tie, which says nothing.
		return 1
	}
	return expected / found
}
