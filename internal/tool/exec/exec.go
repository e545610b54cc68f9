// Package exec has the tools that run commands: exec, and process for those that go on in the background.
package exec

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/chela-agent/chela/internal/base/process"
	"github.com/chela-agent/chela/internal/guard/approval"
	"github.com/chela-agent/chela/internal/guard/container"
	"github.com/chela-agent/chela/internal/guard/execenv"
	"github.com/chela-agent/chela/internal/tool"
)

// A shell is the exec tool of one run.
type shell struct {
	jobs jobs
	// launch applies the guards, and returns the command as it is to be started.
	launch func(context.Context, execenv.Command) (process.Spec, error)
	// timeout ends a command, and backgroundTimeout one that is started in the background.
	timeout, backgroundTimeout time.Duration
	// yield is when a command becomes a background job. It is zero, for never, if the run has no tool to manage jobs.
	yield time.Duration
	// elevates says that the model should know of the elevated parameter.
	elevates bool
	// sandboxed says that a command runs in a sandbox, unless it is elevated.
	sandboxed bool
	// contained says the same of the container that a private run has by default.
	contained bool
	// asks says that a command needs approval because the machine cannot contain it.
	asks bool
}

// A Source has what commands need from the layers above.
type Source struct {
	// OpenClaw returns what answers the calls of openclaw in a run's commands.
	OpenClaw func(*tool.Run) execenv.OpenClaw
}

// Tools is the [tool.Source].
func (s Source) Tools(run *tool.Run) []tool.Tool {
	sh := shell{
		jobs: jobs{run}, timeout: run.Agent.Exec.Timeout, backgroundTimeout: run.Agent.Exec.BackgroundTimeout,
		elevates: run.Policy.Elevates, sandboxed: run.Policy.Sandboxed,
	}
	if run.Policy.Offers("exec").Allowed {
		sh.contained = run.Env.IsContained()
		sh.asks = !sh.contained && run.Env.WantsContainer()
	}
	if run.Policy.Offers("process").Allowed {
		sh.yield = run.Agent.Exec.Background
	}
	sh.launch = func(ctx context.Context, c execenv.Command) (process.Spec, error) {
		record := func(outcome approval.Outcome) error {
			return run.Turn.RecordApproval(ctx, "exec", outcome.Script, string(outcome.By)+": "+outcome.Reason)
		}
		return run.Env.Launch(ctx, c, execenv.Gate{Ask: run.Ask, Allowed: record, Journal: run.State.Journal, OpenClaw: s.OpenClaw(run)})
	}
	return []tool.Tool{execTool(sh), processTool(sh.jobs)}
}

type execInput struct {
	Command    string            `json:"command"`
	Workdir    string            `json:"workdir,omitempty"`
	Timeout    float64           `json:"timeout,omitempty" alias:"timeoutSeconds" max:"86400" jsonschema:"seconds"`
	Background bool              `json:"background,omitempty"`
	Elevated   bool              `json:"elevated,omitempty"`
	Access     []string          `json:"access,omitempty"`
	Env        map[string]string `json:"env,omitempty"`
	YieldMs    float64           `json:"yieldMs,omitempty" max:"86400000"`
	Pty        bool              `json:"pty,omitempty"`
	Host       string            `json:"host,omitempty" oneof:"auto gateway sandbox"`
	Node       string            `json:"node,omitempty" unsupported:"commands run only on this machine"`
	Security   string            `json:"security,omitempty" unsupported:"the owner's config decides what may run; leave it out"`
	Ask        string            `json:"ask,omitempty" unsupported:"the owner's config decides what needs approval; leave it out"`
}

// execTool returns the exec tool.
func execTool(sh shell) tool.Tool {
	t := tool.Tool{
		Name:        "exec",
		Summary:     "run a shell command",
		Description: "Returns the output. Plain commands need approval least often.",
		Everyday:    true,
		Unlisted:    []string{"access", "env", "yieldMs", "pty", "host"},
	}
	if sh.contained {
		t.Summary += ", unasked, in a container with the workspace, " + container.TempName() + " and installed programs. " +
			"If it needs another folder or site, run it anyway: chela asks the owner"
		t.Description = "Returns the output. elevated=true asks the owner to run it outside, for the host's services, processes or logins."
	}
	if sh.asks {
		t.Summary += "; any but a plain read-only one needs the owner's approval"
	}
	if !sh.elevates && !sh.contained {
		t.Unlisted = append(t.Unlisted, "elevated")
	}
	if sh.yield == 0 {
		t.Unlisted = append(t.Unlisted, "background")
	}
	return tool.Define(t, sh.exec)
}

func (sh shell) exec(ctx context.Context, in execInput, maxTokens int) (tool.Result, error) {
	command, err := in.command(sh)
	if err != nil {
		return tool.Result{}, err
	}
	spec, err := sh.launch(ctx, command)
	if err != nil {
		return tool.Result{}, err
	}
	timeout, yield := sh.timeout, sh.yield
	if in.Background {
		timeout, yield = sh.backgroundTimeout, 200*time.Millisecond // That is long enough to see it fail to start.
	}
	spec.Label, spec.Timeout = in.Command, tool.Duration(in.Timeout, time.Second, timeout)
	spec.Stdin, spec.Terminal = command.Stdin, command.Terminal
	job, err := sh.jobs.ofTurn().Start(spec)
	if err != nil {
		return tool.Result{}, err
	}

	takeBack := sh.jobs.run.State.Loan.Lend(ctx)
	status := job.Wait(ctx, tool.Duration(in.YieldMs, time.Millisecond, yield))
	takeBack()
	// A helper that a tool leaves behind, such as a build daemon, is not worth keeping.
	meantToGoOn := status.State == process.Running || in.isMeantToGoOn()
	var notKept error
	if job.Alive() && meantToGoOn && sh.yield > 0 {
		notKept = sh.jobs.keep(ctx, job)
	}
	result, err := sh.jobs.result(ctx, job, maxTokens)
	if notKept != nil {
		result.Text += "\n[it could not be kept: " + notKept.Error() + "]"
	}
	return result, err
}

// backgroundOperator matches the shell's lone ampersand.
var backgroundOperator = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[^&<>|]&(\s|\)|$)`) })

func (in execInput) isMeantToGoOn() bool {
	return in.Background || strings.Contains(in.Command, "&") && backgroundOperator().MatchString(in.Command)
}

func (in execInput) command(sh shell) (execenv.Command, error) {
	c := execenv.Command{
		Text: in.Command, Dir: in.Workdir, Stdin: in.Background || in.Pty, Terminal: in.Pty, Elevated: in.Elevated, Access: in.Access,
		Outlives: sh.jobs.keeper() != nil && in.isMeantToGoOn(),
	}
	if in.Host == "gateway" && sh.contained {
		c.Elevated = true
	}
	inSandbox := (sh.sandboxed || sh.contained) && !c.Elevated
	switch {
	case strings.TrimSpace(in.Command) == "":
		return c, errors.New("command is empty")
	case (in.Background || in.YieldMs > 0) && sh.yield == 0:
		return c, errors.New("background jobs need the process tool, which this run lacks; leave out background and yieldMs")
	case in.Host == "sandbox" && !inSandbox:
		return c, errors.New("host cannot be sandbox, as this command would not run in one")
	case in.Host == "gateway" && inSandbox:
		return c, errors.New("host cannot be gateway, as this run's commands go to a sandbox; leave it out")
	}
	for _, name := range slices.Sorted(maps.Keys(in.Env)) {
		if name == "" || strings.ContainsAny(name, "=\x00") {
			return c, fmt.Errorf("%q cannot name a variable", name)
		}
		c.Env = append(c.Env, name+"="+in.Env[name])
	}
	return c, nil
}
