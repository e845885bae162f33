package files

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/diffmap/diffmap/internal/npy"
	"github.com/diffmap/diffmap/internal/parallel"
	"github.com/diffmap/diffmap/internal/words"
)

func readNPY(ctx context.Context, in *input, opt Options) (*grid, error) {
	content, err := in.whole()
	if err != nil {
		return nil, err
	}
	if err := in.afford(float64(content.Size())); err != nil {
		return nil, err
	}
	array, err := npy.Read(content, content.Size())
	if err != nil {
		return nil, err
	}
	return arrayGrid(ctx, array, opt)
}

func readNPZ(ctx context.Context, in *input, archive *npy.Archive, opt Options) (g *grid, err error) {
	names := archive.Names()
	name := names[0]
	switch {
	case opt.Sheet != "":
		if name, err = pick(names, opt.Sheet); err != nil {
			return nil, err
		}
	case slices.Contains(names, "format") && slices.Contains(names, "shape"):
		return nil, errors.New("this is a sparse matrix; to embed it as a graph, give --graph, or else save it dense")
	case len(names) > 1:
		return nil, fmt.Errorf("it holds the arrays %s; choose one with --sheet", words.Quoted(names, 20))
	}
	if err := in.afford(float64(archive.Size(name))); err != nil {
		return nil, err
	}
	array, err := archive.Array(name)
	if err != nil {
		return nil, err
	}
	return arrayGrid(ctx, array, opt)
}

// arrayGrid views an array as one row for each index of its first axis.
func arrayGrid(ctx context.Context, array npy.Array, opt Options) (*grid, error) {
	if len(array.Shape) == 0 || slices.Contains(array.Shape, 0) {
		return nil, fmt.Errorf("the array has the shape %v, and so no rows of numbers", array.Shape)
	}
	width := 1
	for _, length := range array.Shape[1:] {
		width *= length
	}
	if width > maxColumns {
		return nil, errTooWide
	}
	opt.Divisor = "" // in an array it counts the features, not the columns
	g, err := newGrid(make([]string, width), false, opt)
	if err != nil {
		return nil, err
	}
	if g.array = true; len(array.Shape) > 2 {
		g.note("Read the array of shape %v as rows of %d numbers.", array.Shape, width)
	}
	switch data := narrowest(array).(type) {
	case []uint8:
		err = addRows(g, data, block{})
	case []float32:
		err = errors.Join(addRows(g, data, block{}), findHoles(ctx, g, data, opt.Threads))
	case []float64:
		err = errors.Join(addRows(g, data, block{}), findHoles(ctx, g, data, opt.Threads))
	}
	return g, err
}

// narrowest returns floats as they are, and integers in the smallest knn.Element that is exact.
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
	case low >= 0 && high <= 255:
		return npy.As[uint8](array)
	case max(-low, high) <= 1<<24:
		return npy.As[float32](array)
	}
	return npy.As[float64](array)
}

func span[T npy.Number](data []T) (low, high float64) {
	return float64(slices.Min(data)), float64(slices.Max(data))
}

// findHoles lists the cells that are not finite.
func findHoles[T float32 | float64](ctx context.Context, g *grid, data []T, threads int) error {
	const size = 1 << 16
	suspect, err := parallel.Map(ctx, threads, len(data), size, func(_, lo, hi int) bool { return !allFinite(data[lo:hi]) })
	for chunk := range suspect {
		for at := chunk * size; suspect[chunk] && at < min((chunk+1)*size, len(data)); at++ {
			if data[at]*0 != 0 {
				c := &g.columns[at%len(g.columns)]
				c.holes = append(c.holes, int32(at/len(g.columns)))
			}
		}
	}
	return err
}

// allFinite sums the values, which is quick and can err only by saying no, on overflow.
func allFinite[T float32 | float64](data []T) bool {
	var a, b, c, d T
	for ; len(data) >= 8; data = data[8:] {
		a, b, c, d = a+(data[0]+data[1]), b+(data[2]+data[3]), c+(data[4]+data[5]), d+(data[6]+data[7])
	}
	for _, value := range data {
		a += value
	}
	return (a+b+c+d)*0 == 0
}
