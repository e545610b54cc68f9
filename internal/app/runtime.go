package app

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/agent/workspaces"
	"github.com/chela-agent/chela/internal/base/redact"
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/gateway"
	"github.com/chela-agent/chela/internal/guard/budget"
	"github.com/chela-agent/chela/internal/provider"
	"github.com/chela-agent/chela/internal/provider/models"
	"github.com/chela-agent/chela/internal/provider/oauth"
	"github.com/chela-agent/chela/internal/setup/shim"
	"github.com/chela-agent/chela/internal/setup/update"
	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/internal/tool"
	"github.com/chela-agent/chela/internal/tool/admin"
	"github.com/chela-agent/chela/internal/tool/browser"
	"github.com/chela-agent/chela/internal/tool/exec"
	"github.com/chela-agent/chela/internal/tool/files"
	"github.com/chela-agent/chela/internal/tool/mcp"
	"github.com/chela-agent/chela/internal/tool/notes"
	"github.com/chela-agent/chela/internal/tool/sessions"
	"github.com/chela-agent/chela/internal/tool/web"
	"github.com/chela-agent/chela/internal/ui/report"
	"github.com/chela-agent/chela/llm"
)

// A Base is what all of a process's runtimes have in common, whatever the config says.
type Base struct {
	Store *store.Store
	Now   func() time.Time
	// OpenModel is [provider.Open], unless a test scripts the model.
	OpenModel func(llm.Model, provider.Endpoint) (models.Client, error)
}

// Runtime returns the runtime for a config, in a process that runs no gateway.
func (b Base) Runtime(cfg *config.Config) (rt *agent.Runtime) {
	return b.LinkedRuntime(cfg, gateway.RemoteLink(func() (gateway.Presence, bool) { return gateway.Find(rt) }))
}

// LinkedRuntime returns the runtime for a config. Its turns reach the gateway through the link.
func (b Base) LinkedRuntime(cfg *config.Config, link gateway.Link) *agent.Runtime {
	hostname, _ := os.Hostname() // The prompt leaves out what is unknown.
	self, _ := os.Executable()   // Without it, chela's own commands need approval like any other.
	home, mask := cfg.Source.Host.Home, newMask(cfg)
	catalog := &models.Catalog{Config: cfg, Now: b.Now, Open: b.OpenModel, ShowOllama: provider.ShowOllama}
	folders := &workspaces.Set{Config: cfg, Store: b.Store, Home: home, Now: b.Now, Mask: mask}
	servers := &mcp.Source{Config: cfg, Version: version()}
	browsers := &browser.Source{}
	meter := budget.Meter{Config: cfg, Store: b.Store, Now: b.Now}
	return &agent.Runtime{
		Config: cfg, Store: b.Store, Home: home, Self: self, Hostname: hostname, Version: version(), Now: b.Now, Mask: mask,
		Models: catalog, Workspaces: folders, Gateway: link.Services, Budget: meter,
		Tools: []tool.Source{
			files.Tools,
			exec.Source{OpenClaw: shim.Shim{Version: version(), Gateway: link.Services}.For}.Tools,
			sessions.StatusTool(spending(meter)),
			notes.Source{Models: catalog, Hostname: hostname}.Tools,
			web.Source{Models: catalog, GatewayPorts: link.Ports}.Tools,
			browsers.Tools,
			sessions.Tools,
			link.MessageTool,
			link.CronTool(catalog),
			admin.Source(update.Installation{Self: self, Version: version()}),
			servers.Tools,
		},
		NoteTools: files.NoteTools,
		Services:  []io.Closer{folders, servers, browsers},
	}
}

// spending describes an agent's costs and limits as `/budget` does.
func spending(meter budget.Meter) sessions.Spending {
	return func(ctx context.Context, settings config.Agent) (string, error) {
		b, err := report.BudgetOf(ctx, meter, settings)
		return b.Text(), err
	}
}

// newMask hides a config's secrets, and the tokens of its sign-ins, which change while a runtime lasts.
func newMask(cfg *config.Config) func(string) string {
	configured, signIns := redact.New(cfg.Secrets.Values), signInsOf(cfg)
	return func(text string) string { return configured(signIns.Mask(text)) }
}

func signInsOf(cfg *config.Config) *oauth.Masker {
	return &oauth.Masker{Dir: filepath.Join(cfg.StateDir, config.SignInsDir)}
}

// open returns a runtime on the store and the clock that the environment names.
func open(cfg *config.Config) (*agent.Runtime, error) {
	now, err := clock(os.Getenv("CHELA_NOW"))
	if err != nil {
		return nil, err
	}
	db, err := openStore(cfg)
	if err != nil {
		return nil, err
	}
	return Base{Store: db, Now: now, OpenModel: provider.Open}.Runtime(cfg), nil
}

func reopen(rt *agent.Runtime, cfg *config.Config) *agent.Runtime { return baseOf(rt).Runtime(cfg) }

func baseOf(rt *agent.Runtime) Base {
	return Base{Store: rt.Store, Now: rt.Now, OpenModel: rt.Models.Open}
}

const leaseVariable = "CHELA_LEASE_SECONDS"

// openStore returns the PostgreSQL store that the environment names, or else the state folder's.
func openStore(cfg *config.Config) (*store.Store, error) {
	url := cfg.Env.Get(config.DatabaseVariable)
	if url == "" {
		return store.New(cfg.StateDir), nil
	}
	lease := store.DefaultLease
	if text := cfg.Env.Get(leaseVariable); text != "" {
		seconds, err := strconv.ParseUint(text, 10, 16)
		if err != nil || seconds == 0 {
			return nil, fmt.Errorf("%s is %q, not a whole number of seconds", leaseVariable, text)
		}
		lease = time.Duration(seconds) * time.Second
	}
	s, err := store.NewPostgres(cfg.StateDir, url, lease)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", config.DatabaseVariable, err)
	}
	return s, nil
}

// clock returns the real clock, or one that runs on from start.
func clock(start string) (func() time.Time, error) {
	if start == "" {
		return time.Now, nil
	}
	at, err := time.Parse(time.RFC3339, start)
	if err != nil {
		return nil, fmt.Errorf("CHELA_NOW is %q, not a time such as 2027-01-11T07:00:00Z", start)
	}
	began := time.Now()
	return func() time.Time { return at.Add(time.Since(began)) }, nil
}
