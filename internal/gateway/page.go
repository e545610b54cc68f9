package gateway

import (
	"context"
	"errors"
	"time"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/gateway/attach"
	"github.com/chela-agent/chela/internal/gateway/events"
	"github.com/chela-agent/chela/internal/gateway/mailbox"
	"github.com/chela-agent/chela/internal/gateway/question"
	"github.com/chela-agent/chela/internal/guard/approval"
	"github.com/chela-agent/chela/internal/store"
)

// A Page is the gateway as its page uses it. Nobody waits for the turn of a message from there:
// all that comes of it is stored with its conversation, for any tab to read.
type Page struct {
	Events *events.Hub

	gateway string
	ingest  *ingest
}

// Page returns the gateway's side of the page.
func (g *Gateway) Page() Page { return Page{Events: &g.Events, gateway: g.id, ingest: g.ingest} }

// A PageMessage is what an owner has written on the page.
type PageMessage struct {
	// ID is the same if the page sends the message again, as after an answer that was lost.
	ID      string
	Address agent.Address
	Text    string
	// Files are the refs that [attach.Upload] gave.
	Files []string
	// Edit is set if the message replaces an earlier one.
	Edit *mailbox.Edit
}

// Send stores a message for its turn. It carries out an urgent command at once, and takes a bare yes or no for an open question.
func (p Page) Send(ctx context.Context, m PageMessage) error {
	i := p.ingest
	rt, release := i.borrow()
	defer release()
	s, err := openStored(ctx, rt, m.Address)
	if err != nil {
		return err
	}
	if len(m.Files) > 0 && !i.commands.NeedsTurn(m.Text) {
		return errors.New("a command takes no files; send it by itself")
	}
	row := store.Incoming{Lane: s.Conversation.Key, Source: "page " + m.ID, At: rt.Now(), State: store.Waiting, Limit: mailbox.MaxWaiting}
	if _, urgent := i.commands.Classify(m.Text); urgent {
		return ignoreDuplicate(p.runUrgent(ctx, s, m, row))
	}
	answered, err := p.takeAnswer(ctx, s, m, row)
	if answered || err != nil {
		return ignoreDuplicate(err)
	}

	message := agent.Message{Text: m.Text}
	if err := attach.Uploaded(ctx, s, &message, m.Files); err != nil {
		return err
	}
	message, saveImages := message.ForInbox(rt.Store)
	m.Address.Key = row.Lane
	row.Body = mailbox.Work{Address: m.Address, Message: message, FromPage: true, Edit: m.Edit, Gateway: p.gateway}
	w := i.writer.Begin(saveImages)
	w.Receive(row)
	return ignoreDuplicate(w.Commit(ctx))
}

// Stop does what /stop does. The turn itself records that it was stopped.
func (p Page) Stop(ctx context.Context, addr agent.Address) error {
	rt, release := p.ingest.borrow()
	defer release()
	_, err := p.ingest.runUrgent(ctx, rt, addr, "/stop")
	return err
}

// openStored opens a conversation for reading. It first stores one that is new, since annotations need its id.
func openStored(ctx context.Context, rt *agent.Runtime, addr agent.Address) (*agent.Session, error) {
	s, err := rt.Peek(ctx, addr)
	if err != nil || s.Conversation.ID() != 0 {
		return s, err
	}
	const lockTimeout = 2 * time.Second
	saveErr := rt.With(ctx, addr, lockTimeout, func(s *agent.Session) error { return s.Save(ctx) })
	s, err = rt.Peek(ctx, addr)
	if err == nil && s.Conversation.ID() == 0 { // Otherwise a turn that held the lock has stored it.
		err = saveErr
	}
	return s, err
}

// runUrgent carries out a command, and stores it with its answer.
func (p Page) runUrgent(ctx context.Context, s *agent.Session, m PageMessage, row store.Incoming) error {
	if err := p.ingest.writer.Apply(ctx, markHandled(row)); err != nil {
		return err
	}
	rt, c := s.Runtime, s.Conversation
	typed := store.Annotation{Kind: store.AnnotatedCommand, Seq: c.Window.State.Last, At: rt.Now(), Text: rt.Mask(m.Text)}
	answer := typed
	text, err := p.ingest.runUrgent(ctx, rt, m.Address, m.Text)
	answer.Kind, answer.Text = store.AnnotatedAnswer, text
	if err != nil {
		answer.Kind, answer.Text = store.AnnotatedFailure, rt.Mask(err.Error())
	}
	return p.ingest.writer.Apply(ctx, store.Annotate(c.ID(), typed, answer))
}

// takeAnswer reports whether a message is a bare yes or no, and has answered the question that the conversation's latest turn asked.
func (p Page) takeAnswer(ctx context.Context, s *agent.Session, m PageMessage, row store.Incoming) (bool, error) {
	answer, isAnswer := approval.ParseAnswer(m.Text, approval.AllowOnce)
	if !isAnswer || len(m.Files) > 0 || m.Edit != nil || !s.Audience.Owner {
		return false, nil
	}
	open, err := question.ListOpen(ctx, s.Runtime.Store)
	for _, q := range open {
		if q.Chat != nil || q.Run.Kind != question.Turn || q.Run.Ticket != s.Conversation.Settings.Ticket.ID {
			continue
		}
		if err := p.ingest.writer.Apply(ctx, markHandled(row)); err != nil {
			return false, err
		}
		_, err = p.ingest.questions.Answer(ctx, q.ID, answer)
		return true, err
	}
	return false, err
}
