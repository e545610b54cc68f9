package mcp

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/chela-agent/chela/internal/tool/mcp/mcptest"
)

// open loads one server, named s, from the members of its entry.
func open(t testing.TB, entry string, environ ...string) (*Servers, *Server) {
	t.Helper()
	all := Load(mcptest.Config(t, "{mcp: {servers: {s: {"+entry+"}}}}", environ...), "test")
	t.Cleanup(func() { all.Close() })
	return all, all.All[0]
}

func call(ctx context.Context, s *Server, name, arguments string) (string, error) {
	tools, err := s.Tools(ctx)
	for _, tool := range tools {
		if tool.Name == s.Prefix+name {
			result, err := tool.Call(ctx, []byte(arguments))
			if err != nil {
				return "", err
			}
			return result.Parts[0].Text, nil
		}
	}
	return "", errors.Join(err, errors.New("no such tool"))
}

func mustCall(t testing.TB, s *Server, name string) string {
	t.Helper()
	text, err := call(t.Context(), s, name, "{}")
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got error %v, want one with %q", err, part)
		}
	}
}

func echoServer() *sdk.Server {
	s := mcptest.New()
	mcptest.Add(s, "echo", "", func(_ context.Context, arguments string) *sdk.CallToolResult { return mcptest.Text(arguments) })
	return s
}

// rpcMethod tests a request's method, and leaves its body to be read again.
func rpcMethod(r *http.Request, method string) bool {
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	return bytes.Contains(body, []byte(`"method":"`+method+`"`))
}

func TestEveryDialectCarriesHeadersAndArguments(t *testing.T) {
	get := func(*http.Request) *sdk.Server { return echoServer() }
	stateless := sdk.NewStreamableHTTPHandler(get, &sdk.StreamableHTTPOptions{Stateless: true, JSONResponse: true})
	noHandshake := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if rpcMethod(r, "initialize") {
			http.Error(w, "this server has no handshake", http.StatusBadRequest)
			return
		}
		stateless.ServeHTTP(w, r)
	})
	for name, c := range map[string]struct {
		handler http.Handler
		entry   string
	}{
		"sessions":     {mcptest.Handler(echoServer()), `transport: "streamable-http"`},
		"stateless":    {stateless, `type: "http"`},
		"no handshake": {noHandshake, `transport: "streamable-http"`},
		"sse":          {sdk.NewSSEHandler(get, nil), `transport: "sse"`},
		"sse, unsaid":  {sdk.NewSSEHandler(get, nil), ``},
	} {
		t.Run(name, func(t *testing.T) {
			url := mcptest.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if got := r.Header.Get("Authorization"); got != "Bearer sesame" {
					t.Errorf("%s with Authorization %q", r.Method, got)
				}
				c.handler.ServeHTTP(w, r)
			}))
			_, s := open(t, fmt.Sprintf(`url: %q, headers: {authorization: "Bearer ${TOKEN}", Accept: "text/html"}, %s`, url, c.entry), "TOKEN=sesame")
			const arguments = `{"id":9007199254740993}` // which a float cannot hold
			for range 2 {
				if got, err := call(t.Context(), s, "echo", arguments); got != arguments {
					t.Errorf("got %q, %v", got, err)
				}
			}
		})
	}
}

func TestNothingGoesToAnotherOrigin(t *testing.T) {
	other := mcptest.Serve(t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("the other server got %v", r.Header) }))
	mux := http.NewServeMux()
	mux.Handle("/mcp", mcptest.Handler(echoServer()))
	mux.Handle("/near", http.RedirectHandler("/mcp", http.StatusTemporaryRedirect))
	mux.Handle("/far", http.RedirectHandler(other, http.StatusTemporaryRedirect))
	mux.HandleFunc("/sse", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprintf(w, "event: endpoint\ndata: %s\n\n", other)
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	})
	url := mcptest.Serve(t, mux)
	for _, entry := range []string{`url: "` + url + `/far"`, `transport: "sse", url: "` + url + `/sse"`} {
		_, s := open(t, entry+`, headers: {"X-Key": "sesame"}`)
		_, err := s.Tools(t.Context())
		wantError(t, err, "it points on to "+other)
	}
	_, s := open(t, `url: "`+url+`/near"`)
	mustCall(t, s, "echo")
}

func TestBrokenRemotes(t *testing.T) {
	for want, handler := range map[string]http.HandlerFunc{
		"HTTP 401 Unauthorized; check the token": func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) },
		"Not Found":                              http.NotFound,
		`unsupported content type "text/html"`:   func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>Sign in</html>") },
		"EOF":                                    func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"too large": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			_, _ = w.Write(make([]byte, maxMessageBytes+1))
		},
	} {
		_, s := open(t, `url: "`+mcptest.Serve(t, handler)+`/sesame?key=sesame"`)
		_, err := s.Tools(t.Context())
		if wantError(t, err, `MCP server "s"`, want); strings.Contains(fmt.Sprint(err), "sesame") {
			t.Errorf("the key is in %v", err)
		}
	}
}

func TestALostSessionIsReplacedButNoCallIsRepeated(t *testing.T) {
	var handler atomic.Value
	var calls atomic.Int32
	handler.Store(mcptest.Handler(echoServer()))
	_, s := open(t, `url: "`+mcptest.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if rpcMethod(r, "tools/call") && calls.Add(1) == 3 {
			panic(http.ErrAbortHandler)
		}
		handler.Load().(http.Handler).ServeHTTP(w, r)
	}))+`"`)
	mustCall(t, s, "echo")
	handler.Store(mcptest.Handler(echoServer())) // as after a restart
	mustCall(t, s, "echo")
	_, err := call(t.Context(), s, "echo", "{}")
	wantError(t, err, "s__echo may or may not have run")
	if mustCall(t, s, "echo"); calls.Load() != 4 {
		t.Errorf("the server got %d calls, want 4", calls.Load())
	}
}

func TestTheServerLearnsOfACancelledCall(t *testing.T) {
	server, stopped := echoServer(), make(chan struct{})
	ctx, cancel := context.WithCancel(t.Context())
	mcptest.Add(server, "wait", "", func(ctx context.Context, _ string) *sdk.CallToolResult {
		cancel()
		<-ctx.Done()
		close(stopped)
		return mcptest.Text("late")
	})
	_, s := open(t, `url: "`+mcptest.Serve(t, mcptest.Handler(server))+`"`)
	if _, err := call(ctx, s, "wait", "{}"); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	<-stopped
	mustCall(t, s, "echo")
}

func TestUsesAtOnceShareASession(t *testing.T) {
	var sessions atomic.Int32
	handler := mcptest.Handler(echoServer())
	_, s := open(t, `url: "`+mcptest.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if rpcMethod(r, "initialize") {
			sessions.Add(1)
		}
		handler.ServeHTTP(w, r)
	}))+`"`)
	var uses sync.WaitGroup
	for i := range 8 {
		uses.Go(func() {
			arguments := fmt.Sprintf(`{"n":%d}`, i)
			if got, err := call(t.Context(), s, "echo", arguments); got != arguments {
				t.Errorf("got %q, %v; want %s", got, err, arguments)
			}
		})
	}
	if uses.Wait(); sessions.Load() != 1 {
		t.Errorf("%d sessions", sessions.Load())
	}
}
