package doctor

import (
	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/channel/route"
	"github.com/chela-agent/chela/internal/guard/policy"
)

// sharedHeartbeat names a target that others can read, since that is the one way for HEARTBEAT.md into a shared run.
func (e *exam) sharedHeartbeat() {
	h, err := e.session.Runtime.Config.Heartbeat(e.session.Agent)
	if err != nil || h.Every == 0 || h.To == "" {
		return
	}
	chat, err := channel.ServicesOf(e.session.Runtime.Config).Target(h.Target, h.Account, h.To)
	if err != nil {
		return // the gateway reports a target that is no chat
	}
	key, err := policy.ParseKey(route.New(e.session.Runtime.Config).Conversation(chat, e.session.Agent.ID), e.session.Agent.ID)
	if err == nil && policy.NewAudience(e.session.Runtime.Config, key, "").Shared {
		e.add(Unsafe, e.key("heartbeat.to"), "is a chat that others can read, so they may hear of any task in HEARTBEAT.md",
			"keep private tasks out of that file, or remove the key to get alerts in private")
	}
}
