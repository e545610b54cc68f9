package command

import (
	"context"
	"strings"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/store"
)

// withNotices ends a reply with the lines that its turn left for the owner. Those that it cannot show wait for their next contact.
func withNotices(ctx context.Context, s *agent.Session, reply agent.Reply, emit func(agent.Event)) agent.Reply {
	if len(reply.Notices) == 0 || s.Audience.Shared {
		return reply
	}
	var ids, lines []string
	for _, n := range reply.Notices {
		ids, lines = append(ids, n.ID), append(lines, n.Text)
	}
	if s.Runtime.Store.Apply(ctx, store.MarkNotices(store.Seen, ids...)) != nil {
		return reply
	}
	addParagraph(&reply, strings.Join(lines, "\n"), emit)
	return reply
}
