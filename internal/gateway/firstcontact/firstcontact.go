// Package firstcontact lets a command that sets up a chat account see who writes to it, whichever gateway is listening.
//
// While a [Watch] is open, the gateway tells it of each direct message. One that would be refused is held for it, and gets no pairing code.
package firstcontact

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/chela-agent/chela/internal/base/timespan"
	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/store"
)

const (
	// lease is how long a watch outlasts a command that was killed. It goes by the system's clock, which processes share.
	lease = 15 * time.Second
	// maxMessages bounds what strangers can have stored while nobody takes it.
	maxMessages = 20
)

var errUnwanted = errors.New("no watch wants the message")

// A Message is a direct message to the account that is watched.
type Message struct {
	Inbound channel.Inbound `json:"inbound"`
	// Held says that the gateway has done nothing with it. Otherwise it is being answered.
	Held bool `json:"held"`
}

// A record is the stored state of a watch.
type record struct {
	Until    time.Time `json:"until"`
	Ignored  []string  `json:"ignored,omitempty"` // senders' ids
	Messages []Message `json:"messages,omitempty"`
}

func (r *record) wants(in channel.Inbound) bool {
	return time.Now().Before(r.Until) && len(r.Messages) < maxMessages && !slices.Contains(r.Ignored, in.Sender.ID)
}

func memoName(service, account string) string { return "first contact " + service + " " + account }

// IsWanted reports whether this is a new direct message, and a watch on its account would take it.
// If the database fails, the message goes its usual way, which finds that out too.
func IsWanted(ctx context.Context, s *store.Store, in channel.Inbound) bool {
	if in.Chat.Kind != channel.Direct || in.Press != nil || in.Inquiry != nil || in.Reaction != "" || !in.Edited.IsZero() {
		return false
	}
	var r record
	_, err := s.Memos().Recall(ctx, memoName(in.Chat.Service, in.Chat.Account), &r)
	return err == nil && r.wants(in)
}

// Report gives a message that [IsWanted] to the watch, and reports whether that was still there to take it.
func Report(ctx context.Context, s *store.Store, m Message) (taken bool) {
	in := m.Inbound
	err := s.Apply(ctx, store.Revise(memoName(in.Chat.Service, in.Chat.Account), func(r *record) error {
		if !r.wants(in) {
			return errUnwanted
		}
		r.Messages = append(r.Messages, m)
		return nil
	}))
	return err == nil
}

// A Watch gets the direct messages of one account.
type Watch struct {
	store    *store.Store
	name     string
	stop     context.CancelFunc
	renewing sync.WaitGroup
}

// Open starts a watch, which lasts until [Watch.Close].
func Open(ctx context.Context, s *store.Store, service, account string) (*Watch, error) {
	w := &Watch{store: s, name: memoName(service, account)}
	if err := s.Apply(ctx, store.Remember(w.name, record{Until: time.Now().Add(lease)})); err != nil {
		return nil, err
	}
	ctx, w.stop = context.WithCancel(ctx)
	w.renewing.Go(func() {
		for timespan.Wait(ctx, lease/3) {
			_ = w.revise(ctx, func(r *record) { r.Until = time.Now().Add(lease) }) // Take reports a database that fails.
		}
	})
	return w, nil
}

func (w *Watch) revise(ctx context.Context, change func(*record)) error {
	return w.store.Apply(ctx, store.Revise(w.name, func(r *record) error {
		change(r)
		return nil
	}))
}

// Take returns the messages that have come since the last call, oldest first.
func (w *Watch) Take(ctx context.Context) (messages []Message, err error) {
	var seen record
	if _, err := w.store.Memos().Recall(ctx, w.name, &seen); err != nil || len(seen.Messages) == 0 {
		return nil, err
	}
	err = w.revise(ctx, func(r *record) { messages, r.Messages = r.Messages, nil })
	return messages, err
}

// Ignore leaves a sender's later messages to the gateway's usual rules.
func (w *Watch) Ignore(ctx context.Context, sender string) error {
	return w.revise(ctx, func(r *record) { r.Ignored = append(r.Ignored, sender) })
}

// Close ends the watch, and drops the messages that nobody took. It works after the context of [Open] has ended.
func (w *Watch) Close() {
	w.stop()
	w.renewing.Wait()
	ctx, cancel := context.WithTimeout(context.Background(), lease)
	defer cancel()
	_ = w.store.Apply(ctx, store.Remember(w.name, record{})) // If this fails, the lease runs out.
}
