package main

import (
	b "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// This file emits the substitutions that ../triangle.go describes, as part of the family "float".

// rowAt returns the address of the row of x whose number is index[at].
func rowAt(x, index, at reg.Register) reg.Register {
	row := rowOffsetAt(index, at)
	b.ADDQ(x, row)
	return row
}

// prefetchRow asks for the row of the step that lies so many on, or of the last step if that is nearer.
func prefetchRow(x, order, step, last reg.Register, steps int) {
	later := b.GP64()
	b.LEAQ(operand.Mem{Base: step, Disp: steps}, later)
	b.CMPQ(later, last)
	b.CMOVQHI(last, later) // unsigned, so that a step below 0 is caught too
	b.PREFETCHT0(operand.Mem{Base: rowAt(x, order, later)})
}

func (u vectorUnit) forward() {
	u.begin("forward", "func(x *float64, order *int32, start *int, index *int32, share *float64, last int)")
	x, order, start, index, share, last := u.word("x"), u.word("order"), u.word("start"), u.word("index"), u.word("share"), u.word("last")
	step, at := counter(), b.GP64()
	b.MOVQ(operand.Mem{Base: start}, at)
	b.Label("step")
	prefetchRow(x, order, step, last, 64)
	own := u.loadRow(rowAt(x, order, step))
	b.INCQ(step)
	b.JMP(operand.LabelRef("test"))
	b.Label("entry")
	to, w := rowAt(x, index, at), u.broadcast(operand.Mem{Base: share, Index: at, Scale: 8})
	for j, sum := range u.loadRow(to) {
		b.VFMADD231PD(w, own[j], sum)
		b.VMOVUPD(sum, u.at(to, j))
	}
	b.INCQ(at)
	b.Label("test")
	b.CMPQ(at, operand.Mem{Base: start, Index: step, Scale: 8})
	b.JLT(operand.LabelRef("entry"))
	b.CMPQ(step, last)
	b.JLE(operand.LabelRef("step"))
	u.end()
}

func (u vectorUnit) backward() {
	u.begin("backward", "func(x *float64, order *int32, start *int, index *int32, share, scale *float64, last int)")
	x, order, start, index, share, scale := u.word("x"), u.word("order"), u.word("start"), u.word("index"), u.word("share"), u.word("scale")
	step, last, at := u.word("last"), u.word("last"), b.GP64()
	b.MOVQ(operand.Mem{Base: start, Index: step, Scale: 8, Disp: 8}, at)
	b.Label("step")
	prefetchRow(x, order, step, last, -64)
	own, factor := rowAt(x, order, step), u.broadcast(operand.Mem{Base: scale, Index: step, Scale: 8})
	sums := u.loadRow(own)
	for _, sum := range sums {
		b.VMULPD(factor, sum, sum)
	}
	b.JMP(operand.LabelRef("test"))
	b.Label("entry")
	b.DECQ(at)
	from, w := rowAt(x, index, at), u.broadcast(operand.Mem{Base: share, Index: at, Scale: 8})
	for j, sum := range sums {
		b.VFMADD231PD(u.at(from, j), w, sum)
	}
	b.Label("test")
	b.CMPQ(at, operand.Mem{Base: start, Index: step, Scale: 8})
	b.JGT(operand.LabelRef("entry"))
	for j, sum := range sums {
		b.VMOVUPD(sum, u.at(own, j))
	}
	b.DECQ(step)
	b.JGE(operand.LabelRef("step"))
	u.end()
}
