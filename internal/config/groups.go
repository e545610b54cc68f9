package config

import (
	"cmp"
	"reflect"
	"slices"
	"strings"
)

// Groups holds the limits and prompts that the config gives group chats and single senders.
type Groups struct {
	channels allChannels
	bySender senderRules // tools.toolsBySender
}

// allChannels is the channels section, by service. It has the services that chela lacks too, since
// their allowFrom and their groups' limits still hold for conversations that came from OpenClaw.
type allChannels map[string]channelSettings

// Forms is empty because only the host's services count as supported, and [Schema] adds those.
func (allChannels) Forms() []reflect.Type { return nil }

// allowFrom returns the allowFrom entries of each service, those of all its accounts included.
func (all allChannels) allowFrom() map[string][]Text {
	entries := make(map[string][]Text, len(all))
	for service := range all {
		for _, s := range all[strings.ToLower(service)].accounts() {
			entries[service] = slices.Concat(entries[service], s.AllowFrom, s.DM.AllowFrom)
		}
	}
	return entries
}

// channelSettings is an entry of channels, or of a channel's accounts.
type channelSettings struct {
	AllowFrom []Text `key:"allowFrom,scalar"`
	DM        struct {
		AllowFrom []Text `key:"allowFrom,scalar"`
	} `key:"dm,loose"` // OpenClaw's older place for allowFrom
	ConfigWrites *bool                      `key:"configWrites"`
	Groups       rooms                      `key:"groups,loose"`
	Rooms        rooms                      `key:"rooms,loose"` // OpenClaw's older name for groups
	Channels     rooms                      `key:"channels,loose"`
	Guilds       rooms                      `key:"guilds,loose"`
	Accounts     map[string]channelSettings `key:"accounts,loose"`
}

// room is a group chat, or a guild with its channels.
type room struct {
	Tools        *ToolPolicy `key:"tools"`
	BySender     senderRules `key:"toolsBySender"`
	Skills       []string    `key:"skills"`
	SystemPrompt string      `key:"systemPrompt"`
	Channels     rooms       `key:"channels,loose"`
}

// over fills what r leaves unset from a more general room.
func (r room) over(general room) room {
	if r.Tools == nil {
		r.BySender = slices.Concat(r.BySender, general.BySender)
	}
	r.Tools = cmp.Or(r.Tools, general.Tools)
	if r.Skills == nil {
		r.Skills = general.Skills
	}
	r.SystemPrompt = cmp.Or(r.SystemPrompt, general.SystemPrompt)
	return r
}

// rooms are by id or, where the service has names, by name, with "*" for any other.
type rooms map[string]room

// get returns the room with this id, in any letter case since session keys are
// in lower case, over the "*" entry.
func (rs rooms) get(id string) (r room, listed bool) {
	r, listed = lowerKeys(rs)[strings.ToLower(id)]
	return r.over(rs["*"]), listed
}

// named returns the rooms that are keyed by name, over the "*" entry.
func (rs rooms) named() (named []room) {
	for key, r := range sorted(rs) {
		if key != "*" && !looksLikeID(key) {
			named = append(named, r.over(rs["*"]))
		}
	}
	return named
}

// aliased returns the rooms that are keyed by an address such as "#family:example.org", over the "*" entry.
func (rs rooms) aliased() (aliased []room) {
	for key, r := range sorted(rs) {
		if strings.HasPrefix(key, "#") {
			aliased = append(aliased, r.over(rs["*"]))
		}
	}
	return aliased
}

// Tools returns the tool policies that all hold in a group chat. An id
// tells neither the account, nor the room's name, nor the guild that the room is in,
// so the policy of each entry that might mean the room is among them.
func (g *Groups) Tools(channel, id string) (policies []ToolPolicy) {
	for _, r := range g.possibleRooms(channel, id) {
		if r.Tools != nil {
			policies = append(policies, *r.Tools)
		}
	}
	return distinct(policies)
}

// Skills narrows a list of allowed skills, in which nil means all, to
// those that every entry that might mean a group chat allows too.
func (g *Groups) Skills(channel, id string, allowed []string) []string {
	for _, r := range g.possibleRooms(channel, id) {
		if allowed == nil {
			allowed = r.Skills
		} else if r.Skills != nil {
			allowed = slices.DeleteFunc(slices.Clone(allowed), func(name string) bool { return !slices.Contains(r.Skills, name) })
		}
	}
	return allowed
}

func (g *Groups) possibleRooms(channel, id string) (all []room) {
	for _, account := range g.channels[strings.ToLower(channel)].accounts() {
		match, possible := account.room(id)
		all = append(append(all, possible...), match)
	}
	return all
}

// AllowsConfigWrites reports whether a chat on a channel may have the model change the config.
// A conversation does not tell its account, so configWrites: false on any one holds for all.
func (g *Groups) AllowsConfigWrites(channel string) bool {
	forbids := func(s channelSettings) bool { return s.ConfigWrites != nil && !*s.ConfigWrites }
	return !slices.ContainsFunc(g.channels[strings.ToLower(channel)].accounts(), forbids)
}

// Prompt returns the systemPrompt of a group chat, or "".
func (g *Groups) Prompt(channel, id string) (prompt string) {
	for _, account := range g.channels[strings.ToLower(channel)].accounts() {
		match, _ := account.room(id)
		prompt = cmp.Or(prompt, match.SystemPrompt)
	}
	return prompt
}

// accounts returns a channel's own settings, then those of its accounts.
func (s channelSettings) accounts() []channelSettings {
	return append([]channelSettings{s}, sortedValues(s.Accounts)...)
}

// room returns the settings that surely apply to id, and those that may.
func (s channelSettings) room(id string) (match room, possible []room) {
	if len(s.Guilds) == 0 {
		groups := s.Groups
		if groups == nil {
			groups = s.Rooms
		}
		group, listed := groups.get(id)
		if !listed {
			possible = groups.aliased()
		}
		channel, listed := s.Channels.get(id)
		if !listed {
			possible = append(possible, s.Channels.named()...)
		}
		return group.over(channel), possible
	}
	if guild, listed := s.Guilds.get(id); listed {
		return guild, nil
	}
	for _, guild := range sortedValues(s.Guilds) {
		channel, listed := guild.Channels.get(id)
		guild = guild.over(s.Guilds["*"])
		if listed {
			return channel.over(guild), nil
		}
		for _, r := range append(guild.Channels.named(), channel) {
			possible = append(possible, r.over(guild))
		}
	}
	return room{}, possible
}
