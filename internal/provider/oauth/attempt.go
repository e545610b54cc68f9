package oauth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"time"
)

// A Request says what a user is asked to allow. Its JSON form has what is needed after the link has been made.
type Request struct {
	ClientID string     `json:"clientId"`
	Scopes   []string   `json:"scopes,omitempty"`
	Resource string     `json:"resource,omitempty"` // the API that the tokens are for (RFC 8707), or ""
	Extra    url.Values `json:"-"`                  // the server's own parameters
	// Port is the one for the redirect. If it is taken, [Begin] uses any other.
	Port int    `json:"-"`
	Path string `json:"-"`
	// Redirect, if set, is used as it is, in place of Port and Path. Unless it is on this machine, the link must be pasted.
	Redirect string `json:"redirect"`
	// Register, if set, obtains a client in place of ClientID, once the redirect is known.
	Register func(redirect string) (clientID string, secret Secret, err error) `json:"-"`
	// RequireIssuer says that the server names itself in every answer (RFC 9207).
	RequireIssuer bool `json:"requireIssuer,omitempty"`
	// IgnoreIdentity leaves an ID token unread, for a caller that does not ask who signed in.
	IgnoreIdentity bool `json:"ignoreIdentity,omitempty"`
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

// An Attempt is one sign-in that waits for the user in this process. It must be closed.
type Attempt struct {
	*Pending

	listener *http.Server
	answers  chan url.Values
}

// Begin starts to listen for the browser's return.
func Begin(server Server, request Request) (*Attempt, error) {
	socket, redirect, err := request.listen()
	if err != nil {
		return nil, err
	}
	request.Redirect = redirect
	pending, err := Prepare(server, request)
	if err != nil {
		return nil, errors.Join(err, socket.Close())
	}
	a := &Attempt{Pending: pending, answers: make(chan url.Values, 1)}
	mux := http.NewServeMux()
	mux.HandleFunc("GET "+cmp.Or(request.Path, "/"), a.serveReturn)
	a.listener = &http.Server{Handler: mux, ReadHeaderTimeout: requestTimeout}
	go func() { _ = a.listener.Serve(socket) }() // If it stops, the link can still be pasted.
	return a, nil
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
func (a *Attempt) Paste(link string) error { return a.accept(ParseAnswer(link)) }

// accept takes the first answer that belongs to this attempt. A stray request does not end it.
func (a *Attempt) accept(answer url.Values) error {
	if err := a.Match(answer); err != nil {
		return err
	}
	select {
	case a.answers <- answer:
	default:
	}
	return nil
}

// Wait returns the parameters with which the browser came back, and what [Pending.Verify] finds.
func (a *Attempt) Wait(ctx context.Context) (url.Values, error) {
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case answer := <-a.answers:
		if err := a.Verify(answer); err != nil {
			return nil, err
		}
		return answer, nil
	}
}
