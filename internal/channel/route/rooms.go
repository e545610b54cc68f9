package route

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/config"
)

// A room is the entry of a group, topic, guild or channel.
type room struct {
	Enabled        *bool         `key:"enabled"`
	Allow          *bool         `key:"allow"`
	GroupPolicy    string        `key:"groupPolicy" oneof:"allowlist open disabled"`
	RequireMention *bool         `key:"requireMention"`
	AllowFrom      []config.Text `key:"allowFrom,scalar"`
	Users          []config.Text `key:"users,scalar"`
	Roles          []string      `key:"roles,scalar"`
	AgentID        string        `key:"agentId"`
	Topics         rooms         `key:"topics"`
	Channels       rooms         `key:"channels"`

	// Other packages keep these limits, but know nothing of topics and threads.
	Skills   []string  `key:"skills"`
	Tools    *struct{} `key:"tools"`
	BySender *struct{} `key:"toolsBySender"`
}

// over fills what r leaves unset from a more general room.
func (r room) over(general room) room {
	r.Enabled, r.Allow = cmp.Or(r.Enabled, general.Enabled), cmp.Or(r.Allow, general.Allow)
	r.GroupPolicy, r.AgentID = cmp.Or(r.GroupPolicy, general.GroupPolicy), cmp.Or(r.AgentID, general.AgentID)
	r.RequireMention = cmp.Or(r.RequireMention, general.RequireMention)
	r.AllowFrom, r.Users, r.Roles = listOr(r.AllowFrom, general.AllowFrom), filledOr(r.Users, general.Users), filledOr(r.Roles, general.Roles)
	r.Topics = tableOr(r.Topics, general.Topics)
	return r
}

func (r room) off() bool { return r.Enabled != nil && !*r.Enabled || r.Allow != nil && !*r.Allow }

// rooms are by id or by name, with "*" for any other.
type rooms map[string]room

// find returns the entry of an id over the "*" entry, and whether either is there.
func (rs rooms) find(id string) (r room, found bool) {
	r, listed := rs[id]
	general, hasGeneral := rs["*"]
	if !listed {
		return general, hasGeneral
	}
	if r.Enabled != nil || r.Allow != nil {
		general.Enabled, general.Allow = nil, nil // two words for one switch
	}
	return r.over(general), true
}

// keyOf returns the key that means a chat: its id, or failing that its name, or else "".
func (rs rooms) keyOf(id, name string) (key string) {
	if _, found := rs[id]; found {
		return id
	}
	name = slug(name)
	for written := range rs {
		if strings.EqualFold(strings.TrimPrefix(written, "channel:"), id) {
			return written
		}
		if name != "" && isName(written) && slug(written) == name {
			key = max(key, written)
		}
	}
	return key
}

// isName tells a room's name from an id, such as 123 or C0AB1, so that no room can be named after another's id.
func isName(key string) bool {
	key = strings.TrimPrefix(key, "channel:")
	return key != "*" && (strings.ContainsFunc(key, func(r rune) bool { return r == '#' || unicode.IsLower(r) }) || !strings.ContainsAny(key, digits))
}

func slug(name string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }), "-")
}

// admit returns the settings of a group chat, or why the message may not enter.
func (m message) admit() (place room, err error) {
	switch {
	case m.Chat.Service == telegram:
		place, err = m.telegramGroup()
	case m.Chat.Kind != channel.Room:
		err = m.groupDM()
	case m.Chat.Service == discord:
		place, err = m.discordChannel()
	default:
		place, err = m.slackChannel()
	}
	a := m.account
	switch {
	case cmp.Or(place.GroupPolicy, a.GroupPolicy) == disabled:
		return place, fmt.Errorf(`groupPolicy is "disabled" for this chat in %s; set it to "allowlist"`, a.path)
	case err != nil:
		return place, err
	case place.off():
		return place, fmt.Errorf("the chat's entry in %s has enabled or allow set to false; remove that", a.path)
	}
	return place, m.admitSender(place)
}

// admitSender applies the room's own list of senders or, failing that, the account's.
func (m message) admitSender(place room) error {
	a, list := m.account, ""
	hasRole := slices.ContainsFunc(place.Roles, func(role string) bool {
		return role == "*" || slices.Contains(m.Sender.Roles, strings.Trim(strings.TrimPrefix(role, "role:"), "<@&>"))
	})
	switch {
	case place.AllowFrom != nil && !m.listedIn(place.AllowFrom):
		list = "the chat's allowFrom in " + a.path
	case len(place.Users)+len(place.Roles) > 0 && !hasRole && !m.listedIn(place.Users):
		list = "the chat's users in " + a.path
	case place.AllowFrom != nil || cmp.Or(place.GroupPolicy, a.GroupPolicy) == open:
	case len(a.GroupAllowFrom) > 0 && !m.listedIn(a.GroupAllowFrom),
		len(a.GroupAllowFrom) == 0 && m.Chat.Service == telegram && !m.knownToTelegramGroup():
		list = a.path + ".groupAllowFrom"
	}
	if list != "" {
		return fmt.Errorf("the sender is not allowed in this chat; add %q to %s", m.Sender.ID, list)
	}
	return nil
}

// knownToTelegramGroup stands in for a missing groupAllowFrom. Pairing opens no group.
func (m message) knownToTelegramGroup() bool {
	if len(m.account.AllowFrom) > 0 {
		return m.listedIn(m.account.AllowFrom)
	}
	_, listed := m.account.Groups[m.Chat.ID]
	return listed || m.owner
}

func (m message) telegramGroup() (room, error) {
	a := m.account
	group, found := a.Groups.find(m.Chat.ID)
	if !found && (len(a.Groups) > 0 || a.GroupPolicy == allowlist && len(a.GroupAllowFrom) == 0) {
		return group, m.unlisted(m.Chat.ID, "groups")
	}
	if group.off() || len(group.Topics) == 0 {
		return group, nil
	}
	topic, _ := group.Topics.find(cmp.Or(m.Chat.Thread, generalTopic))
	return topic.over(group), nil
}

// generalTopic is the topic of a forum's messages that name none.
const generalTopic = "1"

func (m message) groupDM() error {
	a := m.account
	switch {
	case a.GroupDMs == nil || !*a.GroupDMs || a.DMEnabled != nil && !*a.DMEnabled:
		return fmt.Errorf("direct chats with several people are off; set %s.dm.groupEnabled to true, and not dm.enabled to false", a.path)
	case slices.Contains(a.GroupDMIDs, m.Chat.ID) || slices.Contains(a.GroupDMIDs, "*"):
	case len(a.GroupDMIDs) > 0 || a.DMPolicy == disabled || !m.mayWriteDirectly(): // anyone can start such a chat
		return m.unlisted(m.Chat.ID, "dm.groupChannels")
	}
	return nil
}

// discordChannel lets no guild in by its name, which anyone can give to a guild
// of their own, and a channel only within a guild that is listed by id.
func (m message) discordChannel() (room, error) {
	a := m.account
	key := a.Guilds.keyOf(m.Chat.Space, m.Chat.SpaceName)
	guild, found := a.Guilds.find(key)
	if key != "" && key != m.Chat.Space || !found && (len(a.Guilds) > 0 || a.GroupPolicy == allowlist) {
		return guild, m.unlisted(m.Chat.Space, "guilds")
	}
	if guild.off() || len(guild.Channels) == 0 {
		return guild, nil
	}
	table := "guilds." + cmp.Or(key, "*") + ".channels"
	place, found, err := m.channelIn(guild.Channels, table, key != "")
	if err == nil && !found {
		err = m.unlisted(m.Chat.ID, table)
	}
	thread, listed := guild.Channels[m.Chat.Thread]
	switch {
	case !listed:
		return place.over(guild), err
	case thread.toolKey() != "": // only here can a thread's id be told from a channel's
		return thread, fmt.Errorf("chela cannot keep a thread's own %s; move that to its channel in %s.%s", thread.toolKey(), m.account.path, table)
	}
	return thread.over(place).over(guild), nil
}

func (m message) slackChannel() (room, error) {
	place, found, err := m.channelIn(m.account.Channels, "channels", true)
	if err == nil && !found && m.account.GroupPolicy == allowlist {
		err = m.unlisted(m.Chat.ID, "channels")
	}
	return place, err
}

// channelIn fails where an entry that is keyed by a name may mean the chat, but that cannot be relied on.
func (m message) channelIn(table rooms, path string, trustNames bool) (place room, found bool, err error) {
	key := table.keyOf(m.Chat.ID, m.Chat.Name)
	unsure := !trustNames && key != "" && key != m.Chat.ID
	if key == "" && m.Chat.Name == "" {
		for written := range table {
			unsure = unsure || isName(written)
		}
	}
	if unsure {
		return room{}, false, m.unlisted(m.Chat.ID, path)
	}
	place, found = table.find(key)
	return place, found, nil
}

func (m message) unlisted(id, table string) error {
	return fmt.Errorf("the chat is not allowed; add its id, %q, to %s.%s", id, m.account.path, table)
}
