package approval

import (
	"errors"
	"strings"
	"unicode"

	"mvdan.cc/sh/v3/syntax"

	"github.com/chela-agent/chela/internal/base/shellquote"
)

// bare are the characters that need no quotes in an argument.
const bare = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=:,./@%"

// A word is an argument in which nothing can start a program.
type word struct {
	// text is its value if it is literal, and else its source, written anew.
	text    string
	literal bool
}

func (w word) String() string {
	if w.literal {
		return quote(w.text)
	}
	return w.text
}

// quote returns text as one word that every POSIX shell reads literally.
func quote(text string) string {
	if text != "" && strings.Trim(text, bare) == "" {
		return text
	}
	return shellquote.Single(text)
}

// wordBuilder gathers both forms of a word, as either may be the one needed.
type wordBuilder struct {
	value, source strings.Builder
	unquoted      strings.Builder
	expands       bool
}

// readWord accepts text, quotes, globs, ~ and plain variables. Unless home is "", it fills that in for a leading ~.
func readWord(w *syntax.Word, home string) (word, error) {
	var b wordBuilder
	for i, part := range w.Parts {
		lit, isLit := part.(*syntax.Lit)
		startsAtHome := isLit && i == 0 && (strings.HasPrefix(lit.Value, "~/") || w.Lit() == "~")
		if startsAtHome && home != "" {
			b.addQuoted(home)
			part = &syntax.Lit{Value: lit.Value[1:]}
		}
		if err := b.add(part); err != nil {
			return word{}, err
		}
	}
	_, afterBrace, _ := strings.Cut(b.unquoted.String(), "{")
	switch {
	case strings.Contains(afterBrace, ",") || strings.Contains(afterBrace, ".."):
		// A range such as {Z..a} yields a backslash, which undoes the quotes after it.
		return word{}, errors.New("braces that expand")
	case strings.ContainsFunc(b.value.String(), func(c rune) bool { return unicode.IsControl(c) && c != '\n' && c != '\t' }):
		return word{}, errors.New("a control character")
	case b.expands:
		return word{text: b.source.String()}, nil
	}
	return word{text: b.value.String(), literal: true}, nil
}

func (b *wordBuilder) add(part syntax.WordPart) error {
	switch part := part.(type) {
	case *syntax.Lit:
		return b.addUnquoted(part.Value)
	case *syntax.SglQuoted:
		if part.Dollar {
			return errors.New("a $'…' string")
		}
		b.addQuoted(part.Value)
	case *syntax.DblQuoted:
		return b.addDoubleQuoted(part)
	default:
		return b.addVariable(part, "")
	}
	return nil
}

func (b *wordBuilder) addDoubleQuoted(q *syntax.DblQuoted) error {
	if q.Dollar {
		return errors.New(`a $"…" string`)
	}
	if len(q.Parts) == 0 {
		b.addQuoted("")
	}
	for _, part := range q.Parts {
		if lit, ok := part.(*syntax.Lit); ok {
			b.addQuoted(unescapeDoubleQuoted(lit.Value))
		} else if err := b.addVariable(part, `"`); err != nil {
			return err
		}
	}
	return nil
}

func unescapeDoubleQuoted(text string) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	return strings.NewReplacer(`\\`, `\`, `\"`, `"`, `\$`, `$`, "\\`", "`", "\\\n", "").Replace(text)
}

// addVariable accepts $NAME, ${NAME} and $?. Any operator or index could
// evaluate code, and shows in the length of the source.
func (b *wordBuilder) addVariable(part syntax.WordPart, quotes string) error {
	p, ok := part.(*syntax.ParamExp)
	if !ok || p.Param == nil {
		return errors.New("a substitution")
	}
	name := p.Param.Value
	extra := int(p.End().Offset()-p.Pos().Offset()) - len(name)
	isPlain := p.Short && extra == len("$") || !p.Short && extra == len("${}")
	if !isPlain || !syntax.ValidName(name) && name != "?" {
		return errors.New("an expansion other than a plain variable")
	}
	b.source.WriteString(quotes + "${" + name + "}" + quotes)
	b.unquoted.WriteByte('$')
	b.expands = true
	return nil
}

func (b *wordBuilder) addQuoted(text string) {
	b.value.WriteString(text)
	b.source.WriteString(shellquote.Single(text))
	b.unquoted.WriteByte('\'')
}

func (b *wordBuilder) addUnquoted(text string) error {
	escaped := false
	for _, c := range text {
		before := b.unquoted.String()
		switch {
		case escaped:
			b.addQuoted(string(c))
			escaped = false
			continue
		case c == '\\':
			escaped = true
			continue
		case strings.ContainsRune("*?[", c), c == '~' && (before == "" || strings.HasSuffix(before, "=") || strings.HasSuffix(before, ":")):
			b.expands = true
		}
		b.value.WriteRune(c)
		b.unquoted.WriteRune(c)
		if strings.ContainsRune(bare+"*?[]!^~", c) {
			b.source.WriteRune(c)
		} else {
			b.source.WriteString(shellquote.Single(string(c)))
		}
	}
	if escaped {
		return errors.New("a backslash at its end") // bash sometimes keeps it, and sometimes not
	}
	return nil
}
