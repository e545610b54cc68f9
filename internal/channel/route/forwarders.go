//nolint:revive // These are the former names, which stay only until the gateway uses a Router.
package route

import (
	"sync/atomic"

	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/channel/builtin"
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/ui/command"
)

var Services = builtin.Services().Names()

var latest atomic.Pointer[Router]

func routerOf(cfg *config.Config) *Router {
	if r := latest.Load(); r != nil && r.cfg == cfg {
		return r
	}
	r := New(cfg)
	if r.services == nil {
		r.services = builtin.Services()
	}
	latest.Store(r)
	return r
}

func Decide(cfg *config.Config, in channel.Inbound) Decision {
	_, isCommand := command.Parse(in.Text)
	return routerOf(cfg).Decide(in, isCommand)
}

func Problem(cfg *config.Config, service, account string) error {
	return routerOf(cfg).Problem(service, account)
}

func Warnings(cfg *config.Config, service string) []string { return routerOf(cfg).Warnings(service) }

func Conversation(cfg *config.Config, chat channel.Chat, agentID string) string {
	return routerOf(cfg).Conversation(chat, agentID)
}

func Target(service, account, target string) (channel.Chat, error) {
	return builtin.Services().Target(service, account, target)
}
