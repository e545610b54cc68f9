package report

import (
	"slices"
	"strconv"
	"strings"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/base/tokenizer"
	"github.com/chela-agent/chela/llm"
	"github.com/chela-agent/chela/prompt"
	"github.com/chela-agent/chela/window"
)

// A Group is a row of `chela context`, with the texts that make it up.
type Group struct {
	Kind   string `json:"kind"` // instructions, files, skills, tools or history
	Tokens int    `json:"tokens"`
	Parts  []Part `json:"parts"`
}

// A Part is a piece of a request, exactly as it is sent.
type Part struct {
	Name   string `json:"name"`
	Tokens int    `json:"tokens"`
	Text   string `json:"text"`
}

// summaryPart names the part of the history that stands for the messages that were folded or compacted.
const summaryPart = "Summary"

// Groups takes apart the request that r measures. While the cache is warm, that
// has the frozen head, whose files can be older than those in r.
func (r Report) Groups(p agent.Preview) []Group {
	files := Group{"files", r.section(prompt.FilesSection).Tokens, []Part{}}
	skills := Group{"skills", r.section(prompt.SkillsSection).Tokens, []Part{}}
	instructions := Group{"instructions", r.SystemPrompt.Tokens - files.Tokens - skills.Tokens, []Part{}}
	for _, s := range p.Sections {
		switch s.Name {
		case prompt.FilesSection:
			files.Parts = fileParts(s.Text)
		case prompt.SkillsSection:
			skills.Parts = skillParts(s.Text)
		default:
			instructions.Parts = append(instructions.Parts, newPart(s.Name, s.Text))
		}
	}
	schemas := Group{"tools", r.Tools.SchemaTokens, []Part{}}
	for _, tool := range p.Request.Tools {
		schemas.Parts = append(schemas.Parts, newPart(tool.Name, window.SchemaText(tool)))
	}
	history := Group{"history", r.History.Tokens, messageParts(p.Request.Messages, r.History.messageTokens)}
	if p.Window.State.Start > 1 && len(history.Parts) > 0 && strings.HasPrefix(history.Parts[0].Text, "<chela:summary>") {
		history.Parts[0].Name = summaryPart
	}
	return []Group{instructions, files, skills, schemas, history}
}

func newPart(name, text string) Part { return Part{name, tokenizer.Count(text), text} }

// fileParts splits the section of workspace files at its tags. It can trust those, since no file's text can hold one.
func fileParts(section string) (parts []Part) {
	const opening, closing = "\n<chela:file name=", "\n</chela:file>"
	var frame strings.Builder
	for {
		before, block, found := strings.Cut(section, opening)
		frame.WriteString(before)
		if !found {
			return append(parts, newPart("File tags", frame.String()))
		}
		attributes, block, _ := strings.Cut(block, "\n")
		quoted, _ := strconv.QuotedPrefix(attributes)
		name, _ := strconv.Unquote(quoted)
		text, rest, _ := strings.Cut(block, closing)
		frame.WriteString(opening + attributes + closing)
		parts, section = append(parts, newPart(name, text)), rest
	}
}

func skillParts(section string) (parts []Part) {
	var frame []string
	for line := range strings.SplitSeq(section, "\n") {
		if rest, isEntry := strings.CutPrefix(line, "<skill><name>"); isEntry {
			name, _, _ := strings.Cut(rest, "</name>")
			parts = append(parts, newPart(name, line))
		} else {
			frame = append(frame, line)
		}
	}
	return append(parts, newPart("How to use skills", strings.Join(frame, "\n")))
}

func messageParts(messages []llm.Message, sizes []int) []Part {
	parts := make([]Part, len(messages))
	var calls []llm.ToolCall
	for i, m := range messages {
		name, lines := string(m.Role), []string{m.Text}
		at := slices.IndexFunc(calls, func(c llm.ToolCall) bool { return c.ID == m.CallID })
		if at >= 0 {
			name = calls[at].Name + " result"
		} else {
			calls = m.Calls
		}
		for _, call := range m.Calls {
			lines = append(lines, call.Name+" "+call.Arguments)
		}
		text := strings.Join(slices.DeleteFunc(lines, func(line string) bool { return line == "" }), "\n")
		parts[i] = Part{strconv.Itoa(i+1) + ". " + name, sizes[i], text}
	}
	return parts
}
