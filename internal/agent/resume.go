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
	t := newTurn(s, m, newEmitter(emit))
	err := t.run(ctx, func(ctx context.Context) error {
		answered, overtaken := t.restoreReply(ctx)
		switch {
		case !overtaken && t.transcript.endsWithheld():
			return errTurnedDown
		case !answered && overtaken && m.Tag == CronTag:
			return errOvertaken
		case answered || overtaken: // A later turn had the message in its history, and so has dealt with it.
			return nil
		}
		t.transcript.window().Sync(t.plan().draft, s.now())
		return t.loop(ctx, s.Conversation.Settings.Ticket.Seq)
	})
	return *t.reply, err
}

// errOvertaken says that a later turn began before an interrupted job had its answer.
var errOvertaken = errors.New("the conversation went on before the job had its answer")

// errTurnedDown says that an interrupted turn had already ended in a refusal or a rejection.
var errTurnedDown = errors.New("the model's provider turned that down, and it will not be sent again")

// restoreReply restores the turn's reply from the transcript. It reports whether that ends in an answer, and whether a later turn
// has begun.
func (t *turn) restoreReply(ctx context.Context) (answered, overtaken bool) {
	ticket := t.session.Conversation.Settings.Ticket
	var last window.Entry
	for _, e := range t.transcript.window().Entries {
		switch {
		case e.Seq <= ticket.Seq:
		case e.Role == llm.User && !e.Steers && e.Tag != reportTag && e.Tag != retryTag && e.Tag != stopTag:
			return isAnswer(last), true
		default:
			last = e
			if e.Role == llm.Assistant {
				t.output.add(ctx, t.plan().run, e.Message)
			}
		}
	}
	return isAnswer(last), false
}

func isAnswer(e window.Entry) bool { return e.Role == llm.Assistant && len(e.Calls) == 0 }
