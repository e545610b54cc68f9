// Package gateway is the always-on assistant. It takes messages from chat
// services and HTTP, stores each before it is acknowledged, runs the same turn as
// the command line, and delivers the answer.
//
// What is owed lives in the store's inbox and outbox. River only decides when
// each lane of those is worked, so a crash loses nothing that was acknowledged.
package gateway

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/base/panics"
	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/guard/approval"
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
	// URL is where its HTTP server listens, for other processes to find.
	URL string
	Log *slog.Logger
	// Grace is how long a stop waits for turns; zero means ten seconds. One that takes longer is resumed at the next start.
	Grace time.Duration
	// ModelRetry is the first pause before a job whose model is down is tried again; zero means five seconds.
	ModelRetry time.Duration
}

// A Gateway is safe for concurrent use.
type Gateway struct {
	Options
	// Runtime is that of the first config.
	Runtime *agent.Runtime
	Stats   Stats

	id    string // among the gateways on its database
	store *store.Store
	lanes *lanes

	monitor *monitor
	// writeFailed says that the database may take no writes.
	writeFailed atomic.Bool
	// lastOwnerChat is where the owner can be told that the database is away.
	lastOwnerChat atomic.Pointer[channel.Chat]

	beating   sync.Mutex
	lastBeats map[string]time.Time // by agent, as last read

	mu              sync.Mutex
	current         *generation
	accounts        []*account
	databaseProblem string
	resign          func()                             // set while it is the gateway that this machine's commands find
	running         map[string]context.CancelCauseFunc // the turn in each lane
	callers         map[string]*caller
	asked           map[string]chan<- approval.Answer

	telling sync.Mutex
	warned  map[string]bool
}

// Stats count what has happened since the start.
type Stats struct {
	Received, Dropped, Duplicates       atomic.Int64 // messages from chats
	Turns, FailedTurns, TurnMillis      atomic.Int64
	Delivered, Retried, Undelivered     atomic.Int64 // messages to chats
	Fresh, CacheRead, CacheWrite, Wrote atomic.Int64 // tokens
}

// remembered is how long a repeat of a message is recognised. Telegram, the slowest, keeps one for a day.
const remembered = 7 * 24 * time.Hour

// New returns a gateway that can take messages, and answers them once it runs.
func New(opts Options) (*Gateway, error) {
	g := &Gateway{
		Options: opts, id: rand.Text(),
		warned: map[string]bool{}, lastBeats: map[string]time.Time{},
		running: map[string]context.CancelCauseFunc{}, callers: map[string]*caller{}, asked: map[string]chan<- approval.Answer{},
	}
	settings, err := readSettings(opts.First)
	if err != nil {
		return nil, err
	}
	g.monitor = newMonitor(g)
	g.current = g.newGeneration(opts.First, settings)
	g.Runtime, g.store = g.current.Runtime, g.current.Store
	g.lanes, err = newLanes(context.Background(), opts.Log, g.store, map[laneKind]laneWork{
		turnLane: {settings.MaxConcurrent, g.runNext, func(ctx context.Context, key string) (bool, error) {
			return g.store.HasWork(ctx, store.Inbox, key)
		}},
		deliveryLane: {deliveryWorkers, g.deliverLane, g.owesDelivery},
	})
	return g, err
}

// Run works until ctx ends, and then stops gracefully. It calls ready once other processes can find it.
// If other gateways take it for dead, it stops at once, with [store.ErrEvicted].
func (g *Gateway) Run(ctx context.Context, ready func()) error {
	release, err := g.claim(ctx)
	if err != nil {
		return errors.Join(err, g.lanes.close())
	}
	defer release()
	// Pruning also creates the database, or refuses one that cannot be used, before any message is taken.
	if err := g.prune(ctx); err != nil {
		return errors.Join(err, g.lanes.close())
	}

	work, suspend := context.WithCancelCause(context.WithoutCancel(ctx))
	defer suspend(nil)
	g.store.Listen(work, g.heard)
	accounts := g.setAccounts(g.current.Config) // first, so that a queued turn finds its chat
	if err := g.lanes.start(work); err != nil {
		return fmt.Errorf("cannot start the queue: %w", err)
	}
	g.listen(ctx, accounts) // only now, as River cannot take a job while it starts
	ready()
	go func() { g.check("starting the hooks", panics.Catch(func() error { return g.announceStart(work) })) }()
	g.tend(ctx)

	g.Log.Info("stopping")
	select {
	case <-g.store.Evicted():
		err = store.ErrEvicted
		suspend(agent.ErrSuspended)
	default:
	}
	stopAll(g.accounts)
	late := time.AfterFunc(cmp.Or(g.Grace, 10*time.Second), func() { suspend(agent.ErrSuspended) })
	defer late.Stop()
	g.lanes.finish(work)
	return errors.Join(err, g.lanes.close(), g.current.CloseServices())
}

func (g *Gateway) announceStart(ctx context.Context) error {
	gen, release := g.acquire()
	defer release()
	s, err := gen.Peek(ctx, agent.Address{})
	if err != nil {
		return err
	}
	for _, warning := range s.Hooks().Started(ctx) {
		g.warnOnce(warning)
	}
	return nil
}

func (g *Gateway) now() time.Time { return g.Runtime.Now() }

func (g *Gateway) check(doing string, err error) {
	if err != nil {
		g.Log.Error(doing+" failed", "error", err)
	}
}
