package search

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"time"

	"github.com/diffmap/diffmap/engine/internal/budget"
	"github.com/diffmap/diffmap/engine/internal/cutoff"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/internal/pages"
	"github.com/diffmap/diffmap/internal/words"
	"github.com/diffmap/diffmap/knn"
)

// The codes of this stage's refusals.
const (
	TooManyTies notice.Code = "too_many_ties"
	TooSmall    notice.Code = "numbers_too_small"
)

// FewerEdges is the remedy for a graph that is too large.
var FewerEdges = notice.Phrasef("use a smaller {neighbors}, {radius} or {epsilon}, or leave them out")

var errTooSmall = notice.Refusef(TooSmall, "the numbers are too small for their squared distances to fit in float64: "+
	"change their unit, or use {scale standard}")

// FirstNeighbors is the narrowest N that is chosen automatically.
const FirstNeighbors = 15

// peakFactor is the measured peak of a search and the making of its graph, over the bytes that knn counts.
const peakFactor = 1.3

// A Searcher finds the neighbours of distinct points, and remembers its widest search. It is not
// safe for concurrent use.
type Searcher struct {
	Rows    *Rows
	Budget  budget.Budget
	Options knn.Options
	// Frugal says that no later map will want the lists, so that a graph may use them up.
	Frugal bool
	// Seconds is the time spent searching so far, also among samples of the rows.
	Seconds *float64

	given  *distances // answers in place of the rows' index, if there are no points
	lists  *knn.Lists // the widest search without a radius
	widest int        // its K
}

// A finder is what a searcher asks: a knn.Index, or given distances.
type finder interface {
	Neighbors(ctx context.Context, q knn.Query) (*knn.Lists, error)
	Bridges(ctx context.Context, piece []int32) ([]knn.Edge, error)
}

func (s *Searcher) finder(ctx context.Context) (finder, error) {
	if s.given != nil {
		return s.given, nil
	}
	return s.Rows.Index(ctx, s.Options)
}

// NewSearcher returns a searcher whose lists stay within a budget, which sets opt.MaxBytes.
func NewSearcher(rows *Rows, b budget.Budget, opt knn.Options) *Searcher {
	opt.MaxBytes = max(int64(float64(b.Spare())/peakFactor), 1)
	return &Searcher{Rows: rows, Budget: b, Options: opt, Seconds: new(float64)}
}

// subset returns a searcher of the rows that pass a test, for one fit and with the same budget.
func (s *Searcher) subset(keep func(row int) bool) *Searcher {
	return &Searcher{Rows: s.Rows.subset(keep), Budget: s.Budget, Options: s.Options, Frugal: true, Seconds: s.Seconds}
}

// WithoutWeightless returns a searcher of the rows that do not have the weight 0.
func (s *Searcher) WithoutWeightless() *Searcher {
	if !slices.Contains(s.Rows.Weights, 0) {
		return s
	}
	return s.subset(func(row int) bool { return s.Rows.Weights[row] > 0 })
}

// Sample returns a searcher of some distinct points. Of given distances, only the first so many points
// can be a sample.
func (s *Searcher) Sample(distinct []int32, progress func(done, total int64)) *Searcher {
	drawn := vec.Tally(distinct, len(s.Rows.First))
	sample := s.subset(func(row int) bool { return drawn[s.Rows.Point[row]] > 0 })
	sample.Options.Progress = progress
	if s.given != nil {
		sample.given = new(*s.given)
		sample.given.points = len(distinct)
	}
	return sample
}

// KnowsAllDistances is false for a sparse matrix of distances, whose maker has chosen the neighbourhoods.
func (s *Searcher) KnowsAllDistances() bool { return s.given == nil || !s.given.matrix.IsSparse() }

// ReleaseIndex makes room for the solver, if the searcher is frugal and its index is large. Whoever
// needs the index later builds it again.
func (s *Searcher) ReleaseIndex() {
	const manyRows = 500_000 // With fewer, the memory is not worth a collection.
	if !s.Frugal || len(s.Rows.First) <= manyRows {
		return
	}
	s.Rows.indexing.Lock()
	s.Rows.index = nil
	s.Rows.indexing.Unlock()
	runtime.GC() // Beside a large table the collector would not run by itself before the solver has allocated.
}

// Clock adds to Seconds the time until the function that it returns is called.
func (s *Searcher) Clock() func() {
	start := time.Now()
	return func() { *s.Seconds += time.Since(start).Seconds() }
}

// Lists returns neighbour lists that hold at least what q asks for, but for ties with much of the table.
func (s *Searcher) Lists(ctx context.Context, q knn.Query) (*knn.Lists, error) {
	q.K = min(q.K, len(s.Rows.First))
	q.SkipHugeTies = true
	nearestOnly := q.Radius == 0 && q.K > 0
	if nearestOnly && q.K <= s.widest {
		return s.lists, nil
	}
	defer s.Clock()()
	index, err := s.finder(ctx)
	if err != nil {
		return nil, s.Explain(err)
	}
	lists, err := index.Neighbors(ctx, q)
	if err != nil {
		return nil, s.Explain(err)
	}
	if nearestOnly {
		return lists, s.Remember(lists, q.K)
	}
	return lists, nil
}

// Remember keeps the lists of the k nearest, unless float64 could not hold their squared distances.
func (s *Searcher) Remember(lists *knn.Lists, k int) error {
	if k > 1 && slices.Max(lists.Reach2) < cutoff.Underflow {
		return errTooSmall
	}
	s.lists, s.widest = lists, k
	return nil
}

// A Graph joins two distinct points if either has the other within its reach.
type Graph struct {
	Edges  *knn.Graph
	Reach2 []float64 // the squared reach of each distinct point
	Tied   []bool    // whether a point's neighbours end at a tie with much of the table, or are unknown
}

// Graph returns the graph of a query. If separate is true, K counts the copies of a row too.
func (s *Searcher) Graph(ctx context.Context, q knn.Query, separate bool) (Graph, error) {
	lists, err := s.Lists(ctx, q)
	if err != nil {
		return Graph{}, err
	}
	counts := s.Rows.Counts(separate)
	tooLong := counts != nil || lists == s.lists && s.widest > q.K
	if s.Frugal && s.widest <= q.K {
		s.lists, s.widest = nil, 0
	}
	if q.K > 0 && tooLong {
		lists = lists.Nearest(q.K, counts)
	}
	edges, err := lists.Graph(ctx, s.Options)
	if err != nil {
		return Graph{}, s.Explain(err)
	}
	if lists != s.lists { // Nothing keeps them.
		pages.Release(lists.Index)
		pages.Release(lists.Dist2)
	}
	return Graph{Edges: edges, Reach2: slices.Clip(lists.Reach2), Tied: s.tied(lists)}, nil
}

// tied returns Graph.Tied. A point whose first FirstNeighbors come before the tie has neighbours of its
// own, and keeps them however large N is.
func (s *Searcher) tied(lists *knn.Lists) []bool {
	tied := make([]bool, len(lists.Reach2))
	if s.given != nil {
		copy(tied, s.given.unlinked)
	}
	for point, cut := range lists.Cut {
		tied[point] = tied[point] || cut && lists.Start[point+1]-lists.Start[point] < FirstNeighbors
	}
	return tied
}

// Bridges returns the closest pairs that join pieces into a minimum spanning tree, given the piece
// of each distinct point.
func (s *Searcher) Bridges(ctx context.Context, piece []int32) ([]knn.Edge, error) {
	index, err := s.finder(ctx)
	if err != nil {
		return nil, s.Explain(err)
	}
	edges, err := index.Bridges(ctx, piece)
	return edges, s.Explain(err)
}

// A Size is an estimate of what the graph of a query takes.
type Size struct {
	Entries    int   // of the graph
	GraphBytes int64 // held from then on, with the lists if they are kept
	PeakBytes  int64 // held while the graph is made
}

// Size estimates the graph of a query from its K. The edges within a radius cannot be foreseen, and count as none.
func (s *Searcher) Size(q knn.Query) Size {
	// The graph adds the edges that only one end lists. Many dimensions have many of those.
	const edgesPerListed, edgesPerListedInFewDimensions = 1.5, 1.1
	nodes, listed := float64(len(s.Rows.First)), 0.0
	if q.Radius == 0 {
		listed = nodes * min(float64(q.K), nodes)
	}
	entries := edgesPerListed * listed
	if s.Rows.InFewDimensions() {
		entries = edgesPerListedInFewDimensions * listed
	}
	entries = min(entries, nodes*nodes, 1<<56) // The last bound keeps the bytes within an int64.
	lists, graph := pages.EntryBytes*int64(min(listed, entries)), pages.EntryBytes*int64(entries)
	size := Size{Entries: int(entries), GraphBytes: graph, PeakBytes: int64(peakFactor * float64(lists+graph))}
	if !s.Frugal {
		size.GraphBytes += lists
	}
	return size
}

// InFewDimensions reports whether the points have at most three columns. Their graphs are thin and
// nearly symmetric, and so need less memory.
func (r *Rows) InFewDimensions() bool { return r.Points != nil && r.Points.Width() <= 3 }

// Explain restates a refusal of package knn in the terms of a fit.
func (s *Searcher) Explain(err error) error {
	large, ok := errors.AsType[*knn.TooLargeError](err)
	switch {
	case !ok:
		return err
	case large.Ties:
		return notice.Refusef(TooManyTies, "too many ties: so many rows are equally far apart that their neighbours would take about %s. "+
			"Add a column that tells them apart, or try {pca} or another {metric}", words.Size(large.Bytes))
	}
	return s.Budget.Refuse(int64(peakFactor*float64(large.Bytes)), FewerEdges)
}
