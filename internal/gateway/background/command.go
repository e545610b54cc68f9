package background

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/base/process"
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/gateway/mailbox"
	"github.com/chela-agent/chela/internal/gateway/notice"
	"github.com/chela-agent/chela/internal/tool"
	"github.com/chela-agent/chela/window"
)

const (
	// inspectInterval is the least pause between two looks at what a command has changed.
	inspectInterval = 5 * time.Second
	// inspectShare makes that pause so many times as long as a look takes, which bounds the cost in a large folder.
	inspectShare = 50
	// reportTokens is how much of a command's output its report has.
	reportTokens = 1000
)

// A command is a job that has outlived its turn.
type command struct {
	job   *process.Job
	group *commandGroup
	to    mailbox.Return
	label string
	wakes bool

	// Only the supervisor's check uses these.
	permittedBy    *config.Config // the latest that is known to let the conversation run commands
	nextInspection time.Time
	notes          []string // what the job's guards had to say at its end

	mu  sync.Mutex
	how ending
}

// An ending is what is known of a command's end, beyond its status.
type ending struct {
	seen    bool   // The model has had the status.
	stopped bool   // It was ended on request.
	cause   string // It says why chela ended it unasked.
}

func newCommand(job *process.Job, group *commandGroup, to mailbox.Return, label string, s *agent.Session) *command {
	return &command{
		job: job, group: group, to: to, label: label, wakes: s.Agent.Exec.NotifyOnExit,
		permittedBy: s.Runtime.Config, nextInspection: time.Now().Add(inspectInterval),
	}
}

func (c *command) update(change func(*ending)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	change(&c.how)
}

func (c *command) ending() ending {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.how
}

// stop ends the command on request.
func (c *command) stop() {
	c.update(func(e *ending) { e.stopped = true })
	c.job.Kill()
}

// end ends the command for a cause that its report gives, unless it has ended by itself.
func (c *command) end(cause string) {
	if c.job.Alive() {
		c.update(func(e *ending) { e.cause = cause })
		c.job.Kill()
	}
}

// review ends a running command that has lost a permission, and otherwise inspects it when that is due.
func (c *command) review(ctx context.Context, rt *agent.Runtime) error {
	if !c.job.Alive() {
		return nil
	}
	cause, err := c.forbidden(ctx, rt)
	if cause != "" {
		c.end(cause)
		return err
	}
	if began := time.Now(); began.After(c.nextInspection) {
		c.job.Inspect()
		c.nextInspection = time.Now().Add(max(inspectInterval, inspectShare*time.Since(began)))
	}
	return err
}

// forbidden returns why the command may run no longer, or "".
func (c *command) forbidden(ctx context.Context, rt *agent.Runtime) (string, error) {
	revoked, err := c.job.Revoked(ctx)
	if revoked != "" {
		return "it no longer has the owner's permission to " + revoked, nil
	}
	if err != nil || rt.Config == c.permittedBy {
		return "", err
	}
	if _, err := rt.Config.Agents.Get(notice.AgentOf(c.to.Address.Key)); err != nil {
		return "its agent has left the config", nil //nolint:nilerr // That is the cause.
	}
	s, err := rt.Peek(ctx, c.to.Address)
	if err != nil {
		return "", err
	}
	rules, err := s.Policy()
	if err != nil {
		return "", err
	}
	if permitted := rules.Permits("exec"); !permitted.Allowed {
		return "the config no longer lets this conversation run commands (" + permitted.Reason + ")", nil
	}
	c.permittedBy = rt.Config
	return "", nil
}

func commandName(id, label string) string {
	return fmt.Sprintf("The background command %q (job %s)", label, id)
}

// report returns the message about a command that has ended.
func (c *command) report(ctx context.Context) agent.Message {
	name, status, output, how := commandName(c.job.ID, c.label), c.job.FinalStatus(), c.job.Output(), c.ending()
	var lines []string
	switch {
	case how.cause != "":
		lines = append(lines, name+" is no longer running: it was ended because "+how.cause+".")
	case how.stopped && status.State == process.Killed:
		lines = append(lines, name+" was stopped on request.")
	case status.State == process.TimedOut:
		lines = append(lines, fmt.Sprintf("%s was ended at its time limit of %v, which exec's timeout sets.", name, status.Timeout))
	default:
		lines = append(lines, name+" has ended: "+status.String()+".")
	}
	c.notes = append(c.notes, c.job.Notes(ctx, status, output.String())...) // They are given once, and the commit may fail.
	output.End = strings.TrimRight(output.End, "\n")
	if output != (process.Output{}) {
		lines = append(lines, "Its output:", tool.OutputEnds(output, reportTokens))
	}
	for _, note := range c.notes {
		lines = append(lines, "["+note+"]")
	}
	var mark *window.Outside
	if source := tool.JobSource(c.job); source != "" {
		mark = &window.Outside{Source: source, Relayed: true}
	}
	return agent.NewReport(strings.Join(lines, "\n"), mark)
}
