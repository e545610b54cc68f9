//go:build unix

// Package faults_test does to real gateway processes what machines do to them.
// It is short by default; docs/scaling.md has the long run and its figures.
package faults_test

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/chela-agent/chela/bench/internal/fleet"
	"github.com/chela-agent/chela/internal/channel/telegram/telegramtest"
	"github.com/chela-agent/chela/internal/store/pgserver"
	"github.com/chela-agent/chela/internal/testutil/fakemodel"
	"github.com/chela-agent/chela/internal/testutil/testenv"
)

var (
	seed  = flag.Uint64("seed", 1, "picks the faults and their moments")
	kills = flag.Int("kills", 6, "how many times a gateway is killed, on each database")
	turns = flag.Int("turns", 1500, "how many turns memory is watched over")

	chela string
)

// timeout bounds the wait for what a passing test does in seconds.
const timeout = 3 * time.Minute

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "faults")
	if err == nil {
		defer os.RemoveAll(dir)
		chela = filepath.Join(dir, "chela")
		err = fleet.Build(context.Background(), chela)
	}
	if err != nil {
		panic(err)
	}
	m.Run()
}

// A rig is a home with a database. Its model and its Telegram outlive any gateway.
type rig struct {
	*testing.T
	site     fleet.Site
	postgres *pgserver.Server // nil on SQLite
	model    *fakemodel.Server
	telegram *telegramtest.Server
	askFirst bool                // Every command needs approval.
	sent     map[string][]string // by chat: the word in each message
}

var chats = []string{telegramtest.Ann, telegramtest.Bob, telegramtest.Group}

func onBothDatabases(t *testing.T, test func(*rig)) {
	t.Run("sqlite", func(t *testing.T) { test(newRig(t, false)) })
	t.Run("postgres", func(t *testing.T) { test(newRig(t, true)) })
}

func newRig(t *testing.T, postgres bool) *rig {
	r := &rig{T: t, site: fleet.Site{Chela: chela, Home: t.TempDir()}, sent: map[string][]string{}}
	if postgres {
		testenv.Need(t, "pg_ctl")
		server, err := pgserver.Start()
		r.must(err)
		t.Cleanup(func() { r.must(server.Close()) })
		r.postgres, r.site.Env = server, []string{"CHELA_DATABASE_URL=" + server.URL, "CHELA_LEASE_SECONDS=2"}
	}
	r.model, r.telegram = fakemodel.Start(), telegramtest.New()
	t.Cleanup(func() {
		r.telegram.Close()
		r.model.Close()
		r.must(r.model.Err()) // every history was one that a provider accepts
	})
	r.telegram.Set(func(rules *telegramtest.Rules) { rules.Burst = 1 << 20 })
	r.model.Improvise(obliging())
	r.configure(r.model.URL, "anthropic-messages")
	return r
}

func (r *rig) configure(modelURL, api string) {
	ask := "off"
	if r.askFirst {
		ask = "always"
	}
	r.must(os.MkdirAll(filepath.Join(r.site.Home, ".chela", "workspace"), 0o700))
	r.must(os.WriteFile(filepath.Join(r.site.Home, ".chela", "chela.json"), fmt.Appendf(nil, `{%s
		agents: {defaults: {model: "fake/model"}},
		models: {providers: {fake: {baseUrl: %q, api: %q, apiKey: %q, models: [{id: "model", contextWindow: 1000000}]}}},
		tools: {exec: {security: "full", ask: %[9]q}},
		session: {dmScope: "per-channel-peer"},
		commands: {ownerAllowFrom: ["telegram:%[6]s", "telegram:%[5]s"]},
		channels: {telegram: {
			botToken: %[7]q, apiRoot: %[8]q, allowFrom: [%[5]s, %[6]s], groupPolicy: "open", groups: {"*": {requireMention: false}},
		}},
	}`, fleet.APIConfig, modelURL, api, fakemodel.Key, telegramtest.Ann, telegramtest.Bob, telegramtest.Token, r.telegram.APIRoot, ask), 0o600))
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) start() *fleet.Node {
	r.Helper()
	n, err := r.site.Start(context.WithoutCancel(r.Context()))
	r.must(err)
	r.Cleanup(func() {
		if n.End(syscall.SIGKILL); r.Failed() {
			r.Logf("gateway %d:\n%s", n.Pid, n.Log())
		}
	})
	return n
}

var word = regexp.MustCompile(`word\d+`)

// obliging runs a command that leaves a mark of its own, and then repeats the words that it was sent since it last
// spoke. Those may be in several messages, as one that comes in mid-turn is added to that turn.
func obliging() func(fakemodel.Request) fakemodel.Move {
	calls := 0
	return func(request fakemodel.Request) fakemodel.Move {
		items := request.Items
		if items[len(items)-1].Kind == fakemodel.User {
			calls++
			arguments := fmt.Sprintf(`{"command":"echo %d >> marks; sleep 0.02"}`, calls)
			return fakemodel.Move{Calls: []fakemodel.Call{{Name: "exec", Arguments: arguments}}}
		}
		var words []string
		for _, item := range items {
			if item.Kind == fakemodel.Assistant {
				words = nil
			}
			if item.Kind == fakemodel.User {
				words = append(words, word.FindAllString(item.Text, -1)...)
			}
		}
		return fakemodel.Move{Text: []string{strings.Join(words, " ")}}
	}
}

func (r *rig) say(chat string) {
	text := fmt.Sprint("word", len(r.sent[chat]))
	r.sent[chat] = append(r.sent[chat], text)
	message := telegramtest.Message{From: chat, Text: text}
	if chat == telegramtest.Group {
		message = telegramtest.Message{Chat: chat, Text: text}
	}
	r.telegram.Say(message)
}

// replies returns a chat's, without those that came twice in a row.
func replies(log telegramtest.Log, chat string) (texts []string, repeats int) {
	for _, post := range log.Posts {
		if post.Chat == chat {
			texts = append(texts, post.Text)
		}
	}
	all := len(texts)
	texts = slices.Compact(texts)
	return texts, all - len(texts)
}

// settle waits until every message has its answer, once and in order.
func (r *rig) settle() {
	r.Helper()
	ctx, cancel := context.WithTimeout(r.Context(), timeout)
	defer cancel()
	for chat, sent := range r.sent {
		var answered []string
		r.telegram.Wait(ctx, func(log telegramtest.Log) bool {
			texts, _ := replies(log, chat)
			answered = strings.Fields(strings.Join(texts, " "))
			return len(answered) >= len(sent)
		})
		if !slices.Equal(answered, sent) {
			r.Fatalf("chat %s sent %v\nand got %v", chat, sent, answered)
		}
	}
}

// marks returns those of the commands that ran.
func (r *rig) marks() []string {
	text, err := os.ReadFile(filepath.Join(r.site.Home, ".chela", "workspace", "marks"))
	r.must(err)
	return strings.Fields(string(text))
}
