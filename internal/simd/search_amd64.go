package simd

func searchKernelsOf(path Path) searchKernels {
	switch path {
	case AVX512:
		return searchKernels{
			gaps: gapsAVX512, ranks: ranksAVX512,
			distance64: distance64AVX512, distance32: distance32AVX512, distance8: distance8AVX512,
			fast: &Codec{PerWord: 4, flip: 0x80808080, sift: siftWith(siftBytesAVX512), dots: dotsBytesAVX512},
			fine: &Codec{PerWord: 2, sift: siftWith(siftShortsAVX512), dots: dotsShortsAVX512},
		}
	case AVX2:
		shorts := &Codec{PerWord: 2, sift: siftWith(siftShortsAVX2), dots: dotsShortsAVX2}
		return searchKernels{
			gaps: gapsAVX2, ranks: ranksAVX2,
			distance64: distance64AVX2, distance32: distance32AVX2, distance8: distance8AVX2,
			fast: shorts, fine: shorts,
		}
	}
	return portableSearch
}

// A siftAssembly reads the sums of a row from the address from + (row·4·Block & fromMask).
type siftAssembly func(rows []int32, records, panel *uint32, words int, limits, sides, from *float32, fromMask int, sums *float32, masks *uint32) int

func siftWith(kernel siftAssembly) func(*Sieve, []int32, []uint32, []uint32, int, bool) int {
	return func(s *Sieve, rows []int32, records, panel []uint32, words int, first bool) int {
		from, fromMask := &s.Sums[0][0], -1
		if first {
			from, fromMask = &s.Lanes.MinusBase[0], 0
		}
		return kernel(rows, &records[0], &panel[0], words, &s.Lanes.Limit[0], &s.Rows[0].Limit, from, fromMask, &s.Sums[0][0], &s.Masks[0])
	}
}
