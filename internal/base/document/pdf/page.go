package pdf

import (
	"cmp"
	"math"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/tetratelabs/wazero/api"

	"github.com/chela-agent/chela/internal/base/whitespace"
)

// A page is a loaded page, with the handle of its document's form.
type page struct {
	*engine
	handle, form uint64
}

func (p page) size() (width, height float64) {
	return max(finite(p.callFloat("FPDF_GetPageWidthF", p.handle)), 1), max(finite(p.callFloat("FPDF_GetPageHeightF", p.handle)), 1)
}

// pageText is a page's words in the order in which they are drawn.
type pageText struct {
	words []word
	// letters counts all characters but spaces, and unknown those of them that have no meaning in Unicode.
	letters, unknown int
}

func (t pageText) isGarbled() bool { return t.unknown*3 > t.letters }

// lineEndHyphen is what PDFium gives for a hyphen that ends a line, in place of both.
const lineEndHyphen = 2

var ligatures = map[rune]string{'ﬀ': "ff", 'ﬁ': "fi", 'ﬂ': "fl", 'ﬃ': "ffi", 'ﬄ': "ffl"}

func (p page) text() (t pageText) {
	handle := p.call("FPDFText_LoadPage", p.handle)
	defer p.call("FPDFText_ClosePage", handle)
	var units []uint16
	first := 0
	endWord := func(end int) {
		if len(units) > 0 {
			t.words = append(t.words, p.word(handle, first, end-1, units))
		}
		units, first = units[:0], end
	}
	count := p.callInt("FPDFText_CountChars", handle)
	for i := range count {
		r := rune(p.call("FPDFText_GetUnicode", handle, uint64(i)))
		switch {
		case unicode.IsSpace(r):
			endWord(i)
			first = i + 1
			continue
		case r == lineEndHyphen && p.call("FPDFText_IsHyphen", handle, uint64(i)) == 1:
			units = append(units, '-')
			endWord(i + 1)
		case unicode.IsControl(r), unicode.Is(unicode.Co, r), r == unicode.ReplacementChar, r == 0xfffe:
			t.unknown++
			units = append(units, '•') // Where a page is not garbled, this is nearly always a symbol font's bullet.
		case utf16.IsSurrogate(r):
			units = append(units, uint16(r))
		case ligatures[r] != "":
			units = append(units, utf16.Encode([]rune(ligatures[r]))...)
		default:
			units = utf16.AppendRune(units, r)
		}
		t.letters++
	}
	endWord(count)
	return t
}

func (p page) countLetters() int {
	handle := p.call("FPDFText_LoadPage", p.handle)
	defer p.call("FPDFText_ClosePage", handle)
	return p.callInt("FPDFText_CountChars", handle)
}

// word measures the characters from first to last. It asks only about those two, as each call takes time.
func (p page) word(textPage uint64, first, last int, units []uint16) word {
	w := word{text: string(utf16.Decode(units))}
	angle := finite(p.callFloat("FPDFText_GetCharAngle", textPage, uint64(first)))
	w.turns = int(math.Round(angle/(math.Pi/2))) & 3
	p.call("FPDFText_GetCharOrigin", textPage, uint64(first), p.scratch, p.scratch+8)
	_, w.baseline = w.upright(p.double(0), p.double(1))
	p.call("FPDFText_GetLooseCharBox", textPage, uint64(first), p.scratch)
	start := w.uprightBox(p.float(0), p.float(1), p.float(2), p.float(3))
	p.call("FPDFText_GetLooseCharBox", textPage, uint64(last), p.scratch)
	end := w.uprightBox(p.float(0), p.float(1), p.float(2), p.float(3))

	w.left, w.right = min(start.left, end.left), max(start.right, end.right)
	letterWidth := (w.right - w.left) / float64(len(units))
	w.size = max(min(start.bottom-start.top, 5*letterWidth), letterWidth, 1) // Some fonts misstate their height.
	w.isVertical = end.top >= start.bottom && end.left < start.right && start.left < end.right && last > first
	return w
}

// annotate adds the values of a form's fields to the text, each at its place, and returns the comments on the page.
func (p page) annotate(text *pageText) string {
	const link, popup, widget = 2, 16, 20
	var comments strings.Builder
	for i := range p.callInt("FPDFPage_GetAnnotCount", p.handle) {
		annotation := p.call("FPDFPage_GetAnnot", p.handle, uint64(i))
		switch p.call("FPDFAnnot_GetSubtype", annotation) {
		case link, popup:
		case widget:
			if value := p.fieldValue(annotation); value != "" {
				text.words = append(text.words, p.fieldWord(annotation, value, mainDirection(text.words)))
			}
		default:
			if comment := whitespace.Collapse(p.entry(annotation, "Contents")); comment != "" {
				comments.WriteString("[comment: " + comment + "]\n")
			}
		}
		p.call("FPDFPage_CloseAnnot", annotation)
	}
	return comments.String()
}

// entry returns a string or a name from an annotation's dictionary.
func (p page) entry(annotation uint64, key string) string {
	address := p.put([]byte(key))
	defer p.call("free", address)
	return p.callString("FPDFAnnot_GetStringValue", annotation, address)
}

func (p page) fieldValue(annotation uint64) string {
	const checkBox, radioButton = 2, 3
	if p.form == 0 {
		return ""
	}
	kind := p.call("FPDFAnnot_GetFormFieldType", p.form, annotation)
	if kind != checkBox && kind != radioButton {
		return whitespace.Collapse(p.callString("FPDFAnnot_GetFormFieldValue", p.form, annotation))
	}
	if state := cmp.Or(p.entry(annotation, "AS"), p.entry(annotation, "V")); state != "" && state != "Off" {
		return "☒"
	}
	return "☐"
}

func (p page) fieldWord(annotation uint64, value string, turns int) word {
	const usualSize = 11
	w := word{text: value, turns: turns}
	p.call("FPDFAnnot_GetRect", annotation, p.scratch)
	place := w.uprightBox(p.float(0), p.float(1), p.float(2), p.float(3))
	w.left, w.right, w.size = place.left, place.right, usualSize
	w.baseline = min((place.top+place.bottom)/2, place.top+usualSize) + usualSize/3
	return w
}

// artwork sums up what a page has besides text.
type artwork struct {
	imageShare float64 // of the page's area; images that overlap count twice
	paths      int
}

func (a artwork) hasFigures() bool { return a.imageShare > 0.05 || a.paths >= 30 }

// outweighs reports whether a page with that many letters is mostly a picture: a scan, perhaps with a stamp or a
// heading, or text that was turned into outlines.
func (a artwork) outweighs(letters int) bool {
	return letters < 300 && a.imageShare > 0.5 || letters < 20 && (a.imageShare > 0.02 || a.paths >= 10)
}

// survey sums up the page's artwork, and readies its text to be read.
func (p page) survey() artwork {
	width, height := p.size()
	s := surveyor{page: p, area: width * height, objectsLeft: 20_000}
	for i := range min(p.callInt("FPDFPage_CountObjects", p.handle), s.objectsLeft) {
		s.add(p.call("FPDFPage_GetObject", p.handle, uint64(i)), 1)
	}
	return s.found
}

// A surveyor goes through a page's objects, or as many of them as it takes to judge it.
type surveyor struct {
	page
	area        float64
	objectsLeft int
	found       artwork
}

// add notes an object, whose area the forms round it multiply by scale.
func (s *surveyor) add(object uint64, scale float64) {
	const text, path, image, form = 1, 2, 3, 5
	s.objectsLeft--
	switch s.call("FPDFPageObj_GetType", object) {
	case text:
		s.widenIfEmpty(object)
	case path:
		s.found.paths++
	case image:
		s.found.imageShare += scale * s.scaleOf(object) / s.area // An image is a unit square.
	case form:
		scale *= s.scaleOf(object)
		count := s.callInt("FPDFFormObj_CountObjects", object)
		for i := 0; i < count && s.objectsLeft > 0; i++ {
			s.add(s.call("FPDFFormObj_GetObject", object, uint64(i)), scale)
		}
	}
}

// widenIfEmpty keeps PDFium from skipping a letter that has no outline, as a Chinese or Japanese one has not if its font
// is not embedded. Stroking it gives it a width. The page is loaded afresh for drawing, so the change never shows.
func (s *surveyor) widenIfEmpty(object uint64) {
	const stroke = 1
	s.call("FPDFPageObj_GetBounds", object, s.scratch, s.scratch+4, s.scratch+8, s.scratch+12)
	if s.float(2)-s.float(0) >= 0.01 {
		return
	}
	one := api.EncodeF64(1)
	s.call("FPDFTextObj_SetTextRenderMode", object, stroke)
	s.call("FPDFPageObj_SetStrokeWidth", object, api.EncodeF32(1))
	s.call("FPDFPageObj_Transform", object, one, 0, 0, one, 0, 0) // This has the bounds computed again.
}

// scaleOf returns the factor by which an object's matrix multiplies areas.
func (s *surveyor) scaleOf(object uint64) float64 {
	s.call("FPDFPageObj_GetMatrix", object, s.scratch)
	return math.Abs(s.float(0)*s.float(3) - s.float(1)*s.float(2))
}
