package schema

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/chela-agent/chela/internal/base/json5"
	"github.com/chela-agent/chela/internal/config/tree"
)

// This file refuses the ways of writing a limit that would leave it without effect.

// guardKeys are the names of the settings that narrow what the model or a sender may do.
var guardKeys = []string{
	"tools", "deny", "allow", "sandbox", "security", "workspaceOnly", "toolsBySender",
	"allowFrom", "ownerAllowFrom", "groupAllowFrom", "dmPolicy", "groupPolicy", "blockedHostnames",
	"allowedAgentIds", "allowedSessionKeyPrefixes", "toolsAllow",
}

// IsGuardKey reports whether name is that of a setting which narrows what the model or a sender may do.
func IsGuardKey(name string) bool { return slices.Contains(guardKeys, name) }

// CheckRepeats reports the first supported key that one object gives two different values, as only the last would count.
func (s *Schema) CheckRepeats(v *json5.Value, at *tree.Place) error {
	for i, item := range v.Items {
		if item.Kind < json5.Array {
			continue
		}
		if err := s.CheckRepeats(item, &tree.Place{File: at.File, Parent: at, Name: strconv.Itoa(i), IsItem: true}); err != nil {
			return err
		}
	}
	for _, m := range v.Members {
		if m.Overrides == 0 && m.Value.Kind < json5.Array {
			continue
		}
		below := &tree.Place{File: at.File, Line: m.Line, Parent: at, Name: m.Key}
		if m.Overrides > 0 && (m.Key == tree.IncludeKey || s.Supports(below.SchemaPath())) {
			return below.Errorf("the key is on line %d too, and what it says there would have no effect; merge the two into one",
				m.Overrides)
		}
		if err := s.CheckRepeats(m.Value, below); err != nil {
			return err
		}
	}
	return nil
}

// CheckGuardKeys reports the first limit whose key is misspelt or misplaced.
// It looks a key up only if its name is much like a limit's, since every start pays for it.
func (c Checker) CheckGuardKeys() error { return c.checkGuardKeys(c.Root) }

func (c Checker) checkGuardKeys(n *tree.Node) error {
	for _, child := range n.Children {
		if !child.IsItem && resemblesGuard(child) && narrows(child) && !c.Schema.Supports(child.SchemaPath()) {
			hint := c.hint(child, n, c.Schema.top().follow(n.SchemaPath()))
			if isGuard(hint) {
				return child.Errorf("chela does not read this key, so the limit would have no effect; did you mean %s?", hint)
			}
		}
		if err := c.checkGuardKeys(child); err != nil {
			return err
		}
	}
	return nil
}

func resemblesGuard(n *tree.Node) bool {
	if isInUsualPlace(n) {
		return false
	}
	name := foldKey(n.Name[strings.LastIndexByte(n.Name, '.')+1:])
	return n.Parent.Name == "sandbox" || slices.ContainsFunc(guardKeys, func(guard string) bool {
		return strings.EqualFold(name, guard) || len(name) > 2 && OneTypoApart(name, strings.ToLower(guard))
	})
}

// narrows is false for a value that would forbid nothing even under the right key.
func narrows(n *tree.Node) bool {
	switch n.Kind {
	case json5.Array:
		return len(n.Children) > 0
	case json5.Object:
		return slices.ContainsFunc(n.Children, func(child *tree.Node) bool {
			isLimit := slices.Contains(guardKeys, child.Name) || slices.Contains([]string{"profile", "mode", "ask"}, child.Name)
			return (isLimit || child.Kind == json5.Object) && narrows(child)
		})
	}
	return !slices.Contains([]string{"", "false", "off", "full", "open"}, n.Text)
}

// isInUsualPlace recognises the common limits, so that most configs load without a lookup in the schema.
func isInUsualPlace(n *tree.Node) bool {
	parent := n.Parent
	section := ""
	if parent.Parent != nil {
		section = parent.Parent.Name
	}
	ofAgent := parent.IsItem || section == "entries"
	switch n.Name {
	case "tools":
		return parent.Parent == nil || ofAgent
	case "sandbox":
		return parent.Name == "defaults" || ofAgent
	case "deny", "allow":
		return parent.Name == "tools"
	case "allowFrom", "groupAllowFrom", "dmPolicy", "groupPolicy":
		return section == "channels" || section == "accounts"
	}
	return slices.Contains([]string{"commands.ownerAllowFrom", "exec.security", "fs.workspaceOnly", "sandbox.mode"}, parent.Name+"."+n.Name)
}

func isGuard(hint string) bool {
	names := strings.FieldsFunc(hint, func(r rune) bool { return strings.ContainsRune(".:{}… ", r) })
	return len(names) > 0 && slices.Contains(guardKeys, names[len(names)-1]) || strings.HasSuffix(hint, "sandbox.mode")
}

// checkOneNamePerEntry reports an entry that holds several names, and so matches none. The lists of tools, and those that would
// then forbid too little, are always checked. With all, so are the lists that would only let too little through.
func checkOneNamePerEntry(list *tree.Node, all bool) error {
	const commas = ",;，、"
	separators := commas
	switch list.Name {
	case "deny", "allow", "alsoAllow", "toolsAllow", "exclude", "blockedHostnames":
		separators += "| \t\n"
	case "allowFrom", "ownerAllowFrom", "groupAllowFrom", "users", "roles", "skills", "allowBundled", "allowAgents", "allowShared",
		"safeBins", "include", "allowedHostnames":
		if !all {
			return nil
		}
	default:
		return nil
	}
	for _, entry := range list.Children {
		names := strings.FieldsFunc(entry.Text, func(r rune) bool { return strings.ContainsRune(separators, r) })
		if !strings.ContainsAny(strings.TrimSpace(entry.Text), separators) || len(names) == 0 {
			continue
		}
		for i, name := range names {
			names[i] = strconv.Quote(strings.Trim(name, " []{}\"'"))
		}
		return entry.Errorf("%.80q is read as one name, so it matches nothing; write %.200s", entry.Text, strings.Join(names, ", "))
	}
	return nil
}

// CheckCaseRepeats is [Schema.CheckRepeats] for an object, or nil, whose keys count in any letter case.
func CheckCaseRepeats(n *tree.Node) error {
	seen := map[string]*tree.Node{}
	for _, child := range cmp.Or(n, &tree.Node{}).Children {
		if earlier := seen[strings.ToLower(child.Name)]; earlier != nil {
			return child.Errorf("%s on line %d is the same key, and only one would count; merge the two into one",
				earlier.Name, earlier.Line)
		}
		seen[strings.ToLower(child.Name)] = child
	}
	return nil
}
