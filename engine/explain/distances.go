package explain

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/diffmap/diffmap/engine"
	"github.com/diffmap/diffmap/engine/internal/kernel"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/knn"
	"github.com/diffmap/diffmap/knn/points"
)

// Distances says which variables weigh more in the distances than their number suggests.
type Distances struct {
	// Heaviest are the variables with the largest shares of the mean squared distance between rows.
	Heaviest []Share `json:"heaviest"`
	// Dominated says that the first of them holds a share out of all proportion.
	Dominated bool `json:"dominated"`
	// EdgeLength is the median distance between rows that the graph joins.
	EdgeLength float64    `json:"edge_length"`
	Discrete   []Discrete `json:"discrete"` // the widest gap first
	Copies     []Copies   `json:"copies"`   // the largest share first
}

// A Share is a variable's part of the mean squared distance between rows.
type Share struct {
	Variable
	Share float64 `json:"share"`
}

// Discrete is a variable that mostly takes a few values, so far apart that they split neighbourhoods.
type Discrete struct {
	Variable
	Levels   []float64 `json:"levels"`   // those values, rising
	Coverage float64   `json:"coverage"` // the share of the rows that have one of them
	Gap      float64   `json:"gap"`      // the widest step between them, as a distance
}

const (
	// A variable dominates with a quarter of the distances and three times an even share, or among
	// very few variables with nearly all.
	dominantShare    = 0.25
	dominantMultiple = 3
	nearlyAll        = 0.9

	// A variable is discrete if few levels hold most of the rows, as those of a survey's scale do.
	levelCoverage = 0.75
	mostLevels    = 10
	wideGap       = 0.5 // of the edge length: a step of this size changes who is a neighbour
)

// distances returns nil if the map does not add up squared differences of its variables.
func (v *variables) distances(ctx context.Context, m *engine.Map, profiles []profile, top int) (*Distances, error) {
	if p := m.Options().Prepare; p.Whiten || p.Metric.Angular() {
		return nil, nil
	}
	shares := vec.Generate(v.features.Width(), func(j int) float64 { return profiles[j].deviation * math.Abs(v.factors[j]) })
	total := floats.Norm(shares, 2)
	shares = vec.Map(shares, func(deviation float64) float64 { return math.Pow(deviation/cmp.Or(total, 1), 2) })
	used := floats.Count(func(share float64) bool { return share > 0 }, shares)
	length, err := edgeLength(ctx, m)
	if err != nil {
		return nil, err
	}
	d := &Distances{Heaviest: vec.Map(heaviest(shares, top), func(j int) Share { return Share{v.all[j], shares[j]} }), EdgeLength: length}
	d.Dominated = used > 1 && d.Heaviest[0].Share > min(nearlyAll, max(dominantShare, dominantMultiple/float64(used)))
	d.Discrete = v.discrete(profiles, wideGap*d.EdgeLength)
	d.Copies, err = v.copies(ctx, m, shares)
	return d, err
}

// heaviest returns up to so many of the features that enter distances, those with the largest shares first.
func heaviest(shares []float64, most int) []int {
	columns := vec.Where[int](len(shares), func(j int) bool { return shares[j] > 0 })
	slices.SortStableFunc(columns, func(a, b int) int { return falling(shares[a], shares[b]) })
	return columns[:min(len(columns), most)]
}

// discrete returns the features whose levels are more than the given distance apart.
func (v *variables) discrete(profiles []profile, wide float64) []Discrete {
	found := []Discrete{}
	for j, p := range profiles[:v.features.Width()] {
		d := Discrete{Variable: v.all[j], Levels: p.levels.values, Coverage: p.levels.weight / float64(v.rows)}
		for i := 1; i < len(d.Levels); i++ {
			d.Gap = max(d.Gap, (d.Levels[i]-d.Levels[i-1])*math.Abs(v.factors[j]))
		}
		if len(d.Levels) <= mostLevels && d.Coverage >= levelCoverage && d.Gap > wide {
			found = append(found, d)
		}
	}
	slices.SortStableFunc(found, func(a, b Discrete) int { return falling(a.Gap, b.Gap) })
	return found
}

// measuredEdges is the number of edges, or of rows with their edges, that gives a median to a few per cent.
const measuredEdges = 1000

// edgeLength returns the median distance between rows that the graph of m joins.
func edgeLength(ctx context.Context, m *engine.Map) (float64, error) {
	if k := kernel.Of(m.Walk()); k != nil {
		return vec.Median(graphEdges(k, m.Points())), nil
	}
	lengths, err := sampleEdges(ctx, m)
	return vec.Median(lengths), err
}

// graphEdges returns the lengths of some edges, spread evenly over the graph.
func graphEdges(k *kernel.Kernel, p *points.Points) (lengths []float64) {
	rowOf := make([]int, len(k.Degree))
	for row, node := range k.Node {
		rowOf[node] = row
	}
	x, y := make([]float64, p.Width()), make([]float64, p.Width())
	for e := 0; e < len(k.Graph.Index); e += 1 + len(k.Graph.Index)/measuredEdges {
		after, _ := slices.BinarySearch(k.Graph.Start, e+1) // the node after that of edge e
		lengths = append(lengths, floats.Distance(p.Row(x, rowOf[after-1]), p.Row(y, rowOf[k.Graph.Index[e]]), 2))
	}
	return lengths
}

// sampleEdges estimates the edge lengths of a landmark map, which has no graph of all rows. They are those
// of the kNN graph of a sample, in which N is the same share of the rows as in the map.
func sampleEdges(ctx context.Context, m *engine.Map) ([]float64, error) {
	all := m.Points()
	sample := all.Select(vec.Narrow(sampleRows(m, measuredEdges)))
	index, err := knn.NewIndex(ctx, sample, knn.Options{Threads: m.Options().Threads})
	if err != nil {
		return nil, err
	}
	others := max(1, min(m.Summary().Neighbors, all.Len())*sample.Len()/all.Len())
	lists, err := index.Neighbors(ctx, knn.Query{K: min(1+others, sample.Len())})
	if err != nil {
		return nil, err
	}
	// Neither a row and itself nor copies make an edge.
	return slices.DeleteFunc(vec.Map(lists.Dist2, math.Sqrt), func(length float64) bool { return length == 0 }), nil
}
