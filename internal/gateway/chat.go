package gateway

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/base/panics"
	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/store"
)

// A chatTask answers people: a batch of a chat's messages, or one from a caller.
type chatTask struct {
	*run
	waiting []queued
}

// perform answers the batch or, if a turn had begun, the part of it that this had taken.
func (t chatTask) perform(ctx context.Context, o *outcome) error {
	return t.gen.With(ctx, t.batch.Address, 0, func(s *agent.Session) error {
		if ctx.Err() != nil {
			return ctx.Err() // its caller left while it waited
		}
		taken := s.Conversation.Settings.Ticket.ID
		if taken >= firstToAnswer(t.batch).ID {
			t.batch, _ = nextBatch(t.gen, t.waiting, taken)
		}
		t.caller.emit(agent.Event{Kind: agent.Start})
		b := t.batch
		m := b.message(s.Agent.Zone)
		s.Asker = t.caller.ask
		if b.Inbound != nil {
			from := t.g.channelOf(b.Inbound.Chat)
			s.Asker = t.g.askInChat(b.Inbound.Chat)
			defer showTyping(ctx, from, b.Inbound.Chat)()
			if taken < m.Ticket {
				b.addImages(ctx, from, &m)
			}
		}
		return t.respond(channel.WithOrigin(ctx, b.last.Inbound), s, m, o)
	})
}

func firstToAnswer(b batch) queued {
	return b.messages[slices.IndexFunc(b.messages, func(q queued) bool { return !q.Overheard })]
}

// showTyping keeps the sign up until stop. It is a courtesy, so failures do not count.
func showTyping(ctx context.Context, c channel.Channel, chat channel.Chat) (stop func()) {
	ctx, stop = context.WithCancel(ctx)
	go func() {
		for c != nil {
			_ = panics.Catch(func() error { return c.Typing(ctx, chat) })
			select {
			case <-time.After(4 * time.Second):
			case <-ctx.Done():
				return
			}
		}
	}()
	return stop
}

// conclude sends the chat what was said, and why there is no more. The owner hears of a failure whose cause nobody has seen.
func (t chatTask) conclude(ctx context.Context, o outcome, w *writes) {
	b := t.batch
	if errors.Is(o.err, errStopped) {
		return
	}
	if b.Deliver != nil {
		for i, said := range o.Outputs {
			d := messageFrom(said, *b.Deliver, b.Address)
			d.ReplyTo = b.replyTo(said, i == 0)
			w.send(d)
		}
		if text := t.explainFault(o); text != "" {
			w.send(delivery{Chat: *b.Deliver, Text: text})
		}
	}
	if causeIsSeen := t.caller.waits() || b.Deliver != nil && o.private; o.failed() && !causeIsSeen {
		agentID := agentOfKey(b.Address.Key)
		text := t.gen.explain(fmt.Errorf("a message in %s got no answer: %w", b.Address.Key, o.err), true)
		w.notify(t.g.ownerDestination(ctx, t.gen, agentID), store.Notice{
			Topic: outageTopic(agentID, "chats"), Problem: true, Text: text + "\nI will not tell you of others until I have answered again.",
		})
	}
}

// explainFault returns what the chat must be told of how its turn ended, beyond what the model said, or "".
func (t chatTask) explainFault(o outcome) string {
	switch fault := o.fault(); {
	case fault == nil:
		return ""
	case errors.Is(fault, errCut):
		return "⚠️ That was cut off at the model's output limit. Ask me to go on."
	case errors.Is(fault, errRefused):
		return "⚠️ The model's provider refused to answer that."
	case !errors.Is(fault, errEmpty):
		return t.gen.explain(fault, o.private)
	case t.batch.expectsAnswer():
		return "⚠️ The model gave no answer. Please ask again."
	}
	return ""
}

func (b batch) expectsAnswer() bool {
	in := b.last.Inbound
	return in != nil && (in.Addressed || in.Chat.Kind == channel.Direct)
}

func (b batch) replyTo(said agent.Output, first bool) string {
	switch {
	case b.Inbound == nil || b.ReplyToMode == "off":
		return ""
	case said.ReplyTo != "" && said.ReplyTo != "current":
		return said.ReplyTo
	case said.ReplyTo != "" || b.ReplyToMode == "all" || b.ReplyToMode == "first" && first:
		return b.last.Inbound.ID
	}
	return ""
}
