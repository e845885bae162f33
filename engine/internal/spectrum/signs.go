package spectrum

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/diffmap/diffmap/engine/internal/cutoff"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/internal/parallel"
)

// OrientInPlace fixes the sign of each component, as the last step of making a spectrum. A
// coordinate rises with guide, which has a number or NaN for each row. Without a guide, or a trend
// in it, the entry of largest magnitude is positive.
func (s *Spectrum) OrientInPlace(ctx context.Context, c Convention, guide []float64) error {
	gains := s.Gains(c.Power)
	return parallel.For(ctx, s.Threads, len(s.Psi), 1, func(_, k, _ int) {
		psi := s.Psi[k]
		value := func(node int32) float64 { return psi[node] * s.factor(c, int(node)) }
		sign := s.leadingEntry(value)
		if guide != nil {
			if trend := s.trend(value, guide) * gains[k]; math.Abs(trend) > 0 {
				sign = trend
			}
		}
		if sign < 0 {
			floats.Scale(-1, psi)
		}
	})
}

// leadingEntry returns the value of largest magnitude. Of nodes that nearly tie, that of lowest rank decides.
// Rows of weight 0 have no say.
func (s *Spectrum) leadingEntry(value func(node int32) float64) (leading float64) {
	nodes, largest, rank := int32(len(s.Nodes.Degree)), 0.0, math.MaxInt
	for node := range nodes {
		if size := math.Abs(value(node)); size > largest && !s.Nodes.Weightless(int(node)) {
			largest = size
		}
	}
	for node := range nodes {
		if math.Abs(value(node)) >= largest*cutoff.Leading && s.Nodes.Rank(int(node)) < rank && !s.Nodes.Weightless(int(node)) {
			leading, rank = value(node), s.Nodes.Rank(int(node))
		}
	}
	return leading
}

// trend returns the correlation of value and guide, over the rows where guide has a number.
func (s *Spectrum) trend(value func(node int32) float64, guide []float64) float64 {
	rows := vec.Where[int32](len(guide), func(row int) bool { return !math.IsNaN(guide[row]) })
	var weights []float64
	if s.Nodes.RowWeights != nil {
		weights = vec.Pick(s.Nodes.RowWeights, rows)
	}
	return stat.Correlation(vec.Map(vec.Pick(s.Nodes.Node, rows), value), vec.Pick(guide, rows), weights)
}
