// Package array decodes NumPy's .npy and .npz files.
package array

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/diffmap/diffmap/engine/files/internal/source"
	"github.com/diffmap/diffmap/engine/internal/grid"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/internal/npy"
	"github.com/diffmap/diffmap/internal/words"
)

// ReadNPY decodes an .npy file.
func ReadNPY(ctx context.Context, in *source.Input) (*grid.Grid, error) {
	content, err := in.Whole()
	if err != nil {
		return nil, err
	}
	return readArray(ctx, in, float64(content.Size()), func() (npy.Array, error) { return npy.Read(content, content.Size()) })
}

// ReadNPZ decodes one array of an .npz archive.
func ReadNPZ(ctx context.Context, in *source.Input, archive *npy.Archive) (g *grid.Grid, err error) {
	names := archive.Names()
	name := names[0]
	switch {
	case in.Sheet != "":
		name, err = in.Pick(names)
		if err != nil {
			return nil, err
		}
	case len(names) > 1:
		return nil, notice.Refusef(grid.Unreadable, "it holds the arrays %s; choose one with {sheet}", words.Quoted(names, 20))
	}
	return readArray(ctx, in, float64(archive.Size(name)), func() (npy.Array, error) { return archive.Array(name) })
}

// readArray loads an array of so many bytes, and views it as one row for each index of its first axis.
func readArray(ctx context.Context, in *source.Input, bytes float64, load func() (npy.Array, error)) (*grid.Grid, error) {
	if err := in.Afford(bytes); err != nil {
		return nil, err
	}
	array, err := load()
	if err != nil {
		return nil, err
	}
	if len(array.Shape) == 0 || slices.Contains(array.Shape, 0) {
		return nil, fmt.Errorf("the array has the shape %v, and so no rows of numbers", array.Shape)
	}
	width := 1
	for _, length := range array.Shape[1:] {
		width *= length
	}
	g, err := grid.NewArray(width, nil)
	if err != nil {
		return nil, err
	}
	if len(array.Shape) > 2 {
		g.Notef("Read the array of shape %v as rows of %d numbers.", array.Shape, width)
	}
	switch data := narrowest(array).(type) {
	case []uint8:
		err = grid.AddArray(ctx, g, data, in.Threads)
	case []float32:
		err = grid.AddArray(ctx, g, data, in.Threads)
	case []float64:
		err = grid.AddArray(ctx, g, data, in.Threads)
	}
	return g, err
}

// maxExactFloat32 is where float32 starts to skip integers.
const maxExactFloat32 = 1 << 24

// narrowest returns floats as they are, and integers in the smallest points.Element that is exact.
func narrowest(array npy.Array) any {
	var low, high float64
	switch data := array.Data.(type) {
	case []int8:
		low, high = span(data)
	case []int16:
		low, high = span(data)
	case []int32:
		low, high = span(data)
	case []int64:
		low, high = span(data)
	case []uint16:
		low, high = span(data)
	case []uint32:
		low, high = span(data)
	case []uint64:
		low, high = span(data)
	default:
		return data
	}
	switch {
	case low >= 0 && high <= math.MaxUint8:
		return npy.As[uint8](array)
	case max(-low, high) <= maxExactFloat32:
		return npy.As[float32](array)
	}
	return npy.As[float64](array)
}

func span[T npy.Number](data []T) (low, high float64) {
	return float64(slices.Min(data)), float64(slices.Max(data))
}
