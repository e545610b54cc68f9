// Package sqlitefile reads the rows of a damaged SQLite database straight from its pages. SQLite
// stops at the first bad page, and so loses all that hangs below it; this package goes on.
// It never writes. The format is described at https://sqlite.org/fileformat2.html.
package sqlitefile

import (
	"bytes"
	"encoding/binary"
	"io"
	"maps"
	"math/bits"
)

const (
	magic           = "SQLite format 3\x00"
	headerSize      = 100
	defaultPageSize = 4096
)

var bigEndian = binary.BigEndian

// A Source is the content of a file, as [io.SectionReader] and [bytes.Reader] give it.
type Source interface {
	io.ReaderAt
	Size() int64
}

// A File is a database with its write-ahead log. It gives the rows of each page only once.
type File struct {
	// Version is the user_version, or zero if the header is damaged.
	Version int

	main, log        Source
	pageSize, usable int
	pages            uint32
	logged           map[uint32]int64 // It has the offset in the log of each page's latest committed form.
	seen             map[uint32]bool
	freeList         uint32
}

// New reads the header and the log, which may be empty. Whatever their state, it does not fail.
func New(main, log Source) *File {
	f := &File{main: main, log: log, pageSize: defaultPageSize, seen: map[uint32]bool{}}
	header := make([]byte, headerSize)
	if _, err := main.ReadAt(header, 0); err == nil && bytes.HasPrefix(header, []byte(magic)) {
		if size := int(bigEndian.Uint16(header[16:])); size == 1 {
			f.pageSize = 1 << 16
		} else if size >= 512 && bits.OnesCount(uint(size)) == 1 {
			f.pageSize = size
		}
	}
	f.pages = uint32(main.Size() / int64(f.pageSize))
	f.readLog()
	f.usable = f.pageSize
	if first := f.page(1); bytes.HasPrefix(first, []byte(magic)) {
		f.usable -= int(first[20])
		f.freeList = bigEndian.Uint32(first[32:])
		f.Version = int(bigEndian.Uint32(first[60:]))
	}
	return f
}

// readLog indexes the log's transactions, up to the first that is incomplete or fails its checksum.
func (f *File) readLog() {
	const logHeaderSize, frameHeaderSize, logMagic = 32, 24, 0x377f0682
	f.logged = map[uint32]int64{}
	header := make([]byte, logHeaderSize)
	if _, err := f.log.ReadAt(header, 0); err != nil || bigEndian.Uint32(header)&^1 != logMagic {
		return
	}
	sum := checksum{order: binary.LittleEndian}
	if header[3]&1 == 1 {
		sum.order = bigEndian
	}
	sum.add(header[:24])
	frame, pending := make([]byte, frameHeaderSize+f.pageSize), map[uint32]int64{}
	for at := int64(logHeaderSize); ; at += int64(len(frame)) {
		if _, err := f.log.ReadAt(frame, at); err != nil || !bytes.Equal(frame[8:16], header[16:24]) {
			return
		}
		sum.add(frame[:8])
		sum.add(frame[frameHeaderSize:])
		if sum.a != bigEndian.Uint32(frame[16:]) || sum.b != bigEndian.Uint32(frame[20:]) {
			return
		}
		pending[bigEndian.Uint32(frame)] = at + frameHeaderSize
		if pagesAfterCommit := bigEndian.Uint32(frame[4:]); pagesAfterCommit > 0 {
			maps.Copy(f.logged, pending)
			clear(pending)
			f.pages = pagesAfterCommit
		}
	}
}

type checksum struct {
	order binary.ByteOrder
	a, b  uint32
}

func (c *checksum) add(data []byte) {
	for i := 0; i < len(data); i += 8 {
		c.a += c.order.Uint32(data[i:]) + c.b
		c.b += c.order.Uint32(data[i+4:]) + c.a
	}
}

// page returns nil for a page that does not exist, or that the disk cannot read.
func (f *File) page(number uint32) []byte {
	if number == 0 || number > f.pages {
		return nil
	}
	source, at := f.main, int64(number-1)*int64(f.pageSize)
	if offset, found := f.logged[number]; found {
		source, at = f.log, offset
	}
	data := make([]byte, f.pageSize)
	if n, _ := source.ReadAt(data, at); n < len(data) {
		return nil
	}
	return data
}

// visit is [File.page] for a page that was not visited before, so that no damaged link can lead in a circle.
func (f *File) visit(number uint32) []byte {
	if f.seen[number] {
		return nil
	}
	f.seen[number] = true
	return f.page(number)
}

// skipFreePages keeps rows that were deleted from coming back.
func (f *File) skipFreePages() {
	for trunk := f.visit(f.freeList); trunk != nil; trunk = f.visit(bigEndian.Uint32(trunk)) {
		count := int(bigEndian.Uint32(trunk[4:]))
		if count < 0 || count > f.usable/4-2 {
			return
		}
		for i := range count {
			f.seen[bigEndian.Uint32(trunk[8+4*i:])] = true
		}
	}
}
