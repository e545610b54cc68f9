package web

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"net/http"
	"strings"
	"unicode/utf8"

	"github.com/chela-agent/chela/internal/base/document"
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/guard/outsider"
	"github.com/chela-agent/chela/internal/tool"
	"github.com/chela-agent/chela/internal/tool/web/fetch"
)

const fetchName = "web_fetch"

// errorPageChars is enough of a failed request's page to tell why.
const errorPageChars = 500

type fetchInput struct {
	URL      string `json:"url"`
	Mode     string `json:"extractMode,omitempty" oneof:"markdown text" jsonschema:"markdown (default), or text, which has no links"`
	MaxChars int    `json:"maxChars,omitempty"`
	Offset   int    `json:"offset,omitempty" jsonschema:"characters to skip"`
	// In a document, Offset counts pages, slides or lines. Its results explain these where they are needed.
	Limit    int    `json:"limit,omitempty"`
	Column   int    `json:"column,omitempty"`
	Password string `json:"password,omitempty"`
}

// fetchTool returns the web_fetch tool.
func (s Source) fetchTool(settings config.WebFetch, run *tool.Run) tool.Tool {
	// The last page is kept, so that its parts fit together and are fetched once.
	var last fetchInput
	var page fetch.Page
	var note string
	return tool.Define(tool.Tool{
		Name:        fetchName,
		Summary:     "read a page",
		Signature:   "{url}",
		Description: "Get a web page's main text, or a PDF's or Office file's.",
		Unlisted:    []string{"limit", "column", "password"},
	}, func(ctx context.Context, in fetchInput, maxTokens int) (tool.Result, error) {
		if in.Offset == 0 || in.URL != last.URL || in.Mode != last.Mode || page.Text == "" && page.Document == nil {
			v := s.newVisit(run, settings, in)
			fetched, err := v.get(ctx)
			if err != nil {
				return tool.Result{}, err
			}
			fetched, rendering, err := render(ctx, run, fetched, in, v.grantedFor(fetched.URL))
			if err != nil {
				return tool.Result{}, err
			}
			last, page, note = in, fetched, rendering
		}
		if page.Status >= http.StatusMultipleChoices {
			why, _ := wrapUntrusted(fmt.Sprintf("%.*s", errorPageChars, page.Text), maxTokens)
			err := fmt.Errorf("the server answered %d %s\n%s", page.Status, http.StatusText(page.Status), why)
			return tool.Result{Outside: outsider.Page(page.URL)}, err
		}
		in.MaxChars = min(cmp.Or(in.MaxChars, settings.MaxChars), cmp.Or(settings.MaxCharsCap, math.MaxInt))
		if page.Document != nil {
			return documentPart(ctx, tool.DocumentsOf(run), page, in, maxTokens)
		}
		result, err := pagePart(page, in, maxTokens)
		result.Text += note
		return result, err
	})
}

func documentPart(ctx context.Context, documents tool.Documents, page fetch.Page, in fetchInput, maxTokens int) (tool.Result, error) {
	file := io.NewSectionReader(bytes.NewReader(page.Document), 0, int64(len(page.Document)))
	request := document.Request{
		Offset: in.Offset, Column: in.Column, Limit: in.Limit, Password: in.Password, MaxTokens: maxTokens, MaxBytes: in.MaxChars,
	}
	return documents.Read(ctx, file, request, outsider.Page(page.URL))
}

// pagePart returns the characters asked for, as far as they fit, and says how to get the rest.
func pagePart(page fetch.Page, in fetchInput, maxTokens int) (tool.Result, error) {
	if strings.TrimSpace(page.Text) == "" {
		return tool.Result{Text: "[the page has no text]"}, nil
	}
	text, first := []rune(page.Text), in.Offset
	if first >= len(text) {
		return tool.Result{}, fmt.Errorf("offset %d is past the page's end, %d", first, len(text))
	}
	source := ""
	if page.URL != in.URL {
		source = fmt.Sprintf("URL: %.300s\n\n", page.URL)
	}
	part, chars := wrapUntrusted(source+string(text[first:first+min(in.MaxChars, len(text)-first)]), maxTokens)
	next := first + max(chars-utf8.RuneCountInString(source), 0)
	switch {
	case next < len(text):
		part += fmt.Sprintf("\n[%d of %d characters; the rest is from offset %d]", next-first, len(text), next)
	case page.Cut:
		part += "\n[the page goes on, past tools.web.fetch.maxResponseBytes]"
	}
	return tool.Result{Text: part, Outside: outsider.Page(page.URL)}, nil
}

// wrapUntrusted wraps as much of text as there is room for, and counts the characters that it took.
func wrapUntrusted(text string, maxTokens int) (wrapped string, chars int) {
	const wrapperTokens = 70 // with a line about the rest
	text = tool.Fit(text, max(maxTokens-wrapperTokens, maxTokens/2))
	return tool.Untrusted("the web", text), utf8.RuneCountInString(text)
}
