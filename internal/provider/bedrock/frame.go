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
	stringHeader  = 7 // the type of a header's value; this service sends no other
)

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
		valueStart := nameEnd + 3 // after the type and the length
		if len(rest) < valueStart || rest[nameEnd] != stringHeader {
			return nil, nil, errBadFrame
		}
		valueEnd := valueStart + int(binary.BigEndian.Uint16(rest[nameEnd+1:]))
		if len(rest) < valueEnd {
			return nil, nil, errBadFrame
		}
		headers[string(rest[1:nameEnd])], rest = string(rest[valueStart:valueEnd]), rest[valueEnd:]
	}
	return headers, body[size:], nil
}
