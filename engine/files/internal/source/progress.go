package source

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"

	"github.com/diffmap/diffmap/internal/parallel"
)

// A progressReader counts the bytes taken from the input, reports them, and fails once ctx has ended.
type progressReader struct {
	ctx      context.Context
	threads  int
	progress func(done, total int64)
	file     *os.File

	mutex       sync.Mutex
	done, total int64
}

// Write counts bytes that have been read.
func (r *progressReader) Write(p []byte) (int, error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.done += int64(len(p))
	if r.total > 0 {
		r.done = min(r.done, r.total) // Some parts are read twice.
	}
	if r.progress != nil {
		r.progress(r.done, r.total)
	}
	return len(p), r.ctx.Err()
}

// ReadAt reads from the file, in parallel if p is large: copying from the page cache and faulting
// in fresh memory are both work for a core.
func (r *progressReader) ReadAt(p []byte, offset int64) (int, error) {
	const piece = 4 << 20 // bytes for one worker
	failures, err := parallel.Map(r.ctx, r.threads, len(p), piece, func(_, lo, hi int) error {
		_, err := r.file.ReadAt(p[lo:hi], offset+int64(lo))
		if err == nil {
			_, err = r.Write(p[lo:hi])
		}
		return err
	})
	if err := errors.Join(err, errors.Join(failures...)); err != nil {
		return 0, err
	}
	return len(p), nil
}

// A boundedExpansion holds a decompressor to the limits.
type boundedExpansion struct {
	r       io.Reader
	counter *progressReader
	size    int64
	err     error
}

func (e *boundedExpansion) Read(p []byte) (n int, err error) {
	if e.err != nil {
		return 0, e.err
	}
	n, err = e.r.Read(p)
	e.size += int64(n)
	switch {
	case e.size > MaxExpanded || e.size > ratioFree && e.size > maxRatio*e.counter.done:
		e.err = fmt.Errorf("it expands to more than the limit of %d GiB or %d times its size; if it is sound, unpack it first",
			MaxExpanded>>30, maxRatio)
	case err != nil && !errors.Is(err, io.EOF):
		e.err = Damaged(err)
	default:
		e.err = err
	}
	return n, e.err
}
