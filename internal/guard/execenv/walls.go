package execenv

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/chela-agent/chela/internal/base/process"
	"github.com/chela-agent/chela/internal/guard/approval"
	"github.com/chela-agent/chela/internal/guard/container"
	"github.com/chela-agent/chela/internal/guard/grant"
	"github.com/chela-agent/chela/internal/guard/netgate"
	"github.com/chela-agent/chela/internal/guard/outsider"
)

// walls follows one contained command. It asks the owner for what the command turns out
// to lack, and tells the model what it has run into. It is a [process.Observer].
type walls struct {
	containment *containment
	grants      *approval.Granter
	command     Command
	dir         string
	created     []string // the files and folders that were made empty before it started, so that they could be mounted
	gate        *netgate.Gate
	keys        *keyNotes
	given       []grant.Grant // the grants of the folders and keys that it started with
	followed    *followedFiles
	undo        undoWatch
	calls       openClawCalls
	turn        context.Context // It has the turn's values, and never ends.
	// startedExposed says that the model had read outsiders' text, so that the command's keys and files were narrowed.
	startedExposed bool

	asking   sync.Mutex // It is held while the owner is asked on behalf of the running command.
	isAsking atomic.Bool
	granted  atomic.Bool // The owner has granted a host while the command waited.
	reported atomic.Bool // The model has had a result, and may not look at the command again.
	outlived atomic.Bool // A gateway keeps the command, and has inspected it.
	// These are guarded by asking.
	questions int
	refused   bool

	mu    sync.Mutex
	notes []string
	told  int // how many of the notes have been reported
}

func newWalls(ctx context.Context, c *containment, command Command) *walls {
	w := &walls{
		containment: c, grants: c.env.Grants, command: command, dir: c.env.Access.HostPath(command.Dir), turn: context.WithoutCancel(ctx),
	}
	w.undo.walls, w.startedExposed = w, c.env.Exposure.Source() != ""
	return w
}

// note keeps something for the model, unless it has been said before.
func (w *walls) note(format string, args ...any) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if text := fmt.Sprintf(format, args...); !slices.Contains(w.notes, text) {
		w.notes = append(w.notes, text)
	}
}

func (w *walls) hasNote(part string) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.ContainsFunc(w.notes, func(note string) bool { return strings.Contains(note, part) })
}

// A forecast is what a command's text shows that it will use, and the grants that this needs.
type forecast struct {
	layout container.Layout
	uses   []container.Use
	needs  []grant.Grant
	// stuck are the uses that would take a name out of a folder which cannot be granted.
	stuck     []container.Use
	hostTools []string
}

func (w *walls) forecast(ctx context.Context) (f forecast, err error) {
	f.layout, err = w.containment.layout(ctx)
	if err != nil {
		return f, err
	}
	named := container.NeedsOf(w.command.Text, w.dir, f.layout.Home)
	uses, stuck := w.resolveNames(f.layout, append([]container.Use{{Path: w.dir}}, named.Files...))
	f.stuck, f.hostTools = stuck, named.HostTools
	f.needs, f.uses, err = w.explicitNeeds()
	f.needs = slices.Concat(f.needs, w.folderNeeds(f.layout, uses), w.hostNeeds(ctx, named.URLs))
	f.uses = slices.Concat(uses, f.uses) // The text tells best whether a new path is a file.
	return f, err
}

// Lacks returns the grants that the owner would be asked for before a contained command starts.
func (e *Environment) Lacks(ctx context.Context, c Command) ([]grant.Grant, error) {
	f, err := newWalls(ctx, e.containment, c).forecast(ctx)
	if err != nil {
		return nil, err
	}
	return e.Grants.Missing(ctx, f.needs...)
}

// askBeforehand asks, in one question, for the folders and hosts that the command names and lacks. It returns what the command then sees.
func (w *walls) askBeforehand(ctx context.Context) (container.Layout, error) {
	f, err := w.forecast(ctx)
	if err != nil {
		return f.layout, err
	}
	if err := w.explainStuck(f.stuck); err != nil {
		return f.layout, fmt.Errorf("the command was not run: %w", err)
	}
	if len(f.hostTools) > 0 {
		w.note("%s found only the container; for the machine itself, use elevated=true", strings.Join(f.hostTools, ", "))
	}
	defer w.recordUse(ctx, f.uses)
	if len(f.needs) == 0 {
		return f.layout, nil
	}
	if err := w.require(ctx, f.needs, ""); err != nil {
		return f.layout, fmt.Errorf("the command was not run: %w", err)
	}
	if err := w.create(ctx, f.uses); err != nil {
		return f.layout, err
	}
	return w.containment.layout(ctx)
}

// require asks for what the command needs, and offers in the same question what else its skill names.
func (w *walls) require(ctx context.Context, needs []grant.Grant, reason string) error {
	if guard := w.containment.env.Outsiders("exec"); guard.Active() {
		reason = strings.TrimPrefix(reason+"; "+guard.Reason(), "; ")
	}
	return w.containment.env.RequireFor(ctx, w.command, approval.Request{Grants: needs, Script: w.command.Text, Dir: w.dir, Reason: reason})
}

// whileAsking runs a function that may ask the owner, on behalf of the running command. Its context ends with ctx.
func (w *walls) whileAsking(ctx context.Context, ask func(context.Context) error) error {
	w.asking.Lock()
	defer w.asking.Unlock()
	if ctx.Err() != nil {
		return ctx.Err()
	}
	w.isAsking.Store(true)
	defer w.isAsking.Store(false)
	asking, cancel := context.WithCancel(w.turn)
	defer cancel()
	defer context.AfterFunc(ctx, cancel)()
	return ask(asking)
}

// close waits for a question that the command's end has just cut short, so that the turn learns how it stands.
func (w *walls) close() {
	w.asking.Lock()
	defer w.asking.Unlock()
	w.refused = true
}

// IsAsking is part of [process.Observer].
func (w *walls) IsAsking() bool { return w.isAsking.Load() || w.calls.underWay.Load() }

// Connected is part of [process.Observer].
func (w *walls) Connected() string { return cmp.Or(w.gate.Connected(), w.calls.outside()) }

// AllowInput is part of [process.Observer]. A command that started before the turn met outsiders' text
// can change the followed files and may hold keys, so what the model writes to it afterwards needs a yes.
func (w *walls) AllowInput(ctx context.Context, text string) error {
	isReviewed := w.followed == nil || w.followed.source != "" || w.Connected() != ""
	if w.startedExposed || isReviewed && len(w.keys.keys.Uses) == 0 {
		return nil
	}
	return writerOf(ctx, w.containment.env).Outsiders("exec").Confirm(ctx, outsider.Act{
		What: "write to a command that is running", Detail: w.command.shown() + "\n" + text,
		Instead: "Input for a command that you start now needs no permission.",
	})
}

// Notes is part of [process.Observer].
func (w *walls) Notes(ctx context.Context, status process.Status, output string) []string {
	failed := status.State == process.Exited && !status.OK()
	// What an outsider may have written is no reason to put a question to the owner.
	w.explainFiles(ctx, output, failed && w.Connected() == "")
	w.reported.Store(false)
	defer w.reported.Store(true)
	w.reviewFollowed()
	w.explainFollowed(output)
	w.undo.check()
	w.undo.explain(ctx, output, failed && w.Connected() == "")
	w.explainNetwork(status)
	w.mu.Lock()
	defer w.mu.Unlock()
	notes := w.notes[w.told:]
	w.told = len(w.notes)
	return slices.Concat(notes, w.keys.Notes(ctx, status, output))
}
