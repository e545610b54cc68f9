package readable

import (
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

const (
	// shellBytes is the most text that a page has which is only a shell for its scripts: a title, and "Loading".
	shellBytes = 200
	// noticeBytes is the same for a page that says in a few sentences that it needs them.
	noticeBytes = 1000
)

// NeedsScripts reports whether a page, of which text is what [Markdown] or [Text] made, leaves its content to its scripts.
func NeedsScripts(page, text string) bool {
	if len(text) > noticeBytes {
		return false
	}
	doc := parse(page)
	if !slices.ContainsFunc(outermost(doc, tagged(atom.Script)), isCode) {
		return false
	}
	return len(strings.TrimSpace(text)) <= shellBytes || strings.Contains(strings.ToLower(text), "javascript")
}

// isCode tells a script that runs from one that holds data.
func isCode(script *html.Node) bool {
	kind, _ := attribute(script, "type")
	return kind == "" || kind == "module" || strings.Contains(strings.ToLower(kind), "script")
}
