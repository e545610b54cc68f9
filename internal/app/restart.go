package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"sync"
	"time"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/gateway"
	"github.com/chela-agent/chela/internal/gateway/httpapi"
	"github.com/chela-agent/chela/internal/setup/update"
	"github.com/chela-agent/chela/internal/store"
)

// turnTimeout is how long a restart waits for the turn that asked for it.
const turnTimeout = 2 * time.Minute

// A supervisor runs a gateway, and sees it through restarts.
type supervisor struct {
	gateway.Options
	// runtime is for the supervisor's own work, and not the gateway's.
	runtime   *agent.Runtime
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
func (s *supervisor) keepServing(ctx context.Context, l net.Listener) error {
	self, check := s.runtime.Self, []string{"gateway", "--check", "--bind", s.where.Bind, "--profile", s.runtime.Config.Host().Profile}
	if s.where.Port != nil {
		check = append(check, "--port", fmt.Sprint(*s.where.Port))
	}
	s.desk = update.Desk(s.runtime.Config.StateDir)
	for {
		s.leave, s.attending = s.desk.Attend(ctx)
		asked, err := s.serve(ctx, l)
		if errors.Is(err, store.ErrEvicted) && ctx.Err() == nil {
			s.Log.Error("starting afresh", "cause", store.ErrEvicted)
			s.leave()
			return cmp.Or(s.runtime.Close(), update.Become(self))
		}
		if err != nil || !asked || ctx.Err() != nil {
			s.leave()
			return err
		}
		s.failure = update.Try(ctx, s.runtime.Config, self, check...)
		if s.leave(); ctx.Err() != nil {
			return nil
		}
		if s.failure == nil {
			return cmp.Or(s.runtime.Close(), update.Become(self))
		}
		if restart, _ := s.desk.Pending(); restart.Update.Binary != "" {
			s.failure = errors.Join(s.failure, restart.Update.RollBack())
		}
		if l, err = net.Listen(l.Addr().Network(), l.Addr().String()); err != nil {
			return errors.Join(s.failure, err)
		}
		if cfg, err := s.Reload(); err == nil { // If not, the config is what failed.
			s.First, s.runtime = cfg, reopen(s.runtime, cfg)
		}
	}
}

// serve runs one gateway, until ctx ends or a restart is asked for.
func (s *supervisor) serve(ctx context.Context, l net.Listener) (asked bool, err error) {
	g, err := gateway.New(s.Options)
	if err != nil {
		return false, err
	}
	s.listening()
	ctx, stop := context.WithCancel(ctx)
	var watching sync.WaitGroup
	watching.Go(func() {
		defer stop()
		if !s.attending {
			if s.leave, s.attending = s.desk.Succeed(ctx); !s.attending {
				return
			}
		}
		s.report(ctx, g)
		if restart, found := s.desk.Next(ctx); found {
			asked = true
			s.awaitTurn(ctx, restart.Asker)
			s.Log.Info("restarting")
		}
	})
	err = httpapi.Serve(ctx, l, g, s.mask)
	stop()
	watching.Wait()
	return asked, err
}

func (s *supervisor) awaitTurn(ctx context.Context, asker *update.Conversation) {
	if asker == nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, turnTimeout)
	defer cancel()
	if unlock, err := s.runtime.Store.Lock(ctx, asker.Key); err == nil { // a turn that takes longer is resumed
		unlock()
	}
}

// report gives a pending restart its outcome, once the gateway runs.
func (s *supervisor) report(ctx context.Context, g *gateway.Gateway) {
	restart, pending := s.desk.Pending()
	if !pending || !s.awaitStart(ctx) {
		return
	}
	restart.Outcome, restart.Failed = s.mask(s.outcome(restart.Update)), s.failure != nil
	err := s.desk.Close(restart)
	if asker := restart.Asker; asker != nil {
		if asker.Chat != nil {
			err = errors.Join(err, g.Post(ctx, *asker.Chat, restart.Outcome))
		}
		err = errors.Join(err, s.runtime.With(ctx, agent.Address{Key: asker.Key}, turnTimeout, func(session *agent.Session) error {
			return session.Report(ctx, restart.Outcome)
		}))
	}
	if err != nil {
		s.Log.Error("reporting the restart failed", "error", err)
		return
	}
	s.Log.Info("restart reported", "outcome", restart.Outcome)
}

func (s *supervisor) awaitStart(ctx context.Context) bool {
	for tick := time.Tick(20 * time.Millisecond); ; {
		select {
		case <-tick:
		case <-ctx.Done():
			return false
		}
		if _, running := gateway.Find(s.runtime); running {
			return true
		}
	}
}

func (s *supervisor) outcome(u update.Result) string {
	switch {
	case s.failure != nil && u.Binary != "":
		return fmt.Sprintf("The update to %s was rolled back, as its gateway does not start: %v", u.To, s.failure)
	case s.failure != nil:
		return fmt.Sprintf("The gateway goes on at its old address, as a new one does not start: %v", s.failure)
	case u.Binary != "":
		return "The gateway has restarted, on " + u.To + "."
	}
	return "The gateway has restarted."
}
