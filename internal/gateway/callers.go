package gateway

import (
	"context"
	"crypto/rand"
	"errors"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/guard/approval"
	"github.com/chela-agent/chela/internal/ui/command"
)

// A Request is a message from someone who waits for the answer.
type Request struct {
	Address agent.Address
	Message agent.Message
	// Emit gets the turn's events, one at a time, and none after [Gateway.Ask] returns.
	Emit func(agent.Event)
	// Asker is nil if the caller cannot approve a command.
	Asker approval.Asker
}

// An Answer is the outcome of a [Request], as far as it got.
type Answer struct {
	agent.Reply
	SessionID string
}

// ErrStopping says that the gateway stopped first. The message is answered, in its conversation, after the next start.
var ErrStopping = errors.New("the gateway is stopping; the message is kept, and is answered after the next start")

type caller struct {
	ctx    context.Context
	events chan agent.Event
	done   chan outcome
	ask    approval.Asker
}

// Ask has a message answered in its turn. If ctx ends, so does the turn.
func (g *Gateway) Ask(ctx context.Context, r Request) (Answer, error) {
	gen, release := g.acquire()
	defer release()
	key, err := gen.Key(ctx, r.Address)
	if err != nil {
		return Answer{}, err
	}
	if cmd, isCommand := command.Parse(r.Message.Text); isCommand && cmd.Urgent() {
		text, err := g.runUrgent(ctx, gen, r.Address, cmd)
		r.Emit(agent.Event{Kind: agent.TextDelta, Text: text})
		return Answer{Reply: agent.Reply{Outputs: []agent.Output{{Text: text}}}}, err
	}

	message, saveImages := r.Message.ForInbox(g.store)
	w := Work{Address: r.Address, Message: message, Caller: rand.Text(), Gateway: g.id}
	w.Address.Key = key.String()
	c := &caller{ctx, make(chan agent.Event, 64), make(chan outcome, 1), r.Asker}
	g.mu.Lock()
	g.callers[w.Caller] = c
	g.mu.Unlock()
	if err := g.submit(ctx, w, saveImages); err != nil {
		g.callerOf(w)
		return Answer{}, err
	}
	return c.wait(r.Emit, g.lanes.closed)
}

func (c *caller) wait(emit func(agent.Event), stopped <-chan struct{}) (Answer, error) {
	for {
		select {
		case e := <-c.events:
			emit(e)
		case o := <-c.done:
			for len(c.events) > 0 {
				emit(<-c.events)
			}
			return o.Answer, o.err
		case <-stopped: // after the last turn, whose outcome therefore comes first
			c.finish(outcome{err: ErrStopping})
		case <-c.ctx.Done():
			return Answer{}, context.Cause(c.ctx)
		}
	}
}

// leaveToCaller has a turn run where its caller waits, so that its stream need not cross machines.
func (g *Gateway) leaveToCaller(ctx context.Context, w Work) error {
	if w.Gateway == "" || w.Gateway == g.id {
		return nil
	}
	alive, err := g.store.Claimed(ctx, gatewayClaim(w.Gateway))
	if alive {
		return elsewhere(w.Gateway)
	}
	return err
}

// callerOf takes work's caller off the list. Where there is none, as after a restart, it returns one that ignores all.
func (g *Gateway) callerOf(w Work) *caller {
	g.mu.Lock()
	defer g.mu.Unlock()
	c, waits := g.callers[w.Caller]
	if !waits {
		return &caller{ctx: context.Background()}
	}
	delete(g.callers, w.Caller)
	return c
}

// waits reports whether somebody is there for the answer.
func (c *caller) waits() bool { return c.events != nil && c.ctx.Err() == nil }

func (c *caller) emit(e agent.Event) {
	if c.events == nil {
		return
	}
	select {
	case c.events <- e:
	case <-c.ctx.Done():
	}
}

// finish counts only the first time.
func (c *caller) finish(o outcome) {
	select {
	case c.done <- o:
	default:
	}
}
