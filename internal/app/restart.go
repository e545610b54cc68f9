package app

import (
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
	address   httpapi.Flags
	mask      func(string) string
	listening func()

	restarts update.RestartFile
	// locked says that this gateway, of those on its machine, is the one that carries restarts out.
	locked bool
	unlock func()
	// failure is why the pending restart did not happen.
	failure error
}

// run runs a gateway until ctx ends, or until the process is replaced by a new one.
// If that would not start, it rolls the update back and goes on serving.
func (s *supervisor) run(ctx context.Context, l net.Listener) error {
	s.restarts = update.RestartFileIn(s.runtime.Config.StateDir)
	for {
		s.unlock, s.locked = s.restarts.TryLock(ctx)
		requested, err := s.serve(ctx, l)
		if errors.Is(err, store.ErrEvicted) && ctx.Err() == nil {
			s.Log.Error("starting afresh", "cause", store.ErrEvicted)
			s.unlock()
			return s.reExec()
		}
		if err != nil || !requested || ctx.Err() != nil {
			s.unlock()
			return err
		}
		s.failure = s.checkNewStart(ctx)
		s.unlock()
		if ctx.Err() != nil {
			return nil
		}
		if s.failure == nil {
			return s.reExec()
		}
		s.rollBack()
		l, err = net.Listen(l.Addr().Network(), l.Addr().String())
		if err != nil {
			return errors.Join(s.failure, err)
		}
		cfg, err := s.Reload()
		if err == nil { // Otherwise the config is what failed, and the last good one stays.
			s.First, s.runtime = cfg, reopen(s.runtime, cfg)
		}
	}
}

// checkNewStart has the installed binary show that it would start as this gateway.
func (s *supervisor) checkNewStart(ctx context.Context) error {
	args := []string{"gateway", "--check", "--bind", s.address.Bind, "--profile", s.runtime.Config.Source.Host.Profile}
	if s.address.Port != nil {
		args = append(args, "--port", fmt.Sprint(*s.address.Port))
	}
	return update.Try(ctx, s.runtime.Config, s.runtime.Self, args...)
}

// reExec replaces the process, even if the runtime does not close cleanly.
func (s *supervisor) reExec() error {
	closeErr := s.runtime.Close()
	return errors.Join(closeErr, update.ReExec(s.runtime.Self))
}

// rollBack undoes the update that led to the pending restart, if one did.
func (s *supervisor) rollBack() {
	restart, _ := s.restarts.Pending()
	if restart.Update.Binary != "" {
		s.failure = errors.Join(s.failure, restart.Update.RollBack())
	}
}

// serve runs one gateway, until ctx ends or a restart is asked for.
func (s *supervisor) serve(ctx context.Context, l net.Listener) (requested bool, err error) {
	g, err := gateway.New(s.Options)
	if err != nil {
		return false, err
	}
	s.listening()
	ctx, stop := context.WithCancel(ctx)
	var watching sync.WaitGroup
	watching.Go(func() {
		defer stop()
		if !s.locked {
			s.unlock, s.locked = s.restarts.TakeOver(ctx)
		}
		if !s.locked {
			return
		}
		s.report(ctx, g)
		restart, found := s.restarts.AwaitRequest(ctx)
		if found {
			requested = true
			s.awaitTurn(ctx, restart.Requester)
			s.Log.Info("restarting")
		}
	})
	err = httpapi.Serve(ctx, l, httpOptions(g, s.mask))
	stop()
	watching.Wait()
	return requested, err
}

// awaitTurn waits for the end of the turn that asked for the restart. One that takes too long is resumed afterwards.
func (s *supervisor) awaitTurn(ctx context.Context, requester *update.Conversation) {
	if requester == nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, turnTimeout)
	defer cancel()
	unlock, err := s.runtime.Store.Locks().Lock(ctx, requester.Key)
	if err == nil {
		unlock()
	}
}

// report gives a pending restart its outcome, once the gateway runs.
func (s *supervisor) report(ctx context.Context, g *gateway.Gateway) {
	restart, pending := s.restarts.Pending()
	if !pending || !s.awaitStart(ctx) {
		return
	}
	restart.Outcome, restart.Failed = s.mask(s.outcome(restart.Update)), s.failure != nil
	err := s.restarts.Write(restart)
	if requester := restart.Requester; requester != nil {
		if requester.Chat != nil {
			err = errors.Join(err, g.Post(ctx, *requester.Chat, restart.Outcome))
		}
		err = errors.Join(err, s.runtime.With(ctx, agent.Address{Key: requester.Key}, turnTimeout, func(session *agent.Session) error {
			return session.Report(ctx, restart.Outcome)
		}))
	}
	if err != nil {
		s.Log.Error("reporting the restart failed", "error", err)
		return
	}
	s.Log.Info("restart reported", "outcome", restart.Outcome)
}

// awaitStart waits until other processes can find the gateway. It reports false if ctx ends first.
func (s *supervisor) awaitStart(ctx context.Context) bool {
	tick := time.Tick(20 * time.Millisecond)
	for {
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
