package gateway

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"

	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/guard/approval"
)

func (g *Gateway) askInChat(chat channel.Chat) approval.Asker {
	return g.Asker(func(ctx context.Context, id string, request approval.Request) error {
		shown, fence := request.String(), "```"
		for strings.Contains(shown, fence) {
			fence += "`"
		}
		choices := "allow-once"
		if len(request.Always) > 0 {
			choices += "`, `allow-always"
		}
		text := fmt.Sprintf("%s\n%s\n%[1]s\nAn owner can answer `/approve %[3]s %s` or `deny`.", fence, strings.TrimSpace(shown), id, choices)
		if chat.Service == "slack" {
			text += " Put a space before it, or Slack keeps it."
		}
		return g.Post(ctx, chat, text)
	})
}

// Asker returns one that shows each request under a new id, and waits for [Gateway.Approve] with that id.
func (g *Gateway) Asker(show func(ctx context.Context, id string, request approval.Request) error) approval.Asker {
	return func(ctx context.Context, request approval.Request) (approval.Answer, error) {
		id, answered := strings.ToLower(rand.Text()[:8]), make(chan approval.Answer, 1)
		release, err := g.store.Claim(ctx, approvalClaim(id))
		if err != nil {
			return approval.Refuse, err
		}
		defer release()
		g.mu.Lock()
		g.asked[id] = answered
		g.mu.Unlock()
		defer g.approveHere(id, approval.Refuse) // closes the request, if nobody did

		if err := show(ctx, id, request); err != nil {
			return approval.Refuse, err
		}
		select {
		case a := <-answered:
			return a, nil
		case <-ctx.Done():
			return approval.Refuse, ctx.Err()
		}
	}
}

func approvalClaim(id string) string { return "approval " + id }

// Approve answers an open request, on whichever gateway, on an owner's word. It reports whether there is one with that id.
func (g *Gateway) Approve(id string, a approval.Answer) bool {
	return g.approveHere(id, a) || g.tellHolder(approvalClaim(id), signal{Approval: &verdict{id, a}})
}

func (g *Gateway) approveHere(id string, a approval.Answer) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	answered, open := g.asked[id]
	if open {
		answered <- a
		delete(g.asked, id)
	}
	return open
}
