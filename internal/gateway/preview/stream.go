// Package preview shows a message in a chat while the model is writing it.
//
// A preview is a courtesy, and never the reply itself, which goes through the outbox. No failure here reaches the turn.
package preview

import (
	"context"
	"log/slog"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"github.com/chela-agent/chela/internal/base/panics"
	"github.com/chela-agent/chela/internal/base/timespan"
	"github.com/chela-agent/chela/internal/channel"
)

const (
	// startDelay spares a message that arrives at once the cost of a preview.
	startDelay = 30 * time.Millisecond
	// leastGap is the shortest time between two changes of a preview.
	leastGap = 400 * time.Millisecond
	// endGrace is the longest that a request under way can hold up the reply.
	endGrace = 3 * time.Second
	// While the chat is still owed messages, it is checked at pauses that double from the first of these to the second.
	firstPoll, longestPoll = 10 * time.Millisecond, time.Second
)

// A Ledger is what a stream needs of the database.
type Ledger interface {
	// MayShow reports whether the chat has got all that it is owed, which a preview must not overtake.
	MayShow(ctx context.Context) (bool, error)
	// Keep stores the previews that the chat may now have, so that they are removed after a crash.
	Keep(ctx context.Context, previews []channel.Preview) error
}

// Options say where and how a message is shown.
type Options struct {
	Channel channel.Channel
	Chat    channel.Chat
	ReplyTo string
	// Visible returns what may be shown of the text so far. It is called from the stream's own goroutine.
	Visible func(text string) string
	Ledger  Ledger
	Pacer   *Pacer
	Log     *slog.Logger
}

// A Stream is the preview of one message. Its methods are for one goroutine, and do nothing on a nil Stream.
type Stream struct {
	text    atomic.Pointer[string] // nil while the preview is held
	changed chan struct{}
	display *display

	stop, abort context.CancelFunc // The first lets a request under way finish.
	done        chan struct{}
}

// Start returns a stream that runs until ctx ends, or nil if the channel has no previews. The caller must end or retract it.
func Start(ctx context.Context, opts Options) *Stream {
	service, hasPreviews := opts.Channel.(channel.Previewer)
	if !hasPreviews {
		return nil
	}
	d := &display{Options: opts, service: service, limits: service.PreviewLimits(opts.Chat), draftID: 1 + rand.N(1<<30)}
	if drafter, hasDrafts := opts.Channel.(channel.Drafter); hasDrafts && drafter.DraftLife(opts.Chat) > 0 {
		d.drafter = drafter
	}
	s := &Stream{changed: make(chan struct{}, 1), display: d, done: make(chan struct{})}
	running, stop := context.WithCancel(ctx)
	requests, abort := context.WithCancel(context.WithoutCancel(ctx))
	s.stop, s.abort = stop, abort
	go func() {
		defer close(s.done)
		if err := panics.Catch(func() error { return s.run(running, requests) }); err != nil {
			opts.Log.Warn("a reply is not shown as it is written", "chat", opts.Chat.Address(), "error", err)
		}
	}()
	return s
}

// Show sets the text so far. It never waits.
func (s *Stream) Show(text string) {
	if s == nil {
		return
	}
	s.text.Store(&text)
	select {
	case s.changed <- struct{}{}:
	default:
	}
}

// Hold leaves the preview as it is until the next [Stream.Show], since the message itself is about to be sent.
func (s *Stream) Hold() {
	if s != nil {
		s.text.Store(nil)
	}
}

// Remains are the messages that a stream has left in its chat, which the caller must have removed or finished.
type Remains struct {
	Previews []channel.Preview
	// Unsettled says that a change of one may yet arrive, which would overwrite a reply that was put in its place.
	Unsettled bool
}

// End stops the stream. Once it returns, nothing more is sent, so a message that follows cannot be overtaken.
func (s *Stream) End() Remains {
	if s == nil {
		return Remains{}
	}
	s.halt()
	d := s.display
	if len(d.remains.Previews) > 0 {
		d.Pacer.spend(d.Chat, d.limits) // The reply counts against the same limits.
	}
	return d.remains
}

// Retract is [Stream.End] for a text that no message will follow soon. It blanks a draft, which cannot be removed.
func (s *Stream) Retract(ctx context.Context) Remains {
	if s == nil {
		return Remains{}
	}
	s.halt()
	ctx, cancel := context.WithTimeout(ctx, endGrace)
	defer cancel()
	_ = panics.Catch(func() error { return s.display.blankDraft(ctx) }) // The draft lapses by itself.
	return s.display.remains
}

func (s *Stream) halt() {
	s.stop()
	late := time.AfterFunc(endGrace, s.abort)
	<-s.done
	late.Stop()
	s.abort()
}

// run makes one change at a time, always to the latest text. It returns an error if it gives up.
func (s *Stream) run(running, requests context.Context) error {
	d, pause, poll := s.display, startDelay, firstPoll
	for timespan.Wait(running, pause) {
		pause = d.Pacer.delay(d.Chat, d.limits, len(d.shown) == 0)
		if pause > 0 {
			continue
		}
		change, found := d.nextChange(s.text.Load())
		if !found {
			s.awaitText(running)
			pause = startDelay
			continue
		}
		free, err := d.Ledger.MayShow(requests)
		switch {
		case err != nil:
			return err
		case !free:
			pause, poll = poll, min(2*poll, longestPoll)
			continue
		case running.Err() != nil:
			return nil
		}
		if err := d.apply(requests, change); err != nil {
			return err
		}
		if len(d.shown) > 0 {
			pause, poll = leastGap, firstPoll
		}
	}
	return nil
}

// awaitText returns when the text has changed, a draft must be renewed or ctx ends.
func (s *Stream) awaitText(ctx context.Context) {
	var renew <-chan time.Time
	if wait := time.Until(s.display.renewAt); wait > 0 {
		renew = time.After(wait)
	}
	select {
	case <-s.changed:
	case <-renew:
	case <-ctx.Done():
	}
}
