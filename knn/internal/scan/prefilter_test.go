package scan

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/diffmap/diffmap/internal/dense"
	"github.com/diffmap/diffmap/internal/simd"
	"github.com/diffmap/diffmap/knn/internal/search"
	"github.com/diffmap/diffmap/knn/internal/searchtest"
)

// Each pair gets the bases with which it only just passes the exact test, so any error in its
// favour that the prefilter fails to allow for drops it.
func TestPrefilterKeepsPairsAtTheirLimit(t *testing.T) {
	const rows, columns = 2 * block, 40
	fast, fine := simd.Codecs()
	for _, s := range searchtest.Shapes {
		for _, codec := range []*simd.Codec{fast, fine} {
			for _, filled := range []int{simd.PrefixCodes - 1, columns} { // With no rest, the bound is tight.
				fill := func(r *rand.Rand, i int, row []float64) { s.Fill(r, i, row[:filled]) }
				table := searchtest.Generate(fill, 1, rows, columns)
				proj := centeredOn(table)
				proj.codec = codec
				groups := must(proj.encodeGroups(t.Context(), table, search.Identity(rows), []search.Span{{Hi: block}, {Lo: block, Hi: rows}}, 1))
				for _, g := range groups {
					g.prefixes = proj.newPrefixes(g, new([]float64))
				}
				keptBeyond := 0
				for pair := range block * block {
					lane, row := pair/block, pair%block
					if !prefilterKeeps(proj, groups, lane, row, 0) {
						t.Fatalf("%s, %d columns: lane %d and row %d were dropped", s.Name, filled, lane, row)
					}
					keptBeyond += simd.OneIf(prefilterKeeps(proj, groups, lane, row, 0.1))
				}
				if s.Name == "noise" && filled < columns && keptBeyond > 0 {
					t.Errorf("%d pairs well beyond their limit were kept", keptBeyond)
				}
			}
		}
	}
}

// prefilterKeeps hasPrefilter a lane of one group and a row of another, whose bases less 2u·v exceed their limit by excess.
func prefilterKeeps(proj *projection, groups []*group, lane, row int, excess float64) bool {
	const limit = 0.5
	stored := func(g *group, i int) []float64 {
		u := make([]float64, proj.width())
		proj.codec.Decode(u, g.records[0][i*(simd.Header+proj.words(0)):])
		return u
	}
	bounds := func(g *group, i int, base, limit float32) rowBounds {
		b := rowBounds{state: &groupState{group: g}, bases: slices.Repeat([]float32{infinity}, block), limits: make([]float32, block)}
		b.bases[i], b.limits[i] = base, limit
		return b
	}
	base := 2*dense.Dot(stored(groups[0], lane), stored(groups[1], row)) + limit + excess
	f := &comparer{
		widen: 1,
		lanes: bounds(groups[0], lane, 0, 0),
		rows:  bounds(groups[1], row, math.Nextafter32(float32(base), -infinity), limit),
	}
	proj.pack(&f.packed, groups[0])
	test := &blockTest{rows: append(make([]int32, 0, 1+simd.SiftSlack), int32(row))}
	test.sieve.Masks = make([]uint32, 1+simd.SiftSlack)
	f.prefilter(test)
	return len(test.rows) == 1
}
