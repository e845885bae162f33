package analysis

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/diffmap/diffmap/engine/analysis/internal/bottleneck"
	"github.com/diffmap/diffmap/engine/drivers"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/engine/table"
	"github.com/diffmap/diffmap/internal/words"
)

// A Clustering divides the rows into clusters, numbered from 0 by their shares, largest first.
type Clustering struct {
	Cluster []int     // of each row; −1 for one that the graph does not link to any group
	Sizes   []int     // the number of rows in each cluster
	Shares  []float64 // each cluster's share of the rows that have one, by their weights if there are any
	// Explained is the share of the prepared rows' variance that lies between the clusters. It is
	// NaN for a given graph.
	Explained float64
	// Groups is the number of groups that bottlenecks separate, which is what Auto chooses.
	Groups int
	// Continuum says that the clusters cut through such a group, so that their borders are arbitrary.
	Continuum bool
	Notices   notice.List
}

// blurredShare is the share of the rows that may lie outside the main cluster of their group, as
// along a blurred border, before the clusters count as cuts through a continuum.
const blurredShare = 0.05

// Cluster divides the rows into k clusters. Auto gives the groups that bottlenecks or valleys of
// density separate, or one cluster if there are none. For a number, groups are joined or split,
// unless that leaves most rows in one cluster or makes some clusters tiny. Then k-means divides the
// rows on a diffusion map. If the table clearly has exactly k groups, those are the clusters, even
// if some are small, provided that the small ones lie outside the largest.
func Cluster(ctx context.Context, source Source, k int) (*Clustering, error) {
	s, err := newStudy(ctx, source)
	if err != nil {
		return nil, err
	}
	d, err := newDivider(ctx, s)
	if err != nil {
		return nil, err
	}
	if distinct := len(d.graph.Mass); k < 0 || k > distinct {
		return nil, notice.Refusef(notice.BadOption, "{clusters} is %d; it must be auto, or from 1 to the %d distinct rows", k, distinct)
	}
	if d.hierarchy, err = bottleneck.Find(ctx, d.graph, k, s.options.Threads); err != nil {
		return nil, err
	}
	groups := d.cut(d.hierarchy.Groups)
	clusters := groups
	if k != Auto {
		if clusters, err = d.divide(ctx, groups, k); err != nil {
			return nil, err
		}
	}
	c := &Clustering{Cluster: slices.Repeat([]int{-1}, s.rows), Sizes: make([]int, clusters.count()), Explained: math.NaN(), Groups: groups.count()}
	for i, row := range d.rows {
		c.Cluster[row] = int(clusters.of[d.node[i]])
		c.Sizes[c.Cluster[row]]++
	}
	c.Shares = vec.Map(clusters.mass, func(mass float64) float64 { return mass / vec.Sum(clusters.mass) })
	c.Continuum = d.shareOutside(groups, clusters) > blurredShare
	if s.space != nil {
		spread, err := d.spread(ctx, clusters)
		if err != nil {
			return nil, err
		}
		c.Explained = spread.Explained
		found, err := drivers.Find(ctx, source.Table(), s.space.Recipe(), s.options.Prepare, nil, s.weights, s.options.Threads)
		if err != nil {
			return nil, err
		}
		s.notices = append(s.notices, drivers.Notices(found)...)
	}
	c.Notices = slices.Concat(s.notices, c.describe(s.weights != nil))
	return c, nil
}

func (c *Clustering) describe(weighted bool) notice.List {
	const mostListed = 12
	counts := "rows: " + words.List(vec.Map(c.Sizes, strconv.Itoa), mostListed)
	if weighted {
		shares := vec.Map(c.Shares, func(share float64) string { return fmt.Sprintf("%.1f%%", 100*share) })
		counts += "; weighted shares: " + words.List(shares, mostListed)
	}
	var verdict notice.Phrase
	switch {
	case len(c.Sizes) == 1 && c.Groups == 1:
		verdict = notice.Phrasef(" No bottleneck divides the rows; a number of {clusters} cuts them into parts anyway.")
	case vec.Finite(c.Explained):
		verdict = notice.Phrasef(" They explain %.1f%% of the variance.", 100*c.Explained)
	}
	notices := notice.List{notice.Notef(ClustersFound, "Clusters: %d (%s).%s", len(c.Sizes), counts, verdict)}
	if c.Continuum {
		notices = append(notices, notice.Notef(Continuum, "The clusters are cuts through a continuum, so their borders are arbitrary. "+
			"By its bottlenecks, which {clusters auto} follows, the table has %s.", words.Count(c.Groups, "group")))
	}
	unlinked := vec.Where[int](len(c.Cluster), func(row int) bool { return c.Cluster[row] < 0 })
	if len(unlinked) > 0 {
		notices = append(notices, notice.Notef(Unreached,
			"Rows without a cluster, because the graph links them to no group: %d.", len(unlinked)).About(unlinked, nil))
	}
	return notices
}

// Columns returns the column cluster, which counts from 1.
func (c *Clustering) Columns() Columns {
	return columnsOf([]table.Label{{Name: "cluster", Values: codes(c.Cluster, 1)}}, "cluster")
}
