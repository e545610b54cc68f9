package route

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/config"
)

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
	for _, b := range m.cfg.Routing.Bindings.Value {
		if normalize := m.account.service.NormalizeID; normalize != nil {
			b.Peer = normalize(b.Peer)
		}
		if r := rankOf(b, m.Inbound, m.account.service.Traits); r > best {
			best, id = r, b.AgentID
		}
	}
	return m.router.agent(id)
}

func rankOf(b config.Binding, in channel.Inbound, traits channel.Traits) rank {
	switch {
	case !covers(b, in):
		return noMatch
	case b.Peer != "":
		return peerRank(b, in, traits)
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

// covers reports whether a message matches every field of a binding but the peer's id.
func covers(b config.Binding, in channel.Inbound) bool {
	chat := in.Chat
	return strings.EqualFold(b.Channel, chat.Service) &&
		(b.Account == "*" || strings.EqualFold(cmp.Or(b.Account, channel.DefaultAccount), chat.Account)) &&
		(b.PeerKind == "" || (b.PeerKind == "direct" || b.PeerKind == "dm") == (chat.Kind == channel.Direct)) &&
		strings.EqualFold(cmp.Or(b.Guild, b.Team, chat.Space), chat.Space) &&
		(len(b.Roles) == 0 || slices.ContainsFunc(b.Roles, func(role string) bool { return slices.Contains(in.Sender.Roles, role) }))
}

func peerRank(b config.Binding, in channel.Inbound, traits channel.Traits) rank {
	chat := in.Chat
	if chat.Kind == channel.Direct {
		chat.ID = in.Sender.ID
	}
	namesThread := b.Peer == chat.ID+":topic:"+chat.Thread || b.Peer == chat.ID+":thread:"+chat.Thread
	switch {
	case chat.Thread != "" && (namesThread || traits.ThreadsAreRooms && b.Peer == chat.Thread):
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

// agent returns the agent that has an id, or the default one for "". It compiles the mention patterns on first use.
func (r *Router) agent(id string) *agent {
	return loadOrBuild(&r.agents, id, func() *agent {
		resolved, err := r.cfg.Agents.Get(id)
		if err != nil {
			return &agent{err: err}
		}
		a := &agent{id: resolved.ID}
		chat, err := resolved.GroupChat.Get()
		if err != nil {
			a.warnings = append(a.warnings, err.Error())
		}
		for _, text := range chat.MentionPatterns {
			pattern, err := regexp.Compile("(?i)" + text)
			if err != nil {
				const format = "groupChat.mentionPatterns: %q is left out, since it is not in Go's syntax: %v"
				a.warnings = append(a.warnings, fmt.Sprintf(format, text, err))
			} else if text != "" {
				a.mentions = append(a.mentions, pattern)
			}
		}
		return a
	})
}
