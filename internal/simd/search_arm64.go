package simd

func searchKernelsOf(path Path) searchKernels {
	k := portableSearch
	if path == Portable {
		return k
	}
	k.distance64, k.distance32, k.distance8 = distance64NEON, distance32NEON, distance8NEON
	k.fine = &Codec{PerWord: 2, Rounding: shortRounding, sift: siftWith(siftShortsNEON), dots: dotsShortsNEON, extent: extentGo, round: roundTo(16)}
	k.fast = k.fine
	if path == NEONDot {
		k.fast = &Codec{PerWord: 4, Rounding: byteRounding, sift: siftWith(siftBytesNEON), dots: dotsBytesNEON, extent: extentGo, round: roundTo(8)}
	}
	return k
}

//go:noescape
func siftBytesNEON(rows []int32, records, panel *uint32, words int, limits, sides, from *float32, fromMask int, sums *float32, masks *uint32) int

//go:noescape
func siftShortsNEON(rows []int32, records, panel *uint32, words int, limits, sides, from *float32, fromMask int, sums *float32, masks *uint32) int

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
