package mcp

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/provider/oauth"
)

const (
	signedOut  = "nobody is signed in to it, or the sign-in has ended"
	tooNarrow  = "it asks for more rights than the sign-in gave"
	notTrusted = "it refuses the sign-in's token"
)

// A signInError says that only a new sign-in will help. The request was not carried out.
type signInError struct{ server, reason string }

func (e signInError) Error() string {
	return e.reason + "; the owner must " + howToSignIn(e.server)
}

func needsSignIn(err error) bool {
	_, ok := errors.AsType[signInError](err)
	return ok
}

func howToSignIn(server string) string {
	word := server
	if server != sanitizeName(server, "mcp") {
		word = strconv.Quote(server)
	}
	return fmt.Sprintf("send `/mcp login %s` in a private chat, or run `chela mcp login %s`", server, word)
}

// An account is the sign-in to one server at one url. Its file is named after both, so an entry whose url has
// changed cannot find the tokens of the old one. The file is read for each request, since any process may change it.
type account struct {
	server string
	file   oauth.File
}

func newAccount(cfg *config.Config, server, address string) *account {
	return &account{server, oauth.File{Dir: signInsDir(cfg), Name: filePrefix(server) + digest(address)}}
}

func signInsDir(cfg *config.Config) string { return filepath.Join(cfg.StateDir, config.SignInsDir) }

func filePrefix(server string) string { return "mcp-" + digest(server) + "-" }

// digest stands for a text in a file's name, where a key in a url or a slash in a name must not be.
func digest(text string) string { return fmt.Sprintf("%.12x", sha256.Sum256([]byte(text))) }

// send makes a request with the access token. A server that refuses the token has done nothing, so the request is
// sent once more, with a new one.
func (a *account) send(req *http.Request, next func(*http.Request) (*http.Response, error)) (*http.Response, error) {
	ctx := req.Context()
	token, err := a.file.Token(ctx, time.Now())
	for retried := false; ; retried = true {
		if err != nil {
			return nil, a.tokenFailure(ctx, err)
		}
		var res *http.Response
		res, err = sendWithToken(req, token, next)
		switch {
		case err != nil:
			return nil, err
		case challenge(res)["error"] == "insufficient_scope":
			res.Body.Close()
			return nil, a.rememberScopes(ctx, challenge(res)["scope"])
		case res.StatusCode != http.StatusUnauthorized:
			return res, nil
		}
		res.Body.Close()
		if retried {
			return nil, signInError{a.server, notTrusted}
		}
		token, err = a.file.Replace(ctx, token, time.Now())
	}
}

// sendWithToken sends a copy of a request, which can thus be sent again.
func sendWithToken(req *http.Request, token string, next func(*http.Request) (*http.Response, error)) (_ *http.Response, err error) {
	req = req.Clone(req.Context())
	req.Header.Set("Authorization", "Bearer "+token)
	if req.GetBody != nil {
		req.Body, err = req.GetBody()
		if err != nil {
			return nil, err
		}
	}
	return next(req)
}

// tokenFailure words a failure to get an access token.
func (a *account) tokenFailure(ctx context.Context, err error) error {
	refusal, refused := errors.AsType[*oauth.Error](err)
	switch {
	case errors.Is(err, oauth.ErrSignedOut):
		return signInError{a.server, signedOut}
	case errors.Is(err, oauth.ErrDamaged):
		return signInError{a.server, err.Error()}
	case !refused || oauth.IsTemporary(err):
		return fmt.Errorf("its sign-in could not be renewed for now: %w", err)
	case refusal.Code == "invalid_client": // The server has forgotten the registration, without which the tokens are useless.
		_ = a.file.Update(ctx, func(s *oauth.Session) error { // If this fails, the next use finds the same.
			s.Tokens = oauth.Tokens{}
			return nil
		})
	}
	return signInError{a.server, fmt.Sprintf("its sign-in could not be renewed (%v)", err)}
}

// rememberScopes has the next sign-in ask for the scopes that a request lacked, and returns that request's error.
func (a *account) rememberScopes(ctx context.Context, scopes string) error {
	err := a.file.Update(ctx, func(s *oauth.Session) error {
		s.ExtraScopes, s.Declined = strings.Join(scopeSet(s.ExtraScopes, scopes), " "), true
		return nil
	})
	return errors.Join(signInError{a.server, tooNarrow}, err)
}

// scopeSet merges lists of scopes that have spaces between them.
func scopeSet(lists ...string) []string {
	return slices.Compact(slices.Sorted(strings.FieldsSeq(strings.Join(lists, " "))))
}

// challenge returns the parameters of a refusal's Bearer challenge (RFC 6750), if it has one.
func challenge(res *http.Response) map[string]string {
	if res.StatusCode != http.StatusUnauthorized && res.StatusCode != http.StatusForbidden {
		return nil
	}
	challenges, _ := oauthex.ParseWWWAuthenticate(res.Header.Values("WWW-Authenticate")) // A malformed one counts as none.
	for _, c := range challenges {
		if c.Scheme == "bearer" {
			return c.Params
		}
	}
	return nil
}

// HasSignIn reports whether the server's entry asks for a sign-in.
func (s *Server) HasSignIn() bool { return s.settings.usesOAuth() }

// CheckSignIn says if the server needs a sign-in, and what to do about it. It reads only what is stored.
func (s *Server) CheckSignIn() (problem *Error, fix string) {
	if !s.settings.usesOAuth() {
		return nil, ""
	}
	r, err := s.remoteWithAccount()
	if err != nil {
		return &Error{s.name, err.Error()}, "mend its entry in mcp.servers"
	}
	session, err := r.account.file.Load()
	switch {
	case err != nil:
		return &Error{s.name, err.Error()}, howToSignIn(s.name)
	case !session.Usable(time.Now()):
		return &Error{s.name, signedOut}, howToSignIn(s.name)
	case session.Declined:
		return &Error{s.name, tooNarrow}, howToSignIn(s.name)
	}
	return nil, ""
}

// remoteWithAccount returns the server's transport, unconnected, or says why it can have no sign-in.
func (s *Server) remoteWithAccount() (*remote, error) {
	switch {
	case s.configErr != nil:
		return nil, s.configErr
	case s.settings.Command.IsSet():
		return nil, errors.New("it is a program on this machine, and only a server with a url has a sign-in")
	case !s.settings.usesOAuth():
		return nil, errors.New(`add auth: "oauth" to its entry in mcp.servers, and then sign in`)
	}
	return newRemote(s, "")
}
