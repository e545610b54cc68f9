package mcp

import (
	"fmt"
	"strings"
)

// The limits are those that every provider takes. The mapping is OpenClaw's, so
// that a tool policy written for it names the same tools.
const (
	separator     = "__"
	maxServerName = 30
	maxToolName   = 64
)

// sanitizeName maps a name to letters, digits, _ and -. One that starts with no letter gets lead before it.
func sanitizeName(name, lead string) string {
	name = strings.Map(func(r rune) rune {
		if isLetter(r) || '0' <= r && r <= '9' || r == '_' {
			return r
		}
		return '-'
	}, strings.TrimSpace(name))
	switch {
	case name == "":
		return lead
	case !isLetter(rune(name[0])):
		return lead + "-" + name
	}
	return name
}

func isLetter(r rune) bool { return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' }

// names hands out names that differ in more than letter case, which policies ignore.
type names struct {
	limit int
	taken map[string]int // with the last number that was added to each
}

func newNames(limit int) names { return names{limit, map[string]int{}} }

// claim cuts a name to the limit and, if that is taken, numbers it.
func (n names) claim(wanted string) string {
	wanted = wanted[:min(len(wanted), n.limit)]
	name, key := wanted, strings.ToLower(wanted)
	for n.taken[strings.ToLower(name)] > 0 {
		n.taken[key]++
		suffix := fmt.Sprintf("-%d", n.taken[key])
		name = wanted[:min(len(wanted), n.limit-len(suffix))] + suffix
	}
	n.taken[strings.ToLower(name)] = 1
	return name
}
