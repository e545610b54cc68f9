package config

import "time"

// Routing holds the settings that decide, on every channel, which agent and conversation a message goes to.
type Routing struct {
	Bindings   Part[[]Binding]  `key:"bindings"`
	Direct     Part[DMRouting]  `key:"session"`
	Commands   Part[Commands]   `key:"commands"`
	SendPolicy Part[SendPolicy] `key:"session.sendPolicy"`
	// ChannelDefaults hold where a channel says nothing.
	ChannelDefaults Part[ChannelDefaults] `key:"messages.groupChat channels.defaults"`
	// MediaMaxMB limits a chat's attachments where its channel does not.
	MediaMaxMB Part[float64]  `key:"agents.defaults.mediaMaxMb"`
	Debounce   Part[Debounce] `key:"messages.inbound"`
}

// Debounce says how many milliseconds a chat message's turn waits for another from its sender.
type Debounce struct {
	Millis    *int           `key:"debounceMs,zero"`
	ByChannel map[string]int `key:"byChannel,zero"`
}

// For returns the wait on a service, or nil if none is set.
func (d Debounce) For(service string) *time.Duration {
	millis := d.Millis
	if own, found := d.ByChannel[service]; found {
		millis = &own
	}
	if millis == nil {
		return nil
	}
	return new(time.Duration(*millis) * time.Millisecond)
}

// A Binding gives an agent the chats that match all of its fields.
type Binding struct {
	AgentID  string   `key:"agentId,scalar"`
	Channel  string   `key:"match.channel"`
	Account  string   `key:"match.accountId,scalar"`
	PeerKind string   `key:"match.peer.kind" oneof:"direct dm group channel"`
	Peer     string   `key:"match.peer.id,scalar"`
	Guild    string   `key:"match.guildId,scalar"`
	Team     string   `key:"match.teamId,scalar"`
	Roles    []string `key:"match.roles,scalar"`
}

// DMRouting says which direct chats share a conversation.
type DMRouting struct {
	Scope string `key:"dmScope" oneof:"main per-peer per-channel-peer per-account-channel-peer"`
}

// Commands says who may send chat commands.
type Commands struct {
	// AllowFrom is by service, with "*" for any.
	AllowFrom map[string][]Text `key:"allowFrom,scalar"`
}

// A Menu says whether the chat services' menus get chela's commands, and the skills. Each is on unless it is "false".
type Menu struct {
	Commands string `key:"native,scalar" oneof:"true false auto"`
	Skills   string `key:"nativeSkills,scalar" oneof:"true false auto"`
}

// SendPolicy is read only to learn whether it denies anything, which is a limit that chela cannot keep.
type SendPolicy struct {
	Default string `key:"default"`
	Rules   []struct {
		Action string `key:"action"`
	} `key:"rules"`
}

// Denies reports whether the policy would hold back any message.
func (p SendPolicy) Denies() bool {
	for _, rule := range p.Rules {
		if rule.Action != "allow" {
			return true
		}
	}
	return p.Default == "deny"
}

// ChannelDefaults are the settings of group chats that every channel starts from.
type ChannelDefaults struct {
	GroupPolicy       string `key:"groupPolicy" oneof:"allowlist open disabled"`
	ContextVisibility string `key:"contextVisibility"`
	HistoryLimit      int    `key:"historyLimit,zero"`
}

// GroupChat says how an agent is addressed in a group.
type GroupChat struct {
	MentionPatterns []string `key:"mentionPatterns"`
}
