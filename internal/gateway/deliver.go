package gateway

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/chela-agent/chela/internal/base/panics"
	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/store"
)

const (
	deliveryWorkers = 16
	// stallTimeout ends an attempt in which the service has taken nothing for so long, however large the file.
	stallTimeout = 2 * time.Minute
	// A message is given up once it is this old and has had so many tries, so that downtime alone loses none.
	giveUpAfter, leastTries = 24 * time.Hour, 6
)

// errNoAccount is no reason to give up at once, as the next change of the config may bring the account back.
var errNoAccount = errors.New("its account is not configured, or is off")

// Post has a message delivered, after those already owed to its chat.
func (g *Gateway) Post(ctx context.Context, chat channel.Chat, text string) error {
	w := g.newWrites()
	w.send(delivery{Chat: chat, Text: text})
	return g.commit(ctx, w)
}

// deliverLane sends a lane's messages until none is left or one must wait.
func (g *Gateway) deliverLane(ctx context.Context, lane string) error {
	for {
		item, found, err := g.store.NextPost(ctx, lane)
		if err != nil || !found {
			return err
		}
		if d, decodeErr := decodeDelivery(item); decodeErr != nil {
			err = g.setAside(ctx, "A message that was waiting to be sent", string(item.Body), decodeErr, store.Posted(item))
		} else {
			err = g.deliver(ctx, lane, item, d)
		}
		if err != nil {
			return err
		}
	}
}

// deliver goes on from the part at which the last attempt stopped. A part that is refused for good does not hold up the rest.
func (g *Gateway) deliver(ctx context.Context, lane string, item store.Item, d delivery) error {
	if marked := d.Due.mark(d.Text, g.now()); item.Sent == 0 && marked != d.Text {
		d.Text, d.Due = marked, nil
	}
	c, split := g.channelOf(d.Chat), func(text string) []string { return []string{text} }
	if c != nil {
		split = c.Split
	} else if item.Sent > 0 && !g.isHopeless(item) { // the parts cannot be counted as before
		return g.postpone(ctx, lane, item, d, errNoAccount)
	} else {
		item.Sent = 0
	}
	parts := d.parts(split)
	for item.Sent < len(parts) {
		part := parts[item.Sent]
		if next := d.laneFor(part); next != lane {
			w := g.newWrites(store.Progress(item, next, d))
			defer g.lanes.wake(deliveryLane, next)
			return g.insist(ctx, w)
		}
		switch err := g.sendPart(ctx, c, part, d.Emoji); {
		case err == nil:
			item.Attempts = 0
		case ctx.Err() != nil:
			return err
		case isFinal(err) || g.isHopeless(item):
			d.lose(item.Sent, part, err)
		default:
			return g.postpone(ctx, lane, item, d, err)
		}
		if item.Sent++; item.Sent < len(parts) {
			if err := g.insist(ctx, g.newWrites(store.Progress(item, lane, d))); err != nil {
				return err
			}
		}
	}
	return g.insist(ctx, g.settle(ctx, item, d, len(parts)))
}

// isFinal reports whether a part would fail in the same way again. A refused token is no fault of the part's.
func isFinal(err error) bool {
	if failure, ok := errors.AsType[*channel.Error](err); ok {
		return failure.Permanent && !failure.Unauthorized
	}
	_, isBug := errors.AsType[*panics.Error](err)
	return isBug
}

func (g *Gateway) isHopeless(item store.Item) bool {
	return item.Attempts+1 >= leastTries && g.now().Sub(item.At) > giveUpAfter
}

// sendPart makes one attempt.
func (g *Gateway) sendPart(ctx context.Context, c channel.Channel, part channel.Outbound, emoji string) error {
	if c == nil {
		return errNoAccount
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stall := time.AfterFunc(stallTimeout, cancel)
	defer stall.Stop()
	if part.File != nil {
		part.File = watchReads(*g.store.ResolveFile(ctx, *part.File), func() { stall.Reset(stallTimeout) })
	}
	return panics.Catch(func() error {
		if emoji != "" {
			return c.React(ctx, part.Chat, part.ReplyTo, emoji)
		}
		return c.Send(ctx, part)
	})
}

// watchReads returns a file that calls progress whenever some of it is read.
func watchReads(file channel.File, progress func()) *channel.File {
	open := file.Open
	file.Open = func() (io.ReadCloser, error) {
		content, err := open()
		if err != nil {
			return nil, err
		}
		return watchedReader{content, progress}, nil
	}
	return &file
}

type watchedReader struct {
	io.ReadCloser
	progress func()
}

func (r watchedReader) Read(p []byte) (int, error) {
	r.progress()
	return r.ReadCloser.Read(p)
}

// insist keeps trying to store what a chat has got. Were the step to fail, the chat would get it again at each try.
func (g *Gateway) insist(ctx context.Context, w *writes) error {
	for {
		err := g.commit(ctx, w)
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

func (g *Gateway) postpone(ctx context.Context, lane string, item store.Item, d delivery, cause error) error {
	g.Stats.Retried.Add(1)
	pause := backoff(item.Attempts)
	if failure, ok := errors.AsType[*channel.Error](cause); ok && failure.RetryAfter > 0 {
		pause = failure.RetryAfter
	}
	g.Log.Warn("delivery will be tried again", "chat", lane, "in", pause, "error", cause)
	item.Attempts++
	d.Waiting = cause.Error()
	if err := g.insist(ctx, g.newWrites(store.Progress(item, lane, d))); err != nil {
		return err
	}
	return postponed(pause)
}

func (g *Gateway) owesDelivery(ctx context.Context, lane string) (bool, error) {
	_, found, err := g.store.NextPost(ctx, lane)
	return found, err
}
