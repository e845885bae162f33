package model

// This file stores each column of features in the narrowest type that holds all its cells exactly:
// uint8, uint16, float32 or float64. The array features_bytes gives each column's size of type, and
// features_1, _2, _4 and _8 hold the columns of that size in their order. The entries of sparse rows
// count as one column. Reading restores the type that the features came in.

import (
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"slices"
	"strconv"

	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/internal/bundle"
	"github.com/diffmap/diffmap/internal/npy"
	"github.com/diffmap/diffmap/internal/pages"
	"github.com/diffmap/diffmap/internal/parallel"
)

const sizesArray = "features_bytes"

func partArray(size uint8) string { return "features_" + strconv.Itoa(int(size)) }

// narrow replaces the array of features, whose numbers are values, unless that saves less than half.
func narrow[T float64 | float32](ctx context.Context, arrays bundle.Arrays, values []T, width, threads int) error {
	rows, chunk := len(values)/width, parallel.ChunkRows(width)
	var sizes []uint8
	for _, count := range []int{min(rows, chunk), rows} { // The first rows of most tables show that it does not pay.
		var err error
		if sizes, err = columnSizes(ctx, values[:count*width], width, threads); err != nil {
			return err
		}
		rowBytes := vec.SumOf(sizes, func(size uint8) int { return int(size) })
		if 2*rowBytes*rows >= len(pages.Bytes(values)) {
			return nil
		}
	}
	delete(arrays, "features")
	arrays[sizesArray] = bundle.Vector(sizes)
	arrays[partArray(1)], arrays[partArray(2)] = pack[uint8](values, sizes, 1), pack[uint16](values, sizes, 2)
	arrays[partArray(4)], arrays[partArray(8)] = pack[float32](values, sizes, 4), pack[float64](values, sizes, 8)
	return nil
}

// columnSizes returns the bytes that each column's cells need. Bits are compared, since −0 is no integer.
func columnSizes[T float64 | float32](ctx context.Context, values []T, width, threads int) ([]uint8, error) {
	parts, err := parallel.Map(ctx, threads, len(values)/width, parallel.ChunkRows(width), func(_, lo, hi int) []uint8 {
		sizes := make([]uint8, width)
		for row := range slices.Chunk(values[lo*width:hi*width], width) {
			for j, cell := range row {
				switch value, whole := float64(cell), uint16(cell); {
				case math.Float64bits(float64(whole)) == math.Float64bits(value):
					sizes[j] = max(sizes[j], 1+min(uint8(whole>>8), 1))
				case float64(float32(value)) == value || math.IsNaN(value):
					sizes[j] = max(sizes[j], 4)
				default:
					sizes[j] = 8
				}
			}
		}
		return sizes
	})
	sizes := make([]uint8, width)
	for _, part := range parts {
		for j, size := range part {
			sizes[j] = max(sizes[j], size)
		}
	}
	return sizes, err
}

func columnsOf(sizes []uint8, size uint8) []int {
	return vec.Where[int](len(sizes), func(j int) bool { return sizes[j] == size })
}

// pack returns the array of the columns of one size. They are converted while it is written.
func pack[N, T npy.Number](values []T, sizes []uint8, size uint8) npy.Array {
	columns, width := columnsOf(sizes, size), len(sizes)
	return npy.Array{Shape: []int{len(values) / width, len(columns)}, Data: []N{}, Fill: func(w io.Writer) error {
		part := make([]N, parallel.ChunkRows(width)*len(columns))
		for chunk := range slices.Chunk(values, parallel.ChunkRows(width)*width) {
			rows := len(chunk) / width
			for i := 0; i < rows && len(columns) > 0; i++ {
				to, from := part[i*len(columns):][:len(columns)], chunk[i*width:][:width]
				for k, j := range columns {
					to[k] = N(from[j])
				}
			}
			if _, err := w.Write(pages.Bytes(part[:rows*len(columns)])); err != nil {
				return err
			}
		}
		return nil
	}}
}

// widen returns the features that narrow has stored, as an array of rows × columns.
func widen[T float64 | float32](ctx context.Context, arrays bundle.Arrays, threads int) (npy.Array, error) {
	sizes := bundle.Values[uint8](arrays, sizesArray)
	cells := arrays[partArray(1)].Len() + arrays[partArray(2)].Len() + arrays[partArray(4)].Len() + arrays[partArray(8)].Len()
	if len(sizes) == 0 || cells == 0 || cells%len(sizes) != 0 {
		return npy.Array{}, errParts
	}
	values := pages.Make[T](cells)
	return npy.Array{Shape: []int{cells / len(sizes), len(sizes)}, Data: values}, cmp.Or(
		unpack[uint8](ctx, arrays, values, 1, threads), unpack[uint16](ctx, arrays, values, 2, threads),
		unpack[float32](ctx, arrays, values, 4, threads), unpack[float64](ctx, arrays, values, 8, threads),
	)
}

var errParts = errors.New("the parts of the features do not match their columns")

// unpack copies the columns of one size into values.
func unpack[N, T npy.Number](ctx context.Context, arrays bundle.Arrays, values []T, size uint8, threads int) error {
	sizes, part := bundle.Values[uint8](arrays, sizesArray), bundle.Values[N](arrays, partArray(size))
	columns, width := columnsOf(sizes, size), len(sizes)
	if len(part) != len(values)/width*len(columns) {
		return errParts
	}
	return parallel.For(ctx, threads, len(values)/width, parallel.ChunkRows(width), func(_, lo, hi int) {
		for i := lo; i < hi && len(columns) > 0; i++ {
			to, from := values[i*width:][:width], part[i*len(columns):][:len(columns)]
			for k, j := range columns {
				to[j] = T(from[k])
			}
		}
	})
}
