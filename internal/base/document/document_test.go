package document_test

import (
	"archive/zip"
	"bytes"
	"compress/zlib"
	"fmt"
	"image/color"
	"image/jpeg"
	"io"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/chela-agent/chela/internal/base/document"
	"github.com/chela-agent/chela/internal/base/document/documenttest"
	"github.com/chela-agent/chela/internal/testutil/golden"
)

type pdfFile = documenttest.PDF

var text = documenttest.Text

func read(t *testing.T, data []byte, request document.Request) (document.Excerpt, error) {
	request.MaxTokens, request.MaxBytes = 10_000, 50_000
	return document.Read(t.Context(), io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))), request)
}

func show(excerpt document.Excerpt, err error) string {
	if err != nil {
		return "error: " + err.Error()
	}
	return excerpt.Text + "\n" + excerpt.Note
}

// statement is drawn column by column, and has a heading that is over none of its figures.
var statement = text(72, 60, "Statement of account") +
	text(72, 100, "Date") + text(72, 114, "2027-01-04") + text(72, 128, "2027-01-05") + text(72, 156, "2027-01-09") +
	text(150, 100, "Item") + text(150, 114, "Rent") + text(150, 128, "Salary | bonus for") + text(150, 142, "December") +
	text(150, 156, "Tea") + text(300, 100, "Out") + text(300, 114, "900.00") + text(300, 156, "4.50") +
	text(360, 100, "In") + text(380, 128, "2,100.00") + text(72, 220, "Thank you . . . . . . . . . . . . . . 7")

func twoColumns() (page string) {
	for _, x := range []int{72, 320} {
		for line := range 9 {
			page += text(x, 100+12*line, fmt.Sprintf("Line %d of the column that begins at %d", line+1, x))
		}
	}
	return page
}

func numbered(count int) (pages []string) {
	for i := range count {
		pages = append(pages, text(72, 72, fmt.Sprintf("Page %d. %s", i+1, strings.Repeat("Some text. ", 10))))
	}
	return pages
}

// TestPDF is one test, as its cases share machine code that takes seconds to make.
func TestPDF(t *testing.T) {
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("making machine code is too slow under the race detector")
	}
	cache := t.TempDir()
	stale := filepath.Join(cache, "pdfium-1")
	if err := os.Mkdir(stale, 0o700); err != nil {
		t.Fatal(err)
	}
	book := pdfFile{Pages: append([]string{documenttest.Scan}, numbered(299)...)}.Bytes()
	chart := "q .4 0 0 .4 0 0 cm " + documenttest.Scan + "Q"
	figure := pdfFile{Pages: []string{text(72, 72, "Sales rose, as the chart shows.") + chart}}.Bytes()
	locked := pdfFile{Pages: numbered(1), Password: "sesame"}.Bytes()
	sideways := pdfFile{Pages: []string{"0 .7 -.7 0 600 0 cm " + statement}, PageKeys: "/Rotate 90"}.Bytes()
	var plain document.Request
	var got strings.Builder
	for _, c := range []struct {
		name    string
		data    []byte
		request document.Request
	}{
		{"a first look, with nothing compiled", book, plain},
		{"going on", book, document.Request{Offset: 299}},
		{"the start again", book, document.Request{Limit: 2}},
		{"past the end", book, document.Request{Offset: 301}},
		{"a table", pdfFile{Pages: []string{statement}}.Bytes(), plain},
		{"a table on its side", sideways, plain},
		{"two columns", pdfFile{Pages: []string{twoColumns()}}.Bytes(), plain},
		{"overprinted, and blank", pdfFile{Pages: []string{text(72, 72, "Bold type") + text(72, 72, "Bold"), ""}}.Bytes(), plain},
		{"a font that is not embedded", pdfFile{Pages: []string{"BT /F2 10 Tf 72 700 Td <4f60> Tj 10 0 Td <597d> Tj ET"}}.Bytes(), plain},
		{"a form", pdfFile{Pages: []string{text(72, 100, "Name") + text(72, 120, "Member") + text(72, 140, "Guest")}, Annotations: []string{
			"<</Subtype/Widget/FT/Tx/T(name)/V(Ann Lee)/Rect[150 688 300 704]>>",
			"<</Subtype/Widget/FT/Btn/T(a)/V/Yes/AS/Yes/AP<</N<</Yes 3 0 R>>>>/Rect[150 670 160 682]>>",
			"<</Subtype/Widget/FT/Btn/T(b)/V/Off/AS/Off/AP<</N<</Yes 3 0 R>>>>/Rect[150 650 160 662]>>",
			"<</Subtype/Text/Contents(Please sign.)/Rect[0 0 9 9]>>",
		}}.Bytes(), plain},
		{"a figure", figure, plain},
		{"a figure alone", figure, document.Request{Limit: 1}},
		{"no password", locked, plain},
		{"a wrong password", locked, document.Request{Password: "open"}},
		{"the password", locked, document.Request{Password: "sesame"}},
		{"cut short", book[:200], plain},
		{"a wrong table of objects", bytes.Replace(figure, []byte("startxref\n"), []byte("startxref\n9"), 1), plain},
	} {
		c.request.CacheDir = cache
		excerpt, err := read(t, c.data, c.request)
		fmt.Fprintf(&got, "== %s (%d images)\n%s\n\n", c.name, len(excerpt.Images), show(excerpt, err))
	}
	golden.Check(t, "pdf.txt", got.String())
	if _, err := os.Stat(stale); err == nil {
		t.Error("another version's code was kept")
	}
	t.Run("a scan is drawn upright", func(t *testing.T) { checkScan(t, cache) })
	t.Run("a stream that expands is an error", func(t *testing.T) { checkBomb(t, cache) })
	t.Run("a damaged cache only costs time", func(t *testing.T) {
		files, _ := filepath.Glob(filepath.Join(cache, "*", "*", "*"))
		if len(files) != 1 || os.Truncate(files[0], 1000) != nil {
			t.Fatalf("the cache holds %q", files)
		}
		checkScan(t, cache)
	})
}

func checkScan(t *testing.T, cache string) {
	excerpt, err := read(t, pdfFile{Pages: []string{documenttest.Scan}, PageKeys: "/Rotate 90"}.Bytes(), document.Request{CacheDir: cache})
	if err != nil || len(excerpt.Images) != 1 {
		t.Fatal(show(excerpt, err))
	}
	page, err := jpeg.Decode(bytes.NewReader(excerpt.Images[0].Data))
	if err != nil {
		t.Fatal(err)
	}
	gray := func(x, y int) uint8 { return color.GrayModel.Convert(page.At(x, y)).(color.Gray).Y }
	if size := page.Bounds().Size(); size.X < 1200 || size.Y > size.X || gray(size.X-9, 9) > 30 || gray(9, 9) < 220 {
		t.Errorf("the page has %v pixels, or its top right corner alone is not black", size)
	}
}

func checkBomb(t *testing.T, cache string) {
	var once, twice bytes.Buffer
	inner, _ := zlib.NewWriterLevel(&once, zlib.BestSpeed)
	for range 500 {
		_, _ = inner.Write(make([]byte, 1<<20))
	}
	_ = inner.Close()
	outer := zlib.NewWriter(&twice)
	_, _ = once.WriteTo(outer)
	_ = outer.Close()
	bomb := pdfFile{Pages: []string{twice.String()}, StreamKeys: "/Filter[/FlateDecode/FlateDecode]"}.Bytes()
	if got := show(read(t, bomb, document.Request{CacheDir: cache})); !strings.HasPrefix(got, "error") || !strings.Contains(got, "memory") {
		t.Error(got)
	}
}

func TestWhatCannotBeReadIsNamed(t *testing.T) {
	compound := func(stream string) []byte {
		return []byte("\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + strings.Join(strings.Split(stream, ""), "\x00") + "\x00\x00\x00")
	}
	var bomb bytes.Buffer
	writer := zip.NewWriter(&bomb)
	_, _ = writer.CreateRaw(&zip.FileHeader{Name: "_rels/.rels", Method: zip.Deflate, UncompressedSize64: 1 << 40})
	_ = writer.Close()
	word := documenttest.Word("Hello")
	for want, data := range map[string][]byte{
		"(.doc), which cannot be read here; convert it with `soffice --headless --convert-to docx": compound("WordDocument"),
		"Excel 97-2003":      compound("Workbook"),
		"PowerPoint 97-2003": compound("PowerPoint Document"),
		"is encrypted":       compound("EncryptedPackage"),
		"is a zip archive":   documenttest.Zip(map[string]string{"a.txt": "a"}),
		"or cut short":       word[:len(word)/2],
		"expands":            bomb.Bytes(),
		"is damaged;":        documenttest.Word("&laugh;"),
		"is damaged; ask":    documenttest.Word(strings.Repeat("<a>", 100_000)),
	} {
		if got := show(read(t, data, document.Request{})); !document.Is(data, "file") || !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestATextAboutPDFsIsNoPDF(t *testing.T) {
	var got []bool
	for _, c := range [][2]string{
		{"%PDF-1.7", "a.txt"}, {"\r\n%PDF-1.7", "a"}, {"junk %PDF-1.7", "a.PDF"}, {"See %PDF-1.7", "a.md"}, {"<html>", "a.pdf"},
	} {
		got = append(got, document.Is([]byte(c[0]), c[1]))
	}
	if !slices.Equal(got, []bool{true, true, true, false, false}) {
		t.Error(got)
	}
}
