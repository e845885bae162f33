package parallel

import (
	"context"
	"errors"
	"slices"
	"testing"
)

func TestChunksDoNotDependOnThreads(t *testing.T) {
	want := [][2]int{{0, 4}, {4, 8}, {8, 10}}
	for _, threads := range []int{0, 1, 2, 16} {
		got, err := Map(t.Context(), threads, 10, 4, func(_, lo, hi int) [2]int { return [2]int{lo, hi} })
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("%d threads: got %v, %v; want %v", threads, got, err, want)
		}
	}
}

func TestNoChunkStartsAfterCancel(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	calls := 0
	err := For(ctx, 1, 100, 1, func(_, _, _ int) { calls++; cancel() })
	if calls != 1 || !errors.Is(err, context.Canceled) {
		t.Errorf("%d calls and error %v; want 1 and context.Canceled", calls, err)
	}
}
