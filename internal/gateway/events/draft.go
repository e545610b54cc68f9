package events

import (
	"strings"

	"github.com/chela-agent/chela/internal/agent"
)

// A Draft is what a turn under way has shown since its last whole message, for a reader who has missed the events.
type Draft struct {
	Conversation Conversation
	Turn         string
	Trigger      agent.Trigger
	// After is the last entry of the transcript before the message. Once there is a later one, the transcript has the message.
	After          int64
	Text, Thinking string
	// Progress is the latest event's text, if that was an [agent.Progress].
	Progress string
}

// A draft collects a turn's events. The hub's lock guards it.
type draft struct {
	after          int64
	text, thinking strings.Builder
	progress       string
}

func (d *draft) add(e agent.Event) {
	d.progress = ""
	switch e := e.(type) {
	case agent.TextDelta:
		d.text.WriteString(e.Text)
	case agent.ThinkingDelta:
		d.thinking.WriteString(e.Text)
	case agent.MessageRestart:
		*d = draft{after: d.after}
	case agent.MessageEnd:
		if d.text.Len() > 0 {
			d.text.WriteString("\n\n") // The runtime's own messages follow each other without an entry between them.
		}
	case agent.Progress:
		d.progress = e.Text
	}
}

// SetLastEntry records where the turn's transcript ends. A new entry holds what the turn has shown so far, so the draft starts again.
func (t *Turn) SetLastEntry(seq int64) {
	t.hub.mu.Lock()
	defer t.hub.mu.Unlock()
	if seq != t.draft.after {
		t.draft = draft{after: seq}
	}
}

// Drafts returns a draft for each turn that is under way. They are for an owner alone.
func (h *Hub) Drafts() []Draft {
	h.mu.Lock()
	defer h.mu.Unlock()
	drafts := make([]Draft, 0, len(h.running))
	for t := range h.running {
		d := &t.draft
		drafts = append(drafts, Draft{
			Conversation: t.conversation, Turn: t.id, Trigger: t.trigger,
			After: d.after, Text: d.text.String(), Thinking: d.thinking.String(), Progress: d.progress,
		})
	}
	return drafts
}
