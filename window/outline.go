package window

import (
	"fmt"
	"hash/crc32"
	"slices"
	"strconv"
	"strings"

	"github.com/chela-agent/chela/internal/base/tokens"
	"github.com/chela-agent/chela/prompt"
)

// A part is a section or a file, reduced to a checksum for each line: enough to
// tell added lines from changed ones, and no copy of text that was retracted.
type part struct {
	Name string   `json:"name"`
	Sums []uint32 `json:"sums"`

	// Only a draft's parts have these.
	lines []string
	kind  partKind
}

type partKind int

const (
	sectionPart partKind = iota
	filePart
	settingPart // a new value replaces the old one, and retracts nothing
)

func newPart(name, text string, kind partKind) part {
	p := part{Name: name, kind: kind}
	text = strings.TrimRight(text, " \t\n")
	if text == "" {
		return p
	}
	p.lines = strings.Split(text, "\n")
	p.Sums = make([]uint32, len(p.lines))
	var line []byte
	for i := range p.lines {
		line = append(line[:0], strings.TrimRight(p.lines[i], " \t")...)
		p.Sums[i] = crc32.ChecksumIEEE(line)
	}
	return p
}

// outline lists what a prompt says. Files and skills count as their owner wrote
// them, not as they were cut to fit: a line added to a cut file moves the cut,
// but retracts nothing.
func outline(p prompt.Params, built prompt.Prompt, budget Budget) []part {
	parts := []part{newPart("size limits", limitsText(p, budget), sectionPart)}
	for _, s := range built.Sections {
		custom, isCustom := customSection(p, s.Name)
		switch {
		case isCustom && custom.Setting:
			parts = append(parts, newPart(s.Name, s.Text, settingPart))
		case isCustom:
			parts = append(parts, newPart(s.Name, s.Text, sectionPart))
		case s.Name == prompt.FilesSection:
			for _, f := range p.Files {
				parts = append(parts, newPart(f.Name, f.Content, filePart))
			}
		case s.Name == prompt.SkillsSection:
			parts = append(parts, newPart(s.Name, wholeCatalog(s, p.Skills), sectionPart))
		case s.Name == prompt.RuntimeSection || s.Name == prompt.ReasoningSection:
			parts = append(parts, newPart(s.Name, s.Text, settingPart))
		default:
			parts = append(parts, newPart(s.Name, s.Text, sectionPart))
		}
	}
	return distinctlyNamed(parts)
}

// limitsText changes whenever a limit does, since another limit cuts files and skills elsewhere.
func limitsText(p prompt.Params, budget Budget) string {
	text := fmt.Sprint(p.Limits, budget.Window)
	if t := p.Tokens; t.File != 0 || t.Files != 0 || t.Skills != 0 || t.Total != 0 {
		text += fmt.Sprintln("", t.File, t.Files, t.Skills, t.Total)
	}
	return text
}

// customSection returns the caller's section of that name. The last one wins, as in the prompt.
func customSection(p prompt.Params, name string) (prompt.CustomSection, bool) {
	for _, s := range slices.Backward(p.Sections) {
		if s.Name == name {
			return s, true
		}
	}
	return prompt.CustomSection{}, false
}

// distinctlyNamed numbers the parts that share a name, such as a section that is
// named after a file. Parts are compared by name, so one would hide the other.
func distinctlyNamed(parts []part) []part {
	taken := make(map[string]bool, len(parts))
	for i, p := range parts {
		for n := 2; taken[parts[i].Name]; n++ {
			parts[i].Name = fmt.Sprintf("%s (%d)", p.Name, n)
		}
		taken[parts[i].Name] = true
	}
	return parts
}

func wholeCatalog(section prompt.Section, skills []prompt.Skill) string {
	instructions, _, _ := strings.Cut(section.Text, "\n<")
	lines := append(make([]string, 0, 1+len(skills)), instructions)
	for _, s := range skills {
		lines = append(lines, s.Entry())
	}
	return strings.Join(lines, "\n")
}

func sameOutline(a, b []part) bool {
	return slices.EqualFunc(a, b, func(x, y part) bool { return x.Name == y.Name && slices.Equal(x.Sums, y.Sums) })
}

func find(parts []part, name string) part {
	if i := slices.IndexFunc(parts, func(p part) bool { return p.Name == name }); i >= 0 {
		return parts[i]
	}
	return part{}
}

// changes compares what the model has seen with what it should see. It returns
// a notice of at most limit tokens that closes the gap, or why none can.
func changes(seen, current []part, limit int) (notice, cause string) {
	for _, old := range seen {
		if len(old.Sums) > 0 && find(current, old.Name).Name == "" {
			return "", old.Name + " was removed"
		}
	}
	var notices []string
	for _, p := range current {
		old := find(seen, p.Name).Sums
		if slices.Equal(old, p.Sums) {
			continue
		}
		added, ok := p.notices(old)
		if !ok {
			return "", p.describeChange(old)
		}
		for _, text := range added {
			limit -= tokens.Estimate(text)
			if limit < 0 {
				return "", p.Name + " grew by more than a notice holds"
			}
		}
		notices = append(notices, added...)
	}
	return strings.Join(notices, "\n"), ""
}

// notices describes each run of lines that p has gained. It fails if p lost or changed any.
func (p part) notices(old []uint32) (notices []string, ok bool) {
	if p.kind == settingPart {
		body := p.lines
		if p.Name != prompt.IdentitySection {
			body = body[1:] // The first line is the heading.
		}
		return []string{prompt.Escape(p.Name) + " now reads: " + strings.Join(body, " ")}, true
	}
	for at := 0; at < len(p.Sums); {
		from := at
		for at < len(p.Sums) && (len(old) == 0 || p.Sums[at] != old[0]) {
			at++
		}
		if at == len(p.Sums) && len(old) > 0 {
			return nil, false
		}
		added := strings.Trim(strings.Join(p.lines[from:at], "\n"), "\n")
		if strings.TrimSpace(added) != "" {
			notices = append(notices, p.addition(added, from, at))
		}
		at, old = at+1, old[min(1, len(old)):]
	}
	return notices, len(old) == 0
}

// addition says where lines from..to went, since a line takes its meaning from its place.
func (p part) addition(text string, from, to int) string {
	if p.kind != filePart {
		return "Added to " + prompt.Escape(p.Name) + ":\n" + text // The prompt package has escaped the text.
	}
	where := "at the start"
	for _, line := range slices.Backward(p.lines[:from]) {
		line = strings.TrimSpace(line)
		if line != "" {
			where = "after " + strconv.Quote(tokens.Prefix(line, 20))
			break
		}
	}
	if to == len(p.lines) {
		where = "at the end"
	}
	return prompt.Escape("Added to "+p.Name+", "+where+":\n") + prompt.Tag("file", prompt.Escape(text))
}

func (p part) describeChange(old []uint32) string {
	if p.kind != filePart {
		return p.Name + " changed"
	}
	if len(p.Sums) == 0 {
		return p.Name + " was removed or emptied"
	}
	same := 0
	for same < min(len(old), len(p.Sums)) && old[same] == p.Sums[same] {
		same++
	}
	return fmt.Sprintf("%s line %d changed", p.Name, same+1)
}
