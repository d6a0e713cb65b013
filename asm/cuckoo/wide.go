package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"

	"github.com/winnow/winnow/asm/internal/emit"
)

// A wideWriter emits a loop over located keys for slots of any width. It unpacks a bucket into a vector, one slot in
// each 64-bit lane. A bucket fills an AVX2 vector, so both kernel levels use the loop.
type wideWriter struct {
	group, index  GPVirtual
	tagBits, fold GPVirtual
	table, width  Op
	end           Op
	buckets       [sideCount]wideBucket

	slotMask, foldMask, tagShift, zero VecVirtual
}

// A wideBucket holds the addresses and shuffles that load one side of a row.
type wideBucket struct {
	// halves holds two addresses in the first row: of the 16 bytes that contain the bucket's first two slots, and of
	// the 16 bytes that contain its last two.
	halves [2]GPVirtual
	// bytes shuffles each slot's bytes into its lane, and shifts discards the bits below the slot.
	bytes, shifts VecVirtual
}

func emitWideKernels() {
	w := beginWideWriter("PutWide", nextGroupParameter+") (next int)", "mirrors Table.PutGroup")
	w.emitLoop(func(slots [sideCount]VecVirtual) {
		prefetchNextGroup(w.index, w.prefetchBucket)
		empty := w.selectEmptySlots(slots)
		TESTQ(empty, empty)
		JZ(LabelRef("done"))
		w.xorLowestSlot(empty, nil)
	})
	w.emitReturn()

	w = beginWideWriter("PutAbsentWide", nextGroupParameter+", absent []bool) (next, storedCount int)",
		"mirrors Table.PutAbsentGroup")
	storedCount := emit.SpillScalar(emit.NewZeroRegister())
	w.emitLoop(func(slots [sideCount]VecVirtual) {
		prefetchNextGroup(w.index, w.prefetchBucket)
		empty, absent := w.selectEmptySlots(slots), w.findMatches(slots)
		union := GP64()
		MOVQ(empty, union)
		ORQ(absent, union)
		JZ(LabelRef("done"))
		CMPQ(absent, Imm(1))
		SBBQ(absent, absent)
		SUBQ(absent, storedCount)
		TESTQ(absent, absent)
		SETNE(Mem{Base: emit.LoadBase("absent"), Index: w.index, Scale: 1})
		w.xorLowestSlot(empty, absent)
	})
	w.emitReturn(storedCount)

	w = beginWideWriter("RemoveUnique", ") (next, removedCount int)",
		"mirrors Table.RemoveGroup up to a key that has several copies,")
	removedCount := emit.SpillScalar(emit.NewZeroRegister())
	w.emitLoop(func(slots [sideCount]VecVirtual) {
		found, foundMask := w.findMatches(slots), GP64()
		BLSRQ(found, foundMask)
		JNZ(LabelRef("done"))
		CMPQ(foundMask, found)
		SBBQ(foundMask, foundMask)
		SUBQ(foundMask, removedCount)
		w.xorLowestSlot(found, foundMask)
	})
	w.emitReturn(removedCount)
}

func beginWideWriter(name, signature, doc string) wideWriter {
	t := emit.AVX2
	t.BeginKernel("Cuckoo"+name, "(table []byte, tagBits, fold uint64, "+groupParameter+", from, to int"+signature,
		doc+"\nfor at least one key, in any table.")
	w := wideWriter{tagBits: emit.LoadArg("tagBits"), fold: emit.LoadArg("fold"), zero: YMM()}
	table, width := emit.LoadBase("table"), GP64()
	LEAQ(Mem{Base: w.tagBits, Index: w.fold, Scale: 1}, width)
	w.slotMask, w.foldMask = t.Broadcast64(makeLowMask(width)), t.Broadcast64(makeLowMask(w.fold))
	w.tagShift = t.Broadcast64(w.tagBits)
	VPXOR(w.zero, w.zero, w.zero)
	for side := range w.buckets {
		w.buckets[side] = newWideBucket(table, width, side)
	}
	w.table, w.width, w.end = emit.SpillScalar(table), emit.SpillScalar(width), emit.SpillScalar(emit.LoadArg("to"))
	w.group, w.index = emit.LoadArg("group"), emit.LoadArg("from")
	return w
}

// newWideBucket returns the wideBucket for side. If the bucket has at least 16 bytes, the loads stay inside it, so that
// they access no other cache line. They never read more than 8 bytes past the row's end.
func newWideBucket(table, width GPVirtual, side int) wideBucket {
	t, first, second := emit.AVX2, emit.NewZeroRegister(), GP64()
	if side == left {
		LEAQ(Mem{Base: width, Disp: 1 - 2*16}, second)
		SARQ(Imm(1), second)
	} else {
		MOVQ(width, first)
		SHRQ(Imm(1), first)
		LEAQ(Mem{Base: width, Disp: 8 - 16}, second)
		CMPQ(second, first)
		CMOVQLT(second, first)
		LEAQ(Mem{Base: width, Disp: -16}, second)
	}
	CMPQ(second, first)
	CMOVQLT(first, second)

	b := wideBucket{[2]GPVirtual{first, second}, YMM(), YMM()}
	slot, starts := uint32(side*bucketSlots), t.Broadcast64(first)
	VPBLENDD(Imm(0xf0), t.Broadcast64(second), starts, starts)
	VPMULUDQ(emit.NewTable(slot, 0, slot+1, 0, slot+2, 0, slot+3, 0), t.Broadcast64(width), b.shifts)
	VPSRLQ(Imm(3), b.shifts, b.bytes)
	VPAND(t.NewConst64(7), b.shifts, b.shifts)
	VPSUBQ(starts, b.bytes, b.bytes)
	VPSHUFB(t.NewConst(0, 0, 0x08080808, 0x08080808), b.bytes, b.bytes)
	VPADDB(t.NewConst64(0x0706050403020100), b.bytes, b.bytes)
	ADDQ(table, first)
	ADDQ(table, second)
	return b
}

// loadSlots loads the bucket at byte offset row. The bits above each slot in its lane are unspecified.
func (b wideBucket) loadSlots(row GPVirtual) VecVirtual {
	slots := YMM()
	VMOVDQU(Mem{Base: b.halves[0], Index: row, Scale: 1}, slots.AsX())
	VINSERTI128(Imm(1), Mem{Base: b.halves[1], Index: row, Scale: 1}, slots, slots)
	VPSHUFB(b.bytes, slots, slots)
	VPSRLVQ(b.shifts, slots, slots)
	return slots
}

// prefetchBucket prefetches both ends of the bucket at byte offset row.
func (b wideBucket) prefetchBucket(row GPVirtual) {
	PREFETCHT0(Mem{Base: b.halves[0], Index: row, Scale: 1})
	PREFETCHT0(Mem{Base: b.halves[1], Index: row, Scale: 1, Disp: 15})
}

// computeRowOffset returns the byte offset of bucketIndex's row.
func (w wideWriter) computeRowOffset(bucketIndex Mem) GPVirtual {
	row := GP64()
	SHRXL(w.fold.As32(), bucketIndex, row.As32())
	IMULQ(w.width, row)
	return row
}

func (w wideWriter) prefetchBucket(bucketIndex Mem, side int) {
	w.buckets[side].prefetchBucket(w.computeRowOffset(bucketIndex))
}

// emitLoop runs body on the slots of each key's buckets.
func (w wideWriter) emitLoop(body func(slots [sideCount]VecVirtual)) {
	Label("loop")
	var slots [sideCount]VecVirtual
	for side, b := range w.buckets {
		slots[side] = b.loadSlots(w.computeRowOffset(indexGroup(w.group, w.index, side)))
		VPAND(w.slotMask, slots[side], slots[side])
	}
	body(slots)
	INCQ(w.index)
	CMPQ(w.index, w.end)
	JL(LabelRef("loop"))
	Label("done")
}

// emitReturn emits the return of the index at which the loop stopped, followed by counts.
func (w wideWriter) emitReturn(counts ...Op) {
	Store(w.index, ReturnIndex(0))
	for i, count := range counts {
		Store(emit.LoadScalar(count), ReturnIndex(1+i))
	}
	emit.EndKernel()
}

// findEqualLanes returns a mask with a bit for each 64-bit lane in which a equals b.
func findEqualLanes(a, b VecVirtual) GPVirtual {
	equal, lanes := YMM(), GP64()
	VPCMPEQQ(a, b, equal)
	VMOVMSKPD(equal, lanes.As32())
	return lanes
}

// findMatches mirrors Table.scanBuckets for the slots that hold the key.
func (w wideWriter) findMatches(slots [sideCount]VecVirtual) GPVirtual {
	tag := YMM()
	VPBROADCASTD(indexGroup(w.group, w.index, groupTags), tag)
	VPSRLQ(Imm(32), tag, tag)
	var found [sideCount]GPVirtual
	for side := range found {
		value := YMM()
		VPBROADCASTD(indexGroup(w.group, w.index, side), value)
		VPAND(w.foldMask, value, value)
		VPSLLVQ(w.tagShift, value, value)
		VPOR(tag, value, value)
		found[side] = findEqualLanes(value, slots[side])
	}
	SHLQ(Imm(bucketSlots), found[right])
	ORQ(found[right], found[left])
	return found[left]
}

// selectEmptySlots returns a mask of the empty slots in the bucket that Table.Put selects.
func (w wideWriter) selectEmptySlots(slots [sideCount]VecVirtual) GPVirtual {
	onLeft, onRight, inRow := findEqualLanes(w.zero, slots[left]), findEqualLanes(w.zero, slots[right]), GP64()
	MOVQ(onRight, inRow)
	SHLQ(Imm(bucketSlots), inRow)
	CMPQ(onRight, onLeft)
	CMOVQHI(inRow, onLeft)
	return onLeft
}

// xorLowestSlot xors the key into the lowest slot in marked, as Table.putOrRemoveKeyGeneric does. enable may be
// nil. Otherwise it is all ones, or zero to change nothing, in which case marked may be zero.
func (w wideWriter) xorLowestSlot(marked, enable GPVirtual) {
	value, bit := GP64(), marked
	MOVL(indexGroup(w.group, w.index, left), value.As32())
	TESTB(Imm(1<<bucketSlots-1), marked.As8())
	CMOVLEQ(indexGroup(w.group, w.index, right), value.As32())
	if enable != nil {
		ORQ(U32(1<<(sideCount*bucketSlots-1)), marked)
	}
	scratch := GP64()
	TZCNTQ(marked, bit)
	SHRXQ(w.fold, value, scratch)
	LEAQ(Mem{Base: bit, Index: scratch, Scale: sideCount * bucketSlots}, bit)
	IMULQ(w.width, bit)

	BZHIQ(w.fold, value, value)
	SHLXQ(w.tagBits, value, value)
	MOVL(indexGroup(w.group, w.index, groupTags), scratch.As32())
	ORQ(scratch, value)
	if enable != nil {
		ANDQ(enable, value)
	}
	MOVQ(bit, scratch)
	ANDQ(Imm(7), scratch)
	SHLXQ(scratch, value, value)
	SHRQ(Imm(3), bit)
	ADDQ(w.table, bit)
	XORQ(value, Mem{Base: bit})
}
