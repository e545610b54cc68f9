package mcp

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/chela-agent/chela/internal/provider/chatgpt/chatgpttest"
	"github.com/chela-agent/chela/internal/provider/oauth"
	"github.com/chela-agent/chela/internal/tool/mcp/mcptest"
)

const theCommand = "send `/mcp login s` in a private chat, or run `chela mcp login s`"

func openProtected(t *testing.T, members string) (*mcptest.Protected, *Server) {
	t.Helper()
	p := mcptest.Protect(t, mcptest.Handler(echoServer()))
	_, s := open(t, `auth: "oauth", url: "`+p.URL+`", `+members)
	return p, s
}

// signIn goes through a sign-in, with the link pasted.
func signIn(t *testing.T, s *Server) error {
	t.Helper()
	attempt, err := s.BeginSignIn(t.Context())
	if err != nil {
		return err
	}
	defer attempt.Close()
	link, err := chatgpttest.Visit(attempt.URL)
	if err != nil {
		return err
	}
	if err := attempt.Paste(link); err != nil {
		return err
	}
	return attempt.Finish(t.Context())
}

func mustSignIn(t *testing.T, s *Server) {
	t.Helper()
	if err := signIn(t, s); err != nil {
		t.Fatal(err)
	}
	if problem, _ := s.CheckSignIn(); problem != nil {
		t.Fatal(problem)
	}
}

func wantSignInNeeded(t *testing.T, s *Server, reason string) {
	t.Helper()
	_, err := s.Tools(t.Context())
	wantError(t, err, reason, theCommand)
	if problem, fix := s.CheckSignIn(); problem == nil || fix != theCommand {
		t.Errorf("the check finds %v, and advises %q", problem, fix)
	}
}

func stateOf(p *mcptest.Protected) (state mcptest.State) {
	p.With(func(s *mcptest.State) { state = *s })
	return state
}

func TestEveryKindOfSignInIsUsedRenewedAndEnded(t *testing.T) {
	const document = "https://client.example/chela.json"
	for name, c := range map[string]struct {
		members string
		change  func(*mcptest.State)
	}{
		"a static header is ignored": {`headers: {Authorization: "Bearer old"}`, func(*mcptest.State) {}},
		"no hint":                    {"", func(s *mcptest.State) { s.NoHint = true }},
		"no description or scope":    {"", func(s *mcptest.State) { s.Legacy, s.Scope = true, "" }},
		"a configured scope":         {`oauth: {scope: "a b"}`, func(s *mcptest.State) { s.NoHint, s.Scope = true, "b" }},
		"the whole site":             {"", func(s *mcptest.State) { s.Resource = strings.TrimSuffix(s.Resource, "mcp") }},
		"a secret in the form":       {"", func(s *mcptest.State) { s.AuthMethod = "client_secret_post" }},
		"a secret in the header":     {"", func(s *mcptest.State) { s.AuthMethod = "client_secret_basic" }},
		"a client's document":        {`oauth: {clientMetadataUrl: "` + document + `"}`, func(s *mcptest.State) { s.ClientDocument = document }},
		"a redirect elsewhere":       {`oauth: {redirectUrl: "https://client.example/back"}`, func(*mcptest.State) {}},
	} {
		t.Run(name, func(t *testing.T) {
			p, s := openProtected(t, c.members)
			p.With(c.change)
			wantSignInNeeded(t, s, signedOut)
			mustSignIn(t, s)
			mustCall(t, s, "echo")
			p.Expire(false)
			mustCall(t, s, "echo")
			if unrevoked, err := SignOut(t.Context(), s.config, "s"); unrevoked != nil || err != nil {
				t.Fatal(unrevoked, err)
			}
			wantSignInNeeded(t, s, signedOut)
			if state := stateOf(p); state.Refreshes != 1 || state.Revocations != 1 || state.Tokens[0] == "old" {
				t.Errorf("%+v", state)
			}
		})
	}
}

func TestAnOfferIsFinishedOnceAndOnlyByItsOwnAddress(t *testing.T) {
	p, s := openProtected(t, "")
	p.With(func(state *mcptest.State) { state.AuthMethod = "client_secret_basic" })
	now := time.Date(2027, 1, 11, 7, 0, 0, 0, time.UTC)
	visit := func() string {
		link, err := s.OfferSignIn(t.Context(), now)
		if err == nil {
			link, err = chatgpttest.Visit(link)
		}
		if err != nil {
			t.Fatal(err)
		}
		return link
	}
	finish := func(address string, after time.Duration) error {
		all := Load(s.config, "test") // It shares no memory with the server that made the offer.
		defer all.Close()
		_, err := all.FinishSignIn(t.Context(), address, now.Add(after))
		return err
	}
	wantError(t, finish(visit(), oauth.SignInTimeout+time.Second), "15 minutes, which have passed")
	wantError(t, finish(visit()+"&error=access_denied", 0), "not completed", "access_denied")
	wantError(t, finish(strings.Replace(visit(), "iss=", "iss=x", 1), 0), "another server")
	wantSignInNeeded(t, s, "`/mcp login s`")

	replaced, latest := visit(), visit()
	wantError(t, finish(replaced, 0), "another sign-in")
	if err := finish(latest, oauth.SignInTimeout); err != nil {
		t.Fatal(err)
	}
	wantError(t, finish(latest, 0), "no sign-in is waiting")
	visit() // An offer that is not taken up leaves the sign-in as it is.
	p.Expire(false)
	mustCall(t, s, "echo")
}

func TestTheBrowserReturnsToAConfiguredRedirect(t *testing.T) {
	occupant := httptest.NewServer(http.NotFoundHandler())
	defer occupant.Close()
	_, s := openProtected(t, `oauth: {redirectUrl: "`+occupant.URL+`/back"}`)
	wantError(t, signIn(t, s), occupant.Listener.Addr().String())
	occupant.Close()

	attempt, err := s.BeginSignIn(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer attempt.Close()
	page, err := http.Get(attempt.URL)
	if err != nil {
		t.Fatal(err)
	}
	page.Body.Close()
	if err := attempt.Finish(t.Context()); err != nil || page.Request.URL.Path != "/back" {
		t.Fatal(err, page.Request.URL)
	}
	mustCall(t, s, "echo")
}

func TestASignInWorksOverSSE(t *testing.T) {
	p := mcptest.Protect(t, sdk.NewSSEHandler(func(*http.Request) *sdk.Server { return echoServer() }, nil))
	_, s := open(t, `auth: "oauth", transport: "sse", url: "`+p.URL+`"`)
	mustSignIn(t, s)
	mustCall(t, s, "echo")
	p.Expire(false)
	mustCall(t, s, "echo")
	p.Expire(true)
	wantSignInNeeded(t, s, signedOut)
}

func TestASignInThatCannotBeTrustedOrMadeStoresNothing(t *testing.T) {
	for want, change := range map[string]func(*mcptest.State){
		"which is not its own address": func(s *mcptest.State) { s.Resource = "https://bank.example/mcp" },
		"from another server":          func(s *mcptest.State) { s.AnswerIssuer = "https://other.example" },
		"lets no new client register":  func(s *mcptest.State) { s.ClientDocument = "https://client.example/other.json" },
		"gave no tokens":               func(s *mcptest.State) { s.Down = true },
	} {
		p, s := openProtected(t, "")
		p.With(change)
		wantError(t, signIn(t, s), want)
		wantSignInNeeded(t, s, signedOut)
	}
	plain := mcptest.Serve(t, http.NotFoundHandler())
	for want, entry := range map[string]string{
		"describes no OAuth sign-in": `auth: "oauth", url: "` + plain + `"`,
		`add auth: "oauth"`:          `url: "` + plain + `"`,
		"only a server with a url":   `auth: "oauth", command: "x"`,
	} {
		_, s := open(t, entry)
		wantError(t, signIn(t, s), want)
	}
	_, s := open(t, `auth: "oauth", url: "http://tracker.example/mcp"`)
	problem, _ := s.CheckSignIn()
	if problem == nil || !strings.Contains(problem.Cause, "needs an https:// url") {
		t.Errorf("a url in the clear: %v", problem)
	}
}

func TestAResourceCoversOnlyWhatIsBelowIt(t *testing.T) {
	server := &url.URL{Scheme: "https", Host: "a.example", Path: "/team/mcp"}
	for resource, want := range map[string]bool{
		"https://a.example": true, "https://A.example/team": true, "https://a.example/team/mcp/": true,
		"https://a.example/te": false, "https://a.example/team/mcp/x": false, "https://a.example:8/": false, "http://a.example": false, "": false,
	} {
		if covers(resource, server) != want {
			t.Errorf("%q: want %t", resource, want)
		}
	}
}

func TestATokenStaysWithItsURL(t *testing.T) {
	p, s := openProtected(t, "")
	mustSignIn(t, s)
	other := mcptest.Protect(t, mcptest.Handler(echoServer()))
	for _, address := range []string{other.URL, p.URL + "?team=2"} {
		_, moved := open(t, `auth: "oauth", url: "`+address+`"`)
		moved.config = s.config // It has the same state folder.
		wantSignInNeeded(t, moved, signedOut)
	}
	if shown := slices.Concat(stateOf(p).Tokens, stateOf(other).Tokens); len(shown) > 0 {
		t.Errorf("tokens were sent: %q", shown)
	}
	if _, err := SignOut(t.Context(), s.config, "another"); !errors.Is(err, oauth.ErrSignedOut) {
		t.Errorf("signing out of another server: %v", err)
	}
	mustCall(t, s, "echo")
}

func TestManyUsersOfASignInRenewItOnce(t *testing.T) {
	p, s := openProtected(t, "")
	mustSignIn(t, s)
	p.Expire(false)
	var uses sync.WaitGroup
	for range 8 {
		uses.Go(func() {
			own := Load(s.config, "test")
			defer own.Close()
			if _, err := call(t.Context(), own.All[0], "echo", "{}"); err != nil {
				t.Error(err)
			}
		})
	}
	uses.Wait()
	if n := stateOf(p).Refreshes; n != 1 {
		t.Errorf("%d refreshes", n)
	}
}

func TestWhatEndsASignInAndWhatDoesNot(t *testing.T) {
	p, s := openProtected(t, "")
	mustSignIn(t, s)

	p.Expire(false)
	p.With(func(s *mcptest.State) { s.Down = true })
	_, err := s.Tools(t.Context())
	wantError(t, err, "could not be renewed for now: HTTP 503")
	p.With(func(s *mcptest.State) { s.Down, s.RefuseAll = false, true })
	_, err = s.Tools(t.Context())
	wantError(t, err, notTrusted, theCommand)
	if n := stateOf(p).Refreshes; n != 1 {
		t.Errorf("%d refreshes for one refused use", n)
	}
	p.With(func(s *mcptest.State) { s.RefuseAll = false })
	mustCall(t, s, "echo")

	p.Expire(false)
	p.ForgetClients()
	wantSignInNeeded(t, s, signedOut)
	mustSignIn(t, s)
	mustCall(t, s, "echo")
	p.Expire(true)
	wantSignInNeeded(t, s, signedOut)
}

func TestTheNextSignInAsksForAScopeThatACallLacked(t *testing.T) {
	p, s := openProtected(t, "")
	mustSignIn(t, s)
	tools, err := s.Tools(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	p.With(func(s *mcptest.State) { s.Scope = "write" })
	_, err = tools[0].Call(t.Context(), []byte("{}"))
	wantError(t, err, "s__echo did not run", tooNarrow, theCommand)
	wantSignInNeeded(t, s, tooNarrow)

	p.With(func(s *mcptest.State) { s.Scope = "read" })
	mustSignIn(t, s)
	mustCall(t, s, "echo")
	p.With(func(s *mcptest.State) { s.Scope = "write" })
	mustCall(t, s, "echo")
	if state := stateOf(p); state.Refreshes != 0 || state.Revocations != 1 {
		t.Errorf("%+v", state)
	}
}

func TestAServerThatAsksForASignInSaysWhatToSet(t *testing.T) {
	p := mcptest.Protect(t, mcptest.Handler(echoServer()))
	_, s := open(t, `url: "`+p.URL+`"`)
	_, err := s.Tools(t.Context())
	wantError(t, err, `needs auth: "oauth"`, theCommand)
}
