// Package web has the tools web_fetch and web_search.
package web

import (
	"github.com/chela-agent/chela/internal/provider/models"
	"github.com/chela-agent/chela/internal/tool"
	"github.com/chela-agent/chela/internal/tool/web/fetch"
)

// A Source gives a run the web tools.
type Source struct{ Models *models.Catalog }

// Tools is the [tool.Source]. It leaves out a tool whose settings are invalid, since those may have been meant as limits.
func (s Source) Tools(run *tool.Run) []tool.Tool {
	fetching, err := configuredFetch(run)
	run.NoteOff("web_fetch", err)
	searching, err := s.configuredSearch(run)
	run.NoteOff("web_search", err)
	return append(fetching, searching...)
}

func configuredFetch(run *tool.Run) ([]tool.Tool, error) {
	settings, err := run.Config.Web.Fetch.Get()
	if err != nil || !settings.Enabled {
		return nil, err
	}
	return []tool.Tool{fetchTool(fetch.Settings(settings), run)}, nil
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
