package grid

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/diffmap/diffmap/engine/internal/vec"
)

func TestTailsAgreeWithCounting(t *testing.T) {
	const rows, width = 100_000, 3
	random := rand.New(rand.NewPCG(1, 2))
	values := make([]float64, rows*width)
	for at := range values {
		values[at] = math.Round(random.NormFloat64() * []float64{1, 10, 1000}[at%width])
	}
	values[0], values[1] = math.Inf(1), math.NaN()
	g, err := New(make([]string, width), false, nil)
	if err == nil {
		err = AddArray(t.Context(), g, values, 1)
	}
	if err != nil {
		t.Fatal(err)
	}
	all := vec.Sequence[int](0, rows)
	tails, err := g.Tails(t.Context(), all, 3)
	if err != nil {
		t.Fatal(err)
	}
	for j := range width {
		for sign, got := range map[float64][]Tally{1: tails[j].Positive, -1: tails[j].Negative} {
			cells := map[float64]int{}
			for _, value := range g.Values(all, j) {
				if sign*value > 0 {
					cells[sign*value]++
				}
			}
			var want []Tally
			for _, size := range slices.Backward(slices.Sorted(maps.Keys(cells))) {
				want = append(want, Tally{sign * size, cells[size]})
			}
			if want = want[:min(len(want), TailLength)]; !slices.Equal(got, want) {
				t.Errorf("column %d: got %v, want %v", j, got, want)
			}
		}
	}
}
