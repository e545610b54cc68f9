// Package events passes the events of a gateway's turns to everyone who may see them. It stores nothing:
// a subscriber that comes late, or falls behind, reads what it lacks from the transcript and from the turns' drafts.
package events

import (
	"crypto/rand"
	"sync"

	"github.com/chela-agent/chela/internal/agent"
)

// A Conversation is where a turn runs. The audience is part of its identity, so one
// key can name both a private conversation and a shared one.
type Conversation struct {
	Key    string `json:"key"`
	Shared bool   `json:"shared"`
}

// An Envelope is an event, with the turn that it belongs to.
type Envelope struct {
	Conversation Conversation `json:"conversation"`
	// Turn is the same for all events of one turn, and for no others.
	Turn  string            `json:"turn"`
	Event agent.TaggedEvent `json:"event"`

	trigger agent.Trigger
}

// A Hub connects turns to subscribers. The zero value is ready to use, and its methods are safe for concurrent use.
type Hub struct {
	mu          sync.Mutex
	subscribers map[*Subscription]struct{}
	running     map[*Turn]Envelope // the start of each turn that has not ended
}

// A Turn publishes the events of one turn. No method of it waits for a subscriber.
type Turn struct {
	hub          *Hub
	conversation Conversation
	id           string
	trigger      agent.Trigger
	draft        draft
}

// Start publishes the start of a turn. The caller must call [Turn.End].
func (h *Hub) Start(c Conversation, start agent.TurnStart) *Turn {
	t := &Turn{hub: h, conversation: c, id: rand.Text(), trigger: start.Trigger}
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.running == nil {
		h.running = map[*Turn]Envelope{}
	}
	h.running[t] = t.envelope(start)
	h.broadcast(h.running[t])
	return t
}

// Publish passes an event on. It does nothing once the turn has ended.
func (t *Turn) Publish(e agent.Event) {
	t.hub.mu.Lock()
	defer t.hub.mu.Unlock()
	t.publish(e)
}

// End publishes the turn's last event. Only the first call counts.
func (t *Turn) End(end agent.TurnEnd) {
	t.hub.mu.Lock()
	defer t.hub.mu.Unlock()
	t.publish(end)
	delete(t.hub.running, t)
}

// publish needs the hub's lock.
func (t *Turn) publish(e agent.Event) {
	if _, running := t.hub.running[t]; running {
		t.draft.add(e)
		t.hub.broadcast(t.envelope(e))
	}
}

func (t *Turn) envelope(e agent.Event) Envelope {
	return Envelope{Conversation: t.conversation, Turn: t.id, Event: agent.TaggedEvent{Event: e}, trigger: t.trigger}
}

// broadcast needs the lock, which gives all subscribers the same order of events.
func (h *Hub) broadcast(e Envelope) {
	for s := range h.subscribers {
		s.offer(e)
	}
}

// Subscribe returns the events that a viewer may see, from now on. They begin with
// the start of each turn that is under way. The caller must call [Subscription.Close].
func (h *Hub) Subscribe(v Viewer) *Subscription {
	s := &Subscription{hub: h, viewer: v, ready: make(chan struct{}, 1)}
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.subscribers == nil {
		h.subscribers = map[*Subscription]struct{}{}
	}
	h.subscribers[s] = struct{}{}
	for _, start := range h.running {
		s.offer(start)
	}
	return s
}
