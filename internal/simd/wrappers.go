//go:build amd64 || arm64

package simd

// This file adapts the assembly of the search, which takes pointers, to the kernels' types.

import "math/bits"

// A siftAssembly reads the sums of a row from the address from + (row·4·Block & fromMask).
type siftAssembly func(rows []int32, records, packed *uint32, words int, limits, sides, from *float32, fromMask int, sums *float32, masks *uint32) int

func siftWith(kernel siftAssembly) func(*Sieve, []int32, []uint32, []uint32, int, bool) int {
	return func(s *Sieve, rows []int32, records, packed []uint32, words int, first bool) int {
		from, fromMask := &s.Sums[0][0], -1
		if first {
			from, fromMask = &s.Lanes.MinusBase[0], 0
		}
		return kernel(rows, &records[0], &packed[0], words, &s.Lanes.Limit[0], &s.Rows[0].Limit, from, fromMask, &s.Sums[0][0], &s.Masks[0])
	}
}

type prefilterAssembly func(rows []int32, masks *uint32, prefixes *uint8, limits, bases *int32, packed *uint32, laneLimits, laneBases *int32) int

func prefilterWith(kernel prefilterAssembly) prefilterKernel {
	return func(list []int32, masks []uint32, rows *PrefixRows, lanes *PrefixBlock, laneLimits, laneBases *[Block]int32) int {
		return kernel(list, &masks[0], &rows.Codes[0][0], &rows.Limits[0], &rows.Bases[0], &lanes[0][0], &laneLimits[0], &laneBases[0])
	}
}

func levelsWith(
	bounds func(lower, upper *int16, rows []int32, sums, bases, slacks, weights *float32),
	count func(counts, limits, levels *int16, rows int),
	mark func(masks []uint32, limits, levels, rowLimits *int16),
) levelKernels {
	return levelKernels{
		bounds: func(lower, upper []Levels, rows []int32, sums [][Block]float32, bases, slacks []float32, w *BoundWeights) {
			bounds(&lower[0][0], &upper[0][0], rows, &sums[0][0], &bases[0], &slacks[0], &w.LaneTerms[0])
		},
		count: func(counts, limits *Levels, levels []Levels) {
			count(&counts[0], &limits[0], &levels[0][0], len(levels))
		},
		mark: func(masks []uint32, limits *Levels, levels []Levels, rowLimits []int16) {
			mark(masks, &limits[0], &levels[0][0], &rowLimits[0])
		},
	}
}

type listKernel func(slots *int32, sums *float32, runs int, threshold float32, own *float32, step int) int

func listAboveBy(kernel listKernel) func([]int32, []float32, float32, []float32, int) int {
	return func(slots []int32, sums []float32, threshold float32, own []float32, step int) int {
		return kernel(&slots[0], &sums[0], len(sums)/sumRun, threshold, &own[0], step)
	}
}

// markedFirst[mask] lists the places of the bits that are set in mask. AVX2 and NEON have no instruction
// that moves marked lanes to the front, so their kernels use this table.
//
//nolint:unused // The assembly reads it.
var markedFirst = func() (table [256][8]uint8) {
	for mask := range table {
		for i, rest := 0, uint(mask); rest != 0; i, rest = i+1, rest&(rest-1) {
			table[mask][i] = uint8(bits.TrailingZeros(rest))
		}
	}
	return table
}()
