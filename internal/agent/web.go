package agent

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/tool"
	"github.com/chela-agent/chela/internal/tool/web/brave"
	"github.com/chela-agent/chela/internal/tool/web/fetch"
)

// webTools leaves out a tool whose settings are at fault, since they may have been limits.
func (s *Session) webTools(p *plan) []tool.Tool {
	fetching, err := s.fetchTool()
	p.noteOff("web_fetch", err)
	searching, err := s.searchTool()
	p.noteOff("web_search", err)
	return append(fetching, searching...)
}

// noteOff tells the owner why a tool that the run could have had is missing.
func (p *plan) noteOff(tool string, err error) {
	if err != nil && p.policy.Offers(tool).Allowed {
		p.faults = append(p.faults, fmt.Sprintf("%s is off: %v", tool, err))
	}
}

func (s *Session) fetchTool() ([]tool.Tool, error) {
	settings := fetch.Defaults()
	if err := s.Config.Section("tools.web.fetch", &settings); err != nil || !settings.Enabled {
		return nil, err
	}
	return []tool.Tool{tool.WebFetch(settings)}, nil
}

type searchSettings struct {
	Enabled        bool        `key:"enabled"`
	Provider       string      `key:"provider"`
	APIKey         config.Text `key:"apiKey,secret"`
	BaseURL        string      `key:"baseUrl"`
	MaxResults     int         `key:"maxResults"`
	TimeoutSeconds int         `key:"timeoutSeconds"`
}

func (s *Session) searchTool() ([]tool.Tool, error) {
	settings := searchSettings{Enabled: true, MaxResults: 5, TimeoutSeconds: 30}
	// Later versions of OpenClaw keep the key with a plug-in.
	err := cmp.Or(s.Config.Section("plugins.entries.brave.config.webSearch", &settings), s.Config.Section("tools.web.search", &settings))
	inherited := s.Config.Getenv("BRAVE_API_KEY")
	switch {
	case err != nil || !settings.Enabled:
		return nil, err
	case settings.Provider != "" && !strings.EqualFold(settings.Provider, "brave"):
		return nil, fmt.Errorf("tools.web.search.provider is %q, which is not supported; only \"brave\" is", settings.Provider)
	case !settings.APIKey.IsSet() && inherited == "":
		return nil, nil
	}
	key, err := settings.APIKey.Value()
	if err != nil {
		return nil, err
	}
	client := brave.Client{BaseURL: settings.BaseURL, Key: cmp.Or(key, inherited), Timeout: time.Duration(settings.TimeoutSeconds) * time.Second}
	return []tool.Tool{tool.WebSearch(client, settings.MaxResults)}, nil
}
