// Package pdf reads a PDF's pages as text, and draws those that have none. The parser is PDFium, Chrome's, which
// runs as WebAssembly inside this program. It keeps its memory until the process ends, so it is meant for a worker.
package pdf

import (
	"errors"
	"fmt"
	"image"
	"math"

	"github.com/chela-agent/chela/internal/base/document/content"
	"github.com/chela-agent/chela/internal/base/worker"
)

// Options say how a PDF is opened.
type Options struct {
	Password string
	// CacheDir, if not empty, keeps PDFium's machine code, which takes seconds to make.
	CacheDir string
	// FirstLook says that reading starts at the beginning, so that a quick answer is worth more than a long one.
	FirstLook bool
	// DrawFigures has a page drawn if it has figures. Otherwise only a page without usable text is.
	DrawFigures bool
}

// Until the cache is filled, a first look is interpreted if that saves time: for a few pages, or for the start of a PDF that
// needs paging in any case. Between the two, an excerpt that stopped early would cost the model a call more.
const (
	fewPages       = 3
	manyPages      = 30
	firstLookBytes = 1000
)

// A reader is an open PDF.
type reader struct {
	*engine
	data    []byte
	options Options

	document, form uint64 // PDFium's handles; form is zero if the PDF has no fields
	count          int
	interpreted    bool
	bytesGiven     int
}

// Open opens a PDF.
func Open(data []byte, options Options) (content.Document, error) {
	r := &reader{data: data, options: options}
	err := r.load(options.FirstLook && !codeCache(options.CacheDir).isFilled())
	if err == nil && r.interpreted && fewPages < r.count && r.count <= manyPages {
		err = r.load(false)
	}
	return content.Document{Kind: "PDF", Unit: "page", Count: r.count, Part: r.part}, err
}

// load opens the document in a new engine.
func (r *reader) load(interpreted bool) (err error) {
	if r.engine != nil {
		r.close()
	}
	r.engine, r.interpreted, r.form = nil, interpreted, 0
	if interpreted {
		worker.Untimed(func() { r.engine, err = startInterpreted() })
	} else {
		worker.Untimed(func() { r.engine, err = startCompiled(codeCache(r.options.CacheDir)) })
	}
	if err != nil {
		return err
	}
	r.document = r.call("FPDF_LoadMemDocument", r.put(r.data), uint64(len(r.data)), r.put([]byte(r.options.Password)))
	if r.document == 0 {
		return r.whyNotOpened()
	}
	r.count = r.callInt("FPDF_GetPageCount", r.document)
	if r.call("FPDF_GetFormType", r.document) != 0 {
		info := make([]byte, 256) // an FPDF_FORMFILLINFO of version 1, with no callbacks
		info[0] = 1
		r.form = r.call("FPDFDOC_InitFormFillEnvironment", r.document, r.put(info))
	}
	if r.err == nil && r.count <= 0 {
		return errors.New("the PDF is damaged: it has no pages")
	}
	return r.err
}

func (r *reader) whyNotOpened() error {
	const wrongPassword, unknownSecurity = 4, 5
	code := r.call("FPDF_GetLastError")
	switch {
	case r.err != nil:
		return r.err
	case code == wrongPassword && r.options.Password == "":
		return errors.New(`the PDF is encrypted; call again with a parameter "password", and ask the user for it if they have not given it`)
	case code == wrongPassword:
		return errors.New("the PDF is encrypted, and that is not its password")
	case code == unknownSecurity:
		return errors.New("the PDF is encrypted with a certificate or with DRM; ask for a copy without")
	}
	return errors.New("the PDF is damaged or cut short; ask for another copy")
}

// withPage runs use on a page, which is counted from 1.
func (r *reader) withPage(number int, use func(page)) error {
	handle := r.call("FPDF_LoadPage", r.document, uint64(number-1))
	if handle == 0 && r.err == nil {
		return errors.New("the PDF is damaged")
	}
	use(page{r.engine, handle, r.form})
	r.call("FPDF_ClosePage", handle)
	return r.err
}

func (r *reader) part(number int) (content.Part, error) {
	var (
		text  pageText
		art   artwork
		notes string
	)
	err := r.withPage(number, func(p page) {
		art = p.survey()
		text = p.text()
		notes = p.annotate(&text)
	})
	if err != nil {
		return content.Part{}, err
	}
	heading, body := fmt.Sprintf("--- page %d ---\n", number), layOut(text.words)
	draw := func() (image.Image, error) { return r.draw(number) }
	part := content.Part{HasFigures: art.hasFigures()}
	switch {
	case text.isGarbled():
		body, part.Draw = "[its fonts do not say which letters they show, so it can only be read as a picture]\n", draw
	case art.outweighs(text.letters) && r.isCover(number):
		body, part.HasFigures = body+"[a picture]\n", true
	case art.outweighs(text.letters):
		body, part.Draw = body+"[a scan or a picture]\n", draw
	case part.HasFigures && r.options.DrawFigures:
		part.Draw = draw
	case body == "":
		body = "[no text]\n"
	}
	part.Text = heading + body + notes
	r.bytesGiven += len(part.Text)
	part.Pause = r.isInAHurry() && part.Draw == nil && (number == fewPages || r.bytesGiven > firstLookBytes)
	return part, nil
}

// isCover reports whether a page that is a picture has text soon after it, so that a quick first look need not draw it.
func (r *reader) isCover(number int) bool {
	const enoughLetters = 100
	if !r.isInAHurry() || r.options.DrawFigures {
		return false
	}
	letters := 0
	for next := number + 1; next <= fewPages+1 && letters < enoughLetters; next++ {
		_ = r.withPage(next, func(p page) { letters += p.countLetters() }) // A page that is damaged has none.
	}
	return letters >= enoughLetters
}

func (r *reader) isInAHurry() bool { return r.interpreted && r.count > manyPages }

func (r *reader) draw(number int) (drawn image.Image, err error) {
	if r.interpreted {
		if err := r.load(false); err != nil {
			return nil, err
		}
	}
	err = r.withPage(number, func(p page) { drawn = p.draw() })
	return drawn, err
}

// draw renders the page with about twice the pixels that a model gets, as scaling down keeps thin strokes better.
func (p page) draw() image.Image {
	const (
		pixels, maxSide      = 2_400_000, 8000
		annotations, asRGBA  = 0x01, 0x10
		white, bytesPerPixel = 0xffffffff, 4
	)
	pageWidth, pageHeight := p.size()
	scale := min(math.Sqrt(pixels/(pageWidth*pageHeight)), maxSide/max(pageWidth, pageHeight))
	width, height := uint64(max(pageWidth*scale, 1)), uint64(max(pageHeight*scale, 1))
	bitmap := p.call("FPDFBitmap_Create", width, height, 1)
	defer p.call("FPDFBitmap_Destroy", bitmap)
	if bitmap == 0 {
		p.err = errTrapped
	}
	p.call("FPDFBitmap_FillRect", bitmap, 0, 0, width, height, white)
	p.call("FPDF_RenderPageBitmap", bitmap, p.handle, 0, 0, width, height, 0, annotations|asRGBA)
	drawn := image.NewNRGBA(image.Rect(0, 0, int(width), int(height)))
	copy(drawn.Pix, p.bytes(p.call("FPDFBitmap_GetBuffer", bitmap), width*height*bytesPerPixel))
	return drawn
}
