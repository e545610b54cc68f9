package schedule

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/gateway/cron"
	"github.com/chela-agent/chela/internal/gateway/destination"
	"github.com/chela-agent/chela/internal/gateway/events"
	"github.com/chela-agent/chela/internal/gateway/mailbox"
	"github.com/chela-agent/chela/internal/gateway/notice"
	"github.com/chela-agent/chela/internal/gateway/runner"
	"github.com/chela-agent/chela/internal/guard/policy"
	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/window"
)

var (
	errNoTask = fmt.Errorf("%w: HEARTBEAT.md has no task", runner.ErrSkipped)
	errBusy   = fmt.Errorf("%w: the conversation is busy", runner.ErrSkipped)
)

// A heartbeatTask runs one of an agent's heartbeats.
type heartbeatTask struct {
	run          *runner.Run
	agentID      string
	destinations destination.Finder
	reporter     reporter
	// broughtForward is called once an earlier time for the next heartbeat is stored.
	broughtForward func()
	log            *slog.Logger

	// These are set by Perform.
	settings config.Heartbeat
	state    heartbeatState
	to       destination.Destination
}

// Perform calls the model, if there is cause to.
func (t *heartbeatTask) Perform(ctx context.Context, o *runner.Outcome) error {
	rt := t.run.Runtime
	t.settings, _ = heartbeatSettings(rt.Config.Agents, t.agentID) // The scheduler has logged any fault.
	switch {
	case t.settings.Every == 0 || t.run.Answered == nil && !t.settings.Hours.Contain(rt.Now()):
		return fmt.Errorf("%w: heartbeats are off now", runner.ErrSkipped)
	case t.run.Message().Attempts > 0: // With no transcript it cannot be resumed, and its tool calls must not be repeated.
		return fmt.Errorf("%w: the gateway stopped during it", runner.ErrSkipped)
	}
	if _, err := rt.Store.Memos().Recall(ctx, heartbeatMemo(t.agentID), &t.state); err != nil {
		return err
	}
	if err := t.run.CheckAnswered(); err != nil {
		return err
	}
	unreachable := t.findDestination(ctx)
	s, err := rt.Peek(ctx, t.to.Own)
	if err != nil {
		return err
	}
	hasTasks, err := s.Workspace().HasTasks(t.settings, s.Audience.Shared)
	switch {
	case err != nil:
		return err
	case !hasTasks:
		return errNoTask
	case unreachable != nil:
		return unreachable
	case t.run.Answered == nil && isBusy(ctx, rt.Store, t.to.Own.Key, t.log):
		return errBusy
	}
	if err := t.run.CountAttempt(ctx); err != nil {
		return err
	}
	own := events.Conversation{Key: policy.HeartbeatKey(t.agentID), Shared: s.Audience.Shared}
	t.run.Start(own, agent.TurnStart{Trigger: agent.ByHeartbeat})
	reminder := t.state.Alert.reminder(t.to.Own.Key, rt.Now())
	t.run.LetAsk(s)
	o.Reply, o.Last, err = s.Heartbeat(channel.WithOrigin(ctx, t.to.Origin()), t.settings, reminder, t.pausedWindow(s), t.run.Emit)
	return err
}

// pausedWindow returns the window with which the heartbeat goes on after an answer. It is nil if the heartbeat is to begin anew,
// as it must if others have come to read its alerts.
func (t *heartbeatTask) pausedWindow(s *agent.Session) *window.Window {
	q := t.run.Answered
	if q == nil || q.Request.Shared != s.Audience.Shared {
		return nil
	}
	return q.Stop.Window
}

// findDestination leaves the main conversation as the destination if the target is no chat.
func (t *heartbeatTask) findDestination(ctx context.Context) error {
	h := t.settings
	t.to = destination.Muted(destination.Main(t.agentID))
	if h.Target == "none" {
		return nil
	}
	target := cron.Delivery{Channel: h.Target, To: h.To, AccountID: h.Account}
	found, err := t.destinations.Find(ctx, t.run.Runtime.Config, t.agentID, target)
	if err == nil {
		t.to = found
	}
	return err
}

// Retry never asks for another try, since the next heartbeat is one.
func (*heartbeatTask) Retry(runner.Outcome) time.Duration { return 0 }

// Conclude sends any alert, and stores how the heartbeats now stand.
func (t *heartbeatTask) Conclude(ctx context.Context, o runner.Outcome, w *mailbox.Writes) {
	if errors.Is(o.Err, runner.ErrSkipped) || errors.Is(o.Err, runner.ErrStopped) || isOverBudget(o) || o.Paused() {
		t.skip(o.Err, w)
		return
	}
	t.reportFaults(ctx, o, w)
	if !isSilent(o.Last) {
		t.state.Alert = alert{At: w.Now, Key: t.to.Own.Key, Text: fmt.Sprintf("%.300s", o.Last.Text)}
		reply{
			output: o.Last, to: t.to, source: agent.Message{Tag: agent.HeartbeatTag, Text: "A heartbeat", Outside: o.Outside},
			origin: mailbox.Origin{Subject: "a heartbeat's alert", Conversations: []agent.Address{t.to.Routed}},
		}.publish(w)
	}
	w.Add(store.Revise(heartbeatMemo(t.agentID), func(stored *heartbeatState) error {
		stored.Failures, stored.Alert = t.state.Failures, t.state.Alert
		return nil
	}))
}

func (t *heartbeatTask) reportFaults(ctx context.Context, o runner.Outcome, w *mailbox.Writes) {
	f := fault{agentID: t.agentID, subject: "a heartbeat", cause: o.Fault(), conversation: destination.Main(t.agentID)}
	if f.cause != nil {
		t.state.Failures++
		t.log.Error("heartbeat failed", "agent", t.agentID, "next", t.state.interval(t.settings.Every), "error", f.cause)
		f.topic, f.advice = t.topic(runsFail), "I will try less often, and not tell you again until one has worked."
		t.reporter.report(ctx, w, f)
		return
	}
	t.state.Failures = 0
	w.Add(t.topic(runsFail).Resolve())
	if t.run.Asking.Refused() { // The owner knows why its tools did not work.
		return
	}
	f.topic = t.topic(toolsFail)
	blocked := t.reporter.checkTools(ctx, w, o, f)
	w.AfterCommit = func() {
		t.log.Debug("heartbeat", "agent", t.agentID, "alert", !isSilent(o.Last), "blocked", blocked != nil)
	}
}

func (t *heartbeatTask) topic(detail string) notice.Topic {
	return notice.Topic{Kind: notice.Heartbeat, Subject: t.agentID, Detail: detail}
}

func (t *heartbeatTask) skip(reason error, w *mailbox.Writes) {
	t.log.Debug("heartbeat", "agent", t.agentID, "outcome", reason)
	switch {
	case errors.Is(reason, errNoTask): // With no task, nothing can fail any more.
		w.Add(notice.ResolveAll(notice.Heartbeat, t.agentID))
	case errors.Is(reason, errBusy):
		w.Add(bringForward(t.agentID, t.settings.Every, w.Now))
		w.AfterCommit = t.broughtForward
	}
}
