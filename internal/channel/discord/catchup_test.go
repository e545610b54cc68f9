package discord_test

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/channel/channeltest"
	fake "github.com/chela-agent/chela/internal/channel/discord/discordtest"
)

type memo struct{ saved []byte }

func (m *memo) Load(_ context.Context, value any) error {
	if m.saved == nil {
		return nil
	}
	return json.Unmarshal(m.saved, value)
}

func (m *memo) Save(_ context.Context, value any) (err error) {
	m.saved, err = json.Marshal(value)
	return err
}

// goOffline has the bot see one DM, and then stop.
func goOffline(t *testing.T, s *fake.Server, bot channel.Channel) {
	bot.(channel.MemoUser).UseMemo(new(memo))
	s.Say(fake.Message{Channel: fake.General, Text: "from before the first start"})
	l := channeltest.Listen(t, bot).Ready()
	s.Say(fake.Message{Text: "seen"})
	wantTexts(t, l, "seen")
	if err := l.Stop(); err != nil {
		t.Fatal(err)
	}
	s.Wait(channeltest.Context(t), func(l fake.Log) bool { return !l.Online })
}

func TestANewSessionCatchesUp(t *testing.T) {
	s, bot := start(t)
	goOffline(t, s, bot)
	s.Say(fake.Message{Text: "too old", At: time.Now().Add(-7 * 24 * time.Hour)})
	var missed []string
	for i := range 130 {
		missed = append(missed, strconv.Itoa(i))
		s.Say(fake.Message{Text: missed[i]})
	}
	s.Say(fake.Message{Channel: fake.Thread, Text: "<@100> in a new thread"})

	l := channeltest.Listen(t, bot)
	wantTexts(t, l, missed...)
	in := l.Next()
	if in.Text != "in a new thread" || !in.Addressed || in.Chat.Space != fake.Guild || in.Chat.Thread != fake.Thread ||
		!slices.Equal(in.Sender.Roles, []string{fake.Staff}) {
		t.Errorf("got %+v", in)
	}
	s.Say(fake.Message{Text: "live"})
	wantTexts(t, l, "live")
}

func TestCatchingUpOutlastsFailures(t *testing.T) {
	s, bot := start(t)
	goOffline(t, s, bot)
	s.Say(fake.Message{Text: "one"})
	s.Say(fake.Message{Text: "two"})
	s.Fail(http.StatusBadGateway) // This holds the connection up until the refusal is set.
	l := channeltest.Listen(t, bot)
	l.Refuse.Store(1)
	wantTexts(t, l, "one", "two")
}

func TestEditsAndReactions(t *testing.T) {
	s, bot := start(t)
	l := channeltest.Listen(t, bot).Ready()
	s.Say(fake.Message{From: fake.Bot, Channel: fake.Thread, Text: "Tea?"})
	bobs := s.Say(fake.Message{From: fake.Bob, Channel: fake.General, Text: "six"})
	l.Next()
	s.Edit(bobs, "seven")
	if in := l.Next(); in.ID != bobs || in.Text != "seven" || in.Edited.IsZero() {
		t.Errorf("the edit is %+v", in)
	}
	s.PutEmoji("Tea", "👍")
	if in := l.Next(); in.Reaction != "👍" || in.Quote != "Tea?" || !in.Addressed || in.Chat.Thread != fake.Thread || in.Sender.Name != "Annie" {
		t.Errorf("the reaction to the bot is %+v", in)
	}
	s.PutEmoji("seven", "👎")
	if in := l.Next(); in.Reaction != "👎" || in.ID != bobs || in.Quote != "" || in.Addressed {
		t.Errorf("the reaction to Bob is %+v", in)
	}
}

func TestALongPasteIsKnownByItsName(t *testing.T) {
	s, bot := start(t)
	l := channeltest.Listen(t, bot).Ready()
	s.Say(fake.Message{Files: []fake.File{{Name: "message.txt"}, {Name: "notes.txt"}}})
	if got := l.Next().Attachments; got[0].Kind != channel.Paste || got[1].Kind != "" {
		t.Errorf("got %+v", got)
	}
}
