package notes

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/base/tokens"
	"github.com/chela-agent/chela/internal/memory"
	"github.com/chela-agent/chela/internal/tool"
	"github.com/chela-agent/chela/internal/tool/transcripts"
	"github.com/chela-agent/chela/llm"
	"github.com/chela-agent/chela/window"
)

// maxMemoryWarnings keeps a folder of broken notes from crowding out the results.
const maxMemoryWarnings = 5

type memorySearchInput struct {
	Query      string  `json:"query"`
	MaxResults int     `json:"maxResults,omitempty" alias:"limit" max:"100"`
	MinScore   float64 `json:"minScore,omitempty" max:"1"`
}

// searchTool returns the memory_search tool.
func (s Source) searchTool(run *tool.Run) tool.Tool {
	summary, description := "search notes and past chats", "Takes a question or keywords; understands dates."
	if run.Policy.Shared {
		summary, description = "search this chat's past", description+" `read` gives a result whole."
	}
	return tool.Define(tool.Tool{
		Name:        "memory_search",
		Summary:     summary,
		Description: description,
		Everyday:    true,
		Unlisted:    []string{"minScore"},
	}, func(ctx context.Context, in memorySearchInput, maxTokens int) (tool.Result, error) {
		access := transcripts.Of(run)
		access.InView = true
		found, err := s.search(ctx, run, access, memory.Query{Text: in.Query, MaxResults: in.MaxResults, MinScore: in.MinScore})
		if err != nil {
			return tool.Result{}, err
		}
		warnings := memoryWarnings(found.Warnings, maxTokens/3)
		caveat := ""
		if hasEarlierTurns(run.Conversation.Window.Entries) { // The model must not conclude that a thing was never said.
			caveat = "\n[messages that are still in your context were not searched]"
		}
		if run.Policy.Shared && len(found.Results) == 0 { // Nor that the owner's notes lack it.
			caveat += "\n[only this chat was searched; the owner can ask about their notes in a private chat]"
		}
		results := memoryResults(found.Results, access, maxTokens-tokens.Estimate(warnings+caveat))
		result := tool.Result{Text: warnings + results + caveat}
		for _, r := range found.Results {
			result.Outside = cmp.Or(result.Outside, r.Outside)
		}
		return result, nil
	})
}

// hasEarlierTurns reports whether the model can see a message from before the one that it is answering.
func hasEarlierTurns(entries []window.Entry) bool {
	return len(entries) > 0 && slices.ContainsFunc(entries[1:], func(e window.Entry) bool { return e.Role == llm.User })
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
func memoryResults(results []memory.Result, access transcripts.Access, maxTokens int) string {
	if len(results) == 0 {
		return "[no match]"
	}
	const markerTokens = 12
	var shown []string
	for i, r := range results {
		next := heading(r, access) + "\n" + r.Snippet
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

// heading cites a result. For a conversation it adds the day, and a caution if it has outsiders' text.
func heading(r memory.Result, access transcripts.Access) string {
	if r.Date == "" {
		return r.Citation()
	}
	if caution := access.Caution(r.Outside); caution != "" {
		return fmt.Sprintf("%s (%s; %s)", r.Citation(), r.Date, caution)
	}
	return fmt.Sprintf("%s (%s)", r.Citation(), r.Date)
}
