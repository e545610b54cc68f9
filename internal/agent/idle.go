package agent

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/chela-agent/chela/internal/agent/workspaces"
	"github.com/chela-agent/chela/internal/guard/policy"
	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/window"
)

// idleRetry is when a task is tried again if its process ends during it.
const idleRetry = 15 * time.Minute

// An idleTask is work that falls due while a conversation pauses. It never keeps a turn waiting for a model.
type idleTask interface {
	// name is stored.
	name() string
	// due returns when the task should run if no message comes first, or the zero time. It is asked after each answer of the model.
	due(s *Session, d window.Draft) time.Time
	// run works on a snapshot of the conversation and without its lock, so a turn may come meanwhile. Its commits store only records.
	// Unless it returns a function, the task is over until the next turn. It may return one together with an error.
	run(ctx context.Context, snapshot *Session, emit func(Event)) (idleResult, error)
}

// An idleResult changes the conversation as it is after the work, under its lock. It returns the task's next time, or the zero time.
type idleResult func(current *Session) (next time.Time)

// idleTasks are in the order in which they run when several are due.
func idleTasks() []idleTask { return []idleTask{foldTask{}, renewalTask{}} }

// scheduleIdleWork gives each task its time, for the next commit to store.
func scheduleIdleWork(p *plan) {
	s := p.session
	if !hasIdleWork(s) {
		return
	}
	work := store.IdleWork{Sender: s.Audience.Sender, Channel: s.Audience.Key.Channel}
	for _, task := range idleTasks() {
		work.Set(task.name(), task.due(s, p.draft))
	}
	s.Conversation.Idle = work
}

// DoIdleWork runs the first task that is due in a conversation of [store.IdleConversations]. It leaves one that has a turn under way.
func DoIdleWork(ctx context.Context, rt *Runtime, id int64, emit func(Event)) error {
	conversations := rt.Store.IdleConversations()
	var claimed idleClaim
	err := conversations.With(ctx, id, rt.Store.Locks().LockNow, func(c *store.Conversation) (err error) {
		claimed, err = claimIdleTask(ctx, rt, c)
		return err
	})
	if errors.Is(err, store.ErrLocked) {
		return nil
	}
	if err != nil || claimed.task == nil {
		return err
	}

	name, snapshot := claimed.task.name(), claimed.session
	snapshot.Conversation.Snapshot = true
	result, failure := claimed.run(ctx, emit)
	if ctx.Err() != nil || errors.Is(failure, store.ErrDeleted) {
		return ctx.Err()
	}
	err = conversations.With(ctx, id, rt.Store.Locks().Lock, func(c *store.Conversation) error {
		current := *snapshot
		current.Conversation = c
		var next time.Time
		if result != nil {
			next = result(&current)
		}
		if c.Idle.Due[name].Equal(claimed.until) { // Otherwise a turn has come, and has planned anew.
			c.Idle.Set(name, next)
		}
		return current.Save(ctx)
	})
	if failure != nil {
		failure = fmt.Errorf("the %s of %s failed: %w", name, snapshot.Conversation.Key, failure)
	}
	return errors.Join(failure, err)
}

// An idleClaim is a task that has been put off until a time, so that no other process begins it, and a fault cannot make it loop.
type idleClaim struct {
	task    idleTask // It is nil if none is due.
	session *Session
	until   time.Time
}

// run does the task as unattended work. Past a limit of the budget, it is dropped until a turn plans it again.
func (c idleClaim) run(ctx context.Context, emit func(Event)) (idleResult, error) {
	ctx = withAllowance(ctx, c.session, Message{})
	if err := allowanceOf(ctx).admit(ctx, c.session); err != nil {
		return nil, err
	}
	return c.task.run(ctx, c.session, emit)
}

// claimIdleTask needs the conversation's lock.
func claimIdleTask(ctx context.Context, rt *Runtime, c *store.Conversation) (idleClaim, error) {
	var claim idleClaim
	s, usable := idleSession(ctx, rt, c)
	now, planned := rt.Now(), c.Idle.Due
	c.Idle.Due = nil // Only the tasks that this version knows are kept.
	for _, task := range idleTasks() {
		at, isPlanned := planned[task.name()]
		if !usable || !isPlanned {
			continue
		}
		c.Idle.Set(task.name(), at)
		if claim.task == nil && !at.After(now) {
			c.Idle.Set(task.name(), now.Add(idleRetry))
			claim = idleClaim{task: task, session: s, until: c.Idle.Due[task.name()]}
		}
	}
	return claim, rt.Store.Commit(ctx, c)
}

// idleSession opens a conversation as its last turn did. It reports false if the config no longer has its agent or its audience.
func idleSession(ctx context.Context, rt *Runtime, c *store.Conversation) (*Session, bool) {
	s, err := rt.newSession(ctx, Address{Key: c.Key, Sender: c.Idle.Sender, Channel: c.Idle.Channel})
	if err != nil {
		return nil, false
	}
	s.Conversation = c
	if c.Key == policy.HeartbeatKey(s.Agent.ID) { // It has the audience of whichever conversation gets its alerts.
		s.files, s.Audience.Shared = workspaces.HeartbeatFiles, c.Shared
	}
	return s, s.Audience.Shared == c.Shared
}
