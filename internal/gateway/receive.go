package gateway

import (
	"context"
	"errors"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/channel/route"
	"github.com/chela-agent/chela/internal/guard/policy"
	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/internal/ui/command"
)

// maxWaiting is the most messages that wait in one conversation; more are a flood.
const maxWaiting = 100

// receive returns nil once a chat message needs nothing more from its service.
func (g *Gateway) receive(ctx context.Context, in channel.Inbound) error {
	g.Stats.Received.Add(1)
	gen, release := g.acquire()
	defer release()
	decision := route.Decide(gen.Config, in)
	w := Work{
		Address: agent.Address{Key: decision.Key, Channel: in.Chat.Service, Sender: in.Sender.ID},
		Inbound: &in, Deliver: &in.Chat, ReplyToMode: decision.ReplyToMode,
	}
	row := store.Incoming{Lane: decision.Key, Source: in.Chat.Address() + " " + in.ID, Written: in.At, At: g.now(), Body: w}

	var err error
	switch decision.Action {
	case route.Drop:
		g.drop(in, decision.Reason)
	case route.Pair:
		g.drop(in, decision.Reason)
		g.offerPairing(ctx, gen, in)
	case route.Overhear:
		row.State, row.Limit = store.Overheard, decision.HistoryLimit
		err = g.apply(ctx, store.Receive(row))
	case route.Answer:
		err = g.accept(ctx, gen, w, row)
	}
	switch {
	case errors.Is(err, store.ErrDuplicate):
		g.Stats.Duplicates.Add(1)
	case errors.Is(err, store.ErrFlood):
		g.drop(in, store.ErrFlood.Error())
		return g.refuseFlood(ctx, w)
	default:
		return err
	}
	return nil
}

func (g *Gateway) accept(ctx context.Context, gen *generation, w Work, row store.Incoming) error {
	key, err := policy.ParseKey(w.Address.Key, "")
	if err != nil {
		return err
	}
	key.Channel = w.Address.Channel
	private := !policy.NewAudience(gen.Config, key, w.Address.Sender).Shared

	if cmd, isCommand := command.Parse(w.Inbound.Text); isCommand && cmd.Urgent() {
		row.Lane, row.State, row.Body = "", store.Handled, nil
		if err := g.apply(ctx, store.Receive(row)); err != nil {
			return err
		}
		text, err := g.runUrgent(ctx, gen, w.Address, cmd)
		if err != nil {
			g.Log.Info("command not carried out", "session", w.Address.Key, "error", err)
			text = gen.explain(err, private)
		}
		return g.Post(ctx, w.Inbound.Chat, text)
	}
	row.State, row.Limit = store.Waiting, maxWaiting
	writes := g.newWrites(store.Receive(row))
	if private {
		g.lastOwnerChat.Store(&w.Inbound.Chat)
		writes.add(store.Remember(ownerChatMemo(key.Agent), OwnerChat{w.Inbound.Chat, w.Address}))
		if err := g.sendWaiting(ctx, gen, writes, w.Inbound.Chat); err != nil {
			return err
		}
	}
	if err := g.commit(ctx, writes); err != nil {
		return err
	}
	g.lanes.share(turnLane, w.Address.Key)
	return nil
}

func (g *Gateway) runUrgent(ctx context.Context, gen *generation, addr agent.Address, cmd command.Command) (string, error) {
	s, err := gen.Peek(ctx, addr)
	if err != nil {
		return "", err
	}
	return cmd.With(g).Run(ctx, s, func(e agent.Event) { g.warnOnce(e.Text) })
}

func (g *Gateway) drop(in channel.Inbound, reason string) {
	g.Stats.Dropped.Add(1)
	g.Log.Info("message not answered", "channel", in.Chat.Service, "chat", in.Chat.ID, "sender", in.Sender.ID, "reason", reason)
}

func (g *Gateway) offerPairing(ctx context.Context, gen *generation, in channel.Inbound) {
	text, err := route.RequestPairing(gen.Config, in, g.now())
	if err == nil && text != "" {
		w := g.newWrites()
		w.send(delivery{Chat: in.Chat, Text: text, origin: origin{Optional: true}})
		err = g.commit(ctx, w)
	}
	g.check("pairing", err)
}

// refuseFlood tells a chat at most once a minute, or the refusals would be a flood of their own.
func (g *Gateway) refuseFlood(ctx context.Context, w Work) error {
	once := store.Incoming{Source: "flood " + w.Address.Key + g.now().Format(" 2006-01-02 15:04"), At: g.now(), State: store.Handled}
	refusal := g.newWrites(store.Receive(once))
	refusal.send(delivery{Chat: *w.Deliver, Text: "Too many messages are waiting here, so new ones are dropped. Send yours again once I have caught up."})
	if err := g.commit(ctx, refusal); !errors.Is(err, store.ErrDuplicate) {
		return err
	}
	return nil
}
