package main

//go:generate go run . -family search -pkg simd -out ../search_amd64.s -stubs ../search_stubs_amd64.go

import (
	"fmt"
	"math"

	"github.com/mmcloughlin/avo/attr"
	b "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// searchFamily emits the kernels that ../search.go describes.
func searchFamily() {
	constant("counting", func(lane int) uint32 { return uint32(lane) })
	constant("shortOnes", func(int) uint32 { return 0x00010001 })
	avx2, avx512 := vectorUnit{"AVX2", 4, b.YMM}, vectorUnit{"AVX512", 8, b.ZMM}
	for _, unit := range []vectorUnit{avx2, avx512} {
		unit.gaps()
		unit.ranks()
		unit.either()
		for _, kernel := range []func(suffix, element string, size int){unit.distance, unit.distances, unit.blockDistances} {
			kernel("64", "float64", 8)
			kernel("32", "float32", 4)
			kernel("8", "uint8", 1)
		}
	}
	vnni := vectorUnit{"AVXVNNI", 4, b.YMM}
	for _, unit := range []codeUnit{{avx2, shorts, 2}, {avx2, narrow, 2}, {vnni, wide, 2}, {avx512, shorts, 6}, {avx512, wide, 6}} {
		unit.sift()
		if unit.name != vnni.name { // which shares that of AVX2
			unit.dots()
		}
		if unit.codes != shorts {
			unit.prefilter()
		}
	}
	avx2.extent() // wider registers would gain little on these
	avx2.bounds()
	avx2.count()
	avx2.mark()
	avx2.round("Bytes")
	avx2.round("Shorts")
}

func (u vectorUnit) hasMasks() bool { return u.lanes == 8 }

func (vectorUnit) base(slice string) reg.Register { return b.Load(b.Param(slice).Base(), b.GP64()) }
func (vectorUnit) size(slice string) reg.Register { return b.Load(b.Param(slice).Len(), b.GP64()) }

// spread copies 32 bits to all lanes.
func (u vectorUnit) spread(from operand.Op) reg.VecVirtual {
	register := u.register()
	b.VPBROADCASTD(from, register)
	return register
}

// fill copies a constant to all 32-bit lanes.
func (u vectorUnit) fill(value uint32) reg.VecVirtual {
	word, low := b.GP32(), b.XMM()
	b.MOVL(operand.U32(value), word)
	b.VMOVD(word, low)
	return u.spread(low)
}

func add(bytes int, pointers ...reg.Register) {
	for _, pointer := range pointers {
		b.ADDQ(operand.U32(bytes), pointer)
	}
}

// mask compares each of values, whose lanes have the given bits, with limit, and returns one bit
// for each lane.
func (u vectorUnit) mask(predicate uint8, bits int, values []reg.VecVirtual, limit operand.Op) reg.GPVirtual {
	compare, extract, join, move := b.VCMPPS, b.VMOVMSKPS, b.KUNPCKWD, b.KMOVD
	if bits == 64 {
		compare, extract, join, move = b.VCMPPD, b.VMOVMSKPD, b.KUNPCKBW, b.KMOVW
	}
	mask := b.GP32()
	if u.hasMasks() {
		low, high := b.K(), b.K()
		compare(operand.U8(predicate), limit, values[0], low)
		compare(operand.U8(predicate), limit, values[1], high)
		join(low, high, low)
		move(low, mask)
		return mask
	}
	for i, value := range values {
		compare(operand.U8(predicate), limit, value, value)
		if i == 0 {
			extract(value, mask)
			continue
		}
		part := b.GP32()
		extract(value, part)
		b.SHLL(operand.U8(i*256/bits), part)
		b.ORL(part, mask)
	}
	return mask
}

func (u vectorUnit) gaps() {
	const lessOrEqual = 2
	u.begin("gaps", "func(gaps *[16]float64, x, scale, low, high []float64, limit float64) uint32")
	x, scale, low, high, sums := u.base("x"), u.base("scale"), u.base("low"), u.base("high"), u.zeros(16/u.lanes)
	u.repeat("column", u.size("x"), func() {
		value, factor := u.broadcast(u.at(x, 0)), u.broadcast(u.at(scale, 0))
		for i, sum := range sums {
			gap := u.register()
			b.VMAXPD(u.at(low, i), value, gap)
			b.VMINPD(u.at(high, i), gap, gap)
			b.VSUBPD(gap, value, gap)
			b.VMULPD(factor, gap, gap)
			b.VMULPD(gap, gap, gap)
			b.VADDPD(gap, sum, sum)
		}
		add(8, x, scale)
		add(16*8, low, high)
	})
	gaps := u.word("gaps")
	for i, sum := range sums {
		b.VMOVUPD(sum, u.at(gaps, i))
	}
	b.Store(u.mask(lessOrEqual, 64, sums, u.scalar("limit")), b.ReturnIndex(0))
	u.end()
}

// ranks counts for 32 keys at a time.
func (u vectorUnit) ranks() {
	u.begin("ranks", "func(ranks, keys []int32)")
	ranks, keys, passes := u.base("ranks"), u.base("keys"), u.size("keys")
	minusOne := u.fill(math.MaxUint32)
	add(31, passes)
	b.SHRQ(operand.U8(5), passes)
	u.repeat("pass", passes, func() {
		counts, other := u.zeros(16/u.lanes), u.base("keys")
		own := make([]reg.VecVirtual, len(counts))
		for i := range own {
			own[i] = u.load(u.at(keys, i))
		}
		u.repeat("key", u.size("keys"), func() {
			key := u.spread(u.at(other, 0))
			for i, count := range counts {
				if u.hasMasks() {
					below := b.K()
					b.VPCMPGTD(key, own[i], below)
					b.VPSUBD(minusOne, count, below, count)
				} else {
					below := u.register()
					b.VPCMPGTD(key, own[i], below)
					b.VPSUBD(below, count, count)
				}
			}
			add(4, other)
		})
		for i, count := range counts {
			b.VMOVUPD(count, u.at(ranks, i))
		}
		add(32*4, ranks, keys)
	})
	u.end()
}

// constant defines 16 lanes of data, which global(name) addresses.
func constant(name string, value func(lane int) uint32) {
	b.GLOBL(name, attr.RODATA|attr.NOPTR)
	for lane := range 16 {
		b.DATA(4*lane, operand.U32(value(lane)))
	}
}

func global(name string) operand.Mem { return operand.NewDataAddr(operand.NewStaticSymbol(name), 0) }

// words returns the number of 32-bit lanes in a register.
func (u vectorUnit) words() int { return 2 * u.lanes }

// keep appends to each list those lanes of its register that are marked, among the first count. All
// lists have the length kept.
func (u vectorUnit) keep(marked reg.GPVirtual, count, kept reg.GPVirtual, lists []reg.Register, registers ...reg.VecVirtual) {
	valid := b.GP64()
	b.MOVQ(operand.U32(u.words()), valid)
	b.CMPQ(count, valid)
	b.CMOVQLT(count, valid)
	b.BZHIL(valid.As32(), marked.As32(), marked.As32())
	mask, order := b.K(), u.register()
	if u.hasMasks() {
		b.KMOVW(marked.As32(), mask)
	} else {
		table := b.GP64()
		b.LEAQ(operand.NewDataAddr(operand.Symbol{Name: "·markedFirst"}, 0), table)
		b.VPMOVZXBD(operand.Mem{Base: table, Index: marked.As64(), Scale: 8}, order)
	}
	for i, lanes := range registers {
		packed := u.register()
		if u.hasMasks() {
			b.VPCOMPRESSD_Z(lanes, mask, packed)
		} else {
			b.VPERMD(lanes, order, packed)
		}
		b.VMOVUPS(packed, operand.Mem{Base: lists[i], Index: kept, Scale: 4})
	}
	b.POPCNTL(marked.As32(), marked.As32())
	b.ADDQ(marked.As64(), kept)
}

// marks returns a bit for each 32-bit lane of a comparison, given the instruction that makes it into
// a mask register or a vector.
func (u vectorUnit) marks(compare func(result operand.Op)) reg.GPVirtual {
	marked := b.GP64()
	if u.hasMasks() {
		result := b.K()
		compare(result)
		b.KMOVW(result, marked.As32())
	} else {
		result := u.register()
		compare(result)
		b.VMOVMSKPS(result, marked.As32())
	}
	return marked
}

func (u vectorUnit) either() {
	const greaterOrEqual = 13
	u.begin("either", "func(list []int32, first int, a, b []float32, leastA, leastB float32) int")
	list, left, first, step, kept := u.base("list"), u.size("a").(reg.GPVirtual), b.XMM(), u.fill(uint32(u.words())), counter()
	b.VMOVQ(u.word("first"), first)
	places := u.spread(first)
	b.VPADDD(global("counting"), places, places)
	values := []reg.Register{u.base("a"), u.base("b")}
	least := []reg.VecVirtual{u.spread(b.Load(b.Param("leastA"), b.XMM())), u.spread(b.Load(b.Param("leastB"), b.XMM()))}
	b.Label("next")
	var passed [2]reg.GPVirtual
	for i := range passed {
		value := u.load(u.at(values[i], 0))
		passed[i] = u.marks(func(result operand.Op) { b.VCMPPS(operand.U8(greaterOrEqual), least[i], value, result) })
	}
	b.ORQ(passed[1], passed[0])
	u.keep(passed[0], left, kept, []reg.Register{list}, places)
	b.VPADDD(step, places, places)
	add(4*u.words(), values...)
	b.SUBQ(operand.U8(u.words()), left)
	b.JGT(operand.LabelRef("next"))
	b.Store(kept, b.ReturnIndex(0))
	u.end()
}

// widen loads a register's worth of numbers that have the given size, as float64.
func (u vectorUnit) widen(from operand.Mem, size int) reg.VecVirtual {
	if size == 8 {
		return u.load(from)
	}
	register := u.register()
	if size == 4 {
		b.VCVTPS2PD(from, register)
		return register
	}
	half := register.AsX()
	if u.hasMasks() {
		half = register.AsY()
	}
	b.VPMOVZXBD(from, half)
	b.VCVTDQ2PD(half, register)
	return register
}

// widenOne is widen for a single number.
func (vectorUnit) widenOne(from operand.Mem, size int) reg.VecVirtual {
	value := b.XMM()
	switch size {
	case 8:
		b.VMOVSD(from, value)
	case 4:
		b.VMOVSS(from, value)
		b.VCVTPS2PD(value, value)
	case 1:
		word := b.GP32()
		b.MOVBLZX(from, word)
		b.VMOVD(word, value)
		b.VCVTDQ2PD(value, value)
	}
	return value
}

// squares adds to sums the squares of scale·(y − x) for so many groups of 16 columns, and moves the
// pointers on. It prefetches as much from next. If scale is nil it stands for ones, and unless z is
// nil the scaled differences are stored there.
func (u vectorUnit) squares(label string, groups reg.Register, sums []reg.VecVirtual, size int, z, x, scale, y, next reg.Register) {
	var one reg.VecVirtual
	if scale == nil {
		one = u.ones()
	}
	u.repeat(label, groups, func() {
		for line := 0; line < 16*size; line += 64 {
			b.PREFETCHT0(operand.Mem{Base: next, Disp: line})
		}
		for i, sum := range sums {
			d := u.widen(operand.Mem{Base: y, Disp: i * u.lanes * size}, size)
			if scale == nil {
				b.VFMSUB213PD(u.at(x, i), one, d) // a subtraction, on the multipliers that would be idle
			} else {
				b.VSUBPD(u.at(x, i), d, d)
				b.VMULPD(u.at(scale, i), d, d)
			}
			if z != nil {
				b.VMOVUPD(d, u.at(z, i))
			}
			b.VMULPD(d, d, d)
			b.VADDPD(d, sum, sum)
		}
		for _, pointer := range []reg.Register{z, x, scale} {
			if pointer != nil {
				add(16*8, pointer)
			}
		}
		add(16*size, y, next)
	})
}

// ones returns a register of float64 ones.
func (u vectorUnit) ones() reg.VecVirtual {
	word, low := b.GP64(), b.XMM()
	b.MOVQ(operand.U64(math.Float64bits(1)), word)
	b.VMOVQ(word, low)
	return u.broadcast(low)
}

// total adds the 16 sums of a distance, in the order of distanceGo.
func (u vectorUnit) total(sums []reg.VecVirtual) reg.Register {
	for half := len(sums) / 2; half > 0; half /= 2 {
		for i := range half {
			b.VADDPD(sums[i+half], sums[i], sums[i])
		}
	}
	return u.combined(sums[0], b.VADDPD)
}

func (u vectorUnit) distance(suffix, element string, size int) {
	u.begin("distance"+suffix, fmt.Sprintf("func(z, x, scale []float64, y, next []%s) float64", element))
	z, x, scale, y, next, groups := u.base("z"), u.base("x"), u.base("scale"), u.base("y"), u.base("next"), u.size("x")
	b.SHRQ(operand.U8(4), groups)
	sums := u.zeros(16 / u.lanes)
	b.CMPQ(u.size("scale"), operand.U8(0))
	b.JEQ(operand.LabelRef("unscaled"))
	b.CMPQ(u.size("z"), operand.U8(0))
	b.JEQ(operand.LabelRef("unstored"))
	u.squares("stored", groups, sums, size, z, x, scale, y, next)
	b.JMP(operand.LabelRef("total"))
	b.Label("unstored")
	u.squares("scaled", groups, sums, size, nil, x, scale, y, next)
	b.JMP(operand.LabelRef("total"))
	b.Label("unscaled")
	u.squares("plain", groups, sums, size, nil, x, nil, y, next)
	b.Label("total")
	b.Store(u.total(sums), b.ReturnIndex(0))
	u.end()
}

// distances takes row after row in one call, so that the CPU can begin one while it ends the last.
func (u vectorUnit) distances(suffix, element string, size int) {
	u.begin("distances"+suffix, fmt.Sprintf("func(dst, x, scale []float64, data []%s, starts []int)", element))
	dst, data, starts, rows := u.base("dst"), u.base("data"), u.base("starts"), u.size("dst")
	row := func(i int) reg.Register {
		pointer := b.GP64()
		b.MOVQ(operand.Mem{Base: starts, Disp: 8 * i}, pointer)
		b.LEAQ(operand.Mem{Base: data, Index: pointer, Scale: uint8(size)}, pointer)
		return pointer
	}
	b.CMPQ(u.size("scale"), operand.U8(0))
	b.JEQ(operand.LabelRef("plain"))
	for _, label := range []string{"scaled", "plain"} {
		u.repeat(label, rows, func() {
			x, y, next, groups, sums := u.base("x"), row(0), row(distancesAhead), u.size("x"), u.zeros(16/u.lanes)
			var scale reg.Register
			if label == "scaled" {
				scale = u.base("scale")
			}
			b.SHRQ(operand.U8(4), groups)
			u.squares(label+"Group", groups, sums, size, nil, x, scale, y, next)
			b.PREFETCHT0(operand.Mem{Base: next})
			b.PREFETCHT0(operand.Mem{Base: next, Disp: 64})
			total := u.total(sums)
			u.lastColumns(label, total, size, x, scale, y)
			b.VMOVSD(total, operand.Mem{Base: dst})
			add(8, dst, starts)
		})
		u.end()
	}
}

const distancesAhead = 2 // as in ../search.go

// lastColumns adds to total the squares of the columns past the last whole group, one by one.
func (u vectorUnit) lastColumns(label string, total reg.Register, size int, x, scale, y reg.Register) {
	left := u.size("x")
	b.ANDQ(operand.U8(15), left)
	b.JZ(operand.LabelRef(label + "Done"))
	u.repeat(label+"Column", left, func() {
		d := u.widenOne(operand.Mem{Base: y}, size)
		b.VSUBSD(operand.Mem{Base: x}, d, d)
		if scale != nil {
			b.VMULSD(operand.Mem{Base: scale}, d, d)
			add(8, scale)
		}
		b.VMULSD(d, d, d)
		b.VADDSD(d, total, total)
		add(8, x)
		add(size, y)
	})
	b.Label(label + "Done")
}

// combined returns the float64 lanes of a register, combined into one.
func (u vectorUnit) combined(lanes reg.VecVirtual, combine func(...operand.Op)) reg.Register {
	total, upper := u.fold(lanes, combine), b.XMM()
	b.VUNPCKHPD(total, total, upper)
	combine(upper, total, total)
	return total
}

// result returns the combined lanes of a register as the i-th result.
func (u vectorUnit) result(i int, lanes reg.VecVirtual, combine func(...operand.Op)) {
	b.Store(u.combined(lanes, combine), b.ReturnIndex(i))
}

// fold adds the halves of a register until 128 bits are left.
func (u vectorUnit) fold(total reg.VecVirtual, add func(...operand.Op)) reg.Register {
	upper := u.register()
	if u.hasMasks() {
		b.VEXTRACTF64X4(operand.U8(1), total, upper.AsY())
		add(upper.AsY(), total.AsY(), total.AsY())
	}
	b.VEXTRACTF128(operand.U8(1), total.AsY(), upper.AsX())
	add(upper.AsX(), total.AsX(), total.AsX())
	return total.AsX()
}
