package mcp

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

var errTooLarge = errors.New("it sent a message of over 16 MiB")

// A remote is a server over HTTP.
type remote struct {
	sdk.Transport
	url    *url.URL
	header http.Header
}

func newRemote(s settings, transport string) (*remote, error) {
	address, err := s.URL.Value()
	if err != nil {
		return nil, err
	}
	r := &remote{header: http.Header{}}
	r.url, err = url.Parse(address)
	if err != nil || r.url.Host == "" || r.url.Scheme != "http" && r.url.Scheme != "https" {
		return nil, errors.New("its url is not an http:// or https:// address") // unquoted, as it may hold a key
	}
	for name, text := range s.Headers {
		value, err := text.Value()
		if err != nil {
			return nil, err
		}
		r.header.Set(name, value)
	}
	client := &http.Client{Transport: r}
	r.Transport = &sdk.StreamableClientTransport{Endpoint: address, HTTPClient: client, DisableStandaloneSSE: true}
	if transport == "sse" {
		r.Transport = &sdk.SSEClientTransport{Endpoint: address, HTTPClient: client}
	}
	return r, nil
}

// RoundTrip adds the headers. It sends nothing elsewhere, whether a redirect or
// an sse server's first event points there.
func (r *remote) RoundTrip(req *http.Request) (*http.Response, error) {
	if !strings.EqualFold(origin(req.URL), origin(r.url)) {
		return nil, fmt.Errorf("it points on to %s, where chela does not follow; if that is right, put it in url", origin(req.URL))
	}
	req = req.Clone(req.Context())
	for name, value := range r.header {
		if req.Header[name] == nil { // the protocol's own come first
			req.Header[name] = value
		}
	}
	res, err := http.DefaultTransport.RoundTrip(req)
	switch {
	case err != nil:
		return nil, err
	case res.StatusCode == http.StatusUnauthorized || res.StatusCode == http.StatusForbidden:
		res.Body.Close()
		return nil, fmt.Errorf("HTTP %d %s; check the token in its headers", res.StatusCode, http.StatusText(res.StatusCode))
	case res.StatusCode != http.StatusOK || !strings.HasPrefix(res.Header.Get("Content-Type"), "text/event-stream"):
		res.Body = http.MaxBytesReader(nil, res.Body, maxMessageBytes) // the SDK bounds only events
	}
	return res, nil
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
