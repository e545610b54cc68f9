package channels

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/base/timespan"
	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/gateway/notice"
	"github.com/chela-agent/chela/internal/gateway/outbox"
	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/llm"
	"github.com/chela-agent/chela/window"
)

// deliveryWait is how long the service may take over a reply. After that it is failing, and the gateway tries again by itself.
const deliveryWait = time.Minute

// A reply is the answer that a gateway owes to one message. It is followed through the database, which any gateway writes to.
type reply struct {
	rt  *agent.Runtime
	to  channel.Inbound
	key string
	// since and earlier tell the problems that have come up since the message from the others.
	since   time.Time
	earlier []store.Notice
}

func expectReply(ctx context.Context, rt *agent.Runtime, to channel.Inbound, key string) (r *reply, err error) {
	r = &reply{rt: rt, to: to, key: key, since: rt.Now().Add(-time.Hour)}
	r.earlier, err = rt.Store.Notices().Problems(ctx, r.since)
	return r, err
}

// await waits until the turn is over and the chat is owed nothing, and calls check meanwhile. It
// reports whether the model answered, which it does not for a chat command.
func (r *reply) await(ctx context.Context, check func(context.Context) error) (answered bool, err error) {
	if err := r.drain(ctx, store.Inbox, r.key, check); err != nil {
		return false, err
	}
	late := errors.New("the service has not taken the reply yet; `chela doctor` says why")
	sending, cancel := context.WithTimeoutCause(ctx, deliveryWait, late)
	defer cancel()
	if err := r.drain(sending, store.Outbox, r.to.Chat.Address(), check); err != nil {
		return false, err
	}
	return r.judge(ctx)
}

func (r *reply) drain(ctx context.Context, box store.Mailbox, lane string, check func(context.Context) error) error {
	for timespan.Wait(ctx, pollInterval) {
		if busy, err := r.rt.Store.Mailboxes().HasWork(ctx, box, lane); err != nil || !busy {
			return err
		}
		if err := check(ctx); err != nil {
			return err
		}
	}
	return context.Cause(ctx)
}

func (r *reply) judge(ctx context.Context) (answered bool, err error) {
	s, err := r.rt.Peek(ctx, agent.Address{Key: r.key, Channel: r.to.Chat.Service, Sender: r.to.Sender.ID})
	if err != nil {
		return false, err
	}
	entries, text := s.Conversation.Window.Entries, strings.TrimSpace(r.to.Text)
	reachedModel := slices.ContainsFunc(entries, func(e window.Entry) bool { return e.Role == llm.User && strings.Contains(e.Text, text) })
	switch {
	case !reachedModel && strings.HasPrefix(text, "/"):
		return false, nil
	case !reachedModel || entries[len(entries)-1].Role != llm.Assistant:
		return false, errors.New("the account works and you are its owner, but the model gave no answer. " +
			"The chat has the cause, and `chela doctor --live` the fix")
	}
	problems, err := r.rt.Store.Notices().Problems(ctx, r.since)
	for _, n := range problems {
		if outbox.IsLoss(n) && !slices.ContainsFunc(r.earlier, func(known store.Notice) bool { return known.ID == n.ID }) {
			return false, fmt.Errorf("the model answered, but: %s", notice.Cause(n))
		}
	}
	return err == nil, err
}
