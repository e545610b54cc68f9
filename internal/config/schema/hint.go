package schema

import (
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/config/tree"
)

// denySynonyms are what people write for deny, in the form that [foldKey] gives.
var denySynonyms = []string{"denied", "denylist", "block", "blocked", "blocklist", "blacklist", "disable", "disabled", "disallow"}

// hint returns the key that n, an unread member of parent, is a typo for, or "". OpenClaw has hundreds of keys
// that chela does not read, so a likeness is not enough: the value must suit the key too.
func (c Checker) hint(n, parent *tree.Node, s shape) string {
	key := n.Key()
	switch {
	case len(s) == 0:
		return ""
	case key == "agents.defaults.tools":
		return "tools"
	case key == "sandbox":
		return "agents.defaults.sandbox"
	case parent.Name == "sandbox" && n.Name == "enabled" && n.Text == "true" && parent.Find("mode") == nil && len(s.at("mode")) > 0:
		return parent.Key() + ".mode"
	case parent.Name == "exec" && n.Name == "enabled" && n.Text == "false" && len(s.at("security")) > 0:
		return parent.Key() + ".security"
	case slices.Contains(denySynonyms, foldKey(n.Name)) && c.suits(n, s.at("deny")):
		return parent.Key() + ".deny"
	}
	path := strings.Split(n.Name, ".")
	if len(path) > 1 && c.suits(n, s.follow(path)) {
		return strings.Join(path, ": { ") + ": …" + strings.Repeat(" }", len(path)-1)
	}
	prefix := strings.TrimSuffix(key, n.Name)
	var below []string
	for _, known := range s.names() {
		if known == anyName || known == anyItem {
			continue
		}
		if c.misspells(n.Name, known) && c.suits(n, s.at(known)) {
			return prefix + known
		}
		if slices.Contains(s.at(known).names(), n.Name) && belongsUnder(n.Name, prefix+known) && c.suits(n, s.at(known).at(n.Name)) {
			below = append(below, prefix+known+"."+n.Name)
		}
	}
	if slices.Contains(below, prefix+"tools."+n.Name) {
		return prefix + "tools." + n.Name
	}
	if len(below) == 1 {
		return below[0]
	}
	return ""
}

// suits reports whether n's value would pass at a place of that shape.
func (c Checker) suits(n *tree.Node, s shape) bool {
	return len(s) > 0 && (s.holds(n) || n.IsScalar() && c.wrongValue(n, s) == nil)
}

// misspells reports whether name is the known one with a typo.
// A word that is a key elsewhere, as mode is beside model, does not count as a typo.
func (c Checker) misspells(name, known string) bool {
	a, b := foldKey(name), strings.ToLower(known)
	switch {
	case a == b:
		return true
	case len(b) < 4 || !OneTypoApart(a, b) || c.Schema.names()[name]:
		return false
	case len(a) == 4 && len(b) == 4 && !slices.Contains(guardKeys, known): // One letter makes another word, as in node and mode.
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

// OneTypoApart reports whether two words differ by one letter, or by two that are swapped.
func OneTypoApart(a, b string) bool {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for a != "" && b != "" && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return max(len(a), len(b)) == 1 || len(a) == 2 && len(b) == 2 && a[0] == b[1] && a[1] == b[0]
}
