// Package runner works the lanes of the inbox. It turns a conversation's waiting messages into a turn,
// and commits what follows from that turn together with the mark that the messages are handled.
package runner

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"math"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/base/panics"
	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/gateway/background"
	"github.com/chela-agent/chela/internal/gateway/destination"
	"github.com/chela-agent/chela/internal/gateway/events"
	"github.com/chela-agent/chela/internal/gateway/mailbox"
	"github.com/chela-agent/chela/internal/gateway/notice"
	"github.com/chela-agent/chela/internal/gateway/outbox"
	"github.com/chela-agent/chela/internal/guard/approval"
	"github.com/chela-agent/chela/internal/store"
)

// Commands are the chat commands, which the runtime answers itself.
type Commands interface {
	// Classify reports whether a text starts with a command and, if so, whether that acts on a turn under way and must not wait for it.
	Classify(text string) (isCommand, urgent bool)
	// NeedsTurn reports whether a text leaves anything for the model, once its commands are carried out.
	NeedsTurn(text string) bool
	// RunUrgent carries out a command that is urgent, and returns its answer.
	RunUrgent(ctx context.Context, s *agent.Session, text string, controls Controls, emit func(agent.Event)) (string, error)
	// Respond answers a message: itself if that is a command, and else by a turn.
	Respond(ctx context.Context, s *agent.Session, m agent.Message, emit func(agent.Event)) (agent.Reply, error)
	// Resume goes on with a turn that Respond began for the same message.
	Resume(ctx context.Context, s *agent.Session, m agent.Message, emit func(agent.Event)) (agent.Reply, error)
	// IsMisuse reports whether an error says only that a command was mistyped, or typed by the wrong person.
	IsMisuse(err error) bool
}

// Controls are what urgent commands act on.
type Controls interface {
	// Stop ends a conversation's turn, and reports whether there was one.
	Stop(key string) bool
	// Backlog reports whether a session's conversation has a turn under way, and how many people's messages wait there.
	Backlog(ctx context.Context, s *agent.Session) (running bool, waiting int, err error)
	// DropBacklog discards those messages, and returns their number.
	DropBacklog(ctx context.Context, s *agent.Session) (int, error)
	// Approve answers an open request, and says what that gave. It reports false if none with that id is open.
	Approve(ctx context.Context, id string, answer approval.Answer) (outcome string, open bool, err error)
}

// TurnStats count the turns since the start, and their tokens.
type TurnStats struct {
	Turns, FailedTurns, TurnMillis      atomic.Int64
	Fresh, CacheRead, CacheWrite, Wrote atomic.Int64
}

// A Runner is safe for concurrent use.
type Runner struct {
	// Borrow returns the runtime of the config now in force.
	Borrow   func() (rt *agent.Runtime, release func())
	Commands Commands
	// Channel returns the connection for a chat, or nil.
	Channel func(channel.Chat) channel.Channel
	Callers *Callers
	Replies *outbox.Replies
	// Scheduled returns the task for a heartbeat, a cron job or a webhook.
	Scheduled    func(*Run) Task
	Background   *background.Supervisor
	Writer       *mailbox.Writer
	Destinations destination.Finder
	Notifier     *notice.Notifier
	Events       *events.Hub
	// Warn logs a warning that many turns may repeat.
	Warn  func(text string)
	Stats *TurnStats
	Log   *slog.Logger

	running runningTurns
}

// Step does a lane's next work. After an error the work stays in the inbox, for the queue to try again.
func (r *Runner) Step(ctx context.Context, lane string) error {
	rt, release := r.Borrow()
	defer release()
	rule := batching{config: rt.Config}
	waiting, err := rule.awaitThought(ctx, rt.Now, func() ([]Message, error) { return r.readInbox(ctx, rt.Store, lane) })
	if err != nil {
		return err
	}
	rule.oneByOne = isOneByOne(ctx, rt, waiting)
	b, found := rule.next(waiting, math.MaxInt64)
	if !found {
		return nil
	}
	if err := r.Callers.moveToCaller(ctx, rt.Store, b.Work); err != nil {
		return err
	}
	if err := r.moveToCommands(ctx, rt.Store, b.Work); err != nil {
		return err
	}
	if b.IsRecord() {
		return r.record(ctx, rt, b)
	}

	run := &Run{
		Runtime: rt, Began: rt.Now(), batch: b, caller: r.Callers.take(b.Caller),
		commands: r.Commands, writer: r.Writer, warn: r.Warn, destinations: r.Destinations, background: r.Background,
	}
	found, err = run.findAnswered(ctx)
	if err != nil {
		return err
	}
	if !found {
		return r.Writer.Apply(ctx, b.handled())
	}
	run.events = turnEvents{hub: r.Events, caller: run.caller.emit, mask: rt.Mask}
	task := withBackground(chatTask{run: run, runner: r, batching: rule, waiting: waiting})
	if b.Scheduled != nil {
		task = r.Scheduled(run)
	}
	err = ErrStopped // The caller gets this if there is a panic.
	defer func() { run.caller.finish(Outcome{Err: cmp.Or(context.Cause(ctx), err)}) }()
	err = r.run(ctx, run, task)
	return err
}

// Stop ends the turn that this gateway has under way in a conversation, and reports whether it has one.
func (r *Runner) Stop(key string) bool { return r.running.stop(key) }

// readInbox returns what waits in a lane. A row that cannot be read is set aside, or it would block the lane for good.
func (r *Runner) readInbox(ctx context.Context, s *store.Store, lane string) ([]Message, error) {
	items, err := s.Mailboxes().Inbox(ctx, lane)
	if err != nil {
		return nil, err
	}
	var waiting []Message
	for _, item := range items {
		work, err := mailbox.DecodeWork(lane, item)
		if err == nil {
			waiting = append(waiting, Message{Item: item, Work: r.withoutCommandsQuote(work), alone: r.isAlone(work)})
			continue
		}
		err = r.Notifier.SetAside(ctx, "A message that was waiting in "+lane, string(item.Body), err, store.HandleOne(item.ID))
		if err != nil {
			return nil, err
		}
	}
	return waiting, nil
}

func (r *Runner) isAlone(work mailbox.Work) bool {
	if work.Inbound == nil || work.Continues != "" {
		return true
	}
	return strings.HasPrefix(strings.TrimSpace(work.Inbound.Text), "/") // It may be a command, or a skill's name.
}

// withoutCommandsQuote drops the message to which a bare command replies, whose text and files would pass for its arguments.
func (r *Runner) withoutCommandsQuote(work mailbox.Work) mailbox.Work {
	if in := work.Inbound; in != nil && !r.Commands.NeedsTurn(in.Text) {
		in.Quote, in.Attachments = "", slices.DeleteFunc(in.Attachments, isQuoted)
	}
	return work
}

// record adds to a conversation what happened outside it, without calling the model.
func (r *Runner) record(ctx context.Context, rt *agent.Runtime, b batch) error {
	m, reply := b.Work.Message, ""
	m.Ticket = b.ID
	if !b.Note {
		reply = b.Scheduled.Reply
	}
	err := panics.Catch(func() error {
		return rt.With(ctx, b.Address, 0, func(s *agent.Session) error { return s.Record(ctx, m, reply, WarningsTo(r.Warn)) })
	})
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err != nil {
		r.Log.Error("adding to a conversation failed", "error", err)
	}
	return r.Writer.Apply(ctx, b.handled())
}

// run performs a task, and commits what follows from it.
func (r *Runner) run(ctx context.Context, run *Run, task Task) error {
	defer run.events.suspend()
	if err := run.chat.begin(ctx, r.Replies, run); err != nil {
		return err
	}
	defer run.chat.abandon(ctx)
	o := r.perform(ctx, run, task)
	if err := run.retry(ctx, task, o); err != nil {
		return err
	}
	lane := run.batch.Address.Key
	rt, agentID := run.Runtime, notice.AgentOf(lane)
	w := r.Writer.Begin(run.batch.handled())
	run.chat.finish(w, o)
	task.Conclude(ctx, o, w)
	run.settleQuestions(o, w)
	run.annotator.conclude(run, o, w)
	if o.Damage != "" {
		notice.Add(w, r.Destinations.Owner(ctx, rt.Config, agentID), store.Notice{Text: notice.Warning(o.Damage), Problem: true})
	}
	if len(o.Calls) > 0 && o.Fault() == nil {
		w.Add(notice.ResolveAll(notice.Outage, agentID))
	}
	if !errors.Is(o.Err, ErrSkipped) {
		r.count(lane, o, rt.Now().Sub(run.Began))
	}
	if err := w.Commit(ctx); err != nil {
		return err
	}
	run.events.end(o)
	run.caller.finish(o)
	r.Notifier.ReportBudget(ctx, rt)
	if err := r.Notifier.ReportFiles(ctx, rt, agentID, o.FileFaults); err != nil {
		r.Log.Error("telling the owner of a cut failed", "error", err)
	}
	return nil
}

// perform runs a task until it ends or panics, or until /stop or a caller that leaves ends it.
func (r *Runner) perform(ctx context.Context, run *Run, task Task) (o Outcome) {
	ctx, end := r.running.begin(ctx, run.caller.ctx, run.batch)
	defer end()
	o.Err = panics.Catch(func() error { return task.Perform(ctx, &o) })
	if o.Err != nil && ctx.Err() != nil {
		o.Err = context.Cause(ctx)
	}
	if !o.Paused() && run.pauses(ctx, o.Err) {
		o.Err = approval.ErrWaiting
	}
	o.misuse = r.Commands.IsMisuse(o.Err)
	return o
}

func (r *Runner) count(lane string, o Outcome, took time.Duration) {
	r.Stats.Turns.Add(1)
	r.Stats.TurnMillis.Add(took.Milliseconds())
	r.Stats.Fresh.Add(int64(o.Usage.Fresh))
	r.Stats.CacheRead.Add(int64(o.Usage.CacheRead))
	r.Stats.CacheWrite.Add(int64(o.Usage.CacheWrite))
	r.Stats.Wrote.Add(int64(o.Usage.Output))
	if o.failed() || o.Empty {
		r.Stats.FailedTurns.Add(1)
		r.Log.Error("turn failed", "session", lane, "error", o.Fault())
		return
	}
	r.Log.Debug("turn", "session", lane, "took", took, "input", o.Usage.Input(), "cached", o.Usage.CacheRead)
}
