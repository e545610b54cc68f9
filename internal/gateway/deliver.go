package gateway

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/store"
)

const (
	deliveryWorkers = 16
	sendTimeout     = 2 * time.Minute
	// giveUpAfter is how long a message is tried. Its text stays in the transcript.
	giveUpAfter = 24 * time.Hour
)

// A letter is a message in the outbox, or a reaction to one. Its JSON form is stored.
type letter struct {
	channel.Outbound
	Emoji string `json:"emoji,omitempty"` // to put on the message ReplyTo
}

// laneOf names a chat. Its threads share one lane, as they share its rate limit.
func laneOf(chat channel.Chat) string { return chat.Service + " " + chat.Account + " " + chat.ID }

// Post has a message delivered, after those already owed to its chat.
func (g *Gateway) Post(ctx context.Context, out channel.Outbound) error {
	return g.post(ctx, []channel.Outbound{out})
}

// post stores messages together with other changes.
func (g *Gateway) post(ctx context.Context, messages []channel.Outbound, also ...store.Change) error {
	for _, out := range messages {
		also = append(also, store.Post(laneOf(out.Chat), g.now(), letter{Outbound: out}))
	}
	if err := g.store.Apply(ctx, also...); err != nil {
		return err
	}
	for _, out := range messages {
		g.lanes.wake(deliveryLane, laneOf(out.Chat))
	}
	return nil
}

// deliverLane sends a chat's messages until none is left or one must wait.
func (g *Gateway) deliverLane(ctx context.Context, lane string) error {
	for {
		item, found, err := g.store.NextPost(ctx, lane)
		if err != nil || !found {
			return err
		}
		sent := item.Sent
		err = g.send(ctx, &item)
		failure, _ := errors.AsType[*channel.Error](err)
		done := []store.Change{store.Posted(item)}
		switch {
		case err == nil:
			g.Stats.Delivered.Add(1)
			g.Log.Debug("delivered", "chat", lane)
		case ctx.Err() != nil:
			return err
		case failure != nil && failure.Permanent || g.now().Sub(item.At) > giveUpAfter:
			g.Stats.Undelivered.Add(1)
			g.Log.Error("a message could not be delivered", "chat", lane, "error", err)
			if notice, owed := lostFile(item); owed {
				done = append(done, store.Post(lane, g.now(), notice))
			}
		default:
			if item.Sent > sent {
				item.Attempts = 0
			}
			return g.postpone(ctx, lane, item, cmp.Or(failure, &channel.Error{Message: err.Error()}))
		}
		if err := g.noteSent(ctx, done...); err != nil {
			return err
		}
	}
}

// lostFile returns what to tell a chat that was promised a file, if the item was one.
func lostFile(item store.Item) (l letter, owed bool) {
	if json.Unmarshal(item.Body, &l) != nil || l.File == nil {
		return l, false
	}
	l.Text, l.File = fmt.Sprintf("⚠️ The file %.80q could not be sent. It may be too large for this chat.", l.File.Name), nil
	return l, true
}

// noteSent insists on storing what a chat has got. Were the step to fail, the chat would get it again at each try.
func (g *Gateway) noteSent(ctx context.Context, sent ...store.Change) error {
	for {
		err := g.store.Apply(ctx, sent...)
		if err == nil || errors.Is(err, store.ErrEvicted) {
			return err
		}
		g.Log.Error("a delivery cannot be noted yet", "error", err)
		select {
		case <-time.After(retryPause):
		case <-ctx.Done():
			return err
		}
	}
}

func (g *Gateway) postpone(ctx context.Context, lane string, item store.Item, failure *channel.Error) error {
	g.Stats.Retried.Add(1)
	pause := cmp.Or(failure.RetryAfter, backoff(item.Attempts))
	g.Log.Warn("delivery will be tried again", "chat", lane, "in", pause, "error", failure)
	item.Attempts++
	return cmp.Or[error](g.noteSent(ctx, store.Progress(item)), postponed(pause))
}

// send goes on from the piece at which the last attempt stopped.
func (g *Gateway) send(ctx context.Context, item *store.Item) error {
	var l letter
	if err := json.Unmarshal(item.Body, &l); err != nil {
		return &channel.Error{Message: err.Error(), Permanent: true}
	}
	c := g.channelOf(l.Chat)
	if c == nil {
		return errors.New("its account is not configured, or is off")
	}
	ctx, cancel := context.WithTimeout(ctx, sendTimeout)
	defer cancel()
	if l.Emoji != "" {
		return c.React(ctx, l.Chat, l.ReplyTo, l.Emoji)
	}
	if l.File != nil {
		l.File = g.store.ResolveFile(ctx, *l.File)
		return c.Send(ctx, l.Outbound)
	}
	for pieces := c.Split(l.Text); item.Sent < len(pieces); {
		piece := channel.Outbound{Chat: l.Chat, Text: pieces[item.Sent]}
		if item.Sent == 0 || l.Chat.RepliesInThreads() {
			piece.ReplyTo = l.ReplyTo
		}
		if err := c.Send(ctx, piece); err != nil {
			return err
		}
		if item.Sent++; item.Sent < len(pieces) {
			if err := g.noteSent(ctx, store.Progress(*item)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (g *Gateway) owesDelivery(ctx context.Context, lane string) (bool, error) {
	_, found, err := g.store.NextPost(ctx, lane)
	return found, err
}
