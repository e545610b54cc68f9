package gateway

import (
	"context"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/channel/route"
	"github.com/chela-agent/chela/internal/gateway/destination"
	"github.com/chela-agent/chela/internal/gateway/firstcontact"
	"github.com/chela-agent/chela/internal/gateway/mailbox"
	"github.com/chela-agent/chela/internal/gateway/notice"
	"github.com/chela-agent/chela/internal/gateway/queue"
	"github.com/chela-agent/chela/internal/store"
)

// take passes a message to receive. While a command is setting the account up, it also reports the message to that
// command, and holds back one that would be refused.
func (i *ingest) take(ctx context.Context, in channel.Inbound) error {
	rt, release := i.borrow()
	defer release()
	if !firstcontact.IsWanted(ctx, rt.Store, in) {
		return i.receive(ctx, in)
	}
	refused := i.router(rt.Config).Decide(in, false).Action != route.Answer
	if refused {
		held := firstcontact.Report(ctx, rt.Store, firstcontact.Message{Inbound: in, Held: true})
		if held {
			return nil
		}
		return i.receive(ctx, in)
	}
	err := i.receive(ctx, in)
	if err == nil {
		firstcontact.Report(ctx, rt.Store, firstcontact.Message{Inbound: in})
	}
	return err
}

// SubmitHeld puts a direct message in the inbox that was held at first contact, now that its sender is an owner.
// The decision must be to answer it. It works from any process.
func SubmitHeld(ctx context.Context, rt *agent.Runtime, in channel.Inbound, d route.Decision) error {
	work, row := newRow(rt, in, d)
	row.State, row.Limit = store.Waiting, mailbox.MaxWaiting
	w := mailbox.NewWriter(queue.New(rt.Store), rt.Now).Begin()
	w.Receive(row)
	w.Add(destination.RememberOwnerChat(notice.AgentOf(d.Key), in.Chat, work.Address))
	return ignoreDuplicate(w.Commit(ctx))
}
