package engine

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/diffmap/diffmap/engine/internal/cutoff"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/internal/parallel"
	"github.com/diffmap/diffmap/internal/words"
)

// Diagnostics are the signs that a map may not show what it seems to. Components count from 1.
type Diagnostics struct {
	Pieces  []int `json:"pieces"`  // input rows in each piece of the graph before bridging, falling
	Bridges int   `json:"bridges"` // edges added to join the pieces
	// Participation is (Σψ²)²/Σψ⁴ for each component: about how many rows it sits on.
	Participation []float64   `json:"participation"`
	Localized     []Localized `json:"localized,omitempty"`
	Repeated      []Repeated  `json:"repeated,omitempty"`
}

func (d Diagnostics) clone() Diagnostics {
	d.Pieces, d.Participation = slices.Clone(d.Pieces), slices.Clone(d.Participation)
	d.Localized, d.Repeated = slices.Clone(d.Localized), slices.Clone(d.Repeated)
	for i, l := range d.Localized {
		d.Localized[i].Rows = slices.Clone(l.Rows)
	}
	return d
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

const namedRows = 5 // how many rows a message names

// participation returns (Σψ²)²/Σψ⁴ over the rows as the kernel counts them.
func (m *Map) participation(k int) float64 {
	largest := 0.0
	for _, value := range m.psi[k] {
		if size := math.Abs(value); size > largest {
			largest = size
		}
	}
	if largest == 0 {
		return 0
	}
	var squares, fourths float64
	for node, value := range m.psi[k] {
		square := (value / largest) * (value / largest)
		squares += m.walk.count(node) * square
		fourths += m.walk.count(node) * square * square
	}
	return squares * squares / fourths
}

// fewRows is the participation below which a component is localised: min(8N, 2% of the rows).
func (m *Map) fewRows() float64 {
	neighbors := float64(m.rule.Neighbors)
	if neighbors == 0 {
		neighbors = 1 + float64(len(m.walk.Kernel.Index))/float64(len(m.walk.Degree))
	}
	return min(8*neighbors, 0.02*float64(m.countedRows()))
}

// narrowComponent describes the first of the leading components that is localised, or is "".
func (m *Map) narrowComponent() string {
	for k := range min(leadingComponents, len(m.psi)) {
		if rows := m.participation(k); rows < m.fewRows() {
			return fmt.Sprintf("dc%d sat on about %s", k+1, words.Count(int(math.Round(rows)), "row"))
		}
	}
	return ""
}

// diagnose fills in the diagnostics, and the notes and warnings that put them in words.
func (m *Map) diagnose(ctx context.Context) (err error) {
	d := &m.diagnostics
	if d.Participation, err = parallel.Map(ctx, m.walk.threads, len(m.psi), 1, func(_, k, _ int) float64 { return m.participation(k) }); err != nil {
		return err
	}
	d.Pieces, d.Bridges = make([]int, m.pieceCount()), len(m.bridges)
	for node, p := range m.piece {
		d.Pieces[p] += int(m.walk.Copies[node])
	}
	cuts := 0 // the leading components that only tell pieces apart
	switch {
	case 2*d.Bridges > len(m.piece):
		m.warnf("The graph fell into %s, so the map shows mostly bridges. %s", m.describePieces(), m.remedy())
	case d.Bridges > 0:
		m.notes = append(m.notes, fmt.Sprintf("The graph fell into %s. Their closest rows were joined by %s, so distances between pieces mean little.",
			m.describePieces(), words.Count(d.Bridges, "bridge")))
	case len(d.Pieces) > 1:
		cuts = min(len(d.Pieces)-1, len(m.gaps))
		small := m.topRows(func(node int) float64 { return float64(m.piece[node]) })
		small = slices.DeleteFunc(small, func(row int) bool { return m.piece[m.walk.Node[row]] == 0 })
		m.warnf("The graph is in %s, so %s can only tell the pieces apart. Cut off from the largest: %s. %s",
			m.describePieces(), span(1, cuts), m.nameRows(small), m.remedy())
	}
	m.findLocalized(cuts)
	weak := cuts
	for weak < len(m.gaps) && m.gaps[weak] < cutoff.Gap {
		weak++
	}
	if weak > cuts {
		m.warnf("The graph is all but in pieces: 1 − λ is below %g for %s, which can only tell those apart. %s", cutoff.Gap, span(cuts+1, weak), m.remedy())
	}
	m.findRepeated(weak)
	return nil
}

func (m *Map) findLocalized(from int) {
	d := &m.diagnostics
	var names []string
	for k, psi := range m.psi {
		rows := d.Participation[k]
		if k >= from && rows > 0 && rows < m.fewRows() {
			top := m.topRows(func(node int) float64 { return math.Abs(psi[node]) })
			d.Localized = append(d.Localized, Localized{k + 1, top[:min(len(top), int(math.Round(rows)))]})
			names = append(names, span(k+1, k+1))
		}
	}
	if len(names) == 0 {
		return
	}
	first := d.Localized[0]
	text := fmt.Sprintf("%s sits on about %s, led by %s.", names[0], words.Count(int(math.Round(d.Participation[first.Component-1])), "row"), m.nameRows(first.Rows))
	if len(names) > 1 {
		text += fmt.Sprintf(" Also on few rows: %s.", words.Abridged(names[1:]))
	}
	// Far down any spectrum, components settle on small groups. That spoils no leading one.
	if first.Component > from+leadingComponents {
		m.notes = append(m.notes, text+" A larger --neighbors spreads such components out.")
		return
	}
	m.warnf("%s %s", text, m.remedy())
}

func (m *Map) findRepeated(from int) {
	d := &m.diagnostics
	// Each gap is known to within its residual bound.
	equal := func(a, b float64) bool { return math.Abs(a-b) <= 2*(1e-6*b+1e-14) }
	var runs []string
	for first := from; first < len(m.gaps); {
		last := first
		for last+1 < len(m.gaps) && equal(m.gaps[last], m.gaps[last+1]) {
			last++
		}
		split := last == len(m.gaps)-1 && equal(m.gaps[last], m.nextGap)
		if last > first || split {
			d.Repeated = append(d.Repeated, Repeated{first + 1, last + 1, split})
		}
		if last > first {
			runs = append(runs, span(first+1, last+1))
		}
		first = last + 1
	}
	if len(runs) > 0 {
		m.warnf("An eigenvalue repeats in %s, so the axes there are arbitrary: read such components together.", words.Abridged(runs))
	}
	if n := len(d.Repeated); n > 0 && d.Repeated[n-1].Split {
		m.warnf("The eigenvalue of dc%d repeats in the next component, which is left out, so dc%[1]d is an arbitrary choice: ask for more --components.", len(m.gaps))
	}
}

func (m *Map) warnf(format string, args ...any) {
	m.warnings = append(m.warnings, fmt.Sprintf(format, args...))
}

// remedy says how to get a graph that is better connected.
func (m *Map) remedy() string {
	switch opt := m.options; {
	case m.table == nil:
		return "Add edges to the graph, or map its parts one by one."
	case opt.Radius > 0:
		return "Try a larger --radius, or leave out --radius, --neighbors and --epsilon."
	case m.rule.Epsilon > 0:
		return "Try a larger --epsilon or --neighbors, or leave both out."
	case opt.Neighbors > 0:
		return "Try a larger --neighbors, or leave it out."
	}
	return fmt.Sprintf("Try --neighbors above %d, or leave those rows out with --where.", m.rule.Neighbors)
}

func (m *Map) describePieces() string {
	var sizes []string
	for _, rows := range m.diagnostics.Pieces {
		sizes = append(sizes, strconv.Itoa(rows))
	}
	return fmt.Sprintf("%d pieces (rows: %s)", len(sizes), words.Abridged(sizes))
}

// topRows returns the few rows whose nodes score highest, and of equal ones the earliest.
func (m *Map) topRows(score func(node int) float64) []int {
	return vec.Largest(len(m.walk.Node), namedRows, func(row int) float64 { return score(int(m.walk.Node[row])) })
}

func (m *Map) nameRows(rows []int) string {
	names := make([]string, len(rows))
	for i, row := range rows {
		names[i] = m.RowName(row)
	}
	return strings.Join(names, "; ")
}

// RowName names a row, counted from 0, for a message: by its labels, or else by its number from 1.
func (m *Map) RowName(row int) string {
	if m.table == nil {
		return "row " + strconv.Itoa(row+1)
	}
	return m.table.RowName(row)
}

func span(first, last int) string {
	if first == last {
		return fmt.Sprintf("dc%d", first)
	}
	return fmt.Sprintf("dc%d–dc%d", first, last)
}
