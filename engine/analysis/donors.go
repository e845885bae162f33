package analysis

// This file averages what is known at the nearest fitted rows, which Extend, Predict and Inverse all do.
// How many of them to take is found by trial: each of a sample of rows is held out with its copies,
// and estimated from the others.

import (
	"context"
	"iter"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/diffmap/diffmap/engine"
	"github.com/diffmap/diffmap/engine/internal/moments"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/knn"
	"github.com/diffmap/diffmap/knn/points"
)

// heldOutPoints is the size of the sample, which measures an error to a few per cent.
const heldOutPoints = 2000

// neighborCounts are tried for the number of points that an average takes in, in rising order.
var neighborCounts = []int{1, 2, 4, 8, 15, 30}

// donors are the rows at which something is known, with each group of copies as one point.
type donors struct {
	points    *points.Points
	rows      [][]int32 // by point
	mass      []float64 // by point: the weight of its rows
	weights   []float64 // by row; nil if all are equal
	index     *knn.Index
	resources engine.Resources

	heldOut     []int      // the points of the sample
	heldOutRows int        // the number of their rows
	others      *knn.Lists // each held-out point, and then its neighbours
}

// newDonors takes the rows of a map that are known and weigh more than 0, with their positions in p.
// what names the known quantity in a refusal.
func newDonors(ctx context.Context, m *engine.Map, p *points.Points, isKnown func(row int) bool, what string) (*donors, error) {
	r := m.Options().Resources
	d := &donors{weights: m.RowWeights(), resources: r}
	rows := vec.Where[int32](p.Len(), func(row int) bool { return isKnown(row) && d.weight(int32(row)) > 0 })
	tooFew := notice.Refusef(NothingKnown, "%s is known for fewer than 2 distinct rows of the fit, so there is nothing to go by", what)
	if len(rows) == 0 {
		return nil, tooFew
	}
	known := p.Select(rows)
	first, pointOf, err := points.Distinct(ctx, known, r.Threads)
	if err != nil {
		return nil, err
	}
	if len(first) < 2 {
		return nil, tooFew
	}
	d.points, d.rows, d.mass = known.Select(first), vec.Members(pointOf, vec.Tally(pointOf, len(first))), make([]float64, len(first))
	for point, copies := range d.rows {
		for i, place := range copies {
			copies[i] = rows[place]
			d.mass[point] += d.weight(copies[i])
		}
	}
	d.index, err = knn.NewIndex(ctx, d.points, knn.Options{Method: r.Search, Threads: r.Threads, MaxBytes: r.MemoryLimit() / 2})
	if err != nil {
		return nil, err
	}
	d.heldOut = vec.Sample(len(first), heldOutPoints)
	d.heldOutRows = vec.SumOf(d.heldOut, func(point int) int { return len(d.rows[point]) })
	d.others, err = d.search(ctx, d.pick(d.heldOut), neighborCounts[len(neighborCounts)-1]+1)
	return d, err
}

func (d *donors) weight(row int32) float64 { return moments.Weight(d.weights, int(row)) }

// pick returns some of the points.
func (d *donors) pick(chosen []int) *points.Points { return d.points.Select(vec.Narrow(chosen)) }

// search returns the lists that an average over count points needs for each query.
func (d *donors) search(ctx context.Context, queries *points.Points, count int) (*knn.Lists, error) {
	return d.index.Join(ctx, queries, knn.Query{K: count + 1}, nil, nil)
}

// near yields the count points nearest to a query, each with its weight in the average.
func (d *donors) near(lists *knn.Lists, query, count int) iter.Seq2[int32, float64] {
	index, dist2 := lists.Row(query)
	return d.weigh(index, dist2, count)
}

// weigh gives a point at distance d the weight 1 − d²/r² times its mass, where r is the distance
// to the first point that is left out. So an average changes smoothly as points enter and leave it.
// The weights add up to 1.
func (d *donors) weigh(index []int32, dist2 []float64, count int) iter.Seq2[int32, float64] {
	reach2 := max(dist2[min(count, len(dist2)-1)]*knn.Tie, math.SmallestNonzeroFloat64) // Points that all tie share the weight.
	weight := func(e int) float64 {
		return d.mass[index[e]] * max(1-dist2[e]/reach2, 0)
	}
	total := 0.0
	for e := range index {
		total += weight(e)
	}
	return func(yield func(int32, float64) bool) {
		for e, point := range index {
			if w := weight(e); w > 0 && !yield(point, w/total) {
				return
			}
		}
	}
}

// heldOutMean returns the weighted mean of a quantity over the rows of the sample, given its weighted
// sum over the rows of the i-th point.
func (d *donors) heldOutMean(sum func(i int) float64) float64 {
	return vec.SumOf(vec.Sequence[int](0, len(d.heldOut)), sum) / vec.Sum(vec.Pick(d.mass, d.heldOut))
}

// bestCount returns the one of neighborCounts with the least mean loss over the sample, and that mean.
// loss gets a point of the sample and its neighbours, and returns the weighted sum over the point's rows.
func (d *donors) bestCount(loss func(i int, near iter.Seq2[int32, float64]) float64) (count int, meanLoss float64) {
	losses := vec.Map(neighborCounts, func(count int) float64 {
		return d.heldOutMean(func(i int) float64 {
			index, dist2 := d.others.Row(i)
			return loss(i, d.weigh(index[1:], dist2[1:], count)) // The first is the point itself.
		})
	})
	best := floats.MinIdx(losses)
	return neighborCounts[best], losses[best]
}
