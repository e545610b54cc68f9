package route

import (
	"cmp"

	"github.com/chela-agent/chela/internal/channel"
)

// passesReaction reports whether reactionNotifications lets a message through. Only a reaction can fail it.
func (m message) passesReaction(room channel.RoomEntry) bool {
	if m.Reaction == "" {
		return true
	}
	switch cmp.Or(room.Reactions, m.account.Reactions) {
	case "off":
		return false
	case "all":
		return true
	case allowlist:
		return m.listedIn(m.account.ReactionSenders) || m.listedIn(room.Users)
	}
	return m.Addressed
}

func (m message) dropReaction() Decision {
	return drop(`reactionNotifications leaves this reaction out; set it to "all" in %s`, m.account.path)
}
