package gateway

import (
	"context"
	"errors"
	"fmt"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/gateway/cron"
	"github.com/chela-agent/chela/internal/store"
)

var errNoTask = fmt.Errorf("%w: HEARTBEAT.md has no task", errSkipped)

// A beatTask runs an agent's heartbeat.
type beatTask struct {
	*run
	agentID string

	pulse   pulse
	to      destination
	gaveWay bool
}

// perform calls the model, if there is cause to.
func (t *beatTask) perform(ctx context.Context, o *outcome) error {
	g := t.g
	h, on := t.gen.beats[t.agentID]
	switch {
	case !on || !h.Hours.Contain(g.now()):
		return fmt.Errorf("%w: heartbeats are off now", errSkipped)
	case t.batch.Attempts > 0: // with no transcript it cannot be resumed, and its tool calls must not be repeated
		return fmt.Errorf("%w: the gateway stopped during it", errSkipped)
	}
	if _, err := g.store.Recall(ctx, pulseMemo(t.agentID), &t.pulse); err != nil {
		return err
	}
	unreachable := t.findDestination(ctx, h)
	s, err := t.gen.Peek(ctx, t.to.own)
	if err != nil {
		return err
	}
	switch hasTasks, err := s.Workspace().HasTasks(h, s.Audience.Shared); {
	case err != nil:
		return err
	case !hasTasks:
		return errNoTask
	case unreachable != nil:
		return unreachable
	case g.busy(ctx, t.to.own.Key):
		t.gaveWay = true
		return fmt.Errorf("%w: the conversation is busy", errSkipped)
	}
	if err := g.apply(ctx, store.Attempt(t.batch.ID)); err != nil {
		return err
	}
	o.Reply, o.last, err = s.Heartbeat(channel.WithOrigin(ctx, t.to.origin()), h, t.pulse.Alert.note(t.to.own.Key, g.now()), t.emit)
	return err
}

// findDestination leaves the main conversation as the destination if the target is no chat.
func (t *beatTask) findDestination(ctx context.Context, h config.Heartbeat) error {
	t.to = mutedDestination(mainAddress(t.agentID))
	if h.Target == "none" {
		return nil
	}
	found, err := t.g.destination(ctx, t.gen, t.agentID, cron.Delivery{Channel: h.Target, To: h.To, AccountID: h.Account})
	if err == nil {
		t.to = found
	}
	return err
}

func (t *beatTask) conclude(ctx context.Context, o outcome, w *writes) {
	if errors.Is(o.err, errSkipped) || errors.Is(o.err, errStopped) {
		t.skip(o.err, w)
		return
	}
	f := scheduleFault{agentID: t.agentID, subject: "a heartbeat", cause: o.fault(), conversation: mainAddress(t.agentID)}
	if f.cause != nil {
		t.pulse.Failures++
		t.g.Log.Error("heartbeat failed", "agent", t.agentID, "next", t.pulse.interval(t.gen.beats[t.agentID].Every), "error", f.cause)
		f.Topic, f.Text = beatTopic(t.agentID, "runs"), "I will try less often, and not tell you again until one has worked."
		t.report(ctx, w, f)
	} else {
		t.pulse.Failures = 0
		w.add(store.Resolve(beatTopic(t.agentID, "runs")))
		f.Topic = beatTopic(t.agentID, "tools")
		blocked := t.checkTools(ctx, w, o, f)
		w.afterwards = func() {
			t.g.Log.Debug("heartbeat", "agent", t.agentID, "alert", !isSilent(o.last), "blocked", blocked != nil)
		}
	}
	if !isSilent(o.last) {
		t.pulse.Alert = alert{w.now, t.to.own.Key, fmt.Sprintf("%.300s", o.last.Text)}
		w.publish(scheduledReply{
			said: o.last, to: t.to, source: agent.Message{Tag: agent.HeartbeatTag, Text: "A heartbeat"},
			origin: origin{Subject: "a heartbeat's alert", Conversations: []agent.Address{t.to.answers}},
		})
	}
	w.add(store.Revise(pulseMemo(t.agentID), func(stored *pulse) error {
		stored.Failures, stored.Alert = t.pulse.Failures, t.pulse.Alert
		return nil
	}))
}

func (t *beatTask) skip(reason error, w *writes) {
	t.g.Log.Debug("heartbeat", "agent", t.agentID, "outcome", reason)
	if errors.Is(reason, errNoTask) { // so nothing can fail any more
		w.add(store.ResolveUnder(beatTopic(t.agentID, "")))
	}
	if t.gaveWay {
		w.add(retrySoon(t.agentID, t.gen.beats[t.agentID].Every, w.now))
		w.afterwards = func() { t.g.forgetLastBeat(t.agentID) }
	}
}
