package scan

// This file computes the terms of the lower bound that belong to a single row.
//
// Two rows are stored as a + u and b + v, where a and b are their groups' centres and δ = b − a.
// The stored rows have the squared distance
//
//	D² = (‖u‖² − 2u·δ + ‖δ‖²/2) + (‖v‖² + 2v·δ + ‖δ‖²/2) − 2u·v.
//
// Each bracket belongs to one row, and is computed once for a pair of groups. So is the row's slack, which
// covers its rounding errors. With base for a bracket less its slack, the true distance d has
//
//	(1 + α)d² ≥ base(u) + base(v) − 2u·v,
//
// and only u·v is left for the SIMD kernel. Any α > 0 is sound, and the best is the usual ratio of rounding
// error to distance, the codec's Rounding. docs/search.md has the proof.

import (
	"math"

	"github.com/diffmap/diffmap/internal/dense"
	"github.com/diffmap/diffmap/internal/parallel"
	"github.com/diffmap/diffmap/internal/simd"
	"github.com/diffmap/diffmap/knn/internal/search"
)

// sumError bounds the relative error of the float32 sums in a test, which have a term for each
// segment and at most 8 more.
func (p *projection) sumError() float64 { return 0x1p-22 * float64(8+len(p.segments)) }

// An offset is the vector δ from the centre of one group to that of another, encoded.
type offset struct {
	length2, length float64
	error           float64    // bounds the distance from the codes to δ
	scales          []float64  // by local segment
	codes           [][]uint32 // by local segment, padded with zeros as Codec.Dots needs
	values          []float64
}

func (p *projection) newOffset() offset {
	o := offset{scales: make([]float64, p.local), values: make([]float64, p.localWidth())}
	for segment := range p.local {
		o.codes = append(o.codes, make([]uint32, parallel.Chunks(p.words(segment), simd.Vector)*simd.Vector))
	}
	return o
}

func (o *offset) set(p *projection, from, to *group) {
	copy(o.values, to.center)
	dense.Axpy(-1, from.center, o.values)
	var header [simd.Header]uint32
	error2 := 0.0
	for segment, s := range p.segments[:p.local] {
		_, lost2 := p.codec.Encode(header[:], o.codes[segment], o.values[s.Lo:s.Hi])
		o.scales[segment] = float64(simd.Scale(header[:]))
		error2 += lost2
	}
	o.length2 = dense.Dot(o.values, o.values)
	o.length = math.Sqrt(o.length2)
	o.error = math.Sqrt(error2) + p.sumError()*o.length
}

// rowBounds holds what each row of a group adds to the tests against one other group.
type rowBounds struct {
	state  *groupState
	limits []float32 // copies of the rows' limits, which may have fallen since
	widest float32   // the greatest of them

	bases  []float32
	slacks []float32 // what was taken off bases for rounding

	// How far a row, and the ball of its limit, may extend towards the other group along the axis through
	// the centres. Their origin lies ‖δ‖ behind the row's own centre, which makes those that matter positive.
	extents, ballExtents []float32

	offsetDots []float32 // the products with δ
	dots       []int32
	every      []int32 // 0, 1, 2, …
}

func (b *rowBounds) len() int { return len(b.limits) }

// set reads the limits of a group.
func (b *rowBounds) set(p *groupState) {
	b.state = p
	limits := resizePadded(&b.limits, len(p.group.rows))
	switch {
	case p.lists != nil:
		p.lists.copyLimits(limits)
	case p.matrix != nil:
		for i := range limits {
			limits[i] = p.matrix.limit(i)
		}
	case p.reaches != nil:
		copy(limits, p.reaches)
	default:
		clear(limits)
	}
	b.widest = greatest(limits)
}

// setBoundsAgainst sets the bases, slacks, extents and ball extents against a group whose centre lies at sign·δ.
func (b *rowBounds) setBoundsAgainst(p *projection, delta *offset, sign float64) {
	const shortest = 1e-18 // keeps 1/‖δ‖ finite
	n := b.len()
	offsetDots := b.project(p, delta, sign)
	bases, slacks := resizePadded(&b.bases, n), resizePadded(&b.slacks, n)
	extents, ballExtents := resizePadded(&b.extents, n), resizePadded(&b.ballExtents, n)
	rows, limits := b.state.group.rounded[:n], b.limits[:n]

	half, sumError := float32(delta.length2/2), float32(p.sumError()*delta.length2)
	length, inverse := float32(delta.length), float32(1/max(delta.length, shortest))
	deltaError := roundUp(delta.error)
	for i, dot := range offsetDots[:n] {
		row := &rows[i]
		dotError := deltaError * row.radius
		slack := row.slack + 2*dotError + sumError
		slacks[i] = slack
		bases[i] = row.length2 - 2*dot + half - slack
		extent := length + (dot+dotError)*inverse + row.error
		extents[i] = extent
		ballExtents[i] = extent + float32(math.Sqrt(float64(limits[i])))
	}
}

// resizePadded is search.Resize with room for a block more, so that the last can be read whole.
func resizePadded(values *[]float32, n int) []float32 {
	*values = search.Resize(values, n+block)[:n]
	return *values
}

// project returns the product of each row's codes with sign·δ.
func (b *rowBounds) project(p *projection, delta *offset, sign float64) []float32 {
	n := b.len()
	if len(b.every) < n {
		b.every = search.Identity(n)
	}
	offsetDots, dots := search.Resize(&b.offsetDots, n), search.Resize(&b.dots, n)
	clear(offsetDots)
	for segment, codes := range delta.codes {
		records, stride := b.state.group.records[segment], simd.Header+p.words(segment)
		p.codec.Dots(dots, b.every[:n], codes, records[simd.Header:], stride)
		scale := float32(sign * delta.scales[segment])
		for i, dot := range dots {
			offsetDots[i] += float32(dot) * simd.Scale(records[i*stride:]) * scale
		}
	}
	return offsetDots
}

// greatest returns the greatest of the values and 0.
func greatest(values []float32) float32 {
	var most int32 // positive numbers order as their bits do
	for _, value := range values {
		most = max(most, int32(math.Float32bits(value)))
	}
	return math.Float32frombits(uint32(most))
}

var infinity = float32(math.Inf(1))

const (
	roundingRoom = 0x1p-20 // a few float32 roundings, and more than search.Tie
	nearlyZero   = 1e-36   // just above the least normal float32
	nearlyInf    = 1e38    // just below the greatest
)

// roundUp converts a number that is not negative to a float32 that is surely no less.
func roundUp(x float64) float32 {
	if x > nearlyInf {
		return infinity
	}
	return float32(x*(1+roundingRoom) + nearlyZero)
}

// roundDown converts a number that is not negative to a float32 that is surely no greater.
func roundDown(x float64) float32 { return float32(min(x, nearlyInf)*(1-roundingRoom) - nearlyZero) }
