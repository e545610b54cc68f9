package agent

import (
	"context"

	"github.com/chela-agent/chela/internal/store"
)

// FailureTag is for a note of what went wrong after a turn, or outside any.
const FailureTag = "failure"

// Note adds a line to the conversation that the model sees with the next message. It does so once for a ticket.
func (s *Session) Note(ctx context.Context, m Message, emit func(Event)) error {
	if s.Conversation.Settings.Ticket.ID >= m.Ticket {
		return nil
	}
	t := &turn{Session: s, listener: emit}
	if err := t.resetIfDue(ctx); err != nil {
		return err
	}
	t.appendTagged(m.Tag, m.Text)
	s.Conversation.Settings.Ticket = store.Ticket{ID: m.Ticket, Seq: t.window().State.Last}
	return s.Save(ctx)
}
