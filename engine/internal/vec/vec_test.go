package vec

import (
	"slices"
	"testing"
)

func TestLargestAgreesWithAStableSort(t *testing.T) {
	scores := Sample(200, 200)
	want := Sequence[int](0, len(scores))
	slices.SortStableFunc(want, func(a, b int) int { return scores[b]%17 - scores[a]%17 })
	for _, count := range []int{0, 1, 30, 500} {
		got := Largest(len(scores), count, func(i int) float64 { return float64(scores[i] % 17) })
		if !slices.Equal(got, want[:min(count, len(want))]) {
			t.Errorf("the largest %d are %v", count, got)
		}
	}
}

func TestBySizeBreaksTiesByTheEarliestRow(t *testing.T) {
	group := []int{2, 0, 1, 1, 1, 0, 2}
	number, sizes := BySize(len(group), 3, func(row int) int { return group[row] })
	if !slices.Equal(number, []int{2, 0, 1}) || !slices.Equal(sizes, []int{3, 2, 2}) {
		t.Errorf("numbers %v, sizes %v", number, sizes)
	}
}
