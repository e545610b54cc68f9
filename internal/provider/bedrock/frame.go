package bedrock

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
)

// A frame of AWS's event stream is a prelude (its own length, that of its headers,
// and a checksum of those two), the headers, the payload, and a checksum of it all.
const (
	preludeBytes  = 12
	checksumBytes = 4
)

// valueBytes has the size of a header's value, by its type: true, false, four integers, bytes, a string, a time and a UUID.
var valueBytes = [...]int{0, 0, 1, 2, 4, 8, prefixed, prefixed, 8, 16}

// prefixed stands for a size that is given in the two bytes before the value.
const prefixed = -1

var errBadFrame = errors.New("the frame is damaged")

// Split finds the next frame. It yields none from what is no event stream, so that a web page is reported as what it is.
func (*decoder) Split(data []byte, _ bool) (int, []byte, error) {
	if len(data) < preludeBytes {
		return 0, nil, nil
	}
	if !checksumHolds(data[:preludeBytes]) {
		return len(data), nil, nil
	}
	length := max(int64(binary.BigEndian.Uint32(data)), preludeBytes)
	if int64(len(data)) < length {
		return 0, nil, nil
	}
	return int(length), data[:length], nil
}

func checksumHolds(data []byte) bool {
	end := len(data) - checksumBytes
	return crc32.ChecksumIEEE(data[:end]) == binary.BigEndian.Uint32(data[end:])
}

// parseFrame returns a frame's headers and its payload.
func parseFrame(frame []byte) (map[string]string, []byte, error) {
	if len(frame) < preludeBytes+checksumBytes || !checksumHolds(frame) {
		return nil, nil, errBadFrame
	}
	body, size := frame[preludeBytes:len(frame)-checksumBytes], binary.BigEndian.Uint32(frame[4:])
	if int64(size) > int64(len(body)) {
		return nil, nil, errBadFrame
	}
	headers := map[string]string{}
	for rest := body[:size]; len(rest) > 0; {
		nameEnd := 1 + int(rest[0])
		value, after, whole := cutValue(rest[min(nameEnd, len(rest)):])
		if !whole {
			return nil, nil, errBadFrame
		}
		headers[string(rest[1:nameEnd])], rest = string(value), after
	}
	return headers, body[size:], nil
}

// cutValue splits a header's value, which starts with its type, from what follows it.
func cutValue(data []byte) (value, rest []byte, whole bool) {
	if len(data) == 0 || int(data[0]) >= len(valueBytes) {
		return nil, nil, false
	}
	size, data := valueBytes[data[0]], data[1:]
	if size == prefixed && len(data) >= 2 {
		size, data = int(binary.BigEndian.Uint16(data)), data[2:]
	}
	if size == prefixed || size > len(data) {
		return nil, nil, false
	}
	return data[:size], data[size:], true
}
