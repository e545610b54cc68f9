package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/provider/oauth"
)

// A SignIn waits for the user. It must be closed.
type SignIn struct {
	*oauth.Attempt

	account *account
}

// BeginSignIn starts a sign-in. Until that has finished, any earlier one stays in use.
func (s *Server) BeginSignIn(ctx context.Context) (*SignIn, error) {
	var attempt *oauth.Attempt
	account, err := s.startSignIn(ctx, func(server oauth.Server, request oauth.Request) (err error) {
		attempt, err = oauth.Begin(server, request)
		return err
	})
	if err != nil {
		return nil, err
	}
	return &SignIn{attempt, account}, nil
}

// A starter makes a sign-in's link.
type starter func(oauth.Server, oauth.Request) error

// startSignIn finds out what to ask of whom, and gives that to start. It returns the account that the sign-in is for.
func (s *Server) startSignIn(ctx context.Context, start starter) (*account, error) {
	r, err := s.remoteWithAccount()
	if err != nil {
		return nil, s.failure(err, nil)
	}
	limit := s.settings.connectTimeout()
	ctx, cancel := context.WithTimeoutCause(ctx, limit, timeoutError{limit, "connectionTimeoutMs"})
	defer cancel()
	if err := discoverAndStart(ctx, r, s.settings, start); err != nil {
		return nil, s.failure(withCause(ctx, err), nil)
	}
	return r.account, nil
}

func discoverAndStart(ctx context.Context, r *remote, s settings, start starter) error {
	configured, err := values([]config.Text{s.Scope, s.RedirectURL, s.ClientMetadataURL})
	if err != nil {
		return err
	}
	scopes, redirect, clientDocument := configured[0], configured[1], configured[2]
	found, err := discover(ctx, r, cmp.Or(s.Transport, s.Type) == "sse")
	if err != nil {
		return err
	}
	earlier, _ := r.account.file.Load() // One that cannot be read is replaced.
	wanted := []string{cmp.Or(scopes, found.scopes), earlier.ExtraScopes}
	if slices.Contains(found.ScopesSupported, "offline_access") { // Without it, such a server gives no refresh token.
		wanted = append(wanted, "offline_access")
	}
	request := oauth.Request{
		Scopes: scopeSet(wanted...), Resource: found.resource, Redirect: redirect,
		RequireIssuer: found.AuthorizationResponseIssParameterSupported, IgnoreIdentity: true,
	}
	if redirect == "" {
		request.Port, request.Path = oauth.UsualPort, oauth.UsualPath
	}
	if clientDocument != "" && found.ClientIDMetadataDocumentSupported {
		request.ClientID = clientDocument
	} else {
		request.Register = func(redirect string) (string, oauth.Secret, error) {
			return found.register(ctx, redirect, request.Scopes)
		}
	}
	return start(oauth.Server{
		Issuer: found.Issuer, AuthorizeURL: found.AuthorizationEndpoint, TokenURL: found.TokenEndpoint, RevocationURL: found.RevocationEndpoint,
	}, request)
}

// Finish waits for the user's answer, and stores the tokens.
func (s *SignIn) Finish(ctx context.Context) error {
	answer, err := s.Wait(ctx)
	if err != nil {
		return notCompleted(err)
	}
	return s.account.redeem(ctx, s.Pending, answer)
}

func notCompleted(err error) error { return fmt.Errorf("the sign-in was not completed: %w", err) }

// redeem trades the code of a verified answer for tokens, and stores them.
func (a *account) redeem(ctx context.Context, pending *oauth.Pending, answer url.Values) error {
	client := pending.Request.ClientID
	grant, err := pending.Exchange(ctx, client, answer.Get("code"), time.Now())
	if err != nil {
		return fmt.Errorf("the server gave no tokens for the sign-in: %w", err)
	}
	var replaced oauth.Session
	err = a.file.Update(context.WithoutCancel(ctx), func(stored *oauth.Session) error {
		replaced, *stored = *stored, grant.Session
		stored.ExtraScopes = replaced.ExtraScopes
		return nil
	})
	if err == nil && replaced.SignedIn() && replaced.ClientID != client { // The same client's old and new tokens may end together.
		_ = replaced.Revoke(ctx) // If that fails, they are gone from here, and expire unused.
	}
	return err
}

// SignOut deletes a server's sign-ins, at every url that it has had, after asking that their tokens be revoked. If that
// could not be confirmed, unrevoked says why. The server need not be in the config. With no sign-in, err is [oauth.ErrSignedOut].
func SignOut(ctx context.Context, cfg *config.Config, server string) (unrevoked, err error) {
	files, err := oauth.Files(signInsDir(cfg))
	if err != nil {
		return nil, err
	}
	outcome := oauth.ErrSignedOut
	for _, file := range files {
		if !strings.HasPrefix(file.Name, filePrefix(server)) {
			continue
		}
		err := file.Update(ctx, func(s *oauth.Session) error {
			if s.SignedIn() {
				unrevoked, outcome = errors.Join(unrevoked, s.End(ctx)), nil
			}
			*s = oauth.Session{}
			return nil
		})
		if err != nil {
			return unrevoked, err
		}
	}
	return unrevoked, outcome
}

// Find returns the enabled server of that name.
func (all *Servers) Find(name string) (*Server, error) {
	var names []string
	for _, s := range all.All {
		if s.name == name {
			return s, nil
		}
		names = append(names, s.name)
	}
	missing := fmt.Errorf("mcp.servers has no enabled server %.80q; it has %s", name, cmp.Or(strings.Join(names, ", "), "none"))
	return nil, errors.Join(missing, errors.Join(all.Faults...))
}
