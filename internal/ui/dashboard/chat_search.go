package dashboard

import (
	"context"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/agent/reply"
	"github.com/chela-agent/chela/internal/channel/markup"
	"github.com/chela-agent/chela/internal/guard/policy"
	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/llm"
)

const (
	maxHits   = 50
	maxTitled = 20
	maxWords  = 12
	// searchedTitles is how many of the latest conversations are found by their titles too.
	searchedTitles = 1000
	// snippetLength is in characters, of which snippetLead come before the word that was found.
	snippetLength, snippetLead = 140, 30
)

// A searchQuery asks for an agent's titles and messages that hold every word of a text.
type searchQuery struct {
	Agent string `json:"agent"`
	Text  string `json:"text"`
}

// A searchHit is a message that was found.
type searchHit struct {
	Chat    chatView  `json:"chat"`
	Seq     int64     `json:"seq"`
	At      time.Time `json:"at"`
	Snippet string    `json:"snippet"`
}

// A searchResult is what a search has found, the latest first.
type searchResult struct {
	Titled []chatView  `json:"titled"` // by their titles
	Hits   []searchHit `json:"hits"`
}

// searchChats returns the latest conversations and messages that match.
func searchChats(ctx context.Context, rt *agent.Runtime, q searchQuery) (searchResult, error) {
	words := strings.Fields(q.Text)
	if len(words) == 0 {
		return searchResult{Titled: []chatView{}, Hits: []searchHit{}}, nil
	}
	chats, err := listChats(ctx, rt, policy.KeyPrefix(q.Agent), searchedTitles)
	if err != nil {
		return searchResult{}, err
	}
	titled := slices.DeleteFunc(chats, func(c chatView) bool {
		title := strings.ToLower(c.Title)
		return slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(title, strings.ToLower(word)) })
	})
	hits, err := searchMessages(ctx, rt, q.Agent, words[:min(len(words), maxWords)])
	return searchResult{Titled: titled[:min(len(titled), maxTitled)], Hits: hits}, err
}

func searchMessages(ctx context.Context, rt *agent.Runtime, agentID string, words []string) ([]searchHit, error) {
	all := rt.Store.Chats()
	found, err := all.Search(ctx, policy.KeyPrefix(agentID), words, maxHits)
	if err != nil {
		return nil, err
	}
	ids := make([]int64, len(found))
	for i, hit := range found {
		ids[i] = hit.Conversation
	}
	chats, err := all.WithIDs(ctx, ids...)
	hits, zone := []searchHit{}, zoneOf(rt, agentID)
	for _, hit := range found {
		i := slices.IndexFunc(chats, func(c store.Chat) bool { return c.ID == hit.Conversation })
		snippet, shown := snippetOf(hit, words[0])
		if i >= 0 && shown {
			hits = append(hits, searchHit{Chat: describeChat(rt, chats[i]), Seq: hit.Seq, At: hit.At.In(zone), Snippet: snippet})
		}
	}
	return hits, err
}

// snippetOf returns the text round a word of a message. It reports false if the word is only in a part that the page does not show.
func snippetOf(hit store.Hit, word string) (snippet string, shown bool) {
	var text string
	if hit.Role == llm.User {
		typed, files := splitUserMessage(hit.Text)
		for _, file := range files {
			typed += " " + file.Name + " " + file.Note
		}
		text = typed
	} else {
		parsed := reply.Parse(hit.Text)
		text = markup.Render(parsed.Text, markup.Plain{}) + " " + strings.Join(parsed.Media, " ")
	}
	lower := strings.ToLower(text) // It has as many characters as the text, if not as many bytes.
	at := strings.Index(lower, strings.ToLower(word))
	if at < 0 {
		return "", false
	}
	if skipped := utf8.RuneCountInString(lower[:at]) - snippetLead; skipped > 0 {
		text = "…" + string([]rune(text)[skipped:])
	}
	return shorten(text, snippetLength), true
}
