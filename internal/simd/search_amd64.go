package simd

import "math/bits"

func searchKernelsOf(path Path) searchKernels {
	if path == Portable {
		return portableSearch
	}
	bytes := &Codec{
		PerWord: 4, Rounding: byteRounding, flip: flipBytes,
		sift: siftWith(siftNarrowAVX2), dots: dotsNarrowAVX2, extent: extentAVX2, round: roundBytesAVX2,
	}
	shorts := &Codec{
		PerWord: 2, Rounding: shortRounding,
		sift: siftWith(siftShortsAVX2), dots: dotsShortsAVX2, extent: extentAVX2, round: roundShortsAVX2,
	}
	k := searchKernels{
		gaps: gapsAVX2, ranks: ranksAVX2, either: eitherAVX2, prefilter: prefilterWith(prefilterAVX2), levels: levelsAVX2,
		distance64: distance64AVX2, distance32: distance32AVX2, distance8: distance8AVX2,
		distances64: distances64AVX2, distances32: distances32AVX2, distances8: distances8AVX2,
		block64: blockDistances64AVX2, block32: blockDistances32AVX2, block8: blockDistances8AVX2,
		fast: bytes, fine: shorts,
	}
	switch path {
	case AVX2:
		bytes.narrow, bytes.Rounding = true, narrowRounding
	case AVXVNNI:
		bytes.sift, k.prefilter = siftWith(siftBytesAVXVNNI), prefilterWith(prefilterAVXVNNI)
	case AVX512:
		bytes.sift, bytes.dots = siftWith(siftBytesAVX512), dotsBytesAVX512
		shorts.sift, shorts.dots = siftWith(siftShortsAVX512), dotsShortsAVX512
		k.gaps, k.ranks, k.either, k.prefilter = gapsAVX512, ranksAVX512, eitherAVX512, prefilterWith(prefilterAVX512)
		k.distance64, k.distance32, k.distance8 = distance64AVX512, distance32AVX512, distance8AVX512
		k.distances64, k.distances32, k.distances8 = distances64AVX512, distances32AVX512, distances8AVX512
		k.block64, k.block32, k.block8 = blockDistances64AVX512, blockDistances32AVX512, blockDistances8AVX512
	}
	return k
}

// markedFirst[mask] lists the places of the bits that are set in mask. AVX2 has no instruction that
// moves marked lanes to the front, so its kernels permute by this table.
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

var levelsAVX2 = levelKernels{
	bounds: func(lower, upper []Levels, rows []int32, sums [][Block]float32, bases, slacks []float32, w *BoundWeights) {
		boundsAVX2(&lower[0][0], &upper[0][0], rows, &sums[0][0], &bases[0], &slacks[0], &w.LaneTerms[0])
	},
	count: func(counts, limits *Levels, levels []Levels) {
		countAVX2(&counts[0], &limits[0], &levels[0][0], len(levels))
	},
	mark: func(masks []uint32, limits *Levels, levels []Levels, rowLimits []int16) {
		markAVX2(masks, &limits[0], &levels[0][0], &rowLimits[0])
	},
}
