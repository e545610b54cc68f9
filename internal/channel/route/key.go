package route

import (
	"cmp"
	"net/url"
	"strings"

	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/guard/policy"
)

// Conversation returns the key of an agent's conversation in a chat that [channel.Services.Target] gave.
// If agentID is empty, the agent is the one that an answer in that chat would go to.
func (r *Router) Conversation(chat channel.Chat, agentID string) string {
	m := r.message(channel.Inbound{Chat: chat, Sender: channel.Person{ID: chat.ID}})
	if agentID == "" {
		agentID = m.boundAgent().id
	}
	return m.key(agentID)
}

// key returns the session key of the message's conversation, in a form that [policy.ParseKey] reads.
func (m message) key(agent string) string {
	chat, rest, part := m.Chat, "", ":thread:"
	switch chat.Kind {
	case channel.Direct:
		rest = m.directKey()
	case channel.Room:
		rest = chat.Service + ":channel:" + chat.ID
	default:
		rest = chat.Service + ":group:" + chat.ID
		if m.account.service.Topics {
			part = ":topic:"
		}
	}
	if chat.Thread != "" {
		rest += part + chat.Thread
	}
	return strings.ToLower(policy.KeyPrefix(agent) + rest)
}

// directKey returns the part of a direct chat's key that follows the agent. It leaves out the service and the sender's id
// only for owners, so that nobody else ever shares a conversation. A thread's key keeps them, since they show that it is private.
func (m message) directKey() string {
	service, id, scope := m.Chat.Service, m.Sender.ID, m.cfg.Routing.Direct.Value.Scope
	switch {
	case scope == "per-account-channel-peer":
		account := url.QueryEscape(m.Chat.Account)
		if channel.IsKeyword(account) {
			account += "!"
		}
		return service + ":" + account + ":direct:" + id
	case !m.owner || m.Chat.Thread != "" || scope == "per-channel-peer":
		return service + ":direct:" + id
	case scope == "per-peer":
		return "direct:" + cmp.Or(m.cfg.People.LinkedName(service, id), id)
	}
	return "main"
}
