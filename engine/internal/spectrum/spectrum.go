// Package spectrum is the stage from a kernel to its leading eigenpairs, and from those to coordinates.
//
// Package laplacian finds the eigenvectors v of S = D^−½ K D^−½. Here they become the right
// eigenvectors ψ = v/√π of the walk M = D⁻¹K, are cut to the number asked for, and get their signs.
package spectrum

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/diffmap/diffmap/engine/internal/budget"
	"github.com/diffmap/diffmap/engine/internal/cutoff"
	"github.com/diffmap/diffmap/engine/internal/kernel"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/internal/parallel"
	"github.com/diffmap/diffmap/lanczos/laplacian"
)

// FewerComponents is the remedy for a solve that is too large.
var FewerComponents = notice.Phrasef("ask for fewer {components} or {neighbors}, or use fewer rows")

// A Spectrum holds the leading eigenpairs of a walk, without the trivial one.
type Spectrum struct {
	Nodes     *kernel.Nodes
	Psi       [][]float64 // by component and node, with Σ π ψ² = 1
	Gaps      []float64   // 1 − λ, rising
	Residuals []float64   // ‖Sv − λv‖
	NextGap   float64     // of the first component left out; NaN if there is none
	Contrasts [2]int      // the range of components that only tell copies apart
	Products  int         // of the kernel with a vector
	Threads   int
}

// Options say how to solve.
type Options struct {
	Budget budget.Budget // before the kernel
	// FewDimensions says that the graph comes from at most three columns, so that the solver needs less room.
	FewDimensions bool
	Method        laplacian.Method
	Progress      func(done, total int64)
}

// Solve returns so many leading eigenpairs of a kernel, or all that its nodes have.
func Solve(ctx context.Context, k *kernel.Kernel, components int, opt Options) (*Spectrum, error) {
	mapped := k.MappedNodes()
	// The solver cannot see dimensions, and so reckons with the largest hierarchy.
	nodes, entries := len(mapped), len(k.Graph.Index)
	unneeded := Bytes(nodes, entries, 1, false) - Bytes(nodes, entries, 1, opt.FewDimensions)
	b := opt.Budget.Holding(k.Bytes())
	result, err := laplacian.Smallest(ctx, k.Subgraph(mapped), min(components, nodes-1), laplacian.Options{
		Threads: k.Threads, Piece: k.Connected(mapped), Method: opt.Method, Progress: opt.Progress,
		MaxBytes: max(min(b.Spare(), math.MaxInt64/2)+unneeded, 1),
	})
	if large, ok := errors.AsType[*laplacian.MemoryError](err); ok {
		return nil, b.Refuse(large.Bytes-unneeded, FewerComponents)
	}
	if err != nil {
		return nil, err
	}
	if nodes < len(k.Degree) {
		for c, vector := range result.Vectors { // They are eigenvectors of the whole kernel too, with 0 on the stranded nodes.
			result.Vectors[c] = make([]float64, len(k.Degree))
			for at, node := range mapped {
				result.Vectors[c][node] = vector[at]
			}
		}
	}
	s := &Spectrum{
		Nodes: &k.Nodes, Psi: result.Vectors, Gaps: result.Gaps, Residuals: result.Residuals,
		NextGap: result.NextGap, Products: result.Products, Threads: k.Threads,
	}
	return s, vec.Each(ctx, k.Threads, len(k.Degree), func(i int) {
		factor := math.Sqrt(k.Volume) / math.Sqrt(k.Degree[i]) // 1/√π
		for _, vector := range s.Psi {
			vector[i] *= factor
		}
	})
}

// Bytes estimates what Solve needs beside the kernel.
func Bytes(nodes, entries, components int, fewDimensions bool) int64 {
	if fewDimensions {
		// There, rows longer than this only make the groups of the solver's multigrid larger.
		const entriesPerNode = 10
		entries = min(entries, entriesPerNode*nodes)
	}
	return laplacian.Bytes(nodes, entries, components)
}

// Eigenvalues returns λ for each component, falling.
func (s *Spectrum) Eigenvalues() []float64 {
	return vec.Map(s.Gaps, func(gap float64) float64 { return 1 - gap })
}

// Gains returns λ^power for each component. It is NaN for a fractional power of a negative λ.
func (s *Spectrum) Gains(power float64) []float64 {
	return vec.Map(s.Gaps, func(gap float64) float64 {
		switch {
		case gap < 0.5 && power != 1:
			return math.Exp(power * math.Log1p(-gap)) // This keeps the digits of a tiny gap.
		case math.Abs(1-gap) < cutoff.Eigenvalue:
			return math.Pow(0, power)
		}
		return math.Pow(1-gap, power)
	})
}

// Leading returns the first so many components, or all if there are fewer.
func (s *Spectrum) Leading(components int) *Spectrum {
	if components >= len(s.Gaps) {
		return s
	}
	cut := *s
	cut.Psi = slices.Clone(s.Psi[:components]) // A clone lets the other vectors go.
	cut.Gaps, cut.Residuals, cut.NextGap = s.Gaps[:components], s.Residuals[:components], s.Gaps[components]
	cut.Contrasts = [2]int{min(s.Contrasts[0], components), min(s.Contrasts[1], components)}
	return &cut
}

// Accurate returns the components with λ_k^time > accuracy·λ_1^time, and at least the first.
func (s *Spectrum) Accurate(accuracy, time float64) *Spectrum {
	values := s.Eigenvalues()
	// The ratio is taken first, since λ^time itself may underflow.
	small := func(value float64) bool { return !(value > 0 && math.Pow(value/values[0], time) > accuracy) }
	if first := slices.IndexFunc(values, small); accuracy > 0 && first >= 0 {
		return s.Leading(max(first, 1))
	}
	return s
}

// OrientInPlace fixes the sign of each component, as the last step of making a spectrum. A
// coordinate rises with guide, which has a number or NaN for each row. Without a guide, or a trend
// in it, the entry of largest magnitude is positive.
func (s *Spectrum) OrientInPlace(ctx context.Context, c Convention, guide []float64) error {
	gains := s.Gains(c.Power)
	return parallel.For(ctx, s.Threads, len(s.Psi), 1, func(_, k, _ int) {
		psi := s.Psi[k]
		value := func(node int32) float64 { return psi[node] * s.factor(c, int(node)) }
		sign := s.leadingEntry(value)
		if guide != nil {
			if trend := s.trend(value, guide) * gains[k]; math.Abs(trend) > 0 {
				sign = trend
			}
		}
		if sign < 0 {
			floats.Scale(-1, psi)
		}
	})
}

// leadingEntry returns the value of largest magnitude. Of nodes that nearly tie, that of lowest rank decides.
// Rows of weight 0 have no say.
func (s *Spectrum) leadingEntry(value func(node int32) float64) (leading float64) {
	nodes, largest, rank := int32(len(s.Nodes.Degree)), 0.0, math.MaxInt
	for node := range nodes {
		if size := math.Abs(value(node)); size > largest && !s.Nodes.Weightless(int(node)) {
			largest = size
		}
	}
	for node := range nodes {
		if math.Abs(value(node)) >= largest*cutoff.Leading && s.Nodes.Rank(int(node)) < rank && !s.Nodes.Weightless(int(node)) {
			leading, rank = value(node), s.Nodes.Rank(int(node))
		}
	}
	return leading
}

// trend returns the correlation of value and guide, over the rows where guide has a number.
func (s *Spectrum) trend(value func(node int32) float64, guide []float64) float64 {
	rows := vec.Where[int32](len(guide), func(row int) bool { return !math.IsNaN(guide[row]) })
	return stat.Correlation(vec.Map(vec.Pick(s.Nodes.Node, rows), value), vec.Pick(guide, rows), vec.Pick(s.Nodes.RowWeights, rows))
}
