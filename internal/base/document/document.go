// Package document reads PDF, Office and OpenDocument files for a model, an excerpt at a time.
// The parsers run in a child process (see [worker]), so no file can harm the caller.
package document

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/chela-agent/chela/internal/base/document/content"
	"github.com/chela-agent/chela/internal/base/document/office"
	"github.com/chela-agent/chela/internal/base/document/pdf"
	"github.com/chela-agent/chela/internal/base/worker"
	"github.com/chela-agent/chela/llm"
)

const (
	// MaxBytes is the size of the largest file that [Read] takes.
	MaxBytes = 200 << 20
	// HeadBytes is how much of a file's start [Is] needs.
	HeadBytes = 1024
)

// A Request asks for an excerpt.
type Request struct {
	// Offset is the first page, slide or line, and Column the first character in it. Both count from 1; zero means 1.
	Offset, Column int
	// Limit is the most pages, slides or lines, if not zero. A PDF's page that is asked for alone is drawn if it has figures.
	Limit int
	// MaxTokens bounds the excerpt, its images included, and MaxBytes its text.
	MaxTokens, MaxBytes int
	Password            string // of a PDF
	// CacheDir, if not empty, is a folder for machine code, which nothing untrusted may be able to write.
	CacheDir string
}

// An Excerpt is the part of a document that one result holds.
type Excerpt struct {
	Text   string
	Images []llm.Image
	// Note says what the excerpt is, and how to get the rest. Nothing in it comes from the document.
	Note string
}

// The grace lets a small, busy machine make the PDF reader's machine code, without which it would fail each time.
var job = worker.Job[Request, Excerpt]{Name: "document", Timeout: 20 * time.Second, Grace: 100 * time.Second, Run: read}

func init() { job.ServeIfChild() }

// Is reports whether a file is one for [Read], which includes archives and old formats that it can only name in its error.
// The content decides. The name counts only for a PDF with something before its header, lest a text about PDFs be taken for one.
func Is(head []byte, name string) bool {
	before, _, hasHeader := bytes.Cut(head, []byte("%PDF-"))
	if hasHeader && (len(bytes.Trim(before, "\ufeff\x00\t\r\n ")) == 0 || strings.HasSuffix(strings.ToLower(name), ".pdf")) {
		return true
	}
	return office.Is(head)
}

// Read returns an excerpt of a document.
func Read(ctx context.Context, file *io.SectionReader, request Request) (Excerpt, error) {
	if file.Size() > MaxBytes {
		return Excerpt{}, fmt.Errorf("the document has %d MiB, over the limit of %d", file.Size()>>20, MaxBytes>>20)
	}
	return job.Call(ctx, file, request)
}

func read(data []byte, request Request) (Excerpt, error) {
	request.Offset, request.Column = max(request.Offset, 1), max(request.Column, 1)
	opened, err := open(data, request)
	if err != nil {
		return Excerpt{}, err
	}
	return excerptOf(opened, request)
}

func open(data []byte, request Request) (content.Document, error) {
	if office.Is(data) {
		return office.Open(data)
	}
	return pdf.Open(data, pdf.Options{
		Password: request.Password, CacheDir: request.CacheDir,
		FirstLook: request.Offset == 1 && request.Column == 1, DrawFigures: request.Limit == 1,
	})
}
