package analysis

import (
	"iter"
	"slices"

	"github.com/diffmap/diffmap/engine/analysis/internal/subgraph"
)

// A ballot finds the class that has most weight among some donors. It is not safe for concurrent use.
type ballot struct {
	classes []string
	shares  [][]classShare // by point
	votes   *subgraph.Tally
}

// A classShare is the share of a point's mass that has a class.
type classShare struct {
	class int32
	share float64
}

// newBallot takes the class of each row, or "" for none.
func newBallot(d *donors, classOf []string) *ballot {
	b := &ballot{classes: slices.Compact(slices.Sorted(slices.Values(classOf))), shares: make([][]classShare, len(d.rows))}
	b.votes = subgraph.NewTally(len(b.classes))
	for point, rows := range d.rows {
		for _, row := range rows {
			class, _ := slices.BinarySearch(b.classes, classOf[row])
			b.votes.Add(int32(class), d.weight(row)/d.mass[point])
		}
		for _, class := range b.votes.Groups {
			b.shares[point] = append(b.shares[point], classShare{class, b.votes.Weight[class]})
		}
		b.votes.Clear()
	}
	return b
}

// winner returns the class with the most weight among some points.
func (b *ballot) winner(near iter.Seq2[int32, float64]) string {
	defer b.votes.Clear()
	for point, weight := range near {
		for _, s := range b.shares[point] {
			b.votes.Add(s.class, weight*s.share)
		}
	}
	return b.classes[b.votes.Heaviest()]
}
