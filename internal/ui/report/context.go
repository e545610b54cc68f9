package report

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/base/tokenizer"
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/llm"
	"github.com/chela-agent/chela/prompt"
	"github.com/chela-agent/chela/window"
)

// Context describes the next request. Its JSON form extends OpenClaw's.
// Characters are code points; tokens in Report are estimates.
type Context struct {
	Report   Report   `json:"report"`
	Session  Session  `json:"session"`
	Turns    []Turn   `json:"turns"` // the latest, oldest first
	Daily    Daily    `json:"daily"`
	Warnings []string `json:"warnings"`

	width int // of the screen, or 0 to draw no bars
}

// Report sizes each part of a request.
type Report struct {
	Source                 string  `json:"source"`
	Tokenizer              string  `json:"tokenizer"`
	Model                  string  `json:"model"`
	WorkspaceDir           string  `json:"workspaceDir"`
	Starter                bool    `json:"starter"`
	BootstrapMaxChars      int     `json:"bootstrapMaxChars"`
	BootstrapTotalMaxChars int     `json:"bootstrapTotalMaxChars"`
	Sandbox                Sandbox `json:"sandbox"`

	Tokens       int          `json:"tokens"` // of the whole request
	SystemPrompt SystemPrompt `json:"systemPrompt"`
	Files        []File       `json:"injectedWorkspaceFiles"`
	Hooks        HookRuns     `json:"hooks,omitempty"`
	Skills       Skills       `json:"skills"`
	Tools        Tools        `json:"tools"`
	History      History      `json:"history"`
}

// Sandbox says whether the run is sandboxed.
type Sandbox struct {
	Mode      string `json:"mode"`
	Sandboxed bool   `json:"sandboxed"`
}

// A Size is the length of some text.
type Size struct {
	Chars  int `json:"chars"`
	Tokens int `json:"tokens"`
}

// SystemPrompt sizes the system prompt and its sections.
type SystemPrompt struct {
	Size
	ProjectContextChars    int       `json:"projectContextChars"`
	NonProjectContextChars int       `json:"nonProjectContextChars"`
	Sections               []Section `json:"sections"`
}

// A Section is one of the system prompt's.
type Section struct {
	Name string `json:"name"`
	Size
}

// A File is a bootstrap file.
type File struct {
	Name          string `json:"name"`
	Path          string `json:"path"`
	Missing       bool   `json:"missing"`
	Skipped       bool   `json:"skipped"` // It is Missing because it could not be read.
	RawChars      int    `json:"rawChars"`
	InjectedChars int    `json:"injectedChars"`
	Tokens        int    `json:"tokens"`
	Truncated     bool   `json:"truncated"`
	Cut           *Cut   `json:"cut,omitempty"`
}

// A Cut is [prompt.Cut], with JSON names.
type Cut struct {
	FirstLine    int        `json:"firstLine"`
	LastLine     int        `json:"lastLine"`
	Headings     []string   `json:"headings,omitempty"`
	MoreHeadings int        `json:"moreHeadings,omitempty"`
	Cap          prompt.Cap `json:"cap"`
}

// Skills sizes the catalog.
type Skills struct {
	PromptChars int          `json:"promptChars"`
	Omitted     int          `json:"omitted"`
	Entries     []SkillEntry `json:"entries"`
}

// A SkillEntry is a line of the catalog.
type SkillEntry struct {
	Name       string `json:"name"`
	BlockChars int    `json:"blockChars"`
	Tokens     int    `json:"tokens"`
	Shortened  bool   `json:"shortened"`
}

// Tools sizes the Tooling section and the schemas.
type Tools struct {
	ListChars    int         `json:"listChars"`
	SchemaChars  int         `json:"schemaChars"`
	SchemaTokens int         `json:"schemaTokens"`
	Entries      []ToolEntry `json:"entries"`
}

// A ToolEntry is a tool. One that is described on demand has no schema in the request.
type ToolEntry struct {
	Name            string `json:"name"`
	SummaryChars    int    `json:"summaryChars"`
	SchemaChars     int    `json:"schemaChars"`
	SchemaTokens    int    `json:"schemaTokens"`
	PropertiesCount int    `json:"propertiesCount"`
}

// History sizes the messages, as they will be sent.
type History struct {
	Size
	Messages int `json:"messages"`
	Notices  int `json:"notices"`

	messageTokens []int
}

// Session has the provider's own counts for the conversation's last request.
type Session struct {
	Key           string `json:"key"`
	Shared        bool   `json:"shared"`
	TotalTokens   int    `json:"totalTokens"`
	InputTokens   int    `json:"inputTokens"`
	OutputTokens  int    `json:"outputTokens"`
	ContextTokens int    `json:"contextTokens"`
	// NextMiss says why the next request will miss the cache, if it will.
	NextMiss string `json:"nextMiss,omitempty"`
	// NextRenewal is when the cache is to be renewed, if it is.
	NextRenewal *time.Time `json:"nextRenewal,omitempty"`
}

// NewContext measures the request that a turn would send now.
func NewContext(ctx context.Context, s *agent.Session) (Context, error) {
	preview, err := s.Preview(ctx, "")
	if err != nil {
		return Context{}, err
	}
	return Measure(ctx, s, preview)
}

// Measure describes the request of a preview.
func Measure(ctx context.Context, s *agent.Session, preview agent.Preview) (Context, error) {
	calls, err := latestCalls(ctx, s.Runtime.Store, s.Conversation)
	if err != nil {
		return Context{}, err
	}
	c := Context{
		Report: newReport(s.Agent, preview),
		Session: Session{
			Key: s.Conversation.Key, Shared: s.Audience.Shared, ContextTokens: preview.Draft.Model.ContextWindow, NextMiss: preview.Cause,
		},
		Turns:    latestTurns(calls, s.Agent.Zone),
		Warnings: append([]string{}, preview.Warnings...),
	}
	if at, planned := s.Conversation.Idle.Due[string(store.Renewal)]; planned {
		c.Session.NextRenewal = new(at.In(s.Agent.Zone))
	}
	c.Daily = newDaily(c.Report, preview.Draft, calls)
	for _, call := range calls {
		if isOfTurn(call) {
			c.Session.InputTokens, c.Session.OutputTokens = call.Usage.Input(), call.Usage.Output
		}
	}
	c.Session.TotalTokens = c.Session.InputTokens + c.Session.OutputTokens
	return c, nil
}

func newReport(settings config.Agent, p agent.Preview) Report {
	r := Report{
		Source: "estimate", Tokenizer: tokenizer.Name, Model: p.Draft.Model.Ref(),
		WorkspaceDir: settings.Workspace, Starter: p.Starter,
		BootstrapMaxChars: settings.BootstrapMaxChars, BootstrapTotalMaxChars: settings.BootstrapTotalMaxChars,
		Sandbox: Sandbox{settings.Sandbox.Mode.Value, p.Policy.Sandboxed},
		Files:   []File{},
		Skills:  Skills{Omitted: p.Draft.Prompt.Catalog.Omitted, Entries: []SkillEntry{}},
		Tools:   newTools(p.Tools, p.Request.Tools),
		History: newHistory(p),
		Hooks:   NewHookRuns(p),
	}
	r.SystemPrompt.Size = measure(p.Request.System)
	for _, section := range p.Sections {
		r.SystemPrompt.Sections = append(r.SystemPrompt.Sections, Section{section.Name, measure(section.Text)})
	}
	r.SystemPrompt.ProjectContextChars = r.section(prompt.FilesSection).Chars
	r.SystemPrompt.NonProjectContextChars = r.SystemPrompt.Chars - r.SystemPrompt.ProjectContextChars
	r.Skills.PromptChars, r.Tools.ListChars = r.section(prompt.SkillsSection).Chars, r.section(prompt.ToolsSection).Chars
	r.Tokens = r.SystemPrompt.Tokens + r.Tools.SchemaTokens + r.History.Tokens

	for i, f := range p.Draft.Prompt.Files {
		r.Files = append(r.Files, File{
			Name: f.Name, Path: p.Env.Access.HostPath(cmp.Or(p.Files[i].Path, f.Name)), Missing: f.Missing, Skipped: p.Files[i].Unreadable,
			RawChars: f.RawChars, InjectedChars: f.Chars, Tokens: tokenizer.Count(f.Text), Truncated: f.Cut != nil, Cut: (*Cut)(f.Cut),
		})
	}
	for _, entry := range p.Draft.Prompt.Catalog.Entries {
		size := measure(entry.Text)
		r.Skills.Entries = append(r.Skills.Entries, SkillEntry{entry.Name, size.Chars, size.Tokens, entry.Shortened})
	}
	return r
}

func (r Report) section(name string) Size {
	for _, section := range r.SystemPrompt.Sections {
		if section.Name == name {
			return section.Size
		}
	}
	return Size{}
}

func newTools(listed []prompt.Tool, sent []llm.Tool) Tools {
	t := Tools{Entries: []ToolEntry{}}
	for _, tool := range listed {
		t.Entries = append(t.Entries, ToolEntry{Name: tool.Name, SummaryChars: utf8.RuneCountInString(tool.Summary)})
	}
	for _, tool := range sent {
		i := slices.IndexFunc(t.Entries, func(e ToolEntry) bool { return e.Name == tool.Name })
		if i < 0 { // The tool that describes and calls the others is not listed itself.
			i, t.Entries = len(t.Entries), append(t.Entries, ToolEntry{Name: tool.Name})
		}
		var schema struct{ Properties map[string]json.RawMessage }
		_ = json.Unmarshal(tool.Schema, &schema) // chela wrote the schema, so it is sound.
		size := measure(window.SchemaText(tool))
		t.Entries[i].SchemaChars, t.Entries[i].SchemaTokens, t.Entries[i].PropertiesCount = size.Chars, size.Tokens, len(schema.Properties)
		t.SchemaChars, t.SchemaTokens = t.SchemaChars+size.Chars, t.SchemaTokens+size.Tokens
	}
	return t
}

func newHistory(p agent.Preview) History {
	h := History{Messages: len(p.Request.Messages), Notices: len(p.Notices)}
	count := func(text string) int {
		size := measure(text)
		h.Chars += size.Chars
		return size.Tokens
	}
	for i := range p.Request.Messages {
		size := window.Size(llm.Request{Messages: p.Request.Messages[i : i+1]}, count)
		h.Tokens, h.messageTokens = h.Tokens+size, append(h.messageTokens, size)
	}
	return h
}

func measure(text string) Size { return Size{utf8.RuneCountInString(text), tokenizer.Count(text)} }
