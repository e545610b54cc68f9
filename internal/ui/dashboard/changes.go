package dashboard

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/agent/workspaces"
	"github.com/chela-agent/chela/internal/base/diff"
	"github.com/chela-agent/chela/internal/base/textfile"
	"github.com/chela-agent/chela/internal/guard/policy"
	"github.com/chela-agent/chela/internal/store/undo"
	"github.com/chela-agent/chela/internal/ui/report"
)

const (
	// listedFiles bounds a change's list of files, since a command can change thousands.
	listedFiles    = 20
	shownDiffBytes = 64 << 10
)

// A changeQuery picks among an agent's changes to files.
type changeQuery struct {
	Agent string `json:"agent"`
	// ID is that of one change, and Path a file or folder. Either may be left out of a list's query.
	ID    int    `json:"id"`
	Path  string `json:"path"`
	Limit int    `json:"limit"`
}

func (q changeQuery) selection() workspaces.Selection {
	sel := workspaces.Selection{Turn: q.ID}
	if q.Path != "" {
		sel.Paths = []string{q.Path}
	}
	return sel
}

// A changeList is `chela undo --list`.
type changeList struct {
	Changes      []changeView `json:"changes"` // latest first
	More         bool         `json:"more"`
	DroppedUntil time.Time    `json:"droppedUntil,omitzero"`
	Zone         string       `json:"zone"`
}

// A changeView is what one turn, or one undo, did to files.
type changeView struct {
	report.FileTurn
	By        string `json:"by"`
	MoreFiles int    `json:"moreFiles"`
	// TakesBack tells an undo from a turn, and from a redo, which is the undo of an undo.
	TakesBack bool      `json:"takesBack"`
	Undone    undoState `json:"undone,omitempty"`
}

// An undoState says how much of a change is undone, and has not been redone since.
type undoState string

// The states of a change that has been undone.
const (
	undonePartly undoState = "partly"
	undoneWholly undoState = "wholly"
)

func newChange(ctx context.Context, s *agent.Session, t report.FileTurn) changeView {
	more := max(len(t.Files)-listedFiles, 0)
	t.Files = t.Files[:len(t.Files)-more]
	c := changeView{FileTurn: t, By: t.By(), MoreFiles: more}
	isJob := strings.HasPrefix(t.Key, policy.JobKey(s.Agent.ID, ""))
	if c.By == t.Key || isJob && t.Undoes == 0 {
		c.By = titleOfKey(ctx, s, t.Key)
	}
	return c
}

// undoStates returns how much of each turn is undone, by its id. The turns are the latest first, so each follows its undos.
func undoStates(turns []report.FileTurn) map[int]undoState {
	type file struct {
		turn int
		path string
	}
	undone, states := map[file]bool{}, map[int]undoState{}
	for _, t := range turns {
		standing := 0
		for _, f := range t.Files {
			if !undone[file{t.ID, f.Path}] {
				standing++
				undone[file{t.Undoes, f.Path}], states[t.Undoes] = true, undonePartly
			}
		}
		if standing == 0 {
			states[t.ID] = undoneWholly
		}
	}
	return states
}

// showChanges lists the latest changes.
func showChanges(ctx context.Context, rt *agent.Runtime, q changeQuery) (changeList, error) {
	s, err := rt.Peek(ctx, agent.Address{Agent: q.Agent})
	if err != nil {
		return changeList{}, err
	}
	list, err := report.NewUndoList(s, q.selection(), max(q.Limit, 1))
	shown := changeList{Changes: []changeView{}, More: list.More, DroppedUntil: list.DroppedUntil, Zone: zoneName(s)}
	states, takesBack := undoStates(list.Turns), map[int]bool{}
	for _, turn := range slices.Backward(list.Turns) {
		takesBack[turn.ID] = turn.Undoes != 0 && !takesBack[turn.Undoes]
	}
	for _, turn := range list.Turns {
		c := newChange(ctx, s, turn)
		c.TakesBack, c.Undone = takesBack[turn.ID], states[turn.ID]
		shown.Changes = append(shown.Changes, c)
	}
	return shown, err
}

// A diffList shows one change.
type diffList struct {
	Files []fileDiff `json:"files"`
	// Others counts the folders, links and further files that the change covers.
	Others int `json:"others"`
}

// A fileDiff shows what a change did to one file.
type fileDiff struct {
	report.FileChange
	Target string `json:"target"` // the absolute path, by which the file can be put back alone
	Diff   string `json:"diff"`
	// Note says what the diff lacks, or why there is none.
	Note string `json:"note"`
}

// showChange returns the diffs of the change with an id.
func showChange(ctx context.Context, rt *agent.Runtime, q changeQuery) (diffList, error) {
	s, err := rt.Peek(ctx, agent.Address{Agent: q.Agent})
	if err != nil {
		return diffList{}, err
	}
	history := s.Workspace().History(s.Conversation)
	turns, err := history.Turns(q.selection(), 1)
	if err != nil {
		return diffList{}, err
	}
	if len(turns) == 0 {
		return diffList{}, fmt.Errorf("change %d is no longer kept", q.ID)
	}
	versions, err := history.Versions(turns[0])
	shown := diffList{Files: []fileDiff{}, Others: len(turns[0].Changes) - len(versions)}
	for _, v := range versions {
		file := fileDiff{FileChange: report.FileChange{Path: v.Shown, Action: v.Action()}, Target: v.Path()}
		file.Diff, file.Note = compareVersions(v, rt.Mask)
		shown.Files = append(shown.Files, file)
	}
	return shown, err
}

func compareVersions(v undo.Versions, mask func(string) string) (hunks, note string) {
	before, beforeErr := textfile.Decode(v.Old)
	after, afterErr := textfile.Decode(v.New)
	switch {
	case v.TooBig:
		return "", "It is too large to compare."
	case v.Old == nil:
		return "", "The copy of its earlier version cannot be read."
	case v.New == nil:
		return "", "It has been edited since, outside any turn, so the version that this change left is not kept."
	case beforeErr != nil || afterErr != nil:
		return "", "It is not text."
	}
	hunks = diff.Hunks(mask(before.Content), mask(after.Content))
	if hunks == "" {
		return "", "No line that can be shown has changed."
	}
	if v.Offset > 0 { // The versions are only the file's end, so the hunks' line numbers are not the file's.
		_, lines, _ := strings.Cut(hunks, "\n")
		hunks = "@@ at the end of the file @@\n" + lines
	}
	if len(hunks) > shownDiffBytes {
		return strings.ToValidUTF8(hunks[:shownDiffBytes], ""), "Only the start of this diff is shown."
	}
	return hunks, ""
}

// An undoResult says what an undo did.
type undoResult struct {
	Undo  changeView `json:"undo"`
	Notes []string   `json:"notes"`
}

// undoChange is `chela undo ID`. If only a part could be put back, it says so in a note.
func undoChange(ctx context.Context, rt *agent.Runtime, q changeQuery) (undoResult, error) {
	if q.ID <= 0 { // The latest change may no longer be the one that the page shows.
		return undoResult{}, errors.New("name the change to undo by its id")
	}
	s, err := rt.Peek(ctx, agent.Address{Agent: q.Agent})
	if err != nil {
		return undoResult{}, err
	}
	done, err := report.Undo(s, q.selection())
	if len(done.Undo.Files) == 0 {
		return undoResult{}, err
	}
	shown := undoResult{Undo: newChange(ctx, s, done.Undo), Notes: append([]string{}, done.Notes...)}
	if err != nil {
		shown.Notes = append(shown.Notes, "Not all of it worked: "+rt.Mask(err.Error()))
	}
	return shown, nil
}
