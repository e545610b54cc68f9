package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/channel/route"
	"github.com/chela-agent/chela/internal/gateway/cron"
)

// A destination is where the reply of a scheduled run goes.
type destination struct {
	chat *channel.Chat // nil if there is none, so that the terminal and the page must show it
	// own is the agent's conversation there, and answers the one that the chat's
	// messages go to. They differ if the chat is bound to another agent.
	own, answers agent.Address
	// muted says that only the conversation is to get it.
	muted bool
}

func mutedDestination(addr agent.Address) destination {
	return destination{own: addr, answers: addr, muted: true}
}

// ownerDestination is where an agent's owner can be reached in private.
func (g *Gateway) ownerDestination(ctx context.Context, gen *generation, agentID string) destination {
	if settings, err := gen.Config.Agent(agentID); err == nil {
		agentID = settings.ID
	}
	to, _ := g.destination(ctx, gen, agentID, cron.Delivery{}) // which cannot fail, as it names nothing
	return to
}

func mainAddress(agentID string) agent.Address {
	return agent.Address{Key: "agent:" + agentID + ":main"}
}

// destination finds the chat that d names. Without an address that is an owner's
// private one, and never a group: the last in which one wrote, while its account is on, or else that of a
// channel's only owner. If d names nothing and there is none, it is the main conversation.
func (g *Gateway) destination(ctx context.Context, gen *generation, agentID string, d cron.Delivery) (destination, error) {
	last, found := g.ownerChat(ctx, gen, agentID)
	if d.Channel == "last" {
		d.Channel = ""
	}
	if found && cmp.Or(d.Channel, last.Chat.Service) == last.Chat.Service && cmp.Or(d.AccountID, last.Chat.Account) == last.Chat.Account {
		if d.To != "" {
			d.Channel, d.AccountID = last.Chat.Service, last.Chat.Account
		} else if d.Channel+d.AccountID != "" || g.isOn(last.Chat) {
			return destination{chat: &last.Chat, own: last.Address, answers: last.Address}, nil
		}
	}

	problem := errors.New("name a channel that is configured, and an account that it has")
	for _, account := range g.accountsFor(d) {
		chat, err := chatOn(gen, account, d.To)
		if problem = err; err == nil {
			address := func(agentID string) agent.Address {
				return agent.Address{Key: route.Conversation(gen.Config, chat, agentID), Channel: chat.Service}
			}
			return destination{chat: &chat, own: address(agentID), answers: address("")}, nil
		}
	}
	if d.Channel+d.To+d.AccountID == "" {
		return destination{own: mainAddress(agentID), answers: mainAddress(agentID)}, nil
	}
	return destination{}, fmt.Errorf("there is no chat to send to on %q: %w", cmp.Or(d.Channel, "last"), problem)
}

func (g *Gateway) isOn(chat channel.Chat) bool {
	return slices.ContainsFunc(g.Channels(), func(c ChannelStatus) bool {
		return c.Service == chat.Service && c.Account == chat.Account && c.State != "off"
	})
}

// accountsFor returns those that d allows, default ones first. An address with no
// channel is tried only where one service runs, as it could be a stranger's on another.
func (g *Gateway) accountsFor(d cron.Delivery) []ChannelStatus {
	var usual, others []ChannelStatus
	all := g.Channels()
	for _, c := range all {
		switch {
		case d.Channel == "" && d.To != "" && c.Service != all[0].Service:
			return nil
		case cmp.Or(d.Channel, c.Service) != c.Service || cmp.Or(d.AccountID, c.Account) != c.Account:
		case c.Account == channel.DefaultAccount && c.State != "off":
			usual = append(usual, c)
		case c.State != "off" || d.Channel != "": // what is posted waits for the account to come back
			others = append(others, c)
		}
	}
	return append(usual, others...)
}

func chatOn(gen *generation, account ChannelStatus, to string) (channel.Chat, error) {
	if to == "" {
		owners := gen.Config.Owners(account.Service)
		if len(owners) != 1 {
			return channel.Chat{}, errors.New(account.Service + ` has no single owner, so "to" must name a chat`)
		}
		to = "user:" + owners[0]
	}
	return route.Target(account.Service, account.Account, to)
}

// origin puts a run in the chat, for the message tool and for the jobs that it makes.
func (d destination) origin() *channel.Inbound {
	if d.chat == nil {
		return nil
	}
	return &channel.Inbound{Chat: *d.chat}
}
