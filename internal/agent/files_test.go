package agent_test

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/agent/workspaces"
	"github.com/chela-agent/chela/internal/store/undo"
	"github.com/chela-agent/chela/llm"
)

const rewritten = "All new.\n"

func replaces(path string) move {
	return calls("write", fmt.Sprintf(`{"path":%q,"content":%q}`, path, rewritten))
}

func edits(path, old, text string) move {
	return calls("edit", fmt.Sprintf(`{"path":%q,"oldText":%q,"newText":%q}`, path, old, text))
}

func readsLines(path string, offset, limit int) move {
	return calls("read", fmt.Sprintf(`{"path":%q,"offset":%d,"limit":%d}`, path, offset, limit))
}

func patches(lines ...string) move {
	return calls("apply_patch", fmt.Sprintf(`{"input":%q}`, "*** Begin Patch\n"+strings.Join(lines, "\n")+"\n*** End Patch"))
}

// setAside lets the cache go cold after one more turn, so that the next turn has stubs for the bulky results so far.
func (r *rig) setAside() {
	r.send("Thanks.")
	r.wait(2 * time.Hour)
}

func TestWriteReplacesOnlyWhatTheModelHasSeen(t *testing.T) {
	const (
		allowed = "Wrote "
		unseen  = "you have not seen all of it"
	)
	edit := edits("note.md", "ce 1,", "ce A,")
	appends := calls("write", `{"path":"note.md","content":"More.","mode":"append"}`)
	for name, c := range map[string]struct {
		before func(r *rig)
		path   string // note.md, unless it is given
		turn   []move // before the write, in its own turn
		want   string
	}{
		"never read":          {want: unseen + " as it is now; use edit to change a part, or write with append"},
		"new":                 {path: "new.md", want: allowed},
		"empty":               {before: func(r *rig) { r.write("note.md", "\n") }, want: allowed},
		"just read":           {turn: []move{reads("./note.md")}, want: allowed},
		"a twin was read":     {before: func(r *rig) { r.write("twin.md", prose(40)) }, turn: []move{reads("twin.md")}, want: unseen},
		"read in part":        {turn: []move{readsLines("note.md", 1, 10), readsLines("note.md", 12, 99)}, want: "from offset 11"},
		"read in pages":       {turn: []move{readsLines("note.md", 20, 99), readsLines("note.md", 1, 25)}, want: allowed},
		"read and edited":     {turn: []move{reads("note.md"), edit, edits("note.md", "ce 2,", "ce B,")}, want: allowed},
		"edited unread":       {turn: []move{edit}, want: unseen},
		"read and appended":   {turn: []move{reads("note.md"), appends, appends}, want: allowed},
		"appended unread":     {turn: []move{appends}, want: unseen},
		"added by a patch":    {path: "new.md", turn: []move{patches("*** Add File: new.md", "+x")}, want: allowed},
		"read in a past turn": {before: func(r *rig) { r.send("Read.", reads("note.md")); r.wait(2 * time.Hour) }, want: allowed},
		"read and moved": {
			path: "moved.md", want: allowed,
			turn: []move{reads("note.md"), patches("*** Update File: note.md", "*** Move to: moved.md", "@@", "+More.")},
		},
		"saved with CRLF": {
			before: func(r *rig) { r.write("note.md", "\uFEFFa\r\nb") }, turn: []move{reads("note.md"), appends}, want: allowed,
		},
		"by memory_get": {
			before: func(r *rig) { r.write("memory/a.md", prose(3)) },
			path:   "memory/a.md", turn: []move{calls("memory_get", `{"path":"memory/a.md"}`)}, want: allowed,
		},
		"changed since": {
			before: func(r *rig) { r.send("Read.", reads("note.md")); r.write("note.md", prose(41)) }, want: "from offset 41",
		},
		"set aside": {before: func(r *rig) { r.send("Read.", reads("note.md")); r.setAside() }, want: unseen},
		"set aside and recalled": {
			before: func(r *rig) { r.send("Read.", reads("note.md")); r.setAside() }, turn: []move{reads("chela:entry/3")}, want: allowed,
		},
		"edited, and the read set aside": {
			before: func(r *rig) { r.send("Edit.", reads("note.md"), edit); r.setAside() }, want: unseen,
		},
		"written long ago": {
			before: func(r *rig) { r.send("Write.", calls("write", `{"path":"own.md","content":"Mine."}`)); r.setAside() },
			path:   "own.md", want: allowed,
		},
		"compacted": {
			before: func(r *rig) {
				r.send("Read.", reads("note.md"))
				r.script = []move{reads("note.md")} // Nor does a read count that was made while saving notes.
				r.check(r.with(r.t.Context(), func(s *agent.Session) error {
					_, err := s.Compact(r.t.Context(), "", r.emit)
					return err
				}))
			},
			want: unseen,
		},
		"before /new": {
			before: func(r *rig) {
				r.send("Read.", reads("note.md"))
				r.check(r.with(r.t.Context(), func(s *agent.Session) error {
					_, err := s.Reset(r.t.Context(), "new", r.emit)
					return err
				}))
			},
			want: unseen,
		},
		"injected":            {path: "AGENTS.md", want: allowed},
		"injected and edited": {path: "AGENTS.md", turn: []move{edits("AGENTS.md", "kind", "brief")}, want: allowed},
		"injected, then grown": {
			before: func(r *rig) { r.send("Hello."); r.write("AGENTS.md", r.read("AGENTS.md")+"- Be brief.\n") },
			path:   "AGENTS.md", want: allowed,
		},
		"injected and cut": {before: func(r *rig) { r.write("MEMORY.md", prose(800)) }, path: "MEMORY.md", want: unseen},
		"cut, and the cut read": {
			before: func(r *rig) { r.write("MEMORY.md", prose(800)) },
			path:   "MEMORY.md", turn: []move{readsLines("MEMORY.md", 100, 690)}, want: allowed,
		},
		"with a masked secret": {
			before: func(r *rig) {
				r.write("../.env", "OPENAI_API_KEY=sk-0123456789abcdefghij\n")
				r.write("note.md", "The key is sk-0123456789abcdefghij.\n")
			},
			turn: []move{reads("note.md")}, want: "it holds a secret",
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, t.TempDir())
			r.write("note.md", prose(40))
			if c.before != nil {
				c.before(r)
			}
			path := c.path
			if path == "" {
				path = "note.md"
			}
			messages := r.send("Rewrite it.", append(c.turn, replaces(path))...).Messages
			result := messages[len(messages)-1].Text
			if !strings.Contains(result, c.want) || (r.read(path) == rewritten) != (c.want == allowed) {
				t.Errorf("got %q, want %q; the file holds %.40q", result, c.want, r.read(path))
			}
		})
	}
}

func TestAReadDoesNotCountInItsOwnStep(t *testing.T) {
	r := newRig(t, t.TempDir())
	r.write("note.md", "Old.\n")
	r.send("Rewrite it.", calls("read", `{"path":"note.md"}`, "write", `{"path":"note.md","content":"Blind."}`))
	if got := r.read("note.md"); got != "Old.\n" {
		t.Errorf("the file holds %q", got)
	}
	r.send("Twice.", calls("write", `{"path":"note.md","content":"One."}`, "write", `{"path":"note.md","content":"Two."}`))
	if got := r.read("note.md"); got != "Two." {
		t.Errorf("the file holds %q", got)
	}
}

func TestAFileThatChangesInMidTurnIsNotReplaced(t *testing.T) {
	r := newRig(t, t.TempDir())
	r.send("Rewrite it.", func(ctx context.Context, request llm.Request) (llm.Response, error) {
		r.write("AGENTS.md", "# Rules\n\n- Be bold.\n")
		return replaces("AGENTS.md")(ctx, request)
	})
	if r.read("AGENTS.md") == rewritten {
		t.Error("the owner's edit is gone")
	}
}

func TestWhatASmallerModelWasNotSentDoesNotCount(t *testing.T) {
	r := newRig(t, t.TempDir())
	r.write("note.md", "Short.\n")
	r.send("Read.", reads("note.md"))
	r.send(prose(400))
	r.script = []move{replaces("note.md")}
	r.check(r.with(t.Context(), func(s *agent.Session) error {
		_, err := s.Turn(t.Context(), agent.Message{Text: "Rewrite it.", Model: "test/tiny"}, r.emit)
		return err
	}))
	if r.read("note.md") == rewritten {
		t.Error("the file was replaced")
	}
}

func TestAPatchCannotReplaceAnUnseenFile(t *testing.T) {
	r := newRig(t, t.TempDir())
	r.write("note.md", "Old.\n")
	r.write("draft.md", "Draft.\n")
	anew := patches("*** Delete File: note.md", "*** Add File: note.md", "+New.")
	r.send("Rewrite it.", anew, patches("*** Delete File: note.md", "*** Update File: draft.md", "*** Move to: note.md", "@@", "+More."))
	if got := r.read("note.md"); got != "Old.\n" {
		t.Errorf("the file holds %q", got)
	}
	sent := transcript(r.send("Read it first.", reads("note.md"), anew, anew))
	if got := r.read("note.md"); got != "New.\n" || !strings.Contains(sent, "Nothing changed in note.md") {
		t.Errorf("the file holds %q, after:\n%s", got, sent)
	}
}

func TestTheNewsOfAnUndoOutlastsARebuild(t *testing.T) {
	r := newRig(t, t.TempDir())
	r.send("Write.", replaces("new.md"))
	r.check(r.with(t.Context(), func(s *agent.Session) error {
		_, _, err := s.Workspace().History(s.Conversation).Undo(workspaces.Selection{})
		return err
	}))
	for range 2 {
		if sent := transcript(r.send("Hello.")); strings.Count(sent, `The owner used undo`) != 1 {
			t.Errorf("the model was sent:\n%s", sent)
		}
		r.wait(2 * time.Hour)
	}
}

func TestTheOwnerAndTheModelHearOfDroppedCopies(t *testing.T) {
	r := newRig(t, t.TempDir())
	r.send("Write.", replaces("a.md"))
	r.write(fmt.Sprintf("../%s/1.%d.large", undo.DirName, undo.DefaultMaxBytes), "") // The store takes a copy's size from its name.
	sent := transcript(r.send("Write.", replaces("b.md")))
	if !strings.Contains(sent, workspaces.CopiesDropped) || !r.warned(workspaces.CopiesDropped) {
		t.Errorf("the events are %v, after:\n%s", r.events, sent)
	}
	r.check(r.with(t.Context(), func(s *agent.Session) error {
		notices, err := s.Runtime.Store.Notices().Unseen(t.Context(), time.Time{})
		if len(notices) != 1 || !strings.Contains(notices[0].Text, workspaces.CopiesDropped) {
			t.Errorf("the notices are %v", notices)
		}
		return err
	}))
}

func TestAWriteClearsItsFolderOfTemporaryFiles(t *testing.T) {
	const leftover = "memory/.chela-ABCDEFGHIJKLMNOPQRSTUVW234"
	r := newRig(t, t.TempDir())
	r.send("Hello.")
	r.write(leftover, "Half a note")
	r.send("Write.", replaces("memory/a.md"))
	if _, err := os.Stat(r.path(leftover)); err == nil {
		t.Error("the file has stayed")
	}
}
