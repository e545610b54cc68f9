package approval

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// An allowlist has what the approvals files let run unasked.
type allowlist struct {
	home     string
	writable folders
	// strict says that no pattern covers a launcher, as with tools.exec.strictInlineEval.
	strict bool

	patterns []pattern
	lines    []string // exact commands
}

// A pattern is a glob below a folder. Both are in lower case, with slashes.
type pattern struct {
	folder, glob string
	// writable says that the pattern itself names a folder that the model can
	// write to. Only then did its author mean to trust a program there.
	writable bool
}

func (list *allowlist) add(entries []entry) {
	for _, e := range entries {
		switch {
		case e.ArgPattern != "":
		case e.Command != "":
			list.lines = append(list.lines, e.Command)
		default:
			list.patterns = append(list.patterns, list.compile(e.Pattern)...)
		}
	}
}

// compile returns a pattern as written and, so that /bin/ls covers /usr/bin/ls,
// with its folder's links resolved. A bare name or a relative path gives none.
func (list *allowlist) compile(text string) []pattern {
	text = filepath.ToSlash(strings.TrimSpace(text))
	if strings.HasPrefix(text, "**/") {
		return []pattern{{glob: strings.ToLower(text)}}
	}
	folder, glob := doublestar.SplitPattern(text)
	folder = list.expandHome(folder)
	if !filepath.IsAbs(folder) {
		return nil
	}
	p := pattern{glob: strings.ToLower(glob), writable: list.writable.lieOnPathTo(folder)}
	var patterns []pattern
	for _, folder := range slices.Compact([]string{filepath.Clean(folder), withoutLinks(folder)}) {
		p.folder = strings.TrimSuffix(lowerSlashed(folder), "/") + "/"
		patterns = append(patterns, p)
	}
	return patterns
}

func (list *allowlist) expandHome(path string) string {
	if list.home != "" && (path == "~" || strings.HasPrefix(path, "~/")) {
		return list.home + path[1:]
	}
	return path
}

func lowerSlashed(path string) string { return strings.ToLower(filepath.ToSlash(path)) }

// covers reports whether the allowlist covers a call: its exact line, its program, or the script that it runs.
func (list *allowlist) covers(c call) bool {
	switch {
	case slices.Contains(list.lines, c.String()) && c.isFixed(list.writable):
		return true
	case len(list.patterns) == 0, list.strict && c.isLauncher():
		return false
	case list.matches(c.aliases, c.rewritable):
		return true
	}
	s, isScript := scriptOf(c)
	interpreted := isScript && s.words > 0 && s.isWrittenFor(c.path)
	return interpreted && list.matches([]string{s.path}, list.writable.lieOnPathTo(s.path))
}

// matches reports whether a pattern covers a file by any of its paths.
func (list *allowlist) matches(paths []string, rewritable bool) bool {
	return slices.ContainsFunc(paths, func(path string) bool {
		path = lowerSlashed(path)
		return slices.ContainsFunc(list.patterns, func(p pattern) bool {
			below, found := strings.CutPrefix(path, p.folder)
			matched := found && doublestar.MatchUnvalidated(p.glob, strings.TrimPrefix(below, "/"))
			return matched && (p.writable || !rewritable)
		})
	})
}

// HasAllowlist reports whether the allowlist covers anything.
func (r *Rules) HasAllowlist() bool { return len(r.allowlist.patterns)+len(r.allowlist.lines) > 0 }
