package oauth

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
)

// A Request says what a user is asked to allow.
type Request struct {
	ClientID string
	Scopes   []string
	Resource string     // the API that the tokens are for (RFC 8707), or ""
	Extra    url.Values // the server's own parameters
	// Port is the one for the redirect. If it is taken, any other is used.
	Port int
	Path string
}

// An Attempt is one sign-in that waits for the user. It must be closed.
type Attempt struct {
	// URL is the page on which the user signs in.
	URL string

	server                 Server
	request                Request
	redirect               string
	state, nonce, verifier string
	listener               *http.Server
	answers                chan url.Values
}

// Begin starts to listen for the browser's return.
func Begin(server Server, request Request) (*Attempt, error) {
	address, err := url.Parse(server.AuthorizeURL)
	if err != nil {
		return nil, err
	}
	socket, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", request.Port))
	if err != nil {
		socket, err = net.Listen("tcp", "127.0.0.1:0")
	}
	if err != nil {
		return nil, err
	}
	a := &Attempt{
		server: server, request: request, redirect: "http://" + socket.Addr().String() + request.Path,
		state: rand.Text(), nonce: rand.Text(), verifier: rand.Text() + rand.Text(), answers: make(chan url.Values, 1),
	}
	query := address.Query()
	maps.Copy(query, request.Extra)
	maps.Copy(query, a.parameters())
	address.RawQuery = query.Encode()
	a.URL = address.String()

	mux := http.NewServeMux()
	mux.HandleFunc("GET "+request.Path, a.serveReturn)
	a.listener = &http.Server{Handler: mux, ReadHeaderTimeout: requestTimeout}
	go func() { _ = a.listener.Serve(socket) }() // If it stops, the link can still be pasted.
	return a, nil
}

func (a *Attempt) parameters() url.Values {
	challenge := sha256.Sum256([]byte(a.verifier))
	return withResource(a.request.Resource, url.Values{
		"response_type": {"code"}, "client_id": {a.request.ClientID}, "redirect_uri": {a.redirect},
		"scope": {strings.Join(a.request.Scopes, " ")}, "state": {a.state}, "nonce": {a.nonce},
		"code_challenge": {base64.RawURLEncoding.EncodeToString(challenge[:])}, "code_challenge_method": {"S256"},
	})
}

func withResource(resource string, form url.Values) url.Values {
	if resource != "" {
		form.Set("resource", resource)
	}
	return form
}

// Close stops listening, once a browser that has just returned has its page.
func (a *Attempt) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	if a.listener.Shutdown(ctx) != nil {
		_ = a.listener.Close() // A connection that sent no request is left.
	}
}

func (a *Attempt) serveReturn(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Cache-Control", "no-store")
	if err := a.accept(r.URL.Query()); err != nil {
		http.Error(w, "chela: "+err.Error(), http.StatusBadRequest)
		return
	}
	_, _ = io.WriteString(w, "chela has the answer. Close this page, and go back to the terminal.\n")
}

// Paste takes the address at which a browser on another machine ended. After an error, the attempt still waits.
func (a *Attempt) Paste(link string) error {
	// The link is not parsed whole, since a browser may show it without its scheme.
	_, query, _ := strings.Cut(strings.Trim(link, " \t\r\n\"'<>"), "?")
	query, _, _ = strings.Cut(query, "#")
	answer, _ := url.ParseQuery(query) // What cannot be read is missed by accept.
	return a.accept(answer)
}

// accept takes the first answer that belongs to this attempt. A stray request does not end it.
func (a *Attempt) accept(answer url.Values) error {
	if answer.Get("code") == "" && answer.Get("error") == "" {
		return fmt.Errorf("that is not the address at which the sign-in ends, which begins with %s", a.redirect)
	}
	if subtle.ConstantTimeCompare([]byte(answer.Get("state")), []byte(a.state)) != 1 {
		return errors.New("that address is cut short, or belongs to another sign-in")
	}
	select {
	case a.answers <- answer:
	default:
	}
	return nil
}

// Wait returns the parameters with which the browser came back. If the user or the server said no, the error is an [*Error].
func (a *Attempt) Wait(ctx context.Context) (url.Values, error) {
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case answer := <-a.answers:
		if answer.Has("iss") && answer.Get("iss") != a.server.Issuer { // See RFC 9207.
			return nil, errors.New("the answer is from another server than the one that was asked")
		}
		if code := answer.Get("error"); code != "" {
			return nil, &Error{Code: code, Description: answer.Get("error_description")}
		}
		return answer, nil
	}
}

// A Grant is what a user allowed.
type Grant struct {
	Session Session
	Scopes  []string
	// Identity is the user's, verified. It is zero unless the scope "openid" was asked for.
	Identity Identity
}

// Exchange trades the code in an answer for tokens. The client is the request's, unless the server issued another in its answer.
func (a *Attempt) Exchange(ctx context.Context, clientID, code string, now time.Time) (Grant, error) {
	session := Session{Server: a.server, ClientID: clientID, Resource: a.request.Resource}
	reply, err := session.requestTokens(ctx, now, url.Values{
		"grant_type": {"authorization_code"}, "code": {code}, "code_verifier": {a.verifier}, "redirect_uri": {a.redirect},
	})
	if err != nil {
		return Grant{}, err
	}
	grant := Grant{Session: session, Scopes: strings.Fields(reply.Scope)}
	if reply.Scope == "" { // A server may leave it out if it granted all.
		grant.Scopes = a.request.Scopes
	}
	if slices.Contains(a.request.Scopes, "openid") {
		grant.Identity, err = a.server.verifyIdentity(ctx, reply.IDToken, clientID, a.nonce, now)
	}
	return grant, err
}
