package source

// This file cuts text into chunks of whole lines, which are parsed in parallel while the next are
// read and decompressed.

import (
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

// A Text is a stream whose start may be looked at before it is parsed.
type Text struct {
	Reader  io.Reader
	Pending bytes.Buffer // what has been read, and is yet to be parsed
	Ended   bool         // whether all has been read
}

// Fill reads until size bytes are pending or the text ends.
func (t *Text) Fill(size int) (err error) {
	if !t.Ended && t.Pending.Len() < size {
		_, err = io.CopyN(&t.Pending, t.Reader, int64(size-t.Pending.Len()))
	}
	if errors.Is(err, io.EOF) {
		t.Ended, err = true, nil
	}
	return err
}

// next takes a chunk, which is valid until the next call. Whole returns the length of the whole lines in a text.
func (t *Text) next(whole func(text []byte) int) ([]byte, error) {
	length := 0
	for size := chunkBytes; length == 0; size *= 2 {
		if size > MaxLine {
			return nil, ErrLongLine
		}
		if err := t.Fill(size); err != nil {
			return nil, err
		}
		if length = t.Pending.Len(); t.Ended && length <= size {
			break
		}
		length = whole(t.Pending.Bytes()[:size])
	}
	return t.Pending.Next(length), nil
}

// A Parser turns each chunk of a text into a T.
type Parser[T any] struct {
	Whole func(text []byte) int // returns the length of the whole lines at the start of a text
	// Start gets the chunks in order, each with room after it for number.Padding, and returns the work on one.
	Start   func(chunk []byte) func() T
	Collect func(T) error // gets the results in order
}

// Parse parses the rest of a text, and returns the failure that comes first in it.
func (p Parser[T]) Parse(ctx context.Context, t *Text, threads int) (err error) {
	threads = parallel.Threads(threads)
	results := make(chan chan T, threads)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(1 + threads)
	group.Go(func() error {
		for result := range results {
			if err := p.Collect(<-result); err != nil {
				return err
			}
		}
		return nil
	})
	// A buffer's turn comes again only after its result has been collected.
	buffers := make([][]byte, cap(results)+2)
	for k := 0; err == nil && (t.Pending.Len() > 0 || !t.Ended); k = (k + 1) % len(buffers) {
		var chunk []byte
		if chunk, err = t.next(p.Whole); err != nil {
			break
		}
		buffers[k] = slices.Grow(append(buffers[k][:0], chunk...), number.Padding)
		work, result := p.Start(buffers[k]), make(chan T, 1)
		select {
		case <-ctx.Done():
			err = ctx.Err()
		case results <- result:
			group.Go(func() error {
				result <- work()
				return nil
			})
		}
	}
	close(results)
	return cmp.Or(group.Wait(), err)
}

// CountLines counts the line ends, each of which is LF, CRLF or CR.
func CountLines(text []byte) int {
	lines := bytes.Count(text, []byte("\n"))
	if returns := bytes.Count(text, []byte("\r")); returns > 0 {
		lines += returns - bytes.Count(text, []byte("\r\n"))
	}
	return lines
}
