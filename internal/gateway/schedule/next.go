package schedule

import (
	"context"
	"time"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/gateway/cron/cronstore"
)

// A Heartbeat says how an agent's heartbeats stand. The zero value is that of an agent that has none.
type Heartbeat struct {
	Every time.Duration
	// Next is zero if the active hours leave no time for one.
	Next     time.Time
	Failures int // in a row
}

// HeartbeatOf reads how an agent's heartbeats stand.
func HeartbeatOf(ctx context.Context, rt *agent.Runtime, agentID string) (Heartbeat, error) {
	h, _ := heartbeatSettings(rt.Config.Agents, agentID) // Settings that are wrong turn heartbeats off.
	if h.Every == 0 {
		return Heartbeat{}, nil
	}
	var state heartbeatState
	_, err := rt.Store.Memos().Recall(ctx, heartbeatMemo(agentID), &state)
	next, _ := state.next(h, rt.Now())
	return Heartbeat{Every: h.Every, Next: next, Failures: state.Failures}, err
}

// Upcoming returns when each agent's next heartbeat is due, and each job's next run.
func Upcoming(ctx context.Context, rt *agent.Runtime) ([]time.Time, error) {
	var times []time.Time
	for _, id := range rt.Config.Agents.IDs() {
		beat, err := HeartbeatOf(ctx, rt, id)
		if err != nil {
			return nil, err
		}
		if !beat.Next.IsZero() {
			times = append(times, beat.Next)
		}
	}
	if enabled, _ := rt.Config.Cron.Get(); !enabled {
		return times, nil
	}
	jobs, err := cronstore.List(ctx, rt.Store)
	for _, job := range jobs {
		if job.State.NextRunAtMs != 0 {
			times = append(times, time.UnixMilli(job.State.NextRunAtMs))
		}
	}
	return times, err
}

// next returns when a heartbeat is next due within the active hours. It reports false if those have no minute.
func (s heartbeatState) next(h config.Heartbeat, now time.Time) (time.Time, bool) {
	at := s.Last.Add(s.interval(h.Every))
	if at.Before(now) {
		at = now
	}
	for range 2 * 24 * 60 { // A change of the clocks can take the hours from one day, but not from two.
		if h.Hours.Contain(at) {
			return at, true
		}
		at = at.Truncate(time.Minute).Add(time.Minute)
	}
	return time.Time{}, false
}
