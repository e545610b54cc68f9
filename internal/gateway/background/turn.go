package background

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/base/process"
	"github.com/chela-agent/chela/internal/base/whitespace"
	"github.com/chela-agent/chela/internal/gateway/mailbox"
	"github.com/chela-agent/chela/internal/store"
)

const (
	// maxCommands is the most that one conversation may have running between its turns.
	maxCommands = 16
	labelChars  = 100
)

// A turn hands one turn's work over to the supervisor. It is that turn's [tool.Keeper], and only that turn's goroutine uses it.
type turn struct {
	supervisor *Supervisor
	session    *agent.Session
	to         mailbox.Return
	group      *commandGroup
	kept       []*command
}

// row returns the record of work that the turn starts. The gateway is "" for a sub-agent.
func (t *turn) row(id, label, gateway string) (store.BackgroundRow, error) {
	rt := t.session.Runtime
	body, err := json.Marshal(t.to)
	label = fmt.Sprintf("%.*s", labelChars, whitespace.Collapse(strings.ReplaceAll(rt.Mask(label), "\x00", " ")))
	return store.BackgroundRow{
		ID: id, Conversation: t.session.Conversation.ID(), Label: label, Gateway: gateway, At: rt.Now(), Body: string(body),
	}, err
}

// delegate commits a sub-agent's row together with its message and its job.
func (t *turn) delegate(ctx context.Context, d agent.Delegation) error {
	row, err := t.row(d.Address.Key, d.Label, "")
	if err != nil {
		return err
	}
	w := t.supervisor.Writer.Begin(store.AddBackground(row))
	w.Submit(mailbox.Work{Address: d.Address, Message: d.Message, Assignment: &d.Assignment, Return: new(t.to)})
	return w.Commit(ctx)
}

func (t *turn) Keep(ctx context.Context, job *process.Job, from *process.Table) error {
	if t.group.running() >= maxCommands {
		return fmt.Errorf("this conversation has %d commands in the background, which is the limit", maxCommands)
	}
	row, err := t.row(job.ID, job.Label, t.supervisor.Gateway)
	if err != nil {
		return err
	}
	// A commit that is cut short may still have been made, and its row would then belong to no command.
	if err := t.supervisor.Writer.Apply(context.WithoutCancel(ctx), store.AddBackground(row)); err != nil {
		return err
	}
	from.Move(job, &t.group.jobs)
	c := newCommand(job, t.group, t.to, row.Label, t.session)
	t.group.add(c)
	t.kept = append(t.kept, c)
	return nil
}

func (t *turn) Jobs() *process.Table { return &t.group.jobs }

func (t *turn) Seen(job *process.Job) {
	for _, c := range t.group.unreported() {
		if c.job == job {
			c.update(func(e *ending) { e.seen = true })
		}
	}
}

// stopCommands ends the commands that this turn has started.
func (t *turn) stopCommands() {
	var kills sync.WaitGroup
	var rows []store.BackgroundRow
	for _, c := range t.kept {
		kills.Go(c.stop)
		rows = append(rows, store.BackgroundRow{ID: c.job.ID})
	}
	kills.Wait()
	if len(rows) > 0 { // This takes them off the lists at once. The next check deletes the rows in any case.
		_ = t.supervisor.Writer.Apply(context.Background(), store.StopBackground(store.StopAndNote, rows...))
	}
}
