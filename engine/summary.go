package engine

import (
	"slices"
	"time"

	"github.com/diffmap/diffmap/engine/drivers"
	"github.com/diffmap/diffmap/engine/internal/diagnose"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/engine/prepare"
	"github.com/diffmap/diffmap/engine/table"
	"github.com/diffmap/diffmap/internal/simd"
)

// A Summary says how a map was made and how far to trust it. It is meant to be written as JSON.
type Summary struct {
	Rows         int      `json:"rows"`
	DistinctRows int      `json:"distinct_rows"`
	Weighted     bool     `json:"weighted,omitempty"` // whether the rows have weights
	Columns      int      `json:"columns"`            // that enter distances; 0 for a given graph
	ColumnNames  []string `json:"column_names,omitempty"`

	Prepare   prepare.Options `json:"prepare"`
	Explained []float64       `json:"explained_variance,omitempty"` // the share of each principal component

	Neighbors  int        `json:"neighbors"`       // N as used; 0 if only a radius counts
	Share      float64    `json:"share,omitempty"` // N as a share of the rows, if it was given or chosen so
	Radius     float64    `json:"radius,omitempty"`
	Kernel     Kernel     `json:"kernel,omitempty"`
	Epsilon    any        `json:"epsilon"` // a float64, LocalBandwidth, or nil if the kernel has no ε
	Alpha      float64    `json:"alpha"`
	Time       float64    `json:"time"`
	Convention Convention `json:"convention"`
	Directed   string     `json:"directed,omitempty"`
	Edges      int        `json:"edges"` // between distinct rows, or between landmarks

	Landmarks int `json:"landmarks"` // the distinct rows from which the map was estimated; 0 if it is exact
	// LandmarkAgreement is, for each component, its correlation with that from an independent sample of landmarks.
	LandmarkAgreement []float64 `json:"landmark_agreement,omitempty"`

	Eigenvalues []float64 `json:"eigenvalues"`
	Gaps        []float64 `json:"gaps"`
	// Rates are the eigenvalues of the generator, as from Map.GeneratorEigenvalues. They are nil if the
	// options define no generator, or if the map cannot give true rates.
	Rates     []float64 `json:"rates"`
	Residuals []float64 `json:"residuals"`
	Products  int       `json:"products"` // of the kernel with a vector
	Diagnostics
	// Drivers say what accounts for most of dc1 and of dc2. They are nil without a table.
	Drivers []drivers.Driver `json:"drivers"`

	Notes    []string    `json:"notes"`    // what was done that the options do not show
	Warnings []string    `json:"warnings"` // what looks wrong, and what to try
	Notices  notice.List `json:"notices"`  // the same as data

	SIMD    string  `json:"simd"`
	Seconds Seconds `json:"seconds"`
}

// With returns the summary with further notices.
func (s Summary) With(notices ...*notice.Notice) Summary {
	return s.withNotices(slices.Concat(s.Notices, notices).Clone())
}

// For returns the summary with its sentences worded for a caller. They are worded for Go at first.
func (s Summary) For(caller notice.Caller) Summary { return s.withNotices(s.Notices.For(caller)) }

func (s Summary) withNotices(notices notice.List) Summary {
	s.Notices, s.Notes, s.Warnings = notices, notices.Texts(notice.Note), notices.Texts(notice.Warning)
	return s
}

// Seconds are the times that the stages took. Read and Write are for the caller to fill in.
type Seconds struct {
	Read      float64 `json:"read"`
	Prepare   float64 `json:"prepare"`
	Neighbors float64 `json:"neighbors"`
	Graph     float64 `json:"graph"`
	Eigen     float64 `json:"eigen"`
	Write     float64 `json:"write"`
	Total     float64 `json:"total"`
}

// stopwatch adds to total the seconds until the function that it returns is called.
func stopwatch(total *float64) func() {
	start := time.Now()
	return func() { *total += time.Since(start).Seconds() }
}

// summarize returns the part of a summary that is about the rows. A given graph has no table or recipe.
func summarize(t *table.Table, recipe *prepare.Recipe, opt settings) Summary {
	s := Summary{Prepare: opt.Prepare.Clone(), Weighted: opt.RowWeights != nil, SIMD: string(simd.Active())}
	if t == nil {
		return s
	}
	s.Columns, s.ColumnNames, s.Explained = recipe.Width(), recipe.Features(), recipe.Explained()
	return s.With(slices.Concat(t.Notices, recipe.Notices())...)
}

// Summary returns what is known of the rows before any fit.
func (s *Space) Summary() Summary {
	summary, rows := summarize(s.table, s.recipe, s.options), s.searcher.Rows
	summary.Rows, summary.DistinctRows = len(rows.Point), len(rows.First)
	summary.Seconds = Seconds{Prepare: s.preparing, Neighbors: *s.searcher.Seconds}
	return summary
}

// Summary returns the settings that were used, the spectrum, and all notes and warnings, those of
// reading the table included.
func (m *Map) Summary() Summary {
	opt, k, nodes := m.options, m.model.Kernel, m.model.Spectrum.Nodes
	s := summarize(m.Table(), m.Recipe(), opt).With(m.model.Notices...)
	s.Rows, s.DistinctRows = len(nodes.Node), len(nodes.Degree)
	s.Neighbors, s.Radius, s.Kernel, s.Edges = k.Rule.Neighbors, k.Rule.Radius, k.Rule.Kind, k.Edges()
	s.Share, s.Landmarks = m.model.Share, m.Landmarks()
	if e := m.model.Estimate; e != nil {
		s.Neighbors, s.LandmarkAgreement = e.Neighbors, slices.Clone(e.Agreement)
	}
	s.Alpha, s.Time, s.Convention, s.Directed = opt.Alpha, *opt.Time, opt.Convention, opt.Directed
	switch {
	case k.Rule.Epsilon > 0:
		s.Epsilon = k.Rule.Epsilon
	case k.Rule.Kind == Gaussian:
		s.Epsilon = LocalBandwidth
	}
	s.Eigenvalues, s.Gaps, s.Residuals = m.Eigenvalues(), m.Gaps(), m.Residuals()
	s.Rates = summaryRates(m.model)
	s.Products = m.model.Spectrum.Products
	s.Diagnostics = publicDiagnostics(m.model.Diagnostics)
	s.Drivers = slices.Clone(m.model.Drivers)
	s.Seconds = m.seconds
	s.Seconds.Total = s.Seconds.Prepare + s.Seconds.Neighbors + s.Seconds.Graph + s.Seconds.Eigen
	return s
}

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
