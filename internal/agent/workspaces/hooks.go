package workspaces

import (
	"context"

	"github.com/chela-agent/chela/internal/hooks"
)

// Hooks fires an agent's hooks for one conversation, as it was when [Workspace.Hooks] was called. Its methods return warnings.
type Hooks struct {
	host hooks.Host
	chat hooks.Chat
}

// Hooks returns the workspace's hooks, for the conversation of reader.
func (w Workspace) Hooks(reader Reader) Hooks { return Hooks{hookHost(w), reader.chat()} }

func hookHost(w Workspace) hooks.Host {
	return hooks.Host{Config: w.Config, Files: w.access(), Children: &w.set.hookProcesses, Now: w.now, Mask: w.Mask}
}

// List returns the hooks, including those that do not run.
func (h Hooks) List() (*hooks.Set, error) { return hooks.List(h.host) }

// Reset tells the hooks that the conversation has ended, by the action "new" or "reset". It also returns their messages for
// the user.
func (h Hooks) Reset(ctx context.Context, action, nextSessionID string) (messages, warnings []string) {
	set, err := hooks.Load(h.host)
	if err != nil {
		return nil, []string{"no hook ran: " + err.Error()}
	}
	outcome := set.Reset(ctx, action, h.chat, nextSessionID)
	return outcome.Messages, outcome.Warnings
}

// Stopped tells the hooks that /stop has ended a turn.
func (h Hooks) Stopped(ctx context.Context) []string { return h.fire(ctx, (*hooks.Set).Stopped) }

// Started tells the hooks that a gateway has started.
func (h Hooks) Started(ctx context.Context) []string { return h.fire(ctx, (*hooks.Set).Started) }

func (h Hooks) fire(ctx context.Context, event func(*hooks.Set, context.Context, hooks.Chat) []string) []string {
	set, err := hooks.Load(h.host)
	if err != nil {
		return []string{"no hook ran: " + err.Error()}
	}
	return event(set, ctx, h.chat)
}

// Received tells the hooks that a person's message has arrived, and returns warnings.
func (src *Sources) Received(ctx context.Context, reader Reader, text string) []string {
	return src.Hooks.Received(ctx, reader.chat(), text)
}

// Sent is [Sources.Received] for the reply.
func (src *Sources) Sent(ctx context.Context, reader Reader, text string) []string {
	return src.Hooks.Sent(ctx, reader.chat(), text)
}
