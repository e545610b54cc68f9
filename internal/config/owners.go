package config

import (
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/config/source"
)

// sender is an id, on one channel or, if that is "", on any. The id is "" where
// it could not be read: somebody is there, but nobody matches.
type sender struct {
	channel, id string
	// unreadable says that the entry may yet give an id, as when a variable is set.
	unreadable bool
}

func (s sender) is(channel, id string) bool {
	return strings.EqualFold(s.id, id) && (s.channel == "" || strings.EqualFold(s.channel, channel))
}

// Owners returns the sorted ids of the owners on a channel: whoever chela paired
// as one, and those in commands.ownerAllowFrom or, if that names nobody at all,
// the channel's [FirstOwner]. "*" is never one.
func (c *Config) Owners(channel string) (ids []string) {
	for _, owner := range c.owners() {
		if owner.channel == "" || strings.EqualFold(owner.channel, channel) {
			ids = append(ids, owner.id)
		}
	}
	return sortedSet(ids)
}

// IsOwner reports whether [Config.Owners] has the id, in any letter case.
func (c *Config) IsOwner(channel, id string) bool {
	return slices.ContainsFunc(c.owners(), func(owner sender) bool { return owner.is(channel, id) })
}

// AllOwners returns the owners on every channel, sorted, as "channel:id" or,
// for an id that holds everywhere, bare.
func (c *Config) AllOwners() (names []string) {
	for _, owner := range c.owners() {
		names = append(names, strings.TrimPrefix(owner.channel+":"+owner.id, ":"))
	}
	return sortedSet(names)
}

func (c *Config) owners() []sender {
	owners := slices.Clone(c.people().named)
	first, _ := c.FirstOwners() // a file that cannot be read makes nobody an owner
	for _, o := range first {
		owners = append(owners, sender{channel: o.Channel, id: o.ID})
	}
	paired, _ := c.Paired() // and so it is with this one
	for _, p := range paired {
		if p.Owner {
			owners = append(owners, sender{channel: p.Channel, id: p.ID})
		}
	}
	return slices.DeleteFunc(owners, func(s sender) bool { return s.id == "" })
}

// people is what the config and OpenClaw's pairing files say of senders.
type people struct {
	named     []sender             // commands.ownerAllowFrom
	allowed   map[string][]sender  // by channel
	inherited map[account][]sender // paired by OpenClaw
	links     map[string][]sender  // session.identityLinks
}

func (c *Config) people() *people {
	c.known.once.Do(func() {
		p := &c.known.people
		p.inherited, p.links = c.readInherited(c.Home), c.readLinks()
		p.named = senders(c.Source.Host.ChannelSpecs(), c.doc.OwnerAllowFrom, "")
		p.allowed = c.allowedSenders(p.inherited)
	})
	return &c.known.people
}

// allowedSenders returns, by channel, those that the config allows or, where it
// names none, those that OpenClaw paired with. Accounts count together, since
// an owner on one is an owner on all.
func (c *Config) allowedSenders(inherited map[account][]sender) map[string][]sender {
	allowed := map[string][]sender{}
	for account, paired := range inherited {
		allowed[account.channel] = append(allowed[account.channel], paired...)
	}
	for channel := range c.doc.Channels {
		var entries []Text
		for _, settings := range c.accounts(channel) {
			entries = slices.Concat(entries, settings.AllowFrom, settings.DM.AllowFrom)
		}
		if listed := senders(c.Source.Host.ChannelSpecs(), entries, channel); len(listed) > 0 {
			allowed[channel] = listed
		}
	}
	return allowed
}

// SenderIDs reads a list of senders on one channel, without their prefixes and
// without "*". An entry that cannot be read gives "".
func (c *Config) SenderIDs(entries []Text, channel string) (ids []string) {
	for _, s := range senders(c.Source.Host.ChannelSpecs(), entries, channel) {
		ids = append(ids, s.id)
	}
	return ids
}

// senders reads an allowFrom list, whose entries may start with "channel:". In
// the list of one channel, any other prefix leaves the id unknown.
func senders(channels source.ChannelSpecs, entries []Text, channel string) (list []sender) {
	for _, entry := range entries {
		text, err := entry.Value()
		s := sender{channel: channel, id: text, unreadable: err != nil}
		if prefix, id, found := strings.Cut(text, ":"); found && prefix != "user" && !strings.ContainsFunc(prefix, isNotIDRune) {
			s = sender{channel: channels.ResolveAlias(strings.ToLower(prefix)), id: strings.TrimSpace(id)}
		}
		s.id = strings.TrimPrefix(s.id, "user:")
		if mention, found := strings.CutPrefix(s.id, "<@"); found {
			s.id = strings.Trim(mention, "!>")
		}
		if channel != "" && s.channel != channel {
			s = sender{channel: channel}
		}
		if entry.IsSet() && s.id != "*" {
			list = append(list, s)
		}
	}
	return list
}

// OwnersSource names what makes an owner one.
func (c *Config) OwnersSource(channel, id string) string {
	first, _ := c.FirstOwners()
	switch {
	case slices.ContainsFunc(c.people().named, func(owner sender) bool { return owner.is(channel, id) }):
		return "commands.ownerAllowFrom"
	case slices.ContainsFunc(first, func(o FirstOwner) bool { return sender{channel: o.Channel, id: o.ID}.is(channel, id) }):
		return "channels." + channel + ".allowFrom or its pairing file, as the only id there when chela first saw the config"
	}
	return "chela pairing approve --owner"
}

// AllowedIDs returns the sorted ids that the config, or else OpenClaw's pairing files, let in on a channel.
func (c *Config) AllowedIDs(channel string) (ids []string) {
	for _, s := range c.people().allowed[channel] {
		if s.id != "" {
			ids = append(ids, s.id)
		}
	}
	return sortedSet(ids)
}
