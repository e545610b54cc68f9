package chatgpt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"

	"github.com/google/uuid"

	"github.com/chela-agent/chela/internal/provider/oauth"
)

const (
	// registrar is the client id with which a first sign-in begins. OpenAI answers with the one to use from then on.
	registrar = "dynamic_agent_client"
	planScope = "chatgpt.tokens.use.direct"
)

// A SignIn waits for the user. It must be closed.
type SignIn struct {
	*oauth.Attempt

	account  Account
	clientID string // "" if this sign-in registers one
}

// Begin starts a sign-in. A registration belongs to one ChatGPT account, so newAccount makes another.
// Until the sign-in has finished, any earlier one stays in use.
func (a Account) Begin(ctx context.Context, newAccount bool) (*SignIn, error) {
	server, err := oauth.Discover(ctx, cmp.Or(a.Issuer, issuer))
	if err != nil {
		return nil, fmt.Errorf("cannot reach OpenAI's sign-in: %w", err)
	}
	var known oauth.Session
	err = a.file().Update(ctx, func(s *oauth.Session) error {
		s.HostID = cmp.Or(s.HostID, uuid.New().URN())
		known = *s
		return nil
	})
	if err != nil {
		return nil, err
	}
	if newAccount {
		known = oauth.Session{HostID: known.HostID}
	}
	attempt, err := oauth.Begin(server, oauth.Request{
		ClientID: cmp.Or(known.ClientID, registrar), Resource: API, Extra: hints(known), Port: 1455, Path: "/auth/callback",
		Scopes: []string{"openid", "profile", "email", "offline_access", "resource.invoke", planScope},
	})
	if err != nil {
		return nil, err
	}
	return &SignIn{Attempt: attempt, account: a, clientID: known.ClientID}, nil
}

// hints returns OpenAI's own parameters. None is a token, since the link is printed.
func hints(known oauth.Session) url.Values {
	extra := url.Values{"ext_agent_host_id": {known.HostID}}
	if known.ClientID == "" {
		extra.Set("agent_name_hint", "chela")
	}
	if known.Account != "" {
		extra.Set("login_hint", known.Account)
	}
	if known.Declined {
		extra.Set("prompt", "consent")
	}
	return extra
}

// Finish waits for the user's answer, and stores the tokens. It returns the name of the account.
func (s *SignIn) Finish(ctx context.Context) (string, error) {
	answer, err := s.Wait(ctx)
	if err != nil {
		return "", explain(err)
	}
	clientID := cmp.Or(answer.Get("client_id"), s.clientID)
	if clientID == "" || clientID == registrar || s.clientID != "" && clientID != s.clientID {
		return "", errors.New("OpenAI did not complete chela's registration; try `chela login openai --new-account`")
	}
	grant, failure := s.Exchange(ctx, clientID, answer.Get("code"), s.account.Now())
	declined := failure == nil && !slices.Contains(grant.Scopes, planScope)
	if declined {
		failure = errors.New("you signed in, but did not let chela use your plan; run `chela login openai` again, and allow that")
	}

	var replaced oauth.Session
	err = s.account.file().Update(context.WithoutCancel(ctx), func(stored *oauth.Session) error {
		switch {
		case failure == nil:
			replaced = *stored
			grant.Session.HostID, grant.Session.Account = stored.HostID, grant.Identity.Email
			*stored = grant.Session
		case !stored.SignedIn(): // The registration is kept, so that the next try does not add another to the user's account.
			*stored = oauth.Session{HostID: stored.HostID, ClientID: clientID, Declined: declined || stored.Declined}
		}
		return explain(failure)
	})
	if err == nil && replaced.SignedIn() && replaced.ClientID != clientID {
		_ = replaced.Revoke(ctx) // If that fails, the other account's tokens are gone from here, and expire unused.
	}
	return grant.Identity.Email, err
}

// explain adds to one of OpenAI's refusals what the user can do.
func explain(err error) error {
	refusal, refused := errors.AsType[*oauth.Error](err)
	switch {
	case !refused:
		return err
	case refusal.Code == "access_denied":
		return fmt.Errorf("the sign-in was declined (%w)", err)
	case refusal.Code == "invalid_grant":
		return fmt.Errorf("OpenAI refused the sign-in (%w): the link was too old, or the account has no Plus or Pro plan", err)
	}
	return fmt.Errorf("OpenAI refused the sign-in (%w); if that lasts, try `chela login openai --new-account`, or use an API key", err)
}
