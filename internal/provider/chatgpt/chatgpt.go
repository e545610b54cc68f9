// Package chatgpt lets a ChatGPT plan pay for requests, by OpenAI's "Sign in with ChatGPT" for open-source clients:
// https://developers.openai.com/siwc/token-sharing-open-source. OpenAI registers a client for each user who signs in,
// under chela's own name, so there is no client id or secret to ship.
package chatgpt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/chela-agent/chela/internal/provider/oauth"
	"github.com/chela-agent/chela/internal/provider/wire"
	"github.com/chela-agent/chela/llm"
)

const (
	// API is the address that the tokens are for.
	API = "https://api.openai.com/v1"
	// IssuerVariable names another sign-in server than OpenAI's, for tests.
	IssuerVariable = "CHELA_OPENAI_ISSUER"

	issuer = "https://auth.openai.com"
	source = "the ChatGPT sign-in"
)

// ErrSignedOut reports that there is no sign-in to use.
var ErrSignedOut = errors.New("nobody is signed in with ChatGPT, or the sign-in has ended; run `chela login openai`")

// An Account is the ChatGPT sign-in of a state folder. As a [wire.Authorizer], it supplies and refreshes the token.
type Account struct {
	Dir    string // of the sign-ins
	Issuer string // "" is OpenAI's
	Now    func() time.Time
}

func (a Account) file() oauth.File { return oauth.File{Dir: a.Dir, Name: "openai"} }

// Who returns the name of the account that is signed in, or [ErrSignedOut]. It asks no server.
func (a Account) Who() (string, error) {
	s, err := a.file().Load()
	switch {
	case errors.Is(err, oauth.ErrDamaged):
		return "", fmt.Errorf("%w; run `chela login openai`", err)
	case err != nil:
		return "", err
	case !s.SignedIn():
		return "", ErrSignedOut
	}
	return s.Account, nil
}

// Credential implements [wire.Authorizer].
func (a Account) Credential(ctx context.Context) (wire.Credential, error) {
	return credential(a.file().Token(ctx, a.Now()))
}

// Refresh implements [wire.Authorizer].
func (a Account) Refresh(ctx context.Context, refused wire.Credential) (wire.Credential, error) {
	return credential(a.file().Replace(ctx, refused.Token, a.Now()))
}

func credential(token string, err error) (wire.Credential, error) {
	switch {
	case errors.Is(err, oauth.ErrSignedOut):
		return wire.Credential{}, ErrSignedOut
	case oauth.IsTemporary(err):
		message := fmt.Sprintf("%s cannot be refreshed now (%v); try again", source, err)
		return wire.Credential{}, &llm.Error{Kind: llm.Transient, Message: message}
	case err != nil:
		return wire.Credential{}, fmt.Errorf("%s cannot be refreshed (%w); run `chela login openai`", source, err)
	}
	return wire.Credential{Token: token, Bearer: true, Source: source}, nil
}

// Models returns the ids of the models that the plan offers, in OpenAI's order. An empty baseURL is [API].
func (a Account) Models(ctx context.Context, baseURL string) (ids []string, err error) {
	c, err := a.Credential(ctx)
	if err != nil {
		return nil, err
	}
	var list struct {
		Models []struct{ Slug, Visibility string }
	}
	err = oauth.Get(ctx, strings.TrimRight(cmp.Or(baseURL, API), "/")+"/models", c.Token, &list)
	for _, m := range list.Models {
		if m.Visibility == "list" {
			ids = append(ids, m.Slug)
		}
	}
	return ids, err
}

// SignOut deletes the tokens, after asking OpenAI to revoke them. If that could not be confirmed, unrevoked says why.
func (a Account) SignOut(ctx context.Context) (unrevoked, err error) {
	err = a.file().Update(ctx, func(s *oauth.Session) error {
		if !s.SignedIn() {
			return ErrSignedOut
		}
		unrevoked = s.End(ctx)
		return nil
	})
	return unrevoked, err
}
