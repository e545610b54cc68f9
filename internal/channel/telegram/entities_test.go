package telegram_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chela-agent/chela/internal/channel"
	fake "github.com/chela-agent/chela/internal/channel/telegram/telegramtest"
)

func TestFormattingIsMarkdown(t *testing.T) {
	r := newRig(t, "")
	inbox := r.listen()
	for _, c := range []struct{ text, entities, want string }{
		{"😀 pay 500 50", "strikethrough 7 4", "😀 pay ~~500~~ 50"},
		{"a b c", "italic 2 3, bold 0 5", "**a _b c_**"},
		{"run ls now", "pre 4 2", "run \n```\nls\n```\n now"},
		{"a\nb\nc", "blockquote 0 3, spoiler 2 1, code 4 1", "> a\n> ||b||\n`c`"},
		{"@chela_bot, go", "bold 0 14, mention 0 10", "**go**"},
		{"/approve abc", "code 0 12", "/approve abc"},
	} {
		var entities []string
		for entity := range strings.SplitSeq(c.entities, ", ") {
			f := strings.Fields(entity)
			entities = append(entities, fmt.Sprintf(`{"type":%q,"offset":%s,"length":%s}`, f[0], f[1], f[2]))
		}
		const format = `{"message_id":1,"chat":{"id":201,"type":"private"},"from":{"id":201},"text":%q,"entities":[%s]}`
		r.SayJSON(fmt.Sprintf(format, c.text, strings.Join(entities, ",")))
		if got := take(r, inbox).Text; got != c.want {
			t.Errorf("%q with %s: got %q, want %q", c.text, c.entities, got, c.want)
		}
	}
}

func TestSignsOfMoreToCome(t *testing.T) {
	r := newRig(t, "")
	inbox := r.listen()
	r.Say(fake.Message{Text: strings.Repeat("a", 4096)})
	if in := take(r, inbox); !in.Split {
		t.Error("a text of the greatest length is taken for whole")
	}
	r.Say(fake.Message{File: &fake.File{}, Album: "7"})
	if in := take(r, inbox); in.Album != "7" || in.Split || in.MayLead {
		t.Errorf("an album's photo is %+v", in)
	}
}

func TestAReactionFindsItsTopic(t *testing.T) {
	r := newRig(t, "")
	inbox := r.listen()
	r.Say(fake.Message{From: fake.Bob, Chat: fake.Forum, Topic: fake.Topic, Text: "six"})
	chat := take(r, inbox).Chat
	if err := r.Send(r.ctx, channel.Outbound{Chat: chat, Text: "Tea?"}); err != nil {
		t.Fatal(err)
	}
	r.PutEmoji("Tea", "👍")
	if in := take(r, inbox); in.Reaction != "👍" || in.Quote != "Tea?" || !in.Addressed || in.Chat != chat {
		t.Errorf("the reaction to the bot is %+v", in)
	}
	r.PutEmoji("six", "👎")
	if in := take(r, inbox); in.Reaction != "👎" || in.Quote != "" || in.Addressed || in.Chat != chat {
		t.Errorf("the reaction to Bob is %+v", in)
	}
}
