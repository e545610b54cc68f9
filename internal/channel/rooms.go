package channel

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"unicode"

	"github.com/chela-agent/chela/internal/config"
)

// RoomRules are what an account's config says of group chats. OpenClaw's format has three
// tables of rooms, and a service's [Service.FindRoom] looks in the one that suits it.
type RoomRules struct {
	Groups, Guilds, Channels RoomTable
	// Path is the account's dotted key, for messages.
	Path string
	// Allowlist says that groupPolicy is "allowlist", and ListsSenders that groupAllowFrom names somebody.
	Allowlist, ListsSenders bool
}

// NeedsListing reports whether a chat must be in the table "groups". If that is empty, a list of senders satisfies an allowlist.
func (r RoomRules) NeedsListing() bool { return len(r.Groups) > 0 || r.Allowlist && !r.ListsSenders }

// FindGroup looks a chat up by its id in the table "groups".
func (r RoomRules) FindGroup(chat Chat) (RoomEntry, error) {
	group, found := r.Groups.Find(chat.ID)
	if !found && r.NeedsListing() {
		return group, r.Unlisted(chat.ID, "groups")
	}
	return group, nil
}

// ErrUnlisted says that the config does not list a group chat.
var ErrUnlisted = errors.New("the chat is not allowed")

// Unlisted returns the error for a chat that must be added to one of the account's tables.
func (r RoomRules) Unlisted(id, table string) error {
	return fmt.Errorf("%w; add its id, %q, to %s.%s", ErrUnlisted, id, r.Path, table)
}

// A RoomEntry is the config's entry for a group, topic, guild or channel.
type RoomEntry struct {
	Enabled        *bool         `key:"enabled"`
	Allow          *bool         `key:"allow"`
	GroupPolicy    string        `key:"groupPolicy" oneof:"allowlist open disabled"`
	RequireMention *bool         `key:"requireMention"`
	AutoReply      *bool         `key:"autoReply"` // the opposite of RequireMention, for a [Service.FindRoom] that reads it
	Account        string        `key:"account"`   // the only account that the entry is for, likewise
	AllowFrom      []config.Text `key:"allowFrom,scalar"`
	Users          []config.Text `key:"users,scalar"`
	Roles          []string      `key:"roles,scalar"`
	AgentID        string        `key:"agentId"`
	Reactions      string        `key:"reactionNotifications" oneof:"off own all allowlist"`
	Topics         RoomTable     `key:"topics"`
	Channels       RoomTable     `key:"channels"`

	// Package config enforces these limits for a room, but not for a topic or a thread. Here it matters only whether they are set.
	Skills   []string  `key:"skills"`
	Tools    *struct{} `key:"tools"`
	BySender *struct{} `key:"toolsBySender"`
}

// Over returns the entry with what it leaves unset taken from a more general one.
func (e RoomEntry) Over(general RoomEntry) RoomEntry {
	e.Enabled = cmp.Or(e.Enabled, general.Enabled)
	e.Allow = cmp.Or(e.Allow, general.Allow)
	e.GroupPolicy = cmp.Or(e.GroupPolicy, general.GroupPolicy)
	e.AgentID = cmp.Or(e.AgentID, general.AgentID)
	e.Reactions = cmp.Or(e.Reactions, general.Reactions)
	e.RequireMention = cmp.Or(e.RequireMention, general.RequireMention)
	if e.AllowFrom == nil { // An empty list counts, and lets nobody in.
		e.AllowFrom = general.AllowFrom
	}
	if len(e.Users) == 0 {
		e.Users = general.Users
	}
	if len(e.Roles) == 0 {
		e.Roles = general.Roles
	}
	if e.Topics == nil {
		e.Topics = general.Topics
	}
	return e
}

// Disabled reports whether the entry switches its room off.
func (e RoomEntry) Disabled() bool {
	return e.Enabled != nil && !*e.Enabled || e.Allow != nil && !*e.Allow
}

// ToolLimit returns the key of one of the entry's limits on skills and tools, or "" if it has none.
func (e RoomEntry) ToolLimit() string {
	switch {
	case e.Skills != nil:
		return "skills"
	case e.Tools != nil:
		return "tools"
	case e.BySender != nil:
		return "toolsBySender"
	}
	return ""
}

// A RoomTable has entries by id or by name, and under "*" the entry for any room.
type RoomTable map[string]RoomEntry

// Find returns the entry under a key, laid over the "*" entry, and whether the table has either.
func (t RoomTable) Find(key string) (entry RoomEntry, found bool) {
	entry, listed := t[key]
	general, hasGeneral := t["*"]
	if !listed {
		return general, hasGeneral
	}
	if entry.Enabled != nil || entry.Allow != nil {
		general.Enabled, general.Allow = nil, nil // These are two names for one switch, so either overrides both.
	}
	return entry.Over(general), true
}

// KeyOf returns the key that means a room: its id or, failing that, its name. It returns "" if the table has neither.
func (t RoomTable) KeyOf(id, name string) (key string) {
	if _, found := t[id]; found {
		return id
	}
	name = slug(name)
	for written := range t {
		if strings.EqualFold(strings.TrimPrefix(written, "channel:"), id) {
			return written
		}
		if name != "" && isRoomName(written) && slug(written) == name {
			key = max(key, written)
		}
	}
	return key
}

// MayName reports whether the table could mean a chat whose name is unknown: it lacks the chat's id, and has entries by name.
// Such a chat must be refused, since its own entry may be stricter than the "*" entry.
func (t RoomTable) MayName(chat Chat) bool {
	if chat.Name != "" || t.KeyOf(chat.ID, "") != "" {
		return false
	}
	for written := range t {
		if isRoomName(written) {
			return true
		}
	}
	return false
}

// isRoomName tells a room's name from an id such as 123 or C0AB1, so that a room gains nothing by taking another's id for its name.
func isRoomName(key string) bool {
	key = strings.TrimPrefix(key, "channel:")
	onlyInNames := func(r rune) bool { return r == '#' || unicode.IsLower(r) }
	return key != "*" && (strings.ContainsFunc(key, onlyInNames) || !HasDigit(key))
}

func slug(name string) string {
	isSeparator := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	return strings.Join(strings.FieldsFunc(strings.ToLower(name), isSeparator), "-")
}
