// Package notice tells the owner of what nobody was there to see: in their private chat if they have one, and else at their next contact.
package notice

import (
	"cmp"
	"context"
	"crypto/rand"
	"slices"
	"strings"
	"time"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/gateway/destination"
	"github.com/chela-agent/chela/internal/gateway/mailbox"
	"github.com/chela-agent/chela/internal/guard/policy"
	"github.com/chela-agent/chela/internal/store"
)

// Add has the owner told of something. While the notice's topic is open it does nothing, and neither do the writes that also makes.
func Add(w *mailbox.Writes, owner destination.Destination, n store.Notice, also ...func(*mailbox.Writes)) {
	n.ID, n.At = cmp.Or(n.ID, rand.Text()), w.Now
	state := store.Unseen
	if owner.Chat != nil {
		state = store.InChat
	}
	ifNew := func(then ...store.Change) store.Change { return store.Notify(n, state, then...) }
	w.OnlyIf(ifNew, func(w *mailbox.Writes) {
		if owner.Chat != nil {
			w.Send(delivery(*owner.Chat, n))
		}
		for _, more := range also {
			more(w)
		}
	})
}

func delivery(chat channel.Chat, notices ...store.Notice) mailbox.Delivery {
	var ids, whole, brief []string
	for _, n := range notices {
		ids, whole, brief = append(ids, n.ID), append(whole, n.String()), append(brief, n.Text)
	}
	d := mailbox.Delivery{Chat: chat, Text: strings.Join(whole, "\n\n"), Origin: mailbox.Origin{Notices: ids}}
	if !slices.Equal(whole, brief) {
		d.Brief = strings.Join(brief, "\n\n")
	}
	return d
}

// SendWaiting sends the notices that have waited for a contact to the chat in which an owner has just written.
func SendWaiting(ctx context.Context, rt *agent.Runtime, w *mailbox.Writes, chat channel.Chat) error {
	waiting, err := rt.Store.Notices().Unseen(ctx, time.Time{})
	if err != nil || len(waiting) == 0 {
		return err
	}
	d := delivery(chat, dated(rt, waiting)...)
	w.Add(store.MarkNotices(store.InChat, d.Notices...))
	w.Send(d)
	return nil
}

// Waiting returns what the terminal or the dashboard is to show the owner: the notices
// that no chat has got, or is about to get. They are returned again until [MarkSeen].
func Waiting(ctx context.Context, rt *agent.Runtime) ([]store.Notice, error) {
	const inFlight = 30 * time.Second
	notices, err := rt.Store.Notices().Unseen(ctx, rt.Now().Add(-inFlight))
	if len(notices) == 0 {
		return nil, err
	}
	return dated(rt, notices), err
}

// MarkSeen records that the owner was shown a notice.
func MarkSeen(ctx context.Context, rt *agent.Runtime, id string) error {
	return rt.Store.Apply(ctx, store.MarkNotices(store.Seen, id))
}

// dated starts each notice that has waited with its time.
func dated(rt *agent.Runtime, notices []store.Notice) []store.Notice {
	zone := time.Local
	if first, err := rt.Config.Agents.Get(""); err == nil {
		zone = first.Zone
	}
	for i, n := range notices {
		if rt.Now().Sub(n.At) >= mailbox.LateAfter {
			notices[i].Text = "From " + n.At.In(zone).Format("Mon 2 Jan at 15:04") + ": " + n.Text
		}
	}
	return notices
}

// MustWithholdCause reports whether a conversation must not learn the cause of a failure, which can name paths, servers and other chats.
func MustWithholdCause(ctx context.Context, rt *agent.Runtime, conversation agent.Address) bool {
	s, err := rt.Peek(ctx, conversation)
	return err != nil || s.Audience.Shared
}

// AgentOf returns the agent whose owner hears of a conversation's failures. For what is no key it returns "", the default agent.
func AgentOf(key string) string {
	parsed, _ := policy.ParseKey(key, "")
	return parsed.Agent
}
