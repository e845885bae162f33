package simd

func searchKernelsOf(path Path) searchKernels {
	k := portableSearch
	if path == Portable {
		return k
	}
	k.distance64, k.distance32, k.distance8 = distance64NEON, distance32NEON, distance8NEON
	k.ranks, k.levels = ranksNEON, levelsWith(boundsNEON, countNEON, markNEON)
	k.either = func(list []int32, first int, a, b []float32, leastA, leastB float32) int {
		kept := eitherNEON(list, first, a, b, leastA, leastB)
		for kept > 0 && int(list[kept-1]) >= first+len(a) {
			kept--
		}
		return kept
	}
	k.fine = &Codec{PerWord: 2, Rounding: shortRounding, sift: siftWith(siftShortsNEON), dots: dotsShortsNEON, extent: extentGo, round: roundTo(16)}
	k.fast = k.fine
	if path == NEONDot {
		k.prefilter = prefilterWith(prefilterNEON)
		k.fast = &Codec{PerWord: 4, Rounding: byteRounding, sift: siftWith(siftBytesNEON), dots: dotsBytesNEON, extent: extentGo, round: roundTo(8)}
	}
	return k
}

//go:noescape
func siftBytesNEON(rows []int32, records, packed *uint32, words int, limits, sides, from *float32, fromMask int, sums *float32, masks *uint32) int

//go:noescape
func siftShortsNEON(rows []int32, records, packed *uint32, words int, limits, sides, from *float32, fromMask int, sums *float32, masks *uint32) int

//go:noescape
func dotsBytesNEON(dots, rows []int32, x, codes []uint32, stride int)

//go:noescape
func dotsShortsNEON(dots, rows []int32, x, codes []uint32, stride int)

//go:noescape
func distance64NEON(z, x, scale, y, next []float64) float64

//go:noescape
func distance32NEON(z, x, scale []float64, y, next []float32) float64

//go:noescape
func distance8NEON(z, x, scale []float64, y, next []uint8) float64

//go:noescape
func prefilterNEON(rows []int32, masks *uint32, prefixes *uint8, limits, bases *int32, packed *uint32, laneLimits, laneBases *int32) int

//go:noescape
func eitherNEON(list []int32, first int, a, b []float32, leastA, leastB float32) int

//go:noescape
func ranksNEON(ranks, keys []int32)

//go:noescape
func boundsNEON(lower, upper *int16, rows []int32, sums, bases, slacks, weights *float32)

//go:noescape
func countNEON(counts, limits, levels *int16, rows int)

//go:noescape
func markNEON(masks []uint32, limits, levels, rowLimits *int16)
