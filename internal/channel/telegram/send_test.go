package telegram_test

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/channel/channeltest"
	fake "github.com/chela-agent/chela/internal/channel/telegram/telegramtest"
)

var (
	annsChat    = channel.Chat{Kind: channel.Direct, ID: fake.Ann}
	groupChat   = channel.Chat{Kind: channel.Group, ID: fake.Group}
	topicChat   = channel.Chat{Kind: channel.Group, ID: fake.Forum, Thread: fake.Topic}
	generalChat = channel.Chat{Kind: channel.Group, ID: fake.Forum, Thread: "1"}
)

// send returns what arrived, without its id.
func (r *rig) send(out channel.Outbound) fake.Post {
	r.t.Helper()
	if err := r.Send(r.ctx, out); err != nil {
		r.t.Fatal(err)
	}
	posts := r.Log().Posts
	post := posts[len(posts)-1]
	post.ID = ""
	return post
}

func picture(t *testing.T, width, height int) string {
	var file bytes.Buffer
	if err := png.Encode(&file, image.NewGray(image.Rect(0, 0, width, height))); err != nil {
		t.Fatal(err)
	}
	return file.String()
}

func TestSend(t *testing.T) {
	r := newRig(t, "")
	question := r.Say(fake.Message{Chat: fake.Forum, Topic: fake.Topic, Text: "?"})
	square, strip := picture(t, 8, 8), picture(t, 100, 1)
	for _, c := range []struct {
		out  channel.Outbound
		want fake.Post
	}{
		{
			channel.Outbound{Chat: topicChat, Text: "**a** <b> @ann_lee https://example.com", ReplyTo: question},
			fake.Post{
				Chat: fake.Forum, Topic: fake.Topic, ReplyTo: question, Text: "a <b> @ann_lee https://example.com",
				HTML: "<b>a</b> &lt;b&gt; <code>@ann_lee</code> https://example.com",
			},
		},
		{channel.Outbound{Chat: generalChat, Text: "x", ReplyTo: "9999"}, fake.Post{Chat: fake.Forum, Text: "x", HTML: "x"}},
		{
			channel.Outbound{Chat: topicChat, File: channeltest.File("a.png", square)},
			fake.Post{Chat: fake.Forum, Topic: fake.Topic, FileName: "a.png", FileData: square, Photo: true},
		},
		{
			channel.Outbound{Chat: annsChat, File: channeltest.File("strip.png", strip)},
			fake.Post{Chat: fake.Ann, FileName: "strip.png", FileData: strip},
		},
		{
			channel.Outbound{Chat: topicChat, ReplyTo: question, File: channeltest.File(`"résumé".txt`, "cv")},
			fake.Post{Chat: fake.Forum, Topic: fake.Topic, ReplyTo: question, FileName: `"résumé".txt`, FileData: "cv"},
		},
	} {
		if got := r.send(c.out); got != c.want {
			t.Errorf("got  %+v\nwant %+v", got, c.want)
		}
	}
}

func TestRefusedMarkupIsSentPlain(t *testing.T) {
	r := newRig(t, "linkPreview: true")
	r.Set(func(rules *fake.Rules) { rules.RefuseMarkup = true })
	got := r.send(channel.Outbound{Chat: groupChat, Text: "**a** < [b](https://example.com) `@ann_lee`"})
	if want := (fake.Post{Chat: fake.Group, Text: "a < b (https://example.com) @\u2060ann_lee", Previews: true}); got != want {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestLongRepliesArriveWhole(t *testing.T) {
	for name, reply := range map[string]string{
		"emoji":          strings.Repeat("😀", 5000),
		"escaped code":   "```html\n" + strings.Repeat("<p>😀 &</p>\n", 1000) + "```",
		"a padded table": "a | " + strings.Repeat("b", 40) + " | c\n-|-|-\n" + strings.Repeat("1|2|😀\n", 400),
		"mentions":       strings.Repeat("@ann_lee 😀 ", 900),
	} {
		for _, plain := range []bool{false, true} {
			r := newRig(t, "textChunkLimit: 99999")
			r.Set(func(rules *fake.Rules) { rules.RefuseMarkup = plain })
			arrived := 0
			for _, piece := range r.Split(reply) {
				arrived += strings.Count(r.send(channel.Outbound{Chat: annsChat, Text: piece}).Text, "😀")
			}
			if want := strings.Count(reply, "😀"); arrived != want {
				t.Errorf("%s: %d of %d arrived", name, arrived, want)
			}
		}
	}
}

func TestChunkLimit(t *testing.T) {
	if got := newRig(t, "textChunkLimit: 8").Split("one two three"); !slices.Equal(got, []string{"one two", "three"}) {
		t.Errorf("got %q", got)
	}
}

func TestSendFailures(t *testing.T) {
	r := newRig(t, "")
	try := func(chat channel.Chat) error { return r.Send(r.ctx, channel.Outbound{Chat: chat, Text: "x"}) }
	checkFailure(t, try(channel.Chat{ID: fake.Recluse}), true, "blocked by the user (they must unblock")
	checkFailure(t, try(channel.Chat{ID: "404"}), true, "chat not found (check the chat's id")
	checkFailure(t, try(channel.Chat{ID: fake.Forum, Thread: "8"}), true, "thread not found")
	checkFailure(t, try(channel.Chat{ID: fake.Forum, Thread: "Plans"}), true, "topic is a number")
	r.Fail(http.StatusBadGateway)
	checkFailure(t, try(annsChat), false, "502")
	r.RateLimit(7 * time.Second)
	if wait := checkFailure(t, try(annsChat), false, "429"); wait != 7*time.Second {
		t.Errorf("RetryAfter = %v", wait)
	}
	r.Set(func(rules *fake.Rules) { rules.Burst, rules.Window = 1, time.Hour })
	r.send(channel.Outbound{Chat: annsChat, Text: "the only one"})
	checkFailure(t, try(annsChat), false, "429")
	if posts := r.Log().Posts; len(posts) != 1 {
		t.Errorf("posted %+v", posts)
	}
	r.Set(func(rules *fake.Rules) { rules.Token = "100:revoked" })
	channeltest.WantError(t, try(annsChat), channel.Error{Message: "@BotFather", Permanent: true, Unauthorized: true})
}

func TestMigratedGroup(t *testing.T) {
	r := newRig(t, "")
	r.listen()
	r.Migrate()
	r.awaitWarning("old=" + fake.Group + " new=" + fake.Supergroup)
	if got := r.send(channel.Outbound{Chat: groupChat, Text: "x"}); got.Chat != fake.Supergroup || got.HTML == "" {
		t.Errorf("got %+v", got)
	}
}

func TestTypingAndReactions(t *testing.T) {
	r := newRig(t, "")
	id := r.Say(fake.Message{Text: "hi"})
	for _, err := range []error{r.Typing(r.ctx, annsChat), r.Typing(r.ctx, topicChat), r.React(r.ctx, annsChat, id, "❤\ufe0f")} {
		if err != nil {
			t.Error(err)
		}
	}
	checkFailure(t, r.React(r.ctx, annsChat, id, "🦀"), true, "REACTION_INVALID")
	if got, want := fmt.Sprint(r.Log().Typing, r.Log().Reactions), "[201/ -100400/7] [201/"+id+"/❤]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
