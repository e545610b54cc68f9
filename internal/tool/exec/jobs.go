package exec

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/chela-agent/chela/internal/base/process"
	"github.com/chela-agent/chela/internal/tool"
)

// jobs are the commands that a run can reach: those of its turn, and those that a gateway keeps for its conversation.
type jobs struct{ run *tool.Run }

func (j jobs) ofTurn() *process.Table { return &j.run.State.Jobs }

func (j jobs) keeper() tool.Keeper { return j.run.State.Background.Keeper }

// list returns the jobs, those that are kept first.
func (j jobs) list() []*process.Job {
	if j.keeper() == nil {
		return j.ofTurn().List()
	}
	return slices.Concat(j.keeper().Jobs().List(), j.ofTurn().List())
}

func (j jobs) isKept(job *process.Job) bool {
	return j.keeper() != nil && j.keeper().Jobs().Get(job.ID) != nil
}

// keep lets a job outlive the turn, if the run has a keeper.
func (j jobs) keep(ctx context.Context, job *process.Job) error {
	if j.keeper() == nil {
		return nil
	}
	if err := j.run.State.Background.ShareSteps(ctx); err != nil {
		return err
	}
	return j.keeper().Keep(ctx, job, j.ofTurn())
}

// remove ends a job, and forgets it.
func (j jobs) remove(job *process.Job) {
	if !j.isKept(job) {
		j.ofTurn().Remove(job)
		return
	}
	j.keeper().Jobs().Remove(job)
	j.keeper().Seen(job)
}

// result returns a job's new output, its status unless it simply succeeded, and what its guards have to say.
func (j jobs) result(ctx context.Context, job *process.Job, maxTokens int) (tool.Result, error) {
	final, status := job.FinalStatus(), job.Status()
	if final.State != process.Running {
		status = final
		if j.isKept(job) {
			j.keeper().Seen(job)
		}
	}
	if status.State == process.NotStarted {
		return tool.Result{}, status.Err
	}
	var lines []string
	output := job.Poll()
	notes := job.Notes(ctx, status, output.String())
	output.End = strings.TrimRight(output.End, "\n")
	silent := output == process.Output{}
	if !silent {
		lines = append(lines, tool.OutputEnds(output, maxTokens))
	}
	switch {
	case status.State == process.Running:
		lines = append(lines, fmt.Sprintf(`[still running; follow it with process {"action":"poll","sessionId":%q}. %s]`, job.ID, j.fate(job)))
	case !status.OK() || silent:
		lines = append(lines, "["+status.String()+"]")
	}
	if status.State != process.Running && final.State == process.Running {
		lines = append(lines, fmt.Sprintf("[it left a process running, as job %s. %s]", job.ID, j.fate(job)))
	}
	if !status.OK() && !job.Terminal && wantsTerminal().MatchString(output.End) {
		notes = append(notes, "if it needs a terminal, run it with pty=true")
	}
	for _, note := range notes {
		lines = append(lines, "["+note+"]")
	}
	result := tool.Result{Text: strings.Join(lines, "\n"), Outside: tool.JobSource(job)}
	if !status.OK() && status.State != process.Running {
		result.Fault = status.String()
	}
	return result, nil
}

// wantsTerminal matches the usual complaints of programs that have none.
var wantsTerminal = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)not a (tty|terminal)|/dev/tty\b|inappropriate ioctl|requires? an? (interactive )?(tty|terminal)`)
})

// fate tells the model, before it replies, what will become of a job that still runs.
func (j jobs) fate(job *process.Job) string {
	const ends = "It is ended when you give your reply"
	switch {
	case j.isKept(job):
		left := max(job.Timeout-time.Since(job.Started), 0)
		text := "It goes on after your reply, for up to " + roughly(left)
		if j.run.Agent.Exec.NotifyOnExit {
			text += ", and you will get a report when it ends"
		}
		return text
	case j.keeper() != nil:
		return ends + "; to keep a server, run it in the foreground with background=true"
	}
	return ends + ", as only a chat through the gateway can keep a command. " +
		"If it must finish, poll until it has. If it must stay up, say that it cannot here"
}

// roughly words a duration in its largest whole unit.
func roughly(d time.Duration) string {
	switch {
	case d > 90*time.Minute:
		return fmt.Sprintf("%.0f hours", d.Hours())
	case d > 90*time.Second:
		return fmt.Sprintf("%.0f minutes", d.Minutes())
	}
	return fmt.Sprintf("%.0f seconds", d.Seconds())
}
