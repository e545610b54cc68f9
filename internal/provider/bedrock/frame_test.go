package bedrock

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"testing"
	"testing/iotest"

	"github.com/chela-agent/chela/internal/provider/wire"
)

// deltaHeaders start with an integer, which means nothing here.
const deltaHeaders = "\x01n\x04\x00\x00\x00\x2a" + "\x0b:event-type\x07\x00\x11contentBlockDelta"

// sealed returns a frame with true checksums, whatever it says of the length of its headers.
func sealed(headerBytes uint32, body string) []byte {
	frame := binary.BigEndian.AppendUint32(nil, uint32(preludeBytes+len(body)+checksumBytes))
	frame = binary.BigEndian.AppendUint32(frame, headerBytes)
	frame = append(binary.BigEndian.AppendUint32(frame, crc32.ChecksumIEEE(frame)), body...)
	return binary.BigEndian.AppendUint32(frame, crc32.ChecksumIEEE(frame))
}

// read decodes a stream that arrives a byte at a time, and returns its text.
func read(stream []byte) (string, error) {
	d := &decoder{answer: wire.NewAnswer(nil), byIndex: map[int]*openBlock{}}
	frames := bufio.NewScanner(iotest.OneByteReader(bytes.NewReader(stream)))
	frames.Split(d.Split)
	for frames.Scan() {
		if _, err := d.Decode(frames.Bytes()); err != nil {
			return "", err
		}
	}
	d.finish()
	return d.answer.Partial().Message.Text, nil
}

func TestFramesAreJoinedAndChecked(t *testing.T) {
	frame := sealed(uint32(len(deltaHeaders)), deltaHeaders+`{"delta":{"text":"Ha"}}`)
	if text, err := read(bytes.Repeat(frame, 2)); text != "HaHa" || err != nil {
		t.Errorf("got %q, %v", text, err)
	}
	if _, err := read(bytes.Replace(frame, []byte("Ha"), []byte("Ho"), 1)); !errors.Is(err, errBadFrame) {
		t.Errorf("a changed payload gave %v", err)
	}
}

func FuzzFrame(f *testing.F) {
	f.Add(uint32(len(deltaHeaders)), deltaHeaders+`{"delta":{"reasoningContent":{"text":"Hm"}}}`)
	f.Add(uint32(3), deltaHeaders)
	f.Add(uint32(1<<31), "")
	f.Fuzz(func(t *testing.T, headerBytes uint32, body string) {
		frame := sealed(headerBytes, body)
		if _, payload, err := parseFrame(frame); err == nil && string(payload) != body[headerBytes:] {
			t.Errorf("the payload is %q", payload)
		}
		_, _ = read(append(frame, body...)) // It must not panic.
	})
}
