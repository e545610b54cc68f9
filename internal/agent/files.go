package agent

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"path/filepath"
	"strings"

	"github.com/chela-agent/chela/internal/base/atomicfile"
	"github.com/chela-agent/chela/internal/base/seen"
	"github.com/chela-agent/chela/internal/guard/fileaccess"
	"github.com/chela-agent/chela/internal/guard/policy"
	"github.com/chela-agent/chela/internal/store/undo"
	"github.com/chela-agent/chela/internal/tool"
	"github.com/chela-agent/chela/llm"
	"github.com/chela-agent/chela/prompt"
	"github.com/chela-agent/chela/window"
)

// turnFiles is what a turn's file tools keep from step to step. A preview uses the zero value.
type turnFiles struct {
	seen    seen.Set
	journal *undo.Journal
}

// journalKey is the context's key for the journal of the turn whose tool call started a sub-agent.
type journalKey struct{}

// open starts the turn's journal, and clears the workspace of what killed writes have left. It returns warnings.
func (f *turnFiles) open(ctx context.Context, s *Session, m Message) []string {
	parent, started := ctx.Value(journalKey{}).(*undo.Journal)
	if started && s.Audience.Key.Kind == policy.Subagent { // One undo takes back a turn with all that it delegated.
		f.journal = parent
	} else {
		f.journal = s.UndoStore().Journal(undo.Origin{
			Agent: s.Agent.ID, Conversation: undoName(s.Conversation), Unattended: s.Apart() || m.Tag == CronTag, Ticket: m.Ticket,
		})
	}
	if err := sweeper(s).Sweep(); err != nil {
		return []string{"the workspace was not cleared of temporary files: " + err.Error()}
	}
	return nil
}

// share returns the context for a tool call, through which a sub-agent finds the journal.
func (f *turnFiles) share(ctx context.Context) context.Context {
	return context.WithValue(ctx, journalKey{}, f.journal)
}

func (f *turnFiles) tools(s *Session, p *plan) tool.Files {
	return tool.Files{Editor: fileaccess.Editor{Rules: p.site.Reach, Journal: f.journal}, Seen: &f.seen, Mask: s.Mask}
}

// observe sets what the model has seen to the text of files in the request that it has just answered.
func (f *turnFiles) observe(p *plan, w *window.Window, request llm.Request) {
	var spans []seen.Span
	for i, injected := range p.draft.Prompt.Files {
		file := p.site.Files[i]
		if !file.Missing && !file.Virtual {
			path := fileaccess.RealPath(filepath.Join(p.site.Agent.Workspace, file.Path))
			spans = append(spans, injectedSpans(path, file.Content, injected, request.System)...)
		}
	}
	f.seen.Reset(append(spans, w.FileSpans(request)...))
}

// injectedSpans returns what the prompt shows of a bootstrap file: all of it, or the lines before and after its cut.
func injectedSpans(path, content string, injected prompt.InjectedFile, system string) []seen.Span {
	switch {
	case injected.Cut == nil:
		return []seen.Span{seen.NewSpan(seen.Shown, path, 0, content)}
	case !strings.Contains(system, injected.Text): // The cached prompt is older, and was cut elsewhere.
		return nil
	}
	var headEnd, tailStart, number int
	for line := range strings.Lines(content) {
		if number++; number > injected.Cut.LastLine {
			break
		}
		if tailStart += len(line); number < injected.Cut.FirstLine {
			headEnd = tailStart
		}
	}
	return []seen.Span{seen.NewSpan(seen.Shown, path, 0, content[:headEnd]), seen.NewSpan(seen.Shown, path, tailStart, content[tailStart:])}
}

// sweeper clears the agent's workspace, and has the lock that each writer of its files takes.
func sweeper(s *Session) atomicfile.Sweeper {
	sum := sha256.Sum256([]byte(s.Agent.Workspace))
	return atomicfile.Sweeper{
		Dir:    s.Agent.Workspace,
		Marker: filepath.Join(s.Config.StateDir, "swept", hex.EncodeToString(sum[:12])),
		Lock:   func() (func(), error) { return s.Store.Lock(context.Background(), "files "+s.Agent.Workspace) },
	}
}
