package gateway

import (
	"context"
	"errors"
	"math"
	"time"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/store"
)

// writes are changes to the store that are made together, so that none is lost or made twice, and the lanes that then have work.
type writes struct {
	now     time.Time
	changes []store.Change
	lanes   []lane
	// afterwards, if set, is called once they are made.
	afterwards func()
}

func (g *Gateway) newWrites(changes ...store.Change) *writes {
	return &writes{now: g.now(), changes: changes}
}

func (w *writes) add(changes ...store.Change) { w.changes = append(w.changes, changes...) }

// send puts a message in the outbox.
func (w *writes) send(d delivery) {
	w.add(store.Post(d.Chat.Address(), w.now, d))
	w.lanes = append(w.lanes, lane{deliveryLane, d.Chat.Address()})
}

// enqueue puts the gateway's own work in the inbox, however full that is.
func (w *writes) enqueue(work Work) {
	w.add(store.Receive(store.Incoming{Lane: work.Address.Key, At: w.now, State: store.Waiting, Body: work, Limit: math.MaxInt}))
	w.lanes = append(w.lanes, lane{turnLane, work.Address.Key})
}

// tellModel adds a note of a failure to a conversation.
func (w *writes) tellModel(conversation agent.Address, note string) {
	w.enqueue(Work{Address: conversation, Note: true, Message: agent.Message{Tag: agent.FailureTag, Text: note}})
}

// onlyIf adds the writes that build makes, as the changes that depend on a condition.
func (w *writes) onlyIf(condition func(then ...store.Change) store.Change, build func(*writes)) {
	dependent := &writes{now: w.now}
	build(dependent)
	w.add(condition(dependent.changes...))
	w.lanes = append(w.lanes, dependent.lanes...)
}

func (g *Gateway) commit(ctx context.Context, w *writes) error {
	if err := g.apply(ctx, w.changes...); err != nil {
		return err
	}
	if w.afterwards != nil {
		w.afterwards()
	}
	for _, l := range w.lanes {
		g.lanes.wake(l.Of, l.Name)
	}
	return nil
}

// apply is [store.Store.Apply], and has the monitor look into a failure.
func (g *Gateway) apply(ctx context.Context, changes ...store.Change) error {
	err := g.store.Apply(ctx, changes...)
	if err != nil && !errors.Is(err, store.ErrDuplicate) && !errors.Is(err, store.ErrFlood) && !errors.Is(err, errTaken) {
		g.writeFailed.Store(true)
	}
	return err
}
