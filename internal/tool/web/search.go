package web

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/chela-agent/chela/internal/guard/outsider"
	"github.com/chela-agent/chela/internal/tool"
	"github.com/chela-agent/chela/internal/tool/web/brave"
	"github.com/chela-agent/chela/internal/tool/web/readable"
)

type searchWebInput struct {
	Query      string `json:"query"`
	Count      int    `json:"count,omitempty" max:"20"`
	Country    string `json:"country,omitempty" jsonschema:"such as DE"`
	Language   string `json:"search_lang,omitempty" alias:"language" jsonschema:"such as de"`
	UILanguage string `json:"ui_lang,omitempty"`
	Freshness  string `json:"freshness,omitempty" jsonschema:"day, week, month, year or 2026-01-01to2026-01-31"`
}

// searchTool returns the web_search tool, which gives count results unless asked for another number.
func searchTool(client brave.Client, count int) tool.Tool {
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
		results, err := client.Search(ctx, brave.Query{
			Text: in.Query, Count: cmp.Or(in.Count, count),
			Country: in.Country, Language: in.Language, UILanguage: in.UILanguage, Freshness: in.Freshness,
		})
		if err != nil {
			return tool.Result{}, err
		}
		if len(results) == 0 {
			return tool.Result{Text: "[no results]"}, nil
		}
		entries := make([]string, len(results))
		for i, r := range results {
			lines := []string{readable.Text(r.Title), strings.TrimSpace(r.URL + " " + r.Age), readable.Text(r.Description)}
			entries[i] = strings.TrimSpace(strings.Join(lines, "\n"))
		}
		list, _ := wrapUntrusted(strings.Join(entries, "\n\n"), maxTokens)
		return tool.Result{Text: list, Outside: outsider.Search}, nil
	})
}
