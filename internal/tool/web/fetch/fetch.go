// Package fetch gets a web page as text, from an address that a model chose.
package fetch

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/chela-agent/chela/internal/base/document"
	"github.com/chela-agent/chela/internal/base/textfile"
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/guard/address"
	"github.com/chela-agent/chela/internal/guard/policy"
)

// Settings are the keys under tools.web.fetch, and what the owner has granted beyond them.
type Settings struct {
	config.WebFetch
	// Local is nil if no grant counts.
	Local *Local
}

const (
	// maxBodyBytes bounds [Settings.MaxBytes].
	maxBodyBytes = 10_000_000
	// documentFactor is how many times that setting a document may be, as it is mostly not text and cannot be read in part.
	documentFactor = 25
)

// A Page is a server's answer, whatever its status.
type Page struct {
	URL    string // after redirects
	Status int
	Text   string
	// Document is the body, in place of Text, if that is a PDF or an Office file.
	Document []byte
	// Cut says that the body went on past the limit.
	Cut bool
	// NeedsScripts says that the page is HTML which shows next to nothing until its scripts have run.
	NeedsScripts bool
}

// A Redirect is the error of [Get] for a redirect that it did not follow.
type Redirect struct {
	From string // a host
	To   string // an address
}

// redirectTo describes the redirect that caused a request.
func redirectTo(next *http.Request) Redirect {
	return Redirect{From: next.Response.Request.URL.Hostname(), To: next.URL.String()}
}

func (r Redirect) Error() string { return "the page redirects to another site" }

// Get fetches a page. HTML becomes Markdown or, if plain, bare text. What the guard does not allow is a [policy.Refusal].
// A host that lacks its grant is a [NotGranted]. It fails with a [Redirect] at the first redirect to such a host, or for
// whose address stopsAt reports true.
func Get(ctx context.Context, s Settings, address string, plain bool, stopsAt func(next string) bool) (Page, error) {
	limit := time.Duration(s.TimeoutSeconds) * time.Second
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("the page took over %v (tools.web.fetch.timeoutSeconds)", limit))
	defer cancel()
	page, err := get(ctx, s, address, plain, stopsAt)
	if redirect, stopped := errors.AsType[Redirect](err); stopped {
		return Page{}, redirect
	}
	if lacking, ok := errors.AsType[NotGranted](err); ok {
		return Page{}, lacking
	}
	if refusal, refused := errors.AsType[policy.Refusal](err); refused {
		return Page{}, refusal
	}
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = fmt.Errorf("%.300s", failed.Err.Error()) // it may quote the server
	}
	if err != nil {
		return Page{}, cmp.Or(context.Cause(ctx), err)
	}
	return page, nil
}

func get(ctx context.Context, s Settings, address string, plain bool, stopsAt func(string) bool) (Page, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, strings.TrimSpace(address), nil)
	if err != nil || req.URL.Hostname() == "" || req.URL.Scheme != "http" && req.URL.Scheme != "https" {
		return Page{}, errors.New("the url must be a whole address that starts with http:// or https://")
	}
	req.Header.Set("User-Agent", s.UserAgent)
	req.Header.Set("Accept", "text/markdown, text/html;q=0.9, */*;q=0.5")
	res, err := s.client(stopsAt).Do(req)
	if err != nil {
		return Page{}, err
	}
	defer res.Body.Close()

	limit := min(s.MaxBytes, maxBodyBytes)
	stream := bufio.NewReader(res.Body) // after gzip, which the transport undoes
	head, err := stream.Peek(min(document.HeadBytes, limit+1))
	if err != nil && !errors.Is(err, io.EOF) {
		return Page{}, fmt.Errorf("the page broke off: %w", err)
	}
	if res.StatusCode < http.StatusMultipleChoices && document.Is(head, res.Request.URL.Path) {
		body, err := readDocument(stream, res.ContentLength, min(int64(limit)*documentFactor, document.MaxBytes))
		return Page{URL: res.Request.URL.Redacted(), Status: res.StatusCode, Document: body}, err
	}
	body, err := io.ReadAll(io.LimitReader(stream, int64(limit)+1))
	if err != nil {
		return Page{}, fmt.Errorf("the page broke off: %w", err)
	}
	page := Page{URL: res.Request.URL.Redacted(), Status: res.StatusCode, Cut: len(body) > limit}
	for page.Cut && limit > len(body)-utf8.UTFMax && limit > 0 && !utf8.RuneStart(body[limit]) {
		limit-- // a split character would make UTF-8 look like another encoding
	}
	page.Text, page.NeedsScripts, err = extract(body[:min(len(body), limit)], res, plain)
	if page.Status >= http.StatusMultipleChoices {
		return page, nil // the status says more than a body that cannot be read
	}
	return page, err
}

// readDocument reads a whole body, whose declared size is -1 if unknown.
func readDocument(stream io.Reader, declared, limit int64) ([]byte, error) {
	tooLarge := fmt.Errorf("the document is over %s (%d times tools.web.fetch.maxResponseBytes); "+
		"download it with a command, and read the file", textfile.Size(limit), documentFactor)
	if declared > limit {
		return nil, tooLarge
	}
	body := bytes.NewBuffer(make([]byte, 0, declared+bytes.MinRead+1))
	size, err := body.ReadFrom(io.LimitReader(stream, limit+1))
	switch {
	case err != nil:
		return nil, fmt.Errorf("the document broke off: %w", err)
	case size > limit:
		return nil, tooLarge
	}
	return body.Bytes(), nil
}

// CheckSpelling returns the error that [Get] is sure to give for a link, as far as that is known without a look-up.
func (s Settings) CheckSpelling(link string) error {
	parsed, err := url.Parse(strings.TrimSpace(link))
	if err != nil || parsed.Hostname() == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
		return nil //nolint:nilerr // Get says what is wrong with it.
	}
	_, err = s.transport().checkSpelling(parsed)
	return err
}

// TooManyRedirects returns the error for a page that passes [Settings.MaxRedirects].
func (s Settings) TooManyRedirects() error {
	return fmt.Errorf("the page redirects more than %d times (tools.web.fetch.maxRedirects)", s.MaxRedirects)
}

func (s Settings) transport() guarded {
	transport := guarded{guard: address.Guard(s.Guard), local: s.Local}
	if s.TrustProxy {
		transport.proxy = http.ProxyFromEnvironment
	}
	return transport
}

func (s Settings) client(stopsAt func(string) bool) *http.Client {
	return &http.Client{Transport: s.transport(), CheckRedirect: func(next *http.Request, via []*http.Request) error {
		if len(via) > s.MaxRedirects {
			return s.TooManyRedirects()
		}
		if to := next.URL.String(); stopsAt(to) {
			return redirectTo(next)
		}
		next.Header.Del("Referer") // the first address may hold a key
		return nil
	}}
}
