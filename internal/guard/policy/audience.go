package policy

import (
	"strings"

	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/config/people"
)

// An Audience says who is asking, and who can read the answer.
type Audience struct {
	Key Key
	// Sender is an id on the key's channel, or "" for the local user.
	Sender string
	// Owner says that an owner sent the message.
	Owner bool
	// Shared says that someone other than an owner may read the reply.
	Shared bool
	// Caller is the run that started this one, if a model did. This one can use
	// no tool that the caller cannot.
	Caller *Policy
	// Limit, if set, holds the run to some tools.
	Limit *Limit
}

// NewAudience returns the audience of a sender's message in a conversation.
func NewAudience(cfg *config.Config, key Key, sender string) Audience {
	a := Audience{Key: key, Sender: sender, Owner: sender == "" || cfg.People.IsOwner(key.Channel, sender)}
	private := key.Kind == Main || key.Kind == Local || key.Kind == Direct && withOwner(cfg.People, key)
	a.Shared = !private || !a.Owner
	return a
}

// withOwner reports whether a direct chat is an owner's. A name from identityLinks
// counts only in a key without a channel, which no other sender is ever given.
func withOwner(known *people.People, key Key) bool {
	return known.IsOwner(key.Channel, key.Peer) || strings.HasPrefix(key.rest, "direct:") && known.NamesOwner(key.Peer)
}

// Root returns the audience of the run that a sub-agent descends from, or a itself if it is no sub-agent's.
func (a Audience) Root() Audience {
	for a.Key.Kind == Subagent && a.Caller != nil {
		a = a.Caller.Audience
	}
	return a
}

// Skills returns the names of the skills that the run may have, or nil for all:
// the agent's, less what its group, or that of a run that started it, leaves out.
func (a Audience) Skills(cfg *config.Config, agent config.Agent) []string {
	allowed := agent.Skills
	if a.Caller != nil {
		allowed = a.Caller.Skills(cfg, agent)
	}
	if a.Key.Kind == Group {
		return cfg.Groups.Skills(a.Key.Channel, a.Key.Peer, allowed)
	}
	return allowed
}

// WhyShared explains why the run is shared, or why it is not.
func (a Audience) WhyShared() string {
	switch {
	case a.Key.Kind == Group:
		return "a group"
	case a.Key.Kind == Direct && a.Shared:
		return "a direct chat with someone who is not an owner"
	case !a.Owner:
		return "the sender is not an owner"
	case a.Shared:
		return "a chat of unknown kind"
	}
	return "only an owner can read the reply"
}

// WhyOwner explains why the sender is an owner, or why they are not.
func (a Audience) WhyOwner(cfg *config.Config) string {
	switch {
	case a.Sender == "":
		return "the local user"
	case !a.Owner:
		return "commands.ownerAllowFrom does not list this id"
	}
	return "named by " + cfg.People.OwnerSource(a.Key.Channel, a.Sender)
}
