package tool

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"sync"

	"github.com/chela-agent/chela/internal/base/process"
	"github.com/chela-agent/chela/internal/base/seen"
	"github.com/chela-agent/chela/internal/guard/approval"
	"github.com/chela-agent/chela/internal/guard/fileaccess"
	"github.com/chela-agent/chela/internal/guard/outsider"
	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/internal/store/undo"
	"github.com/chela-agent/chela/llm"
	"github.com/chela-agent/chela/prompt"
	"github.com/chela-agent/chela/window"
)

// State is what a turn's tools keep from step to step. A preview uses the zero value.
type State struct {
	// Jobs has the commands that end with the turn.
	Jobs       process.Table
	Background Background
	// Seen is the text of files that the model has in front of it.
	Seen seen.Set
	// Journal keeps what the turn replaces or deletes.
	Journal *undo.Journal
	// Grants is what the turn may reach beyond its container.
	Grants *approval.Granter
	// Exposure is what the model has read of outsiders' text.
	Exposure outsider.Exposure
	// Loan lets the turn's commands call its tools.
	Loan Loan

	mark *window.Outside // of the latest result

	mu      sync.Mutex // It guards notices, to which a command may add.
	notices []store.Notice

	closing sync.RWMutex // It guards closed, and has Close wait for a command's warning that is under way.
	closed  bool
}

// Close ends the jobs that no [Keeper] has taken, and what was granted once. It returns a warning for each job that was still running.
func (s *State) Close(ctx context.Context) (warnings []string) {
	for _, job := range s.Jobs.List() {
		if job.Status().State == process.Running {
			warnings = append(warnings, fmt.Sprintf("the turn is over, so this background job was ended: %.80q", job.Label))
		}
	}
	s.Jobs.Close()
	s.closing.Lock()
	s.closed = true
	s.closing.Unlock()
	defer s.Loan.handOver()
	if err := s.Grants.Close(ctx); err != nil {
		warnings = append(warnings, "what was allowed once may count for one more turn: "+err.Error())
	}
	return warnings
}

// Observe sets what the model has seen to the text of files and of outsiders in the request that it has just answered.
func (r *Run) Observe(request llm.Request) {
	r.Env.Exposure.Observe(r.Transcript())
	var spans []seen.Span
	for i, injected := range r.Turn.Prompt().Files {
		file := r.Env.Files[i]
		if !file.Missing && !file.Virtual {
			path := fileaccess.RealPath(filepath.Join(r.Agent.Workspace, file.Path))
			spans = append(spans, injectedSpans(path, file.Content, injected, request.System)...)
		}
	}
	r.State.Seen.Reset(append(spans, seen.InRequest(&r.Conversation.Window, request)...))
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
		number++
		if number > injected.Cut.LastLine {
			break
		}
		tailStart += len(line)
		if number < injected.Cut.FirstLine {
			headEnd = tailStart
		}
	}
	return []seen.Span{
		seen.NewSpan(seen.Shown, path, 0, content[:headEnd]),
		seen.NewSpan(seen.Shown, path, tailStart, content[tailStart:]),
	}
}
