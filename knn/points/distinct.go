package points

import (
	"context"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"sync/atomic"

	"github.com/diffmap/diffmap/internal/parallel"
	"github.com/diffmap/diffmap/internal/simd"
)

// Distinct groups the rows that are equal in every column whose scale is not 0. It returns the
// first row of each group, ascending, and the group of each row.
func Distinct(ctx context.Context, p *Points, threads int) (first, group []int32, err error) {
	if p.raw.Scale != nil && len(p.raw.Scale) != p.raw.Columns {
		return nil, nil, fmt.Errorf("knn: %d factors cannot scale %d columns", len(p.raw.Scale), p.raw.Columns)
	}
	if group, err = p.firstCopies(ctx, threads); err != nil {
		return nil, nil, err
	}
	first = make([]int32, 0, p.rows)
	for row, earliest := range group {
		if int(earliest) == row {
			group[row] = int32(len(first))
			first = append(first, earliest)
		} else {
			group[row] = group[earliest]
		}
	}
	return first, group, nil
}

// firstCopies returns for each row the first that equals it. A glance at a few columns tells most
// long rows apart, and only the others are read in full.
func (p *Points) firstCopies(ctx context.Context, threads int) ([]int32, error) {
	const glance = 32
	if p.IsSparse() {
		return p.firstSparseCopies(ctx, threads)
	}
	if p.raw.Columns < 4*glance {
		return p.firstAlike(ctx, 0, p.raw.Columns, threads)
	}
	earliest, err := p.firstAlike(ctx, p.raw.Columns/2, p.raw.Columns/2+glance, threads)
	if err != nil {
		return nil, err
	}
	var alike []int32
	for row, other := range earliest {
		if int(other) != row {
			alike = append(alike, other, int32(row))
		}
	}
	slices.Sort(alike)
	alike = slices.Compact(alike)
	copies, err := p.Select(alike).firstAlike(ctx, 0, p.raw.Columns, threads)
	if err != nil {
		return nil, err
	}
	for i, row := range alike {
		earliest[row] = alike[copies[i]]
	}
	return earliest, nil
}

// firstAlike returns for each row the first that equals it in the columns from:to.
func (p *Points) firstAlike(ctx context.Context, from, to, threads int) ([]int32, error) {
	switch data := p.raw.Data.(type) {
	case []float32:
		return firstDenseAlike(ctx, p, data, from, to, threads)
	case []uint8:
		return firstDenseAlike(ctx, p, data, from, to, threads)
	}
	data, _ := p.raw.Data.([]float64)
	return firstDenseAlike(ctx, p, data, from, to, threads)
}

func firstDenseAlike[T Element](ctx context.Context, p *Points, data []T, from, to, threads int) ([]int32, error) {
	row := func(i int) []T { return data[p.raw.Row(i)*p.raw.Columns:][from:to] }
	scale := p.Factors()[from:]
	hash := func(_, i int) uint64 {
		var sum uint64
		for c, value := range row(i) {
			if scale[c] != 0 {
				sum += hashCell(c, float64(value))
			}
		}
		return sum
	}
	same := func(_, i, j int) bool { return equal(row(i), row(j), scale) }
	return firstSame(ctx, p.rows, parallel.ChunkRows(to-from), threads, hash, same)
}

// firstSparseCopies passes over stored zeros, so that they equal the zeros that are not stored.
func (p *Points) firstSparseCopies(ctx context.Context, threads int) ([]int32, error) {
	type cell struct {
		column int32
		bits   uint64
	}
	type scratch struct {
		reader *Reader
		cells  [2][]cell
	}
	scale := p.Factors()
	workers := parallel.PerWorker(threads, func(int) *scratch { return &scratch{reader: p.Scaled(nil).NewReader()} })
	cells := func(worker, slot, i int) []cell {
		own := workers(worker)
		kept := own.cells[slot][:0]
		columns, values := own.reader.Entries(i)
		for e, c := range columns {
			if values[e] != 0 && scale[c] != 0 {
				kept = append(kept, cell{c, math.Float64bits(values[e])})
			}
		}
		own.cells[slot] = kept
		return kept
	}
	hash := func(worker, i int) uint64 {
		var sum uint64
		for _, c := range cells(worker, 0, i) {
			sum += hashCell(int(c.column), math.Float64frombits(c.bits))
		}
		return sum
	}
	same := func(worker, i, j int) bool { return slices.Equal(cells(worker, 0, i), cells(worker, 1, j)) }
	return firstSame(ctx, p.rows, p.chunkRows(), threads, hash, same)
}

// firstSame returns for each row the first that is the same. The goroutines share one hash table,
// whose slots hold half of a hash above one more than the least row seen with it.
func firstSame(ctx context.Context, rows, chunk, threads int, hash func(worker, i int) uint64, same func(worker, i, j int) bool) ([]int32, error) {
	table := make([]atomic.Uint64, 1<<bits.Len(uint(rows+rows/3)))
	mask := uint64(len(table) - 1)
	insert := func(worker, i int) uint64 {
		key := mix(hash(worker, i))
		entry := key&^math.MaxUint32 | uint64(i+1)
		for slot := key & mask; ; {
			old := table[slot].Load()
			if old != 0 && (old>>32 != key>>32 || !same(worker, i, int(uint32(old))-1)) {
				slot = (slot + 1) & mask
			} else if old != 0 && old < entry || table[slot].CompareAndSwap(old, entry) {
				return slot
			}
		}
	}
	slots := make([]int32, rows)
	if err := parallel.For(ctx, threads, rows, chunk, func(worker, lo, hi int) {
		for i := lo; i < hi; i++ {
			slots[i] = int32(insert(worker, i))
		}
	}); err != nil {
		return nil, err
	}
	return slots, parallel.For(ctx, threads, rows, parallel.ChunkRows(1), func(_, lo, hi int) {
		for i := lo; i < hi; i++ {
			slots[i] = int32(table[uint32(slots[i])].Load()) - 1
		}
	})
}

// Hashes returns a well-mixed hash of each row's scaled numbers. It does not depend on how they are
// stored, and all NaNs count as one number.
func Hashes(ctx context.Context, p *Points, threads int) ([]uint64, error) {
	hashes := make([]uint64, p.rows)
	err := parallel.For(ctx, threads, p.rows, p.chunkRows(), func(_, lo, hi int) {
		reader := p.NewReader()
		for i := lo; i < hi; i++ {
			var sum uint64
			columns, values := reader.Entries(i)
			for e, value := range values {
				if math.IsNaN(value) {
					value = math.NaN()
				}
				sum += hashCell(int(columns[e]), value) * uint64(simd.OneIf(value != 0))
			}
			hashes[i] = mix(mix(sum) ^ golden)
		}
	})
	return hashes, err
}

// golden is 2⁶⁴ over the golden ratio: an odd number whose multiples spread evenly.
const golden = 0x9e3779b97f4a7c15

func hashCell(column int, value float64) uint64 {
	return mix(math.Float64bits(value+0) ^ uint64(column+1)*golden) // −0 + 0 is +0
}

func mix(x uint64) uint64 {
	hi, lo := bits.Mul64(x, golden)
	return hi ^ lo
}

// equal takes NaN to equal NaN, so that such rows do not pile up in the table.
func equal[T Element](a, b []T, scale []float64) bool {
	for c, x := range a {
		if y := b[c]; x != y && scale[c] != 0 && (!math.IsNaN(float64(x)) || !math.IsNaN(float64(y))) {
			return false
		}
	}
	return true
}
