package people

import (
	"maps"
	"slices"

	"github.com/chela-agent/chela/internal/config/schema"
	"github.com/chela-agent/chela/internal/config/source"
)

// LinkedName returns a sender's name in session.identityLinks, or "".
func (p *People) LinkedName(channel, id string) string {
	links := p.listed().links
	for _, name := range slices.Sorted(maps.Keys(links)) {
		if contains(links[name], channel, id) {
			return name
		}
	}
	return ""
}

// NamesOwner reports whether a name in session.identityLinks stands for an owner.
func (p *People) NamesOwner(name string) bool {
	return slices.ContainsFunc(p.listed().links[name], func(linked sender) bool {
		return slices.ContainsFunc(p.owners(), func(owner sender) bool {
			return owner.is(linked.channel, linked.id) || linked.is(owner.channel, owner.id)
		})
	})
}

// parseLinks gives the names as they stand in session keys. It leaves out a name that would make a group's key.
func parseLinks(channels source.ChannelSpecs, written map[string][]schema.Text) map[string][]sender {
	links := map[string][]sender{}
	for name, entries := range written {
		name = source.NormalizeID(name)
		if name != "" && name != "group" && name != "channel" {
			links[name] = append(links[name], parseSenders(channels, entries, "")...)
		}
	}
	return links
}
