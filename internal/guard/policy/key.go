package policy

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/chela-agent/chela/internal/base/sessionkey"
)

// Kind is the kind of chat that a session key names.
type Kind int

// The kinds. A key that chela cannot read is Unknown, and so shared.
const (
	Unknown Kind = iota
	Main         // the owner's own conversation
	Local        // another of the local user's, chosen by its session id
	Direct
	Group
	Subagent
)

// A Key names a conversation, in OpenClaw's form: "agent:<id>:<rest>".
type Key struct {
	Agent   string
	Kind    Kind
	Channel string // of a Direct or Group chat, if the key has one
	Peer    string // that chat's person or room, or a Local one's session id
	rest    string
}

const maxKeyBytes = 512

// ParseKey reads a key in any letter case. Without the "agent:<id>:" prefix it belongs to agent.
func ParseKey(text, agent string) (Key, error) {
	k := Key{Agent: agent, rest: strings.ToLower(strings.TrimSpace(text))}
	if after, found := strings.CutPrefix(k.rest, sessionkey.Start); found {
		k.Agent, k.rest, _ = strings.Cut(after, ":")
	}
	if k.Agent == "" || k.rest == "" || len(text) > maxKeyBytes || strings.ContainsFunc(text, unicode.IsControl) {
		return Key{}, fmt.Errorf("%.80q is not a session key; one looks like agent:main:main or agent:main:telegram:group:123", text)
	}
	k.classify(strings.Split(k.rest, ":"))
	return k, nil
}

// LocalKey names the local user's conversation with a session id, or the main one for "".
func LocalKey(agent, sessionID string) (Key, error) {
	if sessionID == "" {
		return ParseKey("main", agent)
	}
	return ParseKey(sessionkey.Local+":"+sessionID, agent)
}

// Names reports whether k is the [LocalKey] of a session id, however that is capitalized.
func (k Key) Names(sessionID string) bool {
	local, err := LocalKey(k.Agent, sessionID)
	return err == nil && local.Kind == Local && local.rest == k.rest
}

func (k *Key) classify(words []string) {
	at := slices.IndexFunc(words, func(word string) bool { return word == "group" || word == "channel" })
	kind := Group
	if at < 0 {
		at, kind = slices.IndexFunc(words, func(word string) bool { return word == "direct" || word == "dm" }), Direct
	}
	switch {
	case k.rest == "main":
		k.Kind = Main
	case words[0] == sessionkey.Local:
		k.Kind, k.Peer = Local, strings.Join(words[1:], ":")
	case words[0] == "hook": // A caller may have chosen the rest, which must not make it a chat.
	case words[0] == sessionkey.Subagent:
		k.Kind = Subagent
	case at >= 0 && at <= 2 && at < len(words)-1:
		k.Kind, k.Peer = kind, strings.Join(words[at+1:], ":")
		k.Peer, _, _ = strings.Cut(k.Peer, ":thread:")
		k.Peer, _, _ = strings.Cut(k.Peer, ":topic:")
		if at > 0 {
			k.Channel = words[0]
		}
	}
}

// KeyPrefix returns the start that all keys of an agent have.
func KeyPrefix(agentID string) string { return sessionkey.Prefix(agentID) }

func (k Key) String() string { return KeyPrefix(k.Agent) + k.rest }

// Rest returns what follows the key's [KeyPrefix].
func (k Key) Rest() string { return k.rest }

// HeartbeatKey names the conversation that has the cost and the tool calls of an agent's heartbeats, and no transcript.
func HeartbeatKey(agentID string) string { return KeyPrefix(agentID) + "heartbeat" }

// WebhookKey names a conversation of webhooks' turns. Its kind is [Unknown] whatever the name, so it is shared.
func WebhookKey(agentID, name string) string {
	return KeyPrefix(agentID) + "hook:" + strings.ToLower(name)
}

// IsJob reports whether k is a [JobKey].
func (k Key) IsJob() bool { return strings.HasPrefix(k.rest, sessionkey.Job+":") }

// JobKey names the conversation that has the transcript of an isolated job's runs.
func JobKey(agentID, jobID string) string {
	return KeyPrefix(agentID) + sessionkey.Job + ":" + strings.ToLower(jobID)
}
