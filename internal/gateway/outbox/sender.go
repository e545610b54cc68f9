// Package outbox delivers the messages that are owed to chats, and tells of those that it cannot. It also has the message tool.
package outbox

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/base/panics"
	"github.com/chela-agent/chela/internal/base/timespan"
	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/gateway/destination"
	"github.com/chela-agent/chela/internal/gateway/mailbox"
	"github.com/chela-agent/chela/internal/gateway/notice"
	"github.com/chela-agent/chela/internal/gateway/queue"
	"github.com/chela-agent/chela/internal/store"
)

const (
	// Concurrency is the most lanes from which one gateway sends at once.
	Concurrency = 16
	// A message is given up once it is this old and has had so many tries, so that downtime alone loses none.
	giveUpAfter, leastTries = 24 * time.Hour, 6
	// recordInterval is the pause between attempts to store that a chat has got a part.
	recordInterval = 2 * time.Second
)

// errNoAccount is no reason to give up at once, as the next change of the config may bring the account back.
var errNoAccount = errors.New("its account is not configured, or is off")

// DeliveryStats count the messages to chats since the start.
type DeliveryStats struct {
	Delivered, Retried, Undelivered atomic.Int64
}

// A Sender works the lanes of the outbox.
type Sender struct {
	Store  *store.Store
	Writer *mailbox.Writer
	// Channel returns the connection for a chat, or nil.
	Channel func(channel.Chat) channel.Channel
	// Borrow returns the runtime of the config now in force.
	Borrow       func() (rt *agent.Runtime, release func())
	Destinations destination.Finder
	Notifier     *notice.Notifier
	Now          func() time.Time
	Stats        *DeliveryStats
	Log          *slog.Logger
}

// Step sends a lane's oldest message. After an error the message stays, for the queue to try again.
func (s *Sender) Step(ctx context.Context, lane string) error {
	item, found, err := s.Store.Mailboxes().NextPost(ctx, lane)
	if err != nil || !found {
		return err
	}
	d, err := mailbox.DecodeDelivery(item)
	if err != nil {
		return s.Notifier.SetAside(ctx, "A message that was waiting to be sent", string(item.Body), err, store.Posted(item))
	}
	switch {
	case d.OnlyRemoves():
		return s.removePreviews(ctx, lane, item, d)
	case d.Aside:
		return s.sendAside(ctx, item, d)
	}
	return s.deliver(ctx, lane, item, d)
}

// sendAside makes the only attempt at a line about a turn's work, so that many calls cannot hold up the reply behind a rate limit.
func (s *Sender) sendAside(ctx context.Context, item store.Item, d mailbox.Delivery) error {
	err := s.sendPart(ctx, s.Channel(d.Chat), channel.Outbound{Chat: d.Chat, Text: d.Text, ReplyTo: d.ReplyTo, Silent: true}, "")
	if err != nil {
		s.Log.Debug("a line about a tool call was dropped", "chat", d.Chat.Address(), "error", err)
	}
	return s.record(ctx, s.Writer.Begin(store.Posted(item)))
}

// deliver goes on from the part at which the last attempt stopped. A part that is refused for good does not hold up the rest.
func (s *Sender) deliver(ctx context.Context, lane string, item store.Item, d mailbox.Delivery) error {
	if marked := d.Due.Mark(d.Text, s.Now()); item.Sent == 0 && marked != d.Text {
		d.Text, d.Due = marked, nil
	}
	c := s.Channel(d.Chat)
	switch {
	case c != nil:
	case item.Sent > 0 && !s.isHopeless(item): // Without the account, the parts cannot be counted as before.
		return s.postpone(ctx, lane, item, d, errNoAccount)
	default:
		item.Sent = 0
	}
	parts := partsOf(d, s.traitsOf(d.Chat), splitterOf(c))
	var sent []store.Change     // what follows from the parts that the chat has got
	var stale []channel.Preview // those whose place no part will take
	for item.Sent < len(parts) {
		part := parts[item.Sent]
		part.Key = fmt.Sprint(item.ID, item.At.UnixNano(), item.Sent)
		if next := laneFor(d, part); next != lane {
			return s.move(ctx, item, next, d)
		}
		follows, replaced, err := s.sendOver(ctx, c, d, part, item.Sent == len(parts)-1)
		switch {
		case err == nil:
			item.Attempts, sent = 0, follows
		case ctx.Err() != nil:
			return err
		case isFinal(err) || s.isHopeless(item):
			d.Lost = append(d.Lost, lostPart(item.Sent, part, err))
		default:
			return s.postpone(ctx, lane, item, d, err)
		}
		item.Sent++
		d.Previews, stale = previewsAfter(d.Previews, replaced, parts[item.Sent:])
		if item.Sent == len(parts) {
			break
		}
		w := s.Writer.Begin(append(sent, store.Progress(item, lane, d))...)
		w.Discard(stale)
		if err := s.record(ctx, w); err != nil {
			return err
		}
	}
	w := s.settle(ctx, item, d, len(parts))
	w.Add(sent...)
	w.Discard(append(stale, d.Previews...))
	return s.record(ctx, w)
}

// splitterOf returns the function that cuts a text for a channel. Without a channel, the text stays whole.
func splitterOf(c channel.Channel) func(string) []string {
	if c == nil {
		return func(text string) []string { return []string{text} }
	}
	return c.Split
}

func (s *Sender) move(ctx context.Context, item store.Item, lane string, d mailbox.Delivery) error {
	w := s.Writer.Begin()
	w.Move(item, lane, d)
	return s.record(ctx, w)
}

// isFinal reports whether a part would fail in the same way again. A refused token is no fault of the part's.
func isFinal(err error) bool {
	if failure, ok := errors.AsType[*channel.Error](err); ok {
		return failure.Permanent && !failure.Unauthorized
	}
	_, isBug := errors.AsType[*panics.Error](err)
	return isBug
}

func (s *Sender) isHopeless(item store.Item) bool {
	return item.Attempts+1 >= leastTries && s.Now().Sub(item.At) > giveUpAfter
}

// record keeps trying to store what a chat has got. If it left that to the queue, the chat would get the part again at each try.
func (s *Sender) record(ctx context.Context, w *mailbox.Writes) error {
	for {
		err := w.Commit(ctx)
		if err == nil || errors.Is(err, store.ErrEvicted) {
			return err
		}
		s.Log.Error("a delivery cannot be noted yet", "error", err)
		if !timespan.Wait(ctx, recordInterval) {
			return err
		}
	}
}

// postpone counts a failed attempt, and returns the error that has the queue try again: when the service asked, or else with back-off.
func (s *Sender) postpone(ctx context.Context, lane string, item store.Item, d mailbox.Delivery, cause error) error {
	s.Stats.Retried.Add(1)
	item.Attempts++
	d.Waiting = cause.Error()
	if err := s.record(ctx, s.Writer.Begin(store.Progress(item, lane, d))); err != nil {
		return err
	}
	if failure, ok := errors.AsType[*channel.Error](cause); ok && failure.RetryAfter > 0 {
		s.Log.Warn("delivery will be tried again", "lane", lane, "in", failure.RetryAfter, "error", cause)
		return queue.RetryAfter(failure.RetryAfter)
	}
	return cause
}

// SendDirectly makes one attempt to send a short text. It is for when the database, and so the outbox, is away.
func (s *Sender) SendDirectly(ctx context.Context, chat channel.Chat, text string) error {
	return s.sendPart(ctx, s.Channel(chat), channel.Outbound{Chat: chat, Text: text}, "")
}

func (s *Sender) traitsOf(chat channel.Chat) channel.Traits {
	rt, release := s.Borrow()
	defer release()
	return channel.ServicesOf(rt.Config).Traits(chat.Service)
}
