package diagnose

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/diffmap/diffmap/engine/internal/cutoff"
	"github.com/diffmap/diffmap/engine/internal/kernel"
	"github.com/diffmap/diffmap/engine/internal/spectrum"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/internal/words"
)

// The codes of the notices on a map.
const (
	InPieces      notice.Code = "in_pieces"
	Stranded      notice.Code = "stranded"
	Bridged       notice.Code = "bridged"
	MostlyBridges notice.Code = "mostly_bridges"
	WeakCut       notice.Code = "all_but_in_pieces"
	OnFewRows     notice.Code = "on_few_rows"
	Repeats       notice.Code = "repeated_eigenvalue"
	SplitRepeat   notice.Code = "repeats_in_next_component"
	CutGaussian   notice.Code = "cut_gaussian"
	Estimated     notice.Code = "estimated"
	Unsteady      notice.Code = "unsteady_estimate"
	NotConverged  notice.Code = "not_converged"
)

// A Wording is what the sentences on a map need to know of its fit.
type Wording struct {
	RowNamer func() func(row int) string // is called only if a row is to be named
	Remedy   notice.Phrase               // how to get a graph that is better connected
	Given    bool                        // whether the fit is of a given graph or given distances
}

func (w Wording) names(rows []int) string { return strings.Join(vec.Map(rows, w.RowNamer()), "; ") }

// Notices puts the diagnostics of a map into words.
func (w Wording) Notices(d Diagnostics, s *spectrum.Spectrum) notice.List {
	cut, weak := cuts(d, s.Gaps)
	notices := slices.Concat(w.onStranded(d.Stranded), w.onPieces(d, s.Nodes, cut), w.onLocalized(d, cut))
	if weak > cut {
		notices = append(notices, notice.Warnf(WeakCut, "The graph is all but in pieces: 1 − λ is below %g for %s, which can only tell those apart. %s",
			cutoff.Gap, span(cut+1, weak), w.Remedy))
	}
	return append(notices, onRepeated(d.Repeated)...)
}

func (w Wording) onStranded(rows []int) notice.List {
	if rows == nil {
		return nil
	}
	names := w.names(rows[:min(len(rows), namedRows)])
	if len(rows) > namedRows {
		names += fmt.Sprintf(" and %d more", len(rows)-namedRows)
	}
	cause := "Equally far from much of the table, and so without neighbours"
	if w.Given {
		cause = "Without neighbours among the other rows"
	}
	return notice.List{notice.Warnf(Stranded, "%s: %s (%s). Such rows do not shape the map, and lie at its origin.",
		cause, words.Count(len(rows), "row"), names).About(rows, nil)}
}

func (w Wording) onPieces(d Diagnostics, nodes *kernel.Nodes, cut int) (notices notice.List) {
	pieces := fmt.Sprintf("%d pieces (rows: %s)", len(d.Pieces), words.Abridged(vec.Map(d.Pieces, strconv.Itoa)))
	switch {
	case 2*d.Bridges > len(nodes.Piece):
		notices = append(notices, notice.Warnf(MostlyBridges, "The graph fell into %s, so the map shows mostly bridges. %s", pieces, w.Remedy))
	case d.Bridges > 0:
		notices = append(notices, notice.Notef(Bridged, "The graph fell into %s. Their closest rows were joined by %s, so distances between pieces mean little.",
			pieces, words.Count(d.Bridges, "bridge")))
	}
	if cut > 0 {
		smallness := func(node int) float64 {
			if nodes.Stranded(node) {
				return 0
			}
			return float64(nodes.Piece[node])
		}
		small := slices.DeleteFunc(nodes.TopRows(namedRows, smallness), func(row int) bool { return smallness(int(nodes.Node[row])) == 0 })
		notices = append(notices, notice.Warnf(InPieces, "The graph is in %s, so %s can only tell the pieces apart. Cut off from the largest: %s. %s",
			pieces, span(1, cut), w.names(small), w.Remedy).About(small, nil))
	}
	return notices
}

func (w Wording) onLocalized(d Diagnostics, cut int) notice.List {
	if len(d.Localized) == 0 {
		return nil
	}
	first := d.Localized[0]
	rows := int(math.Round(d.Participation[first.Component-1]))
	text := fmt.Sprintf("dc%d sits on about %s, led by %s.", first.Component, words.Count(rows, "row"), w.names(first.Rows))
	if others := vec.Map(d.Localized[1:], func(l Localized) string { return span(l.Component, l.Component) }); len(others) > 0 {
		text += fmt.Sprintf(" Also on few rows: %s.", words.Abridged(others))
	}
	// Far down any spectrum, components settle on small groups. That spoils no leading one.
	if first.Component > cut+Leading {
		return notice.List{notice.Notef(OnFewRows, "%s", text).About(first.Rows, nil)}
	}
	return notice.List{notice.Warnf(OnFewRows, "%s %s", text, w.Remedy).About(first.Rows, nil)}
}

func onRepeated(repeated []Repeated) (notices notice.List) {
	if several := vec.Filter(repeated, func(r Repeated) bool { return r.Last > r.First }); several != nil {
		runs := vec.Map(several, func(r Repeated) string { return span(r.First, r.Last) })
		notices = append(notices, notice.Warnf(Repeats, "An eigenvalue repeats in %s, so the axes there are arbitrary: read such components together.", words.Abridged(runs)))
	}
	if n := len(repeated); n > 0 && repeated[n-1].Split {
		notices = append(notices, notice.Warnf(SplitRepeat, "The eigenvalue of dc%d repeats in the next component, which is left out, "+
			"so dc%[1]d is an arbitrary choice: ask for more {components}.", repeated[n-1].Last))
	}
	return notices
}

// OnCutGaussian warns if α was asked for, and N cuts the Gaussian off while it is still heavy.
func OnCutGaussian(k *kernel.Kernel) notice.List {
	// heavy is the mean weight at the N-th neighbour from which the cut shows. On a line, a cut there
	// takes a tenth off the generator's eigenvalues.
	const heavy = 0.05
	if k.Alpha == 0 || k.Rule.Epsilon == 0 || k.Rule.Neighbors >= k.Counted() {
		return nil
	}
	weight := vec.SumOf(k.Reach2, func(reach2 float64) float64 { return math.Exp(-reach2/k.Rule.Epsilon) / float64(len(k.Reach2)) })
	if weight < heavy {
		return nil
	}
	return notice.List{notice.Warnf(CutGaussian, "N cuts the Gaussian off where it still weighs %.2f on average, so {alpha} cannot divide out the density. "+
		"Leave out {neighbors}, or use a smaller {epsilon}.", weight)}
}

// OnEstimate says that a map comes from so many landmarks, and how well others reproduce it. exact
// names the options that give the map which it estimates.
func OnEstimate(landmarks int, agreement []float64, exact notice.Phrase) notice.List {
	// steady is the correlation below which the two pictures differ to the eye.
	const steady = 0.9
	var figures, unsteady []string
	for c, r := range agreement[:min(Leading, len(agreement))] {
		figures = append(figures, fmt.Sprintf("%.3f on dc%d", r, c+1))
		if r < steady {
			unsteady = append(unsteady, span(c+1, c+1))
		}
	}
	notices := notice.List{notice.Notef(Estimated, "The map is an estimate from %d landmarks. A second sample correlates %s; %s gives the exact map.",
		landmarks, words.List(figures, Leading), exact)}
	if unsteady != nil {
		notices = append(notices, notice.Warnf(Unsteady, "Other landmarks give another %s. Components with close eigenvalues turn into each other, "+
			"so read them together, or use more {landmarks}.", words.List(unsteady, Leading)))
	}
	return notices
}

// NotConverged adds the likely cause, and the way out, to the failure of the solver on a kernel.
func (w Wording) NotConverged(err error, k *kernel.Kernel) error {
	loosest := k.TopRows(namedRows, k.Staying)
	return notice.Refusef(NotConverged, "%w. The rows closest to being cut off are %s. %s", err, w.names(loosest), w.Remedy).About(loosest, nil)
}

func span(first, last int) string {
	if first == last {
		return fmt.Sprintf("dc%d", first)
	}
	return fmt.Sprintf("dc%d–dc%d", first, last)
}
