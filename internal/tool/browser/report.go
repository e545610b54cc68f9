package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/chela-agent/chela/internal/guard/outsider"
	"github.com/chela-agent/chela/internal/tool"
	"github.com/chela-agent/chela/internal/tool/browser/driver"
	"github.com/chela-agent/chela/llm"
)

// A report collects a call's result, and keeps what pages wrote apart from what chela says.
type report struct {
	// maxTokens is the room that is left for what comes from a page.
	maxTokens int

	quoted, notes []string
	images        []llm.Image
	// source is the page that the report is mostly about. It is "" if nothing came from a page.
	source string
}

// quote adds text of the page at an address.
func (r *report) quote(address string, lines ...string) {
	r.quoted = append(r.quoted, lines...)
	r.source = cmp.Or(r.source, outsider.Page(address))
}

// note adds chela's own words.
func (r *report) note(format string, args ...any) {
	r.notes = append(r.notes, fmt.Sprintf(format, args...))
}

// heading adds the line that names a tab and its page.
func (r *report) heading(ctx context.Context, t *tab) (driver.Info, error) {
	info, err := t.Info(ctx)
	if err != nil {
		return info, err
	}
	line := t.id
	if t.label != "" {
		line += " (" + t.label + ")"
	}
	if info.Title != "" {
		line += fmt.Sprintf(" %.150q", info.Title)
	}
	r.quote(info.URL, fmt.Sprintf("%s %.500s", line, info.URL))
	return info, nil
}

// dialog adds the dialog that a tab is waiting on, and how to answer it.
func (r *report) dialog(ctx context.Context, t *tab, dialog *driver.Dialog) error {
	if _, err := r.heading(ctx, t); err != nil {
		return err
	}
	r.quote(dialog.URL, fmt.Sprintf("%s dialog: %.1000q", dialog.Kind, dialog.Message))
	how := "accept true or false"
	if dialog.Kind == "prompt" {
		how += ", and promptText"
	}
	r.note("The page waits for an answer: use action dialog with %s.", how)
	return nil
}

// A quotedError is a failure that may have a page's words in it, and so is marked as that page's text.
type quotedError struct{ error }

func (e quotedError) Error() string {
	return "the page did not take that:\n" + tool.Untrusted("the web", e.error.Error())
}

func (e quotedError) Unwrap() error { return e.error }

// result returns the report. The model sees only the error of a call that failed, so that then holds it.
func (r *report) result(err error) (tool.Result, error) {
	parts := r.notes
	if len(r.quoted) > 0 {
		parts = append([]string{tool.Untrusted("the web", strings.Join(r.quoted, "\n"))}, parts...)
	}
	result := tool.Result{Text: strings.Join(parts, "\n"), Images: r.images, Outside: r.source}
	if _, quotes := errors.AsType[driver.PageError](err); quotes {
		result.Outside, err = cmp.Or(result.Outside, outsider.Page("")), quotedError{err}
	}
	if err != nil && result.Text != "" {
		return tool.Result{Outside: result.Outside}, fmt.Errorf("%w\n%s", err, result.Text)
	}
	return result, err
}
