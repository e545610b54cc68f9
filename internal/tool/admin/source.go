// Package admin has the gateway tool, by which an owner has the model change chela's config, update it or restart it.
package admin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/guard/approval"
	"github.com/chela-agent/chela/internal/guard/fileaccess"
	"github.com/chela-agent/chela/internal/guard/policy"
	"github.com/chela-agent/chela/internal/tool"
)

// An Installation is the chela that is running. Each call's outcome is told in the conversation of the run that asked.
type Installation interface {
	// Paths returns chela's binary and, if an update under the config would build it, its checkout.
	Paths(cfg *config.Config) (binary, source string)
	Update(ctx context.Context, cfg *config.Config, run *tool.Run) (string, error)
	Restart(ctx context.Context, run *tool.Run) (string, error)
}

// Source returns the [tool.Source]. A heartbeat gets nothing, since no user can have asked for a change in it.
func Source(installation Installation) tool.Source {
	return func(run *tool.Run) []tool.Tool {
		if run.Heartbeat {
			return nil
		}
		return []tool.Tool{gatewayTool(run.Config.Source.Host, operator{run, installation})}
	}
}

// Restart has the gateway restart at an owner's own command, under the rules of the tool's action.
func Restart(ctx context.Context, run *tool.Run, installation Installation) error {
	_, err := operator{run, installation}.restart(ctx)
	return err
}

// An operator asks the owner before anything that may loosen a guard, or run code that a model wrote.
type operator struct {
	run          *tool.Run
	installation Installation
}

func (o operator) approveChanges(ctx context.Context, changes []string) error {
	return o.approve(ctx, "`chela config set`", approval.Request{
		Question: "Change chela's config?", Script: o.run.Mask(strings.Join(changes, "\n")),
		Reason: "it may loosen a guard, run a program or redirect a key",
	})
}

// approveCode keeps a restart or an update from running what a model wrote. The path is chela's binary or its checkout, as
// what says; an empty one needs no approval.
func (o operator) approveCode(ctx context.Context, command, what, path string) error {
	holdsIt := func(workspace string) bool {
		relative, err := filepath.Rel(fileaccess.RealPath(workspace), fileaccess.RealPath(path))
		return err == nil && filepath.IsLocal(relative)
	}
	if path == "" || !slices.ContainsFunc(append(o.run.Config.Agents.Workspaces(), o.run.Agent.Workspace), holdsIt) {
		return nil
	}
	return o.approve(ctx, command, approval.Request{
		Question: "Run chela from here?", Script: fileaccess.RealPath(path),
		Reason: "chela's " + what + " is in a workspace, where an assistant can change it",
	})
}

// approve returns nil if an owner agrees. A refusal names the command by which they can do it themselves.
func (o operator) approve(ctx context.Context, command string, request approval.Request) error {
	advice := "Nothing was changed; the user can do it with " + command + "."
	if o.run.Ask == nil {
		return policy.Refusal("this needs the owner's approval, as " + request.Reason + ", and there is nobody to ask. " + advice)
	}
	asking, cancel := context.WithTimeout(ctx, approval.Timeout)
	defer cancel()
	answer, err := o.run.Ask(asking, request)
	switch {
	case errors.Is(asking.Err(), context.DeadlineExceeded): // an answer that comes late does not count
		return policy.Refusal("the owner did not approve this in time. " + advice)
	case err != nil || asking.Err() != nil:
		return policy.Refusal(fmt.Sprintf("asking for the owner's approval failed: %v. %s", cmp.Or(err, asking.Err()), advice))
	case answer != approval.AllowOnce && answer != approval.AllowAlways:
		return policy.Refusal("the owner refused this. Do not try it another way; ask what they would like instead.")
	}
	return o.run.Turn.RecordApproval(ctx, "gateway", request.Script, string(approval.ByOnce)+": "+request.Reason)
}

func (o operator) update(ctx context.Context) (string, error) {
	cfg, err := config.Load(o.run.Config.Source.Host) // This turn may have changed it.
	if err != nil {
		return "", err
	}
	binary, source := o.installation.Paths(cfg)
	if err := o.approveCode(ctx, "`chela update`", "binary", binary); err != nil {
		return "", err
	}
	if err := o.approveCode(ctx, "`chela update`", "source", source); err != nil {
		return "", err
	}
	return o.installation.Update(ctx, cfg, o.run)
}

func (o operator) restart(ctx context.Context) (string, error) {
	restart, err := o.run.Config.Restart.Get()
	if err != nil || !restart.Allowed {
		return "", errors.Join(err, policy.Refusal("restart is refused (commands.restart is not true)"))
	}
	if err := o.approveCode(ctx, "`chela gateway restart`", "binary", o.run.Env.Self); err != nil {
		return "", err
	}
	return o.installation.Restart(ctx, o.run)
}
