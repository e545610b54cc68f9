// Package destination finds the chat for a message that answers nobody: a notice, or the reply of a heartbeat or a cron job.
package destination

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/channel/route"
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/gateway/account"
	"github.com/chela-agent/chela/internal/gateway/cron"
	"github.com/chela-agent/chela/internal/guard/policy"
	"github.com/chela-agent/chela/internal/store"
)

// A Destination is where such a message goes.
type Destination struct {
	// Chat is nil if there is none, so that the terminal and the dashboard must show the message.
	Chat *channel.Chat
	// Own is the sending agent's conversation in that chat. Routed is the conversation
	// that the chat's own messages go to, which differs if the chat is bound to another agent.
	Own, Routed agent.Address
	// Muted says that only the conversation is to get the message.
	Muted bool
}

// Muted returns the destination that is a conversation and nothing more.
func Muted(conversation agent.Address) Destination {
	return Destination{Own: conversation, Routed: conversation, Muted: true}
}

// Main returns an agent's main conversation.
func Main(agentID string) agent.Address { return agent.Address{Key: "agent:" + agentID + ":main"} }

// Origin puts a scheduled run in the destination's chat, for the message tool and for the jobs that the run makes.
func (d Destination) Origin() *channel.Inbound {
	if d.Chat == nil {
		return nil
	}
	return &channel.Inbound{Chat: *d.Chat}
}

// IsOwner reports whether the sender of an address is an owner.
func IsOwner(cfg *config.Config, addr agent.Address) bool {
	return policy.NewAudience(cfg, policy.Key{Channel: addr.Channel}, addr.Sender).Owner
}

// An ownerChat is the private chat in which an owner last wrote to an agent. Its JSON form is stored.
type ownerChat struct {
	Chat    channel.Chat  `json:"chat"`
	Address agent.Address `json:"address"`
}

func ownerChatMemo(agentID string) string { return "owner chat " + agentID }

// RememberOwnerChat records that an owner has written to an agent in a private chat.
func RememberOwnerChat(agentID string, chat channel.Chat, addr agent.Address) store.Change {
	return store.Remember(ownerChatMemo(agentID), ownerChat{chat, addr})
}

// A Finder finds destinations among a gateway's accounts.
type Finder struct {
	Store    *store.Store
	Accounts func() []account.Status
	Log      *slog.Logger
}

// Owner returns where an agent's owner can be reached in private. An empty id means the default agent.
func (f Finder) Owner(ctx context.Context, cfg *config.Config, agentID string) Destination {
	if settings, err := cfg.Agents.Get(agentID); err == nil {
		agentID = settings.ID
	}
	to, _ := f.Find(ctx, cfg, agentID, cron.Delivery{}) // It cannot fail, as it names nothing.
	return to
}

// Find returns the chat that d names. Without an address, that is an owner's private chat and never a group:
// the last in which an owner wrote, while its account is on, or else that of a channel's only owner.
// If d names nothing and there is no such chat, the destination is the main conversation.
func (f Finder) Find(ctx context.Context, cfg *config.Config, agentID string, d cron.Delivery) (Destination, error) {
	if d.Channel == "last" {
		d.Channel = ""
	}
	last, found := f.lastOwnerChat(ctx, cfg, agentID)
	if found && allows(d, last.Chat.Service, last.Chat.Account) {
		if d.To != "" {
			d.Channel, d.AccountID = last.Chat.Service, last.Chat.Account
		} else if d.Channel+d.AccountID != "" || f.isOn(last.Chat) {
			return Destination{Chat: &last.Chat, Own: last.Address, Routed: last.Address}, nil
		}
	}

	problem := errors.New("name a channel that is configured, and an account that it has")
	for _, candidate := range f.accountsFor(d) {
		chat, err := chatOn(cfg, candidate, d.To)
		if err != nil {
			problem = err
			continue
		}
		address := func(agentID string) agent.Address {
			return agent.Address{Key: route.New(cfg).Conversation(chat, agentID), Channel: chat.Service}
		}
		return Destination{Chat: &chat, Own: address(agentID), Routed: address("")}, nil
	}
	if d.Channel+d.To+d.AccountID == "" {
		return Destination{Own: Main(agentID), Routed: Main(agentID)}, nil
	}
	return Destination{}, fmt.Errorf("there is no chat to send to on %q: %w", cmp.Or(d.Channel, "last"), problem)
}

// lastOwnerChat finds nothing once that person is no longer an owner.
func (f Finder) lastOwnerChat(ctx context.Context, cfg *config.Config, agentID string) (chat ownerChat, found bool) {
	found, err := f.Store.Memos().Recall(ctx, ownerChatMemo(agentID), &chat)
	if err != nil {
		f.Log.Error("looking for the owner's chat failed", "error", err)
	}
	return chat, found && IsOwner(cfg, chat.Address)
}

// allows reports whether d names an account, or leaves it open.
func allows(d cron.Delivery, service, accountID string) bool {
	return cmp.Or(d.Channel, service) == service && cmp.Or(d.AccountID, accountID) == accountID
}

func (f Finder) isOn(chat channel.Chat) bool {
	return slices.ContainsFunc(f.Accounts(), func(a account.Status) bool { return a.Has(chat) && a.State != account.Off })
}

// accountsFor returns the accounts that d allows, default ones first. An address with no
// channel is tried only where one service runs, as it could be a stranger's on another.
func (f Finder) accountsFor(d cron.Delivery) []account.Status {
	var defaults, others []account.Status
	all := f.Accounts()
	for _, a := range all {
		switch {
		case d.Channel == "" && d.To != "" && a.Service != all[0].Service:
			return nil
		case !allows(d, a.Service, a.Account):
		case a.Account == channel.DefaultAccount && a.State != account.Off:
			defaults = append(defaults, a)
		case a.State != account.Off || d.Channel != "": // What is posted waits for the account to come back.
			others = append(others, a)
		}
	}
	return append(defaults, others...)
}

func chatOn(cfg *config.Config, a account.Status, to string) (channel.Chat, error) {
	if to == "" {
		owners := cfg.People.Owners(a.Service)
		if len(owners) != 1 {
			return channel.Chat{}, errors.New(a.Service + ` has no single owner, so "to" must name a chat`)
		}
		to = "user:" + owners[0]
	}
	return channel.ServicesOf(cfg).Target(a.Service, a.Account, to)
}
