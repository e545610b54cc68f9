package people

import (
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/config/schema"
	"github.com/chela-agent/chela/internal/config/source"
)

// A sender is an id on one channel or, if that is "", on any. The id is "" where
// it could not be read: somebody is there, but nobody matches.
type sender struct {
	channel, id string
	// unreadable says that the entry may yet give an id, as when a variable is set.
	unreadable bool
}

func (s sender) is(channel, id string) bool {
	return strings.EqualFold(s.id, id) && (s.channel == "" || strings.EqualFold(s.channel, channel))
}

func contains(list []sender, channel, id string) bool {
	return slices.ContainsFunc(list, func(s sender) bool { return s.is(channel, id) })
}

// SenderIDs reads a list of senders on one channel, without their prefixes and
// without "*". An entry that cannot be read gives "".
func SenderIDs(channels source.ChannelSpecs, entries []schema.Text, channel string) (ids []string) {
	for _, s := range parseSenders(channels, entries, channel) {
		ids = append(ids, s.id)
	}
	return ids
}

// parseSenders reads an allowFrom list, whose entries may start with "channel:". In
// the list of one channel, any other prefix leaves the id unknown, unless it is part of an id there.
func parseSenders(channels source.ChannelSpecs, entries []schema.Text, channel string) (list []sender) {
	for _, entry := range entries {
		text, err := entry.Value()
		s := sender{channel: channel, id: text, unreadable: err != nil}
		prefix, id, found := strings.Cut(text, ":")
		if found && prefix != "user" && !strings.ContainsFunc(prefix, source.IsNotIDRune) && !channels.IsWholeID(channel, text) {
			s = sender{channel: channels.ResolveAlias(strings.ToLower(prefix)), id: strings.TrimSpace(id)}
		}
		s.id = strings.TrimPrefix(s.id, "user:")
		if mention, found := strings.CutPrefix(s.id, "<@"); found {
			s.id = strings.Trim(mention, "!>")
		}
		s.id = channels.NormalizeID(s.channel, s.id)
		if channel != "" && s.channel != channel {
			s = sender{channel: channel}
		}
		if entry.IsSet() && s.id != "*" {
			list = append(list, s)
		}
	}
	return list
}
