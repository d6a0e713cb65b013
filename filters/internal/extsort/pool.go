package extsort

import (
	"fmt"
	"os"
	"slices"
	"sync"
	"unsafe"

	"github.com/winnow/winnow/filters/internal/alloc"
)

// A block is up to getHashesPerBlock hashes in a pool.
type block struct {
	firstHash uint64 // the block's first hash, for binary search
	slot      int32  // a memory slot index, or the bitwise complement of a disk slot index
	count     int32
}

func (b block) isInMemory() bool { return b.slot >= 0 }

func countHashes(blocks []block) (count int64) {
	for _, b := range blocks {
		count += int64(b.count)
	}
	return count
}

// A pool keeps blocks in memory up to a limit, and the rest in temporary files.
// It is safe for concurrent use.
type pool struct {
	dir            string
	maxMemorySlots int64

	mutex        sync.Mutex
	slabs        [][]uint64 // the memory slots, allocated one slab at a time
	memory, disk slotAllocator
	// Disk slots are assigned to the files round-robin, because most file systems serialize writes to one file. Each
	// file is nil until first use.
	files []*os.File
}

// A slotAllocator allocates slot indexes, and reuses freed ones.
type slotAllocator struct {
	slotCount int32
	free      []int32
}

func (s *slotAllocator) usedCount() int64 { return int64(s.slotCount) - int64(len(s.free)) }

func (s *slotAllocator) allocateSlot() (slot int32) {
	if last := len(s.free) - 1; last >= 0 {
		slot, s.free = s.free[last], s.free[:last]
		return slot
	}
	s.slotCount++
	return s.slotCount - 1
}

// freeHashCapacity returns the number of additional hashes that fit in memory.
func (p *pool) freeHashCapacity() int64 {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return (p.maxMemorySlots - p.memory.usedCount()) * int64(getHashesPerBlock())
}

// allocateSlot returns a free slot, with its memory unless it is on disk.
func (p *pool) allocateSlot() (slot int32, memory []uint64, err error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.memory.usedCount() == p.maxMemorySlots {
		if next := int(p.disk.slotCount); next < len(p.files) && p.files[next] == nil {
			p.files[next], err = createAnonymousFile(p.dir)
			if err != nil {
				return 0, nil, p.wrapFileError(err)
			}
		}
		return ^p.disk.allocateSlot(), nil, nil
	}
	if slabSlotCount := int64(len(p.slabs)) * blocksPerSlab; p.memory.usedCount() == slabSlotCount {
		blockCount := int(min(blocksPerSlab, p.maxMemorySlots-slabSlotCount))
		slab, err := alloc.Allocate[uint64](blockCount * getHashesPerBlock())
		if err != nil {
			return 0, nil, err
		}
		p.slabs = append(p.slabs, slab)
	}
	slot = p.memory.allocateSlot()
	return slot, p.getSlotMemory(slot), nil
}

func (p *pool) getSlotMemory(slot int32) []uint64 {
	return p.slabs[slot/blocksPerSlab][int(slot%blocksPerSlab)*getHashesPerBlock():]
}

func (p *pool) wrapFileError(err error) error {
	return fmt.Errorf("spilling keys to %s (WithScratch sets the directory and the memory limit): %w", p.dir, err)
}

// locateOnDisk returns the file and byte offset of a disk slot.
func (p *pool) locateOnDisk(slot int32) (file *os.File, offset int64) {
	n := int(^slot)
	return p.files[n%len(p.files)], int64(n/len(p.files)) * int64(getHashesPerBlock()) * 8
}

// asBytes reinterprets hashes in native byte order, since only this process reads the file.
func asBytes(hashes []uint64) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(hashes))), 8*len(hashes))
}

// writeBlocks stores a copy of hashes, and appends the new blocks to blocks.
func (p *pool) writeBlocks(blocks []block, hashes []uint64) ([]block, error) {
	for blockHashes := range slices.Chunk(hashes, getHashesPerBlock()) {
		slot, memory, err := p.allocateSlot()
		if err != nil {
			return blocks, err
		}
		if memory != nil {
			copy(memory, blockHashes)
		} else {
			file, offset := p.locateOnDisk(slot)
			if _, err := file.WriteAt(asBytes(blockHashes), offset); err != nil {
				return blocks, p.wrapFileError(err)
			}
		}
		blocks = append(blocks, block{blockHashes[0], slot, int32(len(blockHashes))})
	}
	return blocks, nil
}

// readBlocks appends the hashes of each block to chunks. Disk blocks are read into buffer, which must be large enough
// for them. Memory blocks are not copied.
func (p *pool) readBlocks(chunks [][]uint64, blocks []block, buffer []uint64) ([][]uint64, error) {
	for _, b := range blocks {
		if b.isInMemory() {
			p.mutex.Lock()
			chunks = append(chunks, p.getSlotMemory(b.slot)[:b.count])
			p.mutex.Unlock()
			continue
		}
		file, offset := p.locateOnDisk(b.slot)
		if _, err := file.ReadAt(asBytes(buffer[:b.count]), offset); err != nil {
			return nil, p.wrapFileError(err)
		}
		chunks, buffer = append(chunks, buffer[:b.count]), buffer[b.count:]
	}
	return chunks, nil
}

func (p *pool) freeBlocks(blocks []block) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	// Slots are reused in LIFO order, so freeing in reverse keeps each file's writes sequential.
	for _, b := range slices.Backward(blocks) {
		if b.isInMemory() {
			p.memory.free = append(p.memory.free, b.slot)
		} else {
			p.disk.free = append(p.disk.free, ^b.slot)
		}
	}
}

// closeFiles deletes the files. Errors are ignored, because the data is discarded.
func (p *pool) closeFiles() {
	for _, file := range p.files {
		if file != nil {
			_ = file.Close()
		}
	}
}
