// Package brave searches the web through Brave's Search API.
package brave

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	defaultURL   = "https://api.search.brave.com"
	maxCount     = 20
	maxBodyBytes = 4 << 20
)

// A Client calls the API with one subscription's key.
type Client struct {
	BaseURL string // "" for Brave's own
	Key     string
	Timeout time.Duration
}

// A Query has Brave's parameters; those left empty take its defaults.
type Query struct {
	Text                          string
	Count                         int
	Country, Language, UILanguage string
	Freshness                     string
}

// A Result is one page. Its Title and Description may hold HTML entities.
type Result struct {
	Title       string `json:"title"`
	URL         string `json:"url"`
	Description string `json:"description"`
	Age         string `json:"age"`
}

// Search returns the results, best first.
func (c Client) Search(ctx context.Context, q Query) ([]Result, error) {
	if !isFreshness(freshness(q.Freshness)) { // Brave may search without a period that it cannot read
		return nil, fmt.Errorf("freshness must be day, week, month, year or two dates such as 2026-01-01to2026-01-31, not %.40q",
			q.Freshness)
	}
	address := strings.TrimRight(cmp.Or(c.BaseURL, defaultURL), "/") + "/res/v1/web/search?" + q.values().Encode()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	req.Header.Set("Accept", "application/json")
	req.Header.Set("X-Subscription-Token", c.Key)
	// A redirect would carry the key with it.
	noRedirects := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	client := http.Client{Timeout: c.Timeout, CheckRedirect: noRedirects}
	res, err := client.Do(req)
	if err != nil {
		return nil, fmt.Errorf("cannot reach Brave Search: %w", errors.Unwrap(err))
	}
	defer res.Body.Close()

	var answer struct {
		Web   struct{ Results []Result }
		Error struct{ Code, Detail string }
	}
	err = json.NewDecoder(io.LimitReader(res.Body, maxBodyBytes)).Decode(&answer)
	switch {
	case res.StatusCode != http.StatusOK:
		why := cmp.Or(strings.TrimSpace(answer.Error.Code+" "+answer.Error.Detail), http.StatusText(res.StatusCode))
		return nil, fmt.Errorf("the search failed with status %d: %.300s", res.StatusCode, why)
	case err != nil:
		return nil, fmt.Errorf("cannot read Brave Search's answer: %w", err)
	}
	return answer.Web.Results, nil
}

func (q Query) values() url.Values {
	values := url.Values{"q": {q.Text}, "count": {strconv.Itoa(min(q.Count, maxCount))}, "text_decorations": {"false"}}
	for name, value := range map[string]string{
		"country": country(q.Country), "search_lang": language(q.Language),
		"ui_lang": q.UILanguage, "freshness": freshness(q.Freshness),
	} {
		if value != "" {
			values.Set(name, value)
		}
	}
	return values
}

// freshness converts the words that models tend to use, such as "week", to Brave's periods.
func freshness(period string) string {
	period = strings.ToLower(period)
	switch period {
	case "day", "week", "month", "year":
		return "p" + period[:1]
	}
	return period
}

// isFreshness reports whether a period is empty or in one of Brave's forms.
func isFreshness(period string) bool {
	switch period {
	case "", "pd", "pw", "pm", "py":
		return true
	}
	start, end, _ := strings.Cut(period, "to")
	first, firstErr := time.Parse(time.DateOnly, start)
	last, lastErr := time.Parse(time.DateOnly, end)
	return firstErr == nil && lastErr == nil && !last.Before(first)
}

// language converts the usual language codes to Brave's, where those differ.
func language(code string) string {
	code = strings.ToLower(code)
	braveCodes := map[string]string{"ja": "jp", "no": "nb", "pt": "pt-br", "zh": "zh-hans", "zh-cn": "zh-hans", "zh-tw": "zh-hant"}
	return cmp.Or(braveCodes[code], code)
}

// countries are the only ones that Brave takes. It answers 422 to any other.
const countries = "AR AT AU BE BR CA CH CL CN DE DK ES FI FR GB GR HK ID IN IT JP KR MX MY NL NO NZ PH PL PT RU SA SE TR TW US ZA"

// country converts a country's code to Brave's. For one that Brave lacks it searches the whole world, as its default is the US.
func country(code string) string {
	code = strings.ToUpper(strings.TrimSpace(code))
	switch {
	case code == "UK":
		return "GB"
	case code == "" || slices.Contains(strings.Fields(countries), code):
		return code
	}
	return "ALL"
}
