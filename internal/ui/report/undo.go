package report

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/agent/workspaces"
	"github.com/chela-agent/chela/internal/guard/policy"
	"github.com/chela-agent/chela/internal/store/undo"
)

// A FileTurn is a turn, or an undo, that changed files.
type FileTurn struct {
	ID     int          `json:"id"`
	At     time.Time    `json:"at"`
	Key    string       `json:"key"`
	Undoes int          `json:"undoes,omitempty"`
	Files  []FileChange `json:"files"`

	by string // who made the changes, in words
}

// A FileChange is what a turn did to one file.
type FileChange struct {
	Path   string      `json:"path"` // as the model wrote it
	Action undo.Action `json:"action"`
}

func newFileTurn(s *agent.Session, t undo.Turn) FileTurn {
	turn := FileTurn{ID: t.ID, At: t.At.In(s.Agent.Zone), Key: t.Key, Undoes: t.Undoes, Files: []FileChange{}}
	for _, c := range t.Summary() {
		turn.Files = append(turn.Files, FileChange{c.Shown, c.Action()})
	}
	key, _ := policy.ParseKey(t.Key, "") // A stored key is sound.
	job, isJob := strings.CutPrefix(t.Key, policy.JobKey(t.Agent, ""))
	switch {
	case t.Undoes != 0:
		turn.by = fmt.Sprintf("the undo of %d", t.Undoes)
	case t.Stray:
		turn.by = "made while chela was not running"
	case t.Key == policy.HeartbeatKey(t.Agent):
		turn.by = "a heartbeat"
	case isJob:
		turn.by = "the job " + job
	case t.Unattended:
		turn.by = "a job"
	case key.Kind == policy.Main:
		turn.by = "the main conversation"
	case t.Key == s.Conversation.Key:
		turn.by = "this conversation"
	default:
		turn.by = t.Key
	}
	return turn
}

// By says in words who made the changes.
func (t FileTurn) By() string { return t.by }

func (t FileTurn) title() string {
	return fmt.Sprintf("change %d (%s, %s)", t.ID, t.by, t.At.Format("Mon 2006-01-02 15:04"))
}

// UndoList has the changes that can be undone, latest first.
type UndoList struct {
	Turns []FileTurn `json:"turns"`
	// More says that there are older ones.
	More bool `json:"more,omitempty"`
	// DroppedUntil is the time of the latest change whose copies the size cap took away early.
	DroppedUntil time.Time `json:"droppedUntil,omitzero"`
}

// NewUndoList lists at most limit turns, or all if that is zero.
func NewUndoList(s *agent.Session, sel workspaces.Selection, limit int) (UndoList, error) {
	wanted := limit
	if limit > 0 {
		wanted++
	}
	turns, err := s.Workspace().History(s.Conversation).Turns(sel, wanted)
	list := UndoList{Turns: []FileTurn{}, More: limit > 0 && len(turns) > limit}
	if list.More {
		turns = turns[:limit]
	}
	for _, turn := range turns {
		list.Turns = append(list.Turns, newFileTurn(s, turn))
	}
	dropped := s.Runtime.Workspaces.UndoStore().DroppedUntil()
	if !dropped.IsZero() && !s.Audience.Shared {
		list.DroppedUntil = dropped.In(s.Agent.Zone)
	}
	return list, err
}

// Text returns the list as Markdown that reads well as plain text too.
func (l UndoList) Text() string {
	const maxFiles = 10
	var lines []string
	for _, turn := range l.Turns {
		var changes []string
		for _, f := range turn.Files[:min(len(turn.Files), maxFiles)] {
			changes = append(changes, fmt.Sprintf("%s `%s`", f.Action, f.Path))
		}
		if more := len(turn.Files) - maxFiles; more > 0 {
			changes = append(changes, fmt.Sprintf("and %d more", more))
		}
		lines = append(lines, "- "+turn.title()+": "+strings.Join(changes, ", "))
	}
	if len(lines) == 0 {
		lines = append(lines, "No changes to files are kept.")
	}
	if l.More {
		lines = append(lines, "", "There are older ones. Add a file's path to list only its changes.")
	}
	if !l.DroppedUntil.IsZero() {
		lines = append(lines, "", "Changes up to "+l.DroppedUntil.Format("Mon 2006-01-02 15:04")+" were dropped to stay under the size cap.")
	}
	return strings.Join(lines, "\n") + "\n"
}

// Undone says what an undo did.
type Undone struct {
	// Turn is what was reversed, and Undo the change that reversed it.
	Turn FileTurn `json:"turn"`
	Undo FileTurn `json:"undo,omitzero"`
	// Notes are what the owner would not expect.
	Notes []string `json:"notes,omitempty"`
}

// An UndoRefusal says why nothing was undone. It names no file outside the conversation's [workspaces.History].
type UndoRefusal string

func (r UndoRefusal) Error() string { return string(r) }

// Undo reverses the latest change of a selection. After an error other than an [UndoRefusal], part of it may have been done.
func Undo(s *agent.Session, sel workspaces.Selection) (Undone, error) {
	turn, result, err := s.Workspace().History(s.Conversation).Undo(sel)
	if errors.Is(err, workspaces.ErrNothingToUndo) {
		return Undone{}, UndoRefusal(nothingToUndo(sel))
	}
	done := Undone{Turn: newFileTurn(s, turn)}
	if conflict, ok := errors.AsType[*undo.Conflict](err); ok {
		return Undone{}, UndoRefusal(describeConflict(done.Turn, conflict))
	}
	if len(result.Turn.Changes) == 0 {
		if err == nil && len(result.Left) > 0 {
			err = UndoRefusal("nothing was undone: " + describeLeft(result.Left))
		} else if err == nil {
			err = UndoRefusal("nothing was undone: the files are already as they were before " + done.Turn.title())
		}
		return Undone{}, err
	}
	done.Undo = newFileTurn(s, result.Turn)
	done.Notes = undoNotes(turn, result)
	return done, err
}

func undoNotes(turn undo.Turn, result undo.Result) (notes []string) {
	if len(result.Partial) > 0 {
		const format = "Something else changed %s during that turn, so it went back only as far as that."
		notes = append(notes, fmt.Sprintf(format, listFiles(result.Partial)))
	}
	if len(result.Left) > 0 {
		notes = append(notes, "Note: "+describeLeft(result.Left)+".")
	}
	var overlapped []undo.File
	for _, c := range turn.Summary() {
		if c.Overlapped {
			overlapped = append(overlapped, c.File)
		}
	}
	if len(overlapped) > 0 {
		notes = append(notes, "Another turn's command was running at the same time, and may be what changed "+listFiles(overlapped)+".")
	}
	if result.Dropped > 0 {
		notes = append(notes, "Note: "+workspaces.CopiesDropped+".")
	}
	return notes
}

func describeLeft(left []undo.File) string {
	return "the turn made " + listFiles(left) + ", but an undo removes nothing that was added later, or of which it keeps no copy"
}

// mostFiles is as many as one answer names. A command can change thousands.
const mostFiles = 20

func listFiles(files []undo.File) string {
	var names []string
	for _, f := range files[:min(len(files), mostFiles)] {
		names = append(names, "`"+f.Shown+"`")
	}
	if more := len(files) - len(names); more > 0 {
		names = append(names, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(names, ", ")
}

func nothingToUndo(sel workspaces.Selection) string {
	switch {
	case sel.Turn != 0 && len(sel.Paths) == 0:
		return fmt.Sprintf("there is no change %d to undo", sel.Turn)
	case len(sel.Paths) > 0:
		return fmt.Sprintf("there is no change to %.200q to undo", sel.Paths[0])
	}
	return workspaces.ErrNothingToUndo.Error()
}

func describeConflict(turn FileTurn, conflict *undo.Conflict) string {
	text := fmt.Sprintf("nothing was undone: %s changed again after %s, and that later edit would be lost. "+
		"Undo the later change first, or rename the file to have its old version beside it",
		listFiles(conflict.Edited), turn.title())
	if len(conflict.Edited) == 0 {
		text = fmt.Sprintf("nothing was undone: %s made %s too big to keep a copy of, and what is in it now would be lost. "+
			"Rename it to have its old version beside it", turn.title(), listFiles(conflict.TooBig))
	}
	if conflict.Others {
		text += ". The other files can be put back by naming each"
	}
	return text
}

// Text returns what was undone as Markdown that reads well as plain text too. Redo is the command that takes a change's number.
func (u Undone) Text(redo string) string {
	outcomes := map[undo.Action]string{
		undo.Created: "brought back", undo.Changed: "restored", undo.Deleted: "removed",
		undo.Shortened: "took the added text off", undo.Appended: "added the text again to",
	}
	lines := []string{"Undid " + u.Turn.title() + ":"}
	for _, f := range u.Undo.Files[:min(len(u.Undo.Files), mostFiles)] {
		lines = append(lines, fmt.Sprintf("- %s `%s`", outcomes[f.Action], f.Path))
	}
	if more := len(u.Undo.Files) - mostFiles; more > 0 {
		lines = append(lines, fmt.Sprintf("- and %d more", more))
	}
	lines = append(append(lines, ""), u.Notes...)
	return strings.Join(append(lines, fmt.Sprintf("`%s %d` reverses this.\n", redo, u.Undo.ID)), "\n")
}
