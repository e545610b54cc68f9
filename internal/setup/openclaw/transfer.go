package openclaw

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/memory"
	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/window"
)

const (
	// forkSuffix ends the id of OpenClaw's side of a conversation that went on in both.
	forkSuffix = "-openclaw"
	// lockTimeout is how long the import waits for a running turn.
	lockTimeout = 30 * time.Second
)

// A receipt is the memo of a conversation's import. Its JSON form is stored.
type receipt struct {
	Session store.Session `json:"session"` // as the import left it
	Version string        `json:"version"` // of OpenClaw's transcript
	Owners  []string      `json:"owners"`  // who decided what the model sees of it
}

// matches reports whether a session is as the import left it, with no later message and no /new.
func (r receipt) matches(s store.Session) bool {
	return s.Messages == r.Session.Messages && s.Conversations == 1
}

// A transfer is the import of one session.
type transfer struct {
	*importer
	agent  config.Agent
	source source
	branch branch
	item   *Item
}

func (im *importer) conversation(ctx context.Context, agent config.Agent, s source, item *Item) error {
	session, err := im.destination(agent.ID, s)
	if err != nil {
		return err
	}
	t := transfer{importer: im, agent: agent, source: s, item: item}
	t.branch, err = findBranch(ctx, s.read)
	if err != nil {
		return err
	}
	for id := s.id; ; id += forkSuffix {
		if err := t.importAs(ctx, session, id); !errors.Is(err, errForked) {
			return err
		}
		item.Notes = []string{"it went on in both chela and OpenClaw, so OpenClaw's side is a session of its own; --session-id reaches it"}
		session.SessionID, session.Named = session.SessionID+forkSuffix, true
	}
}

var errForked = errors.New("the conversation went on in both")

// importAs imports the source as a session, unless the receipt for id shows that it is there already.
func (t transfer) importAs(ctx context.Context, session store.Session, id string) error {
	memo := memoName(Conversation, t.agent.ID+" "+id)
	unlock, last, err := t.lockAndRecall(ctx, memo, session.Key)
	if err != nil {
		return err
	}
	defer unlock()
	t.item.Name, t.item.SessionID, t.item.Outcome = session.Key, session.SessionID, Imported
	if last.Version == "" {
		return t.write(ctx, memo, session, last, nil)
	}
	stored, err := t.find(ctx, last.Session)
	switch {
	case err != nil:
		return err
	case stored == nil:
		return skip("it was deleted in chela after an earlier import")
	case last.matches(*stored):
		return t.write(ctx, memo, session, last, stored)
	case last.Version != t.branch.version:
		return errForked
	}
	t.item.Name, t.item.SessionID, t.item.Outcome, t.item.Notes = last.Session.Key, last.Session.SessionID, Unchanged, nil
	return nil
}

// lockAndRecall returns the receipt of the last import. It locks out turns under the session's new key and under its earlier one.
func (t transfer) lockAndRecall(ctx context.Context, memo, key string) (unlock func(), last receipt, err error) {
	if _, err := t.Store.Memos().Recall(ctx, memo, &last); err != nil || t.DryRun {
		return func() {}, last, err
	}
	unlock, err = t.Store.Locks().LockAll(ctx, lockTimeout, key, cmp.Or(last.Session.Key, key))
	if err != nil {
		return nil, last, err
	}
	_, err = t.Store.Memos().Recall(ctx, memo, &last) // Another import may have finished during the wait.
	if err != nil {
		unlock()
	}
	return unlock, last, err
}

// find returns the stored form of a session, or nil.
func (t transfer) find(ctx context.Context, s store.Session) (*store.Session, error) {
	all, err := t.Store.Sessions().WithID(ctx, s.SessionID)
	if i := slices.IndexFunc(all, func(other store.Session) bool { return sameSession(s, other) }); i >= 0 {
		return &all[i], err
	}
	return nil, err
}

func sameSession(a, b store.Session) bool {
	return a.Key == b.Key && a.SessionID == b.SessionID && a.Shared == b.Shared
}

// avoidCollision makes the session a named one, with a free id, where chela has a conversation of its own.
func (t transfer) avoidCollision(ctx context.Context, session store.Session, replaced *store.Session) (store.Session, bool, error) {
	var moved bool
	inTheWay := func(other store.Session) bool {
		return other.Shared == session.Shared && (replaced == nil || !sameSession(*replaced, other))
	}
	if !session.Named {
		current, err := t.Store.Sessions().Current(ctx, session.Key)
		for _, other := range current {
			if err == nil && inTheWay(other) {
				moved, err = t.continuedInChela(ctx, other)
			}
		}
		session.Named = moved
		if err != nil {
			return session, false, err
		}
	}
	for {
		twin, err := t.find(ctx, session)
		if err != nil || twin == nil || !inTheWay(*twin) {
			return session, moved, err
		}
		session.SessionID, session.Named, moved = session.SessionID+forkSuffix, true, true
	}
}

// continuedInChela reports whether anything in a session was said in chela.
func (t transfer) continuedInChela(ctx context.Context, s store.Session) (bool, error) {
	var last receipt
	_, err := t.Store.Memos().Recall(ctx, memoName(Conversation, t.agent.ID+" "+s.SessionID), &last)
	return s.Messages > 0 && !last.matches(s), err
}

// write stores the session in place of any that an earlier import left, all or nothing.
func (t transfer) write(ctx context.Context, memo string, session store.Session, last receipt, replaced *store.Session) error {
	session, moved, err := t.avoidCollision(ctx, session, replaced)
	if err != nil {
		return err
	}
	next := &receipt{Session: session, Version: t.branch.version, Owners: t.Config.People.AllOwners()}
	t.item.SessionID = session.SessionID
	var changes []store.Change
	if replaced != nil {
		samePlace := sameSession(*replaced, session) && replaced.Named == session.Named
		if samePlace && last.Version == next.Version && slices.Equal(last.Owners, next.Owners) {
			t.item.Outcome, t.item.Notes = Unchanged, nil
			return nil
		}
		t.item.Outcome, changes = Updated, append(changes, store.Drop(*replaced))
	}
	if moved {
		t.item.Notes = append(t.item.Notes,
			"chela has a conversation of its own there, which stays the current one; --session-id reaches this")
	}
	var fillErr error // It is kept apart, since the store would report it as a fault of its own.
	fill := func(add func(window.Entry) error) (w window.Window, _ error) {
		w, fillErr = t.translate(ctx, session, add)
		next.Session.Messages, t.item.Messages = w.State.Last, w.State.Last
		return w, fillErr
	}
	if t.DryRun {
		_, err := fill(func(window.Entry) error { return nil })
		return err
	}
	err = t.Store.Apply(ctx, append(changes, t.Store.Sessions().Adopt(session, fill), store.Remember(memo, next))...)
	if err == nil && replaced != nil { // Search would take the new transcript for the old one, grown longer.
		return memory.ForgetConversations(ctx, t.Config.StateDir)
	}
	return cmp.Or(fillErr, err)
}

func (t transfer) translate(ctx context.Context, session store.Session, add func(window.Entry) error) (window.Window, error) {
	tr := translator{cfg: t.Config, zone: t.agent.Zone, shared: session.Shared, branch: t.branch, add: add, at: t.Now}
	err := tr.translate(ctx, t.source.read)
	if err == nil && tr.window.State.Last == 0 {
		err = skip("it has no messages")
		if tr.damaged > 0 {
			err = errors.New("it is damaged: no message in it can be read")
		}
	}
	t.item.Notes = append(t.item.Notes, tr.notes()...)
	return tr.window, err
}
