package sqlitefile

import "iter"

// The types of page in a B-tree. A table WITHOUT ROWID is stored as an index is.
const (
	indexInterior = 2
	tableInterior = 5
	indexLeaf     = 10
	tableLeaf     = 13

	maxDepth = 40
)

// A Row is a record of a table or an index.
type Row struct {
	// ID is the rowid, unless Keyed.
	ID int64
	// Keyed says that the row is of an index, or of a table WITHOUT ROWID.
	Keyed bool
	// Values are nil, int64, float64, string or []byte. A column that is the rowid holds nil.
	Values []any
}

// Roots returns the root page of each table and index that the schema still names. Call it once, and first.
func (f *File) Roots() map[string]uint32 {
	roots := map[string]uint32{}
	for row := range f.Tree(1) {
		if len(row.Values) == 5 {
			name, _ := row.Values[1].(string)
			root, _ := row.Values[3].(int64)
			roots[name] = uint32(root)
		}
	}
	return roots
}

// Tree yields the rows below a root page. For each row or page that cannot be read, it yields an empty row and false.
func (f *File) Tree(root uint32) iter.Seq2[Row, bool] {
	return func(yield func(Row, bool) bool) { f.walk(root, 0, yield) }
}

// Orphans yields the rows on the pages that no call of [File.Tree] has reached. Nothing but their values says whose they are.
func (f *File) Orphans() iter.Seq[Row] {
	return func(yield func(Row) bool) {
		f.skipFreePages()
		readable := func(row Row, ok bool) bool { return !ok || yield(row) }
		for number := uint32(2); number <= f.pages && number != 0; number++ {
			if f.seen[number] {
				continue
			}
			// Other pages are left unvisited, as they may hold the rest of a long row.
			if page := f.page(number); page != nil && (page[0] == tableLeaf || page[0] == indexLeaf) && !f.walk(number, 0, readable) {
				return
			}
		}
	}
}

// walk reports whether yield wants more.
func (f *File) walk(number uint32, depth int, yield func(Row, bool) bool) bool {
	page := f.visit(number)
	if page == nil || depth > maxDepth {
		return yield(Row{}, false)
	}
	page = page[:f.usable]
	header := page
	if number == 1 {
		header = page[headerSize:]
	}
	kind, cells, pointers := header[0], int(bigEndian.Uint16(header[3:])), header[8:]
	interior := kind == indexInterior || kind == tableInterior
	if interior {
		pointers = header[12:]
	}
	if !interior && kind != indexLeaf && kind != tableLeaf || 2*cells > len(pointers) {
		return yield(Row{}, false)
	}
	for i := range cells {
		if !f.walkCell(page, int(bigEndian.Uint16(pointers[2*i:])), kind, depth, yield) {
			return false
		}
	}
	return !interior || f.walk(bigEndian.Uint32(header[8:]), depth+1, yield)
}

// walkCell yields what the cell at an offset leads to, and then its own row if it has one.
func (f *File) walkCell(page []byte, at int, kind byte, depth int, yield func(Row, bool) bool) bool {
	if at == 0 || at+4 > len(page) {
		return yield(Row{}, false)
	}
	cell := page[at:]
	if kind == indexInterior || kind == tableInterior {
		if !f.walk(bigEndian.Uint32(cell), depth+1, yield) {
			return false
		}
		cell = cell[4:]
	}
	return kind == tableInterior || yield(f.row(cell, kind != tableLeaf))
}

func (f *File) row(cell []byte, keyed bool) (Row, bool) {
	row, r := Row{Keyed: keyed}, reader{data: cell}
	size := r.varint()
	if !keyed {
		row.ID = r.varint()
	}
	if size < 0 || size > int64(f.pages)*int64(f.usable) {
		return Row{}, false
	}
	payload := r.take(f.localSize(size, keyed))
	if int64(len(payload)) < size && !r.failed {
		payload = f.withOverflow(payload, uint32(r.integer(4)), size)
	}
	if r.failed || int64(len(payload)) != size {
		return Row{}, false
	}
	row.Values = decodeRecord(payload)
	return row, row.Values != nil
}

// localSize is how much of a payload its cell holds. The rest is in a chain of overflow pages.
func (f *File) localSize(size int64, keyed bool) int64 {
	usable := int64(f.usable)
	most, least := usable-35, (usable-12)*32/255-23
	if keyed {
		most = (usable-12)*64/255 - 23
	}
	if size <= most {
		return size
	}
	if filling := least + (size-least)%(usable-4); filling <= most {
		return filling
	}
	return least
}

// withOverflow returns nil if the chain breaks, or goes on past the payload's end, as one whose last page was overwritten does.
func (f *File) withOverflow(start []byte, next uint32, size int64) []byte {
	payload := append([]byte{}, start...)
	for int64(len(payload)) < size {
		page := f.visit(next)
		if page == nil {
			return nil
		}
		next = bigEndian.Uint32(page)
		payload = append(payload, page[4:min(int64(f.usable), 4+size-int64(len(payload)))]...)
	}
	if next != 0 {
		return nil
	}
	return payload
}
