package kmeans

import (
	"math"
	"testing"

	"github.com/diffmap/diffmap/internal/dense"
)

// For the density x on 0…1, the best two clusters meet halfway between their means, at (√5 − 1)/2.
func TestWeightsMoveTheBorder(t *testing.T) {
	for _, n := range []int{1000, 3 * leastSample} {
		points := dense.New(n, 1)
		for i := range n {
			points.Data[i] = (float64(i) + 0.5) / float64(n)
		}
		cluster, err := Divide(t.Context(), points, points.Data, 2, 1)
		if err != nil {
			t.Fatal(err)
		}
		left := 0.0
		for _, c := range cluster {
			if c == cluster[0] {
				left += 1 / float64(n)
			}
		}
		if want := (math.Sqrt(5) - 1) / 2; math.Abs(left-want) > 0.01 {
			t.Errorf("%d points: the border is at %.3f, and should be at %.3f", n, left, want)
		}
	}
}
