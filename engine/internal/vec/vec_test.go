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

func TestEncodeNumbersValuesByFirstAppearance(t *testing.T) {
	distinct, codes := Encode([]string{"b", "a", "b", "", "a"})
	if !slices.Equal(distinct, []string{"b", "a", ""}) || !slices.Equal(codes, []int32{0, 1, 0, 2, 1}) {
		t.Errorf("got %q and %v", distinct, codes)
	}
}

func TestPickKeepsAnAbsentColumnAbsent(t *testing.T) {
	if got := Pick([]float64(nil), []int{2, 0}); got != nil {
		t.Errorf("got %v", got)
	}
}
