package chatgpt

import (
	"context"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chela-agent/chela/internal/provider/chatgpt/chatgpttest"
	"github.com/chela-agent/chela/internal/provider/oauth"
	"github.com/chela-agent/chela/llm"
)

type fixture struct {
	Account
	t      *testing.T
	server *chatgpttest.Server
	now    time.Time
}

func newFixture(t *testing.T) *fixture {
	f := &fixture{t: t, server: chatgpttest.Start("", ""), now: time.Date(2027, 1, 11, 7, 0, 0, 0, time.UTC)}
	t.Cleanup(f.server.Close)
	f.Account = Account{Dir: filepath.Join(t.TempDir(), "sign-ins"), Issuer: f.server.URL, Now: func() time.Time { return f.now }}
	return f
}

func (f *fixture) check(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

// signIn goes through a sign-in with a pasted link.
func (f *fixture) signIn(newAccount bool) error {
	f.t.Helper()
	s, err := f.Begin(f.t.Context(), newAccount)
	f.check(err)
	defer s.Close()
	link, err := chatgpttest.Visit(s.URL)
	f.check(err)
	f.check(s.Paste(link))
	_, err = s.Finish(f.t.Context())
	return err
}

func (f *fixture) token() string {
	f.t.Helper()
	c, err := f.Credential(f.t.Context())
	f.check(err)
	return c.Token
}

func TestABrowserOnThisMachineFinishesTheSignIn(t *testing.T) {
	f := newFixture(t)
	other, err := f.Begin(t.Context(), false) // It takes the usual port, if that is free.
	f.check(err)
	defer other.Close()
	s, err := f.Begin(t.Context(), false)
	f.check(err)
	defer s.Close()
	res, err := http.Get(s.URL)
	f.check(err)
	res.Body.Close()
	if who, err := s.Finish(t.Context()); who != chatgpttest.Email || err != nil || res.StatusCode != http.StatusOK {
		t.Fatalf("%q, %v, %s", who, err, res.Status)
	}
	if ids, err := f.Models(t.Context(), f.server.URL+"/v1"); strings.Join(ids, " ") != "gpt-6.3-astra gpt-6.2-sol" {
		t.Errorf("the plan has %v: %v", ids, err)
	}
	for path, want := range map[string]os.FileMode{f.Dir: 0o700, filepath.Join(f.Dir, "openai.json"): 0o600} {
		info, err := os.Stat(path)
		f.check(err)
		if runtime.GOOS != "windows" && info.Mode().Perm() != want {
			t.Errorf("%s has the mode %v", path, info.Mode())
		}
	}
}

func TestAWrongPasteLeavesTheSignInWaiting(t *testing.T) {
	f := newFixture(t)
	s, err := f.Begin(t.Context(), false)
	f.check(err)
	defer s.Close()
	link, err := chatgpttest.Visit(s.URL)
	f.check(err)
	for _, wrong := range []string{"", "yes", s.URL, link[:len(link)-1], strings.Replace(link, "state=", "state=x", 1)} {
		if s.Paste(wrong) == nil {
			t.Errorf("%q is accepted", wrong)
		}
	}
	f.check(s.Paste(" '" + strings.TrimPrefix(link, "http://") + "#'\r\n"))
	_, err = s.Finish(t.Context())
	f.check(err)
}

func TestAFailedSignInStoresNoTokensAndRegistersOnce(t *testing.T) {
	claim := func(name string, value any) chatgpttest.Behaviour {
		return chatgpttest.Behaviour{Claims: func(claims map[string]any) { claims[name] = value }}
	}
	for _, c := range []struct {
		chatgpttest.Behaviour
		want string
	}{
		{chatgpttest.Behaviour{Deny: true}, "was declined"},
		{chatgpttest.Behaviour{Ineligible: true}, "no Plus or Pro plan"},
		{chatgpttest.Behaviour{WithholdUse: true}, "did not let chela use your plan"},
		{chatgpttest.Behaviour{Down: true}, "HTTP 503"},
		{chatgpttest.Behaviour{Unsigned: true}, "not signed with"},
		{claim("aud", "another-client"), "another sign-in"},
		{claim("iss", "another-issuer"), "another sign-in"},
		{claim("nonce", "another-attempt"), "another sign-in"},
		{claim("exp", 1), "this machine's clock"},
	} {
		f := newFixture(t)
		f.server.Behave(c.Behaviour)
		if err := f.signIn(false); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
		if _, err := f.Who(); !errors.Is(err, ErrSignedOut) {
			t.Errorf("after %q: %v", c.want, err)
		}
		f.server.Behave(chatgpttest.Behaviour{WithholdUse: c.WithholdUse})
		f.check(f.signIn(false))
		if n := f.server.Counts().Registrations; n != 1 {
			t.Errorf("after %q there are %d registrations", c.want, n)
		}
	}
}

func TestAFailedSignInKeepsTheOneBefore(t *testing.T) {
	f := newFixture(t)
	f.check(f.signIn(false))
	before := f.token()
	f.server.Behave(chatgpttest.Behaviour{Ineligible: true})
	if f.signIn(true) == nil || f.token() != before {
		t.Error("the sign-in was replaced")
	}
	f.server.Behave(chatgpttest.Behaviour{})
	f.check(f.signIn(true))
	if f.token() == before || f.server.Counts().Revocations != 1 {
		t.Errorf("the other account is still signed in: %+v", f.server.Counts())
	}
}

// Each call opens the file and its lock anew, as another process would.
func TestManyCallersRefreshOnce(t *testing.T) {
	f := newFixture(t)
	f.check(f.signIn(false))
	first := f.token()
	f.now = f.now.Add(59 * time.Minute)
	tokens := make([]string, 12)
	var callers sync.WaitGroup
	for i := range tokens {
		callers.Go(func() {
			c, _ := f.Credential(t.Context())
			tokens[i] = c.Token
		})
	}
	callers.Wait()
	for _, token := range tokens {
		if token == first || token != f.token() || f.server.Counts().Refreshes != 1 {
			t.Fatalf("got %v after %+v", tokens, f.server.Counts())
		}
	}
}

func TestOnlyAFinalRefusalEndsTheSignIn(t *testing.T) {
	f := newFixture(t)
	f.check(f.signIn(false))
	first := f.token()
	f.server.Behave(chatgpttest.Behaviour{Down: true})
	f.now = f.now.Add(59 * time.Minute)
	if f.token() != first {
		t.Error("a token that is still good is not used")
	}
	f.now = f.now.Add(time.Hour)
	_, err := f.Credential(t.Context())
	if failure, _ := errors.AsType[*llm.Error](err); failure == nil || failure.Kind != llm.Transient {
		t.Errorf("while the server is down: %v", err)
	}
	f.server.Behave(chatgpttest.Behaviour{})
	c, err := f.Credential(t.Context())
	f.check(err)

	f.server.Expire(true)
	if _, err := f.Refresh(t.Context(), c); !errors.Is(err, ErrSignedOut) {
		t.Errorf("once disconnected: %v", err)
	}
	if _, err := f.Who(); !errors.Is(err, ErrSignedOut) {
		t.Errorf("the dead tokens are kept: %v", err)
	}
}

// cancelOnSend ends a context just as a request leaves.
type cancelOnSend struct {
	http.RoundTripper
	cancel func()
}

func (c cancelOnSend) RoundTrip(r *http.Request) (*http.Response, error) {
	c.cancel()
	return c.RoundTripper.RoundTrip(r)
}

func TestAnInterruptedRefreshKeepsItsTokens(t *testing.T) {
	f := newFixture(t)
	f.check(f.signIn(false))
	f.now = f.now.Add(2 * time.Hour)
	ctx, cancel := context.WithCancel(t.Context())
	usual := http.DefaultTransport
	http.DefaultTransport = cancelOnSend{usual, cancel}
	_, err := f.Credential(ctx)
	http.DefaultTransport = usual
	f.check(err)
	_, err = f.Models(t.Context(), f.server.URL+"/v1")
	f.check(err)
}

func TestSignOutDeletesTheTokensEvenIfOpenAIIsDown(t *testing.T) {
	for _, down := range []bool{false, true} {
		f := newFixture(t)
		f.check(f.signIn(false))
		f.server.Behave(chatgpttest.Behaviour{Down: down})
		unrevoked, err := f.SignOut(t.Context())
		f.check(err)
		data, err := os.ReadFile(filepath.Join(f.Dir, "openai.json"))
		f.check(err)
		if (unrevoked != nil) != down || strings.Contains(string(data), "access-") || strings.Contains(string(data), "refresh-") {
			t.Errorf("down is %t: %v, and %s", down, unrevoked, data)
		}
	}
}

func TestADamagedFileIsReplacedByASignIn(t *testing.T) {
	f := newFixture(t)
	f.check(errors.Join(os.Mkdir(f.Dir, 0o700), os.WriteFile(filepath.Join(f.Dir, "openai.json"), []byte(`{"tokens":`), 0o600)))
	if _, err := f.Who(); !errors.Is(err, oauth.ErrDamaged) {
		t.Errorf("got %v", err)
	}
	f.check(f.signIn(false))
}

func TestTokensAreMaskedAsTheyChange(t *testing.T) {
	f := newFixture(t)
	masker := oauth.Masker{Dir: f.Dir}
	masker.Mask("a text from before there is a folder")
	f.check(f.signIn(false))
	seen := ""
	for range 3 {
		seen += f.token()
		data, err := os.ReadFile(filepath.Join(f.Dir, "openai.json"))
		f.check(err)
		if masked := masker.Mask(seen + string(data)); strings.Contains(masked, "access-") || strings.Contains(masked, "refresh-") {
			t.Fatal(masked)
		}
		f.now = f.now.Add(time.Hour)
	}
}
