package outbox

import (
	"context"
	"log/slog"
	"slices"
	"strings"
	"sync"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/base/redact"
	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/gateway/mailbox"
	"github.com/chela-agent/chela/internal/gateway/preview"
)

// Replies has what the replies of one gateway share. It is safe for concurrent use.
type Replies struct {
	Writer *mailbox.Writer
	// Channel returns the connection for a chat, or nil.
	Channel func(channel.Chat) channel.Channel
	Log     *slog.Logger

	pacer preview.Pacer
}

// A Turn describes the turn whose reply goes to a chat.
type Turn struct {
	Runtime *agent.Runtime
	Address agent.Address
	Chat    channel.Chat
	// Ticket is the id in the inbox of the first message that the turn answers, which is the same when it is resumed.
	Ticket int64
	// ReplyTo returns the id of the chat message that an output is to be shown as answering, or "".
	ReplyTo func(output agent.Output, first bool) string
}

// A Reply takes one turn's messages to its chat, each of them once: as a preview while it is written, and then through the outbox.
// A fault in what it does before the turn's end only leaves the messages for [Reply.Finish].
type Reply struct {
	Turn
	replies   *Replies
	streaming channel.Streaming
	ledger    *ledger
	secrets   func() []string
	repeats   repeats

	// mu guards the rest, since sub-agents emit events from their own goroutines.
	mu     sync.Mutex
	unsent strings.Builder // the text of the messages that are not in the outbox yet
	whole  int             // how much of that is from messages that have ended
	stream *preview.Stream
	begun  bool            // A stream was started for that text, or the channel has none.
	left   preview.Remains // of streams that have ended, until the outbox has them
}

// Begin returns a turn's reply, which goes on from what an interrupted run of that turn had sent.
// The caller must call [Reply.Finish] or [Reply.Abandon].
func (rs *Replies) Begin(ctx context.Context, t Turn) (*Reply, error) {
	r := &Reply{
		Turn: t, replies: rs, streaming: channel.StreamingOf(t.Runtime.Config, t.Chat),
		ledger:  &ledger{store: t.Runtime.Store, writer: rs.Writer, chat: t.Chat, memo: progressPrefix + t.Address.Key},
		secrets: sync.OnceValue(t.Runtime.Config.Secrets.Values),
	}
	return r, r.ledger.open(ctx, t.Ticket)
}

// Handle takes the turn's next event, and ignores those that are not about its text. A preview stops changing when ctx ends.
func (r *Reply) Handle(ctx context.Context, e agent.Event) {
	if r.streaming < channel.StreamParagraphs {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	switch e := e.(type) {
	case agent.TextDelta:
		r.unsent.WriteString(e.Text)
		if !r.begun {
			r.stream, r.begun = r.startStream(ctx), true
		}
		r.stream.Show(r.unsent.String())
	case agent.MessageEnd:
		r.stream.Hold()
		if r.unsent.Len() > r.whole {
			r.unsent.WriteString("\n\n")
		}
		r.whole = r.unsent.Len()
	case agent.MessageRestart:
		r.retract(ctx)
	}
}

func (r *Reply) startStream(ctx context.Context) *preview.Stream {
	if len(r.left.Previews) > 0 {
		return nil // The database did not take the last ones, and a new stream would store its own in their place.
	}
	return preview.Start(ctx, preview.Options{
		Channel: r.replies.Channel(r.Chat), Chat: r.Chat, ReplyTo: r.ReplyTo(agent.Output{}, len(r.ledger.current().Outputs) == 0),
		Visible: r.visible, Ledger: r.ledger, Pacer: &r.replies.pacer, Log: r.replies.Log,
	})
}

// visible returns what a preview may show of a text. It shows no part of a secret, and nothing that the chat has got already.
func (r *Reply) visible(text string) string {
	if r.repeats.mayBe(text) {
		return ""
	}
	text = redact.CutPartial(r.Runtime.Mask(text), r.secrets())
	if r.streaming == channel.StreamParagraphs {
		return text[:max(0, strings.LastIndex(text, "\n\n"))]
	}
	return text
}

// retract takes back the message that is being written.
func (r *Reply) retract(ctx context.Context) {
	if r.unsent.Len() == r.whole {
		return
	}
	kept := r.unsent.String()[:r.whole]
	r.unsent.Reset()
	r.unsent.WriteString(kept)
	r.keep(r.stream.Retract(ctx))
	if len(r.left.Previews) > 0 {
		r.commit(ctx, nil)
	}
}

// keep notes the end of the stream, with what that left in the chat.
func (r *Reply) keep(remains preview.Remains) {
	r.stream, r.begun = nil, false
	if len(remains.Previews) > 0 {
		r.left = remains
	}
}

// Forward is the session's [agent.Session.Interim]. It sends those of the turn's outputs so far that have not been sent.
func (r *Reply) Forward(ctx context.Context, outputs []agent.Output) {
	if r.streaming == channel.StreamNothing {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.keep(r.stream.End())
	r.unsent.Reset()
	r.whole = 0
	fresh := r.ledger.current().unsent(outputs)
	if len(fresh) == 0 && len(r.left.Previews) == 0 {
		return
	}
	committed := r.commit(ctx, fresh)
	if committed && len(fresh) > 0 {
		r.repeats.setForwarded(fresh[len(fresh)-1].Text)
	}
}

// commit puts outputs in the outbox in place of the previews, and reports whether it could.
func (r *Reply) commit(ctx context.Context, fresh []agent.Output) bool {
	err := r.ledger.commit(ctx, func(p *progress, w *mailbox.Writes) {
		r.post(w, *p, fresh)
		p.Previews = nil
		for _, output := range fresh {
			p.Outputs = append(p.Outputs, digest(output.Text))
		}
	})
	if err != nil {
		r.replies.Log.Warn("part of a reply waits for the end of its turn", "chat", r.Chat.Address(), "error", err)
		return false
	}
	r.left = preview.Remains{}
	return true
}

// post adds the writes that send outputs and end the previews. It returns how many messages that makes.
func (r *Reply) post(w *mailbox.Writes, p progress, outputs []agent.Output) (sent int) {
	previews := r.left.Previews
	for _, output := range outputs {
		output = p.withoutRepeats(output)
		if output.Text == "" && len(output.Files) == 0 {
			continue
		}
		d := mailbox.Delivery{
			Chat: r.Chat, Text: r.Runtime.Mask(output.Text), Files: output.Files, ReplyTo: r.ReplyTo(output, len(p.Outputs)+sent == 0),
			Origin: mailbox.Origin{Conversations: []agent.Address{r.Address}},
		}
		if d.Text != "" && !r.left.Unsettled {
			d.Previews, previews = previews, nil
		}
		w.Send(d)
		sent++
	}
	w.Discard(previews)
	return sent
}

// Remark sends a line about the turn's work, which notifies nobody. It is dropped rather than hold anything up.
func (r *Reply) Remark(ctx context.Context, markdown string) {
	d := mailbox.Delivery{Chat: r.Chat, Text: markdown, ReplyTo: r.ReplyTo(agent.Output{}, false), Aside: true}
	if err := r.replies.Writer.Post(ctx, d); err != nil {
		r.replies.Log.Warn("a line about a tool call was not sent", "chat", r.Chat.Address(), "error", err)
	}
}

// Finish adds the writes that send the rest of the turn's outputs, and that leave no preview. It reports whether any message is among them.
func (r *Reply) Finish(w *mailbox.Writes, outputs []agent.Output) (spoke bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.keep(r.stream.End())
	p := r.ledger.current()
	sent := r.post(w, p, p.unsent(outputs))
	r.ledger.close(w)
	r.left, r.begun = preview.Remains{}, true
	return sent > 0
}

// Abandon ends a reply whose turn is to be resumed, and does nothing after [Reply.Finish]. As that may be a long way off,
// it makes one attempt to remove the previews. The run that resumes the turn makes sure of it.
func (r *Reply) Abandon(ctx context.Context) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.keep(r.stream.End())
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), abandonTimeout)
	defer cancel()
	for _, p := range slices.Backward(r.left.Previews) {
		if p.ID != "" { // A search could find the previews of a gateway that has taken the turn over.
			_ = removePreview(ctx, r.replies.Channel(r.Chat), p)
		}
	}
	r.left, r.begun = preview.Remains{}, true
}
