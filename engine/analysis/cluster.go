package analysis

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/diffmap/diffmap/engine"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/internal/dense"
)

// Auto lets Cluster choose the number of clusters, and Classify the number of steps.
const Auto = 0

// smallestGap stands for gaps that are lost in rounding, so that they can be divided by.
const smallestGap = 1e-16

// A Clustering divides the rows into clusters, numbered from 0, largest first.
type Clustering struct {
	Cluster []int // of each row
	Sizes   []int // of each cluster
}

// Cluster divides the rows into k clusters by k-means on the first k − 1 components ψ. With Auto,
// k is where one gap 1 − λ is the largest multiple of the gap before it. A graph in k pieces,
// bridged or not, has those as its clusters, and Auto chooses them.
func Cluster(ctx context.Context, m *engine.Map, k int) (*Clustering, error) {
	_, components := m.Dims()
	piece := m.Pieces()
	pieces, distinct := slices.Max(piece)+1, len(m.Walk().Degree)
	switch {
	case k < 0 || k > distinct:
		return nil, fmt.Errorf("--clusters is %d; it must be auto, or from 1 to the %d distinct rows", k, distinct)
	case k == pieces || k == Auto && pieces > 1:
		return bySize(piece, pieces), nil
	case k == 1:
		return bySize(make([]int, len(piece)), 1), nil
	case k == Auto && components < 2:
		return nil, errors.New("--clusters auto compares gaps, so it needs at least 2 --components")
	case k == Auto:
		k = min(steepestRise(m.Gaps()), distinct)
	case k-1 > components:
		return nil, fmt.Errorf("%d clusters need %d components, and the map has %d; fit it with --components %d", k, k-1, components, k-1)
	}
	psi := m.Psi().RawMatrix()
	points := dense.View(psi.Rows, psi.Cols, psi.Data).ColumnRange(0, k-1)
	cluster, err := kMeans(ctx, points, k, m.Options().Threads)
	if err != nil {
		return nil, err
	}
	return bySize(cluster, k), nil
}

// steepestRise returns the k for which gap k over gap k − 1, counted from 1, is largest: k
// clusters show as k − 1 small gaps.
func steepestRise(gaps []float64) (k int) {
	largest := 0.0
	for j := 1; j < len(gaps); j++ {
		if ratio := max(gaps[j], smallestGap) / max(gaps[j-1], smallestGap); ratio > largest {
			k, largest = j+1, ratio
		}
	}
	return k
}

// bySize renumbers clusters in place: the largest first, and of equal ones that with the earliest row.
func bySize(cluster []int, k int) *Clustering {
	number, sizes := vec.BySize(len(cluster), k, func(row int) int { return cluster[row] })
	for row, c := range cluster {
		cluster[row] = number[c]
	}
	return &Clustering{cluster, sizes}
}
