package agent

import (
	"context"

	"github.com/chela-agent/chela/internal/agent/workspaces"
)

// ForWebhook calls use with the session's conversation, locked and set up as an isolated job's. Whatever its key, the run is shared.
// Unless it keeps its history, the conversation is empty, except to resume the run with that ticket.
func (s *Session) ForWebhook(ctx context.Context, ticket int64, keepsHistory bool, use func(*Session) error) error {
	audience := s.Audience
	audience.Shared = true
	return isolate(ctx, s, audience.Key.String(), audience, workspaces.JobFiles, func(run *Session) error {
		if !keepsHistory && run.Conversation.Settings.Ticket.ID < ticket {
			clearWindow(run.Conversation)
		}
		return use(run)
	})
}
