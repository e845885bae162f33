package main

//go:generate go run . -family sparse -pkg simd -out ../sparse_amd64.s -stubs ../sparse_stubs_amd64.go

import (
	"fmt"

	b "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func sparseFamily() {
	for _, unit := range []vectorUnit{{"AVX2", 4, b.YMM}, {"AVX512", 8, b.ZMM}} {
		unit.gather()
		unit.scatter()
		unit.listAbove()
	}
	vectorUnit{name: "FMA"}.accumulate() // it takes one number at a time, and so serves both
}

// eachEntry emits a loop over the parameters index and values. It calls body with an entry's value in
// all lanes and the byte offset of its row of 8 numbers, for turn 0 up to turns, and then begins again.
func (u vectorUnit) eachEntry(turns int, body func(turn int, value reg.VecVirtual, offset reg.Register)) {
	const ahead = 256 // entries
	index, values, count, at := u.base("index"), u.base("values"), u.size("index"), counter()
	b.Label("entries")
	// The entries pass by once, and must not push the dense rows out of the caches.
	b.PREFETCHNTA(operand.Mem{Base: values, Index: at, Scale: 8, Disp: 8 * ahead})
	b.PREFETCHNTA(operand.Mem{Base: index, Index: at, Scale: 4, Disp: 4 * ahead})
	for turn := range turns {
		b.CMPQ(at, count)
		b.JGE(operand.LabelRef("done"))
		offset := rowOffsetAt(index, at)
		body(turn, u.broadcast(operand.Mem{Base: values, Index: at, Scale: 8}), offset)
		b.INCQ(at)
	}
	b.JMP(operand.LabelRef("entries"))
	b.Label("done")
}

// entryTurns is how many sums take turns, so that none waits for its last addition.
const entryTurns = 4

// gather adds the rows of x that index names, each times its value, to sum.
func (u vectorUnit) gather() {
	u.begin("gather", "func(sum *[8]float64, index []int32, values, x []float64)")
	sum, x := u.word("sum"), u.base("x")
	sums := [][]reg.VecVirtual{u.loadRow(sum)}
	for len(sums) < entryTurns {
		sums = append(sums, u.zeros(len(sums[0])))
	}
	u.eachEntry(entryTurns, func(turn int, value reg.VecVirtual, offset reg.Register) {
		for j, part := range sums[turn] {
			b.VFMADD231PD(u.at(x, j).Idx(offset, 1), value, part)
		}
	})
	for j, total := range sums[0] {
		for _, other := range sums[1:] {
			b.VADDPD(other[j], total, total)
		}
		b.VMOVUPD(total, u.at(sum, j))
	}
	u.end()
}

// scatter adds x, times each value, to the row of dst that index names.
func (u vectorUnit) scatter() {
	u.begin("scatter", "func(dst []float64, index []int32, values []float64, x *[8]float64)")
	dst, row := u.base("dst"), u.loadRow(u.word("x"))
	u.eachEntry(entryTurns, func(_ int, value reg.VecVirtual, offset reg.Register) {
		for j, part := range row {
			target := u.at(dst, j).Idx(offset, 1)
			sum := u.load(target)
			b.VFMADD231PD(part, value, sum)
			b.VMOVUPD(sum, target)
		}
	})
	u.end()
}

// accumulate adds factor times each posting's value to the sum at its place, modulo SumCount, up to
// the first place from end on. It returns how many postings it took.
func (u vectorUnit) accumulate() {
	const (
		group    = 8 // postings that are taken after one test
		size     = 8 // bytes of a posting: its place, then its value
		sumCount = 32768
		ahead    = 512 // bytes
	)
	u.begin("accumulate", "func(sums *float32, postings *int32, count int, factor float32, end int32) int")
	sums, postings, count := u.word("sums"), u.word("postings"), u.word("count")
	factor, end, at := b.Load(b.Param("factor"), b.XMM()), b.Load(b.Param("end"), b.GP32()), counter()
	place := func(k int) operand.Mem { return operand.Mem{Base: postings, Index: at, Scale: size, Disp: size * k} }
	for _, stride := range []int{group, 1} {
		again, done := fmt.Sprint("by", stride), fmt.Sprint("after", stride)
		next := b.GP64()
		b.Label(again)
		b.LEAQ(operand.Mem{Base: at, Disp: stride}, next)
		b.CMPQ(next, count)
		b.JG(operand.LabelRef(done))
		b.CMPL(place(stride-1), end)
		b.JGE(operand.LabelRef(done))
		b.PREFETCHT0(place(0).Offset(ahead))
		// The places of a list differ, so all the loads may go before the stores.
		targets, results := make([]operand.Mem, stride), make([]reg.VecVirtual, stride)
		for k := range stride {
			slot := loadIndex(place(k))
			b.ANDL(operand.U32(sumCount-1), slot.As32())
			targets[k] = operand.Mem{Base: sums, Index: slot, Scale: 4}
			results[k] = b.XMM()
			b.VMOVSS(targets[k], results[k])
			b.VFMADD231SS(place(k).Offset(4), factor, results[k])
		}
		for k := range stride {
			b.VMOVSS(results[k], targets[k])
		}
		b.MOVQ(next, at)
		b.JMP(operand.LabelRef(again))
		b.Label(done)
	}
	b.Store(at, b.ReturnIndex(0))
	b.RET()
}

// listAbove lists the sums that are above the threshold or their own and are not −0, and makes the others −0.
// It takes a run of 64 at a time. Nearly all runs have none to list, which their greatest excess shows.
func (u vectorUnit) listAbove() {
	const run, greater, notEqual = 64, 0x1e, 4 // the last two are predicates of comparisons
	u.begin("listAbove", "func(slots *int32, sums *float32, runs int, threshold float32, own *float32, step int) int")
	slots, sums, own, step := u.word("slots"), u.word("sums"), u.word("own"), u.word("step")
	threshold, empty := u.register(), u.register()
	b.VBROADCASTSS(b.Load(b.Param("threshold"), b.XMM()), threshold)
	signBit := b.GP32()
	b.MOVL(operand.U32(1<<31), signBit)
	b.VMOVD(signBit, empty.AsX())
	b.VBROADCASTSS(empty.AsX(), empty)
	first, count := counter(), counter()
	lanes := u.words()
	zero := u.zeros(1)[0]
	// least returns the lower of the two thresholds, for the i-th vector of a run.
	least := func(i int) reg.VecVirtual {
		lower := u.register()
		b.VMINPS(u.at(own, i), threshold, lower)
		return lower
	}
	// above returns a bit for each of the values that is to be listed, and makes the others −0.
	above := func(values, threshold reg.VecVirtual) reg.GPVirtual {
		bits := b.GP64()
		if u.hasMasks() {
			listed := b.K()
			b.VPCMPD(operand.U8(notEqual), empty, values, listed)
			b.VCMPPS(operand.U8(greater), threshold, values, listed, listed)
			b.VBLENDMPS(values, empty, listed, values)
			b.KMOVW(listed, bits.As32())
			return bits
		}
		isEmpty, listed := u.register(), u.register()
		b.VPCMPEQD(empty, values, isEmpty)
		b.VCMPPS(operand.U8(greater), threshold, values, listed)
		b.VANDNPS(listed, isEmpty, listed)
		b.VBLENDVPS(listed, values, empty, values)
		b.VMOVMSKPS(listed, bits.As32())
		return bits
	}
	u.repeat("run", u.word("runs"), func() {
		greatest := u.zeros(1)[0]
		for i := range run / lanes {
			excess := u.load(u.at(sums, i))
			b.VSUBPS(least(i), excess, excess)
			b.VMAXPS(excess, greatest, greatest)
		}
		if u.hasMasks() {
			some := b.K()
			b.VCMPPS(operand.U8(greater), zero, greatest, some)
			b.KORTESTW(some, some)
		} else {
			b.VCMPPS(operand.U8(greater), zero, greatest, greatest)
			b.VTESTPS(greatest, greatest)
		}
		b.JNE(operand.LabelRef("some"))
		for i := range run / lanes {
			b.VMOVUPD(empty, u.at(sums, i))
		}
		b.JMP(operand.LabelRef("next"))

		b.Label("some")
		marks, slot := counter(), b.GP64()
		for i := range run / lanes {
			values := u.load(u.at(sums, i))
			bits := above(values, least(i))
			b.VMOVUPD(values, u.at(sums, i))
			b.SHLQ(operand.U8(i*lanes), bits)
			b.ORQ(bits, marks)
		}
		b.JE(operand.LabelRef("next"))
		b.Label("mark")
		b.TZCNTQ(marks, slot)
		b.ADDQ(first, slot)
		b.MOVL(slot.As32(), operand.Mem{Base: slots, Index: count, Scale: 4})
		b.INCQ(count)
		b.LEAQ(operand.Mem{Base: marks, Disp: -1}, slot)
		b.ANDQ(slot, marks)
		b.JNE(operand.LabelRef("mark"))

		b.Label("next")
		b.ADDQ(operand.U32(4*run), sums)
		b.ADDQ(operand.U8(run), first)
		b.LEAQ(operand.Mem{Base: own, Index: step, Scale: 4}, own)
	})
	b.Store(count, b.ReturnIndex(0))
	u.end()
}
