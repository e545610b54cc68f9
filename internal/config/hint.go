package config

import (
	"slices"
	"strings"
	"sync"

	"github.com/chela-agent/chela/internal/base/json5"
)

// hint returns the key that n, an unread member of parent, is a slip for, or "". OpenClaw has hundreds of keys
// that chela does not read, so a likeness is not enough: the value must suit the key too.
func (c *Config) hint(n, parent *node, s shape) string {
	key := n.key()
	switch {
	case len(s) == 0:
		return ""
	case key == "agents.defaults.tools":
		return "tools"
	case key == "sandbox":
		return "agents.defaults.sandbox"
	case parent.name == "sandbox" && n.name == "enabled" && n.text == "true" && parent.find("mode") == nil && len(s.at("mode")) > 0:
		return parent.key() + ".mode"
	}
	if path := strings.Split(n.name, "."); len(path) > 1 && c.suits(n, s.follow(path)) {
		return strings.Join(path, ": { ") + ": …" + strings.Repeat(" }", len(path)-1)
	}
	prefix := strings.TrimSuffix(key, n.name)
	var below []string
	for _, known := range s.names() {
		if known == anyName || known == anyItem {
			continue
		}
		if misspells(n.name, known) && c.suits(n, s.at(known)) {
			return prefix + known
		}
		if slices.Contains(s.at(known).names(), n.name) && belongsUnder(n.name, prefix+known) && c.suits(n, s.at(known).at(n.name)) {
			below = append(below, prefix+known+"."+n.name)
		}
	}
	if slices.Contains(below, prefix+"tools."+n.name) {
		return prefix + "tools." + n.name
	}
	if len(below) == 1 {
		return below[0]
	}
	return ""
}

// suits reports whether n's value would pass at a place of that shape.
func (c *Config) suits(n *node, s shape) bool {
	return len(s) > 0 && (s.holds(n) || n.kind < json5.Array && c.wrongValue(n, s) == nil)
}

// misspells reports whether name is known with a slip of the pen. A word that is a key elsewhere, as mode is beside model, is none.
func misspells(name, known string) bool {
	a, b := foldKey(name), strings.ToLower(known)
	switch {
	case a == b:
		return true
	case len(b) < 4 || !OneSlipApart(a, b) || keyNames()[name]:
		return false
	case len(a) == 4 && len(b) == 4 && !slices.Contains(guardKeys, known): // one letter makes another word, as in node and mode
		return slices.Equal(slices.Sorted(slices.Values([]byte(a))), slices.Sorted(slices.Values([]byte(b))))
	}
	return true
}

// belongsUnder reports whether a name that is a key of the given section can be taken for that one.
// A single word such as enabled means something else at each level.
func belongsUnder(name, section string) bool {
	return section == "agents.defaults" || section == "channels" || slices.Contains(guardKeys, name) || name != strings.ToLower(name)
}

func foldKey(name string) string {
	return strings.ToLower(strings.ReplaceAll(strings.ReplaceAll(name, "_", ""), "-", ""))
}

// keyNames holds each name that is part of some key.
var keyNames = sync.OnceValue(func() map[string]bool {
	names := map[string]bool{}
	for _, fields := range fieldsByStruct() {
		for _, f := range fields {
			for _, name := range f.path {
				names[name] = true
			}
		}
	}
	return names
})

// OneSlipApart reports whether two words differ by one letter, or by two that are swapped.
func OneSlipApart(a, b string) bool {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for a != "" && b != "" && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return max(len(a), len(b)) == 1 || len(a) == 2 && len(b) == 2 && a[0] == b[1] && a[1] == b[0]
}
