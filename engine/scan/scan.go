// Package scan helps to choose the settings of a diffusion map. It fits maps over ranges of N and
// ε, tells which of them break up and how much each differs from the next, and recommends one.
// docs/interpreting.md has the definitions and the rule.
package scan

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/engine"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/internal/words"
)

// Options say which maps to fit. The zero value chooses both ranges from the data.
type Options struct {
	// Map holds the settings that all maps share. If it gives N or ε, only that one is tried.
	// Its Components default to 3.
	Map engine.Options
	// Neighbors lists the values of N to try, and Epsilons those of ε, with 0 for the local
	// bandwidth. Each ε that is listed is tried with each N.
	Neighbors []int
	Epsilons  []float64
	// Shares lists further values of N, as shares of the rows.
	Shares []float64
	// Without names features, as for table.Options, to leave out one at a time.
	Without []string
	// Caller decides how the result's sentences spell options. "" means notice.Go.
	Caller notice.Caller
}

// Validate reports options that are wrong whatever the data. Scan calls it.
func (o Options) Validate() error {
	switch {
	case len(o.Neighbors)+len(o.Shares) > 0 && (o.Map.Neighbors != 0 || o.Map.Share != 0):
		return notice.Refusef(notice.BadOption, "give either {neighbors} or {try-neighbors}")
	case len(o.Epsilons) > 0 && o.givesEpsilon():
		return notice.Refusef(notice.BadOption, "give either {epsilon} or {try-epsilon}")
	case o.Map.Accuracy != 0:
		return notice.Refusef(notice.BadOption, "{accuracy} does not apply: a scan compares the leading components of all maps")
	}
	for _, n := range o.Neighbors {
		if n < 2 {
			return notice.Refusef(notice.BadOption, "{try-neighbors} has %d; N must be at least 2, since a row is its own first neighbour", n)
		}
	}
	for _, share := range o.Shares {
		if !(share > 0 && share <= 1) {
			return notice.Refusef(notice.BadOption, "{try-neighbors} has %s; a share of the rows must be above 0%% and at most 100%%", words.Percent(share))
		}
	}
	for _, epsilon := range o.Epsilons {
		if err := o.check(epsilon); err != nil {
			return err
		}
	}
	if len(o.Epsilons) > 0 || !o.givesEpsilon() && o.allowsGlobal() {
		return nil
	}
	return o.Map.Validate()
}

// Around returns the options for a scan of the table of a fitted map, with that map's preparation
// and kernel. If they ask only what leaving out variables changes, they keep its N and ε too.
func (o Options) Around(m *engine.Map) (Options, error) {
	if m.Table() == nil {
		return o, notice.Refusef(notice.BadOption, "the map of a given graph has no N or ε to choose")
	}
	o.Map = Setting{}.Apply(m.Options())
	o.Map.Components, o.Map.Accuracy = 0, 0
	if o.Without != nil && o.Neighbors == nil && o.Shares == nil && o.Epsilons == nil {
		summary := m.Summary()
		epsilon, _ := summary.Epsilon.(float64)
		o.Map = Setting{Neighbors: summary.Neighbors, Share: summary.Share}.Apply(o.Map)
		o.Epsilons = []float64{epsilon}
	}
	return o, nil
}

func (o Options) givesEpsilon() bool { return o.Map.Epsilon != 0 || o.Map.Bandwidth != "" }

// allowsLocal reports whether the shared settings go with the local bandwidth, as directed diffusion does not.
func (o Options) allowsLocal() bool { return o.check(0) == nil }

// allowsGlobal reports whether they go with a global ε, as kernels other than the Gaussian do not.
func (o Options) allowsGlobal() bool { return o.check(1) == nil }

// check reports whether the shared settings go with an ε, which is 0 for none.
func (o Options) check(epsilon float64) error {
	return Setting{Neighbors: cmp.Or(o.Map.Neighbors, engine.FirstNeighbors), Share: o.Map.Share, Epsilon: epsilon}.Apply(o.Map).Validate()
}

// A scanner is one run of Scan.
type scanner struct {
	Result
	opt      Options
	space    *engine.Space
	distinct int         // rows
	linear   [][]float64 // the leading principal components
	narrow   *engine.Map // the narrowest map with at least engine.FirstNeighbors, which follows the folds of the data
	cutFrom  int         // the least N that has been found to cut across those
}

// Scan fits and compares maps of the rows of x, which may be a *table.Table. A setting that gives
// no map is reported as Failed; it is an error if none gives one.
func Scan(ctx context.Context, x mat.Matrix, opt Options) (*Result, error) {
	s, err := newScanner(ctx, x, opt)
	if err != nil {
		return nil, err
	}
	columns, err := s.columnsToOmit()
	if err != nil {
		return nil, err
	}
	if err := s.sweep(ctx); err != nil {
		return nil, err
	}
	s.Recommendation = s.recommend()
	best := s.Settings[s.Recommendation.Setting]
	if best.Verdict == Failed {
		return nil, best.err
	}
	s.Summary = best.summary
	for _, column := range columns {
		s.Without = append(s.Without, s.omit(ctx, column, best))
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	s.takeSamples()
	return new(s.Result), nil
}

func newScanner(ctx context.Context, x mat.Matrix, opt Options) (*scanner, error) {
	if err := opt.Validate(); err != nil {
		return nil, err
	}
	space, err := opt.newSpace(ctx, x)
	if err != nil {
		return nil, err
	}
	summary := space.Summary()
	s := &scanner{Result: Result{Rows: summary.Rows}, opt: opt, space: space, distinct: summary.DistinctRows, cutFrom: math.MaxInt}
	count := min(leading, s.distinct-1)
	s.opt.Map.Components = cmp.Or(opt.Map.Components, count)
	scores, _, err := space.Principal(ctx, min(count, cmp.Or(opt.Map.Prepare.PCA, summary.Columns)))
	if err != nil {
		return nil, err
	}
	s.linear = leadingColumns(scores, 0)
	s.PCAScore, err = space.PictureScore(ctx, scores)
	return s, err
}

func (o Options) newSpace(ctx context.Context, x mat.Matrix) (*engine.Space, error) {
	if !o.allowsLocal() { // a space ignores ε, but refuses options that lack one
		o.Map.Epsilon, o.Map.Bandwidth = 1, ""
	}
	return engine.NewSpace(ctx, x, o.Map)
}

// A width is a value of N: a number of neighbours, or a share of the rows.
type width struct {
	neighbors int
	share     float64
}

// try fits the map with the given N and ε, unless that has been done.
func (s *scanner) try(ctx context.Context, n width, epsilon float64) Outcome {
	if radius := s.opt.Map.Radius; n == (width{}) && epsilon == 0 && s.opt.allowsGlobal() {
		epsilon = radius * radius / 2 // This is what the engine takes for a radius alone.
	}
	counted := s.Rows
	if epsilon == 0 && s.opt.Map.Weight == nil { // N then counts distinct rows.
		counted = s.distinct
	}
	setting := Setting{Neighbors: min(n.neighbors, counted), Share: n.share, Epsilon: epsilon}
	if n.share > 0 {
		setting.Neighbors = engine.NeighborsAt(n.share, counted)
	}
	at, found := slices.BinarySearchFunc(s.Settings, setting, func(a, b Setting) int {
		return cmp.Or(cmp.Compare(a.Neighbors, b.Neighbors), cmp.Compare(a.Epsilon, b.Epsilon))
	})
	if found {
		return s.Settings[at].Outcome
	}
	m, err := s.space.Fit(ctx, setting.Apply(s.opt.Map))
	setting.Outcome, setting.CutsAcross = s.judge(ctx, m, err), setting.Neighbors >= s.cutFrom
	if err == nil && n == (width{}) && epsilon == 0 {
		setting.Neighbors = setting.summary.Neighbors // The engine has chosen it.
	}
	s.Settings = slices.Insert(s.Settings, at, setting)
	switch {
	case err != nil || setting.Neighbors < engine.FirstNeighbors:
	case s.narrow == nil:
		s.narrow = m
	case m.CutsAcross(s.narrow):
		s.markCut(setting.Neighbors)
	}
	return s.Settings[at].Outcome
}

// judge describes the result of a fit.
func (s *scanner) judge(ctx context.Context, m *engine.Map, err error) Outcome {
	var score float64
	if err == nil {
		score, err = m.PictureScore(ctx)
	}
	if err != nil {
		return Outcome{Verdict: Failed, Problem: notice.Word(err, s.opt.Caller), err: err}
	}
	summary := m.Summary()
	o := Outcome{Score: score, Pieces: len(summary.Pieces), Gaps: summary.Gaps, Participation: summary.Participation, summary: summary}
	o.leading = leadingColumns(m.Coordinates(), len(m.Names())-len(o.Gaps))
	o.Linear = explained(basis(o.leading), basis(s.linear))
	o.Verdict, o.Problem = m.Verdict()
	if o.Verdict == Sound && summary.Notices.Find(engine.NoRates) != nil {
		o.Verdict, o.Problem = Broken, "it gives no true rates"
	}
	o.picture.Score = score
	if o.Verdict != Broken {
		o.picture.Participation = m.LeastParticipation()
	}
	return o
}
