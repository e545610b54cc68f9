package execenv

import (
	"context"
	"errors"

	"github.com/chela-agent/chela/internal/base/process"
	"github.com/chela-agent/chela/internal/guard/approval"
	"github.com/chela-agent/chela/internal/guard/policy"
	"github.com/chela-agent/chela/internal/guard/sandbox"
	"github.com/chela-agent/chela/internal/store/undo"
)

// A Command is what the model asks to run.
type Command struct {
	Text     string
	Dir      string   // as the model wrote it; "" is the working directory
	Env      []string // NAME=value
	Stdin    bool     // the model may write to it later
	Terminal bool     // It runs on a pseudo-terminal, and so has Stdin too.
	Elevated bool
	// Outlives says that it is meant to go on after its turn.
	Outlives bool
	// Access names more folders and hosts to ask the owner for, before a contained command starts.
	Access []string
}

// variables returns those that the command adds to its environment.
func (c Command) variables() []string {
	if c.Terminal {
		return append([]string{"TERM=xterm-256color"}, c.Env...)
	}
	return c.Env
}

// A Gate approves and records a command before it starts.
type Gate struct {
	Ask approval.Asker // nil if there is nobody to ask
	// Allowed is told before a command starts, and can stop it by failing.
	Allowed func(approval.Outcome) error
	// Journal keeps what a contained command replaces or deletes.
	Journal *undo.Journal
	// OpenClaw answers the command's calls of openclaw. With nil, they fail.
	OpenClaw OpenClaw
}

// Launch returns a command as it is to be started, or a [policy.Refusal].
func (e *Environment) Launch(ctx context.Context, c Command, gate Gate) (process.Spec, error) {
	if !e.Policy.Sandboxed {
		return e.launchByDefault(ctx, c, gate)
	}
	if len(c.Access) > 0 {
		return process.Spec{}, errors.New("access cannot be asked for in a sandbox; leave it out")
	}
	if c.Elevated {
		if !e.Policy.Elevated.Allowed {
			reason := e.Policy.Elevated.Reason
			return process.Spec{}, policy.Refusal("elevated exec is refused (" + reason + "); run the command in the sandbox instead")
		}
		return e.Host().launch(ctx, c, gate)
	}
	if c.Terminal && sandbox.Backend(e.Agent.Sandbox.Backend.Value) == sandbox.Docker {
		return process.Spec{}, errors.New("a command in a Docker sandbox cannot have a terminal; leave out pty")
	}
	outcome := approval.Outcome{Script: c.Text, By: approval.ByRule, Reason: "it runs in the sandbox"}
	if err := gate.Allowed(outcome); err != nil {
		return process.Spec{}, err
	}
	return e.sandboxing.command(c)
}

// launchByDefault contains a command of a run that has no sandbox. The command goes to
// the host's rules if it is elevated or allowed there, or if nothing can contain it.
func (e *Environment) launchByDefault(ctx context.Context, c Command, gate Gate) (process.Spec, error) {
	if !e.containment.isProved(ctx) || c.Elevated {
		return e.Host().launch(ctx, c, gate)
	}
	onHost, err := e.Host().Claims(ctx, c)
	switch {
	case err != nil:
		return process.Spec{}, err
	case onHost:
		return e.Host().launch(ctx, c, gate)
	}
	return e.containment.launch(ctx, c, gate)
}
