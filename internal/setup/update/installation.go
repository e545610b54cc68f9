package update

import (
	"context"
	"errors"
	"fmt"

	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/tool"
)

// An Installation updates and restarts the running chela for the gateway tool.
type Installation struct {
	Self, Version string
}

// Paths returns the binary and, if an update under the config would build it, its checkout.
func (i Installation) Paths(cfg *config.Config) (binary, source string) {
	running := Running(i.Self, i.Version)
	return running.Path, running.buildsFrom(cfg)
}

// Update installs the latest version, and has a running gateway restart on it.
func (i Installation) Update(ctx context.Context, cfg *config.Config, run *tool.Run) (string, error) {
	result, err := Running(i.Self, i.Version).Update(ctx, cfg, func(string) {})
	if err != nil {
		return "", err
	}
	return result.Activate(ctx, cfg, conversationOf(ctx, run))
}

// Restart has a running gateway start afresh.
func (Installation) Restart(ctx context.Context, run *tool.Run) (string, error) {
	text, err := RequestRestart(ctx, run.Config, Result{}, conversationOf(ctx, run))
	if errors.Is(err, ErrNoGateway) {
		return "", fmt.Errorf("%w, and a change to the config needs no restart without one", err)
	}
	return text, err
}

func conversationOf(ctx context.Context, run *tool.Run) *Conversation {
	c := &Conversation{Key: run.Conversation.Key, SessionID: run.Conversation.SessionID}
	if origin := channel.Origin(ctx); origin != nil && run.Policy.Caller == nil {
		c.Chat = &origin.Chat
	}
	return c
}
