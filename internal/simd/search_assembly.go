//go:build amd64 || arm64

package simd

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

type prefilterAssembly func(rows []int32, masks *uint32, prefixes *uint8, limits, bases *int32, packed *uint32, laneLimits, laneBases *int32) int

func prefilterWith(kernel prefilterAssembly) prefilterKernel {
	return func(list []int32, masks []uint32, rows *PrefixRows, lanes *PrefixBlock, laneLimits, laneBases *[Block]int32) int {
		return kernel(list, &masks[0], &rows.Codes[0][0], &rows.Limits[0], &rows.Bases[0], &lanes[0][0], &laneLimits[0], &laneBases[0])
	}
}
