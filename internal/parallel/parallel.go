// Package parallel runs loops on several goroutines, in chunks whose bounds do not depend on
// the number of goroutines. Results that are combined in chunk order are therefore the same
// bytes at any thread count.
package parallel

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
)

// Threads returns requested, or the number of usable cores if requested is not positive.
func Threads(requested int) int {
	if requested > 0 {
		return requested
	}
	return runtime.GOMAXPROCS(0)
}

// Chunks returns how many chunks of the given size cover n items.
func Chunks(n, size int) int { return (n + size - 1) / size }

// For calls body on [0, size), [size, 2·size), … up to n, and returns when all calls have.
// Calls with the same worker, which is below Threads(threads), never overlap, so worker may
// index scratch space. Once ctx ends no further chunk starts, and For returns ctx's error.
func For(ctx context.Context, threads, n, size int, body func(worker, lo, hi int)) error {
	work := chunkTaker(ctx, n, size, body)
	var group sync.WaitGroup
	for worker := 1; worker < min(Threads(threads), Chunks(n, size)); worker++ {
		group.Go(func() { work(worker) })
	}
	work(0)
	group.Wait()
	return ctx.Err()
}

// chunkTaker returns the function by which each worker takes chunks until none is left.
func chunkTaker(ctx context.Context, n, size int, body func(worker, lo, hi int)) func(worker int) {
	var next atomic.Int64
	return func(worker int) {
		for ctx.Err() == nil {
			lo := int(next.Add(1)-1) * size
			if lo >= n {
				return
			}
			body(worker, lo, min(lo+size, n))
		}
	}
}

// Map is For with one result for each chunk, returned in chunk order.
func Map[T any](ctx context.Context, threads, n, size int, body func(worker, lo, hi int) T) ([]T, error) {
	results := make([]T, Chunks(n, size))
	err := For(ctx, threads, n, size, func(worker, lo, hi int) { results[lo/size] = body(worker, lo, hi) })
	return results, err
}

// PerWorker returns a function that gives each worker its scratch space, made when first needed.
func PerWorker[T any](threads int, create func(worker int) *T) func(worker int) *T {
	made := make([]*T, Threads(threads))
	return func(worker int) *T {
		if made[worker] == nil {
			made[worker] = create(worker)
		}
		return made[worker]
	}
}

// ChunkRows returns how many rows of so many columns make a convenient piece of parallel work.
func ChunkRows(columns int) int {
	const chunkNumbers = 1 << 16
	return max(1, chunkNumbers/columns)
}
