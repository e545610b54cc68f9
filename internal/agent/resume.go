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
		answered, overtaken := t.recall(ctx)
		switch {
		case !answered && overtaken && m.Tag == CronTag:
			return errOvertaken
		case answered || overtaken: // a later turn has had the message in its history
			return nil
		}
		t.window().Sync(t.draft, t.now())
		return t.work(ctx)
	})
	return t.reply, err
}

var errOvertaken = errors.New("the conversation went on before the job had its answer")

// recall puts what the turn has said so far in its reply. It reports whether that ends in an answer, and whether a later turn has begun.
func (t *turn) recall(ctx context.Context) (answered, overtaken bool) {
	ticket := t.Conversation.Settings.Ticket
	var last window.Entry
	for _, e := range t.window().Entries {
		switch {
		case e.Seq <= ticket.Seq:
		case e.Role == llm.User && e.Tag != reportTag && e.Tag != nudgeTag:
			return isAnswer(last), true
		default:
			if last = e; e.Role == llm.Assistant {
				t.say(ctx, e.Message)
			}
		}
	}
	return isAnswer(last), false
}

func isAnswer(e window.Entry) bool { return e.Role == llm.Assistant && len(e.Calls) == 0 }
