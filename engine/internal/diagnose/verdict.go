// Package diagnose holds every verdict on a map, with its threshold. The automatic choice of N, the
// warnings of a fit and package scan all ask here, so they cannot disagree.
package diagnose

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/diffmap/diffmap/engine/internal/cutoff"
	"github.com/diffmap/diffmap/engine/internal/kernel"
	"github.com/diffmap/diffmap/engine/internal/spectrum"
	"github.com/diffmap/diffmap/internal/words"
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

// A Verdict sums up a map in one word.
type Verdict string

// The verdicts, from best to worst.
const (
	Sound  Verdict = "sound"  // one piece, and the leading components spread over many rows
	Pieces Verdict = "pieces" // the graph is in large pieces, which may be clusters
	Broken Verdict = "broken" // a few rows are cut off, or have a leading component to themselves
)

// clearly is a difference between picture scores that shows to the eye, and is several times their error on a sample.
const clearly = 0.07

// A Picture is what decides between two maps of the same rows.
type Picture struct {
	Score         float64 // see package picture
	Participation float64 // see LeastParticipation
}

// Beats reports whether the picture of a wider map is clearly better than that of a narrower one.
func (p Picture) Beats(narrower Picture) bool {
	return p.Score-p.penalty() > narrower.Score-narrower.penalty()+clearly
}

// penalty counts against a leading component that sits on few rows, which a score can hide. In full, it makes
// the map lose to any that is not clearly worse. It fades as the group grows, so that one more row decides nothing.
func (p Picture) penalty() float64 {
	smallness := min(1, fewRowsShare/p.Participation)
	return 2 * clearly * smallness * smallness
}

// OnFewRows reports whether the penalty alone would make the map lose.
func (p Picture) OnFewRows() bool { return p.penalty() > clearly }

// Judge returns the verdict on a map, and unless that is Sound the reason.
func Judge(s *spectrum.Spectrum, d Diagnostics) (_ Verdict, problem string) {
	switch pieces := len(d.Pieces); {
	case hasSmallPiece(s.Nodes):
		return Broken, fmt.Sprintf("the smallest of %d pieces has %s", pieces, words.Count(d.Pieces[pieces-1], "row"))
	case len(d.Localized) > 0 && d.Localized[0].Component <= Leading:
		c := d.Localized[0].Component
		return Broken, fmt.Sprintf("dc%d sits on about %s", c, words.Count(int(math.Round(d.Participation[c-1])), "row"))
	case pieces > 1:
		return Pieces, fmt.Sprintf("the graph is in %d large pieces", pieces)
	case s.Gaps[0] < cutoff.Gap:
		return Broken, "the graph is all but in pieces"
	}
	return Sound, ""
}
