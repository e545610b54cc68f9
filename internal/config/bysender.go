package config

import (
	"reflect"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/config/schema"
	"github.com/chela-agent/chela/internal/config/tree"
)

// A sender is an id on a channel, both in lower case.
type sender struct {
	channel, id string
}

// senderRules are toolsBySender tables, the most specific first.
type senderRules []map[string]ToolPolicy

func (senderRules) Forms() []reflect.Type {
	return []reflect.Type{reflect.TypeFor[map[string]ToolPolicy]()}
}

func (s *senderRules) UnmarshalConfig(d *schema.Decoder, n *tree.Node, _ schema.Rules) error {
	*s = make(senderRules, 1)
	return d.Decode(n, &(*s)[0])
}

// SenderTools returns the toolsBySender policies that all hold for a sender's
// id, on top of [Groups.Tools]: the global one, the agent's, and the
// group's unless group is "". An id tells no name, so a sender who is not listed
// by id gets every entry that is keyed by a name. The local user, "", has none.
func (g *Groups) SenderTools(a Agent, channel, group, id string) []ToolPolicy {
	who := sender{channel: strings.ToLower(channel), id: strings.ToLower(id)}
	policies := slices.Concat(g.bySender.policies(who), a.bySender.policies(who))
	if group != "" {
		for _, r := range g.possibleRooms(channel, group) {
			policies = append(policies, r.BySender.policies(who)...)
		}
	}
	return distinct(policies)
}

func (s senderRules) policies(who sender) (policies []ToolPolicy) {
	for _, table := range s {
		var surely, maybe []ToolPolicy
		for key, policy := range sorted(table) {
			is, known := who.isNamedBy(key)
			if is {
				surely = append(surely, policy)
			} else if !known && who.id != "" {
				maybe = append(maybe, policy)
			}
		}
		if len(surely) > 0 {
			return append(policies, surely...)
		}
		policies = append(policies, maybe...)
		if anyone, found := table["*"]; found {
			return append(policies, anyone)
		}
	}
	return policies
}

// isNamedBy reports whether a key of toolsBySender means s, and whether an id
// is enough to tell.
func (s sender) isNamedBy(key string) (is, known bool) {
	key = strings.TrimSpace(key)
	lower := strings.ToLower(key)
	kind, value, _ := strings.Cut(lower, ":")
	switch kind {
	case "*":
		return false, true
	case "id":
		return s.has(value), true
	case "channel":
		id, found := strings.CutPrefix(value, s.channel+":")
		return found && s.has(id), true
	case "e164":
		return s.has(value), strings.HasPrefix(s.id, "+")
	case "username", "name":
		return false, false
	}
	return s.has(lower), looksLikeID(key)
}

// has reports whether an id is the sender's. A phone number may be written with punctuation, and without its plus.
func (s sender) has(id string) bool {
	number, isNumber := strings.CutPrefix(s.id, "+")
	groups := strings.FieldsFunc(id, func(r rune) bool { return strings.ContainsRune("+ -().", r) })
	return id == s.id || isNumber && strings.Join(groups, "") == number
}

// looksLikeID tells the ids of chat services, such as 123, +49123 and C0AB1,
// from the names of people and rooms.
func looksLikeID(key string) bool {
	const digits = "0123456789"
	return strings.ContainsAny(key, digits) && strings.Trim(key, digits+"+ABCDEFGHIJKLMNOPQRSTUVWXYZ") == ""
}
