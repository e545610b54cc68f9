package agent_test

import (
	"context"
	"net/http"
	"slices"
	"testing"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/app"
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/provider"
	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/internal/testutil/fakemodel"
	"github.com/chela-agent/chela/llm"
)

// An expiringSignIn has a token that the server takes for one request. The refreshed one lasts.
type expiringSignIn struct{ calls []string }

func (s *expiringSignIn) Credential(context.Context) (provider.Credential, error) {
	expired := len(s.calls) > 0 && !slices.Contains(s.calls, "refresh")
	s.calls = append(s.calls, "credential")
	if expired {
		return provider.Credential{Token: "expired"}, nil
	}
	return provider.Credential{Token: fakemodel.Key}, nil
}

func (s *expiringSignIn) Refresh(context.Context, provider.Credential) (provider.Credential, error) {
	s.calls = append(s.calls, "refresh")
	return provider.Credential{Token: fakemodel.Key}, nil
}

func TestATurnOutlivesItsToken(t *testing.T) {
	server := fakemodel.Start()
	defer server.Close()
	server.Queue(
		fakemodel.Move{Calls: []fakemodel.Call{{Name: "read", Arguments: `{"path":"AGENTS.md"}`}}},
		fakemodel.Move{Status: http.StatusServiceUnavailable, Header: http.Header{"Retry-After-Ms": {"1"}}},
		fakemodel.Move{Text: []string{"Be kind."}},
	)
	r, signIn := newRig(t, t.TempDir()), &expiringSignIn{}
	cfg, err := config.Load(config.Host{Home: r.home})
	r.check(err)
	open := func(m llm.Model, e provider.Endpoint) (provider.Client, error) {
		e.BaseURL, e.Auth = server.URL, signIn
		return provider.Open(m, e)
	}
	rt := app.Base{Store: store.New(cfg.StateDir), Now: r.now.UTC, OpenModel: open}.Runtime(cfg)
	defer func() { r.check(rt.Close()) }()

	r.check(rt.With(t.Context(), r.address, 0, func(s *agent.Session) error {
		reply, err := s.Turn(t.Context(), agent.Message{Text: "What are the rules?"}, r.emit)
		if reply.Text() != "Be kind." {
			t.Errorf("the reply is %q", reply.Text())
		}
		return err
	}))
	// The first step, the second with its refresh, and the retry after the overload.
	if want := []string{"credential", "credential", "refresh", "credential"}; !slices.Equal(signIn.calls, want) {
		t.Errorf("the sign-in was asked for %q, want %q", signIn.calls, want)
	}
}
