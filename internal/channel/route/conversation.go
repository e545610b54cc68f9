package route

import (
	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/config"
)

// Conversation returns the key of an agent's conversation in a chat that [Target]
// gave or, for "", of the one that an answer there would go to.
func Conversation(cfg *config.Config, chat channel.Chat, agentID string) string {
	r, in := routerOf(cfg), channel.Inbound{Chat: chat, Sender: channel.Person{ID: chat.ID}}
	m := message{in, r, r.account(chat.Service, chat.Account), cfg.IsOwner(chat.Service, chat.ID)}
	if agentID == "" {
		agentID = m.boundAgent().id
	}
	return m.key(agentID)
}
