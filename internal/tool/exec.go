package tool

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/chela-agent/chela/internal/base/process"
	"github.com/chela-agent/chela/internal/base/tokens"
	"github.com/chela-agent/chela/internal/guard/execenv"
)

// A Shell is what the exec and process tools share.
type Shell struct {
	Jobs *process.Table
	// Launch applies the guards, and returns the command as it is to be started.
	Launch func(context.Context, execenv.Command) (process.Spec, error)
	// Timeout ends a command. After Yield it becomes a background job; with a
	// zero Yield, as there is no tool to manage jobs, it never does.
	Timeout, Yield time.Duration
	// Elevates says that the model should know of the elevated parameter.
	Elevates bool
	// Sandboxed says that a command runs in a sandbox, unless it is elevated.
	Sandboxed bool
}

type execInput struct {
	Command    string            `json:"command"`
	Workdir    string            `json:"workdir,omitempty"`
	Timeout    float64           `json:"timeout,omitempty" alias:"timeoutSeconds" max:"86400" jsonschema:"seconds"`
	Background bool              `json:"background,omitempty"`
	Elevated   bool              `json:"elevated,omitempty"`
	Env        map[string]string `json:"env,omitempty"`
	YieldMs    float64           `json:"yieldMs,omitempty" max:"86400000"`
	Pty        bool              `json:"pty,omitempty" unsupported:"run the program in its non-interactive mode"`
	Host       string            `json:"host,omitempty" oneof:"auto gateway sandbox"`
	Node       string            `json:"node,omitempty" unsupported:"commands run only on this machine"`
	Security   string            `json:"security,omitempty" unsupported:"the owner's config decides what may run; leave it out"`
	Ask        string            `json:"ask,omitempty" unsupported:"the owner's config decides what needs approval; leave it out"`
}

// Exec returns the exec tool.
func Exec(sh Shell) Tool {
	t := Tool{
		Name:        "exec",
		Summary:     "run a shell command",
		Description: "Returns the output. Plain commands need approval least often.",
		Everyday:    true,
		unlisted:    []string{"env", "yieldMs", "host"},
	}
	if !sh.Elevates {
		t.unlisted = append(t.unlisted, "elevated")
	}
	if sh.Yield == 0 {
		t.unlisted = append(t.unlisted, "background")
	}
	return define(t, sh.exec)
}

func (sh Shell) exec(ctx context.Context, in execInput, room int) (Result, error) {
	command, err := in.command(sh)
	if err != nil {
		return Result{}, err
	}
	spec, err := sh.Launch(ctx, command)
	if err != nil {
		return Result{}, err
	}
	spec.Label, spec.Stdin, spec.Timeout = in.Command, command.Stdin, duration(in.Timeout, time.Second, sh.Timeout)
	job, err := sh.Jobs.Start(spec)
	if err != nil {
		return Result{}, err
	}

	yield := sh.Yield
	if in.Background {
		yield = 200 * time.Millisecond // long enough to see it fail to start
	}
	yield = duration(in.YieldMs, time.Millisecond, yield)
	return report(job, job.Wait(ctx, yield), job.Poll(), room)
}

func (in execInput) command(sh Shell) (execenv.Command, error) {
	c := execenv.Command{Text: in.Command, Dir: in.Workdir, Stdin: in.Background, Elevated: in.Elevated}
	inSandbox := sh.Sandboxed && !in.Elevated
	switch {
	case strings.TrimSpace(in.Command) == "":
		return c, errors.New("command is empty")
	case (in.Background || in.YieldMs > 0) && sh.Yield == 0:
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

// duration reads a number that the model gave, of at most a day.
func duration(n float64, unit, otherwise time.Duration) time.Duration {
	if n <= 0 {
		return otherwise
	}
	return max(time.Duration(min(n*float64(unit), float64(24*time.Hour))), time.Millisecond)
}

// report gives a job's output and, unless it simply succeeded, how it stands.
func report(job *process.Job, status process.Status, output process.Output, room int) (Result, error) {
	if status.State == process.NotStarted {
		return Result{}, status.Err
	}
	var lines []string
	output.End = strings.TrimRight(output.End, "\n")
	silent := output == process.Output{}
	if !silent {
		lines = append(lines, outputEnds(output, room))
	}
	switch {
	case status.State == process.Running:
		lines = append(lines, fmt.Sprintf("[still running; follow it with process {\"action\":\"poll\",\"sessionId\":%q}. It is ended when you give your reply]", job.ID))
	case !status.OK() || silent:
		lines = append(lines, "["+status.String()+"]")
	}
	result := Result{Text: strings.Join(lines, "\n")}
	if !status.OK() && status.State != process.Running {
		result.Fault = status.String()
	}
	return result, nil
}

// ends keeps the start of a long text, and more of its end.
func ends(text string, room int) string { return outputEnds(process.Output{End: text}, room) }

// outputEnds keeps the start of long output, and more of its end, where errors
// are. Its count of what is left out includes what the job did not keep.
func outputEnds(output process.Output, room int) string {
	kept := output.Start + output.End
	fits := len(fit(kept, room))
	if fits == len(kept) {
		return output.String()
	}
	head, tail := kept[:fits/3], kept[len(kept)-fits*2/3:]
	if output.Dropped > 0 { // Neither end may reach across the gap.
		head, tail = head[:min(len(head), len(output.Start))], tail[max(0, len(tail)-len(output.End)):]
	}
	head, tail = strings.ToValidUTF8(head, ""), strings.ToValidUTF8(tail, "")
	for tokens.Estimate(tail) > room { // the end may be denser than the start
		tail = strings.ToValidUTF8(tail[len(tail)/2+1:], "")
	}
	leftOut := output.Dropped + int64(len(kept)-len(head)-len(tail))
	return fmt.Sprintf("%s\n[truncated: %d bytes of output left out]\n%s", head, leftOut, tail)
}
