package slack

import (
	"strings"

	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/channel/adapter"
)

// Service describes Slack.
func Service() channel.Service {
	return channel.Service{
		Name:        service,
		Keys:        settings{},
		Open:        open,
		TargetForms: `"user:U…" or "channel:C…", with the id and not the name`,
		ParseTarget: parseTarget,
		FindRoom:    findRoom,
		Setup:       setup(),
		Traits: channel.Traits{
			GroupDMs: true, TrustsMembers: true, RepliesInThreads: true,
			CommandHint: "Put a space before it, or Slack keeps it.",
		},
	}
}

// parseTarget takes a chat's kind from the first letter of its id.
func parseTarget(chat channel.Chat) (channel.Chat, bool) {
	chat.ID = strings.ToUpper(strings.TrimLeft(chat.ID, "@#")) // Session keys have the id in lower case.
	if !channel.IsID(chat.ID) || !channel.HasDigit(chat.ID) || strings.ContainsAny(chat.ID, "._-") {
		return chat, false
	}
	switch chat.ID[0] {
	case 'U', 'W', 'D':
		chat.Kind = channel.Direct
	case 'C', 'G':
		if chat.Kind != channel.Group {
			chat.Kind = channel.Room
		}
	default:
		return chat, false
	}
	return chat, adapter.IsNumericThread(chat.Thread)
}

// findRoom looks a channel up by its id or its name. Only members of the bot's own team can name a channel.
func findRoom(rules channel.RoomRules, chat channel.Chat) (channel.RoomEntry, error) {
	room, found := rules.Channels.Find(rules.Channels.KeyOf(chat.ID, chat.Name))
	if rules.Channels.MayName(chat) || !found && rules.Allowlist {
		return channel.RoomEntry{}, rules.Unlisted(chat.ID, "channels")
	}
	return room, nil
}
