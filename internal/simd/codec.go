package simd

import "math"

const (
	// Block is the number of rows in a packed block, each in a lane of its own.
	Block = 32
	// Header is the number of words in a record before its codes: the scale of the codes and the
	// length of the rest of the row, both as float32, and the term that undoes a Codec's flip.
	Header = 3
	// Vector is the number of words that Dots takes at a time.
	Vector = 16
	// SiftSlack is the room that Sift needs past the end of its list and of the masks.
	SiftSlack = 16
)

// flipBytes adds 128 to each byte of a word, which turns signed bytes into unsigned ones, and back.
const flipBytes = 0x80808080

// A Codec quantises segments of rows to small integers, the codes, several to a 32-bit word. It also
// multiplies them.
type Codec struct {
	PerWord  int     // 4 for bytes, 2 for shorts
	Rounding float64 // the usual ratio of two rows' rounding errors to their distance

	flip uint32 // flipBytes if the kernel needs the lanes' bytes unsigned
	// narrow is set if the kernel sums products in 16 bits, as AVX2 must to be fast. The first two
	// bytes of all words go into one sum, and the last two into another.
	narrow bool

	sift func(s *Sieve, rows []int32, records, packed []uint32, words int, first bool) int
	dots func(dots, rows []int32, x, records []uint32, stride int)

	// These take a multiple of four numbers.
	extent func(x []float64) (largest2, pair2, low2, high2 float64)
	round  func(codes []uint32, x []float64, scale, inverse float64) (low, high, squares, error2 float64)
}

// The values of Codec.Rounding.
const shortRounding, byteRounding, narrowRounding = 1.0 / 4096, 0.011, 0.016

var portableShorts = &Codec{PerWord: 2, Rounding: shortRounding, sift: siftGo, dots: dotsGo, extent: extentGo, round: roundTo(16)}

// Codecs returns this CPU's fastest codec and its most precise. They may be the same.
func Codecs() (fast, fine *Codec) { return search.fast, search.fine }

// Words returns the number of words that hold so many codes.
func (c *Codec) Words(codes int) int { return (codes + c.PerWord - 1) / c.PerWord }

// MaxCodes returns the widest segment that the codec takes. Sums of 16 bits would leave more codes
// too little precision.
func (c *Codec) MaxCodes() int {
	if c.narrow {
		return 64
	}
	return 1 << 16
}

// Encode rounds x to a scale times integers, and writes a record's header and codes. It returns
// the squared lengths of the rounded vector and of the rounding error.
func (c *Codec) Encode(header, codes []uint32, x []float64) (length2, error2 float64) {
	whole, bits := len(x)&^3, 32/c.PerWord
	scale := float64(float32(c.leastScale(x, bits)))
	codes = codes[:c.Words(len(x))]
	low, high, squares, error2 := roundGo(codes[whole/c.PerWord:], x[whole:], scale, 1/scale, bits)
	if whole > 0 {
		l, h, s, e := c.round(codes, x[:whole], scale, 1/scale)
		low, high, squares, error2 = low+l, high+h, squares+s, error2+e
	}
	shift := int64(c.flip & 0xff)
	header[0], header[2] = math.Float32bits(float32(scale)), uint32(-shift*int64(low+high))
	if c.narrow {
		header[2] = uint32(uint16(-shift*int64(low))) | uint32(-shift*int64(high))<<16
	}
	return squares * scale * scale, error2
}

// leastScale returns the least scale on which x rounds to codes of so many bits whose product with
// any other such codes cannot overflow. By Cauchy–Schwarz it is enough to bound their lengths. Rounding
// adds at most √n/2 to the length of n codes.
func (c *Codec) leastScale(x []float64, bits int) float64 {
	const (
		tiny       = 0x1p-60
		longestAll = 46000 // below √2³¹
		// Each 16-bit sum takes up to 32 codes, and (178 + √32/2)² < 2¹⁵. It may wrap on the way.
		longestHalf = 178
		// VPMADDUBSW saturates if a pair (a + 128)·b reaches 2¹⁵. That is at most L² + 128√2·L, which
		// stays below up to the length L = 111.9.
		longestPair = 111
	)
	whole := len(x) &^ 3
	largest2, pair2, low2, high2 := extentGo(x[whole:])
	if whole > 0 {
		most, p, l, h := c.extent(x[:whole])
		largest2, pair2, low2, high2 = max(largest2, most), max(pair2, p), low2+l, high2+h
	}
	if c.narrow {
		return max(math.Sqrt(pair2)/longestPair, math.Sqrt(max(low2, high2))/longestHalf, tiny)
	}
	byLargest := math.Sqrt(largest2) / float64(int(1)<<(bits-1)-1)
	return max(byLargest, math.Sqrt(low2+high2)/(longestAll-math.Sqrt(float64(len(x)))), tiny)
}

// extentGo takes x in pairs, which are low and high by turns. It returns the greatest square of a
// number, the greatest squared length of a pair, and the squared lengths of all low and all high pairs.
func extentGo(x []float64) (largest2, pair2, low2, high2 float64) {
	var halves [2]float64
	for i := 0; i < len(x); i += 2 {
		first, second := x[i]*x[i], 0.0
		if i+1 < len(x) {
			second = x[i+1] * x[i+1]
		}
		largest2, pair2 = max(largest2, first, second), max(pair2, first+second)
		halves[i/2%2] += first + second
	}
	return largest2, pair2, halves[0], halves[1]
}

// roundGo writes the codes of x. It returns the sums of the low and of the high pairs of codes, the sum
// of their squares, and the squared rounding error.
func roundGo(codes []uint32, x []float64, scale, inverse float64, bits int) (low, high, squares, error2 float64) {
	var halves [2]float64
	clear(codes)
	for i, value := range x {
		code := math.RoundToEven(value * inverse)
		codes[i*bits>>5] |= uint32(int32(code)) & (1<<bits - 1) << (i * bits & 31)
		halves[i/2%2] += code
		squares, error2 = squares+code*code, error2+(value-code*scale)*(value-code*scale)
	}
	return halves[0], halves[1], squares, error2
}

func roundTo(bits int) func(codes []uint32, x []float64, scale, inverse float64) (_, _, _, _ float64) {
	return func(codes []uint32, x []float64, scale, inverse float64) (_, _, _, _ float64) {
		return roundGo(codes[:len(x)*bits/32], x, scale, inverse, bits)
	}
}

// Scale returns the scale of a record.
func Scale(record []uint32) float32 { return math.Float32frombits(record[0]) }

// SetRest notes in a record the length of the part of the row that follows its segment.
func SetRest(record []uint32, length float64) { record[1] = math.Float32bits(float32(length)) }

// PackedWords returns the size of a packed block for records with so many words of codes.
func PackedWords(words int) int { return (2 + words) * Block }

// Pack turns up to Block consecutive records into a packed block, which has word after word of all of
// them: twice their scales, twice their rests, and their codes.
func (c *Codec) Pack(packed, records []uint32, words int) {
	stride := Header + words
	last, flip := len(records)/stride-1, c.flip
	for lane := 0; lane <= last; lane += 4 { // spare lanes repeat the last record
		record := func(i int) []uint32 { return records[min(lane+i, last)*stride:][:stride] }
		r0, r1, r2, r3 := record(0), record(1), record(2), record(3)
		for i := range 2 {
			*(*[4]uint32)(packed[i*Block+lane:]) = [4]uint32{twice(r0[i]), twice(r1[i]), twice(r2[i]), twice(r3[i])}
		}
		for w, at := Header, 2*Block+lane; w < len(r0); w, at = w+1, at+Block {
			to := packed[at : at+4 : at+4]
			to[0], to[1], to[2], to[3] = r0[w]^flip, r1[w]^flip, r2[w]^flip, r3[w]^flip
		}
	}
}

func twice(bits uint32) uint32 {
	return math.Float32bits(2 * math.Float32frombits(bits))
}

// Dots sets dots[i] to the product of the codes x with those at codes[rows[i]·stride:]. The
// length of x is a multiple of Vector. The caller vouches that the rows lie within codes.
func (c *Codec) Dots(dots, rows []int32, x, codes []uint32, stride int) {
	if len(rows) > 0 {
		c.dots(dots[:len(rows)], rows, x, codes, stride)
	}
}

// A Sieve holds the state of the pairs between the lanes of a packed block and some rows.
type Sieve struct {
	Lanes *Sides           // apart from the rest, and so aligned
	Rows  []Side           // by row
	Sums  [][Block]float32 // by row: twice the products so far, less the lanes' Base
	Masks []uint32         // by place in the list that Sift returns: the lanes that passed
}

// A Side is one row's share of the test in Sift.
type Side struct{ Limit, Base float32 }

// Sides is a Side for each lane, with Base negated.
type Sides struct{ Limit, MinusBase [Block]float32 }

// Sift adds one segment to the sums of the listed rows, or starts them if first is set. It keeps
// those rows in the list for which some lane does not have
//
//	row.Base + lane.Base − 2·Σ products − 2·rest·rest > max(row.Limit, lane.Limit).
//
// The caller vouches that the rows lie within records and the slices of s, all of which have one
// spare row at the end.
func (c *Codec) Sift(s *Sieve, rows []int32, records, packed []uint32, words int, first bool) []int32 {
	if len(rows) == 0 {
		return rows
	}
	// The assembly takes several rows at a time. It makes up the number with a spare one.
	slack := (*[SiftSlack]int32)(rows[len(rows):][:SiftSlack])
	for i := range slack[:8] {
		slack[i] = int32(len(s.Rows) - 1)
	}
	_ = s.Masks[:len(rows)+SiftSlack]
	return rows[:c.sift(s, rows, records, packed[:PackedWords(words)], words, first)]
}

// Decode sets x to the first numbers that a record stands for.
func (c *Codec) Decode(x []float64, record []uint32) {
	scale, bits := float64(Scale(record)), 32/c.PerWord
	for i := range x {
		code := int32(record[Header+i*bits>>5]>>(i*bits&31)) << (32 - bits) >> (32 - bits)
		x[i] = float64(code) * scale
	}
}

func dotShorts(a, b uint32) int32 {
	return int32(int16(a))*int32(int16(b)) + int32(a)>>16*(int32(b)>>16)
}

func dotsGo(dots, rows []int32, x, codes []uint32, stride int) {
	for i, row := range rows {
		var sum int32
		for w, word := range codes[int(row)*stride:][:len(x)] {
			sum += dotShorts(x[w], word)
		}
		dots[i] = sum
	}
}

func siftGo(s *Sieve, rows []int32, records, packed []uint32, words int, first bool) (kept int) {
	for _, row := range rows {
		record := records[int(row)*(Header+words):][:Header+words]
		var dots [Block]int32
		for lane := 0; lane < Block; lane += 4 {
			var a, b, c, d int32
			for w, word := range record[Header:] {
				others := (*[4]uint32)(packed[(2+w)*Block+lane:])
				a, b = a+dotShorts(word, others[0]), b+dotShorts(word, others[1])
				c, d = c+dotShorts(word, others[2]), d+dotShorts(word, others[3])
			}
			*(*[4]int32)(dots[lane:]) = [4]int32{a, b, c, d}
		}
		if first {
			s.Sums[row] = s.Lanes.MinusBase
		}
		var mask uint32
		sums, side := &s.Sums[row], s.Rows[row]
		for lane, dot := range dots {
			sums[lane] += float32(dot) * math.Float32frombits(packed[lane]) * Scale(record)
			rests := math.Float32frombits(packed[Block+lane]) * math.Float32frombits(record[1])
			if !(sums[lane]+(max(side.Limit, s.Lanes.Limit[lane])+rests) < side.Base) {
				mask |= 1 << lane
			}
		}
		if mask != 0 {
			rows[kept], s.Masks[kept] = row, mask
			kept++
		}
	}
	return kept
}
