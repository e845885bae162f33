package parallel

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"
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

func TestNestedLoopsFinishAndLeaveNoGoroutine(t *testing.T) {
	before := runtime.NumGoroutine()
	var callers sync.WaitGroup
	for threads := range 6 {
		callers.Go(func() {
			for range 300 {
				var visits [8][5]int
				_ = For(t.Context(), threads, 8, 1, func(_, i, _ int) {
					_ = For(t.Context(), threads, 5, 1, func(_, j, _ int) { visits[i][j]++ })
				})
				if slices.ContainsFunc(visits[:], func(row [5]int) bool { return row != [5]int{1, 1, 1, 1, 1} }) {
					t.Errorf("%d threads: the chunks were visited %v times", threads, visits)
					return
				}
			}
		})
	}
	callers.Wait()
	for tries := 0; runtime.NumGoroutine() > before; tries++ {
		if time.Sleep(time.Millisecond); tries > 10_000 {
			t.Fatalf("%d goroutines are left of %d", runtime.NumGoroutine(), before)
		}
	}
}
