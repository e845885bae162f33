package main

import (
	"fmt"

	b "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// blockDistances emits the kernel that ../block.go describes, as part of the family "search". It
// takes as many lanes at once as their sums fit in registers, and then what is left by halves.
func (u vectorUnit) blockDistances(suffix, element string, size int) {
	u.begin("blockDistances"+suffix,
		fmt.Sprintf("func(dst *[32]float64, mask uint32, block []float64, stride int, scale []float64, y, next []%s)", element))
	mask, left := b.Load(b.Param("mask"), b.GP32()), b.GP32()
	b.POPCNTL(mask, left)
	b.CMPQ(u.size("scale"), operand.U8(0))
	b.JEQ(operand.LabelRef("plain"))
	for _, kind := range []string{"scaled", "plain"} {
		b.Label(kind)
		for lanes := u.lanes / 2; lanes > 0; lanes /= 2 {
			label := fmt.Sprint(kind, lanes)
			b.Label(label)
			b.CMPL(left, operand.U8(lanes))
			b.JLT(operand.LabelRef(label + "End"))
			u.measureLanes(label, lanes, size, kind == "scaled", mask)
			b.SUBL(operand.U8(lanes), left)
			b.JMP(operand.LabelRef(label))
			b.Label(label + "End")
		}
		u.end()
	}
}

// measureLanes measures y against the first lanes of a mask, and clears those.
func (u vectorUnit) measureLanes(label string, lanes, size int, scaled bool, mask reg.Register) {
	xs, sums, rest := make([]reg.Register, lanes), make([][]reg.VecVirtual, lanes), b.GP32()
	b.MOVL(mask, rest)
	for i := range xs {
		x := u.takeLane(rest)
		b.IMULQ(u.word("stride"), x)
		b.LEAQ(operand.Mem{Base: u.base("block"), Index: x, Scale: 8}, x)
		xs[i], sums[i] = x, u.zeros(16/u.lanes)
	}
	y, next, scale, column, count, one := u.base("y"), u.base("next"), u.base("scale"), b.GP64(), u.size("y"), u.ones()
	at := func(base reg.Register, size, ahead int) operand.Mem {
		return operand.Mem{Base: base, Index: column, Scale: uint8(size), Disp: size * ahead}
	}
	b.XORQ(column, column)
	b.SHRQ(operand.U8(4), count)
	u.repeat(label+"Group", count, func() {
		for line := 0; line < 16*size; line += 64 {
			b.PREFETCHT0(at(next, size, line/size))
		}
		for j := range sums[0] {
			values := u.widen(at(y, size, j*u.lanes), size)
			for i, x := range xs {
				d := u.load(at(x, 8, j*u.lanes))
				if !scaled && (i+j)%4 != 0 {
					b.VFMSUB213PD(values, one, d) // a subtraction, which evens the load on adders and multipliers
				} else {
					b.VSUBPD(values, d, d)
				}
				if scaled {
					b.VMULPD(at(scale, 8, j*u.lanes), d, d)
				}
				b.VMULPD(d, d, d)
				b.VADDPD(d, sums[i][j], sums[i][j])
			}
		}
		add(16, column)
	})
	b.PREFETCHT0(at(next, size, 0))

	totals := make([]reg.Register, lanes)
	for i := range totals {
		totals[i] = u.total(sums[i])
	}
	count = u.size("y")
	b.SUBQ(column, count)
	b.JZ(operand.LabelRef(label + "Done"))
	u.repeat(label+"Column", count, func() {
		value := u.widenOne(at(y, size, 0), size)
		for i, x := range xs {
			d := b.XMM()
			b.VSUBSD(at(x, 8, 0), value, d)
			if scaled {
				b.VMULSD(at(scale, 8, 0), d, d)
			}
			b.VMULSD(d, d, d)
			b.VADDSD(d, totals[i], totals[i])
		}
		add(1, column)
	})
	b.Label(label + "Done")
	dst := u.word("dst")
	for _, total := range totals {
		b.VMOVSD(total, operand.Mem{Base: dst, Index: u.takeLane(mask), Scale: 8})
	}
}

// takeLane returns the first lane of a mask, and clears it.
func (vectorUnit) takeLane(mask reg.Register) reg.GPVirtual {
	lane := b.GP64()
	b.TZCNTL(mask, lane.As32()) // the mask is not 0, so CPUs that read this as BSF agree
	b.BTRL(lane.As32(), mask)
	return lane
}
