package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/base/panics"
	"github.com/chela-agent/chela/internal/base/tokens"
	"github.com/chela-agent/chela/llm"
)

// An errand is a turn of another conversation that this turn started: a
// sub-agent's, or the answer to sessions_send. The turn waits for them all.
type errand struct {
	key, label string
	cancel     context.CancelFunc
	done       chan struct{} // closed once reply and err are set
	reply      Reply
	err        error
}

// startErrand runs a message in other, which the caller must then leave alone. Of its events, the owner sees only warnings.
func (t *turn) startErrand(ctx context.Context, other *Session, m Message, finished func()) *errand {
	ctx, cancel := context.WithCancel(ctx)
	e := &errand{key: other.Conversation.Key, label: other.Conversation.Settings.Label, cancel: cancel, done: make(chan struct{})}
	t.errands = append(t.errands, e)
	own := t.Conversation.Key
	go func() {
		defer close(e.done)
		defer finished()
		defer cancel()
		e.err = panics.Catch(func() error {
			unlock, err := lockFor(ctx, t.Store, own, e.key)
			if err != nil {
				return err
			}
			defer unlock()
			if err := other.load(ctx, other.Conversation.SessionID); err != nil { // it may have moved on meanwhile
				return err
			}
			e.reply, err = other.Turn(ctx, m, func(event Event) {
				if event.Kind == Warning {
					t.warn(event.Text)
				}
			})
			return err
		})
	}()
	return e
}

func (e *errand) running() bool {
	select {
	case <-e.done:
		return false
	default:
		return true
	}
}

// collect waits for an errand, takes it off the list, and returns its outcome for the model.
func (t *turn) collect(e *errand) string {
	<-e.done
	t.errands = slices.DeleteFunc(t.errands, func(other *errand) bool { return other == e })
	t.reply.Usage, t.reply.Calls = t.reply.Usage.Add(e.reply.Usage), append(t.reply.Calls, e.reply.Calls...)

	name, last := e.key, "(no reply)"
	if e.label != "" {
		name += fmt.Sprintf(" (%q)", e.label)
	}
	if n := len(e.reply.Said); n > 0 {
		last = e.reply.Said[n-1].Text
	}
	if e.err != nil {
		t.warn(fmt.Sprintf("%s failed: %v", name, e.err))
		cause, _, _ := strings.Cut(e.err.Error(), "\n") // a stack is for the log
		return t.Mask(fmt.Sprintf("%s failed: %s\nIts last words: %s", name, cause, last))
	}
	if e.reply.Stop == llm.Cut {
		return t.Mask(name + " was cut off at the model's output limit, after:\n" + last)
	}
	return t.Mask(name + " answered:\n" + last)
}

// announce waits for the errands, and puts their outcomes to the model as one message.
func (t *turn) announce(ctx context.Context) error {
	if slices.ContainsFunc(t.errands, (*errand).running) && ctx.Err() == nil {
		t.emit(Event{Progress, "waiting for sub-agents"})
	}
	room := t.draft.Budget.Input() / 8 / len(t.errands)
	var outcomes []string
	for len(t.errands) > 0 {
		outcome := t.collect(t.errands[0])
		if start := tokens.Prefix(outcome, room); start != outcome {
			outcome = start + "\n[truncated; sessions_history has all of it]"
		}
		outcomes = append(outcomes, outcome)
	}
	t.begin(llm.Message{Role: llm.User, Text: strings.Join(outcomes, "\n\n")}, reportTag)
	return errors.Join(t.Save(ctx), ctx.Err())
}

// endErrands stops those that a failed turn leaves behind, and keeps what they did for the next.
func (t *turn) endErrands(ctx context.Context) error {
	if len(t.errands) == 0 {
		return nil
	}
	for _, e := range t.errands {
		e.cancel()
		<-e.done
	}
	return t.announce(context.WithoutCancel(ctx))
}

// Tags for messages that no user wrote. Neither is a notice, as a model wrote their text.
const (
	reportTag = "report"
	relayTag  = "relay"
)
