package gateway

import (
	"slices"

	"github.com/chela-agent/chela/internal/provider/models"
	"github.com/chela-agent/chela/internal/tool"
)

// A Link is how a runtime's turns reach the gateway, whether that is in their process or another.
type Link struct {
	find   func() (p Presence, running bool)
	posted func(lane string)
}

// RemoteLink returns the link to whichever gateway find gives at each use. That gateway finds what is posted by itself.
func RemoteLink(find func() (p Presence, running bool)) Link { return Link{find, func(string) {}} }

// Services reports whether a gateway runs, and the chat services that it is on.
func (l Link) Services() (names []string, running bool) {
	p, running := l.find()
	if !running {
		return nil, false
	}
	for _, c := range p.Channels {
		if c.State != "off" && !slices.Contains(names, c.Service) {
			names = append(names, c.Service)
		}
	}
	return names, true
}

// MessageTool is the [tool.Source] of the message tool, which needs a gateway that is on a chat service.
func (l Link) MessageTool(run *tool.Run) []tool.Tool {
	if services, _ := l.Services(); len(services) == 0 {
		return nil
	}
	return []tool.Tool{messageTool(messenger{run, l}, run.Attacher())}
}

// CronTool returns the [tool.Source] of the cron tool. An isolated run has none, so that jobs do not breed unseen.
func (l Link) CronTool(catalog *models.Catalog) tool.Source {
	return func(run *tool.Run) []tool.Tool {
		if enabled, _ := run.Config.CronEnabled(); !enabled || run.Isolated {
			return nil
		}
		jobs := Jobs{
			config: run.Config, store: run.Store, models: catalog, now: run.Now, gateway: l.Services,
			agent: run.Agent, audience: run.Policy.Audience, key: run.Conversation.Key, trusted: !run.Policy.Shared && !run.Policy.Sandboxed,
		}
		if run.Policy.Shared {
			return []tool.Tool{cronTool(redactedJobs{jobs})}
		}
		return []tool.Tool{cronTool(jobs)}
	}
}
