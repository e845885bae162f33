package delimited

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/diffmap/diffmap/engine/files/internal/source"
	"github.com/diffmap/diffmap/engine/internal/number"
)

const chunkSize = 1 << 20 // bytes of text that are parsed as one part

// A chunker hands out text in chunks of whole records.
type chunker struct {
	r       io.Reader
	pending []byte
	ended   bool
	spare   sync.Pool // of *[]byte
}

// fill reads until size bytes are pending or the text ends.
func (c *chunker) fill(size int) error {
	c.pending = slices.Grow(c.pending, max(0, size-len(c.pending))+number.Padding)
	for !c.ended && len(c.pending) < size {
		n, err := c.r.Read(c.pending[len(c.pending):size])
		c.pending = c.pending[:len(c.pending)+n]
		c.ended = errors.Is(err, io.EOF)
		if err != nil && !c.ended {
			return err
		}
	}
	return nil
}

var errLongLine = fmt.Errorf(`a line is longer than the limit of %d MiB, or a quote (") is not closed`, source.MaxLine>>20)

// next returns a chunk that has room for padding after it.
func (c *chunker) next(delimiter byte) ([]byte, error) {
	length := 0
	for size := chunkSize; length == 0; size *= 2 {
		if size > source.MaxLine {
			return nil, errLongLine
		}
		if err := c.fill(size); err != nil {
			return nil, err
		}
		length = wholeRecords(c.pending[:min(size, len(c.pending))], delimiter)
		if c.ended && len(c.pending) <= size {
			length = len(c.pending)
			break
		}
	}
	chunk, rest := c.pending[:length], c.pending[length:]
	if len(rest) > chunkSize { // The rest of a long sample is too large to copy for each chunk.
		c.pending = rest
		return append(make([]byte, 0, length+number.Padding), chunk...), nil
	}
	c.pending = nil
	if len(rest) > 0 || !c.ended {
		if buffer, ok := c.spare.Get().(*[]byte); ok {
			c.pending = (*buffer)[:0]
		}
		c.pending = append(c.pending, rest...)
	}
	return chunk, nil
}
