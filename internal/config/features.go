package config

import (
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/base/json5"
	"github.com/chela-agent/chela/internal/config/tree"
)

// A Feature is something that OpenClaw does and chela does not.
type Feature string

// The features that a config can switch on.
const (
	ChatService   Feature = "chat service"
	Voice         Feature = "voice"
	HookPresets   Feature = "webhook presets"
	Plugins       Feature = "plug-ins"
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
	{Voice, "messages.tts tts talk channels.discord.voice"},
	{HookPresets, "hooks.presets hooks.gmail"},
	{Plugins, "plugins.entries.* plugins.load.paths"},
	{Canvas, "canvasHost"},
	{MediaModels, "tools.media.image tools.media.video agents.defaults.imageModel agents.defaults.imageGenerationModel"},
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
			for _, n := range match(c.Source.Root, pattern) {
				if switchedOn(n) && !c.checker.Schema.Supports(n.SchemaPath()) && !c.needsNoFeature(n, m.Feature) {
					m.Keys = append(m.Keys, n.Key())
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
	return slices.ContainsFunc(m.Keys, func(own string) bool { return own == key || strings.HasPrefix(own, key+".") })
}

// needsNoFeature holds for what only looks like a chat service or a plug-in, and for presets while webhooks are off.
// OpenClaw lists its own parts as plug-ins too.
func (c *Config) needsNoFeature(n *tree.Node, feature Feature) bool {
	switch feature {
	case ChatService:
		return n.Kind != json5.Object || n.Name == "modelByChannel"
	case HookPresets:
		return !c.Webhooks.Value.Enabled
	case Plugins:
		root := c.Source.Root
		all := root.Find("plugins", "enabled")
		builtIn := strings.Fields("memory-core anthropic openai google openrouter ollama groq mistral xai deepseek " +
			"amazon-bedrock amazon-bedrock-mantle brave duckduckgo searxng perplexity")
		return all != nil && !switchedOn(all) || slices.Contains(builtIn, n.Name) ||
			c.checker.Schema.Supports(tree.Path{"channels", n.Name}) ||
			root.Find("channels", n.Name) != nil || root.Find("models", "providers", n.Name) != nil
	}
	return false
}

// match returns what a dotted key names, or the members of that if the key ends in *.
func match(n *tree.Node, pattern string) []*tree.Node {
	key, members := strings.CutSuffix(pattern, ".*")
	found := n.Find(strings.Split(key, ".")...)
	switch {
	case found == nil:
		return nil
	case members:
		return found.Children
	default:
		return []*tree.Node{found}
	}
}

// switchedOn is false for an empty value, and for the ways in which OpenClaw's sections say off.
func switchedOn(n *tree.Node) bool {
	if n.IsScalar() {
		return !slices.Contains([]string{"", "false", "off", "builtin"}, n.Text)
	}
	for _, name := range []string{"enabled", "auto", "mode"} {
		setting := n.Find(name)
		if setting != nil && !switchedOn(setting) {
			return false
		}
	}
	return len(n.Children) > 0
}
