package config

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/chela-agent/chela/internal/base/json5"
)

// This file refuses the ways of writing a limit that would leave it without effect.

// guardKeys are the names of the settings that narrow what the model or a sender may do.
var guardKeys = []string{
	"tools", "deny", "allow", "sandbox", "security", "workspaceOnly", "toolsBySender",
	"allowFrom", "ownerAllowFrom", "groupAllowFrom", "dmPolicy", "groupPolicy", "blockedHostnames",
}

// checkRepeats reports the first key that chela reads and that one object gives two different values, as only the last would count.
func checkRepeats(v *json5.Value, at *place) error {
	for i, item := range v.Items {
		if item.Kind < json5.Array {
			continue
		}
		if err := checkRepeats(item, &place{file: at.file, parent: at, name: strconv.Itoa(i), isItem: true}); err != nil {
			return err
		}
	}
	for _, m := range v.Members {
		if m.Overrides == 0 && m.Value.Kind < json5.Array {
			continue
		}
		below := &place{file: at.file, line: m.Line, parent: at, name: m.Key}
		if m.Overrides > 0 && (m.Key == includeKey || Supports(below.path())) {
			return below.errorf("the key is on line %d too, and what it says there would have no effect; merge the two into one", m.Overrides)
		}
		if err := checkRepeats(m.Value, below); err != nil {
			return err
		}
	}
	return nil
}

// checkGuardKeys reports the first limit below n whose key is misspelt or misplaced.
// It looks a key up only if its name is much like a limit's, since every start pays for it.
func (c *Config) checkGuardKeys(n *node) error {
	for _, child := range n.children {
		if !child.isItem && resemblesGuard(child) && narrows(child) && !Supports(child.path()) {
			hint := c.hint(child, n, topShape().follow(n.path()))
			if isGuard(hint) {
				return child.errorf("chela does not read this key, so the limit would have no effect; did you mean %s?", hint)
			}
		}
		if err := c.checkGuardKeys(child); err != nil {
			return err
		}
	}
	return nil
}

func resemblesGuard(n *node) bool {
	if isInUsualPlace(n) {
		return false
	}
	name := foldKey(n.name[strings.LastIndexByte(n.name, '.')+1:])
	return n.parent.name == "sandbox" || slices.ContainsFunc(guardKeys, func(guard string) bool {
		return strings.EqualFold(name, guard) || len(name) > 2 && OneSlipApart(name, strings.ToLower(guard))
	})
}

// narrows is false for a value that would forbid nothing even under the right key.
func narrows(n *node) bool {
	switch n.kind {
	case json5.Array:
		return len(n.children) > 0
	case json5.Object:
		return slices.ContainsFunc(n.children, func(child *node) bool {
			isLimit := slices.Contains(guardKeys, child.name) || slices.Contains([]string{"profile", "mode", "ask"}, child.name)
			return (isLimit || child.kind == json5.Object) && narrows(child)
		})
	}
	return !slices.Contains([]string{"", "false", "off", "full", "open"}, n.text)
}

// isInUsualPlace spares most configs the loading of the list of keys.
func isInUsualPlace(n *node) bool {
	parent := n.parent
	section := ""
	if parent.parent != nil {
		section = parent.parent.name
	}
	ofAgent := parent.isItem || section == "entries"
	switch n.name {
	case "tools":
		return parent.parent == nil || ofAgent
	case "sandbox":
		return parent.name == "defaults" || ofAgent
	case "deny", "allow":
		return parent.name == "tools"
	case "allowFrom", "groupAllowFrom", "dmPolicy", "groupPolicy":
		return section == "channels" || section == "accounts"
	}
	return slices.Contains([]string{"commands.ownerAllowFrom", "exec.security", "fs.workspaceOnly", "sandbox.mode"}, parent.name+"."+n.name)
}

func isGuard(hint string) bool {
	names := strings.FieldsFunc(hint, func(r rune) bool { return strings.ContainsRune(".:{}… ", r) })
	return len(names) > 0 && slices.Contains(guardKeys, names[len(names)-1]) || strings.HasSuffix(hint, "sandbox.mode")
}

// checkEntries reports an entry that holds several names, and so matches none. The lists that would then forbid
// too little, and those of tools, are always checked; with all, so are those that would only let too little through.
func checkEntries(list *node, all bool) error {
	const commas = ",;，、"
	separators := commas
	switch list.name {
	case "deny", "allow", "alsoAllow", "exclude", "blockedHostnames":
		separators += "| \t\n"
	case "allowFrom", "ownerAllowFrom", "groupAllowFrom", "users", "roles", "skills", "allowBundled", "allowAgents", "allowShared",
		"safeBins", "include", "allowedHostnames":
		if !all {
			return nil
		}
	default:
		return nil
	}
	for _, entry := range list.children {
		names := strings.FieldsFunc(entry.text, func(r rune) bool { return strings.ContainsRune(separators, r) })
		if !strings.ContainsAny(strings.TrimSpace(entry.text), separators) || len(names) == 0 {
			continue
		}
		for i, name := range names {
			names[i] = strconv.Quote(strings.Trim(name, " []{}\"'"))
		}
		return entry.errorf("%.80q is read as one name, so it matches nothing; write %.200s", entry.text, strings.Join(names, ", "))
	}
	return nil
}

// checkIneffective runs the checks that need the whole config.
func (c *Config) checkIneffective() error {
	for _, f := range c.files {
		if f.repeat != nil {
			return f.repeat
		}
	}
	return c.checkGuardKeys(c.root)
}

// checkCaseRepeats is [checkRepeats] for an object, or nil, whose keys count in any letter case.
func checkCaseRepeats(n *node) error {
	seen := map[string]*node{}
	for _, child := range cmp.Or(n, &node{}).children {
		if earlier := seen[strings.ToLower(child.name)]; earlier != nil {
			return child.errorf("%s on line %d is the same key, and only one would count; merge the two into one", earlier.name, earlier.line)
		}
		seen[strings.ToLower(child.name)] = child
	}
	return nil
}
