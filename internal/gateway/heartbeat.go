package gateway

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/cron"
	"github.com/chela-agent/chela/internal/panics"
	"github.com/chela-agent/chela/internal/store"
)

const (
	// slowestPulse is as far as failures stretch the interval.
	slowestPulse = 4 * time.Hour
	// alertMemory is how long a beat is reminded of the last alert, as it has no history.
	alertMemory = 24 * time.Hour
	// busyPause is how soon a beat that gave way is tried again, or a daily one would be lost to a chat.
	busyPause = time.Minute
)

// A pulse is how an agent's heartbeats stand. Its JSON form is stored.
type pulse struct {
	Last     time.Time `json:"last"` // when the latest beat was due; the next follows from the config as it then is
	Failures int       `json:"failures,omitempty"`
	Alert    alert     `json:"alert,omitzero"`
}

type alert struct {
	At   time.Time `json:"at"`
	Key  string    `json:"key"` // of the conversation that got it
	Text string    `json:"text"`
}

func pulseMemo(agentID string) string { return "heartbeat " + agentID }

// interval doubles with each failure in a row.
func (p pulse) interval(every time.Duration) time.Duration {
	for range p.Failures {
		every = max(every, min(2*every, slowestPulse))
	}
	return every
}

// advance returns what Last becomes now, and whether a beat is due.
func (p pulse) advance(h config.Heartbeat, now time.Time) (last time.Time, due bool) {
	next := p.Last.Add(p.interval(h.Every))
	switch {
	case p.Last.IsZero() || p.Last.Sub(now) > cron.Skew: // the first start, or the clock went back
		return now, false
	case now.Before(next) || !h.Hours.Contain(now):
		return p.Last, false
	case now.Sub(next) < h.Every/2: // a late tick does not shift the rhythm
		return next, true
	}
	return now, true
}

// readHeartbeats returns the settings of each agent that has heartbeats.
func (g *Gateway) readHeartbeats(cfg *config.Config) map[string]config.Heartbeat {
	all := map[string]config.Heartbeat{}
	for _, id := range cfg.AgentIDs() {
		var h config.Heartbeat
		a, err := cfg.Agent(id)
		if err == nil {
			h, err = cfg.Heartbeat(a)
		}
		if err != nil {
			g.Log.Error("heartbeats are off until this is fixed", "agent", id, "error", err)
		} else if h.Every > 0 {
			all[id] = h
		}
	}
	return all
}

func (g *Gateway) fireBeat(ctx context.Context, agentID string, h config.Heartbeat) error {
	g.beating.Lock()
	defer g.beating.Unlock()
	// Whoever brings a beat forward reads it afresh, so most seconds need no query.
	seen := pulse{Last: g.lastBeats[agentID]}
	if last, _ := seen.advance(h, g.now()); last.Equal(seen.Last) {
		return nil
	}
	seen = pulse{}
	if _, err := g.store.Recall(ctx, pulseMemo(agentID), &seen); err != nil {
		return err
	}
	g.lastBeats[agentID] = seen.Last
	last, due := seen.advance(h, g.now())
	if last.Equal(seen.Last) {
		return nil
	}
	move := store.Revise(pulseMemo(agentID), func(p *pulse) error {
		if !p.Last.Equal(seen.Last) || p.Failures != seen.Failures {
			return errTaken
		}
		p.Last = last
		return nil
	})
	lane := agent.HeartbeatKey(agentID)
	if !due || g.busy(ctx, lane) {
		return g.store.Apply(ctx, move)
	}
	return g.Submit(ctx, Work{Address: agent.Address{Key: lane}, Scheduled: &Scheduled{Beat: agentID}}, "", move)
}

// busy reports whether a conversation has a turn under way or waiting.
func (g *Gateway) busy(ctx context.Context, key string) bool {
	waits, err := g.store.Waits(ctx, key)
	locked, lockErr := g.store.Locked(ctx, key)
	g.check("looking for work", errors.Join(err, lockErr))
	return waits || locked
}

// errSkipped ends a beat before the model is called.
var errSkipped = errors.New("skipped")

// retrySoon brings the next beat forward to [busyPause] from now.
func retrySoon(agentID string, every time.Duration, now time.Time) store.Change {
	return store.Revise(pulseMemo(agentID), func(p *pulse) error {
		if last := now.Add(busyPause - p.interval(every)); last.Before(p.Last) {
			p.Last = last
		}
		return nil
	})
}

func (g *Gateway) runBeat(ctx context.Context, gen *generation, b batch) error {
	agentID := b.Scheduled.Beat
	var p pulse
	if _, err := g.store.Recall(ctx, pulseMemo(agentID), &p); err != nil {
		return err
	}
	var s sequel
	beatCtx, end := g.begin(ctx, b.Address.Key, g.callerOf(b.Work))
	err := panics.Catch(func() error { return g.beat(beatCtx, gen, b, &p.Alert, &s) })
	end()
	switch {
	case errors.Is(err, errSkipped) || err != nil && ctx.Err() != nil:
		g.Log.Debug("heartbeat", "agent", agentID, "outcome", err)
		g.beating.Lock()
		defer g.beating.Unlock()
		delete(g.lastBeats, agentID) // the sequel may be [retrySoon]
		return g.conclude(ctx, b, s)
	case err == nil:
		defer g.Log.Debug("heartbeat", "agent", agentID, "alert", s.recount != nil)
		p.Failures = 0
	default:
		if p.Failures++; p.Failures == 1 {
			g.confide(ctx, gen, &s, agentID, fmt.Errorf("a heartbeat failed: %w", err), "I will try less often, and not tell you again until one has worked.")
		}
		g.Log.Error("heartbeat failed", "agent", agentID, "next", p.interval(gen.beats[agentID].Every), "error", err)
	}
	s.changes = append(s.changes, store.Revise(pulseMemo(agentID), func(stored *pulse) error {
		stored.Failures, stored.Alert = p.Failures, p.Alert
		return nil
	}))
	return g.conclude(ctx, b, s)
}

// beat calls the model, if there is cause to. An alert replaces the last one, and goes in the sequel.
func (g *Gateway) beat(ctx context.Context, gen *generation, b batch, last *alert, then *sequel) error {
	h, on := gen.beats[b.Scheduled.Beat]
	switch {
	case !on || !h.Hours.Contain(g.now()):
		return fmt.Errorf("%w: heartbeats are off now", errSkipped)
	case b.Attempts > 0: // with no transcript it cannot be resumed, and its tool calls must not be repeated
		return fmt.Errorf("%w: the gateway stopped during it", errSkipped)
	}
	to, unreachable := conversationOnly(mainAddress(b.Scheduled.Beat)), error(nil)
	if h.Target != "none" {
		if found, err := g.destination(ctx, gen, b.Scheduled.Beat, cron.Delivery{Channel: h.Target, To: h.To, AccountID: h.Account}); err == nil {
			to = found
		} else {
			unreachable = err
		}
	}
	s, err := gen.Peek(ctx, to.own)
	switch {
	case err != nil:
		return err
	case !s.HasTasks(h, g.logWarning):
		return fmt.Errorf("%w: HEARTBEAT.md has no task", errSkipped)
	case unreachable != nil:
		return unreachable
	case g.busy(ctx, to.own.Key):
		then.changes = append(then.changes, retrySoon(b.Scheduled.Beat, h.Every, g.now()))
		return fmt.Errorf("%w: the conversation is busy", errSkipped)
	}
	if err := g.store.Apply(ctx, store.Attempt(b.ID)); err != nil {
		return err
	}

	began := time.Now()
	s.Origin = to.origin()
	reply, said, err := s.Beat(ctx, h, last.note(to.own.Key, g.now()), g.logWarning)
	g.count(b.Address.Key, outcome{Answer: Answer{Reply: reply}, err: err}, time.Since(began))
	if then.announce(to, agent.Message{Tag: agent.HeartbeatTag, Text: "A heartbeat"}, said); then.recount != nil {
		*last = alert{g.now(), to.own.Key, fmt.Sprintf("%.300s", said.Text)}
	}
	return err
}

// note keeps a beat from raising the same alarm each time. Another conversation's alert may be private.
func (a alert) note(key string, now time.Time) string {
	age := now.Sub(a.At)
	if a.Key != key || age > alertMemory {
		return ""
	}
	return fmt.Sprintf("\nYour last alert, %.0f minutes ago, need not be repeated: %q", max(0, age.Minutes()), a.Text)
}
