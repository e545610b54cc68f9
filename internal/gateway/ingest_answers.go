package gateway

import (
	"context"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/channel/route"
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/gateway/destination"
	"github.com/chela-agent/chela/internal/guard/approval"
	"github.com/chela-agent/chela/internal/store"
)

// mayApprove reports whether the sender of a message or a press could use /approve in its chat.
func (i *ingest) mayApprove(cfg *config.Config, in channel.Inbound) bool {
	isOwner := destination.IsOwner(cfg, agent.Address{Channel: in.Chat.Service, Sender: in.Sender.ID})
	return isOwner && in.Sender.ID != "" && i.router(cfg).Decide(in, true).Action == route.Answer
}

// press takes the press of a button.
func (i *ingest) press(ctx context.Context, cfg *config.Config, in channel.Inbound) (err error) {
	if !i.mayApprove(cfg, in) {
		in.Press.Reply = "Only an owner can answer this."
		return nil
	}
	in.Press.Reply, err = i.questions.Press(ctx, in.Press.Value)
	return err
}

// takeAnswer reports whether a chat message answered a question, and so needs no turn.
func (i *ingest) takeAnswer(ctx context.Context, cfg *config.Config, in channel.Inbound, row store.Incoming) (bool, error) {
	if _, isAnswer := approval.ParseAnswer(in.Text, approval.AllowOnce); !isAnswer || !i.mayApprove(cfg, in) {
		return false, nil
	}
	return i.questions.Reply(ctx, in, markHandled(row))
}
