package slack_test

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chela-agent/chela/internal/base/blob"
	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/channel/channeltest"
	fake "github.com/chela-agent/chela/internal/channel/slack/slacktest"
)

var general = channel.Chat{Kind: channel.Room, ID: fake.General}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestMessagesArriveWhereTheyShould(t *testing.T) {
	s, bot := start(t)
	s.Set(func(r *fake.Rules) { r.Burst = 100 })
	root := s.Say(fake.Message{Channel: fake.General, Text: "a question"})
	inner := s.Say(fake.Message{Channel: fake.General, Thread: root, Text: "more"})
	thread, bob := channel.Chat{Kind: channel.Room, ID: fake.General, Thread: root}, channel.Chat{Kind: channel.Direct, ID: fake.Bob}
	file := channeltest.File("a.csv", "1,2")
	for _, out := range []channel.Outbound{
		{Chat: general, Text: "**Hi** <!channel> & [site](https://example.com)"},
		{Chat: general, Text: "a reply", ReplyTo: root},
		{Chat: general, Text: "to what is gone", ReplyTo: "1.000100"},
		{Chat: general, Text: "to no id", ReplyTo: "current"},
		{Chat: thread, Text: "within", ReplyTo: inner},
		{Chat: thread, File: file},
		{Chat: bob, File: file},
	} {
		check(t, bot.Send(t.Context(), out))
	}
	want := []fake.Post{
		{Channel: fake.General, Text: "*Hi* &lt;!channel&gt; &amp; <https://example.com|site>"},
		{Channel: fake.General, Thread: root, Text: "a reply"},
		{Channel: fake.General, Text: "to what is gone"},
		{Channel: fake.General, Text: "to no id"},
		{Channel: fake.General, Thread: root, Text: "within"},
		{Channel: fake.General, Thread: root, FileName: "a.csv", FileData: "1,2"},
		{Channel: fake.DM(fake.Bob), FileName: "a.csv", FileData: "1,2"},
	}
	if got := s.Log().Posts; !slices.Equal(got, want) {
		t.Errorf("posts = %+v\nwant %+v", got, want)
	}
}

func TestLongCodeFitsOnceEscaped(t *testing.T) {
	s, bot := start(t)
	for _, piece := range bot.Split("```\n" + strings.Repeat("a<b && c>d\n", 500) + "```") {
		check(t, bot.Send(t.Context(), channel.Outbound{Chat: general, Text: piece}))
	}
	lines := 0
	for _, p := range s.Log().Posts {
		if !strings.HasPrefix(p.Text, "```\n") || !strings.HasSuffix(p.Text, "\n```") {
			t.Errorf("a piece is not code: %.40q", p.Text)
		}
		lines += strings.Count(p.Text, "a&lt;b &amp;&amp; c&gt;d\n")
	}
	if lines != 500 {
		t.Errorf("%d lines arrived", lines)
	}
}

func TestFailuresAreClassified(t *testing.T) {
	s, bot := start(t)
	send := func(id string, file *blob.File) error {
		return bot.Send(t.Context(), channel.Outbound{Chat: channel.Chat{Kind: channel.Room, ID: id}, Text: "hi", File: file})
	}
	s.RateLimit(7 * time.Second)
	channeltest.WantError(t, send(fake.General, channeltest.File("a", "a")), channel.Error{Message: "rate limit", RetryAfter: 7 * time.Second})
	s.Fail(http.StatusBadGateway)
	channeltest.WantError(t, send(fake.General, nil), channel.Error{Message: "502"})
	channeltest.WantError(t, send(fake.Locked, nil), channel.Error{Message: "/invite", Permanent: true})
	channeltest.WantError(t, send(fake.General, channeltest.File("a", "")), channel.Error{Message: "empty file", Permanent: true})
	s.Set(func(r *fake.Rules) { r.MissingScope = "chat:write" })
	channeltest.WantError(t, send(fake.General, nil), channel.Error{Message: "the scope chat:write", Permanent: true})
	s.Fail(http.StatusForbidden) // as a firewall does
	channeltest.WantError(t, send(fake.General, nil), channel.Error{Message: "check apiRoot and any proxy"})
	s.Set(func(r *fake.Rules) { r.BotToken = "xoxb-new" })
	channeltest.WantError(t, send(fake.General, nil), channel.Error{Message: "SLACK_BOT_TOKEN", Permanent: true, Unauthorized: true})
}

func TestTypingShowsInAThreadUntilTheTurnEnds(t *testing.T) {
	s, bot := start(t)
	thread := channel.Chat{Kind: channel.Room, ID: fake.General, Thread: s.Say(fake.Message{Channel: fake.General, Text: "hi"})}
	turn, end := context.WithCancel(t.Context())
	defer end()
	for _, chat := range []channel.Chat{general, thread, thread} {
		check(t, bot.Typing(turn, chat))
	}
	end()
	place := fake.General + "/" + thread.Thread + "/"
	got := s.Wait(channeltest.Context(t), func(l fake.Log) bool { return len(l.Statuses) >= 3 }).Statuses
	if want := []string{place + "is typing…", place + "is typing…", place}; !slices.Equal(got, want) {
		t.Errorf("statuses = %q, want %q", got, want)
	}
}

func TestReactions(t *testing.T) {
	s, bot := start(t)
	id := s.Say(fake.Message{Channel: fake.General, Text: "hi"})
	for _, emoji := range []string{"❤️", ":eyes:", "👀"} {
		check(t, bot.React(t.Context(), general, id, emoji))
	}
	channeltest.WantError(t, bot.React(t.Context(), general, id, "🦀"), channel.Error{Message: "give its name", Permanent: true})
	if got, want := s.Log().Reactions, []string{"C401/" + id + "/heart", "C401/" + id + "/eyes"}; !slices.Equal(got, want) {
		t.Errorf("reactions = %q, want %q", got, want)
	}
}

func TestFetch(t *testing.T) {
	s, bot := start(t)
	s.Say(fake.Message{Files: []fake.File{{Name: "a.png", Type: "image/png", Data: "pixels"}}})
	image := channeltest.Listen(t, bot).Next().Attachments[0]
	if data, err := channeltest.Fetch(t, bot, image); err != nil || data != "pixels" {
		t.Errorf("Fetch = %q, %v", data, err)
	}
	_, err := channeltest.Fetch(t, bot, channel.Attachment{Ref: image.Ref + "/gone"})
	channeltest.WantError(t, err, channel.Error{Message: "404 for the attachment", Permanent: true})

	other := fake.New()
	defer other.Close()
	_, err = channeltest.Fetch(t, bot, channel.Attachment{Ref: other.APIRoot})
	channeltest.WantError(t, err, channel.Error{Message: "refusing to send the token"})
}
