package approval

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

type allowlist struct {
	patterns []pattern
	lines    []string
}

// A pattern is a glob below a folder. Both are in lower case, with slashes.
type pattern struct {
	folder, glob string
	// writable says that the pattern itself names a folder that the model can
	// write to. Only then did its author mean to trust a program there.
	writable bool
}

func (r *Rules) allow(entries []entry) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, e := range entries {
		switch {
		case e.ArgPattern != "":
		case e.Command != "":
			r.allowlist.lines = append(r.allowlist.lines, e.Command)
		default:
			r.allowlist.patterns = append(r.allowlist.patterns, r.compile(e.Pattern)...)
		}
	}
}

// compile returns a pattern as written and, so that /bin/ls covers /usr/bin/ls,
// with its folder's links resolved. A bare name or a relative path gives none.
func (r *Rules) compile(text string) []pattern {
	text = filepath.ToSlash(strings.TrimSpace(text))
	if strings.HasPrefix(text, "**/") {
		return []pattern{{glob: strings.ToLower(text)}}
	}
	folder, glob := doublestar.SplitPattern(text)
	folder = r.expandHome(folder)
	if !filepath.IsAbs(folder) {
		return nil
	}
	p := pattern{glob: strings.ToLower(glob), writable: r.writable.lieOnPathTo(folder)}
	var patterns []pattern
	for _, folder := range slices.Compact([]string{filepath.Clean(folder), withoutLinks(folder)}) {
		p.folder = strings.TrimSuffix(lowerSlashed(folder), "/") + "/"
		patterns = append(patterns, p)
	}
	return patterns
}

func (r *Rules) expandHome(path string) string {
	if r.options.Home != "" && (path == "~" || strings.HasPrefix(path, "~/")) {
		return r.options.Home + path[1:]
	}
	return path
}

func lowerSlashed(path string) string { return strings.ToLower(filepath.ToSlash(path)) }

// isAllowlisted reports whether the allowlist covers a call.
func (r *Rules) isAllowlisted(c call) bool {
	r.mu.Lock()
	list := r.allowlist
	r.mu.Unlock()
	if slices.Contains(list.lines, c.String()) && r.isFixed(c) {
		return true
	}
	if r.options.Exec.StrictInlineEval.Value && c.isLauncher() {
		return false
	}
	return slices.ContainsFunc(c.aliases, func(path string) bool {
		path = lowerSlashed(path)
		return slices.ContainsFunc(list.patterns, func(p pattern) bool {
			below, found := strings.CutPrefix(path, p.folder)
			matched := found && doublestar.MatchUnvalidated(p.glob, strings.TrimPrefix(below, "/"))
			return matched && (p.writable || !c.rewritable)
		})
	})
}

// entryFor returns what "allow always" would add for a call, if that is sound.
func (r *Rules) entryFor(c call) (_ entry, ok bool) {
	switch {
	case c.path == "" || c.rewritable:
		return entry{}, false
	case c.isLauncher():
		return entry{Command: c.String()}, r.isFixed(c)
	}
	path := filepath.ToSlash(c.path)
	return entry{Pattern: path}, !strings.ContainsAny(path, `*?[]{}\`) && strings.TrimSpace(path) == path
}
