package dashboard

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/base/diff"
	"github.com/chela-agent/chela/internal/base/tokens"
	"github.com/chela-agent/chela/internal/ui/report"
	"github.com/chela-agent/chela/prompt"
)

// A ContextQuery says whose next request to show.
type ContextQuery struct {
	Address agent.Address `json:"address"`
	Mode    prompt.Mode   `json:"mode"`
	// Unsaved is an edit, to be priced as if it were saved.
	Unsaved *File `json:"unsaved"`
}

// Context is `chela context --json`, with the texts.
type Context struct {
	report.Context
	Groups []report.Group `json:"groups"`
	// Notes has, for each file, what the text that is sent does not show.
	Notes    map[string]FileNotes `json:"notes"`
	NextDiff string               `json:"nextDiff"`
}

// FileNotes say how a file on disk differs from what is sent.
type FileNotes struct {
	Editable bool   `json:"editable"`
	Frozen   bool   `json:"frozen"`   // it has grown, and a notice carries the addition
	Lost     string `json:"lost"`     // the start of the lines that were cut
	HookDiff string `json:"hookDiff"` // from the file on disk to the hooks' version
}

const shownLostTokens = 20_000

// ShowContext calls no model and changes nothing.
func ShowContext(ctx context.Context, rt *agent.Runtime, q ContextQuery) (Context, error) {
	if !slices.Contains([]prompt.Mode{"", prompt.Full, prompt.Minimal, prompt.None}, q.Mode) {
		return Context{}, fmt.Errorf("the mode is full, minimal or none, not %.40q", q.Mode)
	}
	s, err := rt.Peek(ctx, q.Address)
	if err != nil {
		return Context{}, err
	}
	var unsaved []prompt.File
	if q.Unsaved != nil {
		unsaved = append(unsaved, prompt.File{Name: q.Unsaved.Name, Content: q.Unsaved.Text})
	}
	preview, err := s.Preview(ctx, q.Mode, unsaved...)
	if err != nil {
		return Context{}, err
	}
	measured, err := report.Measure(ctx, s, preview)
	if err != nil {
		return Context{}, err
	}
	saved, err := s.Workspace().Editor().Files()
	return Context{measured, measured.Report.Groups(preview), notes(preview, saved), preview.Diff}, err
}

func notes(p agent.Preview, saved []prompt.File) map[string]FileNotes {
	all, onDisk := map[string]FileNotes{}, map[string]prompt.File{}
	for _, f := range saved {
		onDisk[f.Name] = f
	}
	hooked := map[string]bool{}
	for _, change := range p.HookChanges {
		hooked[change.File] = true
	}
	for i, injected := range p.Draft.Prompt.Files {
		content := p.Files[i].Content
		disk, listed := onDisk[injected.Name]
		n := FileNotes{
			Editable: listed && !disk.Unreadable,
			Frozen:   injected.Text != "" && !strings.Contains(p.Request.System, injected.Text+"\n</chela:file>"),
		}
		if cut := injected.Cut; cut != nil {
			lines := strings.SplitN(content, "\n", cut.LastLine+1)
			n.Lost = tokens.Prefix(strings.Join(lines[cut.FirstLine-1:cut.LastLine], "\n"), shownLostTokens)
		}
		if hooked[injected.Name] && listed {
			n.HookDiff = diff.Unified(disk.Content, content)
		}
		all[injected.Name] = n
	}
	return all
}

// A File is one of an agent's bootstrap files, in an editor.
type File struct {
	Agent string `json:"agent"`
	Name  string `json:"name"`
	Text  string `json:"text"`
	// Was is the text that an edit started from.
	Was string `json:"was"`
}

// OpenFile returns the named file as it is on disk.
func OpenFile(ctx context.Context, rt *agent.Runtime, f File) (File, error) {
	s, err := rt.Peek(ctx, agent.Address{Agent: f.Agent})
	if err != nil {
		return File{}, err
	}
	saved, err := s.Workspace().Editor().File(f.Name)
	return File{f.Agent, f.Name, saved.Content, saved.Content}, err
}

// SaveFile fails with [workspaces.ErrChanged] rather than overwrite a newer text.
func SaveFile(ctx context.Context, rt *agent.Runtime, f File) (File, error) {
	s, err := rt.Peek(ctx, agent.Address{Agent: f.Agent})
	if err != nil {
		return File{}, err
	}
	if err := s.Workspace().Editor().Save(ctx, f.Name, f.Was, f.Text); err != nil {
		return File{}, err
	}
	return OpenFile(ctx, rt, f)
}

const chartedDays = 30

// ShowCost returns what an agent has spent of late.
func ShowCost(ctx context.Context, rt *agent.Runtime, addr agent.Address) (report.Spending, error) {
	s, err := rt.Peek(ctx, addr)
	if err != nil {
		return report.Spending{}, err
	}
	return report.NewSpending(ctx, s, chartedDays)
}
