package simd

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// randomPrefixes returns rows of which about a third pass the prefilter of a block of others, and a list
// of all. Their codes are as large as the codec allows.
func randomPrefixes(c *Codec, random *rand.Rand, rows int) (*PrefixRows, []int32) {
	h := &PrefixRows{Codes: make([]Prefix, rows), Limits: make([]int32, rows), Bases: make([]int32, rows)}
	list := make([]int32, rows, rows+SiftSlack)
	for i, row := range random.Perm(rows) {
		x := signed(random, PrefixCodes)
		h.Codes[i].Encode(x, c.leastScale(x, 8))
		list[i], h.Limits[i], h.Bases[i] = int32(row), random.Int32N(30000), random.Int32N(70000)
	}
	return h, list
}

func TestPrefilterKeepsTheRowsThatItsInequalityNames(t *testing.T) {
	eachSearchPath(t, func(t *testing.T, k searchKernels, random *rand.Rand) {
		kernel, kept, all := k.prefilter, 0, 0
		if kernel == nil {
			kernel = prefilterGo
		}
		for rows := 1; rows < 100; rows++ {
			lanes, _ := randomPrefixes(k.fast, random, Block)
			passing, list := randomPrefixes(k.fast, random, rows)
			want := slices.DeleteFunc(slices.Clone(list), func(row int32) bool {
				for lane, prefix := range lanes.Codes {
					sum := max(lanes.Limits[lane], passing.Limits[row]) - lanes.Bases[lane] - passing.Bases[row]
					for j, code := range prefix {
						sum += (int32(code) - prefixShift) * (int32(passing.Codes[row][j]) - prefixShift)
					}
					if sum >= 0 {
						return false
					}
				}
				return true
			})
			var packed PrefixBlock
			packed.Pack(lanes.Codes)
			got := list[:kernel(list, make([]uint32, rows+SiftSlack), passing, &packed, (*[Block]int32)(lanes.Limits), (*[Block]int32)(lanes.Bases))]
			if !slices.Equal(got, want) {
				t.Fatalf("%d rows: kept %v, want %v", rows, got, want)
			}
			kept, all = kept+len(got), all+rows
		}
		if kept < all/10 || kept > all*9/10 {
			t.Fatalf("%d of %d rows were kept, which tests too little", kept, all)
		}
	})
}

func BenchmarkPrefilter(b *testing.B) {
	const rows = 1024
	random := rand.New(rand.NewPCG(1, 1))
	lanes, _ := randomPrefixes(search.fast, random, Block)
	passing, list := randomPrefixes(search.fast, random, rows)
	every, masks, packed := slices.Sorted(slices.Values(list)), make([]uint32, rows+SiftSlack), new(PrefixBlock)
	packed.Pack(lanes.Codes)
	for b.Loop() {
		copy(list, every)
		Prefilter(list, masks, passing, packed, (*[Block]int32)(lanes.Limits), (*[Block]int32)(lanes.Bases))
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N*rows), "ns/row")
}
