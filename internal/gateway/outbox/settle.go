package outbox

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/chela-agent/chela/internal/gateway/cron/cronstore"
	"github.com/chela-agent/chela/internal/gateway/mailbox"
	"github.com/chela-agent/chela/internal/gateway/notice"
	"github.com/chela-agent/chela/internal/store"
)

// settle returns the writes that take a delivery of so many parts out of the outbox, and tell its origin what became of it.
func (s *Sender) settle(ctx context.Context, item store.Item, d mailbox.Delivery, parts int) *mailbox.Writes {
	w := s.Writer.Begin(store.Posted(item))
	if len(d.Lost) == 0 {
		s.Stats.Delivered.Add(1)
		s.Log.Debug("delivered", "chat", d.Chat.Address())
		w.Add(store.MarkNotices(store.Seen, d.Notices...))
		if d.Run != nil {
			w.Add(cronstore.SettleRun(*d.Run, "", w.Now))
		}
		return w
	}
	s.Stats.Undelivered.Add(1)
	s.Log.Error("a message could not be delivered", "chat", d.Chat.Address(), "error", d.Lost[0].Cause)
	switch {
	case d.Brief != "":
		brief := d.Brief + "\n\n(The text that went with this was refused too. `chela doctor` and the conversation have it.)"
		w.Send(mailbox.Delivery{Chat: d.Chat, Text: brief, Origin: mailbox.Origin{Notices: d.Notices}})
	case len(d.Notices) > 0:
		w.Add(store.MarkNotices(store.Unseen, d.Notices...))
	case !d.Optional:
		s.reportLoss(ctx, w, item, d, parts)
	}
	return w
}

// lossNoticeID returns the id of the notice that says why the outbox item with an id was not delivered.
func lossNoticeID(item int64) string { return fmt.Sprint(lossPrefix, item) }

const lossPrefix = "outbox "

// IsLoss reports whether a notice says that a message was not delivered.
func IsLoss(n store.Notice) bool { return strings.HasPrefix(n.ID, lossPrefix) }

// reportLoss tells the owner, the model and the cron job of the parts that were lost, and their reader of the gap.
func (s *Sender) reportLoss(ctx context.Context, w *mailbox.Writes, item store.Item, d mailbox.Delivery, parts int) {
	rt, release := s.Borrow()
	defer release()
	cause, _, _ := strings.Cut(rt.Mask(d.Lost[0].Cause), "\n")
	what := describeLoss(d, cmp.Or(d.Subject, "a message"), parts)
	loss := fmt.Sprintf("%s could not be sent to %s chat %s: %s", what, d.Chat.Service, d.Chat.ID, cause)
	publicLoss := describeLoss(d, "a message", parts) + " could not be sent" // The subject and the cause may be private.
	if d.Run != nil {
		w.Add(cronstore.SettleRun(*d.Run, loss, w.Now))
	}

	n := store.Notice{ID: lossNoticeID(item.ID), Text: notice.Warning(loss), Quote: lostText(d), Problem: true}
	if len(d.Conversations) > 0 {
		n.Key = d.Conversations[0].Key
	}
	// Services refuse many emoji, and the model that is still waiting can pick another. Only it reads this notice.
	if d.Emoji != "" && !w.Now.After(d.AwaitedUntil) {
		n.At, n.Problem = w.Now, false
		w.Add(store.Notify(n, store.Seen))
		return
	}
	owner := s.Destinations.Owner(ctx, rt.Config, notice.AgentOf(n.Key))
	notice.Add(w, owner, n)

	if w.Now.After(d.AwaitedUntil) {
		for _, conversation := range d.Conversations {
			told := loss
			if notice.MustWithholdCause(ctx, rt, conversation) {
				told = publicLoss
			}
			w.TellModel(conversation, notice.Sentence(told)+" The owner is being told.")
		}
	}
	readerSeesGap := len(d.Lost) < parts || len(d.Files) > 0
	if readerSeesGap && (owner.Chat == nil || owner.Chat.Address() != d.Chat.Address()) {
		w.Send(mailbox.Delivery{Chat: d.Chat, Text: notice.Warning(publicLoss), Origin: mailbox.Origin{Optional: true}})
	}
}

func lostText(d mailbox.Delivery) string {
	var texts []string
	for _, lost := range d.Lost {
		texts = append(texts, lost.Text)
	}
	return strings.TrimSpace(strings.Join(texts, "\n\n"))
}

// describeLoss names what was lost of a delivery of so many parts.
func describeLoss(d mailbox.Delivery, subject string, parts int) string {
	switch {
	case d.Emoji != "":
		return "the reaction " + d.Emoji
	case len(d.Lost) == parts && len(d.Files) == 0:
		return subject
	}
	pieces := parts - len(d.Files)
	var names []string
	for _, lost := range d.Lost {
		switch {
		case lost.File != "":
			names = append(names, fmt.Sprintf("the file %.80q", lost.File))
		case pieces == 1:
			names = append(names, subject)
		default:
			names = append(names, fmt.Sprintf("part %d of %d of %s", lost.Index+1, pieces, subject))
		}
	}
	return strings.Join(names, " and ")
}
