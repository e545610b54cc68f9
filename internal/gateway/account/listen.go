package account

import (
	"context"
	"errors"
	"time"

	"github.com/chela-agent/chela/internal/base/panics"
	"github.com/chela-agent/chela/internal/base/timespan"
	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/gateway/queue"
)

// keepListening waits until no other gateway listens to an account, and then listens until ctx ends or the account is refused for good.
func (s *Set) keepListening(ctx context.Context, a *account, receive Receiver) {
	log := s.log.With("channel", a.Service, "account", a.ID)
	set := func(state, problem string) { s.update(func() { a.status.State, a.status.Problem = state, problem }) }
	report := func(problem error) {
		switch {
		case problem == nil:
			log.Info("connected")
			set(Connected, "")
		case isPermanent(problem):
			set(Off, problem.Error())
		default:
			set(Connecting, problem.Error())
		}
	}
	release, err := s.awaitClaim(ctx, "listening "+a.Service+" "+a.ID, func() { set(Standby, "") })
	if err != nil {
		return
	}
	defer release()
	if user, ok := a.Channel.(channel.MemoUser); ok {
		user.UseMemo(memo{s.store, "account " + a.Service + " " + a.ID})
	}
	for failures := 0; ; failures++ {
		err := panics.Catch(func() error { return a.Channel.Listen(ctx, report, receive) })
		if ctx.Err() != nil || err == nil {
			return
		}
		if isPermanent(err) {
			log.Error("the channel is off until its config changes", "error", err)
			set(Off, err.Error())
			return
		}
		log.Error("the channel failed, and will be tried again", "error", err)
		set(Connecting, err.Error())
		if !timespan.Wait(ctx, queue.Backoff(failures)) {
			return
		}
	}
}

func isPermanent(err error) bool {
	failure, ok := errors.AsType[*channel.Error](err)
	return ok && failure.Permanent
}

// awaitClaim fails only when ctx ends. It calls waiting each time that it does not get the claim.
func (s *Set) awaitClaim(ctx context.Context, name string, waiting func()) (func(), error) {
	for {
		release, err := s.store.Locks().Claim(ctx, name)
		if err == nil {
			return release, nil
		}
		waiting()
		if !timespan.Wait(ctx, time.Second) {
			return nil, ctx.Err()
		}
	}
}
