package main

// This file emits the sparse product that ../float_stencil.go describes, as part of the family "float".

import (
	"fmt"

	b "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// The positions in a set of operands, and in the coefficients.
const (
	stencilDst, stencilOwn, stencilOther, stencilX = 0, 1, 2, 3
	stencilOfOwn, stencilOfOther, stencilOfSum     = 0, 1, 2
)

// stencilRow holds the registers of one set of operands during one row.
type stencilRow struct {
	x    reg.Register
	own  []reg.VecVirtual
	sums [2][]reg.VecVirtual // they take turns, so that an entry need not wait for the one before
}

// stencilOperand loads a pointer from the arguments. There are too few registers to hold them all.
func stencilOperand(set, position int) reg.Register {
	return b.Load(b.Param("operands").Index(set).Index(position), b.GP64())
}

// stencil emits the kernel for so many sets of operands. ahead is index from some entries on, and
// tells which rows of x to prefetch.
func (u vectorUnit) stencil(name string, sets int) {
	u.begin(name, fmt.Sprintf("func(start *int, index, ahead *int32, weight, scale *float64, rows int, coefficients [3]float64, operands [%d][4]*float64)", sets))
	start, index, ahead, weight, scale := u.word("start"), u.word("index"), u.word("ahead"), u.word("weight"), u.word("scale")
	at, end := b.GP64(), b.GP64()
	b.MOVQ(operand.Mem{Base: start}, at)
	rowOffset := counter()
	rows := make([]stencilRow, sets)
	for set := range rows {
		rows[set].x = stencilOperand(set, stencilX)
	}
	// rowOf returns the address of the present row of an operand, and asks for a later one.
	rowOf := func(set, position int) reg.Register {
		row := stencilOperand(set, position)
		b.ADDQ(rowOffset, row)
		prefetchStrip(row)
		return row
	}
	u.repeat("row", u.word("rows"), func() {
		b.ADDQ(operand.U8(8), start)
		b.MOVQ(operand.Mem{Base: start}, end)
		prefetchNumbers(start)
		prefetchNumbers(scale)
		for set := range rows {
			rows[set].own = u.loadRow(rowOf(set, stencilOwn))
			rows[set].sums = [2][]reg.VecVirtual{u.zeros(8 / u.lanes), u.zeros(8 / u.lanes)}
		}
		b.Label("entries")
		// The matrix is read once, and must not push x out of the caches.
		b.PREFETCHNTA(operand.Mem{Base: weight, Index: at, Scale: 8, Disp: 2048})
		b.PREFETCHNTA(operand.Mem{Base: ahead, Index: at, Scale: 4, Disp: 2048})
		for turn := range 2 {
			b.CMPQ(at, end)
			b.JGE(operand.LabelRef("done"))
			later := rowOffsetAt(ahead, at)
			for _, row := range rows {
				b.PREFETCHT0(operand.Mem{Base: row.x, Index: later, Scale: 1})
			}
			u.addEntry(rows, turn, rowOffsetAt(index, at), u.broadcast(operand.Mem{Base: weight, Index: at, Scale: 8}))
			b.INCQ(at)
		}
		b.JMP(operand.LabelRef("entries"))
		b.Label("done")
		for set, row := range rows {
			u.finishRow(row, scale, rowOf(set, stencilOther), rowOf(set, stencilDst))
		}
		b.ADDQ(operand.U8(8), scale)
		b.ADDQ(operand.U8(8*8), rowOffset)
	})
	u.end()
}

// rowOffsetAt returns the offset in bytes of the row whose number is index[at].
func rowOffsetAt(index, at reg.Register) reg.Register {
	offset := loadIndex(operand.Mem{Base: index, Index: at, Scale: 4})
	b.SHLQ(operand.U8(6), offset)
	return offset
}

// addEntry adds weight·(own − the row of x at offset) to the sums whose turn it is.
func (u vectorUnit) addEntry(rows []stencilRow, turn int, offset reg.Register, weight reg.VecVirtual) {
	for _, row := range rows {
		for j, sum := range row.sums[turn] {
			difference := u.register()
			b.VSUBPD(u.at(row.x, j).Idx(offset, 1), row.own[j], difference)
			b.VFMADD231PD(weight, difference, sum)
		}
	}
}

// finishRow combines a row's sums with its own and the other row, and stores the result.
func (u vectorUnit) finishRow(row stencilRow, scale, other, dst reg.Register) {
	coefficient := func(position int) reg.VecVirtual { return u.argument(b.Param("coefficients").Index(position)) }
	factor := coefficient(stencilOfSum)
	b.VMULPD(u.broadcast(operand.Mem{Base: scale}), factor, factor)
	for j, result := range row.own {
		b.VMULPD(coefficient(stencilOfOwn), result, result)
		b.VFMADD231PD(u.at(other, j), coefficient(stencilOfOther), result)
		b.VADDPD(row.sums[1][j], row.sums[0][j], row.sums[0][j])
		b.VFMADD231PD(row.sums[0][j], factor, result)
		b.VMOVUPD(result, u.at(dst, j))
	}
}
