package doctor

import (
	"context"
	"fmt"
	"strings"

	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/gateway/cron"
	"github.com/chela-agent/chela/internal/setup/openclaw"
)

// withoutFeature says what happens in chela without each of OpenClaw's features, and what can take its place.
var withoutFeature = map[config.Feature]struct{ effect, instead string }{
	config.Voice:         {"no reply is spoken", "read the replies"},
	config.HookPresets:   {"Gmail is not watched, and no preset answers a request", "write a mapping (`chela docs webhooks`)"},
	config.Plugins:       {"their tools, commands and hooks are missing", "use a skill or an MCP server (`chela docs mcp`)"},
	config.Canvas:        {"the model cannot show a canvas", "have it send a file"},
	config.MediaModels:   {"no other model describes or makes pictures and video", "choose a main model that sees pictures"},
	config.Tailscale:     {"the gateway is not published on your tailnet", "run `tailscale serve` in front of it"},
	config.ResponsesAPI:  {"that endpoint is not answered", "call /v1/chat/completions (`chela docs api`)"},
	config.CodingAgents:  {"no turn is handed to another program", "have the model run that program as a command"},
	config.MemoryBackend: {"memory is searched by chela's own index", "see `chela docs memory`"},
	config.Broadcast:     {"one agent answers each chat, and not several", "choose it in bindings (`chela docs channels`)"},
	config.Telemetry:     {"nothing is exported", "read the gateway's /metrics"},
}

func (c *configChecker) features(hasChannel bool) {
	for _, m := range c.cfg.MissingFeatures() {
		if m.Feature == config.ChatService {
			c.chatServices(m.Keys, hasChannel)
			continue
		}
		without := withoutFeature[m.Feature]
		c.addLoss(Lost, string(m.Feature), fmt.Sprintf("chela has nothing for %s, so %s", strings.Join(m.Keys, ", "), without.effect),
			without.instead+", or keep OpenClaw for this; removing the setting ends this notice")
	}
}

func (c *configChecker) chatServices(keys []string, hasChannel bool) {
	services := strings.Join(channel.ServicesOf(c.cfg).Names(), ", ")
	for _, key := range keys {
		name := strings.TrimPrefix(key, "channels.")
		if hasChannel {
			c.addLoss(Lost, name, "chela is not on this chat service, so nobody who writes there is answered",
				fmt.Sprintf("use another channel, or keep OpenClaw for this one; "+
					"`chela config set %s.enabled false` ends this notice", key))
			continue
		}
		c.addLoss(Broken, name, "chela is not on this chat service, and no other is set up, so no chat can reach it",
			fmt.Sprintf("set up one of %s, as `chela docs channels` shows; "+
				"or, to do without chats, run `chela config set %s.enabled false`",
				services, key))
	}
}

// pendingJobs reports OpenClaw's jobs that chela does not run, and returns those that an import would add.
func (c *stateChecker) pendingJobs(ctx context.Context) []cron.Job {
	if c.cfg.Home == c.cfg.StateDir {
		return nil
	}
	importable, impossible := openclaw.PendingJobs(ctx, openclaw.Options{Dir: c.cfg.Home, Config: c.cfg, Store: c.store, Now: c.now})
	if len(importable) > 0 {
		c.addLoss(Lost, "OpenClaw's jobs", "these do not run until they are imported: "+jobNames(importable), "run `chela import openclaw`")
	}
	for _, item := range impossible {
		c.addLoss(Lost, "job "+item.Name, "cannot be imported: "+strings.Join(item.Notes, "; "),
			"add a job in its place with `chela cron add`; removing it from OpenClaw ends this notice")
	}
	return importable
}
