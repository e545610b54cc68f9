package outbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/base/blob"
	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/gateway/account"
	"github.com/chela-agent/chela/internal/gateway/mailbox"
	"github.com/chela-agent/chela/internal/gateway/notice"
	"github.com/chela-agent/chela/internal/guard/outsider"
	"github.com/chela-agent/chela/internal/guard/policy"
	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/internal/tool"
)

// receiptWait is how long the message tool waits to hear that the service has taken a message.
const receiptWait = 15 * time.Second

// MessageTool returns a run's message tool. It works from any process, given the accounts of a running gateway.
func MessageTool(run *tool.Run, writer *mailbox.Writer, accounts func() []account.Status) tool.Tool {
	return messageTool(messenger{run, writer, accounts}, run.Attacher())
}

// A messenger puts what the message tool sends in the outbox.
type messenger struct {
	run      *tool.Run
	writer   *mailbox.Writer
	accounts func() []account.Status
}

// Send gives a delivery its chat. It takes "current" for ReplyTo as the message that is being answered.
func (m messenger) Send(ctx context.Context, to recipient, d mailbox.Delivery) (_ deliveryReceipt, err error) {
	d.Chat, err = m.chat(ctx, to)
	if err != nil {
		return deliveryReceipt{}, err
	}
	if err := m.confirm(ctx, to, d.Chat, d.Text, d.Files); err != nil {
		return deliveryReceipt{}, err
	}
	if d.ReplyTo == "current" {
		d.ReplyTo = ""
		if here := m.origin(ctx); here != nil && here.Chat.Address() == d.Chat.Address() {
			d.ReplyTo = here.ID
		}
	}
	if reply := m.replyIn(ctx, d.Chat); reply != nil && reply.repeats.takeForwarded(d.Text) {
		err := reply.noteByTool(ctx, mailbox.Delivery{Text: d.Text}, func(*mailbox.Writes) {})
		if err != nil || len(d.Files) == 0 {
			return deliveryReceipt{Repeat: true}, err
		}
		d.Text = ""
	}
	return m.deliver(ctx, d)
}

// React takes an empty messageID as the message that is being answered.
func (m messenger) React(ctx context.Context, to recipient, messageID, emoji string) (deliveryReceipt, error) {
	chat, err := m.chat(ctx, to)
	if err != nil {
		return deliveryReceipt{}, err
	}
	if here := m.origin(ctx); messageID == "" && to.Target == "" && here != nil {
		messageID = here.ID
	}
	if messageID == "" {
		return deliveryReceipt{}, errors.New("messageId is missing")
	}
	if err := m.confirm(ctx, to, chat, "(a reaction) "+emoji, nil); err != nil {
		return deliveryReceipt{}, err
	}
	return m.deliver(ctx, mailbox.Delivery{Chat: chat, ReplyTo: messageID, Emoji: emoji})
}

// confirm keeps outsiders' text from having a message sent, unasked, to a chat that the owner did not name.
func (m messenger) confirm(ctx context.Context, to recipient, chat channel.Chat, text string, files []blob.File) error {
	guard := m.run.Outsiders("message")
	if !guard.Active() || channel.IsHereOrOwners(ctx, m.run.Config, chat) {
		return nil
	}
	act := outsider.Act{
		What: "send this to " + chat.Service + " " + chat.ID, Detail: notice.WithFiles(text, files),
		Instead: "Nothing was sent. Writing to the user, or to a chat whose id they gave, needs no permission.",
	}
	return guard.ConfirmChat(ctx, act, to.Target, chat.ID)
}

// deliver posts a message, and waits a while for its outcome.
func (m messenger) deliver(ctx context.Context, d mailbox.Delivery) (deliveryReceipt, error) {
	const overlap = time.Second // A failure at the very end of the wait is then told twice, rather than never.
	d.AwaitedUntil = m.run.Now().Add(receiptWait - overlap)
	key := m.run.Policy.Key
	if !m.run.Isolated && key.Kind != policy.Subagent { // Those runs have no later turn that could hear of a failure.
		d.Conversations = []agent.Address{{Key: m.run.Conversation.Key, Channel: key.Channel, Sender: m.run.Policy.Sender}}
	}
	job, inJob := ctx.Value(jobMessagesKey{}).(*JobMessages)
	if inJob {
		d.Run = &job.Run
		job.sent.Store(true)
	}
	reply := m.replyIn(ctx, d.Chat)
	id, err := m.post(ctx, d, reply)
	if err != nil {
		return deliveryReceipt{}, err
	}
	receipt, err := awaitReceipt(ctx, m.run.Store, *id)
	if inJob && receipt.Pending {
		job.addPending(*id)
	}
	if err != nil && reply != nil {
		err = errors.Join(err, reply.lostByTool(ctx, d))
	}
	return receipt, err
}

// post puts a message in the outbox, and returns its id there. If it goes where the turn's reply does, that will not repeat it.
func (m messenger) post(ctx context.Context, d mailbox.Delivery, reply *Reply) (id *int64, err error) {
	if reply != nil {
		err = reply.noteByTool(ctx, d, func(w *mailbox.Writes) { id = w.Send(d) })
		return id, err
	}
	w := m.writer.Begin()
	id = w.Send(d)
	return id, w.Commit(ctx)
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
		item, owed, err := s.Mailboxes().FindPost(ctx, id)
		switch {
		case err != nil:
			return deliveryReceipt{Pending: true, Cause: "its state cannot be read"}, nil
		case !owed:
			return deliveryReceipt{}, lossOf(ctx, s, id)
		case waiting.Err() != nil:
			d, _ := mailbox.DecodeDelivery(item) // If it cannot be read, the receipt only lacks the cause.
			return deliveryReceipt{Pending: true, Cause: d.Waiting}, nil
		}
	}
}

// lossOf returns why an item that has left the outbox was not delivered, or nil if it was.
func lossOf(ctx context.Context, s *store.Store, id int64) error {
	n, err := s.Notices().Get(ctx, lossNoticeID(id))
	switch {
	case errors.Is(err, store.ErrNoNotice):
		return nil
	case err != nil:
		return err
	case !n.Problem:
		return errors.New(notice.Cause(n))
	}
	return errors.New(notice.Cause(n) + " The owner is being told.")
}

// origin returns the message that is being answered. It is nil for a run that a model started, which is in no chat of its own.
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
	all := m.accounts()
	matches := slices.DeleteFunc(slices.Clone(all), func(a account.Status) bool {
		return a.State == account.Off || cmp.Or(to.Channel, a.Service) != a.Service || cmp.Or(to.Account, a.Account) != a.Account
	})
	if services := account.Services(all); to.Channel != "" && !slices.Contains(services, to.Channel) {
		return channel.Chat{}, fmt.Errorf("the gateway is not on %.40q, but only on %v, so nothing was sent", to.Channel, services)
	}
	if len(matches) != 1 {
		const ambiguous = "%d accounts match; give channel (one of %v) and, if it has several, accountId"
		return channel.Chat{}, fmt.Errorf(ambiguous, len(matches), account.Services(all))
	}
	chat, err := channel.ServicesOf(m.run.Config).Target(matches[0].Service, matches[0].Account, to.Target)
	chat.Thread = cmp.Or(to.Thread, chat.Thread)
	return chat, err
}
