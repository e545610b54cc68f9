package policy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/config/schema"
)

// Typos warns of deny entries that withhold nothing, and look as if they were
// meant to. Other unknown names pass, as OpenClaw has tools that chela lacks.
func (p Policy) Typos(tools []string) (warnings []string) {
	for _, l := range slices.Concat(p.layers, p.senderLayers) {
		for _, entry := range l.deny {
			name := strings.ToLower(strings.TrimSpace(entry))
			if groups[name] != nil || slices.Contains(tools, name) {
				continue
			}
			i := slices.IndexFunc(tools, func(tool string) bool { return schema.OneTypoApart(name, tool) })
			if i >= 0 && !strings.Contains(name, "*") {
				warnings = append(warnings, fmt.Sprintf("%s: %q denies nothing; did you mean %q?", l.denyBy, entry, tools[i]))
			} else if strings.HasPrefix(name, "group:") {
				warnings = append(warnings, fmt.Sprintf("%s: %q is no group that chela knows, so it denies nothing", l.denyBy, entry))
			}
		}
	}
	return warnings
}
