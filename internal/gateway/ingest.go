package gateway

import (
	"context"
	"errors"
	"log/slog"
	"sync/atomic"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/base/recent"
	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/channel/route"
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/gateway/destination"
	"github.com/chela-agent/chela/internal/gateway/mailbox"
	"github.com/chela-agent/chela/internal/gateway/notice"
	"github.com/chela-agent/chela/internal/gateway/question"
	"github.com/chela-agent/chela/internal/gateway/runner"
	"github.com/chela-agent/chela/internal/guard/policy"
	"github.com/chela-agent/chela/internal/store"
)

// IngestStats count the messages from chats since the start.
type IngestStats struct {
	Received, Dropped, Duplicates atomic.Int64
}

// An ingest takes messages in, from chats and from callers. It stores each for its turn, but carries out an urgent command at once.
type ingest struct {
	borrow    func() (*agent.Runtime, func())
	router    func(*config.Config) *route.Router
	writer    *mailbox.Writer
	callers   *runner.Callers
	commands  runner.Commands
	controls  runner.Controls
	questions question.Board
	owners    destination.Finder
	// ownerWrote is told of each private chat in which an owner writes.
	ownerWrote func(channel.Chat, agent.Address)
	warn       func(string)
	stats      *IngestStats
	refusals   *refusalLog
	log        *slog.Logger
	// digests are those of the latest chat messages, by their source.
	digests recent.Map[digest]
}

func (i *ingest) ask(ctx context.Context, r Request) (Answer, error) {
	rt, release := i.borrow()
	defer release()
	key, err := rt.Key(ctx, r.Address)
	if err != nil {
		return Answer{}, err
	}
	if _, urgent := i.commands.Classify(r.Message.Text); urgent {
		text, err := i.runUrgent(ctx, rt, r.Address, r.Message.Text)
		r.Emit(agent.TextDelta{Text: text})
		return Answer{Reply: agent.Reply{Outputs: []agent.Output{{Text: text}}}}, err
	}
	r.Address.Key = key.String()
	return i.callers.Ask(ctx, rt.Store, r)
}

// receive returns nil once a chat message needs nothing more from its service.
func (i *ingest) receive(ctx context.Context, in channel.Inbound) error {
	rt, release := i.borrow()
	defer release()
	if in.Quote != "" { // It may be a message that had a secret, and was not stored for that reason.
		in.Quote = rt.Mask(in.Quote)
	}
	switch {
	case in.Press != nil:
		return i.press(ctx, rt.Config, in)
	case in.Inquiry != nil:
		action := i.router(rt.Config).Decide(in, false).Action
		*in.Inquiry = channel.Inquiry{Admitted: action == route.Answer, Pairing: action == route.Pair}
		return nil
	case in.Reaction != "":
		return i.receiveReaction(ctx, rt, in)
	case !in.Edited.IsZero():
		return i.receiveEdit(ctx, rt, in)
	}
	i.stats.Received.Add(1)
	i.digests.Put(sourceOf(in), digestOf(in))
	isCommand, _ := i.commands.Classify(in.Text)
	decision := i.router(rt.Config).Decide(in, isCommand)
	work, row := newRow(rt, in, decision)

	answered, err := i.takeAnswer(ctx, rt.Config, in, row)
	switch {
	case answered || err != nil:
	case decision.OwnerIgnored:
		i.drop(in, decision.Reason)
		err = i.reportUnlisted(ctx, rt, in, decision.Reason)
	case decision.Action == route.Drop:
		i.drop(in, decision.Reason)
	case decision.Action == route.Pair:
		i.drop(in, decision.Reason)
		i.offerPairing(ctx, rt, in)
	case decision.Action == route.Overhear:
		work.Inbound.Text = rt.Mask(in.Text)
		row.State, row.Limit = store.Overheard, decision.HistoryLimit
		err = i.writer.Apply(ctx, store.Receive(row), question.Overtake(in.Chat))
	case decision.Action == route.Answer:
		err = i.accept(ctx, rt, work, row)
	}
	return i.settle(ctx, work, err)
}

// newRow returns a chat message as work, and as a row of the inbox that lacks its state.
func newRow(rt *agent.Runtime, in channel.Inbound, d route.Decision) (mailbox.Work, store.Incoming) {
	work := mailbox.Work{
		Address: agent.Address{Key: d.Key, Channel: in.Chat.Service, Sender: in.Sender.ID},
		Inbound: &in, Deliver: &in.Chat, ReplyToMode: d.ReplyToMode, MaxFileBytes: d.MaxFileBytes, Pause: pauseAfter(in, d.Debounce),
	}
	return work, store.Incoming{Lane: d.Key, Source: sourceOf(in), Written: in.At, At: rt.Now(), Body: work}
}

// markHandled stores a message that gets no turn, without its text, so that a repeat of it fails with [store.ErrDuplicate].
func markHandled(row store.Incoming) store.Change {
	row.Lane, row.State, row.Body = "", store.Handled, nil
	return store.Receive(row)
}

// settle deals with the inbox's refusal of a message, and returns any other error of storing it.
func (i *ingest) settle(ctx context.Context, work mailbox.Work, err error) error {
	switch {
	case errors.Is(err, store.ErrDuplicate):
		i.stats.Duplicates.Add(1)
		return nil
	case errors.Is(err, store.ErrFlood):
		i.drop(*work.Inbound, store.ErrFlood.Error())
		return i.refuseFlood(ctx, work)
	}
	return err
}

// accept stores a chat message that is to be answered.
func (i *ingest) accept(ctx context.Context, rt *agent.Runtime, work mailbox.Work, row store.Incoming) error {
	key, err := policy.ParseKey(work.Address.Key, "")
	if err != nil {
		return err
	}
	key.Channel = work.Address.Channel
	private := !policy.NewAudience(rt.Config, key, work.Address.Sender).Shared
	if _, urgent := i.commands.Classify(work.Inbound.Text); urgent {
		return i.answerUrgent(ctx, rt, work, row, private)
	}

	row.State, row.Limit = store.Waiting, mailbox.MaxWaiting
	w := i.writer.Begin()
	w.Receive(row)
	if chat := work.Inbound.Chat; chat.Kind != channel.Direct {
		w.Add(question.Overtake(chat))
	}
	if private {
		chat := work.Inbound.Chat
		i.ownerWrote(chat, work.Address)
		w.Add(destination.RememberOwnerChat(key.Agent, chat, work.Address))
		if err := notice.SendWaiting(ctx, rt, w, chat); err != nil {
			return err
		}
	}
	return w.Commit(ctx)
}

// answerUrgent first stores the command as handled, so that a repeat of it is not carried out again.
func (i *ingest) answerUrgent(ctx context.Context, rt *agent.Runtime, work mailbox.Work, row store.Incoming, private bool) error {
	if err := i.writer.Apply(ctx, markHandled(row)); err != nil {
		return err
	}
	text, err := i.runUrgent(channel.WithOrigin(ctx, work.Inbound), rt, work.Address, work.Inbound.Text)
	if err != nil {
		i.refusals.add("command not carried out", "session", work.Address.Key, "error", err)
		text = runner.Explain(rt, err, private || i.commands.IsMisuse(err))
	}
	return i.writer.Post(ctx, mailbox.Delivery{Chat: work.Inbound.Chat, Text: text})
}

func (i *ingest) runUrgent(ctx context.Context, rt *agent.Runtime, addr agent.Address, text string) (string, error) {
	s, err := rt.Peek(ctx, addr)
	if err != nil {
		return "", err
	}
	return i.commands.RunUrgent(ctx, s, text, i.controls, runner.WarningsTo(i.warn))
}

func (i *ingest) drop(in channel.Inbound, reason string) {
	i.stats.Dropped.Add(1)
	i.refusals.add("message not answered", "channel", in.Chat.Service, "chat", in.Chat.ID, "sender", in.Sender.ID, "reason", reason)
}

func (i *ingest) offerPairing(ctx context.Context, rt *agent.Runtime, in channel.Inbound) {
	text, err := route.RequestPairing(rt.Config, in, rt.Now())
	if err == nil && text != "" {
		err = i.writer.Post(ctx, mailbox.Delivery{Chat: in.Chat, Text: text, Origin: mailbox.Origin{Optional: true}})
	}
	if err != nil {
		i.warn("pairing failed: " + err.Error()) // Each stranger's message would repeat it.
	}
}

// refuseFlood tells a chat at most once a minute, or the refusals would be a flood of their own.
func (i *ingest) refuseFlood(ctx context.Context, work mailbox.Work) error {
	const text = "Too many messages are waiting here, so new ones are dropped. Send yours again once I have caught up."
	w := i.writer.Begin()
	w.Receive(store.Incoming{Source: "flood " + work.Address.Key + w.Now.Format(" 2006-01-02 15:04"), At: w.Now, State: store.Handled})
	w.Send(mailbox.Delivery{Chat: *work.Deliver, Text: text})
	return ignoreDuplicate(w.Commit(ctx))
}

// ignoreDuplicate counts a message that was stored before as a success.
func ignoreDuplicate(err error) error {
	if errors.Is(err, store.ErrDuplicate) {
		return nil
	}
	return err
}
