package main

import (
	"context"
	"errors"
	"runtime"
	"runtime/metrics"

	"github.com/diffmap/diffmap/engine/files"
	"github.com/diffmap/diffmap/engine/table"
)

var errTableTooLarge = errors.New("reading the table takes more memory than --max-memory allows; raise that, or use a smaller file")

// readWithin is files.Read, but stops once the heap has grown by more than the limit, unless that is 0.
// The size of a text or compressed table is not known beforehand.
func readWithin(ctx context.Context, path string, opt files.Options, limit int64) (*table.Table, error) {
	if limit == 0 {
		return files.Read(ctx, path, opt)
	}
	allowed := float64(limit)
	if !isArray(path) {
		allowed *= 1.5 // the reader reserves that much for the cells it expects, and touches only what it needs
	}
	allowed += heapBytes()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	show := opt.Progress
	opt.Progress = func(done, total int64) {
		if ctx.Err() == nil && heapExceeds(allowed) {
			stop(errTableTooLarge)
		}
		if show != nil {
			show(done, total)
		}
	}
	t, err := files.Read(ctx, path, opt)
	if errors.Is(context.Cause(ctx), errTableTooLarge) {
		return nil, inFile(path, errTableTooLarge)
	}
	return t, err
}

// heapExceeds reports whether the live objects take more than so many bytes.
func heapExceeds(bytes float64) bool {
	if heapBytes() <= bytes {
		return false
	}
	runtime.GC()
	return heapBytes() > bytes
}

func heapBytes() float64 {
	objects := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(objects)
	return float64(objects[0].Value.Uint64())
}
