package route

import (
	"cmp"
	"net/url"
	"strings"

	"github.com/chela-agent/chela/internal/channel"
)

const (
	digits     = "0123456789"
	maxIDBytes = 64
)

// isID reports whether text can stand in a session key without changing how the rest is read.
func isID(text string) bool {
	return text != "" && len(text) <= maxIDBytes && !isKeyword(text) &&
		strings.Trim(strings.ToLower(text), digits+"abcdefghijklmnopqrstuvwxyz._-") == ""
}

func isKeyword(text string) bool {
	switch strings.ToLower(text) {
	case "group", "channel", "direct", "dm", "thread", "topic":
		return true
	}
	return false
}

// key names the conversation, in a form that policy.ParseKey reads.
func (m message) key(agent string) string {
	chat, rest, part := m.Chat, "", ":thread:"
	switch chat.Kind {
	case channel.Direct:
		rest = m.directKey()
	case channel.Room:
		rest = chat.Service + ":channel:" + chat.ID
	default:
		if rest = chat.Service + ":group:" + chat.ID; chat.Service == telegram {
			part = ":topic:"
		}
	}
	if chat.Thread != "" {
		rest += part + chat.Thread
	}
	return strings.ToLower("agent:" + agent + ":" + rest)
}

// directKey leaves the service and the sender's id out for owners alone, so that
// nobody else ever shares a conversation. A thread keeps them, as they are what
// shows it to be private.
func (m message) directKey() string {
	service, id := m.Chat.Service, m.Sender.ID
	switch {
	case m.dmScope == "per-account-channel-peer":
		account := url.QueryEscape(m.Chat.Account)
		if isKeyword(account) {
			account += "!"
		}
		return service + ":" + account + ":direct:" + id
	case !m.owner || m.Chat.Thread != "" || m.dmScope == "per-channel-peer":
		return service + ":direct:" + id
	case m.dmScope == "per-peer":
		return "direct:" + cmp.Or(m.cfg.LinkedName(service, id), id)
	}
	return "main"
}
