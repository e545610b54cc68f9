package dashboard

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/agent/reply"
	"github.com/chela-agent/chela/internal/guard/policy"
	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/internal/ui/command"
	"github.com/chela-agent/chela/llm"
)

// An Overview lists the agents, conversations and commands that the page offers.
type Overview struct {
	Agents   []string  `json:"agents"` // the default first
	Chats    []Chat    `json:"chats"`  // latest first
	Commands []Command `json:"commands"`
}

// A Command is a chat command, named as it is typed.
type Command struct {
	Name    string `json:"name"`
	Summary string `json:"summary"`
	Tabular bool   `json:"tabular"` // its answer is text in columns, and not Markdown
}

// A Chat is a conversation that has a message.
type Chat struct {
	ID      int64         `json:"id"`
	Address agent.Address `json:"address"`
	Title   string        `json:"title"`
	Updated time.Time     `json:"updated"`
	Shared  bool          `json:"shared"`
	// Current says that Address leads to this conversation, and not to one for another audience.
	Current bool `json:"current"`
}

const listedChats = 500

// ShowOverview lists every agent's conversations.
func ShowOverview(ctx context.Context, rt *agent.Runtime, _ struct{}) (Overview, error) {
	first, err := rt.Config.Agents.Get("")
	if err != nil {
		return Overview{}, err
	}
	others := slices.DeleteFunc(rt.Config.Agents.IDs(), func(id string) bool { return id == first.ID })
	o := Overview{Agents: append([]string{first.ID}, others...), Chats: []Chat{}}
	for name, summary := range command.All() {
		parsed, _ := command.Parse(name)
		o.Commands = append(o.Commands, Command{name, summary, parsed.Tabular()})
	}
	listings, err := rt.Store.List(ctx, new(store.Conversation), true)
	for _, l := range listings[:min(len(listings), listedChats)] {
		key, _ := policy.ParseKey(l.Key, "") // A stored key is well formed.
		o.Chats = append(o.Chats, Chat{
			ID: l.ID(), Address: agent.Address{Agent: key.Agent, Key: l.Key, SessionID: l.SessionID}, Title: title(key, l), Updated: l.Updated,
			Shared: l.Shared, Current: key.Kind != policy.Subagent && policy.NewAudience(rt.Config, key, "").Shared == l.Shared,
		})
	}
	return o, err
}

func title(key policy.Key, l store.Listing) string {
	switch key.Kind {
	case policy.Main:
		return "Main"
	case policy.Local:
		return l.SessionID
	case policy.Subagent:
		return "Sub-agent: " + cmp.Or(l.Settings.Label, l.Settings.Task)
	}
	return strings.ReplaceAll(strings.TrimPrefix(l.Key, "agent:"+key.Agent+":"), ":", " ")
}

// A TranscriptQuery asks for the last entries between two positions. Zero is no bound.
type TranscriptQuery struct {
	ID     int64 `json:"id"`
	After  int64 `json:"after"`
	Before int64 `json:"before"`
}

// An Entry is a message, as a person is to read it.
type Entry struct {
	Seq    int64          `json:"seq"`
	At     time.Time      `json:"at"`
	Role   llm.Role       `json:"role"`
	Text   string         `json:"text"`
	Tag    string         `json:"tag,omitempty"` // of a message in the user's role that no user wrote
	Calls  []llm.ToolCall `json:"calls,omitempty"`
	Failed bool           `json:"failed,omitempty"`
}

const entriesPerPage = 60

// ShowTranscript returns a page of a conversation, oldest first.
func ShowTranscript(ctx context.Context, rt *agent.Runtime, q TranscriptQuery) ([]Entry, error) {
	stored, err := rt.Store.Between(ctx, q.ID, q.After, cmp.Or(q.Before, math.MaxInt64), entriesPerPage)
	entries := make([]Entry, len(stored))
	for i, e := range stored {
		if e.Role == llm.Assistant {
			e.Text = reply.Parse(e.Text).Text
		}
		entries[i] = Entry{e.Seq, e.At, e.Role, e.Text, e.Tag, e.Calls, e.Failed}
	}
	return entries, err
}
