// Package manifest reads SKILL.md and HOOK.md, whose front matter names a thing,
// describes it, and says what it needs of the host.
package manifest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/base/textfile"
)

// maxNameBytes keeps one runaway name from filling the catalog of skills, which
// shortens only descriptions.
const maxNameBytes = 255

// A Manifest is what a file says of its skill or hook. Each text is one line.
type Manifest struct {
	Name        string // empty if the folder's must serve
	Description string // from the front matter, or else the body
	Hidden      bool   // by disable-model-invocation
	ModelOnly   bool   // by user-invocable
	Metadata
	// Warning names the faults that did not stop the file from being read.
	Warning string
}

// Parse reads what it can. An error says that the metadata, and so perhaps a gate, is lost.
func Parse(text textfile.Text) (m Manifest, err error) {
	doc := parseDocument(text.Content)
	warnings := append([]string{text.Warning()}, doc.warnings...)
	m.Name = doc.fields[nameKey].word()
	if len(m.Name) > maxNameBytes {
		m.Name, warnings = "", append(warnings, fmt.Sprintf("the name is over %d bytes long, so the folder's is used", maxNameBytes))
	}
	m.Description = doc.fields[descriptionKey].text()
	if m.Description == "" {
		m.Description = summary(doc.body)
	}
	m.Hidden = isOn(doc.fields[hiddenKey].word())
	invocable := doc.fields[invocableKey].word()
	m.ModelOnly = invocable != "" && !isOn(invocable)
	m.Metadata, err = parseMetadata(doc.fields[metadataKey])
	m.Warning = joinPhrases(append(warnings, m.warnings...)...)
	return m, err
}

// joinPhrases joins those that are not empty.
func joinPhrases(phrases ...string) string {
	return strings.Join(slices.DeleteFunc(phrases, func(p string) bool { return p == "" }), "; ")
}
