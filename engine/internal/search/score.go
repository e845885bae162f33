package search

import (
	"context"
	"math"

	"github.com/diffmap/diffmap/engine/internal/picture"
)

// JudgedPoints is how many distinct points give a picture score. The difference between the scores of two
// plots is then good to about 0.01.
const JudgedPoints = 1200

// PictureScore returns the picture score of the first two of so many coordinates, judged on the first
// JudgedPoints. It asks for the coordinates of those points' rows alone.
func (s *Searcher) PictureScore(ctx context.Context, coordinates int, coordinate func(axis, row int) float64) (float64, error) {
	rows := s.Rows.First[:min(JudgedPoints, len(s.Rows.First))]
	axes := make([][]float64, min(coordinates, 2))
	weights := make([]float64, len(rows))
	for point, row := range rows {
		for axis := range axes {
			axes[axis] = append(axes[axis], coordinate(axis, int(row)))
		}
		weights[point] = float64(s.Rows.Copies[point])
	}
	if s.Rows.Weights != nil {
		clear(weights)
	}
	for row, weight := range s.Rows.Weights {
		if point := int(s.Rows.Point[row]); point < len(weights) {
			weights[point] += weight
		}
	}
	if s.given == nil {
		return picture.Score(ctx, picture.Points{Points: s.Rows.Points.Select(rows)}, axes, weights, s.Options.Threads)
	}
	dist2 := func(i, j int) float64 { return math.Pow(s.given.matrix.At(int(rows[i]), int(rows[j])), 2) }
	return picture.Score(ctx, picture.Distances(dist2), axes, weights, s.Options.Threads)
}
