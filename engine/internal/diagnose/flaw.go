// Package diagnose holds every verdict on a map, with its threshold. The automatic choice of N, the
// warnings of a fit and package scan all ask here, so they cannot disagree.
package diagnose

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/diffmap/diffmap/engine/internal/cutoff"
	"github.com/diffmap/diffmap/engine/internal/kernel"
	"github.com/diffmap/diffmap/engine/internal/spectrum"
)

const (
	// Leading is how many components make the picture that people look at.
	Leading = 3
	// fewRowsShare is the share of the rows below which a component describes a group, and not the table.
	fewRowsShare = 0.02
)

// A Size is a number of input rows, and how many of them are distinct.
type Size struct{ Rows, Distinct float64 }

// share returns the size as a share of the table, by the count that makes it larger. One row with very
// many copies is no small group, and neither are all the other rows beside it.
func (s Size) share(nodes *kernel.Nodes) float64 {
	return max(s.Rows/float64(len(nodes.Node)), s.Distinct/float64(len(nodes.Degree)))
}

// hasSmallPiece reports whether some connected component of the graph is a few strays, and no cluster.
func hasSmallPiece(nodes *kernel.Nodes) bool {
	return slices.ContainsFunc(pieceSizes(nodes), func(size Size) bool { return size.share(nodes) < cutoff.SmallPiece })
}

// pieceSizes returns the size of each piece that shapes the map, largest first.
func pieceSizes(nodes *kernel.Nodes) []Size {
	sizes := make([]Size, nodes.MappedPieces)
	for node, p := range nodes.Piece {
		if !nodes.Stranded(node) {
			sizes[p].Rows += float64(nodes.Copies[node])
			sizes[p].Distinct++
		}
	}
	return sizes
}

// LeastParticipation returns the smallest share of the rows on which a leading component sits.
func LeastParticipation(s *spectrum.Spectrum) float64 {
	least := 1.0
	for _, psi := range s.Psi[:min(Leading, len(s.Psi))] {
		least = min(least, participation(s.Nodes, psi).share(s.Nodes))
	}
	return least
}

// participation returns (Σψ²)²/Σψ⁴, which is m for a vector that is equally large on m rows and 0 elsewhere.
// Rows count by their weights.
func participation(nodes *kernel.Nodes, psi []float64) Size {
	largest := max(floats.Max(psi), -floats.Min(psi))
	if largest == 0 {
		return Size{}
	}
	var squares, fourths Size
	for node, value := range psi {
		square, copies := (value/largest)*(value/largest), nodes.Mass(node)
		squares.Rows += copies * square
		fourths.Rows += copies * square * square
		squares.Distinct += square
		fourths.Distinct += square * square
	}
	return Size{Rows: squares.Rows * squares.Rows / fourths.Rows, Distinct: squares.Distinct * squares.Distinct / fourths.Distinct}
}
