package policy

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/config"
)

// A layer is one step of tool policy: an allow list and a deny list. It can only take tools away.
type layer struct {
	allow, deny     []string // an empty allow is all
	allowBy, denyBy string   // the settings, for reasons
	onlyMCP         bool     // it passes every other tool
}

var groups = map[string][]string{
	"group:fs":         {"read", "write", "edit", "apply_patch"},
	"group:runtime":    {"exec", "process"},
	"group:sessions":   {"sessions_*", "subagents", "session_status"},
	"group:memory":     {"memory_search", "memory_get"},
	"group:web":        {"web_search", "web_fetch"},
	"group:ui":         {"browser", "canvas"},
	"group:automation": {"cron", "gateway"},
	"group:messaging":  {"message"},
	"group:nodes":      {"nodes"},
	"group:openclaw": {
		"group:sessions", "group:memory", "group:web", "group:ui", "group:automation", "message", "nodes", "agents_list", "image",
	},
	"group:plugins": {anyMCP},
	"bundle-mcp":    {anyMCP},
	"bash":          {"exec"},
	"apply-patch":   {"apply_patch"},
}

var profiles = map[string][]string{
	"minimal":   {"session_status"},
	"coding":    {"group:fs", "group:runtime", "group:sessions", "group:memory", "image", "bundle-mcp"},
	"messaging": {"message", "sessions_list", "sessions_history", "sessions_send", "session_status", "bundle-mcp"},
	"full":      {"*"},
}

var (
	sandboxTools    = []string{"group:fs", "group:runtime", "group:sessions", "image"}
	notForSubagents = []string{"gateway", "cron", "agents_list", "session_status", "group:memory", "sessions_send"}
)

// configuredLayers returns the layers in OpenClaw's order.
func (p Policy) configuredLayers(cfg *config.Config, agent config.Agent, model config.ModelRef) []layer {
	global, own := cfg.Tools, agent.Tools
	globalFor, ownFor := forModel(global, model), forModel(own, model)
	layers := []layer{
		profileLayer(own, global), profileLayer(ownFor, globalFor),
		listLayer(global), listLayer(globalFor), listLayer(own), listLayer(ownFor),
	}
	if p.Key.Kind == Group {
		for _, rules := range cfg.Groups.Tools(p.Key.Channel, p.Key.Peer) {
			layers = append(layers, listLayer(rules))
		}
	}
	if p.Sandboxed {
		layers = append(layers, sandboxLayer(agent.SandboxTools, cfg.SandboxTools))
	}
	if p.Key.Kind == Subagent {
		layers = append(layers, layer{deny: notForSubagents, denyBy: "the rule for sub-agents"}, listLayer(cfg.SubagentTools))
	}
	if p.Shared {
		layers = append(layers, sharedMCPLayer(cfg))
	}
	return layers
}

// switchLayers returns a layer for each setting, other than a list of tools, that withholds one.
func (p Policy) switchLayers(agent config.Agent) (layers []layer) {
	withhold := func(tool, by string) { layers = append(layers, layer{deny: []string{tool}, denyBy: by}) }
	exec := agent.Exec
	if p.Unenforced != "" {
		withhold("exec", "the config: "+p.Unenforced)
	} else if !p.Sandboxed && exec.Security.Value == "deny" {
		withhold("exec", exec.Security.Key)
	}
	if exec.ApplyPatch.IsSet() && !exec.ApplyPatch.Value {
		withhold("apply_patch", exec.ApplyPatch.Key)
	}
	return layers
}

// unenforced returns what the config asks of commands that chela cannot do, or "".
func (p Policy) unenforced(agent config.Agent) string {
	switch {
	case p.Sandboxed && len(agent.Sandbox.Unsupported) > 0:
		return "this sandbox cannot enforce " + strings.Join(agent.Sandbox.Unsupported, ", ")
	case !p.Sandboxed && agent.Exec.Host.Value == "sandbox":
		return agent.Exec.Host.Key + " asks for a sandbox, which sandbox.mode does not give this run"
	}
	return agent.Exec.Off
}

func forModel(rules config.ToolPolicy, model config.ModelRef) config.ToolPolicy {
	if exact, found := rules.ByProvider[strings.ToLower(model.String())]; found {
		return exact
	}
	return rules.ByProvider[model.Provider]
}

// profileLayer returns an agent's profile or, if it has none, the global one.
func profileLayer(own, global config.ToolPolicy) layer {
	chosen, also := own, own.AlsoAllow
	if own.Profile == "" {
		chosen = global
	}
	if also == nil {
		also = global.AlsoAllow
	}
	return layer{
		allow:   slices.Concat(profiles[cmp.Or(chosen.Profile, "full")], also),
		allowBy: chosen.Key + ".profile (" + chosen.Profile + ")",
	}
}

func listLayer(rules config.ToolPolicy) layer {
	l := layer{deny: rules.Deny, allowBy: rules.Key + ".allow", denyBy: rules.Key + ".deny"}
	if len(rules.Allow) > 0 {
		l.allow = slices.Concat(rules.Allow, rules.AlsoAllow)
	}
	return l
}

// sandboxLayer takes each list from the agent, else the global setting, else the default.
func sandboxLayer(own, global config.ToolPolicy) layer {
	l := layer{allow: slices.Concat(sandboxTools, global.AlsoAllow, own.AlsoAllow), allowBy: "the default of tools.sandbox.tools.allow"}
	for _, rules := range []config.ToolPolicy{global, own} {
		set := listLayer(rules)
		if rules.Allow != nil {
			l.allow, l.allowBy = set.allow, set.allowBy
		}
		if rules.Deny != nil {
			l.deny, l.denyBy = set.deny, set.denyBy
		}
	}
	return l
}

func decideName(layers []layer, tool string) Decision {
	for _, l := range layers {
		if reason := l.refuses(tool); reason != "" {
			return Decision{Reason: reason}
		}
	}
	return Decision{Allowed: true, Reason: "no setting withholds it"}
}

// refuses returns why the layer withholds a tool, or "".
func (l layer) refuses(tool string) string {
	// A patch writes and edits, so it is no way round a ban on those; and OpenClaw's "exec" includes it.
	patch := tool == "apply_patch"
	switch {
	case l.onlyMCP && !isMCP(tool):
		return ""
	case Matches(l.deny, tool), patch && (Matches(l.deny, "write") || Matches(l.deny, "edit")):
		return "denied by " + l.denyBy
	case len(l.allow) == 0, Matches(l.allow, tool), patch && Matches(l.allow, "exec"):
		return ""
	}
	return "not in " + l.allowBy
}

// Matches reports whether a list of tools from the config has a tool, by its name, a glob or a group.
func Matches(patterns []string, tool string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		pattern = strings.ToLower(strings.TrimSpace(pattern))
		members, isGroup := groups[pattern]
		if isGroup && isMCP(tool) {
			return slices.Contains(members, anyMCP) // a server named "sessions" is not in group:sessions
		}
		if isGroup {
			return Matches(members, tool)
		}
		matched, _ := path.Match(pattern, strings.ToLower(tool)) // a malformed pattern names no tool
		return matched
	})
}
