package discord_test

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/channel/channeltest"
	fake "github.com/chela-agent/chela/internal/channel/discord/discordtest"
)

var (
	general = channel.Chat{Kind: channel.Room, ID: fake.General}
	thread  = channel.Chat{Kind: channel.Room, ID: fake.General, Thread: fake.Thread}
)

func direct(id string) channel.Chat { return channel.Chat{Kind: channel.Direct, ID: id} }

func send(t *testing.T, bot channel.Channel, all ...channel.Outbound) {
	t.Helper()
	for _, out := range all {
		if err := bot.Send(t.Context(), out); err != nil {
			t.Fatal(err)
		}
	}
}

func TestSend(t *testing.T) {
	s, bot := start(t)
	asked := s.Say(fake.Message{Channel: fake.General, Text: "?"})
	send(t, bot,
		channel.Outbound{Chat: general, Text: "@everyone **see** https://example.com", ReplyTo: asked},
		channel.Outbound{Chat: general, Text: "deleted", ReplyTo: "999"},
		channel.Outbound{Chat: thread, File: channeltest.File(`a "b".txt`, "data")},
		channel.Outbound{Chat: direct(fake.DM(fake.Ann)), Text: "by chat"},
		channel.Outbound{Chat: direct(fake.Bob), Text: "by person"},
	)
	s.Set(func(r *fake.Rules) { r.MayReadHistory = false })
	send(t, bot, channel.Outbound{Chat: general, Text: "may not reply", ReplyTo: asked})
	want := []fake.Post{
		{Channel: fake.General, Text: "@everyone **see** https://example.com", ReplyTo: asked},
		{Channel: fake.General, Text: "deleted"},
		{Channel: fake.Thread, FileName: `a "b".txt`, FileData: "data"},
		{Channel: fake.DM(fake.Ann), Text: "by chat"},
		{Channel: fake.DM(fake.Bob), Text: "by person"},
		{Channel: fake.General, Text: "may not reply"},
	}
	if got := s.Log().Posts; !slices.Equal(got, want) {
		t.Errorf("posts = %+v\nwant    %+v", got, want)
	}
}

func TestALongReplyFitsEvenIfTheConfigAllowsMore(t *testing.T) {
	s, bot := start(t, "textChunkLimit: 9000")
	for _, piece := range bot.Split("```go\n" + strings.Repeat("print(\"🦀\")\n", 500) + "```") {
		send(t, bot, channel.Outbound{Chat: general, Text: piece})
	}
	lines := 0
	for _, p := range s.Log().Posts {
		lines += strings.Count(p.Text, "print(\"🦀\")\n")
		if !strings.HasPrefix(p.Text, "```go\n") || !strings.HasSuffix(p.Text, "```") {
			t.Errorf("a piece is not fenced: %q", p.Text)
		}
	}
	if lines != 500 {
		t.Errorf("%d lines arrived, want 500", lines)
	}
}

func TestTextChunkLimit(t *testing.T) {
	_, bot := start(t, "textChunkLimit: 8")
	if got, want := bot.Split("one two three"), []string{"one two", "three"}; !slices.Equal(got, want) {
		t.Errorf("Split = %q, want %q", got, want)
	}
}

func TestFailuresAreClassified(t *testing.T) {
	s, bot := start(t)
	try := func(chat channel.Chat) error { return bot.Send(t.Context(), channel.Outbound{Chat: chat, Text: "hi"}) }
	s.RateLimit(1500 * time.Millisecond)
	channeltest.WantError(t, try(general), channel.Error{Message: "rate limit", RetryAfter: 1500 * time.Millisecond})
	s.Fail(http.StatusBadGateway)
	channeltest.WantError(t, try(general), channel.Error{Message: "502"})
	s.Fail(http.StatusInternalServerError)
	channeltest.WantError(t, try(general), channel.Error{Message: "500"})
	for message, chat := range map[string]channel.Chat{
		"Unknown Channel":       {ID: "999"},
		"Invalid Recipient":     direct("999"),
		"let the bot's role":    {ID: fake.Locked},
		"allow direct messages": direct(fake.Recluse),
		"not a Discord id":      {ID: "../guilds/300"},
	} {
		channeltest.WantError(t, try(chat), channel.Error{Message: message, Permanent: true})
	}
	huge := channel.Outbound{Chat: general, File: channeltest.File("a", strings.Repeat("x", 10<<20+1))}
	channeltest.WantError(t, bot.Send(t.Context(), huge), channel.Error{Message: "send a smaller file", Permanent: true})
	s.Set(func(r *fake.Rules) { r.Token = "another" })
	channeltest.WantError(t, try(general), channel.Error{Message: "DISCORD_BOT_TOKEN", Permanent: true, Unauthorized: true})
	if posts := s.Log().Posts; len(posts) != 0 {
		t.Errorf("a failed attempt was repeated: %+v", posts)
	}
}

func TestAnAnnouncedLimitIsNotRunInto(t *testing.T) {
	s, bot := start(t)
	s.Set(func(r *fake.Rules) { r.Burst, r.Window = 1, time.Hour })
	out := channel.Outbound{Chat: general, Text: "hi"}
	send(t, bot, out, channel.Outbound{Chat: thread, Text: "elsewhere"})
	err, _ := errors.AsType[*channel.Error](bot.Send(t.Context(), out))
	if err == nil || err.Permanent || err.RetryAfter < time.Minute || s.Log().Limited != 0 {
		t.Errorf("Send = %#v after %d 429s, want a wait and none", err, s.Log().Limited)
	}
}

func TestTypingAndReactions(t *testing.T) {
	s, bot := start(t)
	id := s.Say(fake.Message{Channel: fake.Thread, Text: "hi"})
	err := errors.Join(bot.Typing(t.Context(), thread), bot.Typing(t.Context(), direct(fake.Ann)))
	for _, emoji := range []string{"👀", "#️⃣", "<a:party:77>"} {
		err = errors.Join(err, bot.React(t.Context(), thread, id, emoji))
	}
	log, on := s.Log(), fake.Thread+"/"+id+"/"
	want := []string{fake.Thread, fake.DM(fake.Ann), on + "👀", on + "#️⃣", on + "party:77"}
	if got := slices.Concat(log.Typing, log.Reactions); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
	channeltest.WantError(t, bot.React(t.Context(), thread, id, "a/b?c"), channel.Error{Message: "Unknown Emoji", Permanent: true})
}

func TestFetch(t *testing.T) {
	s, bot := start(t)
	l := channeltest.Listen(t, bot).Ready()
	s.Say(fake.Message{Files: []fake.File{{Name: "a.png", Type: "image/png", Data: "12345"}}})
	image := l.Next().Attachments[0]
	if data, err := channeltest.Fetch(t, bot, image); err != nil || data != "12345" {
		t.Errorf("Fetch = %q, %v", data, err)
	}
	_, err := channeltest.Fetch(t, bot, channel.Attachment{Ref: image.Ref + "-expired"})
	channeltest.WantError(t, err, channel.Error{Message: "404", Permanent: true})

	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("another server was asked") }))
	defer other.Close()
	_, err = channeltest.Fetch(t, bot, channel.Attachment{Ref: other.URL + "/a.png"})
	channeltest.WantError(t, err, channel.Error{Message: "not held by Discord", Permanent: true})
}

func TestALostPreviewIsFoundAmongAnotherBotsMessages(t *testing.T) {
	s, bot := start(t)
	previewer, preview := bot.(channel.Previewer), channel.Preview{Chat: general}
	if _, err := previewer.ShowPreview(t.Context(), preview, "So far"); err != nil {
		t.Fatal(err)
	}
	s.Say(fake.Message{From: fake.Bob, Bot: true, Channel: fake.General, Text: "Build passed"})
	if err := previewer.RemovePreview(t.Context(), preview); err != nil || len(s.Log().Unfinished) > 0 {
		t.Errorf("left %v: %v", s.Log().Unfinished, err)
	}
}
