// Package search has the engines behind web_search. None takes a refusal, or a page that it cannot read, for an empty list.
package search

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/chela-agent/chela/llm"
)

const maxBodyBytes = 4 << 20

// An Engine searches the web.
type Engine interface {
	Search(ctx context.Context, q Query) (Found, error)
}

// A Query is what to search for. All but Text and Count may be empty.
type Query struct {
	Text                          string
	Count                         int
	Country, Language, UILanguage string
	Period                        Period
}

// unapplied names those of the given filters that the query has.
func (q Query) unapplied(filters ...string) (names []string) {
	has := map[string]bool{
		"country": q.Country != "", "search_lang": q.Language != "", "ui_lang": q.UILanguage != "", "freshness": q.Period != Period{},
	}
	for _, name := range filters {
		if has[name] {
			names = append(names, name)
		}
	}
	return names
}

// A Period is how old results may be: of the last Unit, or between two days. The zero value is any age.
type Period struct {
	Unit        string // day, week, month or year
	First, Last string // as in 2026-01-31
}

// ParsePeriod reads a unit, Brave's short form of one, or "2026-01-01to2026-01-31".
func ParsePeriod(text string) (Period, error) {
	text = strings.ToLower(text)
	for _, unit := range []string{"", "day", "week", "month", "year"} {
		if text == unit || unit != "" && text == "p"+unit[:1] {
			return Period{Unit: unit}, nil
		}
	}
	start, end, _ := strings.Cut(text, "to")
	first, firstErr := time.Parse(time.DateOnly, start)
	last, lastErr := time.Parse(time.DateOnly, end)
	if firstErr != nil || lastErr != nil || last.Before(first) {
		return Period{}, fmt.Errorf("freshness must be day, week, month, year or two dates such as 2026-01-01to2026-01-31, not %.40q", text)
	}
	return Period{First: start, Last: end}, nil
}

// Found is the outcome of a search.
type Found struct {
	// Answer is a model's own account of what it found, if a model searched.
	Answer  string
	Results []Result // the best first
	// Unapplied names the query's filters that the engine does not have.
	Unapplied []string
	// Usage and Fee, in US dollars, are what a model's provider bills. They hold even if the search failed.
	Usage llm.Usage
	Fee   float64
}

// A Result is one page, in plain text.
type Result struct{ Title, URL, Snippet, Age string }

// A Server is where an engine is called. The zero value is the engine's usual one, with no key.
type Server struct {
	BaseURL string
	Key     string
	Header  http.Header
}

type request struct {
	engine string
	// path is added to the server's address, or else to base.
	base, path string
	header     http.Header
	body       []byte // A request with one is a POST.
}

// call returns the reply's status and body. It follows no redirect, which would carry the key with it.
func (s Server) call(ctx context.Context, r request) (int, []byte, error) {
	method := http.MethodGet
	if r.body != nil {
		method = http.MethodPost
	}
	address := strings.TrimRight(cmp.Or(s.BaseURL, r.base), "/") + r.path
	req, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(r.body))
	if err != nil {
		return 0, nil, fmt.Errorf("the baseUrl of %s is not a web address", r.engine) // It is not quoted, as it may hold a password.
	}
	req.Header.Set("User-Agent", "Mozilla/5.0 (compatible; chela)")
	maps.Copy(req.Header, r.header)
	maps.Copy(req.Header, s.Header)
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	res, err := client.Do(req)
	if failure, failed := errors.AsType[*url.Error](err); failed {
		return 0, nil, fmt.Errorf("cannot reach %s: %w", r.engine, failure.Err)
	}
	defer res.Body.Close()
	body, err := io.ReadAll(io.LimitReader(res.Body, maxBodyBytes))
	return res.StatusCode, body, err
}

func statusError(engine string, status int, why string) error {
	return fmt.Errorf("%s answered with status %d: %.300s", engine, status, cmp.Or(strings.TrimSpace(why), http.StatusText(status)))
}
