package execenv

import (
	"context"
	"os"
	"strings"
	"time"

	"mvdan.cc/sh/v3/syntax"

	"github.com/chela-agent/chela/internal/base/process"
	"github.com/chela-agent/chela/internal/guard/approval"
	"github.com/chela-agent/chela/internal/guard/fileaccess"
	"github.com/chela-agent/chela/internal/guard/sandbox/guest"
)

const ownCommandTimeout = 10 * time.Minute

// ownCommands runs the chela commands that a contained command calls. They need state that the container
// does not show, so they run on the host, under its rules: the reports pass, and any other is asked about.
type ownCommands struct {
	env     *Environment
	gate    Gate
	monitor *monitor
}

func (o ownCommands) answer(ctx context.Context, call guest.Call) guest.Reply {
	if call.OpenClaw {
		return o.monitor.calls.answer(ctx, call, o.monitor.gate.Connected())
	}
	output, status, err := o.run(ctx, call)
	switch {
	case err != nil:
		return guest.Reply{Output: "chela: " + err.Error() + "\n", Code: 1}
	case status.State != process.Exited:
		return guest.Reply{Output: output + "chela: " + status.String() + "\n", Code: 1}
	}
	return guest.Reply{Output: output, Code: status.Code}
}

func (o ownCommands) run(ctx context.Context, call guest.Call) (string, process.Status, error) {
	words := []string{"chela"}
	for _, arg := range call.Args {
		word, err := syntax.Quote(arg, syntax.LangBash)
		if err != nil {
			return "", process.Status{}, err
		}
		words = append(words, word)
	}
	command := Command{Text: strings.Join(words, " ")}
	if layout, err := o.monitor.containment.layout(ctx); err == nil {
		if _, writable := layout.Shows(fileaccess.RealPath(call.Dir)); writable {
			command.Dir = call.Dir
		}
	}
	// The gate's own record stores the conversation too, which the turn may be changing meanwhile.
	gate := Gate{Ask: o.gate.Ask, Allowed: func(outcome approval.Outcome) error { return o.env.Grants.AuditCommand(ctx, outcome) }}
	var spec process.Spec
	err := o.monitor.whileAsking(ctx, func(ctx context.Context) (err error) {
		spec, err = o.env.Host().launch(ctx, command, gate)
		return err
	})
	if err != nil {
		return "", process.Status{}, err
	}
	if o.env.Self != "" { // chela itself needs the secrets that commands lack, such as the address of its database.
		spec.Env = append(os.Environ(), spec.Env...)
	}
	spec.Timeout = ownCommandTimeout
	status, output, err := process.Run(ctx, spec)
	return o.env.Mask(output), status, err
}
