package analysis

// This file chooses the graph of an analysis. A map that shows most of a table well may need wide
// neighbourhoods, in which a small group dissolves, and that group may be just what an analysis is
// asked for. So unless the user has set a graph, clusters and classes come from a kNN graph of their
// own, the fine graph. Its weights fall more steeply than a map's, so that the few long edges between
// two groups count for little.

import (
	"context"
	"errors"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/engine"
	"github.com/diffmap/diffmap/engine/internal/kernel"
	"github.com/diffmap/diffmap/engine/internal/search"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/engine/table"
	"github.com/diffmap/diffmap/knn"
)

// A Source holds the rows to analyse: a *engine.Map, or a *engine.Space if no map is wanted. If the
// options of a map set its graph, the analysis uses that graph. Otherwise it makes its own, and a space
// gives the same result as its map. Any other type has its table mapped afresh with its options.
type Source interface {
	Table() *table.Table
	Options() engine.Options
}

// steepest is the largest s in the weights of the fine graph. Beyond it, pairs of close rows come
// loose from the others.
const steepest = 8

// A study is a source with what an analysis has made of it so far.
type study struct {
	fitted  *engine.Map   // nil for a space
	space   *engine.Space // nil for a given graph
	options engine.Options
	weights []float64 // of the rows; nil if they have none
	rows    int
	notices notice.List

	dimension float64 // of the rows, once a kNN graph is chosen
}

var errNoSource = errors.New("there is no map or space to analyse")

func newStudy(ctx context.Context, source Source) (*study, error) {
	switch known := source.(type) {
	case nil:
		return nil, errNoSource
	case *engine.Map:
		return studyOf(known), nil
	case *engine.Space:
		return &study{space: known, options: known.Options(), weights: known.RowWeights(), rows: known.Points().Len()}, nil
	}
	m, err := engine.Fit(ctx, source.Table(), source.Options())
	if err != nil {
		return nil, err
	}
	return studyOf(m), nil
}

func studyOf(m *engine.Map) *study {
	rows, _ := m.Dims()
	return &study{fitted: m, space: m.Space(), options: m.Options(), weights: m.RowWeights(), rows: rows}
}

// noteGraph says which graph or map the analysis uses.
func (s *study) noteGraph(format string, args ...any) {
	s.notices = append(s.notices, notice.Notef(GraphUsed, format, args...))
}

// labelled returns the table of a source, or for the map of a given matrix one of its labels alone.
func labelled(source Source) *table.Table {
	if m, isMap := source.(*engine.Map); isMap && m.Table() == nil {
		return &table.Table{Matrix: new(mat.Dense), Labels: m.Labels()}
	}
	return source.Table()
}

// graphIsSet reports whether the user has given the graph, or options that shape it.
func (s *study) graphIsSet() bool { return s.space == nil || !s.options.ChoosesGraph() }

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
		edges, err := lists.Graph(ctx, knn.Options{Threads: s.options.Threads})
		if err != nil {
			return nil, err
		}
		return kernel.BuildInPlace(ctx, rule, search.Graph{Edges: edges, Reach2: lists.Reach2, Tied: lists.Cut}, pointOf, s.weights, s.options.Threads)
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
		largest = max(largest, vec.Median(ratios))
	}
	return max(2/math.Log2(largest), 1)
}

// fineMap returns the source if it is a map with a walk on all rows, whose graph is set or narrow.
// Otherwise it fits the narrowest map.
func (s *study) fineMap(ctx context.Context) (*engine.Map, error) {
	if s.hasWalk() && (s.graphIsSet() || s.options.FineOnly || s.fitted.Summary().Neighbors == engine.FirstNeighbors) {
		return s.fitted, nil
	}
	return s.space.Fit(ctx, engine.Options{Components: s.options.Components, FineOnly: true})
}

// notedFineMap is fineMap with a note, if the map is another than the source.
func (s *study) notedFineMap(ctx context.Context) (*engine.Map, error) {
	m, err := s.fineMap(ctx)
	if err == nil && (s.fitted == nil || m.Summary().Neighbors != s.fitted.Summary().Neighbors) {
		s.noteGraph("The analysis uses a map of its own, with N = %d.", m.Summary().Neighbors)
	}
	return m, err
}

// wideMap returns a map whose N is engine.WideShare of the rows: the source if it is one, or a new fit.
func (s *study) wideMap(ctx context.Context) (*engine.Map, error) {
	if s.fitted != nil && s.options.Accuracy == 0 {
		summary := s.fitted.Summary()
		if summary.Neighbors == engine.NeighborsAt(engine.WideShare, summary.DistinctRows) {
			return s.fitted, nil
		}
	}
	return s.space.Fit(ctx, engine.Options{Components: s.options.Components, Share: engine.WideShare})
}
