package main

//go:generate go run . -family float -pkg simd -out ../float_amd64.s -stubs ../float_stubs_amd64.go

import (
	"fmt"

	"github.com/mmcloughlin/avo/attr"
	b "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func init() {
	families["float"] = func() {
		for _, unit := range []floatUnit{{"AVX2", 4, b.YMM}, {"AVX512", 8, b.ZMM}} {
			unit.dot()
			unit.axpy()
			unit.tile()
		}
	}
}

// A floatUnit is an instruction set, seen as registers of float64 lanes.
type floatUnit struct {
	name     string
	lanes    int
	register func() reg.VecVirtual
}

// begin starts a kernel.
func (u floatUnit) begin(name, signature string) {
	b.TEXT(name+u.name, attr.NOSPLIT, signature)
	b.Pragma("noescape")
}

func (floatUnit) end() {
	b.VZEROUPPER()
	b.RET()
}

// at addresses the i-th register's worth of numbers from base.
func (u floatUnit) at(base reg.Register, i int) operand.Mem {
	return operand.Mem{Base: base, Disp: 8 * u.lanes * i}
}

func (u floatUnit) zeros(count int) []reg.VecVirtual {
	registers := make([]reg.VecVirtual, count)
	for i := range registers {
		registers[i] = u.register()
		b.VXORPD(registers[i], registers[i], registers[i])
	}
	return registers
}

func (u floatUnit) load(from operand.Mem) reg.VecVirtual {
	register := u.register()
	b.VMOVUPD(from, register)
	return register
}

func (u floatUnit) broadcast(from operand.Op) reg.VecVirtual {
	register := u.register()
	b.VBROADCASTSD(from, register)
	return register
}

func (u floatUnit) scalar(name string) reg.VecVirtual {
	return u.broadcast(b.Load(b.Param(name), b.XMM()))
}

func (floatUnit) word(name string) reg.Register { return b.Load(b.Param(name), b.GP64()) }

// stride loads a parameter that counts float64s, as bytes.
func (u floatUnit) stride(name string) reg.Register {
	register := u.word(name)
	b.SHLQ(operand.U8(3), register)
	return register
}

// repeat runs body count times, which must be at least once.
func (floatUnit) repeat(label string, count reg.Register, body func()) {
	b.Label(label)
	body()
	b.DECQ(count)
	b.JNZ(operand.LabelRef(label))
}

// dot sums x·y over groups of 32 numbers.
func (u floatUnit) dot() {
	u.begin("dot", "func(x, y *float64, groups int) float64")
	x, y, sums := u.word("x"), u.word("y"), u.zeros(32/u.lanes)
	u.repeat("group", u.word("groups"), func() {
		for i, sum := range sums {
			b.VFMADD231PD(u.at(y, i), u.load(u.at(x, i)), sum)
		}
		b.ADDQ(operand.U32(32*8), x)
		b.ADDQ(operand.U32(32*8), y)
	})
	total, upper := sums[0], u.register()
	for _, sum := range sums[1:] {
		b.VADDPD(sum, total, total)
	}
	if u.lanes == 8 {
		b.VEXTRACTF64X4(operand.U8(1), total, upper.AsY())
		b.VADDPD(upper.AsY(), total.AsY(), total.AsY())
	}
	b.VEXTRACTF128(operand.U8(1), total.AsY(), upper.AsX())
	b.VADDPD(upper.AsX(), total.AsX(), total.AsX())
	b.VHADDPD(total.AsX(), total.AsX(), total.AsX())
	b.Store(total.AsX(), b.ReturnIndex(0))
	u.end()
}

// axpy adds alpha·x to y, over groups of 8 numbers.
func (u floatUnit) axpy() {
	u.begin("axpy", "func(alpha float64, x, y *float64, groups int)")
	alpha, x, y := u.scalar("alpha"), u.word("x"), u.word("y")
	u.repeat("group", u.word("groups"), func() {
		for i := range 8 / u.lanes {
			sum := u.load(u.at(y, i))
			b.VFMADD231PD(u.at(x, i), alpha, sum)
			b.VMOVUPD(sum, u.at(y, i))
		}
		b.ADDQ(operand.U8(8*8), x)
		b.ADDQ(operand.U8(8*8), y)
	})
	u.end()
}

// tile adds alpha·A·B to an 8 × 8 tile, in as many passes as it takes with eight accumulators.
func (u floatUnit) tile() {
	u.begin("tile", "func(c *float64, cRow int, alpha float64, a *float64, aRow, aStep int, b *float64, bRow, depth int)")
	rows, across := u.lanes, 8/u.lanes // of one pass
	c, cRow, aRow, aStep, bRow := u.word("c"), u.stride("cRow"), u.stride("aRow"), u.stride("aStep"), u.stride("bRow")
	threeRows := b.GP64()
	b.LEAQ(operand.Mem{Base: aRow, Index: aRow, Scale: 2}, threeRows)
	for first := 0; first < 8; first += rows {
		quads := []reg.Register{u.word("a"), b.GP64()} // rows 0 and 4 of A
		b.LEAQ(operand.Mem{Base: quads[0], Index: aRow, Scale: 4}, quads[1])
		quads = quads[first/4 : (first+rows)/4]
		right, sums := u.word("b"), u.zeros(8)
		u.repeat(fmt.Sprint("step", first), u.word("depth"), func() {
			row := make([]reg.VecVirtual, across)
			for j := range row {
				row[j] = u.load(u.at(right, j))
			}
			for i := range rows {
				entry := []operand.Mem{{}, {Index: aRow, Scale: 1}, {Index: aRow, Scale: 2}, {Index: threeRows, Scale: 1}}[i%4]
				entry.Base = quads[i/4]
				left := u.broadcast(entry)
				for j := range row {
					b.VFMADD231PD(left, row[j], sums[i*across+j])
				}
			}
			for _, quad := range quads {
				b.ADDQ(aStep, quad)
			}
			b.ADDQ(bRow, right)
		})
		alpha := u.scalar("alpha")
		for i := range rows {
			for j, sum := range sums[i*across : (i+1)*across] {
				b.VFMADD213PD(u.at(c, j), alpha, sum)
				b.VMOVUPD(sum, u.at(c, j))
			}
			b.ADDQ(cRow, c)
		}
	}
	u.end()
}
