package spectrum

// This file extends eigenvectors to points that were not fitted, by Nyström's formula
// ψ(x) = Σ_j M(x, j) ψ(j)/λ, where M(x, ·) is the step of the walk from the new point. If that step
// has a loop, ψ(x) stands on both sides, and the formula is solved for it.

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/engine/internal/kernel"
	"github.com/diffmap/diffmap/engine/internal/search"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/internal/pages"
	"github.com/diffmap/diffmap/internal/simd"
	"github.com/diffmap/diffmap/knn/points"
)

// A Placer gives new points their coordinates. It is safe for concurrent use.
type Placer struct {
	extension *kernel.Extension
	spectrum  *Spectrum
	// blocks holds ψ as the SIMD kernel reads it: simd.Lanes components at a time, node after node.
	blocks [][]float64
}

// NewPlacer returns the placer for a spectrum on the nodes that an extension steps onto.
func NewPlacer(s *Spectrum, x *kernel.Extension) *Placer {
	p := &Placer{extension: x, spectrum: s}
	for vectors := range slices.Chunk(s.Psi, simd.Lanes) {
		block := make([]float64, len(vectors[0])*simd.Lanes)
		for lane, psi := range vectors {
			for node, value := range psi {
				block[node*simd.Lanes+lane] = value
			}
		}
		p.blocks = append(p.blocks, block)
	}
	return p
}

// Place returns the coordinates of new points, and which of them are far from the fitted rows.
func (p *Placer) Place(ctx context.Context, c Convention, queries *points.Points) (*mat.Dense, []bool, error) {
	gains, offset := p.gains(c.Power), c.Offset()
	coordinates, far := mat.NewDense(queries.Len(), offset+len(gains), nil), make([]bool, queries.Len())
	return coordinates, far, p.extension.Steps(ctx, queries, func(point int, step *kernel.Step) {
		row, factor := coordinates.RawRowView(point), c.factor(step.Degree, p.spectrum.Nodes.Volume)
		floats.AddConst(factor, row[:offset])
		for k, mean := range p.average(step) {
			row[offset+k] = mean * gains[k] * factor
		}
		far[point] = step.Far
	})
}

// Extend returns the spectrum on all rows, of which the placer has the given sample. A row lies in
// the piece of its strongest edge.
func (p *Placer) Extend(ctx context.Context, all *search.Rows, sampleRows []int32) (*Spectrum, error) {
	sample, count := p.spectrum, len(all.First)
	nodes := new(kernel.NodesOfRows(all.Point, count, all.Weights, sample.Nodes.CopyPower))
	nodes.Degree, nodes.Piece = make([]float64, count), make([]int32, count)
	extended := *sample
	extended.Nodes = nodes
	extended.Psi = slices.Collect(slices.Chunk(pages.Make[float64](len(sample.Psi)*count), count))
	gains, stranded := p.gains(0), int32(sample.Nodes.MappedPieces)
	inPieces := sample.Nodes.PieceCount() > 1
	err := p.extension.StepsOfAll(ctx, all, sampleRows, func(point int, step *kernel.Step) {
		for k, mean := range p.average(step) {
			extended.Psi[k][point] = mean * gains[k]
		}
		nodes.Degree[point] = step.Degree * nodes.Weight(point)
		nodes.Piece[point] = stranded
		if len(step.Nodes) > 0 {
			nodes.Piece[point] = 0
			if inPieces {
				nodes.Piece[point] = min(sample.Nodes.Piece[step.Nodes[floats.MaxIdx(step.Weights)]], stranded)
			}
		}
	})
	if err != nil {
		return nil, err
	}
	nodes.Volume = vec.Sum(nodes.Degree)
	nodes.NumberPieces(func(node int) bool { return nodes.Piece[node] == stranded })
	return &extended, nil
}

// Restricted returns the spectrum on the nodes of a sample of its rows. It keeps its own volume, so
// that new points get coordinates on its scale.
func (s *Spectrum) Restricted(sample *kernel.Nodes, rows []int32) *Spectrum {
	restricted := *s
	restricted.Nodes = new(*sample)
	restricted.Nodes.Volume = s.Nodes.Volume
	restricted.Psi = make([][]float64, len(s.Psi))
	for k, psi := range s.Psi {
		restricted.Psi[k] = make([]float64, len(sample.Degree))
		for i, row := range rows {
			restricted.Psi[k][sample.Node[i]] = psi[s.Nodes.Node[row]]
		}
	}
	return &restricted
}

// gains returns λ^power/λ for each component.
func (p *Placer) gains(power float64) []float64 {
	gains := p.spectrum.Gains(power - 1)
	for k, gain := range gains {
		if math.IsInf(gain, 0) {
			gains[k] = 0 // An eigenvector with λ = 0 has no extension.
		}
	}
	return gains
}

// average returns λψ(x) for each component: the mean of ψ over a step, its loop included. Without
// any edge that is 0, the mean over the map.
func (p *Placer) average(step *kernel.Step) []float64 {
	sums := make([]float64, len(p.blocks)*simd.Lanes)
	if len(step.Nodes) > 0 {
		simd.SparseProduct([]int{0, len(step.Nodes)}, step.Nodes, step.Weights, len(p.blocks), func(block int) simd.Operands {
			return simd.Operands{Dst: sums[block*simd.Lanes:], X: p.blocks[block]}
		})
		floats.Scale(1/step.Total, sums)
	}
	sums = sums[:len(p.spectrum.Psi)]
	if step.Loop > 0 {
		// A point that is left as slowly as a component decays would be sent to infinity.
		const largestGain = 2
		for k, gap := range p.spectrum.Gaps {
			if gap < 1 {
				sums[k] /= max(1-step.Loop/step.Total*gap/(1-gap), 1.0/largestGain)
			}
		}
	}
	return sums
}
