package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/gateway"
	"github.com/chela-agent/chela/internal/gateway/httpapi"
	"github.com/chela-agent/chela/internal/setup/update"
	"github.com/chela-agent/chela/internal/store"
)

// turnPatience is how long a restart waits for the turn that asked for it.
const turnPatience = 2 * time.Minute

func (a *app) restartCommand() *cobra.Command {
	return &cobra.Command{
		Use: "restart", Short: "Have the running gateway start afresh, or else start the service", Args: cobra.NoArgs,
		RunE: a.action(func(ctx context.Context, rt *agent.Runtime, _ []string) error {
			text, err := update.Ask(ctx, rt.Config, update.Result{}, nil)
			if s, unsupported := serviceOf(rt); errors.Is(err, update.ErrNoGateway) && unsupported == nil && s.Installed() {
				return a.startService(ctx, rt, s)
			}
			if err != nil {
				return err
			}
			return a.result(struct {
				Outcome string `json:"outcome"`
			}{text}, text+"\n")
		}),
	}
}

// checkStart does what a gateway does before it takes its first message.
func checkStart(ctx context.Context, rt *agent.Runtime, where httpapi.Flags) error {
	l, err := httpapi.Listen(rt.Config, where)
	if err != nil {
		return err
	}
	defer l.Close()
	log := slog.New(slog.DiscardHandler)
	if _, err := httpapi.EnsureToken(rt.Config, log); err != nil {
		return err
	}
	if _, err := gateway.New(gateway.Options{Runtime: rt, Log: log}); err != nil {
		return err
	}
	return rt.Store.Apply(ctx) // last, as an older binary cannot undo what this does to the schema
}

// A keeper runs a gateway, and sees it through restarts.
type keeper struct {
	gateway.Options
	where     httpapi.Flags
	mask      func(string) string
	listening func()

	desk      update.Desk
	attending bool // restarts are this gateway's business, until leave
	leave     func()
	// failure is why the restart that is pending did not happen.
	failure error
}

// keepServing runs a gateway until ctx ends or the process becomes a new one.
// If that would not start, this one undoes the update and serves on.
func (k *keeper) keepServing(ctx context.Context, l net.Listener) error {
	self, check := k.Runtime.Self, []string{"gateway", "--check", "--bind", k.where.Bind, "--profile", k.Runtime.Config.Host().Profile}
	if k.where.Port != nil {
		check = append(check, "--port", fmt.Sprint(*k.where.Port))
	}
	k.desk = update.Desk(k.Runtime.Config.StateDir)
	for {
		k.leave, k.attending = k.desk.Attend(ctx)
		asked, err := k.serve(ctx, l)
		if errors.Is(err, store.ErrEvicted) && ctx.Err() == nil {
			k.Log.Error("starting afresh", "cause", store.ErrEvicted)
			k.leave()
			return cmp.Or(k.Runtime.Close(), update.Become(self))
		}
		if err != nil || !asked || ctx.Err() != nil {
			k.leave()
			return err
		}
		k.failure = update.Try(ctx, k.Runtime.Config, self, check...)
		if k.leave(); ctx.Err() != nil {
			return nil
		}
		if k.failure == nil {
			return cmp.Or(k.Runtime.Close(), update.Become(self))
		}
		if restart, _ := k.desk.Pending(); restart.Update.Binary != "" {
			k.failure = errors.Join(k.failure, restart.Update.RollBack())
		}
		if l, err = net.Listen(l.Addr().Network(), l.Addr().String()); err != nil {
			return errors.Join(k.failure, err)
		}
		if rt, err := k.Reload(); err == nil { // if not, the config is what failed
			k.Runtime = rt
		}
	}
}

// serve runs one gateway, until ctx ends or a restart is asked for.
func (k *keeper) serve(ctx context.Context, l net.Listener) (asked bool, err error) {
	g, err := gateway.New(k.Options)
	if err != nil {
		return false, err
	}
	k.listening()
	ctx, stop := context.WithCancel(ctx)
	var watching sync.WaitGroup
	watching.Go(func() {
		defer stop()
		if !k.attending {
			if k.leave, k.attending = k.desk.Succeed(ctx); !k.attending {
				return
			}
		}
		k.report(ctx, g)
		if restart, found := k.desk.Next(ctx); found {
			asked = true
			k.awaitTurn(ctx, restart.Asker)
			k.Log.Info("restarting")
		}
	})
	err = httpapi.Serve(ctx, l, g, k.mask)
	stop()
	watching.Wait()
	return asked, err
}

func (k *keeper) awaitTurn(ctx context.Context, asker *update.Conversation) {
	if asker == nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, turnPatience)
	defer cancel()
	if unlock, err := k.Runtime.Store.Lock(ctx, asker.Key); err == nil { // a turn that takes longer is resumed
		unlock()
	}
}

// report gives a pending restart its outcome, once the gateway runs.
func (k *keeper) report(ctx context.Context, g *gateway.Gateway) {
	restart, pending := k.desk.Pending()
	if !pending || !k.awaitStart(ctx) {
		return
	}
	restart.Outcome, restart.Failed = k.mask(k.outcome(restart.Update)), k.failure != nil
	err := k.desk.Close(restart)
	if asker := restart.Asker; asker != nil {
		if asker.Chat != nil {
			err = errors.Join(err, g.Post(ctx, *asker.Chat, restart.Outcome))
		}
		err = errors.Join(err, k.Runtime.With(ctx, agent.Address{Key: asker.Key}, turnPatience, func(s *agent.Session) error {
			return s.Report(ctx, restart.Outcome)
		}))
	}
	if err != nil {
		k.Log.Error("reporting the restart failed", "error", err)
		return
	}
	k.Log.Info("restart reported", "outcome", restart.Outcome)
}

func (k *keeper) awaitStart(ctx context.Context) bool {
	for tick := time.Tick(20 * time.Millisecond); ; {
		select {
		case <-tick:
		case <-ctx.Done():
			return false
		}
		if _, running := gateway.Find(k.Runtime); running {
			return true
		}
	}
}

func (k *keeper) outcome(u update.Result) string {
	switch {
	case k.failure != nil && u.Binary != "":
		return fmt.Sprintf("The update to %s was rolled back, as its gateway does not start: %v", u.To, k.failure)
	case k.failure != nil:
		return fmt.Sprintf("The gateway goes on at its old address, as a new one does not start: %v", k.failure)
	case u.Binary != "":
		return "The gateway has restarted, on " + u.To + "."
	}
	return "The gateway has restarted."
}
