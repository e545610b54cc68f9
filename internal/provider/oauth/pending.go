package oauth

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"
)

// SignInTimeout is how long a user has to sign in.
const SignInTimeout = 15 * time.Minute

// A Pending is a sign-in whose link has been made. Its JSON form has all that another process needs to finish it, and is secret.
type Pending struct {
	// URL is the page on which the user signs in.
	URL string `json:"-"`
	// Expires is for whoever stores the sign-in to set, and to check.
	Expires time.Time `json:"expires,omitzero"`

	Server Server `json:"server"`
	// Request has the client that was registered, and the redirect that was chosen.
	Request  Request `json:"request"`
	Secret   Secret  `json:"clientSecret,omitzero"`
	State    string  `json:"state"`
	Nonce    string  `json:"nonce"`
	Verifier string  `json:"verifier"`
}

// Prepare makes the link of a sign-in for which nothing listens, so that the user must paste the address at which it ends.
func Prepare(server Server, request Request) (*Pending, error) {
	address, err := url.Parse(server.AuthorizeURL)
	if err != nil {
		return nil, err
	}
	if request.Redirect == "" {
		request.Redirect = fmt.Sprint("http://127.0.0.1:", request.Port, request.Path)
	}
	if err := CheckAddress(request.Redirect); err != nil {
		return nil, err
	}
	p := &Pending{Server: server, Request: request, State: statePrefix + rand.Text(), Nonce: rand.Text(), Verifier: rand.Text() + rand.Text()}
	if request.Register != nil {
		p.Request.ClientID, p.Secret, err = request.Register(request.Redirect)
		if err != nil {
			return nil, err
		}
	}
	query := address.Query()
	maps.Copy(query, request.Extra)
	maps.Copy(query, p.parameters())
	address.RawQuery = query.Encode()
	p.URL = address.String()
	return p, nil
}

func (p *Pending) parameters() url.Values {
	challenge := sha256.Sum256([]byte(p.Verifier))
	query := withResource(p.Request.Resource, url.Values{
		"response_type": {"code"}, "client_id": {p.Request.ClientID}, "redirect_uri": {p.Request.Redirect}, "state": {p.State},
		"nonce": {p.Nonce}, "code_challenge": {base64.RawURLEncoding.EncodeToString(challenge[:])}, "code_challenge_method": {"S256"},
	})
	if len(p.Request.Scopes) > 0 {
		query.Set("scope", strings.Join(p.Request.Scopes, " "))
	}
	return query
}

func withResource(resource string, form url.Values) url.Values {
	if resource != "" {
		form.Set("resource", resource)
	}
	return form
}

// Match returns an error unless an answer belongs to this sign-in.
func (p *Pending) Match(answer url.Values) error {
	if !isAnswer(answer) {
		return fmt.Errorf("that is not the whole address at which the sign-in ends, which begins with %s", p.Request.Redirect)
	}
	if subtle.ConstantTimeCompare([]byte(answer.Get("state")), []byte(p.State)) != 1 {
		return errors.New("that address is cut short, or belongs to another sign-in")
	}
	return nil
}

// Verify returns an error unless an answer that matches is a yes. If the user or the server said no, that is an [*Error].
func (p *Pending) Verify(answer url.Values) error {
	if (answer.Has("iss") || p.Request.RequireIssuer) && answer.Get("iss") != p.Server.Issuer { // See RFC 9207.
		return errors.New("the answer is from another server than the one that was asked")
	}
	if code := answer.Get("error"); code != "" {
		return &Error{Code: code, Description: answer.Get("error_description")}
	}
	return nil
}

// A Grant is what a user allowed.
type Grant struct {
	Session Session
	Scopes  []string
	// Identity is the user's, verified. It is zero unless the scope "openid" was asked for, or if it was to be ignored.
	Identity Identity
}

// Exchange trades the code in an answer for tokens. The client is the request's, unless the server issued another in its answer.
func (p *Pending) Exchange(ctx context.Context, clientID, code string, now time.Time) (Grant, error) {
	session := Session{Server: p.Server, ClientID: clientID, Secret: p.Secret, Resource: p.Request.Resource}
	reply, err := session.requestTokens(ctx, now, url.Values{
		"grant_type": {"authorization_code"}, "code": {code}, "code_verifier": {p.Verifier}, "redirect_uri": {p.Request.Redirect},
	})
	if err != nil {
		return Grant{}, err
	}
	grant := Grant{Session: session, Scopes: strings.Fields(reply.Scope)}
	if reply.Scope == "" { // A server may leave it out if it granted all.
		grant.Scopes = p.Request.Scopes
	}
	if slices.Contains(p.Request.Scopes, "openid") && !p.Request.IgnoreIdentity {
		grant.Identity, err = p.Server.verifyIdentity(ctx, reply.IDToken, clientID, p.Nonce, now)
	}
	return grant, err
}
