// Package notes has the tools that search and read the agent's memory files: memory_search and memory_get.
package notes

import (
	"cmp"
	"context"
	"errors"

	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/guard/execenv"
	"github.com/chela-agent/chela/internal/memory"
	"github.com/chela-agent/chela/internal/provider/models"
	"github.com/chela-agent/chela/internal/tool"
	"github.com/chela-agent/chela/internal/tool/files"
	"github.com/chela-agent/chela/workspace"
)

// A Source gives runs their memory.
type Source struct {
	Models   *models.Catalog
	Hostname string
}

// Tools is the [tool.Source].
func (s Source) Tools(run *tool.Run) []tool.Tool {
	if reason, err := whyOff(run); reason != "" {
		if err != nil {
			run.Faults = append(run.Faults, "memory search is off: "+reason)
		}
		return nil
	}
	return []tool.Tool{
		searchTool(func(ctx context.Context, q memory.Query) (memory.Found, error) { return s.Search(ctx, run, q) }),
		getTool(files.Of(run), run.Env.Workdir(), func() memory.Notes { return notesOf(run) }),
	}
}

// Search finds what the memory_search tool would.
func (s Source) Search(ctx context.Context, run *tool.Run, q memory.Query) (memory.Found, error) {
	if reason, _ := whyOff(run); reason != "" {
		return memory.Found{}, errors.New("memory search is off: " + reason)
	}
	m, chosen, settingsErr := s.open(run)
	q.Now, q.MaxResults, q.MinScore = run.Now(), cmp.Or(q.MaxResults, chosen.MaxResults), cmp.Or(q.MinScore, chosen.MinScore)
	found, err := m.Search(ctx, q)
	if settingsErr != nil {
		found.Warnings = append(found.Warnings, "searched by keywords alone: "+settingsErr.Error())
	}
	return found, err
}

// Index brings the index and the embeddings up to date, so that the next search has nothing to add.
func (s Source) Index(ctx context.Context, run *tool.Run) (memory.Indexed, error) {
	if reason, _ := whyOff(run); reason != "" {
		return memory.Indexed{}, errors.New("memory search is off: " + reason)
	}
	m, _, err := s.open(run)
	if err != nil {
		return memory.Indexed{}, err
	}
	return m.Update(ctx)
}

// open returns the run's memory. If the search settings are invalid it says why, and the memory searches by keywords alone.
func (s Source) open(run *tool.Run) (m memory.Memory, chosen config.MemorySearch, settingsErr error) {
	indexed := run.Agent.Workspace
	if run.Store.IsPostgres() { // Machines that share the state folder cannot share a SQLite file.
		indexed = s.Hostname + ":" + indexed
	}
	m = memory.Memory{Notes: notesOf(run), Index: memory.IndexPath(run.Config.StateDir, indexed)}
	chosen, settingsErr = run.Agent.Memory.Search.Get()
	if settingsErr == nil {
		m.Embedder, settingsErr = s.embedder(run, chosen)
	}
	return m, chosen, settingsErr
}

// notesOf returns the run's notes, with the parts of bootstrap files that the prompt cut. Those come from the files as the
// hooks left them, since a hook may have redacted them.
func notesOf(run *tool.Run) memory.Notes {
	host := execenv.HostAccess(run.Config, run.Agent, run.Env.Home)
	host.Injected = append([]string{workspace.Memory}, run.Env.Access.Injected...)
	notes := memory.Notes{Workspace: host.ReadableFS()}
	for i, injected := range run.Turn.Prompt().Files {
		f, cut := run.Env.Files[i], injected.Cut
		if f.Virtual {
			f.Path = f.Name
		}
		if cut != nil {
			excerpt := memory.Excerpt{Path: f.Path, Content: f.Content, FirstLine: cut.FirstLine, LastLine: cut.LastLine}
			notes.Excerpts = append(notes.Excerpts, excerpt)
		}
	}
	return notes
}
