package picture

import (
	"bytes"
	"encoding/binary"
)

const exifPrefix = "Exif\x00\x00"

// tags is what matters of a picture's EXIF data.
type tags struct {
	orientation orientation
	morePages   bool // another directory follows: a page in a TIFF file, and a thumbnail elsewhere
}

// parseEXIF reads the first directory of a TIFF structure. What is malformed counts as absent.
func parseEXIF(data []byte) tags {
	const headerSize, entrySize, orientationTag = 8, 12, 0x0112
	found := tags{orientation: upright}
	data = bytes.TrimPrefix(data, []byte(exifPrefix))
	if len(data) < headerSize {
		return found
	}
	var order binary.ByteOrder = binary.BigEndian
	if data[0] == 'I' {
		order = binary.LittleEndian
	}
	directory := skip(data, uint64(order.Uint32(data[4:])))
	if len(directory) < 2 {
		return found
	}
	entries := directory[2:]
	for range order.Uint16(directory) {
		if len(entries) < entrySize {
			return found
		}
		value := orientation(order.Uint16(entries[8:]))
		if order.Uint16(entries) == orientationTag && upright <= value && value <= turnLeft {
			found.orientation = value
		}
		entries = entries[entrySize:]
	}
	found.morePages = len(entries) >= 4 && order.Uint32(entries) != 0
	return found
}

func jpegEXIF(file []byte) []byte {
	const app1, startOfScan = 0xe1, 0xda
	rest := skip(file, 2)
	for len(rest) >= 4 && rest[0] == 0xff && rest[1] != startOfScan {
		if rest[1] == 0xff { // padding
			rest = rest[1:]
			continue
		}
		if rest[1] == app1 && bytes.HasPrefix(rest[4:], []byte(exifPrefix)) {
			return rest[4:]
		}
		rest = skip(rest, 2+uint64(binary.BigEndian.Uint16(rest[2:])))
	}
	return nil
}

func pngEXIF(file []byte) []byte {
	for rest := skip(file, 8); len(rest) >= 8; rest = skip(rest, 12+uint64(binary.BigEndian.Uint32(rest))) {
		if string(rest[4:8]) == "eXIf" {
			return rest[8:]
		}
	}
	return nil
}

func webpEXIF(file []byte) []byte {
	for rest := skip(file, 12); len(rest) >= 8; {
		if string(rest[:4]) == "EXIF" {
			return rest[8:]
		}
		size := uint64(binary.LittleEndian.Uint32(rest[4:]))
		rest = skip(rest, 8+size+size%2)
	}
	return nil
}

// skip returns what follows the first n bytes, which may be nothing.
func skip(data []byte, n uint64) []byte { return data[min(n, uint64(len(data))):] }
