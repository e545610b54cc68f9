package provider

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/chela-agent/chela/internal/testutil/fakemodel"
	"github.com/chela-agent/chela/llm"
)

// A gate stands before a service, and lets through only the token that is valid now.
type gate struct {
	url string

	mu        sync.Mutex
	valid     string
	presented []string
}

func startGate(t *testing.T, service http.Handler) *gate {
	g := &gate{valid: "token-1"}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		token := r.Header.Get("X-Api-Key") + r.Header.Get("X-Goog-Api-Key") + strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
		g.mu.Lock()
		g.presented = append(g.presented, token)
		valid := token == g.valid
		g.mu.Unlock()
		if !valid {
			http.Error(w, `{"error":{"message":"`+token+` has expired"}}`, http.StatusUnauthorized)
			return
		}
		for _, name := range []string{"X-Api-Key", "X-Goog-Api-Key", "Authorization"} {
			if value := r.Header.Get(name); value != "" {
				r.Header.Set(name, strings.Replace(value, token, fakemodel.Key, 1))
			}
		}
		service.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	g.url = server.URL
	return g
}

func (g *gate) accept(token string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.valid = token
}

func (g *gate) expect(t *testing.T, want ...string) {
	t.Helper()
	g.mu.Lock()
	defer g.mu.Unlock()
	if !slices.Equal(g.presented, want) {
		t.Errorf("the server was shown %q, want %q", g.presented, want)
	}
}

// A signIn hands out numbered tokens, and takes the next at each refresh.
type signIn struct {
	number  int
	refused []string
	err     error // of a refresh
}

func (s *signIn) Credential(context.Context) (Credential, error) {
	return Credential{Token: fmt.Sprint("token-", s.number), Source: "the sign-in"}, nil
}

func (s *signIn) Refresh(ctx context.Context, refused Credential) (Credential, error) {
	s.refused = append(s.refused, refused.Token)
	if s.err != nil {
		return Credential{}, s.err
	}
	s.number++
	return s.Credential(ctx)
}

func openBehindGate(t *testing.T, ref string, auth Authorizer, moves ...fakemodel.Move) (Client, *gate) {
	model, err := url.Parse(start(t, moves...).URL)
	if err != nil {
		t.Fatal(err)
	}
	g := startGate(t, httputil.NewSingleHostReverseProxy(model))
	client, err := Open(describe(ref), Endpoint{BaseURL: g.url + paths[describe(ref).API], Auth: auth, Options: Options{OwnContextSize: true}})
	if err != nil {
		t.Fatal(err)
	}
	return client, g
}

func TestATokenThatExpiresInMidTurnIsRefreshed(t *testing.T) {
	inEveryFormat(t, func(t *testing.T, ref string) {
		auth := &signIn{number: 1}
		client, g := openBehindGate(t, ref, auth, fakemodel.Move{Calls: []fakemodel.Call{{Name: "read", Arguments: "{}"}}}, say("Done."))
		req := llm.Request{Tools: []llm.Tool{readTool}, Messages: []llm.Message{user("Hello")}}
		call, err := client.Stream(t.Context(), req, nil)
		if err != nil {
			t.Fatal(err)
		}

		g.accept("token-2") // The first token expires while the tool runs.
		req.Messages = append(req.Messages, call.Message, llm.Message{Role: llm.ToolResult, CallID: call.Message.Calls[0].ID, Text: "1"})
		var shown strings.Builder
		_, err = client.Stream(t.Context(), req, func(d Delta) { shown.WriteString(d.Text) })
		if err != nil || shown.String() != "Done." || !slices.Equal(auth.refused, []string{"token-1"}) {
			t.Errorf("got %q and %v, after refreshing %q", shown.String(), err, auth.refused)
		}
		g.expect(t, "token-1", "token-1", "token-2")
	})
}

func TestEachAttemptAsksForTheCredential(t *testing.T) {
	auth := &signIn{number: 1}
	client, g := openBehindGate(t, everyFormat[0], auth, say("One."), say("Two."))
	for range 2 {
		if _, err := client.Stream(t.Context(), hello(), nil); err != nil {
			t.Fatal(err)
		}
		auth.number++ // The authorizer renews its token ahead of time.
		g.accept("token-2")
	}
	g.expect(t, "token-1", "token-2")
}

// brokenSignIn cannot give even a first credential.
type brokenSignIn struct{ StaticKey }

func (brokenSignIn) Credential(context.Context) (Credential, error) {
	return Credential{}, errors.New("the token file is unreadable")
}

func TestARefusalThatNoRefreshMends(t *testing.T) {
	busy := &llm.Error{Kind: llm.Transient, Message: "the sign-in service is busy"}
	for name, c := range map[string]struct {
		auth      Authorizer
		presented []string
		kind      llm.Kind
		message   string
	}{
		"a static key is sent once": {StaticKey{Token: "token-7", Source: "MY_KEY"}, []string{"token-7"}, llm.Denied,
			"the key from MY_KEY"},
		"there is one refresh": {&signIn{number: 7}, []string{"token-7", "token-8"}, llm.Denied, "the key from the sign-in"},
		"the refresh fails": {&signIn{number: 7, err: errors.New("token-7 is revoked")}, []string{"token-7"}, llm.Denied,
			"is revoked"},
		"the refresh may yet succeed": {&signIn{number: 7, err: busy}, []string{"token-7"}, llm.Transient, "is busy"},
		"there is no credential":      {brokenSignIn{}, nil, llm.Denied, "is unreadable"},
	} {
		t.Run(name, func(t *testing.T) {
			client, g := openBehindGate(t, everyFormat[0], c.auth)
			_, err := client.Stream(t.Context(), hello(), nil)
			failure, _ := errors.AsType[*llm.Error](err)
			if failure == nil || failure.Kind != c.kind || !strings.Contains(err.Error(), c.message) ||
				strings.Contains(err.Error(), "token-") {
				t.Errorf("got %#v", err)
			}
			g.expect(t, c.presented...)
		})
	}
}

func TestEmbeddingsRefreshATokenToo(t *testing.T) {
	g := startGate(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "vectors") }))
	client, err := OpenEmbeddings("", Endpoint{BaseURL: g.url, Auth: &signIn{number: 0}})
	if err != nil {
		t.Fatal(err)
	}
	reply, err := client.Post(t.Context(), []byte("{}"), strings.Clone)
	if err != nil || string(reply) != "vectors" {
		t.Errorf("got %q, %v", reply, err)
	}
	g.accept("none")
	_, err = client.Post(t.Context(), []byte("{}"), strings.Clone)
	if fmt.Sprint(err) != "HTTP 401: [redacted] has expired" {
		t.Errorf("got %v", err)
	}
	g.expect(t, "token-0", "token-1", "token-1", "token-2")
}
