package points

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/diffmap/diffmap/internal/pages"
	"github.com/diffmap/diffmap/internal/parallel"
)

// NewSparse views rows in compressed form: row i has the numbers values[start[i]:start[i+1]], in the
// columns that index has at the same places, and 0 elsewhere. It copies nothing if the columns of
// each row ascend. Otherwise it sorts a copy on all cores, in which entries that are given twice are added.
func NewSparse[T float64 | float32](rows, columns int, start []int, index []int32, values []T) (*Points, error) {
	if rows < 0 || rows > math.MaxInt32 || columns < 1 || columns > math.MaxInt32 {
		return nil, fmt.Errorf("knn: a sparse matrix cannot have %d rows of %d columns", rows, columns)
	}
	if len(start) != rows+1 || start[0] != 0 || start[rows] != len(values) || len(index) != len(values) || !slices.IsSorted(start) {
		return nil, fmt.Errorf("knn: the row pointers of a sparse matrix do not fit its %d rows and %d entries", rows, len(values))
	}
	ascending := true
	for i := range rows {
		previous := int32(-1)
		for _, j := range index[start[i]:start[i+1]] {
			if uint32(j) >= uint32(columns) {
				return nil, fmt.Errorf("knn: row %d of a sparse matrix has an entry outside its %d columns", i+1, columns)
			}
			if j <= previous {
				ascending = false
			}
			previous = j
		}
	}
	if !ascending {
		start, index, values = sortEntries(start, index, values)
	}
	return &Points{rows, Raw{Data: values, Columns: columns, Start: start, Index: index}}, nil
}

// sortEntries returns a copy of sparse rows in which the columns of each row strictly ascend.
func sortEntries[T Element](start []int, index []int32, values []T) ([]int, []int32, []T) {
	const chunk = 1024 // rows
	newIndex, newValues := pages.Make[int32](len(index)), pages.Make[T](len(values))
	// A context that never ends gives no error.
	_ = parallel.For(context.Background(), 0, len(start)-1, chunk, func(_, lo, hi int) {
		var keys []uint64 // a column above its place in the row
		for i := lo; i < hi; i++ {
			first := start[i]
			keys = keys[:0]
			for place, j := range index[first:start[i+1]] {
				keys = append(keys, uint64(j)<<32|uint64(place))
			}
			slices.Sort(keys)
			for k, key := range keys {
				newIndex[first+k] = int32(key >> 32)
				newValues[first+k] = values[first+int(uint32(key))]
			}
		}
	})
	return addRepeats(start, newIndex, newValues)
}

// addRepeats adds up, in place, the entries of sorted rows that have the same column.
func addRepeats[T Element](start []int, index []int32, values []T) ([]int, []int32, []T) {
	newStart, kept := make([]int, len(start)), 0
	for i := range len(start) - 1 {
		for e := start[i]; e < start[i+1]; e++ {
			if kept > newStart[i] && index[kept-1] == index[e] {
				values[kept-1] += values[e]
				continue
			}
			index[kept] = index[e]
			values[kept] = values[e]
			kept++
		}
		newStart[i+1] = kept
	}
	return newStart, index[:kept], values[:kept]
}

// IsSparse reports whether p stores only some cells of each row, the others being 0.
func (p *Points) IsSparse() bool { return p.raw.Start != nil }

// sparseBytes is the size of sparse rows: a pointer for each row, and a column beside each number.
func sparseBytes(rows int, entries, numberBytes int64) int64 {
	return 8*int64(rows) + (4+numberBytes)*entries
}
