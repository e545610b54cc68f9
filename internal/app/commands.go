package app

import (
	"context"
	"errors"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/gateway/runner"
	"github.com/chela-agent/chela/internal/ui/command"
)

// ChatCommands gives the gateway the chat commands, as its [runner.Commands].
type ChatCommands struct{}

// Classify reports whether a text starts with a command and, if so, whether that is [command.Command.Urgent].
func (ChatCommands) Classify(text string) (isCommand, urgent bool) {
	c, isCommand := command.Parse(text)
	return isCommand, isCommand && c.Urgent()
}

// NeedsTurn is [command.NeedsTurn].
func (ChatCommands) NeedsTurn(text string) bool { return command.NeedsTurn(text) }

// RunUrgent carries out the urgent command that a text starts with.
func (ChatCommands) RunUrgent(
	ctx context.Context, s *agent.Session, text string, controls runner.Controls, emit func(agent.Event),
) (string, error) {
	c, _ := command.Parse(text)
	return c.With(controls).Run(ctx, s, emit)
}

// Respond is [command.Respond].
func (ChatCommands) Respond(ctx context.Context, s *agent.Session, m agent.Message, emit func(agent.Event)) (agent.Reply, error) {
	return command.Respond(ctx, s, m, emit)
}

// Resume is [command.Resume].
func (ChatCommands) Resume(ctx context.Context, s *agent.Session, m agent.Message, emit func(agent.Event)) (agent.Reply, error) {
	return command.Resume(ctx, s, m, emit)
}

// IsMisuse reports whether an error is a [command.Misuse].
func (ChatCommands) IsMisuse(err error) bool {
	_, is := errors.AsType[command.Misuse](err)
	return is
}
