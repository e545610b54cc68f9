package gateway

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/command"
	"github.com/chela-agent/chela/internal/panics"
	"github.com/chela-agent/chela/internal/store"
)

// maxResumes keeps a message that crashes the process from doing so for ever.
const maxResumes = 3

var errStopped = errors.New("stopped")

// An outcome is how a turn ended.
type outcome struct {
	Answer
	err     error
	private bool
}

// answerLane runs a conversation's next turn.
func (g *Gateway) answerLane(ctx context.Context, lane string) (err error) {
	gen, release := g.acquire()
	defer release()
	items, err := g.store.Inbox(ctx, lane)
	all, decodeErr := decode(items)
	b, found := nextBatch(gen, all, math.MaxInt64)
	if err = errors.Join(err, decodeErr); err != nil || !found {
		return err
	}
	if err := g.leaveToCaller(ctx, b.Work); err != nil {
		return err
	}
	if b.Scheduled != nil {
		return g.runScheduled(ctx, gen, b)
	}

	began, c := time.Now(), g.callerOf(b.Work)
	defer func() { c.finish(outcome{err: cmp.Or(context.Cause(ctx), err, errStopped)}) }() // unless it had its answer
	b, o := g.turn(ctx, gen, b, all, c)
	if o.err != nil && ctx.Err() != nil {
		return o.err // it stays in the inbox, and is resumed
	}
	if _, ofStore := errors.AsType[*store.Error](o.err); ofStore && b.Caller == "" && b.last.Attempts < maxResumes {
		_ = g.store.Apply(ctx, store.Attempt(b.last.ID)) // while the database is away, tries do not count
		return o.err
	}
	g.count(lane, o, time.Since(began))

	var out []channel.Outbound
	if !errors.Is(o.err, errStopped) {
		out = b.answers(o.Said, gen.notice(b, o))
	}
	if err := g.post(ctx, out, b.done()); err != nil {
		return err
	}
	c.finish(o)
	g.tellOfCuts(ctx, gen, b.Address, o.Reply)
	return nil
}

// turn answers a batch of all that waits or, if a turn had begun, the part of it that this had taken.
func (g *Gateway) turn(ctx context.Context, gen *generation, b batch, all []queued, c *caller) (_ batch, o outcome) {
	ctx, end := g.begin(ctx, b.Address.Key, c)
	defer end()
	o.err = gen.With(ctx, b.Address, 0, func(s *agent.Session) error {
		if ctx.Err() != nil {
			return ctx.Err() // its caller left while it waited
		}
		if taken := s.Conversation.Settings.Ticket.ID; taken >= firstToAnswer(b).ID {
			b, _ = nextBatch(gen, all, taken)
		}
		c.emit(agent.Event{Kind: agent.Start})
		o.private = !s.Audience.Shared
		defer func() { o.SessionID = s.Conversation.SessionID }()
		return panics.Catch(func() (err error) {
			o.Reply, err = g.respond(ctx, s, b, c)
			return err
		})
	})
	if o.err != nil && ctx.Err() != nil {
		o.err = context.Cause(ctx)
	}
	return b, o
}

func firstToAnswer(b batch) queued {
	return b.messages[slices.IndexFunc(b.messages, func(q queued) bool { return !q.Overheard })]
}

// begin lets /stop, or a caller that leaves, end a lane's turn.
func (g *Gateway) begin(ctx context.Context, lane string, c *caller) (_ context.Context, end func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	forget := context.AfterFunc(c.ctx, func() { cancel(errStopped) })
	if c.ctx.Err() != nil {
		cancel(errStopped)
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.running[lane] = cancel
	return ctx, func() {
		forget()
		cancel(nil)
		g.mu.Lock()
		defer g.mu.Unlock()
		delete(g.running, lane)
	}
}

// Stop ends a conversation's turn, on whichever gateway, and reports whether it had one.
func (g *Gateway) Stop(key string) bool {
	return g.stopHere(key) || !g.lanes.holds(turnLane, key) && g.tellHolder(lane{turnLane, key}.claim(), signal{Stop: key})
}

func (g *Gateway) stopHere(key string) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	cancel, running := g.running[key]
	if running {
		cancel(errStopped)
	}
	return running
}

// respond answers a batch, or takes up the turn that an earlier run began for it.
func (g *Gateway) respond(ctx context.Context, s *agent.Session, b batch, c *caller) (agent.Reply, error) {
	m, from := b.message(), channel.Channel(nil)
	s.Origin, s.Asker = cmp.Or(b.last.Inbound, s.Origin), c.ask
	if b.Deliver != nil {
		from = g.channelOf(*b.Deliver)
	}
	if b.Inbound != nil {
		s.Asker = g.askInChat(b.Inbound.Chat)
		defer showTyping(ctx, from, b.Inbound.Chat)()
	}
	emit := func(e agent.Event) {
		if e.Kind == agent.Warning {
			g.warnOnce(e.Text)
		}
		c.emit(e)
	}

	if s.Conversation.Settings.Ticket.ID < m.Ticket {
		b.addImages(ctx, from, &m)
		return command.Respond(ctx, s, m, emit)
	}
	if b.last.Attempts >= maxResumes {
		return agent.Reply{}, errors.New("the gateway stopped several times while it worked on this message, so it was given up")
	}
	if err := g.store.Apply(ctx, store.Attempt(b.last.ID)); err != nil {
		return agent.Reply{}, err
	}
	return command.Resume(ctx, s, m, emit)
}

// showTyping keeps the sign up until stop. It is a courtesy, so failures do not count.
func showTyping(ctx context.Context, c channel.Channel, chat channel.Chat) (stop func()) {
	ctx, stop = context.WithCancel(ctx)
	go func() {
		for c != nil {
			_ = c.Typing(ctx, chat)
			select {
			case <-time.After(4 * time.Second):
			case <-ctx.Done():
				return
			}
		}
	}()
	return stop
}

// answers returns what the batch's chat is to get: what was said, and then any notice.
func (b batch) answers(all []agent.Said, notice string) (out []channel.Outbound) {
	if b.Deliver == nil {
		return nil
	}
	for _, said := range all {
		replyTo := b.replyTo(said, len(out) == 0)
		if said.Text != "" {
			out = append(out, channel.Outbound{Chat: *b.Deliver, Text: said.Text, ReplyTo: replyTo})
		}
		for _, file := range said.Files {
			out = append(out, channel.Outbound{Chat: *b.Deliver, File: &file, ReplyTo: replyTo})
		}
	}
	if notice != "" {
		out = append(out, channel.Outbound{Chat: *b.Deliver, Text: notice})
	}
	return out
}

func (b batch) replyTo(said agent.Said, first bool) string {
	switch {
	case b.Inbound == nil || b.ReplyToMode == "off":
		return ""
	case said.ReplyTo != "" && said.ReplyTo != "current":
		return said.ReplyTo
	case said.ReplyTo != "" || b.ReplyToMode == "all" || b.ReplyToMode == "first" && first:
		return b.last.Inbound.ID
	}
	return ""
}

func (g *Gateway) count(lane string, o outcome, took time.Duration) {
	g.Stats.Turns.Add(1)
	g.Stats.TurnMillis.Add(took.Milliseconds())
	g.Stats.Fresh.Add(int64(o.Usage.Fresh))
	g.Stats.CacheRead.Add(int64(o.Usage.CacheRead))
	g.Stats.CacheWrite.Add(int64(o.Usage.CacheWrite))
	g.Stats.Wrote.Add(int64(o.Usage.Output))
	if _, isMisuse := errors.AsType[command.Misuse](o.err); o.err != nil && !isMisuse && !errors.Is(o.err, errStopped) {
		g.Stats.FailedTurns.Add(1)
		g.Log.Error("turn failed", "session", lane, "error", o.err)
		return
	}
	g.Log.Debug("turn", "session", lane, "took", took, "input", o.Usage.Input(), "cached", o.Usage.CacheRead)
}
