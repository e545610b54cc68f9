package tool

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/base/tokens"
	"github.com/chela-agent/chela/internal/base/whitespace"
)

const (
	// maxListTokens keeps a list, which stays in the conversation, from costing what the schemas would have.
	maxListTokens = 2500
	summaryChars  = 100
	// maxSignatureTokens keeps one tool with a huge schema from filling a list.
	maxSignatureTokens = 120
)

type listInput struct {
	Search string `json:"search,omitempty"`
	Offset int    `json:"offset,omitempty"`
}

// listTool returns the tool that a server's own name calls, which lists those of its tools that the policy permits.
func (s *Set) listTool(server Tool) Tool {
	return Define(server, func(ctx context.Context, in listInput, maxTokens int) (Result, error) {
		members, err := server.members(ctx)
		if err != nil {
			return Result{}, err
		}
		members = slices.DeleteFunc(members, func(t Tool) bool { return !s.policy.Permits(t.Name).Allowed })
		found := search(members, in.Search)
		if in.Offset >= len(found) {
			return Result{Text: fmt.Sprintf("[none found; the server has %d tools that you may use]", len(members))}, nil
		}
		return Result{Text: listPage(found, in.Offset, min(maxTokens, maxListTokens))}, nil
	})
}

// search keeps the tools whose name or description has any of the words, those with most first.
func search(all []Tool, query string) (found []Tool) {
	words := strings.Fields(strings.ToLower(query))
	if len(words) == 0 {
		return all
	}
	score := map[string]int{}
	for _, t := range all {
		text := strings.ToLower(t.Name + " " + t.Description)
		for _, word := range words {
			if strings.Contains(text, word) {
				score[t.Name]++
			}
		}
		if score[t.Name] > 0 {
			found = append(found, t)
		}
	}
	slices.SortStableFunc(found, func(x, y Tool) int { return score[y.Name] - score[x.Name] })
	return found
}

// listPage lists tools from an offset. It always shows one, so that paging moves on however small maxTokens is.
func listPage(found []Tool, offset, maxTokens int) string {
	var page strings.Builder
	for i, t := range found[offset:] {
		about := strings.Fields(summary(t.Description) + " " + Fit(signatureOf(t.given), maxSignatureTokens))
		line := strings.TrimSuffix(t.Name+": "+strings.Join(about, " "), ": ") + "\n"
		maxTokens -= tokens.Estimate(line)
		if maxTokens < 0 && i > 0 {
			fmt.Fprintf(&page, `[%d more: ask with arguments {"offset":%d}, or {"search":"words"}]`, len(found)-offset-i, offset+i)
			break
		}
		page.WriteString(line)
	}
	return page.String()
}

// summary is the start of a description's first sentence, on one line.
func summary(description string) string {
	paragraph, _, _ := strings.Cut(strings.TrimSpace(description), "\n\n")
	sentence, _, _ := strings.Cut(whitespace.Collapse(paragraph), ". ")
	if short := fmt.Sprintf("%.*s", summaryChars, sentence); short != sentence {
		return short + "…"
	}
	return strings.TrimSuffix(sentence, ".")
}

// Group returns the one entry, named prefix*, that stands for all of a server's tools.
// The function members is not called until the model wants one.
func Group(prefix, summary string, members func(context.Context) ([]Tool, error)) Tool {
	return Tool{Name: prefix + "*", Summary: summary, Signature: "{search?}", members: members}
}
