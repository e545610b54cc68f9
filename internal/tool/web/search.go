package web

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/guard/outsider"
	"github.com/chela-agent/chela/internal/tool"
	"github.com/chela-agent/chela/internal/tool/web/search"
)

type searchWebInput struct {
	Query      string `json:"query" max:"400"`
	Count      int    `json:"count,omitempty" alias:"limit maxResults" max:"20"`
	Country    string `json:"country,omitempty" alias:"region" jsonschema:"such as DE"`
	Language   string `json:"search_lang,omitempty" alias:"language" jsonschema:"such as de"`
	UILanguage string `json:"ui_lang,omitempty"`
	Freshness  string `json:"freshness,omitempty" jsonschema:"day, week, month, year or 2026-01-01to2026-01-31"`
}

// searchTool returns the web_search tool.
func searchTool(engine search.Engine, settings config.WebSearch) tool.Tool {
	return tool.Define(tool.Tool{
		Name:        "web_search",
		Summary:     "search the web",
		Signature:   "{query}",
		Description: "Titles, addresses and snippets. A query has at most 50 words.",
		Unlisted:    []string{"ui_lang"},
	}, func(ctx context.Context, in searchWebInput, maxTokens int) (tool.Result, error) {
		if strings.TrimSpace(in.Query) == "" {
			return tool.Result{}, errors.New("the query is empty")
		}
		period, err := search.ParsePeriod(in.Freshness)
		if err != nil {
			return tool.Result{}, err
		}
		q := search.Query{
			Text: in.Query, Count: cmp.Or(in.Count, settings.MaxResults),
			Country: in.Country, Language: in.Language, UILanguage: in.UILanguage, Period: period,
		}
		limit := time.Duration(settings.TimeoutSeconds) * time.Second
		ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("it gave no answer in %v", limit))
		defer cancel()
		found, err := engine.Search(ctx, q)
		if err != nil {
			return tool.Result{}, err
		}
		return searchResult(found, q.Count, maxTokens), nil
	})
}

func searchResult(found search.Found, count, maxTokens int) tool.Result {
	var entries []string
	if found.Answer != "" { // It may cite any of its sources by number.
		entries, count = append(entries, strings.TrimSpace(found.Answer)), len(found.Results)
	}
	for _, r := range found.Results[:min(count, len(found.Results))] {
		entries = append(entries, strings.TrimSpace(r.Title+"\n"+strings.TrimSpace(r.URL+" "+r.Age)+"\n"+r.Snippet))
	}
	result := tool.Result{Text: "[no results]"}
	if len(entries) > 0 {
		result.Text, _ = wrapUntrusted(strings.Join(entries, "\n\n"), maxTokens)
		result.Outside = outsider.Search
	}
	if len(found.Unapplied) > 0 {
		result.Text += "\n[this engine could not apply " + strings.Join(found.Unapplied, " or ") +
			" as given; put that in the query if it matters]"
	}
	return result
}
