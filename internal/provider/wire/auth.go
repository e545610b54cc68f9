package wire

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"strings"
	"unicode"

	"github.com/chela-agent/chela/llm"
)

// A Credential is the secret that one request is sent with. The zero value sends none.
type Credential struct {
	Token string
	// Bearer sends Token as a bearer token on Anthropic's format too, as OAuth and authHeader need.
	Bearer bool
	// Source completes "the key from …" in a message.
	Source string
}

// An Authorizer supplies the credential for each request, so that a token can
// change in the middle of a turn. It must be safe for concurrent use.
//
// An error from either method that is an [*llm.Error] keeps its kind, so that a
// passing failure can be retried. Any other counts as [llm.Denied].
type Authorizer interface {
	// Credential is called before every request, retries included.
	Credential(ctx context.Context) (Credential, error)
	// Refresh is called when the server answers 401, at most once for a request, which
	// is then repeated if the token has changed. Several requests may report the same
	// refused credential, so one that has been replaced already needs no new refresh.
	Refresh(ctx context.Context, refused Credential) (Credential, error)
}

// A StaticKey is an [Authorizer] whose credential never changes.
type StaticKey Credential

// Credential implements [Authorizer].
func (k StaticKey) Credential(context.Context) (Credential, error) { return Credential(k), nil }

// Refresh implements [Authorizer]. It has no other key to offer.
func (k StaticKey) Refresh(context.Context, Credential) (Credential, error) {
	return Credential(k), nil
}

// With returns a copy of t whose headers hold a credential. A configured header wins over it.
func (t Target) With(c Credential) (Target, error) {
	token := strings.TrimSpace(c.Token)
	if token != "" {
		t.keySource = cmp.Or(c.Source, "the config")
	}
	if strings.ContainsFunc(token, func(r rune) bool { return r > unicode.MaxASCII || unicode.IsControl(r) }) {
		return t, fmt.Errorf("the key from %s holds a line break or another character that no key has; copy it again", t.keySource)
	}
	header := http.Header{}
	messages := t.Model.API == llm.AnthropicMessages
	oauth := messages && (strings.HasPrefix(token, "sk-ant-oat") || c.Bearer && t.BearerIsOAuth)
	switch {
	case token == "":
	case t.KeyHeader == "Authorization" || t.KeyHeader != "" && strings.HasPrefix(token, "eyJ"): // That starts a JSON web token.
		header.Set("Authorization", "Bearer "+token)
	case t.KeyHeader != "" && !c.Bearer:
		header.Set(t.KeyHeader, token)
	case messages && !c.Bearer && !oauth:
		header.Set("X-Api-Key", token)
	default:
		header.Set("Authorization", "Bearer "+token)
	}
	maps.Copy(header, t.Header.Clone())
	if oauth {
		header.Add("Anthropic-Beta", "oauth-2025-04-20")
	}
	t.Header, t.claudePlan = header, oauth
	return t, nil
}

// Post sends a JSON body through do with the authorizer's credential, and once more
// if a 401 leads to a new one. It also returns the target as it was last authorised,
// which can redact that credential from whatever the server says.
func (t Target) Post(ctx context.Context, do func(*http.Request) (*http.Response, error), body []byte) (*http.Response, Target, error) {
	auth := t.Auth
	if auth == nil {
		auth = StaticKey{}
	}
	credential, err := auth.Credential(ctx)
	if err != nil {
		return nil, t, t.authError(err)
	}
	res, authorized, err := t.postWith(ctx, do, body, credential)
	if err != nil || res.StatusCode != http.StatusUnauthorized {
		return res, authorized, err
	}

	renewed, err := auth.Refresh(ctx, credential)
	if err == nil && renewed.Token == credential.Token {
		return res, authorized, nil
	}
	res.Body.Close()
	if err != nil {
		return nil, authorized, authorized.authError(err)
	}
	return t.postWith(ctx, do, body, renewed)
}

func (t Target) postWith(
	ctx context.Context, do func(*http.Request) (*http.Response, error), body []byte, c Credential,
) (*http.Response, Target, error) {
	authorized, err := t.With(c)
	if err != nil {
		return nil, t, t.authError(err)
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, t.URL.String(), bytes.NewReader(body))
	if err != nil {
		return nil, authorized, err
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("User-Agent", "chela")
	maps.Copy(req.Header, authorized.Header)
	res, err := do(req)
	return res, authorized, err
}

// authError classifies an authorizer's failure.
func (t Target) authError(err error) *llm.Error {
	failure := t.fail(llm.Denied, "cannot sign in to %s: %s", t.where(), t.quote(err.Error()))
	if classified, ok := errors.AsType[*llm.Error](err); ok {
		failure.Kind, failure.RetryAfter = classified.Kind, classified.RetryAfter
	}
	return failure
}
