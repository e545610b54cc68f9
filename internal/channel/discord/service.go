package discord

import (
	"cmp"
	"fmt"

	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/channel/adapter"
)

// Service describes Discord.
func Service() channel.Service {
	return channel.Service{
		Name:        service,
		Open:        open,
		TargetForms: `"user:ID" or "channel:ID"`,
		ParseTarget: parseTarget,
		FindRoom:    findRoom,
		Setup:       setup(),
		Traits:      channel.Traits{GroupDMs: true, TrustsMembers: true, UniqueUsernames: true, ThreadsAreRooms: true},
	}
}

// parseTarget takes a bare id for a channel's, since a user's id looks no different.
func parseTarget(chat channel.Chat) (channel.Chat, bool) {
	chat.Kind = cmp.Or(chat.Kind, channel.Room)
	return chat, channel.IsNumber(chat.ID) && adapter.IsNumericThread(chat.Thread)
}

// findRoom lays a thread's entry over its channel's, and that over its guild's. Anyone can give any name to a guild
// of their own, so a guild is never allowed by its name, and a channel only inside a guild that is listed by id.
func findRoom(rules channel.RoomRules, chat channel.Chat) (channel.RoomEntry, error) {
	guildKey := rules.Guilds.KeyOf(chat.Space, chat.SpaceName)
	guild, found := rules.Guilds.Find(guildKey)
	if guildKey != "" && guildKey != chat.Space || !found && (len(rules.Guilds) > 0 || rules.Allowlist) {
		return guild, rules.Unlisted(chat.Space, "guilds")
	}
	if guild.Disabled() || len(guild.Channels) == 0 {
		return guild, nil
	}
	table := "guilds." + cmp.Or(guildKey, "*") + ".channels"
	room, found := findChannel(guild.Channels, chat, guildKey != "")
	thread, threadListed := guild.Channels[chat.Thread]
	switch {
	case threadListed && thread.ToolLimit() != "": // Only now can a thread's id in the table be told from a channel's.
		return thread, fmt.Errorf("chela cannot keep a thread's own %s; move that to its channel in %s.%s", thread.ToolLimit(), rules.Path, table)
	case threadListed:
		return thread.Over(room).Over(guild), nil
	case !found:
		return guild, rules.Unlisted(chat.ID, table)
	}
	return room.Over(guild), nil
}

// findChannel finds nothing where an entry by name may mean the chat, but the name is unknown or cannot be trusted.
func findChannel(channels channel.RoomTable, chat channel.Chat, trustNames bool) (room channel.RoomEntry, found bool) {
	key := channels.KeyOf(chat.ID, chat.Name)
	if channels.MayName(chat) || !trustNames && key != "" && key != chat.ID {
		return channel.RoomEntry{}, false
	}
	return channels.Find(key)
}
