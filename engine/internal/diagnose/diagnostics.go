package diagnose

import (
	"context"
	"math"

	"github.com/diffmap/diffmap/engine/internal/cutoff"
	"github.com/diffmap/diffmap/engine/internal/spectrum"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/internal/parallel"
	"github.com/diffmap/diffmap/lanczos/laplacian"
)

// namedRows is how many rows a message names.
const namedRows = 5

// Diagnostics are the signs that a map may not show what it seems to. Components count from 1.
type Diagnostics struct {
	Pieces  []int `json:"pieces"`  // input rows in each piece of the graph before bridging, falling
	Bridges int   `json:"bridges"` // edges added to join the pieces
	// Stranded lists the rows, from 0, that have no neighbours. They are in no piece, and lie at the origin.
	Stranded []int `json:"stranded,omitempty"`
	// Participation is (Σψ²)²/Σψ⁴ for each component: about how many rows it sits on.
	Participation []float64   `json:"participation"`
	Localized     []Localized `json:"localized,omitempty"`
	Repeated      []Repeated  `json:"repeated,omitempty"`
}

// Localized is a component that sits on a few rows, and so says little about the others.
type Localized struct {
	Component int   `json:"component"`
	Rows      []int `json:"rows"` // those with the largest entries, counted from 0
}

// Repeated is a run of components with one eigenvalue. Any rotation of them is as good.
type Repeated struct {
	First int  `json:"first"`
	Last  int  `json:"last"`
	Split bool `json:"split"` // the next component, which was left out, has that eigenvalue too
}

// Matches reports whether diagnostics that were read from a file speak only of the rows and components of a spectrum.
func Matches(d Diagnostics, s *spectrum.Spectrum) bool {
	isRow := func(row int) bool { return row >= 0 && row < len(s.Nodes.Node) }
	isComponent := func(c int) bool { return c >= 1 && c <= len(s.Gaps) }
	return len(d.Pieces) == s.Nodes.MappedPieces && len(d.Participation) == len(s.Gaps) && vec.All(d.Stranded, isRow) &&
		vec.All(d.Localized, func(l Localized) bool { return isComponent(l.Component) && vec.All(l.Rows, isRow) }) &&
		vec.All(d.Repeated, func(r Repeated) bool { return isComponent(r.First) && isComponent(r.Last) })
}

// Measure returns the diagnostics of a spectrum whose graph has so many bridges.
func Measure(ctx context.Context, s *spectrum.Spectrum, bridges int) (Diagnostics, error) {
	nodes := s.Nodes
	sizes, err := parallel.Map(ctx, s.Threads, len(s.Psi), 1, func(_, c, _ int) Size { return participation(nodes, s.Psi[c]) })
	if err != nil {
		return Diagnostics{}, err
	}
	d := Diagnostics{Bridges: bridges, Pieces: vec.Map(pieceSizes(nodes), func(size Size) int { return int(size.Rows) })}
	if nodes.PieceCount() > nodes.MappedPieces {
		d.Stranded = vec.Where[int](len(nodes.Node), func(row int) bool { return nodes.Stranded(int(nodes.Node[row])) })
	}
	cut, weak := cuts(d, s.Gaps)
	for c, size := range sizes {
		d.Participation = append(d.Participation, size.Rows)
		if c >= cut && size.Rows > 0 && size.share(nodes) < fewRowsShare {
			d.Localized = append(d.Localized, Localized{Component: c + 1, Rows: leadingRows(s, c, size)})
		}
	}
	d.Repeated = repeated(s, weak)
	return d, nil
}

// leadingRows returns the few rows with the largest entries in a component of the given participation.
func leadingRows(s *spectrum.Spectrum, c int, size Size) []int {
	return s.Nodes.TopRows(min(namedRows, int(math.Round(size.Rows))), func(node int) float64 { return math.Abs(s.Psi[c][node]) })
}

// cuts returns how many leading components only tell pieces apart, and up to which one they only
// tell apart what is all but in pieces.
func cuts(d Diagnostics, gaps []float64) (cut, weak int) {
	cut = min(max(len(d.Pieces)-1-d.Bridges, 0), len(gaps))
	weak = cut
	for weak < len(gaps) && gaps[weak] < cutoff.Gap {
		weak++
	}
	return cut, weak
}

// repeated returns the runs of equal eigenvalues from a component on.
func repeated(s *spectrum.Spectrum, from int) (runs []Repeated) {
	gaps := s.Gaps
	// Each of the two gaps is known to within the solver's tolerance.
	equal := func(a, b float64) bool { return math.Abs(a-b) <= 2*laplacian.Tolerance(b) }
	for first := from; first < len(gaps); {
		last := first
		for last+1 < len(gaps) && equal(gaps[last], gaps[last+1]) {
			last++
		}
		split := last == len(gaps)-1 && equal(gaps[last], s.NextGap)
		if last > first || split {
			runs = append(runs, Repeated{First: first + 1, Last: last + 1, Split: split})
		}
		first = last + 1
	}
	return runs
}
