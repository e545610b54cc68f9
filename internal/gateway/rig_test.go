package gateway_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chela-agent/chela/internal/app"
	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/channel/builtin"
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/gateway"
	"github.com/chela-agent/chela/internal/provider"
	"github.com/chela-agent/chela/internal/store/storetest"
	"github.com/chela-agent/chela/llm"
)

// A household is a gateway whose chat service and model the test plays by hand.
// Person 1 is the owner, 2 is allowed too, and -5 is their group.
type household struct {
	*testing.T
	home     string
	database storetest.Database
	chat     *chatService
	requests chan question
	base     app.Base
	gateway  *gateway.Gateway
	stop     func()
	elapsed  *atomic.Int64 // since Monday at 07:00, on a clock that stands still
	serial   int
	// broken gives the next gateway an account beside the working one, whose token is refused.
	broken bool

	log       *logBuffer
	afterLoad chan func() // each is called when the config has next been read
}

// A question is a request that the model has not answered yet.
type question struct {
	llm.Request
	answer chan<- move
}

type move struct {
	llm.Message
	stop   llm.Stop
	usage  llm.Usage
	err    error
	panics bool
}

func newHousehold(t *testing.T, extra string) *household {
	h := &household{T: t, home: t.TempDir(), database: storetest.New(t), requests: make(chan question), stop: func() {}, elapsed: new(atomic.Int64)}
	h.chat = &chatService{sent: make(chan channel.Outbound, 1000), listeners: make(chan receiver, 1)}
	h.afterLoad, h.log = make(chan func(), 3), new(logBuffer)
	h.configure(extra)
	h.write("workspace/AGENTS.md", "Be brief.")
	h.write("workspace/USER.md", "Secret name.")
	t.Cleanup(func() { h.stop() })
	h.start()
	return h
}

// configure writes the config. A member in extra takes the place of the usual one with its key.
func (h *household) configure(extra string) {
	members := slices.DeleteFunc([]string{
		`agents: {defaults: {userTimezone: "UTC", model: "test/main", heartbeat: {every: "0m"}}}`,
		`models: {providers: {test: {baseUrl: "http://127.0.0.1:1", apiKey: "sk-0123456789abcdef", api: "anthropic-messages",
			models: [{id: "main", input: ["text", "image"]}]}}}`,
		`commands: {ownerAllowFrom: ["telegram:1"]}`,
		`channels: {telegram: {dmPolicy: "allowlist", allowFrom: [1, 2], groupPolicy: "open", groups: {"-5": {}}}}`,
	}, func(member string) bool { return strings.HasPrefix(extra, strings.Fields(member)[0]) })
	h.write("chela.json", "{"+strings.Join(append(members, extra), ",\n")+"}")
}

func (h *household) path(name string) string { return filepath.Join(h.home, ".chela", name) }

func (h *household) write(name, content string) {
	h.must(errors.Join(os.MkdirAll(filepath.Dir(h.path(name)), 0o700), os.WriteFile(h.path(name), []byte(content), 0o600)))
}

func (h *household) must(err error) {
	h.Helper()
	if err != nil {
		h.Fatal(err)
	}
}

// start runs a gateway, as a new process would. Its stop suspends turns at once.
func (h *household) start() {
	db := h.database.Open(h, h.path(""))
	load := func() (*config.Config, error) {
		cfg, err := config.Load(config.Host{Home: h.home, Environ: []string{"PATH=" + os.Getenv("PATH")}, Channels: builtin.Services()})
		if err != nil {
			return nil, err
		}
		select {
		case then := <-h.afterLoad:
			then()
		default:
		}
		return cfg, nil
	}
	h.base = app.Base{
		Store: db,
		Now: func() time.Time {
			return time.Date(2027, time.January, 11, 7, 0, 0, 0, time.UTC).Add(time.Duration(h.elapsed.Load()))
		},
		OpenModel: func(llm.Model, provider.Endpoint) (provider.Client, error) { return handModel(h.requests), nil },
	}
	cfg, err := load()
	h.must(err)
	h.gateway, err = gateway.New(gateway.Options{
		Commands: app.ChatCommands{},
		First:    cfg, Reload: load, NewRuntime: h.base.LinkedRuntime,
		Grace: time.Nanosecond, ModelRetry: time.Millisecond, Log: slog.New(slog.NewTextHandler(io.MultiWriter(h.Output(), h.log), nil)),
		Accounts: func(*config.Config, *slog.Logger) []channel.Account {
			accounts := []channel.Account{{Service: "telegram", ID: channel.DefaultAccount, Channel: h.chat}}
			if h.broken {
				accounts = slices.Insert(accounts, 0, channel.Account{Service: "discord", ID: channel.DefaultAccount, Channel: brokenService{}})
			}
			return accounts
		},
	})
	h.must(err)

	ctx, cancel := context.WithCancel(context.WithoutCancel(h.Context()))
	ended := make(chan error, 1)
	go func() { ended <- h.gateway.Run(ctx, func() {}) }()
	h.stop = sync.OnceFunc(func() {
		cancel()
		h.must(errors.Join(<-ended, db.Close()))
	})
	h.chat.receive = await(h, h.chat.listeners)
}

func await[T any](h *household, from <-chan T) T {
	h.Helper()
	select {
	case value := <-from:
		return value
	case <-time.After(time.Minute):
		h.Fatalf("no %T came", *new(T))
		panic("unreachable")
	}
}

// message makes one from a person, in their direct chat or, for a negative id, a group.
func (h *household) message(chat, from int, text string) channel.Inbound {
	h.serial++
	in := channel.Inbound{
		Chat: channel.Chat{Service: "telegram", Account: channel.DefaultAccount, Kind: channel.Direct, ID: strconv.Itoa(chat)},
		ID:   strconv.Itoa(h.serial), Sender: channel.Person{ID: strconv.Itoa(from), Name: fmt.Sprint("Person ", from)},
	}
	if in.Text, in.Addressed = strings.CutPrefix(text, "@bot "); chat < 0 {
		in.Chat.Kind = channel.Group
	}
	return in
}

func (h *household) send(chat, from int, text string) {
	h.Helper()
	h.must(h.chat.receive(h.Context(), h.message(chat, from, text)))
}

// asked waits for the model's next request, whose last message must hold want.
func (h *household) asked(want string) question {
	h.Helper()
	q := await(h, h.requests)
	if !strings.Contains(q.last(), want) {
		h.Fatalf("the model was asked %q, want %q in it", q.last(), want)
	}
	return q
}

// gets waits for the next message to a chat, which must go to that chat and hold want.
func (h *household) gets(chat int, want string) channel.Outbound {
	h.Helper()
	out := await(h, h.chat.sent)
	if out.Chat.ID != strconv.Itoa(chat) || !strings.Contains(out.Text, want) {
		h.Fatalf("chat %s got %q, want %q in chat %d", out.Chat.ID, out.Text, want, chat)
	}
	return out
}

// getsAll waits for one message to each chat, in any order, and returns their texts.
func (h *household) getsAll(want map[int]string) map[int]string {
	h.Helper()
	got := map[int]string{}
	for range want {
		out := await(h, h.chat.sent)
		chat, _ := strconv.Atoi(out.Chat.ID)
		if part, wanted := want[chat]; !wanted || got[chat] != "" || !strings.Contains(out.Text, part) {
			h.Fatalf("chat %d got %q, want %v", chat, out.Text, want)
		}
		got[chat] = out.Text
	}
	return got
}

// exchange shows, by a whole round, that nothing else was owed to the owner first.
func (h *household) exchange() {
	h.Helper()
	h.send(1, 1, "Ping.")
	h.asked("Ping.").say("Pong.")
	h.gets(1, "Pong.")
}

func (q question) last() string { return q.Messages[len(q.Messages)-1].Text }

func (q question) say(text string) { q.answer <- move{Message: llm.Message{Text: text}} }

func (q question) call(tool, arguments string) {
	q.answer <- move{Message: llm.Message{Calls: []llm.ToolCall{{ID: fmt.Sprint("call", len(q.Messages)), Name: tool, Arguments: arguments}}}}
}

type handModel chan question

func (m handModel) Stream(ctx context.Context, request llm.Request, emit func(provider.Delta)) (llm.Response, error) {
	answer := make(chan move, 1)
	select {
	case m <- question{request, answer}:
	case <-ctx.Done():
	}
	select {
	case next := <-answer:
		if next.panics {
			panic("out of range")
		}
		emit(provider.Delta{Text: next.Text})
		return llm.Response{Message: next.Message, Stop: next.stop, Usage: next.usage}, next.err
	case <-ctx.Done():
		return llm.Response{Message: llm.Message{Text: "Half a rep"}}, ctx.Err()
	}
}

type receiver = func(context.Context, channel.Inbound) error

// refuse has the service turn down, for good, all that is sent to a chat.
func (c *chatService) refuse(chat string) {
	c.before.Store(new(func(_ context.Context, out channel.Outbound) error {
		if out.Chat.ID == chat {
			return &channel.Error{Message: "chat not found", Permanent: true}
		}
		return nil
	}))
}

// A chatService splits replies at "|", and fails each send of a text in failures once.
type chatService struct {
	listeners chan receiver
	receive   receiver
	sent      chan channel.Outbound
	failures  sync.Map
	down      atomic.Bool
	// before, if set, can hold up or fail each send.
	before atomic.Pointer[func(context.Context, channel.Outbound) error]
}

func (c *chatService) Listen(ctx context.Context, report func(error), receive receiver) error {
	report(nil)
	c.listeners <- receive
	<-ctx.Done()
	return nil
}

func (c *chatService) Fetch(_ context.Context, a channel.Attachment, w io.Writer) error {
	content, err := url.QueryUnescape(a.Ref)
	if err == nil {
		_, err = io.WriteString(w, content)
	}
	return err
}

func (c *chatService) Split(markdown string) []string { return strings.Split(markdown, "|") }

func (c *chatService) Send(ctx context.Context, out channel.Outbound) error {
	if before := c.before.Load(); before != nil {
		if err := (*before)(ctx, out); err != nil {
			return err
		}
	}
	if out.File != nil {
		content, err := out.File.Open()
		if err != nil {
			return err
		}
		defer content.Close()
		data, err := io.ReadAll(content)
		if err != nil {
			return err
		}
		out.Text = cmp.Or(out.Text, "file "+out.File.Name+": "+string(data))
	}
	if failure, fails := c.failures.LoadAndDelete(out.Text); fails {
		return failure.(error)
	}
	if c.down.Load() {
		c.sent <- channel.Outbound{Chat: out.Chat, Text: "(down)"}
		return &channel.Error{Message: "down", RetryAfter: time.Hour}
	}
	c.sent <- out
	return nil
}

func (c *chatService) Typing(context.Context, channel.Chat) error { return nil }

func (c *chatService) React(_ context.Context, chat channel.Chat, id, emoji string) error {
	if emoji == "🦀" {
		return &channel.Error{Message: "no such reaction", Permanent: true}
	}
	c.sent <- channel.Outbound{Chat: chat, Text: emoji + " on " + id}
	return nil
}

// brokenService must never disturb the account beside it.
type brokenService struct{ channel.Channel }

func (brokenService) Listen(context.Context, func(error), receiver) error {
	return &channel.Error{Message: "the token is refused", Permanent: true}
}

// A logBuffer keeps what a gateway logs. It is safe for concurrent use.
type logBuffer struct {
	mu   sync.Mutex
	text strings.Builder
}

func (b *logBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *logBuffer) count(part string) int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return strings.Count(b.text.String(), part)
}
