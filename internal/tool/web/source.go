// Package web has the tools web_fetch and web_search.
package web

import (
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/provider/models"
	"github.com/chela-agent/chela/internal/tool"
)

// A Source gives a run the web tools.
type Source struct {
	Models *models.Catalog
	// GatewayPorts returns the ports that are the gateway's on this machine.
	GatewayPorts func(*config.Config) []uint16
}

// Tools is the [tool.Source]. It leaves out a tool whose settings are invalid, since those may have been meant as limits.
func (s Source) Tools(run *tool.Run) []tool.Tool {
	fetching, err := s.configuredFetch(run)
	run.NoteOff(fetchName, err)
	searching, err := s.configuredSearch(run)
	run.NoteOff("web_search", err)
	return append(fetching, searching...)
}

func (s Source) configuredFetch(run *tool.Run) ([]tool.Tool, error) {
	settings, err := run.Config.Web.Fetch.Get()
	if err != nil || !settings.Enabled {
		return nil, err
	}
	return []tool.Tool{s.fetchTool(settings, run)}, nil
}

func (s Source) configuredSearch(run *tool.Run) ([]tool.Tool, error) {
	settings, err := run.Config.Web.Search.Get()
	if err != nil || !settings.Enabled {
		return nil, err
	}
	engine, err := s.engine(run)
	if err != nil {
		return nil, err
	}
	return []tool.Tool{searchTool(engine, settings)}, nil
}
