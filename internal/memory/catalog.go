package memory

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"slices"
)

// An entry is a file as it was indexed.
type entry struct {
	file
	digest  uint64 // of its passages
	period  period // that its name gives
	warning string
	// Its passages have consecutive ids.
	firstID, passages int
}

// A catalog lists the indexed files, in the order of their ids. Every search
// needs all of it, so it is stored as one value: as rows, it would take ten
// times as long to read.
type catalog []entry

var errDamaged = errors.New("the index is damaged")

func (c catalog) encode() []byte {
	data := []byte{}
	for _, e := range c {
		for _, n := range [...]uint64{
			uint64(e.stamp), e.digest, uint64(e.period.first), uint64(e.period.last),
			uint64(e.firstID), uint64(e.passages), uint64(len(e.path)), uint64(len(e.warning)),
		} {
			data = binary.AppendUvarint(data, n)
		}
		data = append(append(data, e.path...), e.warning...)
	}
	return binary.LittleEndian.AppendUint32(data, crc32.ChecksumIEEE(data))
}

// Scan implements [database/sql.Scanner], which saves a copy of the value.
func (c *catalog) Scan(value any) (err error) {
	data, _ := value.([]byte) // Any other type fails the checksum.
	*c, err = decodeCatalog(data)
	return err
}

// decodeCatalog checks a sum, since SQLite would not notice a changed byte in a value.
func decodeCatalog(data []byte) (catalog, error) {
	size := len(data) - crc32.Size
	if size < 0 || crc32.ChecksumIEEE(data[:size]) != binary.LittleEndian.Uint32(data[size:]) {
		return nil, errDamaged
	}
	return decodeEntries(data[:size])
}

func decodeEntries(data []byte) (catalog, error) {
	const usualEntryBytes = 48
	c, text := make(catalog, 0, len(data)/usualEntryBytes), string(data)
	for at := 0; at < len(data); {
		var n [8]uint64
		for i := range n {
			var size int
			n[i], size = binary.Uvarint(data[at:])
			if size <= 0 {
				return nil, errDamaged
			}
			at += size
		}
		if left := uint64(len(data) - at); n[6] > left || n[7] > left-n[6] {
			return nil, errDamaged
		}
		pathEnd := at + int(n[6])
		end := pathEnd + int(n[7])
		c = append(c, entry{
			file: file{text[at:pathEnd], stamp(n[0])}, digest: n[1], period: period{day(n[2]), day(n[3])},
			firstID: int(n[4]), passages: int(n[5]), warning: text[pathEnd:end],
		})
		at = end
	}
	return c, nil
}

func (c catalog) nextID() int {
	if len(c) == 0 {
		return 1
	}
	return c[len(c)-1].firstID + c[len(c)-1].passages
}

func (c catalog) passages() (total int) {
	for i := range c {
		total += c[i].passages
	}
	return total
}

func (c catalog) hasNotes(p period) bool {
	return slices.ContainsFunc(c, func(e entry) bool { return e.passages > 0 && e.period != period{} && e.period.overlaps(p) })
}

func (c catalog) warnings() (warnings []string) {
	for i := range c {
		if c[i].warning != "" {
			warnings = append(warnings, c[i].path+": "+c[i].warning)
		}
	}
	return warnings
}
