package wire

import (
	"bytes"
	"cmp"
	"context"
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

// An Authorization is the headers of a request, with its credential among them.
type Authorization struct {
	Header http.Header

	keySource  string // where the credential came from; empty if there is none
	claudePlan bool   // it is the token of a Claude plan
}

// Authorize returns t's headers with a credential. A configured header wins over that.
func (t Target) Authorize(c Credential) (Authorization, error) {
	token, source := strings.TrimSpace(c.Token), ""
	if token != "" {
		source = cmp.Or(c.Source, "the config")
	}
	if strings.ContainsFunc(token, func(r rune) bool { return r > unicode.MaxASCII || unicode.IsControl(r) }) {
		return Authorization{}, fmt.Errorf("the key from %s holds a line break or another character that no key has; copy it again", source)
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
	return Authorization{Header: header, keySource: source, claudePlan: oauth}, nil
}

// A DoFunc sends one HTTP request.
type DoFunc func(*http.Request) (*http.Response, error)

// Post sends a JSON body through do with the authorizer's credential, and once more if a 401 leads to a new one.
// The explainer knows the credential that was sent last, and so can redact it from whatever the server says.
func (t Target) Post(ctx context.Context, do DoFunc, body []byte) (*http.Response, Explainer, error) {
	return t.send(ctx, do, http.MethodPost, body)
}

// send is [Target.Post] with any method.
func (t Target) send(ctx context.Context, do DoFunc, method string, body []byte) (*http.Response, Explainer, error) {
	unauthorized := t.explainer(Authorization{Header: t.Header})
	attempt := func(c Credential) (*http.Response, Explainer, error) {
		sent, err := t.Authorize(c)
		if err != nil {
			return nil, unauthorized, unauthorized.authError(err)
		}
		req, err := http.NewRequestWithContext(ctx, method, t.URL.String(), bytes.NewReader(body))
		if err != nil {
			return nil, t.explainer(sent), err
		}
		req.Header.Set("Content-Type", "application/json")
		req.Header.Set("User-Agent", "chela")
		maps.Copy(req.Header, sent.Header)
		res, err := do(req)
		return res, t.explainer(sent), err
	}

	auth := t.Auth
	if auth == nil {
		auth = StaticKey{}
	}
	credential, err := auth.Credential(ctx)
	if err != nil {
		return nil, unauthorized, unauthorized.authError(err)
	}
	res, explainer, err := attempt(credential)
	if err != nil || res.StatusCode != http.StatusUnauthorized {
		return res, explainer, err
	}

	renewed, err := auth.Refresh(ctx, credential)
	if err == nil && renewed.Token == credential.Token {
		return res, explainer, nil
	}
	res.Body.Close()
	if err != nil {
		return nil, explainer, explainer.authError(err)
	}
	return attempt(renewed)
}
