package bridge_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	protocol "github.com/chela-agent/chela/bridge"
	"github.com/chela-agent/chela/internal/base/blob"
	"github.com/chela-agent/chela/internal/base/timespan"
	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/channel/bridge"
	"github.com/chela-agent/chela/internal/channel/channeltest"
	"github.com/chela-agent/chela/internal/channel/route"
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/testutil/fakebridge"
)

func TestMain(m *testing.M) {
	if slices.Contains(os.Args, "bridge") {
		fakebridge.Main()
	}
	m.Run()
}

const (
	ann  = "@Ann+x:example.org:8448"
	room = "!AbC/d:example.org"
)

var annsChat = channel.Chat{Service: "fake", Account: "default", Kind: channel.Direct, ID: room}

// A rig is a home whose channel "fake" has the fake bridge.
type rig struct {
	*testing.T
	ctx     context.Context
	service fakebridge.Service
	cfg     *config.Config
	logPath string
}

func newRig(t *testing.T, settings fakebridge.Settings, environ ...string) *rig {
	r := &rig{T: t, ctx: channeltest.Context(t), service: fakebridge.Service(t.TempDir()), logPath: filepath.Join(t.TempDir(), "log")}
	settings.Folder = r.service
	encoded, err := json.Marshal(settings)
	r.must(err)
	self, err := os.Executable()
	r.must(err)
	text := fmt.Sprintf(`{channels: {fake: {bridge: {command: %q, args: ["bridge"], settings: %s}}}}`, self, encoded)
	r.cfg = load(t, channel.Catalog{Bridge: bridge.Custom}, text, environ...)
	return r
}

func load(t *testing.T, services channel.Catalog, text string, environ ...string) *config.Config {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "chela.json"), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	cfg, err := config.Load(config.Host{Environ: append(environ, "CHELA_STATE_DIR="+dir), Home: dir, WorkDir: dir, Channels: services})
	if err != nil {
		t.Fatal(err)
	}
	return cfg
}

// open returns the account as one of chela's processes has it.
func (r *rig) open() channel.Channel {
	log, err := os.OpenFile(r.logPath, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	r.must(err)
	accounts := channel.Accounts(r.cfg, slog.New(slog.NewTextHandler(log, nil)))
	c := channeltest.Only(r.T, accounts)
	r.Cleanup(func() {
		accounts[0].Close()
		log.Close()
	})
	return c
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) say(text string) {
	chat := protocol.Chat{Kind: protocol.Direct, ID: room}
	r.must(r.service.Say(protocol.Message{Chat: chat, Sender: protocol.Person{ID: ann}, Text: text}))
}

func (r *rig) count(kind string) int {
	events, err := r.service.Events(kind)
	r.must(err)
	return len(events)
}

func (r *rig) await(what string, holds func() bool) {
	r.Helper()
	for !holds() {
		if !timespan.Wait(r.ctx, 5*time.Millisecond) {
			r.Fatalf("waited in vain for %s; the log has:\n%s", what, r.logged())
		}
	}
}

func (r *rig) wantShown(want ...string) {
	r.Helper()
	shown, err := r.service.Shown()
	r.must(err)
	var texts []string
	for _, m := range shown {
		texts = append(texts, m.Text)
	}
	if !slices.Equal(texts, want) {
		r.Errorf("the chat shows %q, want %q", texts, want)
	}
}

func (r *rig) logged() string {
	text, err := os.ReadFile(r.logPath)
	r.must(err)
	return string(text)
}

func TestAMessageArrivesWhole(t *testing.T) {
	r := newRig(t, fakebridge.Settings{})
	at := time.Date(2027, 1, 11, 7, 0, 0, 0, time.UTC)
	r.must(r.service.Say(protocol.Message{
		Chat: protocol.Chat{Kind: "broadcast", ID: room, Thread: "$Root", Name: "Kitchen"}, ID: "$One", At: at,
		Sender: protocol.Person{ID: ann, Name: "Ann"}, Text: "a\nb", Addressed: true, Forwarded: true, SelfChat: true,
		ReplyTo: "$Zero", Quote: "q", OwnQuote: true, Edited: at.Add(time.Minute),
		Attachments: []protocol.Attachment{{Ref: "r", ID: "i", Kind: protocol.Voice, Name: "n", MediaType: "audio/ogg", Size: 1, Seconds: 2}},
	}))
	want := channel.Inbound{
		// A kind that chela does not know is no direct chat, and so no self-chat.
		Chat: channel.Chat{Service: "fake", Account: "default", Kind: channel.Group, ID: room, Thread: "$Root", Name: "Kitchen"},
		ID:   "$One", At: at, Sender: channel.Person{ID: ann, Name: "Ann"}, Text: "a\nb", Addressed: true, Forwarded: true,
		ReplyTo: "$Zero", Quote: "q", OwnQuote: true, Edited: at.Add(time.Minute), Recipient: fakebridge.Self,
		Attachments: []channel.Attachment{{Ref: "r", ID: "i", Kind: channel.VoiceNote, Name: "n", MediaType: "audio/ogg", Size: 1, Seconds: 2}},
	}
	if got := channeltest.Listen(t, r.open()).Next(); !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestOnlyAStoredMessageIsAcknowledged(t *testing.T) {
	r := newRig(t, fakebridge.Settings{})
	l := channeltest.Listen(t, r.open())
	l.Refuse.Store(3)
	r.say("one")
	r.say("two")
	if first, second := l.Next().Text, l.Next().Text; first != "one" || second != "two" {
		t.Errorf("got %q and %q", first, second)
	}
	r.await("the acknowledgements", func() bool { return len(r.service.Waiting()) == 0 })
}

func TestAMessageThatCanNeverBeTakenHoldsUpNoOther(t *testing.T) {
	r := newRig(t, fakebridge.Settings{})
	long := strings.Repeat("x", 250)
	for _, m := range []protocol.Message{
		{Sender: protocol.Person{ID: "two words"}},
		{Sender: protocol.Person{ID: "\u212Aim"}}, // In any letter case, the Kelvin sign is a K.
		{Sender: protocol.Person{ID: "ann:thread:1"}},
		{Sender: protocol.Person{ID: ann}, ID: "a\x00"},
		{Sender: protocol.Person{ID: long}, Chat: protocol.Chat{Thread: long}},
		{Sender: protocol.Person{ID: ann}, Quote: strings.Repeat("x", protocol.MaxLine)},
	} {
		m.Chat.ID, m.Text = room, "bad"
		r.must(r.service.Say(m))
	}
	r.say("good")
	if got := channeltest.Listen(t, r.open()).Next(); got.Text != "good" {
		t.Errorf("got %+.200v", got)
	}
}

func TestABridgeThatFailsIsRestarted(t *testing.T) {
	bridge.ShortenAnswerWait(t, 2*time.Second)
	for fault, cause := range map[fakebridge.Fault]string{
		fakebridge.Crash:    "the bridge ended (exit status 3): fatal: the token [secret masked] broke",
		fakebridge.Garbage:  `the bridge broke the protocol: a line is neither a request nor an answer: \"Connected!\"`,
		fakebridge.LongLine: "the bridge broke the protocol: a line is longer than 1 MiB",
		fakebridge.Hang:     "it did not answer ping within 2s",
		fakebridge.Mute:     "it did not answer hello within 2s",
	} {
		t.Run(string(fault), func(t *testing.T) {
			t.Parallel()
			r := newRig(t, fakebridge.Settings{Token: "hunter2-hunter2"})
			r.must(r.service.Inject(fault))
			l := channeltest.Listen(t, r.open())
			r.await(cause, func() bool { return strings.Contains(r.logged(), cause) })
			r.say("still there?")
			l.Next()
			if starts, log := r.count("start"), r.logged(); starts < 2 || strings.Contains(log, "hunter2") {
				t.Errorf("%d starts, want a second, and a log without the token:\n%s", starts, log)
			}
		})
	}
}

func TestAChattyBridgeCannotFillTheLog(t *testing.T) {
	r := newRig(t, fakebridge.Settings{})
	r.must(r.service.Inject(fakebridge.Chatter))
	r.say("heard")
	channeltest.Listen(t, r.open()).Next()
	r.await("the warning", func() bool { return strings.Contains(r.logged(), "says too much") })
	if lines := strings.Count(r.logged(), "\n"); lines > 130 {
		t.Errorf("the log has %d lines", lines)
	}
}

func TestTheBridgesStateIsReported(t *testing.T) {
	r := newRig(t, fakebridge.Settings{})
	l := channeltest.Listen(t, r.open()).Ready()
	r.must(r.service.Inject(fakebridge.Offline))
	if problem := l.Problem(); problem.Error() != "the network is down" {
		t.Errorf("the problem is %v", problem)
	}
	r.must(r.service.Inject(fakebridge.Ban))
	channeltest.WantError(t, l.Problem(), channel.Error{Message: "the account is banned", Permanent: true})
	if starts, closes := r.count("start"), r.count("close"); starts != 1 || closes != 1 {
		t.Errorf("%d starts and %d clean ends, want one of each", starts, closes)
	}
	_, err := r.open().(channel.Authenticator).SignIn(r.ctx, nil)
	r.must(err)
	l.Ready()
}

// A user is a [channel.Dialogue] who gives one answer.
type user struct {
	answer string
	err    error
	saw    []string
}

func (u *user) Show(text, qr string) error {
	u.saw = append(u.saw, text, qr)
	return nil
}

func (u *user) Ask(_ context.Context, question string, secret bool) (string, error) {
	u.saw = append(u.saw, fmt.Sprint(question, " ", secret))
	return u.answer, u.err
}

func TestAGatewayWaitsForASignInByAnotherProcess(t *testing.T) {
	bridge.ShortenIdleWait(t)
	r := newRig(t, fakebridge.Settings{Code: "1234", Personal: true})
	l := channeltest.Listen(t, r.open())
	signedOut := channel.Error{Message: "not linked; run `chela channels add fake` to sign in", Permanent: true, Unauthorized: true}
	channeltest.WantError(t, l.Problem(), signedOut)

	other := r.open()
	channeltest.WantError(t, other.Send(r.ctx, channel.Outbound{Chat: annsChat, Text: "early"}), signedOut)
	signIn := other.(channel.Authenticator).SignIn
	_, err := signIn(r.ctx, &user{answer: "0000"})
	channeltest.WantError(t, err, channel.Error{Message: "that is not the code", Permanent: true})
	_, err = signIn(r.ctx, &user{err: errors.New("nobody is at the terminal")})
	channeltest.WantError(t, err, channel.Error{Message: "nobody is at the terminal"})

	u, self := &user{answer: "1234"}, channel.Identity{ID: fakebridge.Self, Name: "Bot", Personal: true}
	if got, err := signIn(r.ctx, u); got != self || !slices.Equal(u.saw, []string{"Scan this.", "link-me", "Code true"}) {
		t.Fatalf("signed in as %+v (%v), having seen %q", got, err, u.saw)
	}
	l.Ready()

	// The gateway now runs the bridge, so the other process goes by its record.
	if got, err := signIn(r.ctx, nil); got != self {
		t.Errorf("signed in again as %+v (%v)", got, err)
	}
	if name, err := other.(channel.Checker).Check(r.ctx); name != fakebridge.Self {
		t.Errorf("checked as %q (%v)", name, err)
	}

	r.must(r.service.Inject(fakebridge.SignOut))
	channeltest.WantError(t, l.Problem(), signedOut)
}

func TestAMissingBridgeIsNamedAndAwaited(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the installed program is a shell script")
	}
	service := fakebridge.Service(t.TempDir())
	settings := func(channel.Settings) (any, error) { return fakebridge.Settings{Folder: service}, nil }
	known := bridge.Service(bridge.Definition{
		Service: channel.Service{Name: "fake"}, Program: "chela-fake", Install: "get it", Settings: settings,
	})
	cfg := load(t, channel.Catalog{Builtin: channel.Services{known}}, `{channels: {fake: {enabled: true}}}`)
	account := channel.Accounts(cfg, slog.New(slog.DiscardHandler))[0]
	defer account.Close()
	const missing = "the bridge chela-fake is not installed; run `get it` in chela's source folder"
	channeltest.WantError(t, account.Problem(), channel.Error{Message: missing, Permanent: true})
	// A message waits for the program.
	channeltest.WantError(t, account.Channel.Send(t.Context(), channel.Outbound{Text: "a"}), channel.Error{Message: missing})
	l := channeltest.Listen(t, account.Channel)
	channeltest.WantError(t, l.Problem(), channel.Error{Message: missing, Permanent: true})

	self, err := os.Executable()
	bin := filepath.Join(cfg.Source.Host.Home, "go", "bin")
	script := fmt.Appendf(nil, "#!/bin/sh\nexec '%s' bridge\n", self)
	if err := errors.Join(err, os.MkdirAll(bin, 0o700), os.WriteFile(filepath.Join(bin, "chela-fake"), script, 0o700)); err != nil {
		t.Fatal(err)
	}
	l.Ready()
}

func TestABridgeGetsNoKeys(t *testing.T) {
	r := newRig(t, fakebridge.Settings{}, "ANTHROPIC_API_KEY=sk-ant-0123456789", "COPY=sk-ant-0123456789",
		"CHELA_DATABASE_URL=postgres://localhost/chela", "CHELA_GATEWAY_TOKEN=0123456789abcdef", "HTTPS_PROXY=http://localhost:1")
	_, err := r.open().(channel.Checker).Check(r.ctx)
	r.must(err)
	starts, err := r.service.Events("start")
	r.must(err)
	env := starts[0].Text
	if strings.Contains(env, "0123456789") || strings.Contains(env, "postgres") || !strings.Contains(env, "HTTPS_PROXY") {
		t.Errorf("its environment is:\n%s", env)
	}
}

func TestARepeatedAttemptShowsOneMessage(t *testing.T) {
	r := newRig(t, fakebridge.Settings{})
	c, out := r.open(), channel.Outbound{Chat: annsChat, Text: "hello", Key: "1"}
	for _, step := range []struct {
		fault fakebridge.Fault
		want  channel.Error
	}{
		{fakebridge.Throttle, channel.Error{Message: "slow down", RetryAfter: 7 * time.Second}},
		{fakebridge.Reject, channel.Error{Message: "refuses that message", Permanent: true}},
		{fakebridge.DieOnSend, channel.Error{Message: "the bridge ended"}},
	} {
		r.must(r.service.Inject(step.fault))
		channeltest.WantError(t, c.Send(r.ctx, out), step.want)
	}
	r.must(c.Send(r.ctx, out))
	r.wantShown("hello")
	out.Key = ""
	r.must(errors.Join(c.Send(r.ctx, out), c.Send(r.ctx, out)))
	r.wantShown("hello", "hello", "hello")
}

func TestTextIsSplitAtTheBridgesLimit(t *testing.T) {
	r := newRig(t, fakebridge.Settings{MaxText: 100})
	text := strings.Repeat("é word ", 40)
	c := r.open()
	err := c.Send(r.ctx, channel.Outbound{Chat: annsChat, Text: c.Split(text)[0]})
	channeltest.WantError(t, err, channel.Error{Message: "must be split again", RetryAfter: time.Second})
	pieces := c.Split(text)
	for _, piece := range pieces {
		r.must(c.Send(r.ctx, channel.Outbound{Chat: annsChat, Text: piece}))
	}
	// The outbox counts the parts that it has sent, so the next process must split alike before its bridge has started.
	if again := r.open().Split(text); len(pieces) != 4 || !slices.Equal(again, pieces) {
		t.Errorf("split into %q, and then into %q", pieces, again)
	}
}

type fullDisk struct{ writes int }

func (d *fullDisk) Write([]byte) (int, error) {
	d.writes++
	return 0, errors.New("too large")
}

// onEachProcess runs a test in the process that runs the bridge, and in another, which must relay its requests.
func onEachProcess(t *testing.T, settings fakebridge.Settings, test func(*rig, channel.Channel)) {
	for _, name := range []string{"listener", "other"} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, settings)
			c := r.open()
			channeltest.Listen(t, c).Ready()
			if name == "other" {
				c = r.open()
			}
			test(r, c)
		})
	}
}

func TestFilesGoBothWays(t *testing.T) { onEachProcess(t, fakebridge.Settings{}, testFiles) }

func testFiles(r *rig, c channel.Channel) {
	t := r.T
	file := &blob.File{Name: "../note.OGG", Open: func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader("sound")), nil }}
	r.must(c.Send(r.ctx, channel.Outbound{Chat: annsChat, File: file}))
	r.wantShown("../note.OGG audio/ogg sound")
	left, err := os.ReadDir(filepath.Join(r.cfg.StateDir, config.SignInsDir, "bridges", "fake", "default", "outgoing"))
	if err != nil || len(left) > 0 {
		t.Errorf("the copies left are %v (%v)", left, err)
	}

	content := bytes.Repeat([]byte{0, 1, 2, 255, '\n'}, protocol.MaxLine/2)
	r.must(r.service.Hold("big", content))
	var got bytes.Buffer
	if err := c.Fetch(r.ctx, channel.Attachment{Ref: "big"}, &got); err != nil || !bytes.Equal(got.Bytes(), content) {
		t.Errorf("fetched %d of %d bytes (%v)", got.Len(), len(content), err)
	}
	disk := new(fullDisk)
	channeltest.WantError(t, c.Fetch(r.ctx, channel.Attachment{Ref: "big"}, disk), channel.Error{Message: "too large"})
	if disk.writes != 1 {
		t.Errorf("%d writes, want none after the one that failed", disk.writes)
	}
	channeltest.WantError(t, c.Fetch(r.ctx, channel.Attachment{Ref: "none"}, io.Discard), channel.Error{Message: "is gone", Permanent: true})
}

func TestPreviews(t *testing.T) { onEachProcess(t, fakebridge.Settings{Edits: true}, testPreviews) }

func testPreviews(r *rig, c channel.Channel) {
	t := r.T
	previewer, p := c.(channel.Previewer), channel.Preview{Chat: annsChat}
	var err error
	for _, text := range []string{"On", "One"} {
		p.ID, err = previewer.ShowPreview(r.ctx, p, text)
		r.must(err)
		r.wantShown(text + " ▍")
	}
	r.must(c.(channel.PreviewFinisher).FinishPreview(r.ctx, p, "One."))
	r.wantShown("One.")

	// A preview whose id was lost with chela, or with the bridge, can still be removed by another process. A finished one is not.
	removeLost := func() bool {
		return r.open().(channel.Previewer).RemovePreview(r.ctx, channel.Preview{Chat: annsChat}) == nil
	}
	r.await("the removal", removeLost)
	r.wantShown("One.")
	_, err = previewer.ShowPreview(r.ctx, channel.Preview{Chat: annsChat}, "T")
	r.must(err)
	r.await("the removal", removeLost)
	r.wantShown("One.")
	r.must(r.service.Inject(fakebridge.DieOnSend))
	_, err = previewer.ShowPreview(r.ctx, channel.Preview{Chat: annsChat}, "Tw")
	channeltest.WantError(t, err, channel.Error{Message: "bridge"})
	r.wantShown("One.", "Tw ▍")
	r.await("the removal", removeLost)
	r.wantShown("One.")
}

func TestABridgeEndsWhenNothingUsesIt(t *testing.T) {
	bridge.ShortenIdleWait(t)
	r := newRig(t, fakebridge.Settings{})
	c := r.open()
	r.must(c.React(r.ctx, annsChat, "$One", "👍"))
	r.await("a clean end", func() bool { return r.count("close") == 1 })

	r.must(r.service.Inject(fakebridge.Linger))
	r.must(c.React(r.ctx, annsChat, "$One", "👍"))
	r.must(c.(io.Closer).Close())
	channeltest.WantError(t, c.React(r.ctx, annsChat, "$One", "👍"), channel.Error{Message: "no longer in use"})
	r.must(r.open().React(r.ctx, annsChat, "$One", "👍")) // The one that lingered was killed, and has let go of the account.
}

func TestAConfigNamesItsOwnBridges(t *testing.T) {
	cfg := load(t, channel.Catalog{Bridge: bridge.Custom}, `{channels: {
		sms: {bridge: {command: "a"}}, irc: {accounts: {work: {bridge: {command: "b"}}}}, signal: {account: "1"},
		group: {bridge: {command: "c"}}, explicit: {bridge: {command: "d"}}, "a:b": {bridge: {command: "e"}}}}`)
	services := channel.ServicesOf(cfg)
	if names := services.Names(); !slices.Equal(names, []string{"sms", "irc"}) {
		t.Errorf("the services are %q", names)
	}
	if len(cfg.Source.Warnings) != 3 || !strings.Contains(cfg.Source.Warnings[0], "the bridge of channels.group is not run") {
		t.Errorf("the warnings are %q", cfg.Source.Warnings)
	}
	for target, want := range map[string]string{
		"+15550100":                         "direct +15550100 ",
		"sms:user:" + ann:                   "direct " + ann + " ",
		"group:" + room + ":thread:$Root:a": "group " + room + " $Root:a",
		"channel:1-2@g.us":                  "group 1-2@g.us ",
		"two words":                         "  ",
	} {
		chat, err := services.Target("sms", "default", target)
		if got := fmt.Sprintf("%s %s %s", chat.Kind, chat.ID, chat.Thread); got != want {
			t.Errorf("%q gave %q (%v), want %q", target, got, err, want)
		}
	}
}

func TestAnotherProcessGetsTheBridgesOwnFailures(t *testing.T) {
	r := newRig(t, fakebridge.Settings{})
	channeltest.Listen(t, r.open()).Ready()
	other, out := r.open(), channel.Outbound{Chat: annsChat, Text: "hello"}
	r.must(r.service.Inject(fakebridge.Throttle))
	channeltest.WantError(t, other.Send(r.ctx, out), channel.Error{Message: "slow down", RetryAfter: 7 * time.Second})
	r.must(errors.Join(other.Typing(r.ctx, annsChat), other.Send(r.ctx, out)))
	r.wantShown("hello")
	left, err := os.ReadDir(filepath.Join(r.cfg.StateDir, config.SignInsDir, "bridges", "fake", "default", "relay"))
	if starts, typings := r.count("start"), r.count("typing"); starts != 1 || typings != 1 || len(left) > 0 || err != nil {
		t.Errorf("%d starts, %d typings, and the files %v (%v)", starts, typings, left, err)
	}
}

func TestIDsWithColonsWorkInListsAndBindings(t *testing.T) {
	router := route.New(load(t, channel.Catalog{Bridge: bridge.Custom}, `{
		agents: {list: [{id: "main"}, {id: "desk"}]},
		bindings: [{agentId: "desk", match: {channel: "sip", peer: {kind: "direct", id: "tel:+1:thread:$T"}}}],
		commands: {ownerAllowFrom: ["sip:tel:+2"]},
		channels: {irc: {bridge: {command: "a"}}, sip: {bridge: {command: "b"}, allowFrom: ["tel:+1", "sip:Ann:5060", "irc:bob"]}}}`))
	for _, c := range []struct{ sender, thread, key string }{
		{"tel:+1", "", "agent:main:sip:direct:tel:+1"},
		{"tel:+1", "$T", "agent:desk:sip:direct:tel:+1:thread:$t"},
		{"tel:+2", "", "agent:main:main"},
		{"Ann:5060", "", "agent:main:sip:direct:ann:5060"},
		{"+1", "", ""}, {"bob", "", ""}, {"irc:bob", "", ""},
	} {
		chat := channel.Chat{Service: "sip", Account: "default", Kind: channel.Direct, ID: c.sender, Thread: c.thread}
		if d := router.Decide(channel.Inbound{Chat: chat, Sender: channel.Person{ID: c.sender}}, false); d.Key != c.key {
			t.Errorf("%s in %q got %+v, want the key %q", c.sender, c.thread, d, c.key)
		}
	}
}

func TestAFetchThatStallsIsGivenUpForAnotherTry(t *testing.T) {
	bridge.ShortenChunkWait(t, 10*time.Millisecond)
	r := newRig(t, fakebridge.Settings{})
	r.must(r.service.Inject(fakebridge.StallFetch))
	r.must(r.service.Hold("note", []byte("Hello.")))
	err := r.open().Fetch(r.ctx, channel.Attachment{Ref: "note", Size: 6}, io.Discard)
	if failure, ok := errors.AsType[*channel.Error](err); !ok || failure.Permanent || !strings.Contains(failure.Message, "stalled") {
		t.Errorf("got %#v, want a stall that may pass", err)
	}
}
