package route

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/channel"
)

// admit returns the config's entry for a group chat, or the reason why the message may not enter.
func (m message) admit() (channel.RoomEntry, error) {
	a := m.account
	room, err := m.findRoom()
	switch {
	case cmp.Or(room.GroupPolicy, a.GroupPolicy) == disabled:
		return room, fmt.Errorf(`groupPolicy is "disabled" for this chat in %s; set it to "allowlist"`, a.path)
	case err != nil:
		return room, err
	case room.Disabled():
		return room, fmt.Errorf("the chat's entry in %s has enabled or allow set to false; remove that", a.path)
	}
	return room, m.admitSender(room)
}

func (m message) findRoom() (channel.RoomEntry, error) {
	a := m.account
	switch {
	case a.service.GroupDMs && m.Chat.Kind != channel.Room:
		return channel.RoomEntry{}, m.admitGroupDM()
	case a.service.FindRoom != nil:
		return a.service.FindRoom(a.roomRules(), m.Chat)
	}
	return a.roomRules().FindGroup(m.Chat)
}

func (a *account) roomRules() channel.RoomRules {
	return channel.RoomRules{
		Groups: a.Groups, Guilds: a.Guilds, Channels: a.Channels,
		Path: a.path, Allowlist: a.GroupPolicy == allowlist, ListsSenders: len(a.GroupAllowFrom) > 0,
	}
}

// admitGroupDM decides on a direct chat of several people. Anyone can start
// one, so unless it is listed, its sender must be allowed to write directly.
func (m message) admitGroupDM() error {
	a := m.account
	switch {
	case a.GroupDMs == nil || !*a.GroupDMs || a.dmsDisabled():
		return fmt.Errorf("direct chats with several people are off; set %s.dm.groupEnabled to true, and not dm.enabled to false", a.path)
	case slices.Contains(a.GroupDMIDs, m.Chat.ID) || slices.Contains(a.GroupDMIDs, "*"):
		return nil
	case len(a.GroupDMIDs) > 0 || a.DMPolicy == disabled || !m.mayWriteDirectly():
		return a.roomRules().Unlisted(m.Chat.ID, "dm.groupChannels")
	}
	return nil
}

// admitSender applies the room's own lists of senders or, failing those, the account's.
func (m message) admitSender(room channel.RoomEntry) error {
	a := m.account
	refuse := func(list string) error {
		return fmt.Errorf("the sender is not allowed in this chat; add %q to %s", m.Sender.ID, list)
	}
	switch {
	case room.AllowFrom != nil && !m.listedIn(room.AllowFrom):
		return refuse("the chat's allowFrom in " + a.path)
	case len(room.Users)+len(room.Roles) > 0 && !m.hasRole(room.Roles) && !m.listedIn(room.Users):
		return refuse("the chat's users in " + a.path)
	case room.AllowFrom != nil || cmp.Or(room.GroupPolicy, a.GroupPolicy) == open:
		return nil
	case !m.mayWriteInGroups():
		return refuse(a.path + ".groupAllowFrom")
	}
	return nil
}

func (m message) hasRole(roles []string) bool {
	return slices.ContainsFunc(roles, func(role string) bool {
		return role == "*" || slices.Contains(m.Sender.Roles, strings.Trim(strings.TrimPrefix(role, "role:"), "<@&>"))
	})
}

// mayWriteInGroups applies groupAllowFrom, or what stands in for it where it is missing. Pairing opens no group.
func (m message) mayWriteInGroups() bool {
	a := m.account
	switch {
	case len(a.GroupAllowFrom) > 0:
		return m.listedIn(a.GroupAllowFrom)
	case a.service.TrustsMembers:
		return true
	case len(a.AllowFrom) > 0:
		return m.listedIn(a.AllowFrom)
	}
	_, listed := a.Groups[m.Chat.ID]
	return listed || m.owner
}
