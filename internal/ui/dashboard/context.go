package dashboard

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/base/diff"
	"github.com/chela-agent/chela/internal/base/tokens"
	"github.com/chela-agent/chela/internal/ui/report"
	"github.com/chela-agent/chela/llm"
	"github.com/chela-agent/chela/prompt"
	"github.com/chela-agent/chela/window"
)

// A contextQuery says whose next request to show.
type contextQuery struct {
	Address agent.Address `json:"address"`
	Mode    prompt.Mode   `json:"mode"`
	// Unsaved is an edit, to be priced as if it were saved.
	Unsaved *fileEdit `json:"unsaved"`
}

// A contextView is `chela context --json`, with the texts.
type contextView struct {
	report.Context
	Groups []report.Group `json:"groups"`
	// Notes has, for each file, what the text that is sent does not show.
	Notes    map[string]fileNotes `json:"notes"`
	NextDiff string               `json:"nextDiff"`
	// Editable names the bootstrap files that can be edited, also those that the request has nothing of.
	Editable []string   `json:"editable"`
	Folded   foldedView `json:"folded"`
}

// A foldedView says what has left the conversation's requests for a summary.
type foldedView struct {
	Messages int64 `json:"messages"`
	// Spared is how many tokens folds keep out of each request.
	Spared int `json:"spared"`
	// Prepared is a newer summary, which is sent once the cache is cold.
	Prepared string `json:"prepared"`
}

// fileNotes say how a file on disk differs from what is sent.
type fileNotes struct {
	Frozen bool   `json:"frozen"` // it has grown, and a notice carries the addition
	Lost   string `json:"lost"`   // the start of the lines that were cut
	// LostClipped says that more was cut than Lost has.
	LostClipped bool   `json:"lostClipped"`
	HookDiff    string `json:"hookDiff"` // from the file on disk to the hooks' version
}

const shownLostTokens = 20_000

// showContext measures the next request. It calls no model and changes nothing.
func showContext(ctx context.Context, rt *agent.Runtime, q contextQuery) (contextView, error) {
	if !slices.Contains([]prompt.Mode{"", prompt.Full, prompt.Minimal, prompt.None}, q.Mode) {
		return contextView{}, fmt.Errorf("the mode is full, minimal or none, not %.40q", q.Mode)
	}
	s, err := rt.Peek(ctx, q.Address)
	if err != nil {
		return contextView{}, err
	}
	var unsaved []prompt.File
	if q.Unsaved != nil {
		unsaved = append(unsaved, prompt.File{Name: q.Unsaved.Name, Content: q.Unsaved.Text})
	}
	preview, err := s.Preview(ctx, q.Mode, unsaved...)
	if err != nil {
		return contextView{}, err
	}
	measured, err := report.Measure(ctx, s, preview)
	if err != nil {
		return contextView{}, err
	}
	saved, err := s.Workspace().Editor().Files()
	shown := contextView{
		Context: measured, Groups: measured.Report.Groups(preview), Notes: notes(preview, saved), NextDiff: preview.Diff,
		Editable: []string{}, Folded: foldedOf(preview.Window),
	}
	for _, f := range saved {
		if !f.Unreadable {
			shown.Editable = append(shown.Editable, f.Name)
		}
	}
	return shown, err
}

func foldedOf(w *window.Window) foldedView {
	folded := foldedView{Messages: max(w.State.Start-1, 0), Spared: w.State.Fold.Spared}
	if w.Head.Prepared != nil {
		folded.Prepared = w.Head.Prepared.Text
	}
	return folded
}

func notes(p agent.Preview, saved []prompt.File) map[string]fileNotes {
	all, onDisk := map[string]fileNotes{}, map[string]prompt.File{}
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
		n := fileNotes{Frozen: injected.Text != "" && !strings.Contains(p.Request.System, injected.Text+"\n</chela:file>")}
		if cut := injected.Cut; cut != nil {
			lines := strings.SplitN(content, "\n", cut.LastLine+1)
			lost := strings.Join(lines[cut.FirstLine-1:cut.LastLine], "\n")
			n.Lost = tokens.Prefix(lost, shownLostTokens)
			n.LostClipped = len(n.Lost) < len(lost)
		}
		if hooked[injected.Name] && listed {
			n.HookDiff = diff.Unified(disk.Content, content)
		}
		all[injected.Name] = n
	}
	return all
}

// A foldedQuery asks for the latest folded messages before a position in a conversation.
type foldedQuery struct {
	Address agent.Address `json:"address"`
	Before  int64         `json:"before"`
}

// A foldedMessage is the start of one that has left the requests.
type foldedMessage struct {
	Seq  int64     `json:"seq"`
	At   time.Time `json:"at"`
	Role llm.Role  `json:"role"`
	Text string    `json:"text"`
}

// showFolded returns a page of messages, the latest first.
func showFolded(ctx context.Context, rt *agent.Runtime, q foldedQuery) ([]foldedMessage, error) {
	const pageSize, shownTokens = 40, 150
	s, err := rt.Peek(ctx, q.Address)
	if err != nil {
		return nil, err
	}
	entries, err := rt.Store.Sessions().Between(ctx, s.Conversation.ID(), 0, q.Before, pageSize)
	messages := []foldedMessage{}
	for _, e := range slices.Backward(entries) {
		text := e.Text
		for _, call := range e.Calls {
			text += "\n" + call.Name + " " + call.Arguments
		}
		text = strings.TrimSpace(rt.Mask(text))
		if start := tokens.Prefix(text, shownTokens); start != text {
			text = start + "…"
		}
		messages = append(messages, foldedMessage{e.Seq, e.At.In(s.Agent.Zone), e.Role, text})
	}
	return messages, err
}
