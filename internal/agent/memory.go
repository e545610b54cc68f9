package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/guard/execenv"
	"github.com/chela-agent/chela/internal/memory"
	"github.com/chela-agent/chela/internal/provider"
	"github.com/chela-agent/chela/internal/tool"
	"github.com/chela-agent/chela/workspace"
)

type memorySettings struct {
	MaxResults int             `key:"query.maxResults"`
	MinScore   float64         `key:"query.minScore"`
	Provider   string          `key:"provider"`
	Model      string          `key:"model"`
	Remote     config.Provider `key:"remote"`
}

// readMemorySettings fills a struct from the older and the newer place; an agent's own entry wins over both.
func (s *Session) readMemorySettings(into any) error {
	return cmp.Or(
		s.Config.Section("memory.search", into),
		s.Config.AgentSection(s.Agent, "memorySearch", into),
		s.Config.AgentSection(s.Agent, "memory.search", into),
	)
}

// memoryOff says why this run cannot use the notes, or is empty. It reads only the switches, as every turn does.
func (s *Session) memoryOff() (reason string, err error) {
	switches := struct {
		Enabled bool   `key:"enabled"`
		Plugin  string `key:"memory"`
	}{Enabled: true}
	err = cmp.Or(s.readMemorySettings(&switches), s.Config.Section("plugins.slots", &switches))
	switch {
	case s.Audience.Shared:
		return "this run is shared", nil
	case err != nil:
		return err.Error(), err
	case !switches.Enabled:
		return "memorySearch.enabled is false", nil
	case switches.Plugin == "none":
		return `plugins.slots.memory is "none"`, nil
	}
	return "", nil
}

func (s *Session) memoryTools(p *plan, files tool.Files) []tool.Tool {
	if reason, err := s.memoryOff(); reason != "" {
		if err != nil {
			p.faults = append(p.faults, "memory search is off: "+reason)
		}
		return nil
	}
	return []tool.Tool{
		tool.MemorySearch(func(ctx context.Context, q memory.Query) (memory.Found, error) { return s.searchMemory(ctx, p, q) }),
		tool.MemoryGet(files, p.site.Workdir(), func() memory.Notes { return s.notes(p) }),
	}
}

// SearchMemory finds what the memory_search tool would in the conversation's next turn.
func (s *Session) SearchMemory(ctx context.Context, q memory.Query) (memory.Found, error) {
	p, err := s.memoryPlan(ctx)
	if err != nil {
		return memory.Found{}, err
	}
	return s.searchMemory(ctx, p, q)
}

// IndexMemory leaves the next search nothing to index or embed.
func (s *Session) IndexMemory(ctx context.Context) (memory.Indexed, error) {
	p, err := s.memoryPlan(ctx)
	if err != nil {
		return memory.Indexed{}, err
	}
	m, _, err := s.memory(p)
	if err != nil {
		return memory.Indexed{}, err
	}
	return m.Update(ctx)
}

// memoryPlan plans a turn, since the model's window decides what is cut from the bootstrap files.
func (s *Session) memoryPlan(ctx context.Context) (*plan, error) {
	if reason, _ := s.memoryOff(); reason != "" {
		return nil, errors.New("memory search is off: " + reason)
	}
	refs, err := s.Models("")
	if err != nil {
		return nil, err
	}
	src, err := s.Sources(ctx)
	if err != nil {
		return nil, err
	}
	return s.plan(src, s.describe(refs[0]), "", s.mode(), new(turn)), nil
}

// memory returns one that searches by keywords even if the settings are at fault.
func (s *Session) memory(p *plan) (m memory.Memory, settings memorySettings, fault error) {
	indexed := s.Agent.Workspace
	if s.Store.IsShared() { // machines that share the state folder cannot share a SQLite file
		indexed = s.Hostname + ":" + indexed
	}
	m = memory.Memory{Notes: s.notes(p), Index: memory.IndexPath(s.Config.StateDir, indexed)}
	if fault = s.readMemorySettings(&settings); fault == nil {
		m.Embedder, fault = s.embedder(settings)
	}
	return m, settings, fault
}

func (s *Session) searchMemory(ctx context.Context, p *plan, q memory.Query) (memory.Found, error) {
	m, settings, fault := s.memory(p)
	q.Now, q.MaxResults, q.MinScore = s.now(), cmp.Or(q.MaxResults, settings.MaxResults), cmp.Or(q.MinScore, settings.MinScore)
	found, err := m.Search(ctx, q)
	if fault != nil {
		found.Warnings = append(found.Warnings, "searched by keywords alone: "+fault.Error())
	}
	return found, err
}

// notes takes the cut parts from the files as the hooks left them, since a hook may have been redacting.
func (s *Session) notes(p *plan) memory.Notes {
	host := execenv.HostReach(s.Config, s.Agent, s.Home)
	host.Injected = append([]string{workspace.Memory}, p.site.Reach.Injected...)
	notes := memory.Notes{Workspace: host.ReadableFS()}
	for i, injected := range p.draft.Prompt.Files {
		f, cut := p.site.Files[i], injected.Cut
		if f.Virtual {
			f.Path = f.Name
		}
		if cut != nil {
			notes.Excerpts = append(notes.Excerpts, memory.Excerpt{Path: f.Path, Content: f.Content, FirstLine: cut.FirstLine, LastLine: cut.LastLine})
		}
	}
	return notes
}

// embedder is nil unless the config names a provider or a server. A key that
// happens to be set is no permission to send the notes anywhere.
func (s *Session) embedder(settings memorySettings) (*memory.Embedder, error) {
	name := strings.ToLower(settings.Provider)
	switch name {
	case "none":
		return nil, nil
	case "local":
		return nil, errors.New(`memorySearch.provider "local" is not supported; serve the model with Ollama or llama.cpp`)
	case "", "auto", "openai-compatible":
		if name = ""; !settings.Remote.BaseURL.IsSet() {
			return nil, nil
		}
	case "gemini":
		name = "google"
	}
	usual := usualEmbeddings(name)
	endpoint, err := s.embeddingsEndpoint(name, settings.Remote, usual)
	if err != nil {
		return nil, err
	}
	e := &memory.Embedder{Model: cmp.Or(settings.Model, usual.model), Mask: s.Mask}
	if e.URL, e.Header, err = provider.Embeddings(name, endpoint); err != nil && settings.Remote.BaseURL.IsSet() {
		err = fmt.Errorf("memorySearch.remote: %w", err)
	}
	if err != nil {
		return nil, err
	}
	return e, nil
}

// embeddingsEndpoint lays memorySearch.remote over the provider's own settings.
func (s *Session) embeddingsEndpoint(name string, remote config.Provider, usual embeddingsService) (provider.Endpoint, error) {
	configured, headers := s.Config.Providers[name], map[string]config.Text{}
	maps.Copy(headers, configured.Headers)
	maps.Copy(headers, remote.Headers)
	if configured.Headers = headers; remote.BaseURL.IsSet() {
		configured.BaseURL = remote.BaseURL
	}
	endpoint, err := s.endpoint(name, configured)
	if remote.APIKey.IsSet() && (err == nil || errors.Is(err, config.ErrNoCredential)) {
		endpoint.KeySource = "memorySearch.remote.apiKey"
		endpoint.Key, err = remote.APIKey.Value()
	}
	endpoint.BaseURL, endpoint.Key = cmp.Or(endpoint.BaseURL, usual.baseURL), cmp.Or(endpoint.Key, s.Config.Getenv(usual.keyVariable))
	return endpoint, err
}

// An embeddingsService has an address and a key variable only if it is no built-in provider of models.
type embeddingsService struct{ model, baseURL, keyVariable string }

func usualEmbeddings(provider string) embeddingsService {
	switch provider {
	case "google":
		return embeddingsService{model: "gemini-embedding-001"}
	case "ollama":
		return embeddingsService{model: "nomic-embed-text"}
	case "voyage":
		return embeddingsService{"voyage-4-large", "https://api.voyageai.com/v1", "VOYAGE_API_KEY"}
	case "mistral":
		return embeddingsService{"mistral-embed", "https://api.mistral.ai/v1", "MISTRAL_API_KEY"}
	}
	return embeddingsService{model: "text-embedding-3-small"}
}
