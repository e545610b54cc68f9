package channel

import (
	"slices"

	"github.com/chela-agent/chela/internal/config"
)

// Access holds the keys that every account has for who may talk to the assistant, and how it replies. Package route applies them.
type Access struct {
	DMPolicy        string            `key:"dmPolicy" oneof:"pairing allowlist open disabled"`
	AllowFrom       []config.Text     `key:"allowFrom,scalar"`
	OlderDMPolicy   string            `key:"dm.policy" oneof:"pairing allowlist open disabled"`
	OlderAllowFrom  []config.Text     `key:"dm.allowFrom,scalar"`
	DMEnabled       *bool             `key:"dm.enabled"`
	GroupDMs        *bool             `key:"dm.groupEnabled"`
	GroupDMIDs      []string          `key:"dm.groupChannels,scalar"`
	GroupPolicy     string            `key:"groupPolicy" oneof:"allowlist open disabled"`
	GroupAllowFrom  []config.Text     `key:"groupAllowFrom,scalar"`
	AllowlistOnly   *bool             `key:"allowlistOnly"`
	RequireMention  *bool             `key:"requireMention"`
	PatternScope    *PatternScope     `key:"mentionPatterns"`
	Groups          RoomTable         `key:"groups"`
	OlderGroups     RoomTable         `key:"rooms"`
	Guilds          RoomTable         `key:"guilds"`
	Channels        RoomTable         `key:"channels"`
	HistoryLimit    *int              `key:"historyLimit,zero"`
	ReplyToMode     string            `key:"replyToMode"`
	ReplyToModes    map[string]string `key:"replyToModeByChatType"`
	MediaMaxMB      float64           `key:"mediaMaxMb"`
	Reactions       string            `key:"reactionNotifications" oneof:"off own all allowlist"`
	ReactionSenders []config.Text     `key:"reactionAllowlist,scalar"`

	// Package config enforces this limit.
	ConfigWrites *bool `key:"configWrites"`

	// These are limits that chela cannot enforce. An account that sets one stays off.
	ContextVisibility string              `key:"contextVisibility"`
	Direct            map[string]struct{} `key:"direct"`
	Actions           map[string]bool     `key:"actions"`
}

// A PatternScope says in which groups an agent's mention patterns count. A service's own mentions count everywhere.
type PatternScope struct {
	Mode    string   `key:"mode" oneof:"allow deny"`
	AllowIn []string `key:"allowIn,scalar"`
	DenyIn  []string `key:"denyIn,scalar"`
}

// Covers reports whether the patterns count in a chat. A nil scope covers all.
func (s *PatternScope) Covers(chat Chat) bool {
	names := func(id string) bool { return id == chat.ID || id == chat.ID+":topic:"+chat.Thread }
	return s == nil || !slices.ContainsFunc(s.DenyIn, names) && (s.Mode != "deny" || slices.ContainsFunc(s.AllowIn, names))
}
