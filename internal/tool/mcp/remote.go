package mcp

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/chela-agent/chela/internal/provider/oauth"
)

var errTooLarge = errors.New("it sent a message of over 16 MiB")

// A remote is a server over HTTP.
type remote struct {
	sdk.Transport
	name    string
	url     *url.URL
	header  http.Header
	account *account // nil unless the server has a sign-in
}

func newRemote(s *Server, transport string) (*remote, error) {
	address, err := s.settings.URL.Value()
	if err != nil {
		return nil, err
	}
	r := &remote{name: s.name, header: http.Header{}}
	r.url, err = url.Parse(address)
	if err != nil || r.url.Host == "" || r.url.Scheme != "http" && r.url.Scheme != "https" {
		return nil, errors.New("its url is not an http:// or https:// address") // unquoted, as it may hold a key
	}
	for name, text := range s.settings.Headers {
		value, err := text.Value()
		if err != nil {
			return nil, err
		}
		r.header.Set(name, value)
	}
	if s.settings.usesOAuth() {
		if oauth.CheckAddress(address) != nil {
			return nil, errors.New("a sign-in needs an https:// url, so that its tokens do not cross a network in the clear")
		}
		r.header.Del("Authorization")
		r.account = newAccount(s.config, s.name, address)
	}
	client := &http.Client{Transport: r}
	r.Transport = &sdk.StreamableClientTransport{Endpoint: address, HTTPClient: client, DisableStandaloneSSE: true}
	if transport == "sse" {
		r.Transport = &sdk.SSEClientTransport{Endpoint: address, HTTPClient: client}
	}
	return r, nil
}

// RoundTrip adds the headers and any sign-in's token. It sends nothing elsewhere, whether a redirect or
// an sse server's first event points there.
func (r *remote) RoundTrip(req *http.Request) (*http.Response, error) {
	if !strings.EqualFold(origin(req.URL), origin(r.url)) {
		return nil, fmt.Errorf("it points on to %s, where chela does not follow; if that is right, put it in url", origin(req.URL))
	}
	send := r.send
	if r.account != nil {
		send = func(req *http.Request) (*http.Response, error) { return r.account.send(req, r.send) }
	}
	res, err := send(req)
	switch {
	case err != nil:
		return nil, err
	case res.StatusCode == http.StatusUnauthorized || res.StatusCode == http.StatusForbidden:
		res.Body.Close()
		return nil, r.refusal(res)
	case res.StatusCode != http.StatusOK || !strings.HasPrefix(res.Header.Get("Content-Type"), "text/event-stream"):
		res.Body = http.MaxBytesReader(nil, res.Body, maxMessageBytes) // the SDK bounds only events
	}
	return res, nil
}

// send makes a request with the configured headers.
func (r *remote) send(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	for name, value := range r.header {
		if req.Header[name] == nil { // the protocol's own come first
			req.Header[name] = value
		}
	}
	return http.DefaultTransport.RoundTrip(req)
}

// refusal words a 401 or a 403, with what the owner can do about it.
func (r *remote) refusal(res *http.Response) error {
	status := fmt.Sprintf("HTTP %d %s", res.StatusCode, http.StatusText(res.StatusCode))
	switch {
	case r.account != nil:
		return fmt.Errorf("%s; the account that is signed in may not do this", status)
	case challenge(res)["resource_metadata"] != "" && r.header.Get("Authorization") == "":
		return signInError{r.name, `it asks for a sign-in, for which its entry in mcp.servers needs auth: "oauth"`}
	}
	return fmt.Errorf("%s; check the token in its headers", status)
}

func origin(u *url.URL) string { return u.Scheme + "://" + u.Host }

// explain names only the origin, since a key may be in the path or the query.
func (r *remote) explain(err error) string {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err
	}
	return origin(r.url) + ": " + strings.ReplaceAll(err.Error(), r.url.Host+r.url.RequestURI(), r.url.Host)
}

func (r *remote) close() {}
