package schedule

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/gateway/cron"
	"github.com/chela-agent/chela/internal/guard/policy"
	"github.com/chela-agent/chela/internal/store"
)

const (
	// longestInterval is as far as failures stretch the time between heartbeats.
	longestInterval = 4 * time.Hour
	// alertMemory is how long a heartbeat is reminded of the last alert, as it has no history.
	alertMemory = 24 * time.Hour
	// busyPause is how soon a heartbeat that gave way to a chat is tried again. Without it, a daily one would be lost.
	busyPause = time.Minute
)

// A heartbeatState is how an agent's heartbeats stand. Its JSON form is stored.
type heartbeatState struct {
	// Last is when the latest heartbeat was due. The next follows from the config as it then is.
	Last     time.Time `json:"last"`
	Failures int       `json:"failures,omitempty"`
	Alert    alert     `json:"alert,omitzero"`
}

// An alert is the last message that a heartbeat sent.
type alert struct {
	At   time.Time `json:"at"`
	Key  string    `json:"key"` // It names the conversation that got the alert.
	Text string    `json:"text"`
}

func heartbeatMemo(agentID string) string { return "heartbeat " + agentID }

// interval doubles with each failure in a row.
func (s heartbeatState) interval(every time.Duration) time.Duration {
	for range s.Failures {
		every = max(every, min(2*every, longestInterval))
	}
	return every
}

// advance returns what Last becomes now, and whether a heartbeat is due.
func (s heartbeatState) advance(h config.Heartbeat, now time.Time) (last time.Time, due bool) {
	next := s.Last.Add(s.interval(h.Every))
	switch {
	case s.Last.IsZero() || s.Last.Sub(now) > cron.Skew: // This is the first start, or the clock went back.
		return now, false
	case now.Before(next) || !h.Hours.Contain(now):
		return s.Last, false
	case now.Sub(next) < h.Every/2: // A late look does not shift the rhythm.
		return next, true
	}
	return now, true
}

// bringForward makes the next heartbeat due [busyPause] from now.
func bringForward(agentID string, every time.Duration, now time.Time) store.Change {
	return store.Revise(heartbeatMemo(agentID), func(s *heartbeatState) error {
		if last := now.Add(busyPause - s.interval(every)); last.Before(s.Last) {
			s.Last = last
		}
		return nil
	})
}

// reminder keeps a heartbeat from raising the same alarm each time. Another conversation's alert may be private, and is left out.
func (a alert) reminder(key string, now time.Time) string {
	age := now.Sub(a.At)
	if a.Key != key || age > alertMemory {
		return ""
	}
	return fmt.Sprintf("\nYour last alert, %.0f minutes ago, need not be repeated: %q", max(0, age.Minutes()), a.Text)
}

// ForgetAlert drops the last alert of a heartbeat, if it went to the conversation with that key.
func ForgetAlert(ctx context.Context, s *store.Store, key string) error {
	parsed, err := policy.ParseKey(key, "")
	if err != nil {
		return err
	}
	memo := heartbeatMemo(parsed.Agent)
	var last heartbeatState
	if _, err := s.Memos().Recall(ctx, memo, &last); err != nil || last.Alert.Key != key {
		return err
	}
	return s.Apply(ctx, store.Revise(memo, func(state *heartbeatState) error {
		if state.Alert.Key == key {
			state.Alert = alert{}
		}
		return nil
	}))
}

// heartbeatSettings returns an agent's settings for heartbeats. Their Every is zero if it has none, and after an error.
func heartbeatSettings(agents *config.Agents, agentID string) (config.Heartbeat, error) {
	a, err := agents.Get(agentID)
	if err != nil {
		return config.Heartbeat{}, err
	}
	h, err := a.Heartbeat.Get()
	if err != nil {
		return config.Heartbeat{}, err
	}
	return h, nil
}

// HasHeartbeats reports whether a config gives an agent heartbeats.
func HasHeartbeats(cfg *config.Config, agentID string) bool {
	h, _ := heartbeatSettings(cfg.Agents, agentID) // Settings that are wrong turn them off.
	return h.Every > 0
}

// A heartbeatCache lets most looks for due heartbeats do without reading the config or the store. The zero value is ready to use.
type heartbeatCache struct {
	mu       sync.Mutex
	config   *config.Config
	settings map[string]config.Heartbeat // It has the agents of config that have heartbeats.
	last     map[string]time.Time        // It has each agent's Last, as it was read. The stored one is no earlier.
}

// settingsOf returns the settings of each agent that has heartbeats. It logs those that are wrong once for each config.
func (c *heartbeatCache) settingsOf(cfg *config.Config, log *slog.Logger) map[string]config.Heartbeat {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.config == cfg {
		return c.settings
	}
	c.config, c.settings, c.last = cfg, map[string]config.Heartbeat{}, map[string]time.Time{}
	for _, id := range cfg.Agents.IDs() {
		h, err := heartbeatSettings(cfg.Agents, id)
		if err != nil {
			log.Error("heartbeats are off until this is fixed", "agent", id, "error", err)
		} else if h.Every > 0 {
			c.settings[id] = h
		}
	}
	return c.settings
}

// read returns an agent's stored state, unless what was last read shows that it cannot move yet.
func (c *heartbeatCache) read(
	ctx context.Context, rt *agent.Runtime, agentID string, h config.Heartbeat,
) (state heartbeatState, mayMove bool, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	cached := heartbeatState{Last: c.last[agentID]}
	if last, _ := cached.advance(h, rt.Now()); last.Equal(cached.Last) {
		return state, false, nil
	}
	if _, err := rt.Store.Memos().Recall(ctx, heartbeatMemo(agentID), &state); err != nil {
		return state, false, err
	}
	c.last[agentID] = state.Last
	return state, true, nil
}

func (c *heartbeatCache) forget(agentID string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.last, agentID)
}
