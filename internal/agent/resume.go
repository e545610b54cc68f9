package agent

import (
	"context"
	"errors"

	"github.com/chela-agent/chela/llm"
	"github.com/chela-agent/chela/window"
)

// ErrSuspended is the cause of a cancellation which says that [Session.Resume] will
// take the turn up again, so that half a reply is not kept as the answer.
var ErrSuspended = errors.New("the gateway is stopping")

// Resume finishes the turn of the conversation's latest [Message.Ticket], which
// a process began and did not see through. The reply has all that the model
// said in it. No tool call is made twice: one without a result is answered as interrupted.
func (s *Session) Resume(ctx context.Context, m Message, emit func(Event)) (Reply, error) {
	t := &turn{Session: s, message: m, listener: emit}
	err := t.bounded(ctx, func(ctx context.Context) error {
		if t.recall(ctx) {
			return nil
		}
		t.window().Sync(t.draft, t.now())
		return t.work(ctx)
	})
	return t.reply, err
}

// recall puts what the turn has said so far in its reply, and reports whether it is over.
func (t *turn) recall(ctx context.Context) (over bool) {
	ticket := t.Conversation.Settings.Ticket
	var last window.Entry
	for _, e := range t.window().Entries {
		switch {
		case e.Seq <= ticket.Seq:
		case e.Role == llm.User && e.Tag != reportTag && e.Tag != nudgeTag: // a later turn has had it in its history
			return true
		default:
			if last = e; e.Role == llm.Assistant {
				t.say(ctx, e.Message)
			}
		}
	}
	return last.Role == llm.Assistant && len(last.Calls) == 0
}
