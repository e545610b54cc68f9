package gateway

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"sync"

	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/gateway/mailbox"
	"github.com/chela-agent/chela/internal/guard/approval"
	"github.com/chela-agent/chela/internal/store"
)

// approvals has the requests for approval that are open at this gateway.
type approvals struct {
	store  *store.Store
	writer *mailbox.Writer
	config func() *config.Config

	mu   sync.Mutex
	open map[string]chan<- approval.Answer
}

func newApprovals(s *store.Store, writer *mailbox.Writer, current func() *config.Config) *approvals {
	return &approvals{store: s, writer: writer, config: current, open: map[string]chan<- approval.Answer{}}
}

// approvalClaim names the claim by which other gateways know that a request is open.
func approvalClaim(id string) string { return "approval " + id }

// asker returns one that shows each request under a new id, and waits for an answer with that id.
func (a *approvals) asker(show func(ctx context.Context, id string, request approval.Request) error) approval.Asker {
	return func(ctx context.Context, request approval.Request) (approval.Answer, error) {
		id, answered := strings.ToLower(rand.Text()[:8]), make(chan approval.Answer, 1)
		release, err := a.store.Claim(ctx, approvalClaim(id))
		if err != nil {
			return approval.Refuse, err
		}
		defer release()
		a.mu.Lock()
		a.open[id] = answered
		a.mu.Unlock()
		defer a.answer(id, approval.Refuse) // This closes the request, if nobody did.

		if err := show(ctx, id, request); err != nil {
			return approval.Refuse, err
		}
		select {
		case answer := <-answered:
			return answer, nil
		case <-ctx.Done():
			return approval.Refuse, ctx.Err()
		}
	}
}

func (a *approvals) askInChat(chat channel.Chat) approval.Asker {
	return a.asker(func(ctx context.Context, id string, request approval.Request) error {
		shown, fence := strings.TrimSpace(request.String()), "```"
		for strings.Contains(shown, fence) {
			fence += "`"
		}
		choices := "allow-once"
		if len(request.Always) > 0 {
			choices += "`, `allow-always"
		}
		text := fmt.Sprintf("%s\n%s\n%[1]s\nAn owner can answer `/approve %[3]s %s` or `deny`.", fence, shown, id, choices)
		if hint := channel.ServicesOf(a.config()).Traits(chat.Service).CommandHint; hint != "" {
			text += " " + hint
		}
		return a.writer.Post(ctx, mailbox.Delivery{Chat: chat, Text: text})
	})
}

// answer closes a request, and reports whether it was open here.
func (a *approvals) answer(id string, answer approval.Answer) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	answered, open := a.open[id]
	if open {
		answered <- answer
		delete(a.open, id)
	}
	return open
}
