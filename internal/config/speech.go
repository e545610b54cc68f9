package config

import (
	"cmp"
	"slices"
	"strings"
)

// Speech holds tools.media, as far as it is about turning recordings into text.
type Speech struct {
	Enabled bool `key:"audio.enabled"`
	// Defaults hold for each transcriber that does not set its own.
	Defaults SpeechOptions `key:"audio"`
	// Own are for audio alone. Shared are for any media, and count only if their capabilities include audio.
	Own    []Transcriber `key:"audio.models"`
	Shared []Transcriber `key:"models"`
	// Preferred names the "provider/model", or the provider, that is tried first.
	Preferred string `key:"audio.preferredModel"`

	// The first rule that matches a chat decides whether its recordings are transcribed, and otherwise ScopeDefault does.
	ScopeRules   []SpeechRule `key:"audio.scope.rules"`
	ScopeDefault string       `key:"audio.scope.default" oneof:"allow deny"`
}

// A Transcriber is a provider's model, or a command. What is unset is zero.
type Transcriber struct {
	SpeechOptions
	Type         string   `key:"type" oneof:"provider cli"`
	Capabilities []string `key:"capabilities"`
	Provider     string   `key:"provider"`
	Model        string   `key:"model"`
	Command      string   `key:"command"`
	Args         []string `key:"args,scalar"`
}

// SpeechOptions are the settings that each transcriber may have for itself.
type SpeechOptions struct {
	Language       string          `key:"language"`
	Prompt         string          `key:"prompt"`
	MaxBytes       int             `key:"maxBytes"`
	MaxChars       int             `key:"maxChars"`
	TimeoutSeconds int             `key:"timeoutSeconds"`
	BaseURL        Text            `key:"baseUrl,secret"`
	Headers        map[string]Text `key:"headers,secret,scalar"`
}

// Or returns the options with defaults in place of those that are unset.
func (o SpeechOptions) Or(defaults SpeechOptions) SpeechOptions {
	o.Language, o.Prompt = cmp.Or(o.Language, defaults.Language), cmp.Or(o.Prompt, defaults.Prompt)
	o.MaxBytes, o.MaxChars = cmp.Or(o.MaxBytes, defaults.MaxBytes), cmp.Or(o.MaxChars, defaults.MaxChars)
	o.TimeoutSeconds, o.BaseURL = cmp.Or(o.TimeoutSeconds, defaults.TimeoutSeconds), o.BaseURL.Or(defaults.BaseURL)
	if o.Headers == nil {
		o.Headers = defaults.Headers
	}
	return o
}

// A SpeechRule matches the chats that have all that it sets.
type SpeechRule struct {
	Action    string `key:"action" oneof:"allow deny"`
	Channel   string `key:"match.channel"`
	ChatType  string `key:"match.chatType" oneof:"direct dm group channel"`
	KeyPrefix string `key:"match.keyPrefix"`
}

// Covers reports whether the recordings of a chat are transcribed. Key names its conversation.
func (s Speech) Covers(channel, chatType, key string) bool {
	i := slices.IndexFunc(s.ScopeRules, func(r SpeechRule) bool {
		return (r.Channel == "" || strings.EqualFold(r.Channel, channel)) &&
			(r.ChatType == "" || r.ChatType == chatType || r.ChatType == "dm" && chatType == "direct") &&
			strings.HasPrefix(key, strings.ToLower(r.KeyPrefix))
	})
	if i >= 0 {
		return s.Enabled && s.ScopeRules[i].Action != "deny"
	}
	return s.Enabled && s.ScopeDefault != "deny"
}
