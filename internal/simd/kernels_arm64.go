package simd

func floatKernelsOf(path Path) floatKernels {
	if path == Portable {
		return portableFloats
	}
	return floatAssembly{dotNEON, axpyNEON, rotateNEON, blendNEON, tileNEON, Lanes, tileNEON, stencilNEON, nil, forwardNEON, backwardNEON}.kernels()
}

//go:noescape
func dotNEON(x, y *float64, groups int) float64

//go:noescape
func axpyNEON(alpha float64, x, y *float64, groups int)

//go:noescape
func rotateNEON(c, s float64, x, y *float64, groups int)

//go:noescape
func blendNEON(dst *float64, alpha float64, x *float64, beta float64, scale, y *float64, rows int)

//go:noescape
func tileNEON(c *float64, cRow int, alpha float64, a *float64, aRow, aStep int, b *float64, bRow, depth, tiles int)

//go:noescape
func stencilNEON(start *int, index, ahead *int32, weight, scale *float64, rows int, coefficients [3]float64, operands [1][4]*float64)

//go:noescape
func forwardNEON(x *float64, order *int32, start *int, index *int32, share *float64, last int)

//go:noescape
func backwardNEON(x *float64, order *int32, start *int, index *int32, share, scale *float64, last int)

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

func sparseKernelsOf(path Path) sparseKernels {
	if path == Portable {
		return portableSparse
	}
	// Accumulate takes one number at a time, which the compiler does as well as assembly would.
	return sparseKernels{gatherNEON, scatterNEON, accumulateGo, listAboveBy(listAboveNEON)}
}

//go:noescape
func gatherNEON(sum *[Lanes]float64, index []int32, values, x []float64)

//go:noescape
func scatterNEON(dst []float64, index []int32, values []float64, x *[Lanes]float64)

//go:noescape
func listAboveNEON(slots *int32, sums *float32, runs int, threshold float32, own *float32, step int) int
