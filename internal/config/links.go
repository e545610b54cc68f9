package config

import "slices"

// LinkedName returns a sender's name in session.identityLinks, or "".
func (c *Config) LinkedName(channel, id string) string {
	for name, linked := range sorted(c.people().links) {
		if slices.ContainsFunc(linked, func(s sender) bool { return s.is(channel, id) }) {
			return name
		}
	}
	return ""
}

// NamesOwner reports whether a name in session.identityLinks stands for an owner.
func (c *Config) NamesOwner(name string) bool {
	return slices.ContainsFunc(c.people().links[name], func(linked sender) bool {
		return slices.ContainsFunc(c.owners(), func(owner sender) bool {
			return owner.is(linked.channel, linked.id) || linked.is(owner.channel, owner.id)
		})
	})
}

// readLinks gives the names as they stand in session keys. Links that cannot be
// read merge no conversations.
func (c *Config) readLinks() map[string][]sender {
	var session struct {
		Links map[string][]Text `key:"identityLinks,scalar"`
	}
	_ = c.Section("session", &session)
	links := map[string][]sender{}
	for name, entries := range session.Links {
		if name = agentID(name); name != "" && name != "group" && name != "channel" { // those would make a group's key
			links[name] = append(links[name], senders(c.Source.Host.ChannelSpecs(), entries, "")...)
		}
	}
	return links
}
