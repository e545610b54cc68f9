package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/channel/route"
	"github.com/chela-agent/chela/internal/guard/policy"
	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/internal/tool"
)

// receiptWait is how long the message tool waits to hear that the service has taken a message.
const receiptWait = 15 * time.Second

// A messenger puts what the message tool sends in the outbox, from any process.
type messenger struct {
	run  *tool.Run
	link Link
}

func (m messenger) Send(ctx context.Context, to recipient, text, replyTo string, files []channel.File) (deliveryReceipt, error) {
	chat, err := m.chat(ctx, to)
	if err != nil {
		return deliveryReceipt{}, err
	}
	if replyTo == "current" {
		if replyTo = ""; m.origin(ctx) != nil && m.origin(ctx).Chat.Address() == chat.Address() {
			replyTo = m.origin(ctx).ID
		}
	}
	return m.deliver(ctx, delivery{Chat: chat, Text: text, Files: files, ReplyTo: replyTo})
}

func (m messenger) React(ctx context.Context, to recipient, messageID, emoji string) (deliveryReceipt, error) {
	chat, err := m.chat(ctx, to)
	if err != nil {
		return deliveryReceipt{}, err
	}
	if messageID == "" && to.Target == "" && m.origin(ctx) != nil {
		messageID = m.origin(ctx).ID
	}
	if messageID == "" {
		return deliveryReceipt{}, errors.New("messageId is missing")
	}
	return m.deliver(ctx, delivery{Chat: chat, ReplyTo: messageID, Emoji: emoji})
}

// deliver posts a message, and waits a while for its outcome.
func (m messenger) deliver(ctx context.Context, d delivery) (deliveryReceipt, error) {
	const lastLook = time.Second // so that a failure at the end of the wait is told twice, and not never
	d.AwaitedUntil = m.run.Now().Add(receiptWait - lastLook)
	if !m.run.Isolated && m.run.Policy.Key.Kind != policy.Subagent { // those have no next message
		key := m.run.Policy.Key
		d.Conversations = []agent.Address{{Key: m.run.Conversation.Key, Channel: key.Channel, Sender: m.run.Policy.Sender}}
	}
	var id int64
	if err := m.run.Store.Apply(ctx, store.PostAs(&id, d.Chat.Address(), m.run.Now(), d)); err != nil {
		return deliveryReceipt{}, err
	}
	m.link.posted(d.Chat.Address())
	return awaitReceipt(ctx, m.run.Store, id)
}

// awaitReceipt watches an outbox item, which any gateway on the database may be sending.
func awaitReceipt(ctx context.Context, s *store.Store, id int64) (deliveryReceipt, error) {
	waiting, cancel := context.WithTimeout(ctx, receiptWait)
	defer cancel()
	for pause := time.Millisecond; ; pause = min(2*pause, 100*time.Millisecond) {
		select {
		case <-time.After(pause):
		case <-waiting.Done():
		}
		item, owed, err := s.FindPost(ctx, id)
		switch {
		case err != nil:
			return deliveryReceipt{Pending: true, Cause: "its state cannot be read"}, nil
		case !owed:
			return deliveryReceipt{}, lossOf(ctx, s, id)
		case waiting.Err() != nil:
			d, _ := decodeDelivery(item) // without it there is only no cause
			return deliveryReceipt{Pending: true, Cause: d.Waiting}, nil
		}
	}
}

// lossOf returns why an item that has left the outbox was not delivered, or nil if it was.
func lossOf(ctx context.Context, s *store.Store, id int64) error {
	n, err := s.Notice(ctx, lossNotice(id))
	switch {
	case errors.Is(err, store.ErrNoNotice):
		return nil
	case err != nil:
		return err
	}
	return errors.New(strings.TrimPrefix(n.Text, warningSign) + " The owner is being told.")
}

// origin is nil for a run that a model started, which is in no chat of its own.
func (m messenger) origin(ctx context.Context) *channel.Inbound {
	if m.run.Policy.Caller != nil {
		return nil
	}
	return channel.Origin(ctx)
}

// chat fills in what a recipient leaves out from the chat that the turn is in, or from the only account.
func (m messenger) chat(ctx context.Context, to recipient) (channel.Chat, error) {
	if here := m.origin(ctx); here != nil && cmp.Or(to.Channel, here.Chat.Service) == here.Chat.Service {
		if to.Target == "" && cmp.Or(to.Account, here.Chat.Account) == here.Chat.Account {
			chat := here.Chat
			chat.Thread = cmp.Or(to.Thread, chat.Thread)
			return chat, nil
		}
		to.Channel, to.Account = here.Chat.Service, cmp.Or(to.Account, here.Chat.Account)
	}
	if to.Target == "" {
		return channel.Chat{}, errors.New("target is missing, and this turn is in no chat of that channel and account")
	}
	presence, _ := m.link.find()
	accounts := slices.DeleteFunc(slices.Clone(presence.Channels), func(c ChannelStatus) bool {
		return c.State == "off" || cmp.Or(to.Channel, c.Service) != c.Service || cmp.Or(to.Account, c.Account) != c.Account
	})
	if len(accounts) != 1 {
		services, _ := m.link.Services()
		return channel.Chat{}, fmt.Errorf("%d accounts match; give channel (one of %v) and, if it has several, accountId", len(accounts), services)
	}
	chat, err := route.Target(accounts[0].Service, accounts[0].Account, to.Target)
	chat.Thread = cmp.Or(to.Thread, chat.Thread)
	return chat, err
}
