package gateway

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/gateway/cron"
	"github.com/chela-agent/chela/internal/guard/policy"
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
	lane := policy.HeartbeatKey(agentID)
	if !due || g.busy(ctx, lane) {
		return g.store.Apply(ctx, move)
	}
	return g.submit(ctx, Work{Address: agent.Address{Key: lane}, Scheduled: &Scheduled{Beat: agentID}}, move)
}

// forgetLastBeat has the next look read an agent's pulse afresh.
func (g *Gateway) forgetLastBeat(agentID string) {
	g.beating.Lock()
	defer g.beating.Unlock()
	delete(g.lastBeats, agentID)
}

// busy reports whether a conversation has a turn under way or waiting.
func (g *Gateway) busy(ctx context.Context, key string) bool {
	waits, err := g.store.HasWork(ctx, store.Inbox, key)
	locked, lockErr := g.store.Locked(ctx, key)
	g.check("looking for work", errors.Join(err, lockErr))
	return waits || locked
}

// retrySoon brings the next beat forward to [busyPause] from now.
func retrySoon(agentID string, every time.Duration, now time.Time) store.Change {
	return store.Revise(pulseMemo(agentID), func(p *pulse) error {
		if last := now.Add(busyPause - p.interval(every)); last.Before(p.Last) {
			p.Last = last
		}
		return nil
	})
}

// note keeps a beat from raising the same alarm each time. Another conversation's alert may be private.
func (a alert) note(key string, now time.Time) string {
	age := now.Sub(a.At)
	if a.Key != key || age > alertMemory {
		return ""
	}
	return fmt.Sprintf("\nYour last alert, %.0f minutes ago, need not be repeated: %q", max(0, age.Minutes()), a.Text)
}
