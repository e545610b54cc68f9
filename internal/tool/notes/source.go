// Package notes has the tools that search and read the agent's notes and past conversations: memory_search and memory_get.
package notes

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/chela-agent/chela/internal/memory"
	"github.com/chela-agent/chela/internal/provider/models"
	"github.com/chela-agent/chela/internal/tool"
	"github.com/chela-agent/chela/internal/tool/transcripts"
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
	return []tool.Tool{s.searchTool(run), getTool(run)}
}

// Search finds what the memory_search tool would, and also the turns that the model still has in front of it.
func (s Source) Search(ctx context.Context, run *tool.Run, q memory.Query) (memory.Found, error) {
	if reason, _ := whyOff(run); reason != "" {
		return memory.Found{}, errors.New("memory search is off: " + reason)
	}
	return s.search(ctx, run, transcripts.Of(run), q)
}

func (s Source) search(ctx context.Context, run *tool.Run, access transcripts.Access, q memory.Query) (memory.Found, error) {
	m, warnings, settingsErr := s.open(run, access)
	chosen := run.Agent.Memory.Search.Value
	q.Now, q.MaxResults, q.MinScore = run.Now(), cmp.Or(q.MaxResults, chosen.MaxResults), cmp.Or(q.MinScore, chosen.MinScore)
	found, err := m.Search(ctx, q)
	if err != nil {
		return found, err
	}
	found.Warnings = append(found.Warnings, warnings...)
	if settingsErr != nil && !run.Policy.Shared { // The error quotes the config, which is private.
		found.Warnings = append(found.Warnings, "searched by keywords alone: "+settingsErr.Error())
	}
	found.Results, err = access.Cite(ctx, found.Results)
	for i, r := range found.Results { // A message may hold a key that its writer pasted.
		if r.Date != "" {
			found.Results[i].Snippet = run.Mask(r.Snippet)
		}
	}
	return found, err
}

// Index brings the index and the embeddings up to date, so that the next search has nothing to add.
func (s Source) Index(ctx context.Context, run *tool.Run) (memory.Indexed, error) {
	if reason, _ := whyOff(run); reason != "" {
		return memory.Indexed{}, errors.New("memory search is off: " + reason)
	}
	m, warnings, err := s.open(run, transcripts.Of(run))
	if err != nil {
		return memory.Indexed{}, err
	}
	indexed, err := m.Update(ctx)
	indexed.Warnings = append(indexed.Warnings, warnings...)
	return indexed, err
}

// open returns the run's memory, which for a shared run has no notes. If the
// search settings are invalid it says why, and the memory searches by keywords alone.
func (s Source) open(run *tool.Run, access transcripts.Access) (m memory.Memory, warnings []string, settingsErr error) {
	machine := ""
	if run.Store.IsPostgres() { // Machines that share the state folder cannot share a SQLite file.
		machine = s.Hostname + ":"
	}
	chosen, settingsErr := run.Agent.Memory.Search.Get()
	m.Conversations = &memory.Conversations{
		Transcripts: access,
		Index:       memory.ConversationsIndexPath(run.Config.StateDir, machine+access.Audience()),
		// Naming an embeddings server for the notes is no permission to send it conversations.
		Embed: slices.Contains(chosen.Sources, "sessions"),
	}
	if !run.Policy.Shared && chosen.Searches("memory") {
		m.Notes, warnings = notesOf(run)
		m.Index = memory.IndexPath(run.Config.StateDir, machine+run.Agent.Workspace)
	}
	if settingsErr == nil && (m.Index != "" || m.Conversations.Embed) {
		m.Embedder, settingsErr = s.embedder(run, chosen)
	}
	return m, warnings, settingsErr
}
