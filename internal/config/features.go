package config

import (
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/base/json5"
)

// A Feature is something that OpenClaw does and chela does not.
type Feature string

// The features that a config can switch on.
const (
	ChatService   Feature = "chat service"
	Voice         Feature = "voice"
	Webhooks      Feature = "webhooks"
	Plugins       Feature = "plug-ins"
	Browser       Feature = "the browser"
	Canvas        Feature = "the canvas"
	MediaModels   Feature = "media models"
	Tailscale     Feature = "Tailscale"
	ResponsesAPI  Feature = "/v1/responses"
	CodingAgents  Feature = "coding agents"
	MemoryBackend Feature = "the memory back end"
	Broadcast     Feature = "broadcast groups"
	Telemetry     Feature = "OpenTelemetry"
)

// featureKeys has the keys that switch each feature on, with * for any name.
var featureKeys = []struct {
	feature Feature
	keys    string
}{
	{ChatService, "channels.*"},
	{Voice, "messages.tts tts talk audio tools.media.audio channels.discord.voice"},
	{Webhooks, "hooks.enabled cron.webhook"},
	{Plugins, "plugins.entries.* plugins.load.paths"},
	{Browser, "browser"},
	{Canvas, "canvasHost"},
	{MediaModels, "tools.media.image tools.media.video tools.media.models agents.defaults.imageModel agents.defaults.imageGenerationModel"},
	{Tailscale, "gateway.tailscale"},
	{ResponsesAPI, "gateway.http.endpoints.responses"},
	{CodingAgents, "acp agents.defaults.cliBackends"},
	{MemoryBackend, "memory.qmd memory.backend"},
	{Broadcast, "broadcast"},
	{Telemetry, "diagnostics.otel"},
}

// A MissingFeature is a feature that the config switches on, and that chela does not have.
type MissingFeature struct {
	Feature Feature
	Keys    []string
}

// MissingFeatures lists what someone who comes from OpenClaw with this config loses.
func (c *Config) MissingFeatures() (missing []MissingFeature) {
	for _, candidate := range featureKeys {
		m := MissingFeature{Feature: candidate.feature}
		for pattern := range strings.FieldsSeq(candidate.keys) {
			for _, n := range c.root.match(pattern) {
				if switchedOn(n) && !Supports(n.path()) && !c.needsNoFeature(n, m.Feature) {
					m.Keys = append(m.Keys, n.key())
				}
			}
		}
		if len(m.Keys) > 0 {
			missing = append(missing, m)
		}
	}
	return missing
}

// Covers reports whether an unread key is one of the feature's settings, or holds one.
func (m MissingFeature) Covers(key string) bool {
	return m.Feature == Webhooks && strings.HasPrefix(key, "hooks.") ||
		slices.ContainsFunc(m.Keys, func(own string) bool { return own == key || strings.HasPrefix(own, key+".") })
}

// needsNoFeature holds for what only looks like a chat service or a plug-in. OpenClaw lists its own parts as plug-ins too.
func (c *Config) needsNoFeature(n *node, feature Feature) bool {
	switch feature {
	case ChatService:
		return n.kind != json5.Object || n.name == "modelByChannel"
	case Plugins:
		all := c.root.find("plugins", "enabled")
		builtIn := strings.Fields("memory-core anthropic openai google openrouter ollama groq mistral xai deepseek")
		return all != nil && !switchedOn(all) || slices.Contains(builtIn, n.name) ||
			Supports(Path{"channels", n.name}) || c.root.find("channels", n.name) != nil || c.root.find("models", "providers", n.name) != nil
	}
	return false
}

// match returns what a dotted key names, or the members of that if the key ends in *.
func (n *node) match(pattern string) []*node {
	key, members := strings.CutSuffix(pattern, ".*")
	switch found := n.find(strings.Split(key, ".")...); {
	case found == nil:
		return nil
	case members:
		return found.children
	default:
		return []*node{found}
	}
}

// switchedOn is false for an empty value, and for the ways in which OpenClaw's sections say off.
func switchedOn(n *node) bool {
	if n.kind < json5.Array {
		return !slices.Contains([]string{"", "false", "off", "builtin"}, n.text)
	}
	for _, name := range []string{"enabled", "auto", "mode"} {
		if setting := n.find(name); setting != nil && !switchedOn(setting) {
			return false
		}
	}
	return len(n.children) > 0
}
