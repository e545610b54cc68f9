package gateway

import (
	"net/url"

	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/gateway/account"
	"github.com/chela-agent/chela/internal/gateway/mailbox"
	"github.com/chela-agent/chela/internal/gateway/outbox"
	"github.com/chela-agent/chela/internal/gateway/queue"
	"github.com/chela-agent/chela/internal/gateway/schedule"
	"github.com/chela-agent/chela/internal/guard/netgate"
	"github.com/chela-agent/chela/internal/provider/models"
	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/internal/tool"
)

// A Link is how a runtime's turns reach the gateway, whether that is in their process or another.
type Link struct {
	find  func() (p Presence, running bool)
	queue func(*store.Store) queue.Queue
}

// RemoteLink returns the link to whichever gateway find gives at each use.
func RemoteLink(find func() (p Presence, running bool)) Link {
	return Link{find: find, queue: queue.New}
}

// Services reports whether a gateway runs, and the chat services that it is on.
func (l Link) Services() (names []string, running bool) {
	p, running := l.find()
	if !running {
		return nil, false
	}
	return account.Services(p.Channels), true
}

// Ports returns the port that a config gives the gateway, and that of the one which runs, as a flag may have chosen another.
func (l Link) Ports(cfg *config.Config) (ports []uint16) {
	if port, err := cfg.Gateway.Network.Value.PortIn(cfg.Env); err == nil {
		ports = append(ports, port)
	}
	p, running := l.find()
	if u, err := url.Parse(p.URL); running && err == nil {
		ports = append(ports, netgate.DestinationAt(u).Port)
	}
	return ports
}

// MessageTool is the [tool.Source] of the message tool, which needs a gateway that is on a chat service.
func (l Link) MessageTool(run *tool.Run) []tool.Tool {
	if services, _ := l.Services(); len(services) == 0 {
		return nil
	}
	accounts := func() []account.Status {
		p, _ := l.find()
		return p.Channels
	}
	return []tool.Tool{outbox.MessageTool(run, l.writer(run), accounts)}
}

// CronTool returns the [tool.Source] of the cron tool. An isolated run has none, so that jobs do not breed unseen.
func (l Link) CronTool(catalog *models.Catalog) tool.Source {
	return func(run *tool.Run) []tool.Tool {
		if enabled, _ := run.Config.Cron.Get(); !enabled || run.Isolated {
			return nil
		}
		return []tool.Tool{schedule.CronTool(run, l.writer(run), catalog, l.Services)}
	}
}

func (l Link) writer(run *tool.Run) *mailbox.Writer {
	return mailbox.NewWriter(l.queue(run.Store), run.Now)
}
