package discord_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/channel/channeltest"
	"github.com/chela-agent/chela/internal/channel/discord"
	fake "github.com/chela-agent/chela/internal/channel/discord/discordtest"
	"github.com/chela-agent/chela/internal/testutil/golden"
)

// start returns a fake Discord and a bot on it, whose config has these further keys.
func start(t *testing.T, keys ...string) (*fake.Server, channel.Channel) {
	t.Parallel()
	s := fake.New()
	t.Cleanup(s.Close)
	text := fmt.Sprintf(`{channels: {discord: {token: %q, apiRoot: %q, %s}}}`, fake.Token, s.APIRoot, strings.Join(keys, ","))
	return s, channeltest.Only(t, channeltest.Accounts(t, discord.Service(), text))
}

func TestMessagesAreTranslated(t *testing.T) {
	s, bot := start(t)
	l := channeltest.Listen(t, bot).Ready()
	own := s.Say(fake.Message{From: fake.Bot, Channel: fake.General, Text: "Tea, <@201>?"})
	bobs := s.Say(fake.Message{From: fake.Bob, Channel: fake.General, Text: "no mention"})
	l.Next()
	var got strings.Builder
	for _, m := range []fake.Message{
		{Text: "a DM with **marks** & <tags>"},
		{Channel: fake.General, Text: "<@100>, ask <@!202> and <@&301>"},
		{Channel: fake.General, Text: "<@&101> /status", From: fake.Bob},
		{Channel: fake.General, Text: "what does <@100> think?"},
		{Channel: fake.General, Text: "<@100>"},
		{Channel: fake.General, Text: "@everyone hello"},
		{Channel: fake.General, Text: "yes please", ReplyTo: own},
		{Channel: fake.General, Text: "agreed", ReplyTo: bobs},
		{Channel: fake.Thread, Text: "<@!100> in a thread"},
		{Forward: "a forwarded note"},
		{Sticker: "Wave"},
		{Text: "see", Files: []fake.File{{Name: "a.png", Type: "image/png"}, {Name: "b.svg", Type: "image/svg+xml"}}},
	} {
		m.At = time.Date(2026, 3, 1, 9, 30, 0, 250e6, time.UTC)
		s.Say(m)
		line, _ := json.Marshal(l.Next())
		fmt.Fprintf(&got, "%s\n", line)
	}
	golden.Check(t, "inbound.jsonl", strings.ReplaceAll(got.String(), strings.TrimSuffix(s.APIRoot, "/api"), "CDN"))

	picture := s.Say(fake.Message{From: fake.Bob, Channel: fake.General, Files: []fake.File{{Name: "cat.png", Type: "image/png"}}})
	want := l.Next().Attachments
	want[0].Quoted = true
	s.Say(fake.Message{Channel: fake.General, Text: "<@100> what is this?", ReplyTo: picture})
	if got := l.Next().Attachments; len(got) != 1 || got[0] != want[0] {
		t.Errorf("a reply to a picture has the images %v, want %v", got, want)
	}
}

func TestOnlyNewMessagesFromPeopleArePassedOn(t *testing.T) {
	s, bot := start(t)
	l := channeltest.Listen(t, bot).Ready()
	s.Unfurl(s.Say(fake.Message{Text: "first"}))
	s.Say(fake.Message{From: fake.Bob, Bot: true, Text: "beep"})
	s.Say(fake.Message{Channel: fake.General, Type: 18, Text: "a thread's name"})
	s.Say(fake.Message{Channel: fake.General})
	s.Say(fake.Message{Text: "last"})
	wantTexts(t, l, "first", "last")
}

func wantTexts(t *testing.T, l *channeltest.Listener, texts ...string) {
	t.Helper()
	for _, want := range texts {
		if got := l.Next().Text; got != want {
			t.Fatalf("received %q, want %q", got, want)
		}
	}
}

func TestAnInterruptionLosesAndReordersNothing(t *testing.T) {
	for name, interrupt := range map[string]func(*fake.Server, *channeltest.Listener){
		"drop":            func(s *fake.Server, _ *channeltest.Listener) { s.Drop() },
		"close 4000":      func(s *fake.Server, _ *channeltest.Listener) { s.CloseWith(4000) },
		"reconnect":       func(s *fake.Server, _ *channeltest.Listener) { s.AskToReconnect() },
		"invalid session": func(s *fake.Server, _ *channeltest.Listener) { s.Invalidate(true) },
		"no ACK":          func(s *fake.Server, _ *channeltest.Listener) { s.Hang() },
		"not stored":      func(_ *fake.Server, l *channeltest.Listener) { l.Refuse.Store(2) },
		"failed lookup":   func(s *fake.Server, _ *channeltest.Listener) { s.Fail(http.StatusBadGateway) },
	} {
		t.Run(name, func(t *testing.T) {
			s, bot := start(t)
			s.Set(func(r *fake.Rules) { r.Heartbeat = 200 * time.Millisecond })
			l := channeltest.Listen(t, bot).Ready()
			s.Say(fake.Message{Text: "before"})
			wantTexts(t, l, "before")
			interrupt(s, l)
			var texts []string
			for i := range 50 {
				texts = append(texts, strconv.Itoa(i))
				s.Say(fake.Message{Channel: fake.Thread, Text: texts[i]})
			}
			wantTexts(t, l.Ready(), texts...)
			if log := s.Log(); log.Identifies != 1 || log.Resumes == 0 {
				t.Errorf("%d sessions and %d resumes, want one session that is resumed", log.Identifies, log.Resumes)
			}
		})
	}
}

func TestALostSessionIsBegunAnew(t *testing.T) {
	for name, lose := range map[string]func(*fake.Server){
		"invalid session": func(s *fake.Server) { s.Invalidate(false) },
		"close 4007":      func(s *fake.Server) { s.CloseWith(4007) },
		"close 4009":      func(s *fake.Server) { s.CloseWith(4009) },
	} {
		t.Run(name, func(t *testing.T) {
			s, bot := start(t)
			l := channeltest.Listen(t, bot).Ready()
			lose(s)
			l.Ready()
			s.Say(fake.Message{Text: "after"})
			wantTexts(t, l, "after")
			if got := s.Log().Identifies; got != 2 {
				t.Errorf("%d sessions, want 2", got)
			}
		})
	}
}

func TestListenGivesUpWithTheFix(t *testing.T) {
	for fix, change := range map[string]func(*fake.Rules){
		"DISCORD_BOT_TOKEN":      func(r *fake.Rules) { r.Token = "another" },
		"Message Content Intent": func(r *fake.Rules) { r.ContentAllowed = false },
	} {
		t.Run(fix, func(t *testing.T) {
			s, bot := start(t)
			s.Set(change)
			want := channel.Error{Message: fix, Permanent: true, Unauthorized: fix == "DISCORD_BOT_TOKEN"}
			channeltest.WantError(t, channeltest.Listen(t, bot).Err(), want)
		})
	}
	for _, code := range []int{4010, 4011, 4012, 4013} {
		t.Run(strconv.Itoa(code), func(t *testing.T) {
			s, bot := start(t)
			l := channeltest.Listen(t, bot).Ready()
			s.CloseWith(code)
			channeltest.WantError(t, l.Err(), channel.Error{Message: strconv.Itoa(code), Permanent: true})
		})
	}
}

func TestListenRidesOutAnOutageAndEndsWithItsContext(t *testing.T) {
	s, bot := start(t)
	s.Fail(http.StatusServiceUnavailable)
	s.RateLimit(time.Millisecond)
	l := channeltest.Listen(t, bot)
	channeltest.WantError(t, l.Problem(), channel.Error{Message: "503"})
	if err := l.Ready().Stop(); err != nil {
		t.Errorf("Listen = %v", err)
	}
	if s.Wait(channeltest.Context(t), func(l fake.Log) bool { return !l.Online }).Online {
		t.Error("the bot is still online")
	}
}
