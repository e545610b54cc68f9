// Package prompt assembles an agent's system prompt.
//
// [Build] is a pure function: it reads no disk, clock or environment, and equal
// values give equal bytes, which is what lets a provider cache the result. The
// workspace and skills packages read its inputs from disk, and the window
// package keeps its result cached through a conversation.
//
// By default the prompt is chela's own. To make it another agent's, set
// [Params.Identity], and add, replace, omit or reorder sections. Budgets are in
// characters ([Limits]) or in tokens ([TokenLimits]), and every cut is reported.
package prompt

import (
	"cmp"
	"slices"
	"strings"
)

// A Prompt is a system prompt with an account of what went into it.
type Prompt struct {
	Text string
	// Sections are the parts of Text, which joins them with blank lines.
	Sections []Section
	// Files has an entry for each of [Params.Files], unless the mode is [None] or
	// the caller has omitted or replaced [FilesSection].
	Files []InjectedFile
	// Catalog is empty unless the built-in Skills section is there.
	Catalog Catalog
	// Err says that [Params.Omit] or [Params.Order] names no section, or that
	// [TokenLimits.Total] cannot be met. The other fields are still filled in.
	Err error
}

// A Section is one part of a prompt, heading included.
type Section struct {
	Name string `json:"name"`
	Text string `json:"text"`
}

// The names of the sections that callers tell apart. The others are named by their headings too.
const (
	IdentitySection  = "Identity" // has no heading
	ToolsSection     = "Tooling"
	SkillsSection    = "Skills"
	FilesSection     = "Project Context"
	RuntimeSection   = "Runtime"
	ReasoningSection = "Reasoning"
)

// Build assembles the prompt for a run. It does not change p's slices.
func Build(p Params) Prompt {
	b := builder{Params: p}
	limits := p.Tokens.liftDefaults(p.Limits)
	if b.keepsBuiltin(FilesSection) {
		b.files = inject(p.Files, limits, b.has("read"))
	}
	if b.full() && b.keepsBuiltin(SkillsSection) {
		b.catalog = fitCatalog(p.Skills, cmp.Or(limits.SkillChars, DefaultSkillChars), limits.Skills)
	}
	b.fitTokens()
	if p.Tokens.Total != 0 {
		return b.fitTotal()
	}
	return b.render()
}

// render writes the sections, with the files and the catalog as they are cut now.
func (b *builder) render() Prompt {
	slots, err := b.layout()
	b.out.Reset()
	b.out.Grow(b.roughSize())
	sections := make([]Section, len(slots))
	for i, s := range slots {
		if i > 0 {
			b.out.WriteString("\n\n")
		}
		start := b.out.Len()
		b.heading(s.name)
		s.write()
		sections[i] = Section{s.name, b.out.String()[start:]}
	}
	return Prompt{Text: b.out.String(), Sections: sections, Files: b.files, Catalog: b.catalog, Err: err}
}

// A builder holds the state of one call of [Build].
type builder struct {
	Params
	files   []InjectedFile
	catalog Catalog
	out     strings.Builder
}

func (b *builder) full() bool { return b.Mode != Minimal && b.Mode != None }

func (b *builder) has(tool string) bool {
	return slices.ContainsFunc(b.Tools, func(t Tool) bool { return t.Name == tool })
}

func (b *builder) heading(name string) {
	switch name {
	case IdentitySection:
	case FilesSection:
		b.add("# ", name)
	default:
		b.add("## ", oneLine(name))
	}
}

// body writes the text of a section under its heading, if it has one.
func (b *builder) body(name, text string) {
	if name != IdentitySection {
		b.out.WriteByte('\n')
	}
	b.add(text)
}

// line starts a new line with the parts.
func (b *builder) line(parts ...string) {
	b.out.WriteByte('\n')
	b.add(parts...)
}

// add continues the line.
func (b *builder) add(parts ...string) {
	for _, part := range parts {
		b.out.WriteString(part)
	}
}

func (b *builder) roughSize() int {
	size := 4096 + len(b.Extra)
	for _, f := range b.files {
		size += len(f.Text)
	}
	for _, s := range b.catalog.Entries {
		size += len(s.Text) + 1
	}
	return size
}
