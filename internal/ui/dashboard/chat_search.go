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
	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/llm"
)

const (
	maxHits  = 50
	maxWords = 12
	// snippetLength is in characters, of which snippetLead come before the word that was found.
	snippetLength, snippetLead = 140, 30
)

// A SearchQuery asks for an agent's messages that hold every word of a text.
type SearchQuery struct {
	Agent string `json:"agent"`
	Text  string `json:"text"`
}

// A Hit is a message that was found.
type Hit struct {
	Chat    Chat      `json:"chat"`
	Seq     int64     `json:"seq"`
	At      time.Time `json:"at"`
	Snippet string    `json:"snippet"`
}

// Search returns the latest messages that match.
func Search(ctx context.Context, rt *agent.Runtime, q SearchQuery) ([]Hit, error) {
	hits, words := []Hit{}, strings.Fields(q.Text)
	if len(words) == 0 {
		return hits, nil
	}
	all := store.Chats{Store: rt.Store}
	found, err := all.Search(ctx, keyPrefix(q.Agent), words[:min(len(words), maxWords)], maxHits)
	if err != nil {
		return nil, err
	}
	ids := make([]int64, len(found))
	for i, hit := range found {
		ids[i] = hit.Conversation
	}
	chats, err := all.WithIDs(ctx, ids...)
	for _, hit := range found {
		i := slices.IndexFunc(chats, func(c store.Chat) bool { return c.ID == hit.Conversation })
		snippet, shown := snippetOf(hit, words[0])
		if i >= 0 && shown {
			hits = append(hits, Hit{Chat: describeChat(rt, chats[i]), Seq: hit.Seq, At: hit.At.In(zoneOf(rt, q.Agent)), Snippet: snippet})
		}
	}
	return hits, err
}

// snippetOf returns the text round a word of a message. It reports false if the word is only in a part that the page does not show.
func snippetOf(hit store.Hit, word string) (snippet string, shown bool) {
	var text string
	if hit.Role == llm.User {
		typed, refs := typedIn(hit.Text)
		for _, ref := range refs {
			typed += " " + nameOf(ref)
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
