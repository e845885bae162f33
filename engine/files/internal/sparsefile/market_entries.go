package sparsefile

// This file parses the lines of a Matrix Market file that follow its header.

import (
	"bytes"
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/diffmap/diffmap/engine/files/internal/source"
	"github.com/diffmap/diffmap/engine/internal/number"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/internal/pages"
	"github.com/diffmap/diffmap/knn/points"
)

// A marketChunk is the result of parsing some lines.
type marketChunk struct {
	entries[float64]
	count int64 // of the lines with an entry
	err   error
}

// readEntries reads the rest of the file, which must have as many entries as it declares.
func (h *marketHeader) readEntries(ctx context.Context, in *source.Input) (parts []entries[float64], err error) {
	if err := in.Afford(h.peakBytes()); err != nil {
		return nil, err
	}
	found, line := int64(0), h.lines+1
	err = source.Parser[marketChunk]{
		Whole: func(text []byte) int { return bytes.LastIndexByte(text, '\n') + 1 },
		Start: func(text []byte) func() marketChunk {
			if !bytes.HasSuffix(text, []byte("\n")) {
				text = append(text, '\n')
			}
			first, lines := line, bytes.Count(text, []byte("\n"))
			line += lines
			return func() (chunk marketChunk) {
				chunk.err = h.parse(&chunk, text, first, lines)
				return chunk
			}
		},
		Collect: func(chunk marketChunk) error {
			parts = append(parts, chunk.entries)
			if found += chunk.count; chunk.err == nil && found > h.entries {
				return source.Damaged(fmt.Errorf("it has more than the %d entries that it declares", h.entries))
			}
			return chunk.err
		},
	}.Parse(ctx, in, in.Threads)
	if err == nil && found < h.entries {
		return nil, source.Damaged(fmt.Errorf("it has %d entries, and declares %d", found, h.entries))
	}
	return parts, err
}

// parse reads so many whole lines into chunk. The first has the given number in the file.
func (h *marketHeader) parse(chunk *marketChunk, text []byte, first, lines int) error {
	numbers := [3]float64{2: 1} // the row, the column, and the value that a pattern leaves out
	fields := numbers[:]
	switch {
	case h.dense:
		fields = numbers[2:]
	case h.pattern:
		fields = numbers[:2]
	}
	room := min(lines, len(text)/(2*len(fields))) // Blank lines need none.
	if h.symmetric && !h.dense {
		room *= 2
	}
	chunk.values = make([]float64, 0, room)
	if !h.dense {
		chunk.rows, chunk.columns = make([]int32, 0, room), make([]int32, 0, room)
	}
	text = append(text, make([]byte, number.Padding)...)
	for line, at := first, 0; line < first+lines; line++ {
		count, next, ended := number.Scan(fields, text, at, ' ', number.Point)
		if count < len(fields) || !ended {
			next = at + bytes.IndexByte(text[at:], '\n') + 1
			cells := strings.Fields(string(text[at:next]))
			if isComment(cells) {
				at = next
				continue
			}
			if !parseFields(fields, cells) {
				return fmt.Errorf("line %d: %.60q is not an entry of the kind that the first line declares", line, strings.Join(cells, " "))
			}
		}
		if err := h.add(chunk, numbers[0], numbers[1], numbers[2]); err != nil {
			return fmt.Errorf("line %d: %w", line, err)
		}
		at = next
	}
	return nil
}

// parseFields is the slow way through a line, for any blanks and any form of number.
func parseFields(fields []float64, cells []string) bool {
	if len(cells) != len(fields) {
		return false
	}
	for k, cell := range cells {
		value, err := strconv.ParseFloat(cell, 64)
		if err != nil {
			return false
		}
		fields[k] = value
	}
	return true
}

// add appends an entry, whose row and column count from 1, and its mirror image if the file leaves that out.
func (h *marketHeader) add(chunk *marketChunk, row, column, value float64) error {
	if !vec.Finite(value) {
		return fmt.Errorf("the entry is %v", value)
	}
	chunk.count++
	chunk.values = append(chunk.values, value)
	if h.dense {
		return nil
	}
	i, j := int32(row), int32(column)
	if float64(i) != row || float64(j) != column || min(i, j) < 1 || int(i) > h.size.rows || int(j) > h.size.columns {
		return fmt.Errorf("row %v, column %v lies outside the matrix of %d × %d", row, column, h.size.rows, h.size.columns)
	}
	chunk.rows = append(chunk.rows, i-1)
	chunk.columns = append(chunk.columns, j-1)
	if h.symmetric && i != j {
		chunk.rows = append(chunk.rows, j-1)
		chunk.columns = append(chunk.columns, i-1)
		chunk.values = append(chunk.values, value)
	}
	return nil
}

// fillArray lays out the values of an array, of a symmetric one from the diagonal down.
func (h *marketHeader) fillArray(parts []entries[float64]) (*points.Points, error) {
	rows, columns := h.size.rows, h.size.columns
	data := pages.Make[float64](rows * columns)
	i, j := 0, 0
	for _, part := range parts {
		for _, value := range part.values {
			data[i*columns+j] = value
			if h.symmetric {
				data[j*columns+i] = value
			}
			if i++; i == rows && h.symmetric {
				i, j = j+1, j+1
			} else if i == rows {
				i, j = 0, j+1
			}
		}
	}
	return points.New(rows, columns, data)
}
