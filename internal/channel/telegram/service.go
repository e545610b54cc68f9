package telegram

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/channel/adapter"
)

// Service describes Telegram.
func Service() channel.Service {
	return channel.Service{
		Name:        service,
		Aliases:     []string{"tg"},
		Keys:        settings{},
		Open:        open,
		TargetForms: `a chat's id, "@channel" or "-100123:topic:7"`,
		ParseTarget: parseTarget,
		FindRoom:    findRoom,
		Setup:       setup(),
		Traits:      channel.Traits{UniqueUsernames: true, Topics: true},
	}
}

// parseTarget takes a chat's kind from its id, which is positive for a person and negative for a group.
func parseTarget(chat channel.Chat) (channel.Chat, bool) {
	chat.Kind = channel.Group
	if channel.IsNumber(chat.ID) {
		chat.Kind = channel.Direct
	}
	name, isPublic := strings.CutPrefix(chat.ID, "@")
	valid := channel.IsNumber(strings.TrimPrefix(chat.ID, "-")) || isPublic && channel.IsID(name)
	return chat, valid && adapter.IsNumericThread(chat.Thread)
}

// findRoom lays the entry of a forum's topic over that of its group.
func findRoom(rules channel.RoomRules, chat channel.Chat) (channel.RoomEntry, error) {
	group, err := rules.FindGroup(chat)
	if err != nil || group.Disabled() || len(group.Topics) == 0 {
		return group, err
	}
	topic, _ := group.Topics.Find(cmp.Or(chat.Thread, strconv.Itoa(generalTopic)))
	return topic.Over(group), nil
}
