package sparsefile

// This file reads the Matrix Market format: a banner, comments, a line of sizes, and then a line for
// each entry. A "coordinate" file gives the row, the column and, unless it is a "pattern", the value.
// An "array" gives all values, column after column. A "symmetric" file has the lower triangle only.

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/diffmap/diffmap/engine/files/internal/source"
	"github.com/diffmap/diffmap/internal/pages"
	"github.com/diffmap/diffmap/knn/points"
)

// MarketMagic starts a Matrix Market file.
const MarketMagic = "%%MatrixMarket"

const byteOrderMark = "\ufeff"

func isMarket(in *source.Input) bool {
	start, _ := in.Peek(len(byteOrderMark + MarketMagic)) // a failure comes again on reading
	return strings.HasPrefix(strings.ToLower(strings.TrimPrefix(string(start), byteOrderMark)), strings.ToLower(MarketMagic))
}

// A marketHeader is what the lines before the entries declare.
type marketHeader struct {
	dense, pattern, symmetric bool
	size                      shape
	entries                   int64 // as the file has them, before they are mirrored
	lines                     int   // of the header itself
}

// readMarket returns the matrix, or the transpose of one that has coordinates.
func readMarket(ctx context.Context, in *source.Input, transpose bool) (*points.Points, error) {
	h, err := readMarketHeader(in)
	if err != nil {
		return nil, err
	}
	parts, err := h.readEntries(ctx, in)
	switch {
	case err != nil:
		return nil, err
	case h.dense && transpose:
		return nil, errors.New("counts of 10x Genomics have coordinates, and this is an array")
	case h.dense:
		return h.fillArray(parts)
	case transpose:
		h.size = shape{rows: h.size.columns, columns: h.size.rows}
		for k, part := range parts {
			parts[k].rows, parts[k].columns = part.columns, part.rows
		}
	}
	return compress(ctx, h.size, parts)
}

func readMarketHeader(in *source.Input) (*marketHeader, error) {
	first, _ := in.ReadSlice('\n') // a failure comes again below
	banner := strings.Fields(strings.ToLower(string(first)))
	if len(banner) != 5 {
		return nil, errors.New("the first line must name the kind of matrix, as in " + MarketMagic + " matrix coordinate real general")
	}
	layout, field, symmetry := banner[2], banner[3], banner[4]
	h := &marketHeader{dense: layout == "array", pattern: field == "pattern", symmetric: symmetry == "symmetric", lines: 1}
	isReal := slices.Contains([]string{"real", "double", "integer", "unsigned-integer"}, field) || h.pattern && !h.dense
	if !isReal || symmetry != "general" && !h.symmetric {
		return nil, fmt.Errorf("the matrix is %.20s and %.20s; it must be real, and general or symmetric", field, symmetry)
	}
	for {
		line, err := in.ReadSlice('\n')
		h.lines++
		if fields := strings.Fields(string(line)); !isComment(fields) {
			return h, h.parseSizes(fields)
		}
		if err != nil {
			return nil, source.Damaged(fmt.Errorf("it has no line of sizes: %w", err))
		}
	}
}

func isComment(fields []string) bool { return len(fields) == 0 || fields[0][0] == '%' }

func (h *marketHeader) parseSizes(fields []string) (err error) {
	var sizes []int64
	for _, field := range fields {
		if size, err := strconv.ParseInt(field, 10, 64); err == nil && size >= 0 {
			sizes = append(sizes, size)
		}
	}
	switch {
	case len(sizes) != len(fields), h.dense && len(sizes) != 2, !h.dense && len(sizes) != 3, h.symmetric && sizes[0] != sizes[1]:
		return fmt.Errorf("line %d: %.60q is not the size of the matrix", h.lines, strings.Join(fields, " "))
	case !h.dense:
		h.entries = sizes[2]
	case h.symmetric:
		h.entries = sizes[0] * (sizes[0] + 1) / 2
	default:
		h.entries = sizes[0] * sizes[1]
	}
	h.size, err = newShape(sizes[0], sizes[1], h.entries)
	return err
}

// peakBytes is the memory of the parsed entries and of the matrix that is made of them.
func (h *marketHeader) peakBytes() float64 {
	perEntry := float64(tripletBytes + pages.EntryBytes)
	if h.dense {
		perEntry = 8 + 8
	}
	if h.symmetric {
		perEntry *= 2
	}
	return perEntry * float64(h.entries)
}
