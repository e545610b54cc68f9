package execenv

import (
	"context"
	"slices"

	"github.com/chela-agent/chela/internal/guard/approval"
	"github.com/chela-agent/chela/internal/guard/grant"
	"github.com/chela-agent/chela/internal/guard/outsider"
)

// This file has the guards for a command that outlives the turn which started it.

type writerKey struct{}

// AsWriter returns the context in which a run writes to a command. The input is then judged
// by what that run has read, and asked about in its name, whichever turn started the command.
func (e *Environment) AsWriter(ctx context.Context) context.Context {
	return context.WithValue(ctx, writerKey{}, e)
}

// writerOf returns the environment of the run that writes to a command, given that of the run which started it.
func writerOf(ctx context.Context, starter *Environment) *Environment {
	if writer, ok := ctx.Value(writerKey{}).(*Environment); ok {
		return writer
	}
	return starter
}

// Inspect is part of [process.Observer].
func (m *monitor) Inspect() {
	m.outlived.Store(true)
	m.reviewFollowed()
	m.undo.check()
}

// Revoked is part of [process.Observer]. The gate checks each new connection, but a
// mount, a key or an open connection can be taken from a command only by ending it.
func (m *monitor) Revoked(ctx context.Context) (string, error) {
	used := slices.Clone(m.given)
	for _, visit := range m.gate.Visits() {
		if visit.Err == nil {
			used = append(used, exactGrant(visit.Destination))
		}
	}
	return firstMissing(ctx, m.grants, used)
}

func firstMissing(ctx context.Context, granter *approval.Granter, needs []grant.Grant) (string, error) {
	missing, err := granter.Missing(ctx, needs...)
	if err != nil || len(missing) == 0 {
		return "", err
	}
	return missing[0].String(), nil
}

// heldGrants returns the grants that a contained command holds from its start to its end.
func (c *containment) heldGrants(ctx context.Context, keys commandKeys) ([]grant.Grant, error) {
	folders, err := c.env.Grants.Held(ctx, grant.Folder)
	if err != nil {
		return nil, err
	}
	ofKeys, err := c.env.keyring().grantsOf(ctx, keys)
	return append(folders, ofKeys...), err
}

// allowedBy returns the grants by which a command runs unasked.
func (h hostCommand) allowedBy() []grant.Grant {
	if len(h.command.Held) == 0 {
		return nil
	}
	verdict := h.rules.Judge(h.command)
	if verdict.Action != approval.Run {
		return nil
	}
	return verdict.Grants
}

// A hostObserver is the [process.Observer] of a command on the host.
type hostObserver struct {
	*keyNotes
	command Command
	calls   openClawCalls
	// grants are those of its keys, and those that let it run.
	grants []grant.Grant
}

// observe returns the observer of a command that has just been allowed. A grant for one use is gone by then, and does not count.
func (h Host) observe(ctx context.Context, c Command, host hostCommand, keys commandKeys) (*hostObserver, error) {
	ofKeys, err := h.env.keyring().grantsOf(ctx, keys)
	if err != nil {
		return nil, err
	}
	host.command.Held, err = h.env.Grants.Held(ctx, grant.Command)
	return &hostObserver{keyNotes: newKeyNotes(h.env, keys), command: c, grants: append(ofKeys, host.allowedBy()...)}, err
}

// IsAsking is part of [process.Observer].
func (h *hostObserver) IsAsking() bool { return h.calls.underWay.Load() }

// Connected is part of [process.Observer].
func (h *hostObserver) Connected() string { return h.calls.outside() }

// AllowInput is part of [process.Observer]. The owner allowed the command for one turn's
// purpose, so a later turn that has read outsiders' text needs a yes to write to it.
func (h *hostObserver) AllowInput(ctx context.Context, text string) error {
	writer := writerOf(ctx, h.env)
	if writer.Exposure == h.env.Exposure {
		return nil
	}
	return writer.Outsiders("exec").Confirm(ctx, outsider.Act{
		What: "write to a command that is running on the host", Detail: h.command.shown() + "\n" + text,
		Instead: "You can tell the user what to type.",
	})
}

// Revoked is part of [process.Observer].
func (h *hostObserver) Revoked(ctx context.Context) (string, error) {
	return firstMissing(ctx, h.env.Grants, h.grants)
}
