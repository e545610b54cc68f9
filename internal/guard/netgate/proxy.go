package netgate

import (
	"context"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"strconv"
)

// ServeHTTP makes the gate an HTTP proxy, for the browser and for a container that cannot have its connections redirected.
func (g *Gate) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	refuse := func(w http.ResponseWriter, _ *http.Request, err error) {
		if g.ProxyFailed != nil && r.Context().Err() == nil {
			g.ProxyFailed(r.Host, err)
		}
		http.Error(w, err.Error(), http.StatusBadGateway)
	}
	if r.Method != http.MethodConnect {
		transport := &http.Transport{DialContext: g.dialAddress, DisableKeepAlives: true, DisableCompression: true}
		keepQuery := func(p *httputil.ProxyRequest) { p.Out.URL.RawQuery = p.In.URL.RawQuery } // Otherwise a part with ";" is dropped.
		proxy := httputil.ReverseProxy{Rewrite: keepQuery, Transport: transport, ErrorHandler: refuse, ErrorLog: log.New(io.Discard, "", 0)}
		proxy.ServeHTTP(w, r)
		return
	}
	server, err := g.dialAddress(r.Context(), "tcp", r.Host)
	if err != nil {
		refuse(w, r, err)
		return
	}
	defer server.Close()
	client, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		refuse(w, r, err)
		return
	}
	// If either of these fails, so does the relay.
	_, _ = io.WriteString(client, "HTTP/1.1 200 Connection established\r\n\r\n")
	_, _ = io.CopyN(server, buffered, int64(buffered.Reader.Buffered()))
	Relay(client, server)
}

func (g *Gate) dialAddress(ctx context.Context, _, hostAndPort string) (net.Conn, error) {
	host, digits, err := net.SplitHostPort(hostAndPort)
	if err != nil {
		return nil, err
	}
	port, err := strconv.ParseUint(digits, 10, 16)
	if err != nil {
		return nil, err
	}
	return g.Dial(ctx, host, uint16(port))
}
