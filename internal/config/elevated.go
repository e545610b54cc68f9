package config

import (
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/config/people"
	"github.com/chela-agent/chela/internal/config/source"
)

// Elevated says who may have a command leave the sandbox. The zero value allows
// nobody.
type Elevated struct {
	global, own elevatedSettings
}

type elevatedSettings struct {
	Enabled   Setting[bool]              `key:"enabled"`
	AllowFrom Setting[map[string][]Text] `key:"allowFrom,scalar"`
}

// Allows reports whether a sender on a channel is in tools.elevated.allowFrom
// and, if the agent has such a key, in that too; and which key decided.
// The channels give the aliases that an entry may use.
func (e Elevated) Allows(channels source.ChannelSpecs, channel, id string) Setting[bool] {
	for _, enabled := range []Setting[bool]{e.global.Enabled, e.own.Enabled} {
		if enabled.IsSet() && !enabled.Value {
			return enabled
		}
	}
	channel = strings.ToLower(channel)
	listed := e.global.lists(channels, channel, id, "tools.elevated.allowFrom")
	if listed.Value && e.own.AllowFrom.IsSet() {
		return e.own.lists(channels, channel, id, e.own.AllowFrom.Key)
	}
	return listed
}

func (s elevatedSettings) lists(channels source.ChannelSpecs, channel, id, key string) Setting[bool] {
	entries := lowerKeys(s.AllowFrom.Value)[channel]
	isAnyone := func(t Text) bool { text, _ := t.Value(); return text == "*" }
	isSender := func(listed string) bool { return listed != "" && strings.EqualFold(listed, id) }
	return Setting[bool]{
		Value: slices.ContainsFunc(entries, isAnyone) || slices.ContainsFunc(people.SenderIDs(channels, entries, channel), isSender),
		Key:   strings.TrimSuffix(key+"."+channel, "."),
	}
}
