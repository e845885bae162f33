package main

import (
	b "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// A codeUnit emits the kernels that ../codec.go and ../prefilter.go describe, as part of the family "search".
type codeUnit struct {
	vectorUnit
	codes codeKind
	rows  int // how many sift and prefilter multiply at once
}

// A codeKind is a type of codes, and of their sums. It is part of a kernel's name.
type codeKind string

const (
	shorts codeKind = "Shorts"
	wide   codeKind = "Bytes"  // summed in 32 bits
	narrow codeKind = "Narrow" // bytes, summed in two halves of 16 bits
)

const (
	headerBytes = 3 * 4
	blockBytes  = 32 * 4
	flipBytes   = 0x80808080
)

// multiply adds to each lane of sum the products of the codes in that lane. Bytes in left are unsigned.
func (u codeUnit) multiply(left, right, sum reg.VecVirtual) {
	product := u.register()
	switch {
	case u.codes == wide:
		b.VPDPBUSD(right, left, sum)
	case u.codes == narrow:
		b.VPMADDUBSW(right, left, product)
		b.VPADDW(product, sum, sum)
	case u.hasMasks():
		b.VPDPWSSD(right, left, sum)
	default:
		b.VPMADDWD(right, left, product)
		b.VPADDD(product, sum, sum)
	}
}

// finish turns a result of multiply into 32-bit sums.
func (u codeUnit) finish(sum reg.VecVirtual) {
	if u.codes == narrow {
		b.VPMADDWD(global("shortOnes"), sum, sum)
	}
}

// copyOf returns a new register with the same lanes.
func (u codeUnit) copyOf(from reg.VecVirtual) reg.VecVirtual {
	register := u.register()
	b.VMOVAPS(from, register)
	return register
}

// sift makes two passes. The first writes a mask for every row of the list, and may run into its
// slack. The second drops the rows whose mask is 0; within the first, its stores to addresses
// that are known late would hold up the loads behind them.
func (u codeUnit) sift() {
	u.begin("sift"+string(u.codes), "func(rows []int32, records, packed *uint32, words int, limits, sides, from *float32, fromMask int, sums *float32, masks *uint32) int")
	lanes := u.loadLanes()
	done := counter()
	b.Label("tile")
	records, dots := u.products(done)
	for i := range u.rows {
		row := loadIndex(operand.Mem{Base: u.base("rows"), Index: done, Scale: 4, Disp: 4 * i})
		mask := u.test(row, records[i], dots[i], lanes)
		b.MOVL(mask, operand.Mem{Base: u.word("masks"), Index: done, Scale: 4, Disp: 4 * i})
	}
	add(u.rows, done)
	b.CMPQ(done, u.size("rows"))
	b.JLT(operand.LabelRef("tile"))
	b.Store(u.compact(), b.ReturnIndex(0))
	u.end()
}

// prefilter interleaves several rows, since the products of one row wait for each other.
func (u codeUnit) prefilter() {
	const prefixWords = 4
	u.begin("prefilter", "func(rows []int32, masks *uint32, prefixes *uint8, limits, bases *int32, packed *uint32, laneLimits, laneBases *int32) int")
	rows, masks, prefixes, limits, bases := u.base("rows"), u.word("masks"), u.word("prefixes"), u.word("limits"), u.word("bases")
	vectors := 32 / u.words()
	codes, laneLimits, laneBases := u.hold(u.word("packed"), 0, vectors*prefixWords), u.hold(u.word("laneLimits"), 0, vectors), u.word("laneBases")

	// Each sum starts from minus what the shift of the rows' codes will add, and from minus its base if that fits.
	starts, shift := u.zeros(vectors), u.fill(flipBytes)
	for j, start := range starts {
		for word := range prefixWords {
			u.multiply(shift, u.inRegister(codes[word*vectors+j]), start)
		}
		if u.codes == narrow {
			b.VPSUBW(start, u.zeros(1)[0], start)
		} else {
			b.VPADDD(u.at(laneBases, j), start, start)
			b.VPSUBD(start, u.zeros(1)[0], start)
		}
	}
	left := u.size("rows")
	b.Label("tile")
	places, sums := make([]reg.GPVirtual, u.rows), make([][]reg.VecVirtual, u.rows)
	for i := range places {
		places[i] = loadIndex(operand.Mem{Base: rows, Disp: 4 * i})
		b.SHLQ(operand.U8(2), places[i]) // a limit or base takes 4 bytes, and a prefix four times that
		for _, start := range starts {
			sums[i] = append(sums[i], u.copyOf(start))
		}
	}
	for word := range prefixWords {
		own := make([]reg.VecVirtual, u.rows)
		for i, place := range places {
			own[i] = u.spread(operand.Mem{Base: prefixes, Index: place, Scale: 4, Disp: 4 * word})
		}
		for j := range vectors {
			lanes := u.inRegister(codes[word*vectors+j])
			for i := range own {
				u.multiply(own[i], lanes, sums[i][j])
			}
		}
	}
	for i, place := range places {
		limit, best := u.spread(operand.Mem{Base: limits, Index: place, Scale: 1}), sums[i][0]
		for j, sum := range sums[i] {
			room := u.register()
			b.VPMAXSD(laneLimits[j], limit, room)
			u.finish(sum)
			if u.codes == narrow {
				b.VPSUBD(u.at(laneBases, j), room, room)
			}
			b.VPADDD(room, sum, sum)
			if j > 0 {
				b.VPMAXSD(sum, best, best)
			}
		}
		base := u.spread(operand.Mem{Base: bases, Index: place, Scale: 1})
		failed := u.marks(func(result operand.Op) { b.VPCMPGTD(best, base, result) })
		b.XORL(operand.U32(1<<u.words()-1), failed.As32())
		b.MOVL(failed.As32(), operand.Mem{Base: masks, Disp: 4 * i})
	}
	add(4*u.rows, rows, masks)
	b.SUBQ(operand.U8(u.rows), left)
	b.JGT(operand.LabelRef("tile"))
	b.Store(u.compact(), b.ReturnIndex(0))
	u.end()
}

// hold returns count vectors that lie so many bytes from base: in registers if there are some to spare,
// and otherwise as memory operands.
func (u codeUnit) hold(base reg.Register, bytes, count int) (vectors []operand.Op) {
	for j := range count {
		if from := u.at(base, j).Offset(bytes); u.hasMasks() {
			vectors = append(vectors, u.load(from))
		} else {
			vectors = append(vectors, from)
		}
	}
	return vectors
}

// inRegister loads a result of hold, unless it is a register already.
func (u codeUnit) inRegister(vector operand.Op) reg.VecVirtual {
	if from, ok := vector.(operand.Mem); ok {
		return u.load(from)
	}
	return vector.(reg.VecVirtual)
}

// lanes holds the scale, rest and limit of a block's lanes.
type lanes struct{ scales, rests, limits []operand.Op }

func (u codeUnit) loadLanes() lanes {
	packed, vectors := u.word("packed"), 32/u.words()
	return lanes{u.hold(packed, 0, vectors), u.hold(packed, blockBytes, vectors), u.hold(u.word("limits"), 0, vectors)}
}

// products multiplies the next rows of the list by the packed block. It returns their records and products.
func (u codeUnit) products(done reg.Register) ([]reg.GPVirtual, [][]reg.VecVirtual) {
	records, dots := make([]reg.GPVirtual, u.rows), make([][]reg.VecVirtual, u.rows)
	rows, base, stride := u.base("rows"), u.word("records"), u.word("words")
	add(headerBytes/4, stride)
	for i := range records {
		records[i] = loadIndex(operand.Mem{Base: rows, Index: done, Scale: 4, Disp: 4 * i})
		b.IMULQ(stride, records[i])
		b.LEAQ(operand.Mem{Base: base, Index: records[i], Scale: 4}, records[i])
		if u.codes == shorts {
			dots[i] = u.zeros(32 / u.words())
			continue
		}
		dots[i] = []reg.VecVirtual{u.spread(operand.Mem{Base: records[i], Disp: 8})}
		for len(dots[i]) < 32/u.words() {
			dots[i] = append(dots[i], u.copyOf(dots[i][0]))
		}
	}
	packed, word := u.word("packed"), b.GP64()
	add(2*blockBytes, packed)
	b.MOVQ(operand.U32(headerBytes/4), word)
	b.Label("word")
	lanes := make([]reg.VecVirtual, 16/u.lanes)
	for j := range lanes {
		lanes[j] = u.load(u.at(packed, j))
	}
	for i, record := range records {
		codes := u.spread(operand.Mem{Base: record, Index: word, Scale: 4})
		for j := range lanes {
			u.multiply(lanes[j], codes, dots[i][j])
		}
	}
	add(blockBytes, packed)
	b.INCQ(word)
	b.CMPQ(word, stride)
	b.JNE(operand.LabelRef("word"))
	return records, dots
}

// test adds one row's products to its sums, and returns the mask of the lanes that pass.
func (u codeUnit) test(row, record reg.GPVirtual, dots []reg.VecVirtual, l lanes) reg.GPVirtual {
	const notLess = 5 // true of NaN too
	scale, rest := u.spread(operand.Mem{Base: record}), u.spread(operand.Mem{Base: record, Disp: 4})
	side := operand.Mem{Base: u.word("sides"), Index: row, Scale: 8}
	limit, base := u.spread(side), u.spread(side.Offset(4))
	from := u.word("fromMask")
	b.SHLQ(operand.U8(7), row) // times blockBytes
	b.ANDQ(row, from)
	b.ADDQ(u.word("from"), from)
	b.ADDQ(u.word("sums"), row)
	for j, sum := range dots {
		u.finish(sum)
		b.VCVTDQ2PS(sum, sum)
		b.VMULPS(l.scales[j], sum, sum)
		b.VFMADD213PS(u.at(from, j), scale, sum)
		b.VMOVUPS(sum, u.at(row, j))
		room := u.register()
		b.VMAXPS(l.limits[j], limit, room)
		b.VFMADD231PS(l.rests[j], rest, room)
		b.VADDPS(room, sum, sum)
	}
	return u.mask(notLess, 32, dots, base)
}

// compact keeps the rows whose masks are not 0, and those masks. It returns their number.
func (u codeUnit) compact() reg.Register {
	rows, masks, left := u.base("rows"), u.word("masks"), u.size("rows").(reg.GPVirtual)
	zero, kept, done := u.zeros(1)[0], counter(), counter()
	at := func(base, index reg.Register) operand.Mem { return operand.Mem{Base: base, Index: index, Scale: 4} }
	b.Label("compact")
	rowLanes, maskLanes := u.load(at(rows, done)), u.load(at(masks, done))
	passed := u.marks(func(result operand.Op) { b.VPCMPEQD(zero, maskLanes, result) })
	b.NOTQ(passed)
	u.keep(passed, left, kept, []reg.Register{rows, masks}, rowLanes, maskLanes)
	add(u.words(), done)
	b.SUBQ(operand.U8(u.words()), left)
	b.JGT(operand.LabelRef("compact"))
	return kept
}

func (u codeUnit) dots() {
	u.begin("dots"+string(u.codes), "func(dots, rows []int32, x, codes []uint32, stride int)")
	dots, rows, stride := u.base("dots"), u.base("rows"), u.word("stride")
	flip := u.fill(flipBytes)
	u.repeat("row", u.size("rows"), func() {
		x, y, vectors, sums := u.base("x"), b.GP64(), u.size("x"), u.zeros(2)
		b.MOVL(u.at(rows, 0), y.As32())
		b.IMULQ(stride, y)
		b.LEAQ(operand.Mem{Base: u.base("codes"), Index: y, Scale: 4}, y)
		b.SHRQ(operand.U8(4), vectors)
		u.repeat("vector", vectors, func() {
			for i := range 8 / u.lanes {
				left, right := u.load(u.at(x, i)), u.load(u.at(y, i))
				switch u.codes {
				case shorts:
					u.multiply(left, right, sums[0])
				case wide: // (x + 128)·y − 128·y
					b.VPXORD(flip, left, left)
					u.multiply(flip, right, sums[1])
					u.multiply(left, right, sums[0])
				case narrow: // |x|·(y with the sign of x), which takes any codes within ±127
					b.VPSIGNB(left, right, right)
					b.VPABSB(left, left)
					b.VPMADDUBSW(right, left, left)
					u.finish(left)
					b.VPADDD(left, sums[0], sums[0])
				}
			}
			add(64, x, y)
		})
		b.VPSUBD(sums[1], sums[0], sums[0])
		total, other := u.fold(sums[0], b.VPADDD), b.XMM()
		for _, order := range []uint8{0b01001110, 0b10110001} {
			b.VPSHUFD(operand.U8(order), total, other)
			b.VPADDD(other, total, total)
		}
		b.VMOVD(total, u.at(dots, 0))
		add(4, dots, rows)
	})
	u.end()
}

// quads runs body on four numbers of x at a time.
func (u vectorUnit) quads(body func(values reg.VecVirtual)) {
	x, quads := u.base("x"), u.size("x")
	b.SHRQ(operand.U8(2), quads)
	u.repeat("quad", quads, func() {
		body(u.load(u.at(x, 0)))
		add(4*8, x)
	})
}

// halves returns the sums of the first two and of the last two lanes, as results i and i + 1.
func (u vectorUnit) halves(i int, lanes reg.VecVirtual) {
	high := b.XMM()
	b.VHADDPD(lanes, lanes, lanes)
	b.VEXTRACTF128(operand.U8(1), lanes, high)
	b.Store(lanes.AsX(), b.ReturnIndex(i))
	b.Store(high, b.ReturnIndex(i+1))
}

func (u vectorUnit) extent() {
	const swapPairs = 0b0101
	u.begin("extent", "func(x []float64) (largest2, pair2, low2, high2 float64)")
	results := u.zeros(3)
	u.quads(func(values reg.VecVirtual) {
		pairs := u.register()
		b.VMULPD(values, values, values)
		b.VPERMILPD(operand.U8(swapPairs), values, pairs)
		b.VADDPD(values, pairs, pairs)
		b.VMAXPD(values, results[0], results[0])
		b.VMAXPD(pairs, results[1], results[1])
		b.VADDPD(values, results[2], results[2])
	})
	u.result(0, results[0], b.VMAXPD)
	u.result(1, results[1], b.VMAXPD)
	u.halves(2, results[2])
	u.end()
}

func (u vectorUnit) round(codes string) {
	u.begin("round"+codes, "func(codes []uint32, x []float64, scale, inverse float64) (low, high, squares, error2 float64)")
	to, scale, inverse, results := u.base("codes"), u.scalar("scale"), u.scalar("inverse"), u.zeros(3)
	u.quads(func(values reg.VecVirtual) {
		rounded, integers := u.register(), b.XMM()
		b.VMULPD(inverse, values, rounded)
		b.VCVTPD2DQY(rounded, integers)
		b.VCVTDQ2PD(integers, rounded)
		b.VFNMADD231PD(scale, rounded, values)
		b.VADDPD(rounded, results[0], results[0])
		for i, term := range []reg.VecVirtual{rounded, values} {
			b.VMULPD(term, term, term)
			b.VADDPD(term, results[1+i], results[1+i])
		}
		b.VPACKSSDW(integers, integers, integers)
		if codes == "Bytes" {
			b.VPACKSSWB(integers, integers, integers)
			b.VMOVD(integers, u.at(to, 0))
			add(4, to)
		} else {
			b.VMOVQ(integers, u.at(to, 0))
			add(8, to)
		}
	})
	u.halves(0, results[0])
	u.result(2, results[1], b.VADDPD)
	u.result(3, results[2], b.VADDPD)
	u.end()
}
