package gateway

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/chela-agent/chela/internal/gateway/cron/cronstore"
	"github.com/chela-agent/chela/internal/store"
)

// settle returns the writes that take a delivery of so many parts out of the outbox, and tell its origin what became of it.
func (g *Gateway) settle(ctx context.Context, item store.Item, d delivery, parts int) *writes {
	w := g.newWrites(store.Posted(item))
	if len(d.Lost) == 0 {
		g.Stats.Delivered.Add(1)
		g.Log.Debug("delivered", "chat", d.Chat.Address())
		w.add(store.MarkNotices(store.Seen, d.Notices...))
		if d.Run != nil {
			w.add(cronstore.SettleRun(*d.Run, "", w.now))
		}
		return w
	}
	g.Stats.Undelivered.Add(1)
	g.Log.Error("a message could not be delivered", "chat", d.Chat.Address(), "error", d.Lost[0].Cause)
	switch {
	case d.Brief != "":
		brief := d.Brief + "\n\n(The text that went with this was refused too. `chela doctor` and the conversation have it.)"
		w.send(delivery{Chat: d.Chat, Text: brief, origin: origin{Notices: d.Notices}})
	case len(d.Notices) > 0:
		w.add(store.MarkNotices(store.Unseen, d.Notices...))
	case !d.Optional:
		g.reportLoss(ctx, w, item, d, parts)
	}
	return w
}

// lossNotice is the id of the notice that says why the outbox item with an id was not delivered.
func lossNotice(item int64) string { return fmt.Sprint("outbox ", item) }

// reportLoss tells the owner, the model and the job of the parts that were lost, and their reader of a gap.
func (g *Gateway) reportLoss(ctx context.Context, w *writes, item store.Item, d delivery, parts int) {
	gen, release := g.acquire()
	defer release()
	cause, _, _ := strings.Cut(gen.Mask(d.Lost[0].Cause), "\n")
	what, public := d.describeLoss(cmp.Or(d.Subject, "a message"), parts), d.describeLoss("a message", parts)
	loss := fmt.Sprintf("%s could not be sent to %s chat %s: %s", what, d.Chat.Service, d.Chat.ID, cause)
	if d.Run != nil {
		w.add(cronstore.SettleRun(*d.Run, loss, w.now))
	}

	n := store.Notice{ID: lossNotice(item.ID), Text: warning(loss), Problem: true}
	var texts []string
	for _, lost := range d.Lost {
		texts = append(texts, lost.Text)
	}
	n.Quote = strings.TrimSpace(strings.Join(texts, "\n\n"))
	if len(d.Conversations) > 0 {
		n.Key = d.Conversations[0].Key
	}
	owner := g.ownerDestination(ctx, gen, agentOfKey(n.Key))
	w.notify(owner, n)

	if w.now.After(d.AwaitedUntil) {
		for _, conversation := range d.Conversations {
			told := loss
			if gen.isShared(ctx, conversation) {
				told = public + " could not be sent"
			}
			w.tellModel(conversation, sentence(told)+" The owner is being told.")
		}
	}
	readerNotices := len(d.Lost) < parts || len(d.Files) > 0
	if readerNotices && (owner.chat == nil || owner.chat.Address() != d.Chat.Address()) {
		w.send(delivery{Chat: d.Chat, Text: warning(public + " could not be sent"), origin: origin{Optional: true}})
	}
}

// describeLoss names what was lost of a delivery of so many parts.
func (d delivery) describeLoss(subject string, parts int) string {
	switch {
	case d.Emoji != "":
		return "the reaction " + d.Emoji
	case len(d.Lost) == parts && len(d.Files) == 0:
		return subject
	}
	var names []string
	for _, lost := range d.Lost {
		if pieces := parts - len(d.Files); lost.File != "" {
			names = append(names, fmt.Sprintf("the file %.80q", lost.File))
		} else if pieces == 1 {
			names = append(names, subject)
		} else {
			names = append(names, fmt.Sprintf("part %d of %d of %s", lost.Index+1, pieces, subject))
		}
	}
	return strings.Join(names, " and ")
}
