package telegram_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/channel/telegram"
	fake "github.com/chela-agent/chela/internal/channel/telegram/telegramtest"
	"github.com/chela-agent/chela/internal/config"
)

// A rig is an account and the fake that it talks to.
type rig struct {
	*fake.Server
	channel.Channel
	t        *testing.T
	ctx      context.Context // ends a test that would hang
	warnings lines
}

// lines receives a log, a record at a time.
type lines chan string

func (l lines) Write(p []byte) (int, error) {
	l <- string(p)
	return len(p), nil
}

func accounts(t *testing.T, section string, log *slog.Logger, files map[string]string, environ ...string) []channel.Account {
	t.Helper()
	dir := t.TempDir()
	write := func(name, content string) {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	write("chela.json", "{channels: {"+section+"}}")
	for name, content := range files {
		write(name, content)
	}
	cfg, err := config.Load(config.Host{Home: dir, WorkDir: dir, Environ: append(environ, "CHELA_STATE_DIR="+dir),
		Channels: channel.Services{telegram.Service()}})
	if err != nil {
		t.Fatal(err)
	}
	return channel.Accounts(cfg, log)
}

func newRig(t *testing.T, keys string) *rig {
	t.Helper()
	server := fake.New()
	t.Cleanup(server.Close)
	return connect(t, server, server.APIRoot, keys)
}

func connect(t *testing.T, server *fake.Server, root, keys string) *rig {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	r := &rig{Server: server, t: t, ctx: ctx, warnings: make(lines, 100)}
	section := fmt.Sprintf("telegram: {botToken: %q, apiRoot: %q, %s}", fake.Token, root, keys)
	account := accounts(t, section, slog.New(slog.NewTextHandler(r.warnings, nil)), nil)[0]
	if account.Err != nil {
		t.Fatal(account.Err)
	}
	r.Channel = account.Channel
	return r
}

func take[T any](r *rig, from <-chan T) (value T) {
	r.t.Helper()
	select {
	case value = <-from:
	case <-r.ctx.Done():
		r.t.Fatalf("no %T came", value)
	}
	return value
}

func (r *rig) await(done func(fake.Log) bool) {
	r.t.Helper()
	if log := r.Wait(r.ctx, done); !done(log) {
		r.t.Fatalf("still waiting, with %+v", log)
	}
}

func (r *rig) awaitWarning(part string) {
	r.t.Helper()
	if line := take(r, r.warnings); !strings.Contains(line, part) || strings.Contains(line, "token-for-tests") {
		r.t.Errorf("logged %q, want %q and no token", line, part)
	}
}

func checkFailure(t *testing.T, err error, permanent bool, part string) (retryAfter time.Duration) {
	t.Helper()
	failure, ok := errors.AsType[*channel.Error](err)
	if !ok || failure.Permanent != permanent || !strings.Contains(failure.Message, part) || strings.Contains(failure.Message, "token-for-tests") {
		t.Fatalf("got %#v, want permanent=%v with %q and no token", err, permanent, part)
	}
	return failure.RetryAfter
}

func TestAccounts(t *testing.T) {
	for section, want := range map[string]string{
		``: "",
		`telegram: {enabled: false, botToken: "1:a"}`:                           "",
		`telegram: {enabled: true}`:                                             "default;",
		`telegram: {botToken: "1:a", accounts: {work: {botToken: "2:b"}}}`:      "default;work;",
		`telegram: {accounts: {work: {}}}`:                                      "work: no token in channels.telegram.accounts.work.botToken;",
		`telegram: {botToken: "bot1:a/../x"}`:                                   "default: channels.telegram.botToken: a token is digits, a colon and letters; copy all of it from @BotFather;",
		`telegram: {proxy: "localhost"}`:                                        "default: channels.telegram.proxy: want an address such as socks5://localhost:1080;",
		`telegram: {accounts: {a: {botToken: "1:a", webhookUrl: "https://x"}}}`: "a: channels.telegram.accounts.a.webhookUrl: webhooks are not supported; remove the key, and chela polls for messages;",
	} {
		var got strings.Builder
		for _, a := range accounts(t, section, slog.New(slog.DiscardHandler), nil, "TELEGRAM_BOT_TOKEN=9:env") {
			got.WriteString(a.ID)
			if a.Channel == nil {
				got.WriteString(": " + a.Err.Error())
			}
			got.WriteString(";")
		}
		if got.String() != want {
			t.Errorf("%s:\ngot  %s\nwant %s", section, &got, want)
		}
	}
}

func TestTokenFileAsSaved(t *testing.T) {
	r := newRig(t, "")
	utf16 := "\xff\xfe" + strings.Join(strings.Split(fake.Token+"\r\n", ""), "\x00") + "\x00"
	for _, saved := range []string{fake.Token, "\ufeff" + fake.Token + " \r\n\r\n", utf16} {
		section := fmt.Sprintf("telegram: {tokenFile: 'token.txt', apiRoot: '%s/'}", r.APIRoot)
		account := accounts(t, section, slog.New(slog.DiscardHandler), map[string]string{"token.txt": saved})[0]
		if account.Err != nil {
			t.Fatalf("%q: %v", saved, account.Err)
		}
		if err := account.Channel.Typing(r.ctx, annsChat); err != nil {
			t.Errorf("%q: %v", saved, err)
		}
	}
}

func TestProxyIsUsedAndItsPagesLeakNoToken(t *testing.T) {
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, "<h1>Blocked</h1>", r.URL.Path)
	}))
	defer proxy.Close()
	r := newRig(t, fmt.Sprintf("proxy: %q", proxy.URL))
	checkFailure(t, r.Typing(r.ctx, annsChat), false, "Blocked")
}

func TestRedirectIsNotFollowed(t *testing.T) {
	server := fake.New()
	defer server.Close()
	moved := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, server.APIRoot+r.URL.Path, http.StatusTemporaryRedirect)
	}))
	defer moved.Close()
	r := connect(t, server, moved.URL, "")
	checkFailure(t, r.Typing(r.ctx, annsChat), false, "307: Temporary Redirect (check apiRoot")
}

func TestUnreachableServer(t *testing.T) {
	r := newRig(t, "")
	r.Close()
	checkFailure(t, r.Typing(r.ctx, annsChat), false, "dial")
}
