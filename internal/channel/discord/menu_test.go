package discord_test

import (
	"slices"
	"testing"

	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/channel/channeltest"
	fake "github.com/chela-agent/chela/internal/channel/discord/discordtest"
)

func TestMenuHasNoPrivateItem(t *testing.T) {
	s, bot := start(t)
	items := []channel.MenuItem{{Name: "model", Summary: "the model", Input: true}, {Name: "diary", Summary: "a skill", Private: true}}
	if err := bot.(channel.MenuSetter).SetMenu(t.Context(), channel.Chat{}, items); err != nil {
		t.Fatal(err)
	}
	if got := s.Log().Commands; !slices.Equal(got, []string{"model"}) {
		t.Errorf("the commands are %v", got)
	}
}

func TestSlashCommandsArriveAsTyped(t *testing.T) {
	s, bot := start(t)
	l := channeltest.Listen(t, bot).Ready()
	for options, want := range map[string]string{
		`null`:                             "/model",
		`[{"name":"input","value":"big"}]`: "/model big",
		`[{"name":"list","options":[{"name":"page","value":2}]}]`: "/model list 2",
	} {
		s.UseCommand(fake.Bob, fake.General, "model", options)
		if in := l.Next(); in.Text != want || in.Sender.ID != fake.Bob || !in.Addressed || in.Chat.ID != fake.General {
			t.Errorf("%s came as %+v", options, in)
		}
	}
	responded := func(log fake.Log) bool { return len(log.PressReplies) == 3 }
	if log := s.Wait(channeltest.Context(t), responded); !responded(log) {
		t.Errorf("the responses are %q", log.PressReplies)
	}
}
