package diagnose

import (
	"fmt"
	"math"

	"github.com/diffmap/diffmap/engine/internal/cutoff"
	"github.com/diffmap/diffmap/engine/internal/spectrum"
	"github.com/diffmap/diffmap/internal/words"
)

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
