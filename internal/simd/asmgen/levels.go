package main

import (
	"math"

	b "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// The kernels that ../levels.go describes are part of the family "search". They are written for
// AVX2 alone, where a row of levels fills two registers.

const (
	levelsBytes = 32 * 2
	// The instructions that pack two registers into one work within halves. This restores the order.
	packedOrder = 0b11011000
)

func (u vectorUnit) bounds() {
	const (
		levelShift = 13
		levelOfOne = 127 << (23 - levelShift)
	)
	u.begin("bounds", "func(lower, upper *int16, rows []int32, sums, bases, slacks, weights *float32)")
	lower, upper, rows, weights := u.word("lower"), u.word("upper"), u.base("rows"), u.word("weights")
	sums, bases, slacks := u.word("sums"), u.word("bases"), u.word("slacks")
	weight := func(i int) reg.VecVirtual { return u.spread(operand.Mem{Base: weights, Disp: blockBytes + 4*i}) }
	lowerWeight, upperWeight, slackWeight := weight(0), weight(1), weight(2)
	one, infinity := u.fill(levelOfOne), u.fill(math.Float32bits(float32(math.Inf(1))))
	storeLevels := func(to operand.Mem, values []reg.VecVirtual) {
		for _, value := range values {
			b.VPSRAD(operand.U8(levelShift), value, value)
			b.VPSUBD(one, value, value)
		}
		b.VPACKSSDW(values[1], values[0], values[0])
		b.VPERMQ(operand.U8(packedOrder), values[0], values[0])
		b.VMOVDQU(values[0], to)
	}
	u.repeat("row", u.size("rows"), func() {
		row := loadIndex(operand.Mem{Base: rows})
		base, rowTerm := u.spread(operand.Mem{Base: bases, Index: row, Scale: 4}), u.spread(operand.Mem{Base: slacks, Index: row, Scale: 4})
		b.VMULPS(slackWeight, rowTerm, rowTerm)
		b.SHLQ(operand.U8(7), row) // times blockBytes
		b.ADDQ(sums, row)
		for half := range 2 {
			var lowers, uppers []reg.VecVirtual
			for j := 2 * half; j < 2*half+2; j++ {
				least, most, terms := u.register(), u.register(), u.register()
				b.VSUBPS(u.at(row, j), base, least)
				b.VMULPS(upperWeight, least, most)
				b.VADDPS(u.at(weights, j), rowTerm, terms)
				b.VADDPS(terms, most, most)
				b.VMINPS(infinity, most, most) // which replaces NaN
				b.VMULPS(lowerWeight, least, least)
				lowers, uppers = append(lowers, least), append(uppers, most)
			}
			storeLevels(u.at(lower, half), lowers)
			storeLevels(u.at(upper, half), uppers)
		}
		add(4, rows)
		add(levelsBytes, lower, upper)
	})
	u.end()
}

func (u vectorUnit) count() {
	u.begin("count", "func(counts, limits, levels *int16, rows int)")
	counts, levels, limits, totals := u.word("counts"), u.word("levels"), u.loadRow(u.word("limits")), u.zeros(2)
	u.repeat("row", u.word("rows"), func() {
		for i, above := range u.loadRow(levels) {
			b.VPCMPGTW(limits[i], above, above)
			b.VPSUBW(above, totals[i], totals[i])
		}
		add(levelsBytes, levels)
	})
	for i, total := range totals {
		b.VMOVDQU(total, u.at(counts, i))
	}
	u.end()
}

func (u vectorUnit) mark() {
	u.begin("mark", "func(masks []uint32, limits, levels, rowLimits *int16)")
	masks, levels, rowLimits, limits := u.base("masks"), u.word("levels"), u.word("rowLimits"), u.loadRow(u.word("limits"))
	u.repeat("row", u.size("masks"), func() {
		rowLimit, above, mask := u.register(), u.loadRow(levels), b.GP32()
		b.VPBROADCASTW(operand.Mem{Base: rowLimits}, rowLimit)
		for i := range above {
			limit := u.register()
			b.VPMAXSW(limits[i], rowLimit, limit)
			b.VPCMPGTW(limit, above[i], above[i])
		}
		b.VPACKSSWB(above[1], above[0], above[0])
		b.VPERMQ(operand.U8(packedOrder), above[0], above[0])
		b.VPMOVMSKB(above[0], mask)
		b.NOTL(mask)
		b.MOVL(mask, operand.Mem{Base: masks})
		add(4, masks)
		add(2, rowLimits)
		add(levelsBytes, levels)
	})
	u.end()
}
