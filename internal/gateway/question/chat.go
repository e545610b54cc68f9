package question

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/chela-agent/chela/internal/base/timespan"
	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/gateway/mailbox"
	"github.com/chela-agent/chela/internal/guard/approval"
	"github.com/chela-agent/chela/internal/store"
)

// settleWait is how long an answer waits for the messages that are on their way to its chat. A person can see one before that is recorded.
const settleWait = 2 * time.Second

// Press takes an owner's press of a button. It returns what to tell them, which is "" if the press has counted.
func (b Board) Press(ctx context.Context, value string) (reply string, err error) {
	id, word, _ := strings.Cut(value, " ")
	answer, _ := approval.ParseAnswer(word, approval.Refuse)
	_, err = b.Answer(ctx, id, answer)
	if !errors.Is(err, ErrNotOpen) {
		return "", err
	}
	q, found, err := Find(ctx, b.Store, id)
	if found && q.State == Answered {
		return "That was answered already: " + strings.ReplaceAll(q.Outcome(), "`", ""), err
	}
	return "That request is no longer open, so nothing was allowed.", err
}

// Reply takes an owner's message that [approval.ParseAnswer] accepts, if it is meant for a question in its chat, and reports
// whether it did. It then stores the change received, which may refuse a repeat of the message.
func (b Board) Reply(ctx context.Context, in channel.Inbound, received store.Change) (taken bool, err error) {
	open, settled, err := b.openIn(ctx, in)
	if err != nil || len(open) == 0 {
		return false, err
	}
	w := b.Writer.Begin(received)
	at := slices.IndexFunc(open, func(q Question) bool { return q.isRepliedToBy(in) })
	if at < 0 {
		open = slices.DeleteFunc(open, func(q Question) bool { return q.Chat.Thread != in.Chat.Thread })
		switch {
		case len(open) == 0 || in.ReplyTo != "" || in.Quote != "":
			return false, nil
		case !settled || !slices.ContainsFunc(open, func(q Question) bool { return !q.Overtaken }):
			return false, b.hint(ctx, open[len(open)-1])
		case len(open) > 1:
			const several = "%d requests are open, so I have not taken that as an answer. Use the buttons of the one that you mean, " +
				"reply to it, or send its `/approve` line."
			w.Send(remark(in.Chat, fmt.Sprintf(several, len(open))))
			return true, w.Commit(ctx)
		}
		at = 0
	}
	answer, _ := approval.ParseAnswer(in.Text, open[at].PlainYes())
	w.Send(remark(in.Chat, open[at].answer(w, answer).Outcome()))
	err = w.Commit(ctx)
	if errors.Is(err, mailbox.ErrStale) {
		w = b.Writer.Begin(received)
		w.Send(remark(in.Chat, "That request is no longer open."))
		err = w.Commit(ctx)
	}
	return true, err
}

// remark returns a message that asks nothing, and so leaves a bare yes to the questions before it.
func remark(chat channel.Chat, text string) mailbox.Delivery {
	return mailbox.Delivery{
		Chat: chat, Text: text, Question: &mailbox.QuestionRef{Role: mailbox.Remarks}, Origin: mailbox.Origin{Optional: true},
	}
}

// hint says, once for each question, that a message went to the assistant and did not answer it.
func (b Board) hint(ctx context.Context, q Question) error {
	if q.Hinted {
		return nil
	}
	w := b.Writer.Begin(revise(q.ID, func(stored *Question) store.Change {
		stored.Hinted = true
		return nil
	}))
	const text = "🔐 I took that as a reply to the latest message. An earlier request is still open: " +
		"use its buttons, reply to it, or send `/approve %s %s`."
	w.Send(remark(*q.Chat, fmt.Sprintf(text, q.ID, q.PlainYes())))
	return w.Commit(ctx)
}

// openIn returns the questions that a message's chat had when that was written, and that are still open.
// Settled is false if the chat may have got a message that is not recorded yet.
func (b Board) openIn(ctx context.Context, in channel.Inbound) (open []Question, settled bool, err error) {
	arrived := time.Now()
	list := func() ([]Question, error) {
		all, err := ListOpen(ctx, b.Store)
		return slices.DeleteFunc(all, func(q Question) bool { return !q.isIn(in) }), err
	}
	open, err = list()
	if err != nil || len(open) == 0 {
		return nil, false, err
	}
	settled = b.awaitDeliveries(ctx, in.Chat) && b.awaitDeliveries(ctx, *open[len(open)-1].Chat)
	open, err = list()
	now := b.Writer.Begin().Now
	return slices.DeleteFunc(open, func(q Question) bool { return !q.IsAnswerable(now) || !q.wasShownBefore(in, arrived) }), settled, err
}

// awaitDeliveries reports whether a chat is owed nothing, now or after a short wait.
func (b Board) awaitDeliveries(ctx context.Context, chat channel.Chat) bool {
	ctx, cancel := context.WithTimeout(ctx, settleWait)
	defer cancel()
	for {
		owed, err := b.Store.Mailboxes().HasWork(ctx, store.Outbox, chat.Address())
		if err == nil && !owed {
			return true
		}
		if !timespan.Wait(ctx, 10*time.Millisecond) {
			return false
		}
	}
}

// isIn reports whether the question was sent to a message's chat, in whichever thread.
func (q Question) isIn(in channel.Inbound) bool {
	if q.Chat == nil || q.Chat.Service != in.Chat.Service || q.Chat.Account != in.Chat.Account {
		return false
	}
	return q.Chat.ID == in.Chat.ID || q.Chat.Kind == channel.Direct && in.Chat.Kind == channel.Direct && q.Chat.ID == in.Sender.ID
}

// wasShownBefore reports whether the question was in the chat when a message was written. Some services give whole seconds
// only, so within one second the ids decide, which rise with time on all that have buttons.
func (q Question) wasShownBefore(in channel.Inbound, arrived time.Time) bool {
	if q.Message == nil {
		return false
	}
	written, shown := cmp.Or(in.At, arrived).Unix(), q.Message.At.Unix()
	if written != shown || q.Message.ID == "" {
		return written >= shown
	}
	return cmp.Or(cmp.Compare(len(in.ID), len(q.Message.ID)), cmp.Compare(in.ID, q.Message.ID)) > 0
}

// isRepliedToBy reports whether a message replies to the question, or is in a thread that starts at it. Without
// an id to go by, the quote must hold the question's own, which the model never sees.
func (q Question) isRepliedToBy(in channel.Inbound) bool {
	if q.Message.ID == "" {
		return strings.Contains(in.Quote, q.ID)
	}
	return in.ReplyTo == q.Message.ID || in.ReplyTo == "" && in.Chat.Thread == q.Message.ID && in.Quote != ""
}
