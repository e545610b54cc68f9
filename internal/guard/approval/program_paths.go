package approval

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// withProgramPaths returns a command's text with each bare program name that wanted accepts replaced by the program's
// path. A command that may give names another meaning, as by activating a virtual environment, is left as it is.
func (f programFinder) withProgramPaths(tree *syntax.File, cmd Command, wanted func(name string) bool) string {
	names, rebinds := commandNames(tree)
	if rebinds {
		return cmd.Text
	}
	var out strings.Builder
	done := 0
	for _, name := range names {
		start := int(name.Pos().Offset())
		if !wanted(name.Value) || start < done || start > len(cmd.Text) || !strings.HasPrefix(cmd.Text[start:], name.Value) {
			continue
		}
		if p := f.find(name.Value, "", cmd.Path); p.path != "" {
			out.WriteString(cmd.Text[done:start] + quote(filepath.ToSlash(p.path)))
			done = start + len(name.Value)
		}
	}
	return out.String() + cmd.Text[done:]
}

// commandNames returns, in order, the words that the shell looks for on PATH.
func commandNames(tree *syntax.File) (names []*syntax.Lit, rebinds bool) {
	for node := range syntax.Preorder(tree) {
		switch node := node.(type) {
		case *syntax.FuncDecl:
			return nil, true
		case *syntax.Assign:
			rebinds = rebinds || node.Name != nil && node.Name.Value == "PATH"
		case *syntax.CallExpr:
			if len(node.Args) == 0 || len(node.Args[0].Parts) != 1 {
				continue
			}
			name := node.Args[0].Lit()
			rebinds = rebinds || inList(". source eval alias hash enable", name)
			if name == quote(name) && !isPath(name) && !inList(builtins+" echo printf test pwd true false kill", name) {
				names = append(names, node.Args[0].Parts[0].(*syntax.Lit))
			}
		}
	}
	slices.SortFunc(names, func(a, b *syntax.Lit) int { return cmp.Compare(a.Pos().Offset(), b.Pos().Offset()) })
	return names, rebinds
}
