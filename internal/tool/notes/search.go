package notes

import (
	"context"
	"fmt"
	"strings"

	"github.com/chela-agent/chela/internal/base/tokens"
	"github.com/chela-agent/chela/internal/memory"
	"github.com/chela-agent/chela/internal/tool"
)

// maxMemoryWarnings keeps a folder of broken notes from crowding out the results.
const maxMemoryWarnings = 5

type memorySearchInput struct {
	Query      string  `json:"query"`
	MaxResults int     `json:"maxResults,omitempty" alias:"limit" max:"100"`
	MinScore   float64 `json:"minScore,omitempty" max:"1"`
}

// searchTool returns the memory_search tool.
func searchTool(search func(context.Context, memory.Query) (memory.Found, error)) tool.Tool {
	return tool.Define(tool.Tool{
		Name:        "memory_search",
		Summary:     "search notes",
		Description: "Takes a question or keywords; understands dates.",
		Everyday:    true,
		Unlisted:    []string{"minScore"},
	}, func(ctx context.Context, in memorySearchInput, maxTokens int) (tool.Result, error) {
		found, err := search(ctx, memory.Query{Text: in.Query, MaxResults: in.MaxResults, MinScore: in.MinScore})
		if err != nil {
			return tool.Result{}, err
		}
		warnings := memoryWarnings(found.Warnings, maxTokens/3)
		return tool.Result{Text: warnings + memoryResults(found.Results, maxTokens-tokens.Estimate(warnings))}, nil
	})
}

func memoryWarnings(warnings []string, maxTokens int) (text string) {
	for i, warning := range warnings {
		line := fmt.Sprintf("[%.400s]\n", warning)
		if i == maxMemoryWarnings || tokens.Estimate(text+line) > maxTokens {
			return text + fmt.Sprintf("[%d warnings not shown: the search is incomplete]\n", len(warnings)-i)
		}
		text += line
	}
	return text
}

// memoryResults shows whole results while they fit, and of the first at least the start.
func memoryResults(results []memory.Result, maxTokens int) string {
	if len(results) == 0 {
		return "[no match]"
	}
	const markerTokens = 12
	var shown []string
	for i, r := range results {
		next := r.Citation() + "\n" + r.Snippet
		whole := strings.Join(append(shown, next), "\n\n")
		if tool.Fit(whole, maxTokens-markerTokens) != whole {
			if i == 0 {
				shown = append(shown, tool.Fit(next, maxTokens-markerTokens)+"…")
			}
			return strings.Join(shown, "\n\n") + fmt.Sprintf("\n[room for %d of %d results]", len(shown), len(results))
		}
		shown = append(shown, next)
	}
	return strings.Join(shown, "\n\n")
}
