package main

import (
	"strings"

	"github.com/chela-agent/chela/internal/channel/markup"
)

const fence = "```"

// render writes Markdown in WhatsApp's markup.
func render(markdown string) string { return markup.Render(markdown, syntax{}) }

// withPrefix gives the prefix a line of its own if the text starts with something that must begin a line.
func withPrefix(prefix, text string) string {
	if prefix == "" {
		return text
	}
	for _, start := range []string{fence, "> ", "• ", "1. "} {
		if strings.HasPrefix(text, start) {
			return prefix + "\n" + text
		}
	}
	return prefix + " " + text
}

// syntax is WhatsApp's markup. It has no escapes and no links with labels, so text stays as it is and an address is spelled out.
type syntax struct{ markup.Plain }

func (syntax) Style(s markup.Style, inner string) string { return markup.MarkLines(s, inner) }

// Code leaves code that has the mark in it unmarked.
func (syntax) Code(s string) string {
	if strings.Contains(s, "`") {
		return s
	}
	return "`" + s + "`"
}

// CodeBlock breaks a fence within the code with a zero-width space, or the block would end there.
func (syntax) CodeBlock(s, _ string) string {
	for strings.Contains(s, fence) {
		s = strings.ReplaceAll(s, fence, "``\u200b`")
	}
	return fence + "\n" + s + "\n" + fence
}
