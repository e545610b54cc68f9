package gateway

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/base/panics"
	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/store"
)

// Work is a message in the inbox. Its JSON form is stored.
type Work struct {
	Address agent.Address `json:"address"` // with the key in full
	Message agent.Message `json:"message"`
	// Inbound is the chat message that it came from, if any. Its text is not yet in Message.
	Inbound *channel.Inbound `json:"inbound,omitempty"`
	// Deliver is the chat that gets the answer, if any.
	Deliver     *channel.Chat `json:"deliver,omitempty"`
	ReplyToMode string        `json:"replyToMode,omitempty"`
	Scheduled   *Scheduled    `json:"scheduled,omitempty"`
	// Note says that Message is only added to the conversation, and starts no turn.
	Note bool `json:"note,omitempty"`
	// Caller names whoever waits for the answer, at the gateway with the id Gateway.
	Caller  string `json:"caller,omitempty"`
	Gateway string `json:"gateway,omitempty"`
}

// isRecord reports whether the work only adds to a conversation what happened outside it.
func (w Work) isRecord() bool { return w.Note || w.Scheduled != nil && w.Scheduled.Said != "" }

func (w Work) isJob() bool { return w.Scheduled != nil && w.Scheduled.Job != nil }

type queued struct {
	store.Item
	Work
}

// readInbox returns what waits in a lane. A row that cannot be read is set aside, or it would block the lane for good.
func (g *Gateway) readInbox(ctx context.Context, lane string) ([]queued, error) {
	items, err := g.store.Inbox(ctx, lane)
	if err != nil {
		return nil, err
	}
	var all []queued
	for _, item := range items {
		q, err := decodeWork(lane, item)
		if err == nil {
			all = append(all, q)
			continue
		}
		if err := g.setAside(ctx, "A message that was waiting in "+lane, string(item.Body), err, store.HandleOne(item.ID)); err != nil {
			return nil, err
		}
	}
	return all, nil
}

func decodeWork(lane string, item store.Item) (queued, error) {
	q := queued{Item: item}
	switch err := json.Unmarshal(item.Body, &q.Work); {
	case err != nil:
		return q, err
	case q.Address.Key != lane:
		return q, errors.New("it is not addressed to that conversation")
	case q.Inbound != nil && q.Deliver == nil, q.Overheard && q.Inbound == nil:
		return q, errors.New("it names no chat")
	}
	return q, nil
}

// submit stores work that no chat sent, together with any other changes, and has it done.
func (g *Gateway) submit(ctx context.Context, w Work, also ...store.Change) error {
	incoming := store.Incoming{Lane: w.Address.Key, At: g.now(), State: store.Waiting, Body: w, Limit: maxWaiting}
	if err := g.apply(ctx, append(also, store.Receive(incoming))...); err != nil {
		return err
	}
	if w.Caller != "" {
		g.lanes.wake(turnLane, w.Address.Key)
	} else {
		g.lanes.share(turnLane, w.Address.Key)
	}
	return nil
}

// record does the work for which [Work.isRecord] holds.
func (g *Gateway) record(ctx context.Context, gen *generation, b batch) error {
	m := b.Message
	m.Ticket = b.ID
	said := ""
	if !b.Note {
		said = b.Scheduled.Said
	}
	err := panics.Catch(func() error {
		return gen.With(ctx, b.Address, 0, func(s *agent.Session) error { return s.Record(ctx, m, said, g.logWarning) })
	})
	if ctx.Err() != nil {
		return ctx.Err()
	}
	g.check("adding to a conversation", err)
	return g.apply(ctx, b.done())
}
