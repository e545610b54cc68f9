package undo

import (
	"crypto/rand"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/chela-agent/chela/internal/store/undo/baseline"
)

// A Command is one that is about to run, and can write only in its roots. All paths are absolute, and have no link in them.
type Command struct {
	Text string `json:"text"`
	// Workspace is the folder from which paths are shown.
	Workspace string `json:"workspace"`
	Roots     []Root `json:"roots"`
	// Hidden are paths inside the roots that the command cannot reach, and that must not be copied.
	Hidden []string `json:"hidden,omitempty"`
}

// A Root is a folder or a file that a command can write.
type Root struct {
	Path string `json:"path"`
	// Scratch says that nothing in it needs undo. It is only inspected.
	Scratch bool `json:"scratch,omitempty"`
}

// An Inspection asks [Store.Inspect] to look at a folder.
type Inspection struct {
	Root string
	// Dir is where the inspector may keep what it knows of the folder.
	Dir string
	// Writable are the roots of the commands that have been running there since the last inspection.
	// If there are none, whatever has changed is the owner's doing.
	Writable []string
	// Since is when the first of those commands started.
	Since time.Time
	// Hidden are the paths that no command can reach.
	Hidden []string
}

// Findings are what an inspection has found.
type Findings struct {
	// Protected are the paths that commands must not write.
	Protected []string
	// Notes say what the inspector has changed.
	Notes []string
}

// An Unkept is a file or folder that undo could not bring back.
type Unkept struct {
	Path   string
	Reason string // It completes "the path is".
}

// A Report says what happened in a command's roots while it ran.
type Report struct {
	// Changed leaves out dependency folders and what the file tools did. It includes the work of other commands that ran meanwhile.
	Changed []Touched `json:"changed,omitempty"`
	// Edited are the paths that the file tools or an undo wrote meanwhile.
	Edited []string `json:"edited,omitempty"`
	// Notes are for the model.
	Notes []string `json:"notes,omitempty"`
}

// Touched is what happened to one file, folder or link.
type Touched struct {
	Path   string `json:"path"`
	Action Action `json:"action"`
	// NamedBy is set if commands of several turns were running, and only one turn's named the path. It is that turn's token.
	NamedBy string `json:"namedBy,omitempty"`
}

// A Watch records the changes of one command in its turn's journal.
type Watch struct {
	// Unkept are the paths that the command must not write without the owner's consent.
	Unkept []Unkept
	// Protected are those that it must not write at all.
	Protected []string

	journal *Journal
	name    string
	token   string // that of the command's turn
	stop    func()
}

// Watch makes sure of a copy of all that a command could destroy. Start the command only if it succeeds,
// and then call [Watch.End]. If the process dies first, the next user of the store ends the watch.
func (j *Journal) Watch(c Command) (*Watch, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	unlock, err := j.store.Lock()
	if err != nil {
		return nil, err
	}
	defer unlock()
	if j.turn.Token == "" {
		j.turn.Token, j.since = rand.Text(), j.store.Now()
	}
	next := &run{Command: c, Turn: j.turn, Since: j.since, name: rand.Text()}
	next.Turn.Changes = nil
	w, t := &Watch{journal: j, name: next.name, token: j.turn.Token}, j.store.track()
	defer func() { j.dropped += t.dropped }()
	t.starting = next
	var baselines []baseline.Baseline
	for _, root := range c.Roots {
		if root.Scratch {
			continue
		}
		found, err := t.refresh(root, nil)
		if err != nil {
			return nil, fmt.Errorf("not run, since no copy of %s can be kept for undo: %s", root.Path, cause(err))
		}
		w.Protected = append(w.Protected, found.protected...)
		w.Unkept = append(w.Unkept, j.describeUnkept(found)...)
		if found.baseline.Dir != "" {
			baselines = append(baselines, found.baseline)
		}
	}
	t.removeIdleBaselines(baselineRetention)
	next.Started = time.Now()
	w.stop, err = j.store.announce(next, baselines)
	if err != nil {
		return nil, fmt.Errorf("not run, since its changes cannot be recorded for undo: %s", cause(err))
	}
	return w, nil
}

// describeUnkept leaves out the large files that the turn itself has made, since an undo would not want those back.
func (j *Journal) describeUnkept(found refreshed) (all []Unkept) {
	if len(found.Unkept) > 0 && !j.reload() {
		turns, _ := j.store.scan() // Without the record, all stays read-only.
		j.find(turns)
	}
	for _, u := range found.Unkept {
		path := filepath.Join(found.baseline.Root, u.Name)
		switch {
		case u.Node != nil && u.Node.Mode.IsRegular() && j.turn.made(uncopied(u.Node.Status)):
		case u.Reason == baseline.TooBig:
			all = append(all, Unkept{path, "too big for undo to keep a copy"})
		default:
			all = append(all, Unkept{path, "one that undo could not copy"})
		}
	}
	return all
}

// made reports whether the turn created an entry that has no copy, as against moving it.
func (t Turn) made(entry Content) bool {
	created := func(c Change) bool { return c.After == entry && !c.Before.Exists }
	moved := func(c Change) bool { return c.Before == entry }
	return slices.ContainsFunc(t.Changes, created) && !slices.ContainsFunc(t.Changes, moved)
}

// IsOthers reports whether a change was plainly the work of another turn's command.
func (w *Watch) IsOthers(change Touched) bool {
	return change.NamedBy != "" && change.NamedBy != w.token
}

// Check records what the command has changed so far, and returns the report until now.
func (w *Watch) Check() (Report, error) { return w.update((*tracker).check) }

// End records what the command has changed. Call it once, when the command's last process is gone or if it never started.
// After an error the report has what is known, and the next user of the store tries again.
func (w *Watch) End() (Report, error) {
	defer w.stop()
	return w.update((*tracker).end)
}

func (w *Watch) update(do func(*tracker, *run) error) (Report, error) {
	j := w.journal
	j.mu.Lock()
	defer j.mu.Unlock()
	unlock, err := j.store.Lock()
	if err != nil {
		return Report{}, err
	}
	defer unlock()
	t := j.store.track()
	defer func() { j.dropped += t.dropped }()
	i := slices.IndexFunc(t.runs, func(r *run) bool { return r.name == w.name })
	if i < 0 {
		return Report{}, errors.New("the record that the command was running is gone")
	}
	own := t.runs[i]
	err = do(t, own)
	return own.report, err
}
