package sqlitefile

import "math"

// decodeRecord returns nil unless the values fill the payload exactly.
func decodeRecord(payload []byte) (values []any) {
	header := reader{data: payload}
	headerSize := header.varint()
	sizeLength := int64(len(payload) - len(header.data))
	types := reader{data: header.take(headerSize - sizeLength)}
	body := reader{data: header.data}
	for len(types.data) > 0 && !types.failed {
		values = append(values, body.value(types.varint()))
	}
	if header.failed || types.failed || body.failed || len(body.data) > 0 {
		return nil
	}
	return values
}

// A reader takes bytes from the front of data. Once it has failed, what it returns means nothing.
type reader struct {
	data   []byte
	failed bool
}

func (r *reader) take(n int64) []byte {
	if n < 0 || n > int64(len(r.data)) {
		r.failed = true
		return nil
	}
	taken := r.data[:n]
	r.data = r.data[n:]
	return taken
}

// varint reads SQLite's kind: big-endian, with seven bits in each of up to eight bytes and eight in a ninth.
func (r *reader) varint() (n int64) {
	for i := range 9 {
		b := r.take(1)
		switch {
		case b == nil:
			return 0
		case i == 8:
			return n<<8 | int64(b[0])
		}
		n = n<<7 | int64(b[0]&0x7f)
		if b[0] < 0x80 {
			break
		}
	}
	return n
}

// integer reads a signed, big-endian one.
func (r *reader) integer(size int64) (n int64) {
	for _, b := range r.take(size) {
		n = n<<8 | int64(b)
	}
	unused := 64 - 8*size
	return n << unused >> unused
}

func (r *reader) value(serialType int64) any {
	switch {
	case serialType == 0:
		return nil
	case serialType >= 1 && serialType <= 6:
		return r.integer([]int64{1, 2, 3, 4, 6, 8}[serialType-1])
	case serialType == 7:
		return math.Float64frombits(uint64(r.integer(8)))
	case serialType == 8 || serialType == 9:
		return serialType - 8
	case serialType >= 12 && serialType%2 == 0:
		return r.take((serialType - 12) / 2)
	case serialType >= 13:
		return string(r.take((serialType - 13) / 2))
	}
	r.failed = true
	return nil
}
