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

// A monitor follows one contained command. It asks the owner for what the command turns out
// to lack, and tells the model what it has run into. It is a [process.Observer].
type monitor struct {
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

func newMonitor(ctx context.Context, c *containment, command Command) *monitor {
	m := &monitor{
		containment: c, grants: c.env.Grants, command: command, dir: c.env.Access.HostPath(command.Dir), turn: context.WithoutCancel(ctx),
	}
	m.undo.monitor, m.startedExposed = m, c.env.Exposure.Source() != ""
	return m
}

// note keeps something for the model, unless it has been said before.
func (m *monitor) note(format string, args ...any) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if text := fmt.Sprintf(format, args...); !slices.Contains(m.notes, text) {
		m.notes = append(m.notes, text)
	}
}

func (m *monitor) hasNote(part string) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.ContainsFunc(m.notes, func(note string) bool { return strings.Contains(note, part) })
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

func (m *monitor) forecast(ctx context.Context) (f forecast, err error) {
	f.layout, err = m.containment.layout(ctx)
	if err != nil {
		return f, err
	}
	named := container.NeedsOf(m.command.Text, m.dir, f.layout.Home)
	uses, stuck := m.resolveNames(f.layout, append([]container.Use{{Path: m.dir}}, named.Files...))
	f.stuck, f.hostTools = stuck, named.HostTools
	f.needs, f.uses, err = m.explicitNeeds()
	f.needs = slices.Concat(f.needs, m.folderNeeds(f.layout, uses), m.hostNeeds(ctx, named.URLs))
	f.uses = slices.Concat(uses, f.uses) // The text tells best whether a new path is a file.
	return f, err
}

// Lacks returns the grants that the owner would be asked for before a contained command starts.
func (e *Environment) Lacks(ctx context.Context, c Command) ([]grant.Grant, error) {
	f, err := newMonitor(ctx, e.containment, c).forecast(ctx)
	if err != nil {
		return nil, err
	}
	return e.Grants.Missing(ctx, f.needs...)
}

// askBeforehand asks, in one question, for the folders and hosts that the command names and lacks. It returns what the command then sees.
func (m *monitor) askBeforehand(ctx context.Context) (container.Layout, error) {
	f, err := m.forecast(ctx)
	if err != nil {
		return f.layout, err
	}
	if err := m.explainStuck(f.stuck); err != nil {
		return f.layout, fmt.Errorf("the command was not run: %w", err)
	}
	if len(f.hostTools) > 0 {
		m.note("%s found only the container; for the machine itself, use elevated=true", strings.Join(f.hostTools, ", "))
	}
	defer m.recordUse(ctx, f.uses)
	if len(f.needs) == 0 {
		return f.layout, nil
	}
	if err := m.require(ctx, f.needs, ""); err != nil {
		return f.layout, fmt.Errorf("the command was not run: %w", err)
	}
	if err := m.create(ctx, f.uses); err != nil {
		return f.layout, err
	}
	return m.containment.layout(ctx)
}

// require is [approval.Granter.Require] for hosts or folders that the command needs. If it must ask,
// the question also offers all else that the command's skill names, so that a skill costs one question.
func (m *monitor) require(ctx context.Context, needs []grant.Grant, reason string) error {
	e := m.containment.env
	request := approval.Request{Grants: needs, Script: m.command.Text, Dir: m.dir, Reason: e.Outsiders("exec").AddReason(reason)}
	missing, err := m.grants.Missing(ctx, needs...)
	if err != nil {
		return err
	}
	var also []grant.Grant
	if len(missing) > 0 {
		also = e.offerable(e.Needs.OfCommand(m.command.Text, m.dir).Around(missing[0]))
	}
	return m.grants.Require(ctx, request, also...)
}

// whileAsking runs a function that may ask the owner, on behalf of the running command. Its context ends with ctx.
func (m *monitor) whileAsking(ctx context.Context, ask func(context.Context) error) error {
	m.asking.Lock()
	defer m.asking.Unlock()
	if ctx.Err() != nil {
		return ctx.Err()
	}
	m.isAsking.Store(true)
	defer m.isAsking.Store(false)
	asking, cancel := context.WithCancel(m.turn)
	defer cancel()
	defer context.AfterFunc(ctx, cancel)()
	return ask(asking)
}

// close waits for a question that the command's end has just cut short, so that the turn learns how it stands.
func (m *monitor) close() {
	m.asking.Lock()
	defer m.asking.Unlock()
	m.refused = true
}

// IsAsking is part of [process.Observer].
func (m *monitor) IsAsking() bool { return m.isAsking.Load() || m.calls.underWay.Load() }

// Connected is part of [process.Observer].
func (m *monitor) Connected() string { return cmp.Or(m.gate.Connected(), m.calls.outside()) }

// AllowInput is part of [process.Observer]. A command that started before the turn met outsiders' text
// can change the followed files and may hold keys, so what the model writes to it afterwards needs a yes.
func (m *monitor) AllowInput(ctx context.Context, text string) error {
	isReviewed := m.followed == nil || m.followed.source != "" || m.Connected() != ""
	if m.startedExposed || isReviewed && len(m.keys.keys.Uses) == 0 {
		return nil
	}
	return writerOf(ctx, m.containment.env).Outsiders("exec").Confirm(ctx, outsider.Act{
		What: "write to a command that is running", Detail: m.command.shown() + "\n" + text,
		Instead: "Input for a command that you start now needs no permission.",
	})
}

// Notes is part of [process.Observer].
func (m *monitor) Notes(ctx context.Context, status process.Status, output string) []string {
	failed := status.State == process.Exited && !status.OK()
	// What an outsider may have written is no reason to put a question to the owner.
	m.explainFiles(ctx, output, failed && m.Connected() == "")
	m.reported.Store(false)
	defer m.reported.Store(true)
	m.reviewFollowed()
	m.explainFollowed(output)
	m.undo.check()
	m.undo.explain(ctx, output, failed && m.Connected() == "")
	m.explainNetwork(status)
	m.mu.Lock()
	defer m.mu.Unlock()
	notes := m.notes[m.told:]
	m.told = len(m.notes)
	return slices.Concat(notes, m.keys.Notes(ctx, status, output))
}
