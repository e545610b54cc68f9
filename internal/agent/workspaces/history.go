package workspaces

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/chela-agent/chela/internal/guard/fileaccess"
	"github.com/chela-agent/chela/internal/guard/policy"
	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/internal/store/undo"
	"github.com/chela-agent/chela/window"
)

func undoConversation(c *store.Conversation) undo.Conversation {
	return undo.Conversation{Key: c.Key, SessionID: c.SessionID, Shared: c.Shared}
}

// CopiesDropped is what the owner and the model are told when the undo store has to make room.
const CopiesDropped = "the copies kept for undo reached their size cap, so the oldest were dropped"

// A History is the changes to files that one conversation may see and undo. A private one has all
// of its agent's. A shared one has only its own, so that others learn nothing of private runs.
type History struct {
	workspace    Workspace
	conversation undo.Conversation
	store        *undo.Store
}

// History returns the changes that a conversation may see and undo.
func (w Workspace) History(c *store.Conversation) History {
	return History{w, undoConversation(c), w.set.UndoStore()}
}

// Journal starts the record of a turn's changes. Unattended says that no person began the turn.
func (h History) Journal(unattended bool, ticket int64) *undo.Journal {
	origin := undo.Origin{Agent: h.workspace.Agent.ID, Conversation: h.conversation, Unattended: unattended, Ticket: ticket}
	return h.store.Journal(origin)
}

// A Scope narrows a [History].
type Scope int

// The scopes.
const (
	AllRuns          Scope = iota
	OwnAndUnattended       // the conversation's own turns, heartbeats and jobs
	OwnRuns
)

// A Selection picks changes from a [History]. The zero value picks all.
type Selection struct {
	Scope Scope
	Turn  int // a turn's id, or zero for any
	// Paths are files or folders, absolute or from the workspace. A change need match only one.
	Paths []string

	skipIncidental bool
}

// ErrNothingToUndo says that a selection matches no change that is still kept.
var ErrNothingToUndo = errors.New("there is nothing to undo")

// Turns returns the latest turns with changes that match, each with only those. A limit of zero means all.
func (h History) Turns(sel Selection, limit int) ([]undo.Turn, error) {
	if err := h.store.Expire(); err != nil {
		return nil, err
	}
	var turns []undo.Turn
	matches := h.pathMatcher(sel.Paths)
	for turn, err := range h.store.Turns() {
		if err != nil {
			return nil, err
		}
		turn = turn.Only(matches)
		if len(turn.Changes) == 0 || !h.inScope(turn, sel.Scope) || sel.Turn != 0 && sel.Turn != turn.ID {
			continue
		}
		if sel.skipIncidental && turn.Incidental() {
			continue
		}
		turns = append(turns, turn)
		if len(turns) == limit {
			break
		}
	}
	return turns, nil
}

func (h History) inScope(turn undo.Turn, scope Scope) bool {
	here := h.conversation
	switch {
	case turn.Conversation == here:
		return true
	case here.Shared, turn.Agent != h.workspace.Agent.ID:
		return false
	}
	return scope == AllRuns || turn.AskedIn == here.Key || scope == OwnAndUnattended && turn.Unattended
}

func (h History) pathMatcher(paths []string) func(undo.File) bool {
	rules := fileaccess.Rules{Workspace: h.workspace.Agent.Workspace, Home: h.workspace.Home}
	var targets []string
	for _, path := range paths {
		targets = append(targets, rules.Target(path))
	}
	return func(f undo.File) bool {
		return len(paths) == 0 || slices.Contains(paths, f.Shown) || slices.ContainsFunc(targets, f.Within)
	}
}

// Undo puts back what the latest of [History.Turns] changed, and returns that turn. It leaves news of the undo for the model,
// both in that turn's conversation and in this one.
func (h History) Undo(sel Selection) (undo.Turn, undo.Result, error) {
	unlock, err := h.workspace.Sweeper().LockForWrite()
	if err != nil {
		return undo.Turn{}, undo.Result{}, err
	}
	defer unlock()
	sel.skipIncidental = sel.Turn == 0 && len(sel.Paths) == 0
	turns, err := h.Turns(sel, 1)
	if err != nil {
		return undo.Turn{}, undo.Result{}, err
	}
	if len(turns) == 0 {
		return undo.Turn{}, undo.Result{}, ErrNothingToUndo
	}
	turn, here := turns[0], h.conversation
	result, err := h.store.Undo(turn, here.Key)
	if len(result.Turn.Changes) == 0 {
		return turn, result, err
	}
	news := h.describeUndo(turn, result.Turn)
	err = errors.Join(err, h.store.Tell(here, news))
	elsewhere := turn.Key != here.Key || turn.Shared != here.Shared
	remembers := turn.Key != policy.HeartbeatKey(turn.Agent) && !strings.HasPrefix(turn.Key, policy.JobKey(turn.Agent, ""))
	if elsewhere && remembers {
		err = errors.Join(err, h.store.Tell(turn.Conversation, news))
	}
	return turn, result, err
}

// Versions returns what the files of one of [History.Turns] held before and after it, as far as that is kept.
func (h History) Versions(turn undo.Turn) ([]undo.Versions, error) { return h.store.Versions(turn) }

// ReportDropped leaves the owner a notice of [CopiesDropped], at most once a day, and returns the warnings for this turn.
func (h History) ReportDropped(ctx context.Context) []string {
	now := h.workspace.now()
	notice := store.Notice{
		ID: "undo cap " + now.Format(time.DateOnly), At: now,
		Text: "Some changes to files can no longer be undone: " + CopiesDropped + ".",
	}
	if err := h.workspace.Store.Apply(ctx, store.Notify(notice, store.Unseen)); err != nil {
		return []string{CopiesDropped, "the notice of that was not stored: " + err.Error()}
	}
	return []string{CopiesDropped}
}

// describeUndo says what an undo has reversed, for a model to read.
func (h History) describeUndo(undone, record undo.Turn) string {
	const mostNames = 20
	var names []string
	changes := record.Summary()
	for _, c := range changes[:min(len(changes), mostNames)] {
		names = append(names, fmt.Sprintf("%q", c.Shown))
	}
	if more := len(changes) - len(names); more > 0 {
		names = append(names, fmt.Sprintf("%d more", more))
	}
	what := "the changes"
	if undone.Undoes != 0 {
		what = "the undo"
	}
	return fmt.Sprintf("The owner used undo to reverse %s of %s in %s. Each is again as it was before that.",
		what, undone.At.In(h.workspace.Agent.Zone).Format("Mon 2006-01-02 15:04"), strings.Join(names, ", "))
}

// Tell adds the news of any undos, and of interrupted commands, to the message that has just begun a turn.
// The caller calls told once that message is stored, so that the news is not given again.
func (h History) Tell(w *window.Window, warn func(...string)) (told func()) {
	here := h.conversation
	if err := h.store.Recover(); err != nil {
		warn("what an interrupted command changed has not been checked or recorded yet: " + err.Error())
	}
	news, err := h.store.News(here)
	if err != nil {
		warn("the model may not know of an undo: " + err.Error())
	}
	if news == "" {
		return func() {}
	}
	w.Entries[len(w.Entries)-1].News = strings.TrimSpace(news)
	return func() {
		if err := h.store.Told(here, news); err != nil {
			warn("the model will be told of an undo again: " + err.Error())
		}
	}
}
