package model

// This file stores each column of features in the narrowest type that holds all its cells exactly:
// uint8, uint16, float32 or float64. The array features_bytes gives each column's size of type, and
// features_1, _2, _4 and _8 hold the columns of that size in their order. The entries of sparse rows
// count as one column. Reading restores the type that the features came in.

import (
	"context"
	"errors"
	"math"
	"strconv"

	"github.com/diffmap/diffmap/internal/bundle"
	"github.com/diffmap/diffmap/internal/npy"
	"github.com/diffmap/diffmap/internal/pages"
	"github.com/diffmap/diffmap/internal/parallel"
	"github.com/diffmap/diffmap/knn/points"
)

const sizesArray = "features_bytes"

func partArray(size uint8) string { return "features_" + strconv.Itoa(int(size)) }

// narrow replaces the array of features, whose numbers are values, unless that saves less than half.
func narrow[T float64 | float32](ctx context.Context, arrays bundle.Arrays, values []T, width, threads int) error {
	rows, chunk := len(values)/width, points.ChunkRows(width)
	var sizes []uint8
	for _, count := range []int{min(rows, chunk), rows} { // The first rows of most tables show that it does not pay.
		var err error
		if sizes, err = columnSizes(ctx, values[:count*width], width, threads); err != nil {
			return err
		}
		rowBytes := 0
		for _, size := range sizes {
			rowBytes += int(size)
		}
		if 2*rowBytes*rows >= len(pages.Bytes(values)) {
			return nil
		}
	}
	delete(arrays, "features")
	arrays[sizesArray] = bundle.Vector(sizes)
	packers := []func(lo, hi int){
		packer[uint8](arrays, values, sizes, 1), packer[uint16](arrays, values, sizes, 2),
		packer[float32](arrays, values, sizes, 4), packer[float64](arrays, values, sizes, 8),
	}
	return forRows(ctx, threads, rows, width, packers)
}

// columnSizes returns the bytes that each column's cells need. Bits are compared, since −0 is no integer.
func columnSizes[T float64 | float32](ctx context.Context, values []T, width, threads int) ([]uint8, error) {
	const needsFloat32, needsFloat64 = 1 << 16, 1 << 17
	byWorker := make([][]uint32, parallel.Threads(threads)) // by column: the union of the integers' bits and those flags
	err := parallel.For(ctx, threads, len(values)/width, points.ChunkRows(width), func(worker, lo, hi int) {
		if byWorker[worker] == nil {
			byWorker[worker] = make([]uint32, width, width+16) // Workers must not share a cache line.
		}
		seen := byWorker[worker]
		for i := lo; i < hi; i++ {
			for j, cell := range values[i*width:][:len(seen)] {
				switch value, whole := float64(cell), uint16(cell); {
				case math.Float64bits(float64(whole)) == math.Float64bits(value):
					seen[j] |= uint32(whole)
				case float64(float32(value)) == value || math.IsNaN(value):
					seen[j] |= needsFloat32
				default:
					seen[j] |= needsFloat64
				}
			}
		}
	})
	sizes := make([]uint8, width)
	for _, seen := range byWorker {
		for j, bits := range seen {
			size := uint8(1)
			for _, limit := range []uint32{1 << 8, needsFloat32, needsFloat64} {
				if bits >= limit {
					size *= 2
				}
			}
			sizes[j] = max(sizes[j], size)
		}
	}
	return sizes, err
}

func columnsOf(sizes []uint8, size uint8) (columns []int) {
	for j := range sizes {
		if sizes[j] == size {
			columns = append(columns, j)
		}
	}
	return columns
}

// packer adds the array for the columns of one size, and returns the function that fills its rows.
func packer[N, T npy.Number](arrays bundle.Arrays, values []T, sizes []uint8, size uint8) func(lo, hi int) {
	columns, width := columnsOf(sizes, size), len(sizes)
	part := pages.Make[N](len(values) / width * len(columns))
	arrays[partArray(size)] = npy.Array{Shape: []int{len(values) / width, len(columns)}, Data: part}
	return func(lo, hi int) {
		for i := lo; i < hi && columns != nil; i++ {
			to, from := part[i*len(columns):][:len(columns)], values[i*width:][:width]
			for k, j := range columns {
				to[k] = N(from[j])
			}
		}
	}
}

// widen returns the features that narrow has stored, as an array of rows × columns.
func widen[T float64 | float32](ctx context.Context, arrays bundle.Arrays, threads int) (npy.Array, error) {
	sizes, cells := bundle.Values[uint8](arrays, sizesArray), 0
	lengths := map[uint8]int{
		1: len(bundle.Values[uint8](arrays, partArray(1))), 2: len(bundle.Values[uint16](arrays, partArray(2))),
		4: len(bundle.Values[float32](arrays, partArray(4))), 8: len(bundle.Values[float64](arrays, partArray(8))),
	}
	for _, length := range lengths {
		cells += length
	}
	rows := cells / max(len(sizes), 1)
	for size, length := range lengths {
		if length != rows*len(columnsOf(sizes, size)) || cells != rows*len(sizes) || rows == 0 {
			return npy.Array{}, errors.New("the parts of the features do not match their columns")
		}
	}
	values := pages.Make[T](cells)
	unpackers := []func(lo, hi int){
		unpacker[uint8](arrays, values, sizes, 1), unpacker[uint16](arrays, values, sizes, 2),
		unpacker[float32](arrays, values, sizes, 4), unpacker[float64](arrays, values, sizes, 8),
	}
	return npy.Array{Shape: []int{rows, len(sizes)}, Data: values}, forRows(ctx, threads, rows, len(sizes), unpackers)
}

// unpacker returns the function that copies rows of the columns of one size into values.
func unpacker[N, T npy.Number](arrays bundle.Arrays, values []T, sizes []uint8, size uint8) func(lo, hi int) {
	columns, width, part := columnsOf(sizes, size), len(sizes), bundle.Values[N](arrays, partArray(size))
	return func(lo, hi int) {
		for i := lo; i < hi && columns != nil; i++ {
			to, from := values[i*width:][:width], part[i*len(columns):][:len(columns)]
			for k, j := range columns {
				to[j] = T(from[k])
			}
		}
	}
}

// forRows gives each chunk of rows to all copiers while it is in the cache.
func forRows(ctx context.Context, threads, rows, width int, copiers []func(lo, hi int)) error {
	return parallel.For(ctx, threads, rows, points.ChunkRows(width), func(_, lo, hi int) {
		for _, copyRows := range copiers {
			copyRows(lo, hi)
		}
	})
}
