package oauth

import (
	"cmp"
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
	// Redirect, if set, is used as it is, in place of Port and Path. Unless it is on this machine, the link must be pasted.
	Redirect string
	// Register, if set, obtains a client in place of ClientID, once the redirect is known.
	Register func(redirect string) (clientID string, secret Secret, err error)
	// RequireIssuer says that the server names itself in every answer (RFC 9207).
	RequireIssuer bool
	// IgnoreIdentity leaves an ID token unread, for a caller that does not ask who signed in.
	IgnoreIdentity bool
}

// listen returns the socket at which the browser comes back, and the address that it is sent to.
func (r Request) listen() (socket net.Listener, redirect string, err error) {
	const anyPort = "127.0.0.1:0"
	if r.Redirect != "" {
		if err := CheckAddress(r.Redirect); err != nil {
			return nil, "", err
		}
		local := anyPort
		if u, _ := url.Parse(r.Redirect); u.Scheme == "http" && u.Port() != "" { // CheckAddress has parsed it, and found it local.
			local = u.Host
		}
		socket, err = net.Listen("tcp", local)
		return socket, r.Redirect, err
	}
	socket, err = net.Listen("tcp", fmt.Sprint("127.0.0.1:", r.Port))
	if err != nil {
		socket, err = net.Listen("tcp", anyPort)
	}
	if err != nil {
		return nil, "", err
	}
	return socket, "http://" + socket.Addr().String() + r.Path, nil
}

// An Attempt is one sign-in that waits for the user. It must be closed.
type Attempt struct {
	// URL is the page on which the user signs in.
	URL string

	server                 Server
	request                Request
	secret                 Secret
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
	socket, redirect, err := request.listen()
	if err != nil {
		return nil, err
	}
	a := &Attempt{
		server: server, request: request, redirect: redirect,
		state: rand.Text(), nonce: rand.Text(), verifier: rand.Text() + rand.Text(), answers: make(chan url.Values, 1),
	}
	if request.Register != nil {
		a.request.ClientID, a.secret, err = request.Register(redirect)
		if err != nil {
			return nil, errors.Join(err, socket.Close())
		}
	}
	query := address.Query()
	maps.Copy(query, request.Extra)
	maps.Copy(query, a.parameters())
	address.RawQuery = query.Encode()
	a.URL = address.String()

	mux := http.NewServeMux()
	mux.HandleFunc("GET "+cmp.Or(request.Path, "/"), a.serveReturn)
	a.listener = &http.Server{Handler: mux, ReadHeaderTimeout: requestTimeout}
	go func() { _ = a.listener.Serve(socket) }() // If it stops, the link can still be pasted.
	return a, nil
}

func (a *Attempt) parameters() url.Values {
	challenge := sha256.Sum256([]byte(a.verifier))
	query := withResource(a.request.Resource, url.Values{
		"response_type": {"code"}, "client_id": {a.request.ClientID}, "redirect_uri": {a.redirect}, "state": {a.state}, "nonce": {a.nonce},
		"code_challenge": {base64.RawURLEncoding.EncodeToString(challenge[:])}, "code_challenge_method": {"S256"},
	})
	if len(a.request.Scopes) > 0 {
		query.Set("scope", strings.Join(a.request.Scopes, " "))
	}
	return query
}

// ClientID returns the client that asks: the request's, or the one that was registered.
func (a *Attempt) ClientID() string { return a.request.ClientID }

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
		if (answer.Has("iss") || a.request.RequireIssuer) && answer.Get("iss") != a.server.Issuer { // See RFC 9207.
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
	// Identity is the user's, verified. It is zero unless the scope "openid" was asked for, or if it was to be ignored.
	Identity Identity
}

// Exchange trades the code in an answer for tokens. The client is the request's, unless the server issued another in its answer.
func (a *Attempt) Exchange(ctx context.Context, clientID, code string, now time.Time) (Grant, error) {
	session := Session{Server: a.server, ClientID: clientID, Secret: a.secret, Resource: a.request.Resource}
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
	if slices.Contains(a.request.Scopes, "openid") && !a.request.IgnoreIdentity {
		grant.Identity, err = a.server.verifyIdentity(ctx, reply.IDToken, clientID, a.nonce, now)
	}
	return grant, err
}
