package knn

import (
	"math"

	"github.com/diffmap/diffmap/internal/dense"
	"github.com/diffmap/diffmap/internal/simd"
)

// slackOf returns α, the share by which the bounds of a codec widen a squared distance. Any
// positive value is sound, and the best is the usual ratio of rounding error to distance.
func slackOf(codesPerWord int) float64 {
	if codesPerWord == 4 {
		return 0.011
	}
	return 1.0 / 4096
}

// rounding bounds the relative error of the float32 sums in a test.
func (f *frame) rounding() float64 { return 0x1p-22 * float64(8+len(f.segments)) }

// An offset is the vector δ from the centre of one group to that of another, encoded.
type offset struct {
	length2, length, error float64
	scales                 []float64  // by local segment
	codes                  [][]uint32 // by local segment, padded with zeros
	values                 []float64
}

func (f *frame) newOffset() offset {
	o := offset{scales: make([]float64, f.local), values: make([]float64, f.localWidth())}
	for segment := range f.local {
		o.codes = append(o.codes, make([]uint32, padded(f.words(segment))))
	}
	return o
}

func (o *offset) set(f *frame, from, to *group) {
	copy(o.values, to.center)
	dense.Axpy(-1, from.center, o.values)
	var header [simd.Header]uint32
	error2 := 0.0
	for segment, s := range f.segments[:f.local] {
		_, lost2 := f.codec.Encode(header[:], o.codes[segment], o.values[s.lo:s.hi])
		o.scales[segment], error2 = float64(simd.Scale(header[:])), error2+lost2
	}
	o.length2 = dense.Dot(o.values, o.values)
	o.length = math.Sqrt(o.length2)
	o.error = math.Sqrt(error2) + f.rounding()*o.length
}

// A side is one of two groups that are being compared, as seen from the other. Its rows are
// counted from the start of the group. docs/search.md derives the formulas.
type side struct {
	*group
	sketch *sketch
	limits []float32 // copies of the rows' limits, which may have fallen since
	widest float32   // the greatest of them

	bases  []float32 // a row's share of a lower bound on the squared distance
	slacks []float32 // what was taken off bases for rounding

	// How far a row, and the ball in which it wants neighbours, may extend towards the other group,
	// measured from |δ| behind the centre.
	fronts, reaches []float32

	towards []float32 // the products with δ
	dots    []int32
	every   []int32 // 0, 1, 2, …
}

func (s *side) set(k *sketch, g int) {
	s.group, s.sketch = &k.groups[g], k
	n := s.size()
	resize(&s.limits, n)
	resize(&s.bases, n)
	resize(&s.slacks, n)
	s.fronts, s.reaches = resize(&s.fronts, n+simd.SiftSlack)[:n], resize(&s.reaches, n+simd.SiftSlack)[:n]
	resize(&s.towards, n)
	resize(&s.dots, n)
	if len(s.every) < n {
		s.every = identity(n)
	}
}

// face prepares the rows for a group whose centre lies at sign·δ.
func (s *side) face(f *frame, delta *offset, sign float64) {
	n := s.size()
	towards := s.towards[:n]
	clear(towards)
	for segment, codes := range delta.codes {
		records, stride := s.sketch.from(f, segment, s.lo), simd.Header+f.words(segment)
		f.codec.Dots(s.dots, s.every[:n], codes, records[simd.Header:], stride)
		scale := float32(sign * delta.scales[segment])
		for i, dot := range s.dots[:n] {
			towards[i] += float32(dot) * simd.Scale(records[i*stride:]) * scale
		}
	}
	half, shared := float32(delta.length2/2), float32(f.rounding()*delta.length2)
	apart, inverse, blur := float32(delta.length), float32(1/max(delta.length, 1e-18)), roundUp(delta.error)
	rows, limits := s.sketch.rows[s.lo:][:n], s.limits[:n]
	bases, slacks, fronts, reaches := s.bases[:n], s.slacks[:n], s.fronts[:n], s.reaches[:n]
	for i, toward := range towards {
		row := &rows[i]
		doubt := blur * row.radius
		slack := row.slack + 2*doubt + shared
		bases[i], slacks[i] = row.length2-2*toward+half-slack, slack
		ahead := apart + (toward+doubt)*inverse + row.error
		fronts[i], reaches[i] = ahead, ahead+float32(math.Sqrt(float64(limits[i])))
	}
}

// greatest returns the greatest of the values and 0.
func greatest(values []float32) float32 {
	var most int32 // positive numbers order as their bits do
	for _, value := range values {
		most = max(most, int32(math.Float32bits(value)))
	}
	return math.Float32frombits(uint32(most))
}
