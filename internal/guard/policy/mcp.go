package policy

import (
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/config"
)

// An MCP tool is named server__tool, as no built-in tool is. The name server__*
// stands for the server, whose tools are unknown until it is started.
const anyMCP = "*__*"

func isMCP(tool string) bool    { return strings.Contains(tool, "__") }
func isServer(tool string) bool { return strings.HasSuffix(tool, "__*") }

// sharedMCPLayer withholds MCP servers, which no sandbox confines, from runs that others can read. The lists that open
// a server for the owner's own chats must not open it here too, so this has a setting of its own, in which only a
// server's name counts.
func sharedMCPLayer(cfg *config.Config) layer {
	l := layer{onlyMCP: true, allow: []string{""}, allowBy: "mcp.allowShared, which a shared run needs"}
	settings, err := cfg.MCP.Sharing.Get()
	if err != nil {
		l.allowBy += ": " + err.Error()
		return l
	}
	for _, pattern := range settings.Allow {
		if server, _, found := strings.Cut(pattern, "__"); found && !strings.ContainsAny(server, "*?[") {
			l.allow = append(l.allow, pattern)
		}
	}
	return l
}

// decideServer allows a server if some name of a tool could pass all the layers.
// It narrows the server's pattern by each in turn. As a name, a pattern is
// matched only by one that covers it, so what is left passes or fails whole.
func decideServer(layers []layer, server string) Decision {
	open := []string{server}
	for _, l := range layers {
		var left []string
		reason := ""
		for _, pattern := range open {
			reason = l.refuses(pattern)
			if reason == "" {
				left = append(left, pattern)
			} else {
				left = append(left, l.narrow(pattern)...)
			}
		}
		if len(left) == 0 {
			return Decision{Reason: reason}
		}
		slices.Sort(left)
		open = slices.Compact(left)
	}
	return decideAny(layers, open)
}

// decideAny allows a server if any narrowed pattern passes all the layers. They are checked anew, since an earlier
// layer may deny all that a later one left.
func decideAny(layers []layer, patterns []string) (d Decision) {
	for _, pattern := range patterns {
		d = decideName(layers, pattern)
		if d.Allowed {
			break
		}
	}
	return d
}

// narrow returns the parts of a pattern that the layer lets through.
func (l layer) narrow(pattern string) (parts []string) {
	for _, allowed := range l.allow {
		part := overlap(pattern, strings.ToLower(strings.TrimSpace(allowed)))
		if Matches([]string{pattern}, part) && l.refuses(part) == "" {
			parts = append(parts, part)
		}
	}
	return parts
}

// overlap returns a pattern that both a and b cover, if any name matches both.
func overlap(a, b string) string {
	aFirst, aLast := strings.Index(a, "*"), strings.LastIndex(a, "*")+1
	bFirst, bLast := strings.Index(b, "*"), strings.LastIndex(b, "*")+1
	switch {
	case aFirst < 0:
		return a
	case bFirst < 0:
		return b
	}
	return longer(a[:aFirst], b[:bFirst]) + a[aFirst:aLast] + b[bFirst:bLast] + longer(a[aLast:], b[bLast:])
}

func longer(a, b string) string {
	if len(a) > len(b) {
		return a
	}
	return b
}
