package report

// A page that cannot hold every cell can still say what sets any one row apart, because that takes
// only the few features in which the row differs most, its leaders. page/differences.js reads them.

import (
	"context"
	"math"

	"github.com/diffmap/diffmap/engine/internal/moments"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/internal/parallel"
)

const (
	leadersPerRow = 10 // as many as the page lists
	leaderWidth   = 3  // bytes of an entry
	leaderBytes   = leadersPerRow * leaderWidth

	// leaderValueBits of an entry are the code of the difference. The other 11 tell mostFeatures apart.
	leaderValueBits = 13
	// leaderStep is the step in asinh of the difference. An unweighted row of mostRows lies at most
	// 501 deviations out, and asinh 501 is under 7. A difference of 15 is then right to 0.013.
	leaderStep = 7.0 / (1 << (leaderValueBits - 1))

	leaderChunk = 256 // Rows are read in chunks of this size, so that all their features stay in the cache.
)

// leaders hold PerRow entries for each row. The high bits of one are the feature's place among those
// of the page. Its low ValueBits are the code c of the difference sinh((c − 2^(ValueBits−1))·Step),
// or 0 if the row has no more.
type leaders struct {
	block
	PerRow    int     `json:"perRow"`
	ValueBits int     `json:"valueBits"`
	Step      float64 `json:"step"`
}

// findLeaders compares each row with all others in the given features, whose moments are those of encoded.
func (p *packer) findLeaders(ctx context.Context, features []int, encoded []column) (*leaders, error) {
	entries := make([]uint64, len(p.rows)*leadersPerRow)
	err := parallel.For(ctx, p.threads, len(p.rows), leaderChunk, func(_, lo, hi int) {
		columns, differences := p.source.ReadFeatures(features, p.rows[lo:hi]), make([]float64, len(features))
		for row := lo; row < hi; row++ {
			for k, values := range columns {
				differences[k] = encoded[k].Numbers.Moments.Difference(values[row-lo], moments.Weight(p.weights, row))
				if math.IsNaN(differences[k]) {
					differences[k] = 0
				}
			}
			for place, k := range vec.Largest(len(features), leadersPerRow, func(k int) float64 { return math.Abs(differences[k]) }) {
				if differences[k] != 0 {
					const zero = 1 << (leaderValueBits - 1)
					code := zero + min(max(math.Round(asinh(differences[k])/leaderStep), 1-zero), zero-1)
					entries[row*leadersPerRow+place] = uint64(k)<<leaderValueBits | uint64(code)
				}
			}
		}
	})
	packed := newBlock(len(entries), leaderWidth, func(i int) uint64 { return entries[i] })
	return &leaders{packed, leadersPerRow, leaderValueBits, leaderStep}, err
}
