package main

//go:generate go run . -family float -pkg simd -out ../float_amd64.s -stubs ../float_stubs_amd64.go

import (
	"fmt"
	"log"

	"github.com/mmcloughlin/avo/attr"
	b "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/gotypes"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func floatFamily() {
	for _, unit := range []vectorUnit{{"AVX2", 4, b.YMM}, {"AVX512", 8, b.ZMM}} {
		unit.dot()
		unit.axpy()
		unit.rotate()
		unit.blend()
		unit.tile("tile", 8/unit.lanes)
		unit.tile("wideTile", 3) // which fills three quarters of the registers with sums
		unit.stencil("stencil", 1)
		unit.stencil("stencilPair", 2)
		unit.forward()
		unit.backward()
	}
}

// A vectorUnit is an instruction set, seen as registers of float64 lanes.
type vectorUnit struct {
	name     string
	lanes    int
	register func() reg.VecVirtual
}

// begin starts a kernel.
func (u vectorUnit) begin(name, signature string) {
	b.TEXT(name+u.name, attr.NOSPLIT, signature)
	b.Pragma("noescape")
}

func (vectorUnit) end() {
	b.VZEROUPPER()
	b.RET()
}

// at addresses the i-th register's worth of numbers from base.
func (u vectorUnit) at(base reg.Register, i int) operand.Mem {
	return operand.Mem{Base: base, Disp: 8 * u.lanes * i}
}

func (u vectorUnit) zeros(count int) []reg.VecVirtual {
	registers := make([]reg.VecVirtual, count)
	for i := range registers {
		registers[i] = u.register()
		b.VXORPD(registers[i], registers[i], registers[i])
	}
	return registers
}

func (u vectorUnit) load(from operand.Mem) reg.VecVirtual {
	register := u.register()
	b.VMOVUPD(from, register)
	return register
}

// loadRow loads 8 numbers.
func (u vectorUnit) loadRow(base reg.Register) []reg.VecVirtual {
	row := make([]reg.VecVirtual, 8/u.lanes)
	for j := range row {
		row[j] = u.load(u.at(base, j))
	}
	return row
}

func (u vectorUnit) broadcast(from operand.Op) reg.VecVirtual {
	register := u.register()
	b.VBROADCASTSD(from, register)
	return register
}

// argument copies a float64 among the arguments to all lanes.
func (u vectorUnit) argument(component gotypes.Component) reg.VecVirtual {
	resolved, err := component.Resolve()
	if err != nil {
		log.Fatal(err)
	}
	return u.broadcast(resolved.Addr)
}

func (u vectorUnit) scalar(name string) reg.VecVirtual { return u.argument(b.Param(name)) }

// counter returns a register that starts at 0.
func counter() reg.GPVirtual {
	register := b.GP64()
	b.XORQ(register, register)
	return register
}

// loadIndex loads a 32-bit number into a register that can index memory.
func loadIndex(from operand.Mem) reg.GPVirtual {
	register := b.GP64()
	b.MOVL(from, register.As32())
	return register
}

func (vectorUnit) word(name string) reg.Register { return b.Load(b.Param(name), b.GP64()) }

// stride loads a parameter that counts float64s, as bytes.
func (u vectorUnit) stride(name string) reg.Register {
	register := u.word(name)
	b.SHLQ(operand.U8(3), register)
	return register
}

// repeat runs body count times, which must be at least once.
func (vectorUnit) repeat(label string, count reg.Register, body func()) {
	b.Label(label)
	body()
	b.DECQ(count)
	b.JNZ(operand.LabelRef(label))
}

// prefetchStrip asks for the line that lies 256 rows of 8 numbers on. Callers go through tall
// matrices in short strips, and this overlaps the wait for later strips with work on the present one.
func prefetchStrip(pointer reg.Register) { b.PREFETCHT1(operand.Mem{Base: pointer, Disp: 256 * 8 * 8}) }

// prefetchNumbers does the same for an array with one number to a row.
func prefetchNumbers(pointer reg.Register) { b.PREFETCHT1(operand.Mem{Base: pointer, Disp: 256 * 8}) }

// dot sums x·y over groups of 8 numbers, four groups at a time while they last.
func (u vectorUnit) dot() {
	u.begin("dot", "func(x, y *float64, groups int) float64")
	x, y, groups, sums := u.word("x"), u.word("y"), u.word("groups"), u.zeros(32/u.lanes)
	for _, stride := range []int{4, 1} {
		again, done := fmt.Sprint("by", stride), fmt.Sprint("after", stride)
		b.Label(again)
		b.CMPQ(groups, operand.U8(stride))
		b.JL(operand.LabelRef(done))
		for i, sum := range sums[:8*stride/u.lanes] {
			b.VFMADD231PD(u.at(y, i), u.load(u.at(x, i)), sum)
		}
		b.ADDQ(operand.U32(stride*8*8), x)
		b.ADDQ(operand.U32(stride*8*8), y)
		b.SUBQ(operand.U8(stride), groups)
		b.JMP(operand.LabelRef(again))
		b.Label(done)
	}
	for _, sum := range sums[1:] {
		b.VADDPD(sum, sums[0], sums[0])
	}
	total := u.fold(sums[0], b.VADDPD)
	b.VHADDPD(total, total, total)
	b.Store(total, b.ReturnIndex(0))
	u.end()
}

// axpy adds alpha·x to y, over groups of 8 numbers.
func (u vectorUnit) axpy() {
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

// rotate turns x and y into c·x − s·y and s·x + c·y, over groups of 8 numbers.
func (u vectorUnit) rotate() {
	u.begin("rotate", "func(c, s float64, x, y *float64, groups int)")
	c, s, x, y := u.scalar("c"), u.scalar("s"), u.word("x"), u.word("y")
	u.repeat("group", u.word("groups"), func() {
		for i := range 8 / u.lanes {
			oldX, oldY, newX, newY := u.load(u.at(x, i)), u.load(u.at(y, i)), u.register(), u.register()
			b.VMULPD(c, oldX, newX)
			b.VMULPD(c, oldY, newY)
			b.VFNMADD231PD(s, oldY, newX)
			b.VFMADD231PD(s, oldX, newY)
			b.VMOVUPD(newX, u.at(x, i))
			b.VMOVUPD(newY, u.at(y, i))
		}
		b.ADDQ(operand.U8(8*8), x)
		b.ADDQ(operand.U8(8*8), y)
	})
	u.end()
}

// blend sets each row of 8 numbers in dst to alpha·x + beta·scale·y, with one scale for the row.
func (u vectorUnit) blend() {
	u.begin("blend", "func(dst *float64, alpha float64, x *float64, beta float64, scale, y *float64, rows int)")
	alpha, beta := u.scalar("alpha"), u.scalar("beta")
	dst, x, scale, y := u.word("dst"), u.word("x"), u.word("scale"), u.word("y")
	u.repeat("row", u.word("rows"), func() {
		prefetchStrip(x)
		prefetchStrip(dst)
		prefetchNumbers(scale)
		factor := u.broadcast(operand.Mem{Base: scale})
		b.VMULPD(beta, factor, factor)
		for i := range 8 / u.lanes {
			sum := u.register()
			b.VMULPD(u.at(x, i), alpha, sum)
			b.VFMADD231PD(u.at(y, i), factor, sum)
			b.VMOVUPD(sum, u.at(dst, i))
		}
		b.ADDQ(operand.U8(8), scale)
		for _, pointer := range []reg.Register{dst, x, y} {
			b.ADDQ(operand.U8(8*8), pointer)
		}
	})
	u.end()
}

// tile adds alpha·A·B to a stack of tiles that have 8 rows, and are so many registers across.
func (u vectorUnit) tile(name string, across int) {
	u.begin(name, "func(c *float64, cRow int, alpha float64, a *float64, aRow, aStep int, b *float64, bRow, depth, tiles int)")
	rows := u.lanes // of one pass
	c, cRow, a, aRow, aStep, bRow := u.word("c"), u.stride("cRow"), u.word("a"), u.stride("aRow"), u.stride("aStep"), u.stride("bRow")
	threeRows, passes := b.GP64(), u.word("tiles")
	b.LEAQ(operand.Mem{Base: aRow, Index: aRow, Scale: 2}, threeRows)
	b.IMUL3Q(operand.U8(8/rows), passes, passes)
	ahead := u.word("a")
	u.repeat("pass", passes, func() {
		quads := make([]reg.Register, rows/4) // every fourth row of A
		for i := range quads {
			quads[i] = b.GP64()
			b.MOVQ(a, quads[i])
			b.LEAQ(operand.Mem{Base: a, Index: aRow, Scale: 4}, a)
		}
		right, sums := u.word("b"), u.zeros(rows*across)
		u.repeat("step", u.word("depth"), func() {
			prefetchStrip(ahead)
			b.ADDQ(operand.U8(8*8), ahead)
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
	})
	u.end()
}
