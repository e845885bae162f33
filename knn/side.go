package knn

import (
	"math"
	"slices"

	"github.com/diffmap/diffmap/internal/dense"
	"github.com/diffmap/diffmap/internal/simd"
)

// slackOf returns α, the share by which the bounds of a codec widen a squared distance. Any
// positive value is sound, and the best is the usual ratio of rounding error to distance.
func slackOf(codesPerWord int) float64 {
	if codesPerWord == 4 {
		return 0.008
	}
	return 1.0 / 4096
}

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
		o.scales[segment], error2 = simd.Scale(header[:]), error2+lost2
	}
	o.length2 = dense.Dot(o.values, o.values)
	o.length = math.Sqrt(o.length2)
	o.error = math.Sqrt(error2) + 0x1p-20*o.length
}

// A side is one of two groups that are being compared, as seen from the other. Its rows are
// counted from the start of the group. docs/search.md derives the formulas.
type side struct {
	*group
	sketch *sketch
	limits []float32 // copies of the rows' limits, which may have fallen since
	widest float32   // the greatest of them
	labels []int32   // the rows' pieces, in a search for bridges

	bases  []float32 // a row's share of a lower bound on the squared distance
	slacks []float32 // what was taken off bases for rounding
	fronts []float64 // bounds on how far a row lies towards the other group
	dots   []int32
	every  []int32 // 0, 1, 2, …
}

func (s *side) set(k *sketch, g int) {
	s.group, s.sketch = &k.groups[g], k
	n := s.size()
	resize(&s.limits, n)
	resize(&s.bases, n)
	resize(&s.slacks, n)
	resize(&s.fronts, n)
	resize(&s.dots, n)
	if len(s.every) < n {
		s.every = identity(n)
	}
}

// face prepares the rows for a group whose centre lies at sign·δ.
func (s *side) face(f *frame, delta *offset, sign float64) {
	towards := s.fronts
	clear(towards)
	for segment, codes := range delta.codes {
		records, stride := s.sketch.from(f, segment, s.lo), simd.Header+f.words(segment)
		f.codec.Dots(s.dots, s.every[:s.size()], codes, records[simd.Header:], stride)
		scale := sign * delta.scales[segment]
		for i, dot := range s.dots {
			towards[i] += scale * simd.Scale(records[i*stride:]) * float64(dot)
		}
	}
	errorWeight, rounding := 2*(1+1/slackOf(f.codec.PerWord)), 0x1p-22*float64(8+len(f.segments))
	inverse := 1 / max(delta.length, 1e-30)
	for i, row := range s.sketch.rows[s.lo:s.hi] {
		length2, e, doubt := float64(row.length2), float64(row.error), delta.error*float64(row.radius)
		slack := errorWeight*e*e + 2*doubt + rounding*(length2+delta.length2)
		s.bases[i], s.slacks[i] = float32(length2-2*towards[i]+delta.length2/2-slack), float32(slack)
		s.fronts[i] = (towards[i]+doubt)*inverse + e
	}
}

// A front sums up how far some rows, and the balls in which they want neighbours, extend towards the other group.
type front struct{ rows, reaches float64 }

func (s *side) front(lo, hi int) front {
	all := front{math.Inf(-1), math.Inf(-1)}
	for i := lo; i < hi; i++ {
		one := s.frontOf(i)
		if one.rows > all.rows {
			all.rows = one.rows
		}
		if one.reaches > all.reaches {
			all.reaches = one.reaches
		}
	}
	return all
}

func (s *side) frontOf(i int) front {
	return front{s.fronts[i], s.fronts[i] + reachOfLimit(s.limits[i])}
}

// meets tells whether rows of two groups whose centres lie so far apart may be neighbours.
func (a front) meets(b front, apart float64) int {
	return count(a.reaches+b.rows >= apart) | count(a.rows+b.reaches >= apart)
}

// label returns the piece of all rows, or mixed.
func (s *side) label() int32 {
	if slices.Min(s.labels) == slices.Max(s.labels) {
		return s.labels[0]
	}
	return mixed
}
