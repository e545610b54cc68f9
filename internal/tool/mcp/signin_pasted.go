package mcp

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"time"

	"github.com/chela-agent/chela/internal/provider/oauth"
)

// OfferSignIn returns the link of a sign-in that [Servers.FinishSignIn] completes. It waits in the account's file, in place of
// any earlier offer, so it outlasts this process and its config. Until it has finished, any earlier sign-in stays in use.
func (s *Server) OfferSignIn(ctx context.Context, now time.Time) (link string, err error) {
	var pending *oauth.Pending
	account, err := s.startSignIn(ctx, func(server oauth.Server, request oauth.Request) (err error) {
		pending, err = oauth.Prepare(server, request)
		return err
	})
	if err != nil {
		return "", err
	}
	pending.Expires = now.Add(oauth.SignInTimeout)
	return pending.URL, account.file.Update(ctx, func(stored *oauth.Session) error {
		stored.Pending = pending
		return nil
	})
}

// FinishSignIn completes the offered sign-in that ended at an address. It returns that sign-in's server, also with an
// error, after which the offer is gone. If the address answers no offer, the server is nil and every offer still waits.
func (all *Servers) FinishSignIn(ctx context.Context, address string, now time.Time) (*Server, error) {
	answer, mismatch := oauth.ParseAnswer(address), errors.New("no sign-in is waiting for that address")
	for _, s := range all.All {
		r, err := s.remoteWithAccount()
		if err != nil {
			continue // It can have no sign-in.
		}
		pending, err := r.account.takeOffer(ctx, answer)
		if err != nil {
			mismatch = err
		} else if pending != nil {
			return s, r.account.finishOffer(ctx, pending, answer, now)
		}
	}
	return nil, mismatch
}

func (a *account) finishOffer(ctx context.Context, pending *oauth.Pending, answer url.Values, now time.Time) error {
	if now.After(pending.Expires) {
		return fmt.Errorf("the link was good for %.0f minutes, which have passed", oauth.SignInTimeout.Minutes())
	}
	if err := pending.Verify(answer); err != nil {
		return notCompleted(err)
	}
	return a.redeem(ctx, pending, answer)
}

// takeOffer removes and returns the offer that an answer belongs to, or nil if there is none. A server that is shown a code
// twice may end the sign-in, so only one caller gets the offer.
func (a *account) takeOffer(ctx context.Context, answer url.Values) (pending *oauth.Pending, err error) {
	err = a.file.Update(ctx, func(stored *oauth.Session) error {
		if stored.Pending == nil {
			return nil
		}
		if err := stored.Pending.Match(answer); err != nil {
			return err
		}
		pending, stored.Pending = stored.Pending, nil
		return nil
	})
	return pending, err
}
