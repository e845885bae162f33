package simd

import (
	"encoding/binary"
	"math"
)

// PrefixCodes is the number of codes in a Prefix.
const PrefixCodes = 16

// A Prefix holds the leading coordinates of a row as bytes. Each has 128 added, since the x86
// instructions multiply an unsigned byte by a signed one.
type Prefix [PrefixCodes]uint8

const prefixShift = 128

// PrefixScale returns the least scale on which Prefix.Encode may round x.
func PrefixScale(x []float64) float64 { return search.fast.leastScale(x, 8) }

// Encode rounds x/scale to integers, and returns the sum of their magnitudes.
func (p *Prefix) Encode(x []float64, scale float64) (magnitude int) {
	for i, value := range x[:PrefixCodes] {
		code := int(math.RoundToEven(value / scale))
		p[i] = uint8(code + prefixShift)
		magnitude += max(code, -code)
	}
	return magnitude
}

// A PrefixBlock holds the prefixes of a block, signed: the first four codes of every lane, then the
// next four.
type PrefixBlock [PrefixCodes / 4][Block]uint32

// Pack fills a block with up to Block prefixes. Spare lanes repeat the last.
func (p *PrefixBlock) Pack(prefixes []Prefix) {
	for lane := range Block {
		prefix := &prefixes[min(lane, len(prefixes)-1)]
		for word := range p {
			p[word][lane] = binary.LittleEndian.Uint32(prefix[4*word:]) ^ flipBytes
		}
	}
}

// PrefixRows holds, row by row, all that Prefilter reads of one side.
type PrefixRows struct {
	Codes         []Prefix
	Limits, Bases []int32
}

// FastPrefilter tells whether Prefilter is so much faster than Sift on this path that it is worth calling first.
func FastPrefilter() bool { return search.prefilter != nil }

// Prefilter keeps those rows in the list for which some lane of the block has
//
//	Σ (lane's code)·(row's code) + max(lane's limit, row's limit) ≥ lane's base + row's base.
//
// The caller vouches that the listed rows exist, and that no sum overflows. The list and the scratch
// space masks need room for SiftSlack more.
func Prefilter(list []int32, masks []uint32, rows *PrefixRows, lanes *PrefixBlock, laneLimits, laneBases *[Block]int32) []int32 {
	if len(list) == 0 {
		return list
	}
	clear(list[len(list):][:SiftSlack]) // The assembly takes several rows at a time, and makes up the number with row 0.
	_ = masks[:len(list)+SiftSlack]
	kernel := search.prefilter
	if kernel == nil {
		kernel = prefilterGo
	}
	return list[:kernel(list, masks, rows, lanes, laneLimits, laneBases)]
}

type prefilterKernel func(list []int32, masks []uint32, rows *PrefixRows, lanes *PrefixBlock, laneLimits, laneBases *[Block]int32) int

func prefilterGo(list []int32, _ []uint32, rows *PrefixRows, lanes *PrefixBlock, laneLimits, laneBases *[Block]int32) (kept int) {
	for _, row := range list {
		for lane := range Block {
			sum := max(laneLimits[lane], rows.Limits[row])
			for i, code := range rows.Codes[row] {
				sum += int32(int8(lanes[i/4][lane]>>(i%4*8))) * (int32(code) - prefixShift)
			}
			if sum >= laneBases[lane]+rows.Bases[row] {
				list[kept] = row
				kept++
				break
			}
		}
	}
	return kept
}
