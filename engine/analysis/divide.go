package analysis

// This file makes k clusters of the groups that a table has.
//
// The hierarchy of bottlenecks is cut at k, if that gives clusters of comparable size. But in most real
// tables one group, the bulk, holds most of the rows, and the others are small. Such a division says
// nothing about most rows, so all rows are then divided by k-means on a diffusion map.

import (
	"context"

	"gonum.org/v1/gonum/floats"

	"github.com/diffmap/diffmap/engine"
	"github.com/diffmap/diffmap/engine/analysis/internal/kmeans"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/internal/dense"
)

const (
	// bulkShare is the share of the rows above which a group is the bulk. Two of three equal groups stay below it.
	bulkShare = 0.7
	// leastOfEvenShare is the share of the mean cluster size below which a cluster is too small to be useful.
	leastOfEvenShare = 0.2
	// gapRange bounds how much more the slowest mode weighs than the last, so that the other modes
	// still count beside the spectral gap 0 of a disconnected graph.
	gapRange = 10
)

// divide returns k clusters, given the groups that bottlenecks separate.
func (d *divider) divide(ctx context.Context, groups division, k int) (division, error) {
	if k == groups.count() {
		if suffice, err := d.suffice(ctx, groups); err != nil || suffice {
			return groups, err
		}
	}
	nearest := d.cut(max(k, d.hierarchy.Components))
	hasBulk := max(groups.mass[0], nearest.mass[0]) > bulkShare*vec.Sum(groups.mass)
	if nearest.count() > k {
		var err error
		if nearest, err = d.joinComponents(ctx, nearest, k); err != nil {
			return nearest, err
		}
	}
	if k > 1 && d.study.space != nil && (hasBulk || !nearest.isEven()) {
		// The map may have fewer than k distinct places.
		if clusters, err := d.divideOnMap(ctx, k); err != nil || clusters.count() == k {
			return clusters, err
		}
	}
	return nearest, nil
}

// suffice reports whether the groups should be returned when exactly their number of clusters was asked
// for. Groups of comparable size always are. Small groups must be clearly separate, and lie farther from
// the mean than the typical row does. They do so if their share of the variance exceeds their share of the rows.
func (d *divider) suffice(ctx context.Context, groups division) (bool, error) {
	if groups.isEven() || d.study.space == nil {
		return true, nil
	}
	spread, err := d.spread(ctx, groups)
	return d.hierarchy.Clear && spread.Explained > 1-groups.mass[0]/vec.Sum(groups.mass), err
}

// divideOnMap runs k-means on the user's map, or else on one of its own. It prefers a small N, which
// follows the folds of the data. But where there are small groups, the eigenvectors for a small N are
// localized on those, so it then takes a share of the rows for N.
func (d *divider) divideOnMap(ctx context.Context, k int) (clusters division, err error) {
	s := d.study
	mayWiden := engine.NeighborsAt(engine.WideShare, len(d.graph.Mass)) >= 2*engine.FirstNeighbors
	if s.graphIsSet() {
		clusters, err = d.kMeans(ctx, s.fitted, k)
		if err == nil && s.hasWalk() && mayWiden && !clusters.isEven() {
			s.noteGraph("On that graph, small groups take up some of the clusters. To divide the bulk evenly, leave the graph to the analysis.")
		}
		return clusters, err
	}
	var m *engine.Map
	divideOn := func(fit func(context.Context) (*engine.Map, error)) {
		if m, err = fit(ctx); err == nil {
			clusters, err = d.kMeans(ctx, m, k)
		}
	}
	if !mayWiden || d.hierarchy.Groups == 1 {
		divideOn(s.fineMap)
	}
	if err == nil && mayWiden && (m == nil || !clusters.isEven()) {
		divideOn(s.wideMap)
	}
	if err == nil {
		s.noteGraph("The rows are divided by k-means on the map with N = %d.", m.Summary().Neighbors)
	}
	return clusters, err
}

// isEven reports whether the smallest cluster has at least leastOfEvenShare of the mean mass.
func (v division) isEven() bool { return floats.Min(v.mass) >= leastOfEvenShare*vec.Mean(v.mass) }

// kMeans runs k-means on a map's coordinates ψ/(1 − λ), which sum the walk over all times.
func (d *divider) kMeans(ctx context.Context, m *engine.Map, k int) (division, error) {
	gaps, psi := m.Gaps(), m.Psi()
	weights := vec.Map(gaps, func(gap float64) float64 { return 1 / max(gap, gaps[len(gaps)-1]/gapRange, smallestGap) })
	coordinates := dense.New(len(d.graph.Mass), len(gaps))
	for i, row := range d.rows {
		floats.MulTo(coordinates.Row(int(d.node[i])), psi.RawRowView(int(row)), weights)
	}
	cluster, err := kmeans.Divide(ctx, coordinates, d.graph.Mass, k, d.study.options.Threads)
	return d.newDivision(cluster), err
}

// joinComponents joins groups that no edge connects, by k-means on their means. In a given graph
// nothing says which are close, so the k − 1 largest stay, and the others make one cluster.
func (d *divider) joinComponents(ctx context.Context, components division, k int) (division, error) {
	cluster := vec.Sequence[int32](0, components.count())
	if d.study.space != nil {
		spread, err := d.spread(ctx, components)
		if err != nil {
			return components, err
		}
		if cluster, err = kmeans.Divide(ctx, spread.Means, components.mass, k, d.study.options.Threads); err != nil {
			return components, err
		}
	}
	return d.newDivision(vec.Map(components.of, func(component int32) int32 { return min(cluster[component], int32(k-1)) })), nil
}
