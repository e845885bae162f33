package source

// This file cuts text into chunks of whole lines, which are parsed in parallel while the next are
// read and decompressed.

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/diffmap/diffmap/engine/internal/number"
	"github.com/diffmap/diffmap/internal/parallel"
)

const chunkBytes = 1 << 20

// ErrLongLine refuses a text whose line does not end.
var ErrLongLine = fmt.Errorf(`a line is longer than the limit of %d MiB, or a quote (") is not closed`, MaxLine>>20)

// A Parser turns each chunk of a text into a T.
type Parser[T any] struct {
	Whole func(text []byte) int // returns the length of the whole lines at the start of a text
	// Start gets the chunks in order, each with room after it for number.Padding, and returns the work on one.
	Start   func(chunk []byte) func() T
	Collect func(T) error // gets the results in order
}

// split is a bufio.SplitFunc that takes the whole lines of a full buffer, so that the chunks do not depend
// on how the bytes arrive.
func (p Parser[T]) split(text []byte, ended bool) (length int, chunk []byte, _ error) {
	if ended {
		length = len(text)
	} else if len(text) == cap(text) {
		length = p.Whole(text)
	}
	if length == 0 {
		return 0, nil, nil
	}
	return length, text[:length], nil
}

// Parse parses a text, and returns the failure that comes first in it.
func (p Parser[T]) Parse(ctx context.Context, text io.Reader, threads int) error {
	chunks := bufio.NewScanner(text)
	chunks.Buffer(make([]byte, chunkBytes), MaxLine)
	chunks.Split(p.split)
	threads = parallel.Threads(threads)
	results := make(chan chan T, threads)
	group, working := errgroup.WithContext(ctx)
	group.SetLimit(1 + threads)
	group.Go(func() error {
		for result := range results {
			if err := p.Collect(<-result); err != nil {
				return err
			}
		}
		return nil
	})
	// There are more buffers than results can be pending, so none is reused while its chunk is being parsed.
	buffers := make([][]byte, cap(results)+2)
	for k := 0; working.Err() == nil && chunks.Scan() && chunks.Err() == nil; k = (k + 1) % len(buffers) {
		buffers[k] = slices.Grow(append(buffers[k][:0], chunks.Bytes()...), number.Padding)
		work, result := p.Start(buffers[k]), make(chan T, 1)
		select {
		case <-working.Done():
		case results <- result:
			group.Go(func() error {
				result <- work()
				return nil
			})
		}
	}
	close(results)
	if errors.Is(chunks.Err(), bufio.ErrTooLong) {
		return cmp.Or(group.Wait(), ErrLongLine)
	}
	return cmp.Or(group.Wait(), chunks.Err(), ctx.Err())
}

// CountLines counts the line ends, each of which is LF, CRLF or CR.
func CountLines(text []byte) int {
	lines := bytes.Count(text, []byte("\n"))
	if returns := bytes.Count(text, []byte("\r")); returns > 0 {
		lines += returns - bytes.Count(text, []byte("\r\n"))
	}
	return lines
}
