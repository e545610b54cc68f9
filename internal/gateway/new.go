package gateway

import (
	"cmp"
	"crypto/rand"
	"strings"
	"time"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/gateway/account"
	"github.com/chela-agent/chela/internal/gateway/destination"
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

// New returns a gateway that can take messages, and answers them once it runs.
func New(opts Options) (*Gateway, error) { return newGateway(opts, queue.New) }

func newGateway(opts Options, newQueue func(*store.Store) queue.Queue) (*Gateway, error) {
	g := &Gateway{Options: opts, id: strings.ToLower(rand.Text()), warnings: &onceLog{log: opts.Log}}
	link := Link{
		find:  func() (Presence, bool) { return g.presence.snapshot(), true },
		queue: func(*store.Store) queue.Queue { return g.queue },
	}
	build := func(cfg *config.Config) *agent.Runtime { return opts.NewRuntime(cfg, link) }
	var err error
	g.runtimes, err = newRuntimes(opts.First, opts.Reload, build, opts.Log)
	if err != nil {
		return nil, err
	}
	g.Runtime = g.runtimes.current.runtime

	db := g.Runtime.Store
	g.queue = newQueue(db)
	g.writer = mailbox.NewWriter(g.queue, g.Runtime.Now)
	g.presence = newPresence(g.Runtime, opts.URL, g.Channels, g.Log)
	g.accounts = account.NewSet(db, g.Log, g.presence.publish)
	destinations := destination.Finder{Store: db, Accounts: g.accounts.Statuses, Log: g.Log}
	g.notifier = &notice.Notifier{Writer: g.writer, Destinations: destinations, Config: g.runtimes.config, Log: g.Log}
	g.questions = question.Board{Store: db, Writer: g.writer}
	g.callers = runner.NewCallers(g.id, g.writer)
	g.addWorkers(destinations)
	g.addMonitors(destinations)
	turnControls := controls{runner: g.runner, questions: g.questions, queue: g.queue, store: db, log: g.Log}
	g.menus = menu.New(menu.Options{Borrow: g.runtimes.borrow, Channel: g.accounts.Channel, Items: opts.Menu, Log: g.Log})
	g.ingest = &ingest{
		borrow: g.runtimes.borrow, router: g.runtimes.routerFor,
		writer: g.writer, callers: g.callers, commands: opts.Commands, controls: turnControls, questions: g.questions,
		owners: destinations, ownerWrote: g.ownerWrote, warn: g.warnings.warn, stats: &g.Stats.IngestStats,
		refusals: &refusalLog{log: g.Log}, log: g.Log,
	}
	return g, nil
}

func (g *Gateway) ownerWrote(chat channel.Chat, conversation agent.Address) {
	g.database.SetOwnerChat(chat)
	g.menus.OwnerWrote(chat, conversation)
}

// addWorkers makes the parts that the queue calls.
func (g *Gateway) addWorkers(destinations destination.Finder) {
	db, borrow := g.Runtime.Store, g.runtimes.borrow
	g.scheduler = &schedule.Scheduler{
		Borrow: borrow, Writer: g.writer, Destinations: destinations, ModelRetry: cmp.Or(g.ModelRetry, 5*time.Second),
		Announce: func(agentID string) { sendSignal(db, g.Log, signal{Heartbeat: agentID}) }, Warn: g.warnings.warn, Log: g.Log,
	}
	g.Webhooks = &webhook.Intake{Borrow: borrow, Writer: g.writer, Destinations: destinations, ModelRetry: g.scheduler.ModelRetry, Log: g.Log}
	unattended := func(run *runner.Run) runner.Task {
		if run.Message().Scheduled.Webhook != nil {
			return g.Webhooks.Task(run)
		}
		return g.scheduler.Task(run)
	}
	g.background = newSupervisor(g)
	g.runner = &runner.Runner{
		Borrow: borrow, Commands: g.Commands,
		Channel: g.accounts.Channel, Callers: g.callers, Scheduled: unattended,
		Writer: g.writer, Destinations: destinations, Notifier: g.notifier, Warn: g.warnings.warn, Stats: &g.Stats.TurnStats, Log: g.Log,
		Events: &g.Events, Background: g.background,
		Replies: &outbox.Replies{Writer: g.writer, Channel: g.accounts.Channel, Log: g.Log},
	}
	g.sender = &outbox.Sender{
		Store: db, Writer: g.writer, Channel: g.accounts.Channel, Borrow: borrow, Destinations: destinations,
		Notifier: g.notifier, Now: g.Runtime.Now, Stats: &g.Stats.DeliveryStats, Log: g.Log,
	}
	g.idle = idleWorker{borrow: borrow, queue: g.queue, warn: g.warnings.warn}
	g.upkeep = upkeep{borrow: borrow, writer: g.writer, notifier: g.notifier, background: g.background, log: g.Log}
}

func (g *Gateway) addMonitors(destinations destination.Finder) {
	g.monitor = monitor.New(g.writer, destinations, g.accounts.Statuses)
	g.database = &monitor.Database{
		Writer: g.writer, Destinations: destinations, Accounts: g.accounts.Statuses, Send: g.sender.SendDirectly, Log: g.Log,
		Changed: func(problem string) {
			g.presence.setProblem(problem)
			if problem == "" {
				g.queue.RetryNow() // What failed while the database was away need not wait out its back-off.
			}
		},
	}
}
