package route

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/channel"
)

// A binding gives an agent the chats that match all of its fields.
type binding struct {
	AgentID  string   `key:"agentId,scalar"`
	Channel  string   `key:"match.channel"`
	Account  string   `key:"match.accountId,scalar"`
	PeerKind string   `key:"match.peer.kind" oneof:"direct dm group channel"`
	Peer     string   `key:"match.peer.id,scalar"`
	Guild    string   `key:"match.guildId,scalar"`
	Team     string   `key:"match.teamId,scalar"`
	Roles    []string `key:"match.roles,scalar"`
}

// A rank is how closely a binding matches. The highest wins, and the first among equals.
type rank int

const (
	noMatch rank = iota
	anyAccount
	byAccount
	byTeam
	byGuild
	byRole
	anyPeer
	byPeer
	byThread
)

// boundAgent returns the agent of the best binding, or else the default one.
func (m message) boundAgent() *agent {
	best, id := noMatch, ""
	for _, b := range m.bindings {
		if r := b.rank(m.Inbound); r > best {
			best, id = r, b.AgentID
		}
	}
	return m.agent(id)
}

func (b binding) rank(in channel.Inbound) rank {
	switch {
	case !b.covers(in):
		return noMatch
	case b.Peer != "":
		return b.peerRank(in)
	case len(b.Roles) > 0:
		return byRole
	case b.Guild != "":
		return byGuild
	case b.Team != "":
		return byTeam
	case b.Account != "*":
		return byAccount
	}
	return anyAccount
}

// covers checks every field but the peer's id.
func (b binding) covers(in channel.Inbound) bool {
	chat := in.Chat
	return strings.EqualFold(b.Channel, chat.Service) &&
		(b.Account == "*" || strings.EqualFold(cmp.Or(b.Account, channel.DefaultAccount), chat.Account)) &&
		(b.PeerKind == "" || (b.PeerKind == "direct" || b.PeerKind == "dm") == (chat.Kind == channel.Direct)) &&
		strings.EqualFold(cmp.Or(b.Guild, b.Team, chat.Space), chat.Space) &&
		(len(b.Roles) == 0 || slices.ContainsFunc(b.Roles, func(role string) bool { return slices.Contains(in.Sender.Roles, role) }))
}

func (b binding) peerRank(in channel.Inbound) rank {
	chat := in.Chat
	if chat.Kind == channel.Direct {
		chat.ID = in.Sender.ID
	}
	switch {
	case chat.Thread != "" && (b.Peer == chat.ID+":topic:"+chat.Thread || chat.Service == discord && b.Peer == chat.Thread):
		return byThread
	case strings.EqualFold(b.Peer, chat.ID):
		return byPeer
	case b.Peer == "*":
		return anyPeer
	}
	return noMatch
}

// An agent is what routing needs to know of one.
type agent struct {
	id       string
	err      error
	mentions []*regexp.Regexp
	warnings []string
}

func (r *router) agent(id string) *agent {
	return once(&r.agents, id, func() *agent {
		resolved, err := r.cfg.Agent(id)
		if err != nil {
			return &agent{err: err}
		}
		a := &agent{id: resolved.ID}
		var chat struct {
			Patterns []string `key:"mentionPatterns"`
		}
		if err := cmp.Or(r.cfg.Section("messages.groupChat", &chat), r.cfg.AgentSection(resolved, "groupChat", &chat)); err != nil {
			a.warnings = append(a.warnings, err.Error())
		}
		for _, text := range chat.Patterns {
			if pattern, err := regexp.Compile("(?i)" + text); err != nil {
				a.warnings = append(a.warnings, fmt.Sprintf("groupChat.mentionPatterns: %q is left out, since it is not in Go's syntax: %v", text, err))
			} else if text != "" {
				a.mentions = append(a.mentions, pattern)
			}
		}
		return a
	})
}
