package search

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
)

// SearXNG is an instance of that search server. It has no usual address.
type SearXNG struct {
	Server
	Categories string // separated by commas
	Language   string // unless a query names one
}

// Search implements [Engine].
func (s SearXNG) Search(ctx context.Context, q Query) (Found, error) {
	found := Found{Unapplied: q.unapplied("country", "ui_lang")}
	if q.Period.First != "" {
		found.Unapplied = append(found.Unapplied, "freshness")
	}
	values := url.Values{"q": {bang().ReplaceAllString(q.Text, "$1$2")}, "format": {"json"}}
	filters := map[string]string{"categories": s.Categories, "language": cmp.Or(q.Language, s.Language), "time_range": q.Period.Unit}
	for name, value := range filters {
		if value != "" {
			values.Set(name, value)
		}
	}
	s.BaseURL = strings.TrimSuffix(strings.TrimRight(s.BaseURL, "/"), "/search")
	status, body, err := s.call(ctx, request{engine: "SearXNG", path: "/search?" + values.Encode()})
	if err != nil {
		return found, err
	}
	var reply struct {
		Results []struct{ Title, URL, Content, PublishedDate string }
		Failed  [][]string `json:"unresponsive_engines"`
	}
	switch {
	case status == http.StatusForbidden:
		return found, statusError("SearXNG", status, "its settings.yml must list json under search.formats")
	case status != http.StatusOK:
		return found, statusError("SearXNG", status, "")
	case json.Unmarshal(body, &reply) != nil || reply.Results == nil:
		return found, errors.New("the server at SearXNG's baseUrl did not answer as SearXNG does")
	case len(reply.Results) == 0 && len(reply.Failed) > 0:
		return found, fmt.Errorf("the engines behind SearXNG failed, so this says nothing of results: %.300s", fmt.Sprint(reply.Failed))
	}
	for _, r := range reply.Results {
		day, _, _ := strings.Cut(r.PublishedDate, "T")
		found.Results = append(found.Results, Result{r.Title, r.URL, r.Content, day})
	}
	return found, nil
}
