// Package background looks after the work that outlives a turn: sub-agents, and commands such as a server or a backup.
//
// Each has a row in the store from when the model is told that it goes on, until its end is reported. That report is
// a message in the inbox of the conversation that started it, and is committed with the deletion of the row.
//
// A sub-agent is work in the inbox like any other, so the queue runs it, and resumes it after a crash. A command is a
// process of one gateway, which keeps it in memory. It dies with that gateway, and whichever finds its row reports the loss.
package background

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/gateway/mailbox"
	"github.com/chela-agent/chela/internal/guard/execenv"
	"github.com/chela-agent/chela/internal/store"
)

// A Supervisor has the background work of one gateway. It is safe for concurrent use.
type Supervisor struct {
	// Gateway is the gateway's id.
	Gateway string
	// Borrow returns the runtime of the config now in force.
	Borrow func() (rt *agent.Runtime, release func())
	Writer *mailbox.Writer
	// StopTurn ends this gateway's turn in a conversation, and withdraws the question for which one has paused.
	StopTurn func(ctx context.Context, key string) error
	// ShortLived says that the process ends once nothing is due, as a tick does, and so can keep no command.
	ShortLived bool

	mu     sync.Mutex
	groups map[store.Session]*commandGroup
}

// Options say what a turn may leave behind.
type Options struct {
	Commands, Subagents bool
	// Inherited is [agent.Background.Inherited].
	Inherited bool
}

// Attach lets a turn's work outlive it. The caller calls detach when the turn has ended, and before it gives up the conversation's
// lock. If the turn was stopped, so are the commands that it started. The session of to is that of s, or of its parent.
func (sv *Supervisor) Attach(s *agent.Session, to mailbox.Return, opts Options) (detach func(stopped bool)) {
	t := &turn{supervisor: sv, session: s, to: to, group: sv.enter(s.Runtime, to.Session, opts.Commands)}
	s.Background = agent.Background{Allowance: to.Allowance, Inherited: opts.Inherited}
	s.Background.Servers = t.group.servers
	if opts.Commands && !sv.ShortLived {
		s.Background.Keeper = t
	}
	if opts.Subagents {
		s.Background.Delegate = t.delegate
	}
	return func(stopped bool) {
		if stopped {
			t.stopCommands()
		}
		sv.leave(to.Session, t.group, opts.Commands)
	}
}

// enter returns a session's group, and counts one more run as using it. With watches, that run may see a command end by itself.
func (sv *Supervisor) enter(rt *agent.Runtime, session store.Session, watches bool) *commandGroup {
	sv.mu.Lock()
	defer sv.mu.Unlock()
	group := sv.groups[session]
	if group == nil {
		group = &commandGroup{servers: execenv.NewServers(rt.Config)}
		if sv.groups == nil {
			sv.groups = map[store.Session]*commandGroup{}
		}
		sv.groups[session] = group
	}
	group.users++
	if watches {
		group.watchers.Add(1)
	}
	return group
}

func (sv *Supervisor) leave(session store.Session, group *commandGroup, watched bool) {
	sv.mu.Lock()
	defer sv.mu.Unlock()
	group.users--
	if watched {
		group.watchers.Add(-1)
	}
	sv.dropIfUnused(session, group)
}

// dropIfUnused needs the lock.
func (sv *Supervisor) dropIfUnused(session store.Session, group *commandGroup) {
	if group.users == 0 && group.isSpent() {
		delete(sv.groups, session)
	}
}

// commands returns the commands whose end has not been reported. It forgets the groups that are of no more use.
func (sv *Supervisor) commands() (all []*command) {
	sv.mu.Lock()
	defer sv.mu.Unlock()
	for session, group := range sv.groups {
		all = append(all, group.unreported()...)
		sv.dropIfUnused(session, group)
	}
	return all
}

// Check carries out the requests to stop, ends the commands that have lost their permission, inspects
// the others, and reports those that have ended. A gateway calls it each second, from one goroutine.
func (sv *Supervisor) Check(ctx context.Context) error {
	rt, release := sv.Borrow()
	defer release()
	commands := sv.commands() // Each has its row by now, so one that the next line does not find has been deleted.
	rows, err := rt.Store.Background().WatchedBy(ctx, sv.Gateway)
	if err != nil {
		return err
	}
	for _, c := range commands {
		at := slices.IndexFunc(rows, func(row store.BackgroundRow) bool { return row.ID == c.job.ID })
		switch {
		case at < 0 || rows[at].Stop == store.StopSilently:
			c.group.jobs.Remove(c.job)
			c.stop()
		case rows[at].Stop != "":
			c.stop()
		}
		err = errors.Join(err, c.review(ctx, rt), sv.settle(ctx, rt, c))
	}
	stopping := slices.DeleteFunc(rows, func(row store.BackgroundRow) bool { return !row.IsSubagent() })
	for _, row := range stopping {
		err = errors.Join(err, sv.StopTurn(ctx, row.ID))
	}
	if len(stopping) > 0 {
		err = errors.Join(err, sv.reportStranded(ctx, rt))
	}
	return err
}

// settle reports a command that has ended. It waits for a turn that is under way, whose model may see the end for itself.
func (sv *Supervisor) settle(ctx context.Context, rt *agent.Runtime, c *command) error {
	ending := c.ending()
	if c.job.Alive() || c.group.watchers.Load() > 0 && !ending.seen && !ending.stopped {
		return nil
	}
	w := sv.Writer.Begin()
	if ending.seen {
		w.Add(store.FinishBackground(c.job.ID))
	} else {
		report, wake := c.report(ctx), c.wakes && !ending.stopped
		if err := Report(ctx, rt, w, c.job.ID, c.to, report, wake); err != nil {
			return err
		}
	}
	if err := w.Commit(ctx); err != nil {
		return err
	}
	c.group.forget(c)
	return nil
}

// Close ends the commands, since nothing would watch them any more, and has that reported. It is called after the last turn.
func (sv *Supervisor) Close(ctx context.Context) (err error) {
	rt, release := sv.Borrow()
	defer release()
	commands := sv.commands()
	var kills sync.WaitGroup
	for _, c := range commands {
		kills.Go(func() { c.end("the gateway was stopped or restarted") })
	}
	kills.Wait()
	for _, c := range commands {
		err = errors.Join(err, sv.settle(ctx, rt, c))
	}
	return err
}

// Elsewhere returns the id of another gateway that runs commands for the conversation with a key, or "".
func (sv *Supervisor) Elsewhere(ctx context.Context, db *store.Store, key string) (string, error) {
	if !db.IsPostgres() {
		return "", nil
	}
	rows, err := db.Background().CommandsElsewhere(ctx, "", key)
	if err != nil || len(rows) == 0 || slices.ContainsFunc(rows, func(row store.BackgroundRow) bool { return row.Gateway == sv.Gateway }) {
		return "", err
	}
	runs, err := db.Locks().Claimed(ctx, store.GatewayClaim(rows[0].Gateway))
	if !runs {
		return "", err
	}
	return rows[0].Gateway, nil
}
