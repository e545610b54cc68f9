package dashboard

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/agent/workspaces"
	"github.com/chela-agent/chela/internal/base/diff"
	"github.com/chela-agent/chela/internal/base/textfile"
	"github.com/chela-agent/chela/internal/store/undo"
	"github.com/chela-agent/chela/internal/ui/report"
)

const (
	// listedFiles bounds a change's list of files, since a command can change thousands.
	listedFiles    = 20
	shownDiffBytes = 64 << 10
)

// A ChangeQuery picks among an agent's changes to files.
type ChangeQuery struct {
	Agent string `json:"agent"`
	// ID is that of one change, and Path a file or folder. Either may be left out of a list's query.
	ID    int    `json:"id"`
	Path  string `json:"path"`
	Limit int    `json:"limit"`
}

func (q ChangeQuery) selection() workspaces.Selection {
	sel := workspaces.Selection{Turn: q.ID}
	if q.Path != "" {
		sel.Paths = []string{q.Path}
	}
	return sel
}

// Changes is `chela undo --list`.
type Changes struct {
	Changes      []Change  `json:"changes"` // latest first
	More         bool      `json:"more"`
	DroppedUntil time.Time `json:"droppedUntil,omitzero"`
	Zone         string    `json:"zone"`
}

// A Change is what one turn, or one undo, did to files.
type Change struct {
	report.FileTurn
	By        string `json:"by"`
	MoreFiles int    `json:"moreFiles"`
}

func newChange(t report.FileTurn) Change {
	more := max(len(t.Files)-listedFiles, 0)
	t.Files = t.Files[:len(t.Files)-more]
	return Change{t, t.By(), more}
}

// ShowChanges lists the latest changes.
func ShowChanges(ctx context.Context, rt *agent.Runtime, q ChangeQuery) (Changes, error) {
	s, err := rt.Peek(ctx, agent.Address{Agent: q.Agent})
	if err != nil {
		return Changes{}, err
	}
	list, err := report.NewUndoList(s, q.selection(), max(q.Limit, 1))
	shown := Changes{Changes: []Change{}, More: list.More, DroppedUntil: list.DroppedUntil, Zone: zoneName(s)}
	for _, turn := range list.Turns {
		shown.Changes = append(shown.Changes, newChange(turn))
	}
	return shown, err
}

// Diffs show one change.
type Diffs struct {
	Files []FileDiff `json:"files"`
	// Others counts the folders, links and further files that the change covers.
	Others int `json:"others"`
}

// A FileDiff shows what a change did to one file.
type FileDiff struct {
	report.FileChange
	Target string `json:"target"` // the absolute path, by which the file can be put back alone
	Diff   string `json:"diff"`
	// Note says what the diff lacks, or why there is none.
	Note string `json:"note"`
}

// ShowChange returns the diffs of the change with an id.
func ShowChange(ctx context.Context, rt *agent.Runtime, q ChangeQuery) (Diffs, error) {
	s, err := rt.Peek(ctx, agent.Address{Agent: q.Agent})
	if err != nil {
		return Diffs{}, err
	}
	history := s.Workspace().History(s.Conversation)
	turns, err := history.Turns(q.selection(), 1)
	if err != nil {
		return Diffs{}, err
	}
	if len(turns) == 0 {
		return Diffs{}, fmt.Errorf("change %d is no longer kept", q.ID)
	}
	versions, err := history.Versions(turns[0])
	shown := Diffs{Files: []FileDiff{}, Others: len(turns[0].Changes) - len(versions)}
	for _, v := range versions {
		file := FileDiff{FileChange: report.FileChange{Path: v.Shown, Action: v.Action()}, Target: v.Path()}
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

// Undone says what an undo did.
type Undone struct {
	Undo  Change   `json:"undo"`
	Notes []string `json:"notes"`
}

// Undo is `chela undo ID`. If only a part could be put back, it says so in a note.
func Undo(ctx context.Context, rt *agent.Runtime, q ChangeQuery) (Undone, error) {
	if q.ID <= 0 { // The latest change may no longer be the one that the page shows.
		return Undone{}, errors.New("name the change to undo by its id")
	}
	s, err := rt.Peek(ctx, agent.Address{Agent: q.Agent})
	if err != nil {
		return Undone{}, err
	}
	done, err := report.Undo(s, q.selection())
	if len(done.Undo.Files) == 0 {
		return Undone{}, err
	}
	shown := Undone{Undo: newChange(done.Undo), Notes: append([]string{}, done.Notes...)}
	if err != nil {
		shown.Notes = append(shown.Notes, "Not all of it worked: "+rt.Mask(err.Error()))
	}
	return shown, nil
}
