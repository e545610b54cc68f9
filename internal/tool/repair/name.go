package repair

import (
	"slices"
	"strings"
	"unicode"
)

// ToolName returns the tool that a model means by a name. It looks through case and separators, a namespace such as "functions.",
// a call's number, leaked tokens, two swapped letters, and the names that other runtimes give the same tool.
// A tool that ends in "__*" stands for an MCP server, and the result is then the name of one of its tools, which may not exist.
func ToolName(written string, tools []string) (name string, found bool) {
	if slices.Contains(tools, written) {
		return written, true
	}
	whole := strings.TrimSpace(written)
	if end := strings.IndexAny(whole, "<\"(\n"); end > 0 {
		whole = strings.TrimSpace(whole[:end])
	}
	bare := withoutNamespace(whole)
	member, isMember := serverTool(whole, tools)
	if !isMember {
		member, isMember = serverTool(bare, tools)
	}
	if isMember && strings.Contains(whole, "__") {
		return member, true
	}
	numberless := fold(strings.TrimRight(bare, "0123456789:"))
	for _, wanted := range []string{fold(whole), fold(bare), numberless, usualName(strings.TrimSuffix(numberless, "tool"))} {
		if name, found := only(tools, func(tool string) bool { return !isServer(tool) && fold(tool) == wanted }); found {
			return name, true
		}
	}
	if name, found := only(tools, func(tool string) bool { return isSwap(fold(tool), numberless) }); found {
		return name, true
	}
	return member, isMember
}

// Spelling returns the one name that differs from what was written only in case and separators.
func Spelling(written string, names []string) (name string, found bool) {
	return only(names, func(name string) bool { return SameName(name, written) })
}

// SameName reports whether two names differ only in case and separators.
func SameName(a, b string) bool { return fold(a) == fold(b) }

// Nearest returns the one tool whose name is a single slip away from what was written. That is a guess, and not a certainty.
func Nearest(written string, tools []string) (name string, found bool) {
	wanted := fold(withoutNamespace(written))
	return only(tools, func(tool string) bool { return !isServer(tool) && oneEditApart(fold(tool), wanted) })
}

func isServer(tool string) bool { return strings.HasSuffix(tool, "__*") }

func withoutNamespace(name string) string {
	for _, namespace := range []string{"functions", "function", "default_api", "default", "tools", "tool", "mcp"} {
		rest, found := strings.CutPrefix(name, namespace)
		if bare := strings.TrimLeft(rest, "._:/ "); found && bare != "" && (bare != rest || namespace == "functions") {
			return bare
		}
	}
	return name
}

// serverTool spells the name of an MCP server's tool with the server's own prefix. The longest prefix wins.
func serverTool(written string, tools []string) (name string, found bool) {
	if before, number, cut := strings.Cut(written, ":"); cut && strings.Trim(number, "0123456789") == "" {
		written = before
	}
	longest := 0
	for _, tool := range tools {
		server := strings.TrimSuffix(tool, "__*")
		if !isServer(tool) || len(server) <= longest || len(written) < len(server) || !strings.EqualFold(written[:len(server)], server) {
			continue
		}
		rest := written[len(server):]
		member, exact := strings.CutPrefix(rest, "__")
		if exact && member != "" {
			return server + "__" + member, true
		}
		member = strings.TrimLeft(rest, "._:/")
		switch {
		case member == "":
			name, longest = tool, len(server)
		case member != rest:
			name, longest = server+"__"+member, len(server)
		}
	}
	return name, name != ""
}

// usualName translates the folded names that models know from other runtimes.
func usualName(folded string) string {
	switch folded {
	case "bash", "shell", "terminal", "runcommand", "runshellcommand", "executecommand", "execcommand":
		return "exec"
	case "readfile":
		return "read"
	case "writefile":
		return "write"
	case "editfile", "multiedit":
		return "edit"
	}
	return folded
}

// fold leaves of a name what two spellings of it have in common.
func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if strings.ContainsRune("_-. ", r) {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}

// only returns the item that matches, if there is exactly one.
func only[T any](items []T, match func(T) bool) (item T, found bool) {
	first := slices.IndexFunc(items, match)
	if first < 0 || slices.ContainsFunc(items[first+1:], match) {
		return item, false
	}
	return items[first], true
}

// difference returns what is left of two words without their common start and end.
func difference(a, b string) (string, string) {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for a != "" && b != "" && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return a, b
}

func isSwap(a, b string) bool {
	a, b = difference(a, b)
	return len(a) == 2 && len(b) == 2 && a[0] == b[1] && a[1] == b[0]
}

func oneEditApart(a, b string) bool {
	a, b = difference(a, b)
	return len(a) <= 1 && len(b) <= 1
}
