package runner

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/base/whitespace"
	"github.com/chela-agent/chela/internal/gateway/mailbox"
	"github.com/chela-agent/chela/internal/gateway/outbox"
)

// How many characters /verbose shows of a call's subject, and of its result.
const maxSubject, maxResult = 120, 600

// A chatReply ties a run to the reply that its chat gets. The zero value is that of a run without a chat.
type chatReply struct {
	reply *outbox.Reply
	// spoke says that the turn's end added messages to those that the chat had got.
	spoke bool
}

// begin opens the reply of a run that answers people in a chat.
func (c *chatReply) begin(ctx context.Context, replies *outbox.Replies, run *Run) (err error) {
	b := run.batch
	if b.Deliver == nil || b.Scheduled != nil {
		return nil
	}
	c.reply, err = replies.Begin(ctx, outbox.Turn{
		Runtime: run.Runtime, Address: b.Address, Chat: *b.Deliver, Ticket: b.firstToAnswer().ID,
		ReplyTo: func(output agent.Output, first bool) string { return run.batch.replyTo(output, first) },
	})
	return err
}

// follow has a session's turn shown in the chat as it goes. It returns the context for that turn, and the receiver of its events.
func (c *chatReply) follow(ctx context.Context, s *agent.Session, next func(agent.Event)) (context.Context, func(agent.Event)) {
	if c.reply == nil {
		return ctx, next
	}
	s.Interim = c.reply.Forward
	return c.reply.Track(ctx), func(e agent.Event) {
		next(e)
		c.reply.Handle(ctx, e)
		if line := describeActivity(s, e); line != "" {
			c.reply.Remark(ctx, line)
		}
	}
}

// finish adds the writes that send the outputs which the chat has not got yet, unless the turn was stopped.
func (c *chatReply) finish(w *mailbox.Writes, o Outcome) {
	switch {
	case c.reply == nil:
	case errors.Is(o.Err, ErrStopped):
		c.reply.Finish(w, nil)
	default:
		c.spoke = c.reply.Finish(w, o.Outputs)
	}
}

func (c *chatReply) abandon(ctx context.Context) {
	if c.reply != nil {
		c.reply.Abandon(ctx)
	}
}

// describeActivity returns the Markdown that /verbose shows for an event, or "". Arguments and results are for an owner's eyes alone.
func describeActivity(s *agent.Session, e agent.Event) string {
	if s.Audience.Shared {
		return ""
	}
	switch e := e.(type) {
	case agent.ToolCall:
		if s.Verbose() != "off" {
			name, subject := e.Describe()
			return "🛠️ " + asCode(name+" "+subject)
		}
	case agent.ToolResult:
		if text := strings.TrimSpace(e.Text); s.Verbose() == "full" && text != "" {
			return "```\n" + strings.ReplaceAll(clip(text, maxResult), "``", "`\u200b`\u200b") + "\n```"
		}
	}
	return ""
}

// asCode sets the start of a text as a code span, in which nothing counts as markup, a mention or a link.
func asCode(text string) string {
	line := whitespace.Collapse(strings.ReplaceAll(text, "`", "'"))
	return "`" + clip(line, maxSubject) + "`"
}

func clip(text string, characters int) string {
	if start := fmt.Sprintf("%.*s", characters, text); start != text {
		return start + "…"
	}
	return text
}
