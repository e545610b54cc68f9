// Package gateway is the always-on assistant. It takes messages from chat services and HTTP, stores each before
// it is acknowledged, runs the same turn as the command line, and delivers the answer.
//
// This package puts the parts together, and takes messages in. A chat message passes through them in this order:
//
//   - account keeps the connections to chat services, and hands each message to this package's ingest.
//   - mailbox stores it in the inbox, in one transaction with its job.
//   - queue decides when and where each conversation, and each chat's deliveries, are worked.
//   - runner makes a turn of the waiting messages, and puts the reply in the outbox.
//   - outbox sends the reply.
//
// Beside that way, schedule fires cron jobs and heartbeats, monitor watches what the gateway needs,
// notice tells the owner of failures, and destination finds the chat for such messages.
// Package question asks the owner for approvals, and has a paused run go on after the answer.
// Package background looks after the sub-agents and commands that outlive a turn.
// Package webhook makes turns of other programs' events.
// Package firstcontact shows `chela channels add` who writes to a new account.
// Package events passes what each turn does to those who may see it.
package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/base/panics"
	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/gateway/account"
	"github.com/chela-agent/chela/internal/gateway/background"
	"github.com/chela-agent/chela/internal/gateway/events"
	"github.com/chela-agent/chela/internal/gateway/mailbox"
	"github.com/chela-agent/chela/internal/gateway/menu"
	"github.com/chela-agent/chela/internal/gateway/monitor"
	"github.com/chela-agent/chela/internal/gateway/notice"
	"github.com/chela-agent/chela/internal/gateway/outbox"
	"github.com/chela-agent/chela/internal/gateway/question"
	"github.com/chela-agent/chela/internal/gateway/queue"
	"github.com/chela-agent/chela/internal/gateway/runner"
	"github.com/chela-agent/chela/internal/gateway/schedule"
	"github.com/chela-agent/chela/internal/gateway/webhook"
	"github.com/chela-agent/chela/internal/store"
)

// Options say how to run a gateway.
type Options struct {
	// First is the config to start with, and Reload reads it again.
	First  *config.Config
	Reload func() (*config.Config, error)
	// NewRuntime returns the runtime for a config. All have the same store and clock.
	NewRuntime func(*config.Config, Link) *agent.Runtime
	// Accounts returns the chat accounts that a config has.
	Accounts func(*config.Config, *slog.Logger) []channel.Account
	Commands runner.Commands
	// Menu returns what a chat service is to offer in a conversation. If it is nil, no menu is set.
	Menu func(*agent.Session) []channel.MenuItem
	// URL is where the gateway's HTTP server listens, for other processes to find.
	URL string
	Log *slog.Logger
	// Grace is how long a stop waits for turns; zero means ten seconds. A turn that takes longer is resumed at the next start.
	Grace time.Duration
	// ModelRetry is the first pause before a job whose model is down is tried again; zero means five seconds.
	ModelRetry time.Duration
}

type (
	// A Request is a message from someone who waits for the answer.
	Request = runner.Request
	// An Answer is the outcome of a [Request], as far as it got.
	Answer = runner.Answer
)

// ErrStopping says that the gateway stopped first. The message is answered, in its conversation, after the next start.
var ErrStopping = runner.ErrStopping

// ErrStopped says that a turn was ended on request, as by /stop.
var ErrStopped = runner.ErrStopped

// Stats count what has happened since the start.
type Stats struct {
	IngestStats
	runner.TurnStats
	outbox.DeliveryStats
}

// A Gateway is safe for concurrent use.
type Gateway struct {
	Options
	// Runtime is that of the first config.
	Runtime *agent.Runtime
	Stats   Stats
	// Events has the events of every turn that this gateway runs.
	Events events.Hub
	// Webhooks takes in the events of other programs.
	Webhooks *webhook.Intake

	id         string // It tells this gateway from the others on its database.
	warnings   *onceLog
	runtimes   *runtimes
	queue      queue.Queue
	writer     *mailbox.Writer
	presence   *presence
	accounts   *account.Set
	menus      *menu.Keeper
	notifier   *notice.Notifier
	questions  question.Board
	callers    *runner.Callers
	ingest     *ingest
	runner     *runner.Runner
	background *background.Supervisor
	sender     *outbox.Sender
	scheduler  *schedule.Scheduler
	upkeep     upkeep
	idle       idleWorker
	monitor    *monitor.Monitor
	database   *monitor.Database
}

// Run works until ctx ends, and then stops gracefully. It calls ready once other processes can find it.
// If other gateways take it for dead, it stops at once, with [store.ErrEvicted].
func (g *Gateway) Run(ctx context.Context, ready func()) error {
	defer g.callers.Close()
	if err := g.presence.claim(); err != nil {
		return err
	}
	defer g.presence.release()
	// Pruning also creates the database, or refuses one that cannot be used, before any message is taken.
	if err := g.upkeep.prune(ctx); err != nil {
		return err
	}

	work, suspend := context.WithCancelCause(context.WithoutCancel(ctx))
	defer suspend(nil)
	g.Runtime.Store.Listen(work, g.handleSignal)
	g.accounts.Replace(g.First, g.Accounts(g.First, g.Log)) // A turn that is already queued must find its chat.
	defer g.accounts.Close()
	if err := g.startQueue(ctx, work); err != nil {
		return fmt.Errorf("cannot start the queue: %w", err)
	}
	stopSupervising := supervise(ctx, g)
	g.accounts.Listen(ctx, g.ingest.take)
	ready()
	go g.try(work, "starting the hooks", g.announceStart)
	g.try(work, "starting BOOT.md", g.scheduler.Boot)
	stopMenus := g.menus.Start(ctx)
	err := g.watch(ctx)
	stopMenus()

	g.Log.Info("stopping")
	if err != nil {
		suspend(agent.ErrSuspended)
	}
	g.accounts.StopListening()
	late := time.AfterFunc(cmp.Or(g.Grace, 10*time.Second), func() { suspend(agent.ErrSuspended) })
	defer late.Stop()
	return errors.Join(err, g.queue.Stop(), stopSupervising(), g.runtimes.close())
}

// startQueue first waits for any tick to end, as the two would work the same lanes. Its jobs get the context of work.
func (g *Gateway) startQueue(ctx, work context.Context) error {
	unlock, err := g.Runtime.Store.Locks().LockNow(work, tickLock)
	if errors.Is(err, store.ErrLocked) {
		g.Log.Info("waiting for `chela tick`, or another gateway's start, to finish")
		unlock, err = g.Runtime.Store.Locks().Lock(ctx, tickLock)
	}
	if err != nil {
		return err
	}
	defer unlock()
	return g.queue.Start(work, g.queueOptions())
}

func (g *Gateway) queueOptions() queue.Options {
	fireDue := func(ctx context.Context, _ string) error {
		g.scheduler.FireDue(ctx)
		g.try(ctx, "looking for idle work", g.idle.queueDue)
		return nil
	}
	return queue.Options{
		Gateway: g.id, Log: g.Log,
		Workers: map[queue.Kind]queue.Worker{
			queue.Turn:     {Step: g.runner.Step, Concurrency: g.runtimes.settings().MaxConcurrent},
			queue.Subagent: {Step: g.runner.Step, Concurrency: subagentConcurrency(g.Runtime)},
			queue.Delivery: {Step: g.sender.Step, Concurrency: outbox.Concurrency},
			queue.Idle:     {Step: g.idle.step, Concurrency: idleConcurrency},
			queue.Schedule: {Step: fireDue, Every: schedule.Interval},
			queue.Upkeep:   {Step: g.upkeep.step, Every: upkeepInterval},
		},
		SetAside: func(ctx context.Context, row string, cause error) error {
			return g.notifier.SetAside(ctx, "A job of the gateway's queue", row, cause)
		},
	}
}

// watch does each second what every gateway must do for itself, even while the database, and so
// the queue, is away. It returns nil when ctx ends, and [store.ErrEvicted] if the lease is lost.
func (g *Gateway) watch(ctx context.Context) error {
	tick := time.NewTicker(time.Second)
	defer tick.Stop()
	evicted := g.Runtime.Store.Evicted()
	for ctx.Err() == nil {
		g.try(ctx, "reading the config", g.reloadConfig)
		g.try(ctx, "checking the gateway's health", g.checkHealth)
		g.try(ctx, "standing in for this machine's gateway", func(context.Context) error { return g.presence.claim() })
		select {
		case <-ctx.Done():
		case <-evicted:
			return store.ErrEvicted
		case <-tick.C:
		}
	}
	return nil
}

// try logs a failure or a panic of some work, so that it does not hold up other work.
func (g *Gateway) try(ctx context.Context, what string, work func(context.Context) error) {
	if err := panics.Catch(func() error { return work(ctx) }); err != nil {
		g.warnings.warn(what + " failed: " + err.Error())
	}
}

func (g *Gateway) reloadConfig(ctx context.Context) error {
	cfg, changed := g.runtimes.reload()
	if changed {
		g.accounts.Replace(cfg, g.Accounts(cfg, g.Log))
		g.accounts.Listen(ctx, g.ingest.take)
		g.queue.RetryNow() // What waits for an account may have one now.
		g.Log.Info("config reloaded")
	}
	return nil
}

func (g *Gateway) checkHealth(ctx context.Context) error {
	rt, release := g.Borrow()
	defer release()
	if !g.database.Check(ctx, rt) {
		return nil
	}
	return g.monitor.Check(ctx, rt, g.runtimes.rejected)
}

func (g *Gateway) announceStart(ctx context.Context) error {
	rt, release := g.Borrow()
	defer release()
	s, err := rt.Peek(ctx, agent.Address{})
	if err != nil {
		return err
	}
	for _, warning := range s.Hooks().Started(ctx) {
		g.warnings.warn(warning)
	}
	return nil
}

// Ask has a message answered in its turn. If ctx ends, so does the turn.
func (g *Gateway) Ask(ctx context.Context, r Request) (Answer, error) { return g.ingest.ask(ctx, r) }

// Post has a message delivered, after those already owed to its chat.
func (g *Gateway) Post(ctx context.Context, chat channel.Chat, text string) error {
	return g.writer.Post(ctx, mailbox.Delivery{Chat: chat, Text: text})
}

// Questions returns the requests for approval of all gateways on the database.
func (g *Gateway) Questions() question.Board { return g.questions }

// Borrow returns the runtime of the config now in force, which stays open until release.
func (g *Gateway) Borrow() (rt *agent.Runtime, release func()) { return g.runtimes.borrow() }

// Config returns the config now in force.
func (g *Gateway) Config() *config.Config { return g.runtimes.config() }

// Problem returns [Presence.Problem].
func (g *Gateway) Problem() string { return g.presence.snapshot().Problem }

// Channels returns how each chat account stands.
func (g *Gateway) Channels() []account.Status { return g.accounts.Statuses() }
