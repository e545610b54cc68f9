package telegram_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/chela-agent/chela/internal/channel"
	fake "github.com/chela-agent/chela/internal/channel/telegram/telegramtest"
)

func TestOnlyTheOwnersChatGetsTheWholeMenu(t *testing.T) {
	s := newRig(t, "")
	items := []channel.MenuItem{{Name: "help", Summary: "the list", Anyone: true}, {Name: "model", Summary: "the model"}}
	for i := range 200 {
		items = append(items, channel.MenuItem{Name: fmt.Sprint("skill_", i), Summary: "a skill", Private: true})
	}
	if err := s.Channel.(channel.MenuSetter).SetMenu(t.Context(), channel.Chat{ID: fake.Ann}, items); err != nil {
		t.Fatal(err)
	}
	own, public := s.Log().Menus[0], s.Log().Menus[1]
	if own.Chat != fake.Ann || len(own.Commands) != 100 || public.Chat != "" || !slices.Equal(public.Commands, []string{"help"}) {
		t.Errorf("the menus are %v and %v", own, public)
	}
}
