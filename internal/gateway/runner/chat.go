package runner

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/base/panics"
	"github.com/chela-agent/chela/internal/base/timespan"
	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/gateway/mailbox"
	"github.com/chela-agent/chela/internal/gateway/notice"
	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/llm"
)

// A chatTask answers people: a batch of a chat's messages, or one message from a caller.
type chatTask struct {
	run      *Run
	runner   *Runner
	batching batching
	waiting  []Message
}

// Perform answers the batch or, if a turn had begun, the part of it that this turn had taken.
func (t chatTask) Perform(ctx context.Context, o *Outcome) error {
	run := t.run
	return run.Runtime.With(ctx, run.batch.Address, 0, func(s *agent.Session) error {
		if ctx.Err() != nil {
			return ctx.Err() // The caller left while the message waited.
		}
		taken := s.Conversation.Settings.Ticket.ID
		if taken >= run.batch.firstToAnswer().ID {
			run.batch, _ = t.batching.next(t.waiting, taken)
		}
		b := run.batch
		m := b.forModel(s.Agent.Zone)
		if b.Inbound != nil {
			m.Outside = b.outside(run.Runtime.Config)
		}
		s.Asker = run.caller.ask
		if b.Inbound != nil || b.FromPage || run.caller.show != nil || run.Answered != nil {
			run.LetAsk(s)
		}
		if b.Inbound != nil {
			from := t.runner.Channel(b.Inbound.Chat)
			stopTyping := showTyping(ctx, from, b.Inbound.Chat)
			defer stopTyping()
			if taken < m.Ticket && run.Answered == nil {
				var err error
				m, err = b.compose(ctx, s, from)
				if err != nil {
					return err
				}
			}
		}
		defer run.attachBackground(s, m)(ctx)
		steered, end := steering{turn: b, session: s, runner: t.runner}.attach(ctx, &m)
		defer end()
		return run.Respond(channel.WithOrigin(steered, b.last.Inbound), s, m, o)
	})
}

// showTyping keeps the typing sign up until stop is called. It is a courtesy, so its failures are ignored.
func showTyping(ctx context.Context, c channel.Channel, chat channel.Chat) (stop func()) {
	ctx, stop = context.WithCancel(ctx)
	if c == nil {
		return stop
	}
	go func() {
		for {
			_ = panics.Catch(func() error { return c.Typing(ctx, chat) })
			if !timespan.Wait(ctx, 4*time.Second) {
				return
			}
		}
	}()
	return stop
}

// Retry never asks for another try, since a person is there to be told of the failure.
func (chatTask) Retry(Outcome) time.Duration { return 0 }

// Conclude tells the chat why the model's messages end, if they end early. The owner hears of a failure whose cause nobody has seen.
func (t chatTask) Conclude(ctx context.Context, o Outcome, w *mailbox.Writes) {
	b, rt := t.run.batch, t.run.Runtime
	if errors.Is(o.Err, ErrStopped) {
		return
	}
	if text := t.explainFault(o); b.Deliver != nil && text != "" {
		w.Send(mailbox.Delivery{Chat: *b.Deliver, Text: text})
	}
	causeIsSeen := t.run.caller.waits() || b.FromPage && o.conversation != 0 || b.Deliver != nil && o.private
	if !o.failed() || causeIsSeen {
		return
	}
	agentID := notice.AgentOf(b.Address.Key)
	text := Explain(rt, fmt.Errorf("a message in %s got no answer: %w", b.Address.Key, o.Err), true)
	notice.Add(w, t.runner.Destinations.Owner(ctx, rt.Config, agentID), store.Notice{
		Topic:   notice.Topic{Kind: notice.Outage, Subject: agentID, Detail: "chats"}.String(),
		Text:    text + "\nI will not tell you of others until I have answered again.",
		Problem: true,
	})
}

// explainFault returns what the chat must be told of how its turn ended, beyond what the model said, or "".
func (t chatTask) explainFault(o Outcome) string {
	fault := o.Fault()
	switch {
	case fault == nil || o.Paused():
		return ""
	case errors.Is(fault, errCut) && o.Empty:
		return "⚠️ The model spent all of its output on reasoning, and gave no answer. A lower /think level may help."
	case errors.Is(fault, errCut):
		return "⚠️ That was cut off at the model's output limit. Ask me to go on."
	case o.Stop == llm.Refused && !o.private:
		return "⚠️ The model's provider refused to answer that, so I have left it out of our conversation."
	case errors.Is(fault, agent.ErrUnfinished) && !o.private:
		return "⚠️ I had to stop before I was done."
	case !errors.Is(fault, ErrEmpty):
		return Explain(t.run.Runtime, fault, o.private || o.misuse)
	case t.run.batch.expectsAnswer():
		return "⚠️ The model gave no answer. Please ask again."
	}
	return ""
}

func (b batch) expectsAnswer() bool {
	in := b.last.Inbound
	return in != nil && (in.Addressed || in.Chat.Kind == channel.Direct)
}

// replyTo returns the id of the chat message that an output is to be shown as answering, or "".
func (b batch) replyTo(output agent.Output, first bool) string {
	switch {
	case b.Inbound == nil || b.ReplyToMode == "off":
		return ""
	case output.ReplyTo != "" && output.ReplyTo != "current":
		return output.ReplyTo
	case output.ReplyTo != "" || b.ReplyToMode == "all" || b.ReplyToMode == "first" && first:
		return b.last.Inbound.ID
	}
	return ""
}
