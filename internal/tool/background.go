package tool

import (
	"context"
	"slices"

	"github.com/chela-agent/chela/internal/base/process"
	"github.com/chela-agent/chela/internal/guard/netgate"
	"github.com/chela-agent/chela/internal/store"
)

// Background is what a gateway adds to a turn's tools. With the zero value, all that the turn starts ends with it.
type Background struct {
	// Servers are those of the conversation's contained commands, whichever turn started them.
	Servers *netgate.Servers
	// Keeper is nil if the turn's commands end with it.
	Keeper Keeper
	// ShareSteps has the turn that a command's end begins draw on the steps of this one. It fails if too few are left.
	ShareSteps func(context.Context) error
}

// A Keeper looks after the commands of one conversation that outlive their turns.
type Keeper interface {
	// Keep takes a job from the turn's table, and will report its end to the conversation.
	Keep(ctx context.Context, job *process.Job, from *process.Table) error
	// Jobs has those that it took, in this turn and earlier ones.
	Jobs() *process.Table
	// Seen says that the model knows how a job ended, so that no report is needed.
	Seen(job *process.Job)
}

// BackgroundWork returns the conversation's sub-agents and commands that a gateway runs, but for those that are being stopped.
func (r *Run) BackgroundWork(ctx context.Context) ([]store.BackgroundRow, error) {
	rows, err := r.Store.Background().Of(ctx, r.Conversation.Session())
	return slices.DeleteFunc(rows, func(row store.BackgroundRow) bool { return row.Stop != "" }), err
}

// Warn returns what a run's commands call to tell the owner something. That is a warning
// of the turn's while the turn lasts, and afterwards a notice. It may be called from any goroutine.
func (r *Run) Warn(duringTurn func(...string)) func(...string) {
	return func(warnings ...string) {
		r.State.closing.RLock()
		defer r.State.closing.RUnlock()
		if !r.State.closed {
			duringTurn(warnings...)
			return
		}
		for _, text := range warnings {
			_ = r.Store.Apply(context.Background(), store.Notify(r.newNotice(text), store.Unseen)) // No other way is left to tell of it.
		}
	}
}

// JobSource names a command's output as outsiders' text if the command has used the network, and otherwise returns "".
func JobSource(job *process.Job) string { return SourceOfHost(job.Connected()) }

// SourceOfHost is [JobSource] for a command that has connected to a host, or to none if that is "".
func SourceOfHost(host string) string {
	if host != "" {
		return "a command's output from " + host
	}
	return ""
}
