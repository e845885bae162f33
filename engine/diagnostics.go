package engine

import (
	"slices"

	"github.com/diffmap/diffmap/engine/internal/diagnose"
	"github.com/diffmap/diffmap/engine/internal/vec"
)

// Diagnostics are the signs that a map may not show what it seems to. Components count from 1.
type Diagnostics struct {
	// Pieces has the number of rows in each connected component of the graph before bridging, falling.
	Pieces  []int `json:"pieces"`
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

// publicDiagnostics returns a copy of d that shares nothing with it.
func publicDiagnostics(d diagnose.Diagnostics) Diagnostics {
	public := Diagnostics{Pieces: slices.Clone(d.Pieces), Bridges: d.Bridges, Stranded: slices.Clone(d.Stranded), Participation: slices.Clone(d.Participation)}
	public.Localized = vec.Map(d.Localized, func(l diagnose.Localized) Localized { return Localized{l.Component, slices.Clone(l.Rows)} })
	public.Repeated = vec.Map(d.Repeated, func(r diagnose.Repeated) Repeated { return Repeated(r) })
	return public
}

// A Verdict sums up a map in one word: "sound", "pieces" or "broken". Package scan has constants for them.
type Verdict = diagnose.Verdict

// Verdict sums up the map, and unless it is sound says why not.
func (m *Map) Verdict() (verdict Verdict, problem string) {
	return diagnose.Judge(m.model.Spectrum, m.model.Diagnostics)
}
