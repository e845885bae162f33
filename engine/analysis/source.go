package analysis

// This file chooses the graph of an analysis. A map that shows most of a table well may need wide
// neighbourhoods, in which a small group dissolves, and that group may be just what an analysis is
// asked for. So unless the user has set a graph, clusters and classes come from a kNN graph of their
// own, the fine graph. Its weights fall more steeply than a map's, so that the few long edges between
// two groups count for little.

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/engine"
	"github.com/diffmap/diffmap/engine/internal/kernel"
	"github.com/diffmap/diffmap/engine/internal/search"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/engine/prepare"
	"github.com/diffmap/diffmap/engine/table"
	"github.com/diffmap/diffmap/knn"
	"github.com/diffmap/diffmap/knn/points"
)

// A Source holds the rows to analyse: a *engine.Map, a *engine.Space if no map is wanted, or a type
// that embeds either. If the options of a map set its graph, the analysis uses that graph. Otherwise
// it makes its own, and a space gives the same result as its map.
type Source interface {
	Table() *table.Table
	Points() *points.Points
	Options() engine.Options
	RowWeights() []float64
}

// mapSource has the methods of *engine.Map that analyses use.
type mapSource interface {
	Space() *engine.Space
	Walk() *engine.Walk
	Summary() engine.Summary
	Labels() []table.Label
	Dims() (rows, components int)
	Landmarks() int
	Pieces() []int
	Gaps() []float64
	Psi() *mat.Dense
}

// spaceSource has the methods of *engine.Space that analyses use.
type spaceSource interface {
	Lists(ctx context.Context, n int) (lists *knn.Lists, pointOf []int32, err error)
	Fit(ctx context.Context, options engine.Options) (*engine.Map, error)
	Recipe() *prepare.Recipe
}

// steepest is the largest s in the weights of the fine graph. Beyond it, pairs of close rows come
// loose from the others.
const steepest = 8

// A study is a source with what an analysis has made of it so far.
type study struct {
	Source
	fitted  mapSource   // nil for a space
	space   spaceSource // nil for a given graph
	rows    int
	threads int
	notices notice.List

	dimension float64 // of the rows, once a kNN graph is chosen
}

func newStudy(source Source) (*study, error) {
	s := &study{Source: source}
	switch known := source.(type) {
	case mapSource:
		s.fitted = known
		s.rows, _ = known.Dims()
		if space := known.Space(); space != nil {
			s.space = space
		}
	case spaceSource:
		s.space, s.rows = known, source.Points().Len()
	default:
		return nil, fmt.Errorf("the source is a %T; it must be or embed a *engine.Map or a *engine.Space", source)
	}
	s.threads = source.Options().Threads
	return s, nil
}

// noteGraph says which graph or map the analysis uses.
func (s *study) noteGraph(format string, args ...any) {
	s.notices = append(s.notices, notice.Notef(GraphUsed, format, args...))
}

// labelled returns the source's table, or for a given graph one of its labels alone.
func labelled(source Source) *table.Table {
	if m, isMap := source.(mapSource); isMap && source.Table() == nil {
		return &table.Table{Matrix: new(mat.Dense), Labels: m.Labels()}
	}
	return source.Table()
}

// graphIsSet reports whether the user has given the graph, or options that shape it.
func (s *study) graphIsSet() bool { return s.space == nil || !s.Options().ChoosesGraph() }

// hasWalk reports whether the source is a map with a walk on all rows, which landmarks do not give.
func (s *study) hasWalk() bool { return s.fitted != nil && s.fitted.Landmarks() == 0 }

// graph returns the user's graph without its bridges and loops, or else the fine graph. steepness
// gives s of that graph's weights for the dimension of the data.
func (s *study) graph(ctx context.Context, steepness func(dimension float64) float64) (*kernel.Kernel, error) {
	if !s.graphIsSet() || !s.hasWalk() {
		return s.fineGraph(ctx, steepness)
	}
	s.noteGraph("The analysis uses the graph as it was set.")
	k, err := kernel.Of(s.fitted.Walk()).WithoutBridges(ctx)
	if err != nil {
		return nil, err
	}
	loopless := *k
	loopless.Graph.Loop = make([]float64, len(k.Degree))
	return &loopless, loopless.SumDegrees(ctx)
}

// fineGraph joins each distinct row to its N nearest. Between rows with the reaches r and r′ and the
// masses m and m′, an edge of length d weighs √(m·m′)·exp(−s·d²/(r·r′)). N is that of the narrowest
// map, or a third of a small table, so that it too can hold several groups.
//
// The kNN graph of n random points in D dimensions falls apart with a chance of about n·2^(−N·D),
// which matters on a long curve. So if the graph is in pieces, N rises until that chance is 1%.
func (s *study) fineGraph(ctx context.Context, steepness func(dimension float64) float64) (*kernel.Kernel, error) {
	const fewestNeighbors, chanceOfPieces = 3, 0.01
	lists, pointOf, err := s.space.Lists(ctx, engine.FirstNeighbors)
	if err != nil {
		return nil, err
	}
	n := len(lists.Reach2)
	s.dimension = dimension(lists)
	rule := kernel.Rule{Kind: kernel.Gaussian, Steepness: steepness(s.dimension), CopyPower: 0.5}
	build := func(neighbors int) (*kernel.Kernel, error) {
		if rule.Neighbors = neighbors; neighbors != engine.FirstNeighbors {
			if lists, _, err = s.space.Lists(ctx, max(neighbors, 2)); err != nil {
				return nil, err
			}
		}
		edges, err := lists.Graph(ctx, knn.Options{Threads: s.threads})
		if err != nil {
			return nil, err
		}
		return kernel.BuildInPlace(ctx, rule, search.Graph{Edges: edges, Reach2: lists.Reach2, Tied: lists.Cut}, pointOf, s.RowWeights(), s.threads)
	}
	k, err := build(min(engine.FirstNeighbors, max(n/3, fewestNeighbors), n))
	enough := int(math.Ceil(math.Log2(float64(n)/chanceOfPieces) / math.Floor(s.dimension)))
	if err == nil && k.MappedPieces > 1 && enough > engine.FirstNeighbors {
		k, err = build(enough)
	}
	s.noteGraph("The analysis uses a graph of its own, with N = %d and the weights exp(−%.2g·d²/(r·r′)).", rule.Neighbors, rule.Steepness)
	return k, err
}

// dimension estimates the intrinsic dimension D of the rows, at least 1, from how fast their lists
// grow: half the rows have their 2k-th neighbour within 2^(1/D) times the distance of their k-th.
// It takes the lower of the estimates from the start and from the end of the lists, since near copies
// lower the first, and noise around a curve raises it. Neighbours that tie, as on a lattice, give +Inf.
func dimension(lists *knn.Lists) float64 {
	const sample = 10_000 // The points are in a random order.
	largest := 1.0        // of the median ratios of squared distances
	for _, k := range []int{1, (engine.FirstNeighbors - 1) / 2} {
		var ratios []float64
		for point := range min(len(lists.Reach2), sample) {
			if _, dist2 := lists.Row(point); len(dist2) > 2*k && dist2[k] > 0 {
				ratios = append(ratios, dist2[2*k]/dist2[k])
			}
		}
		if slices.Sort(ratios); len(ratios) > 0 {
			largest = max(largest, ratios[len(ratios)/2])
		}
	}
	return max(2/math.Log2(largest), 1)
}

// fineMap returns the source if it is a map with a walk on all rows, whose graph is set or narrow.
// Otherwise it fits the narrowest map.
func (s *study) fineMap(ctx context.Context) (mapSource, error) {
	if s.hasWalk() && (s.graphIsSet() || s.Options().FineOnly || s.fitted.Summary().Neighbors == engine.FirstNeighbors) {
		return s.fitted, nil
	}
	return s.space.Fit(ctx, engine.Options{Components: s.Options().Components, FineOnly: true})
}

// notedFineMap is fineMap with a note, if the map is another than the source.
func (s *study) notedFineMap(ctx context.Context) (mapSource, error) {
	m, err := s.fineMap(ctx)
	if err == nil && (s.fitted == nil || m.Summary().Neighbors != s.fitted.Summary().Neighbors) {
		s.noteGraph("The analysis uses a map of its own, with N = %d.", m.Summary().Neighbors)
	}
	return m, err
}

// wideMap returns a map whose N is engine.WideShare of the rows: the source if it is one, or a new fit.
func (s *study) wideMap(ctx context.Context) (mapSource, error) {
	if s.fitted != nil && s.Options().Accuracy == 0 {
		summary := s.fitted.Summary()
		if summary.Neighbors == engine.NeighborsAt(engine.WideShare, summary.DistinctRows) {
			return s.fitted, nil
		}
	}
	return s.space.Fit(ctx, engine.Options{Components: s.Options().Components, Share: engine.WideShare})
}
