package slack_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/channel/channeltest"
	"github.com/chela-agent/chela/internal/channel/slack"
	fake "github.com/chela-agent/chela/internal/channel/slack/slacktest"
	"github.com/chela-agent/chela/internal/testutil/golden"
)

// start returns a fake Slack and a bot on it.
func start(t *testing.T) (*fake.Server, channel.Channel) {
	t.Parallel()
	s := fake.New()
	t.Cleanup(s.Close)
	accounts := channeltest.Accounts(t, slack.Service(), fmt.Sprintf(`{channels: {slack: {botToken: %q, apiRoot: %q}}}`, fake.BotToken, s.APIRoot), "SLACK_APP_TOKEN="+fake.AppToken)
	return s, channeltest.Only(t, accounts)
}

func wantTexts(t *testing.T, l *channeltest.Listener, texts ...string) {
	t.Helper()
	for _, want := range texts {
		if got := l.Next().Text; got != want {
			t.Fatalf("message = %q, want %q", got, want)
		}
	}
}

func wantAllAcknowledged(t *testing.T, s *fake.Server) {
	t.Helper()
	if n := s.Wait(channeltest.Context(t), func(l fake.Log) bool { return l.Unacknowledged == 0 }).Unacknowledged; n != 0 {
		t.Errorf("%d events are not acknowledged", n)
	}
}

func TestUnusableAccountsSayWhy(t *testing.T) {
	for keys, want := range map[string]string{
		`botToken: "xoxb-1"`:                     "no token in channels.slack.appToken or SLACK_APP_TOKEN",
		`botToken: "xapp-1", appToken: "xoxb-1"`: "channels.slack.botToken: want the token that starts with xoxb-",
		`botToken: "xoxb-1", mode: "http"`:       "channels.slack.mode: only Socket Mode is supported",
	} {
		accounts := channeltest.Accounts(t, slack.Service(), "{channels: {slack: {"+keys+"}}}")
		if len(accounts) != 1 || !strings.Contains(fmt.Sprint(accounts[0].Err), want) {
			t.Errorf("with %s, accounts = %+v, want the error %q", keys, accounts, want)
		}
	}
}

func TestMessagesAreTranslated(t *testing.T) {
	s, bot := start(t)
	l := channeltest.Listen(t, bot).Ready()
	written := time.Unix(1800000000, 0)
	own := s.Say(fake.Message{At: written, From: fake.Bot, Channel: fake.General, Text: "Tea?"})
	bobs := s.Say(fake.Message{At: written, From: fake.Bob, Channel: fake.General, Text: "Who has the key?"})
	s.Say(fake.Message{At: written, From: fake.Bot, Channel: fake.General, Thread: bobs, Text: "<@U201> has."})
	l.Next()
	var got strings.Builder
	record := func() string {
		line, _ := json.Marshal(l.Next())
		return string(line) + "\n"
	}
	for _, m := range []fake.Message{
		{Text: "a DM with *marks* &amp; &lt;tags&gt;"},
		{Text: " /status"},
		{Text: "`/approve abc allow-once`"},
		{Channel: fake.General, Text: "<@U100>, ask <@U202> and <@U999>"},
		{Channel: fake.General, Text: "what does <@U100> think?"},
		{Channel: fake.General, Text: "<@U100>"},
		{Channel: fake.General, Text: "<!channel> hello"},
		{Channel: fake.General, Thread: own, Text: "yes please"},
		{Channel: fake.General, Thread: bobs, Text: "follows the bot"},
		{Channel: fake.General, Thread: bobs, Text: "follows a person"},
		{Channel: fake.Trio, Text: "<@U100> in a group DM"},
		{Text: "see", Files: []fake.File{{Name: "a.png", Type: "image/png"}, {Name: "b.svg", Type: "image/svg+xml"}}},
	} {
		m.At = written
		s.Say(m)
		line := record()
		got.WriteString(line)
		if strings.Contains(m.Text, "<@U100>") && record() != line {
			t.Errorf("as app_mention, %q differs from %s", m.Text, line)
		}
	}
	s.SayJSON(`{"type":"message","channel":"D201","channel_type":"im","user":"U201","ts":"1.1","attachments":[{"is_share":true,"text":"shared"}],
		"files":[{"name":"x.png","mimetype":"image/png","is_external":true,"url_private":"https://example.com/x.png"}]}`)
	got.WriteString(record())
	golden.Check(t, "inbound.jsonl", strings.ReplaceAll(got.String(), strings.TrimSuffix(s.APIRoot, "/api"), "FILES"))
}

func TestOnlyNewMessagesFromPeopleArePassedOn(t *testing.T) {
	s, bot := start(t)
	l := channeltest.Listen(t, bot).Ready()
	for _, fields := range []string{
		`"type":"message","subtype":"message_changed","message":{"user":"U201","text":"edited"}`,
		`"type":"app_mention","user":"U201","edited":{"ts":"2.0"}`,
		`"type":"message","subtype":"channel_join","user":"U202"`,
		`"type":"message","user":"U300","bot_id":"B300"`,
		`"type":"message","user":"USLACKBOT"`,
		`"type":"user_change","user":{"id":"U201"}`,
	} {
		s.SayJSON(`{"channel":"C401","ts":"1.0","text":"unwanted",` + fields + `}`)
	}
	s.Slash("/openclaw")
	s.Say(fake.Message{Channel: fake.General})
	s.Say(fake.Message{Text: "last"})
	wantTexts(t, l, "last")
	wantAllAcknowledged(t, s)
	if hints := s.Log().Hints; len(hints) != 1 || !strings.Contains(hints[0], "before the slash") {
		t.Errorf("the slash command got %q", hints)
	}
}

func TestWhatCannotBeStoredOrPlacedComesAgain(t *testing.T) {
	s, bot := start(t)
	s.Set(func(r *fake.Rules) { r.Retry = 200 * time.Millisecond })
	l := channeltest.Listen(t, bot).Ready()
	l.Refuse.Store(1)
	s.Fail(http.StatusServiceUnavailable)
	s.Say(fake.Message{Channel: fake.General, Text: "keep me"})
	if in := l.Next(); in.Text != "keep me" || in.Chat.Name != "general" {
		t.Errorf("message = %+v", in)
	}
	wantAllAcknowledged(t, s)
}

func TestNamesAreDoneWithout(t *testing.T) {
	for scope, want := range map[string]string{"users:read": "U201  general", "channels:read": "U201 Annie "} {
		t.Run(scope, func(t *testing.T) {
			s, bot := start(t)
			s.Set(func(r *fake.Rules) { r.MissingScope = scope })
			s.Say(fake.Message{Channel: fake.General, Text: "hi"})
			in := channeltest.Listen(t, bot).Next()
			if got := in.Sender.ID + " " + in.Sender.Name + " " + in.Chat.Name; got != want {
				t.Errorf("id and names = %q, want %q", got, want)
			}
		})
	}
}

func TestItReconnects(t *testing.T) {
	for name, interrupt := range map[string]func(*fake.Server){
		"drop":    (*fake.Server).Drop,
		"silence": (*fake.Server).FallSilent,
		"refresh": func(s *fake.Server) { s.Disconnect("refresh_requested") },
		"outage":  func(s *fake.Server) { s.Fail(http.StatusBadGateway); s.RateLimit(time.Second); s.Drop() },
	} {
		t.Run(name, func(t *testing.T) {
			s, bot := start(t)
			if name == "silence" {
				slack.SetMaxSilence(bot, time.Second)
			}
			l := channeltest.Listen(t, bot).Ready()
			interrupt(s)
			s.Say(fake.Message{Text: "meanwhile"})
			wantTexts(t, l.Ready(), "meanwhile")
			if err := l.Stop(); err != nil {
				t.Errorf("Listen returned %v", err)
			}
		})
	}
}

func TestPingsKeepAQuietConnection(t *testing.T) {
	s, bot := start(t)
	s.Set(func(r *fake.Rules) { r.Ping = 50 * time.Millisecond })
	slack.SetMaxSilence(bot, 2*time.Second)
	channeltest.Listen(t, bot)
	if log := s.Wait(channeltest.Context(t), func(l fake.Log) bool { return l.Pongs >= 50 }); log.Pongs < 50 || log.Connections != 1 {
		t.Errorf("%d pongs came, on %d connections", log.Pongs, log.Connections)
	}
}

func TestLastingFaultsEndListening(t *testing.T) {
	for want, change := range map[string]func(*fake.Rules){
		"rejected the bot token": func(r *fake.Rules) { r.BotToken = "xoxb-new" },
		"rejected the app token": func(r *fake.Rules) { r.AppToken = "xapp-new" },
		"connections:write":      func(r *fake.Rules) { r.MissingScope = "connections:write" },
	} {
		t.Run(want, func(t *testing.T) {
			s, bot := start(t)
			s.Set(change)
			channeltest.WantError(t, channeltest.Listen(t, bot).Err(), channel.Error{Message: want, Permanent: true, Unauthorized: true})
		})
	}
	t.Run("link_disabled", func(t *testing.T) {
		s, bot := start(t)
		l := channeltest.Listen(t, bot).Ready()
		s.Disconnect("link_disabled")
		channeltest.WantError(t, l.Err(), channel.Error{Message: "Socket Mode is off", Permanent: true})
	})
}
