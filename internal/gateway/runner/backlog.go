package runner

import (
	"context"
	"slices"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/store"
)

// Backlog returns people's messages that wait in a session's conversation, and that no turn has taken.
func (r *Runner) Backlog(ctx context.Context, s *agent.Session) ([]Message, error) {
	lane, taken := s.Conversation.Key, s.Conversation.Settings.Ticket.ID
	if b, running := r.running.batchOf(lane); running && b.firstToAnswer().ID > taken {
		taken = b.last.ID // The run has not stored its message yet, or is for a command.
	}
	waiting, err := r.readInbox(ctx, s.Runtime.Store, lane)
	return slices.DeleteFunc(waiting, func(m Message) bool { return m.ID <= taken || m.Overheard || !m.isPersons() }), err
}

// Drop discards messages of a conversation's backlog. The text of those from the page stays there, to be sent again.
// It returns the callers who wait for the others, to be told with [Callers.Dismiss] at their gateways.
func (r *Runner) Drop(ctx context.Context, c *store.Conversation, backlog []Message) (callers []string, err error) {
	if len(backlog) == 0 {
		return nil, nil
	}
	w := r.Writer.Begin()
	for _, m := range backlog {
		w.Add(store.HandleOne(m.ID))
		if m.FromPage {
			unsent := store.Annotation{Kind: store.AnnotatedUnsent, Seq: c.Window.State.Last, At: w.Now, Text: m.Message.Text}
			w.Add(store.Annotate(c.ID(), unsent))
		}
		if m.Caller != "" {
			callers = append(callers, m.Caller)
		}
	}
	if err := w.Commit(ctx); err != nil {
		return nil, err
	}
	return callers, nil
}
