package textedit

import (
	"slices"
	"strings"
)

// indents translates the model's indentation into the file's, from the lines that both have.
type indents struct {
	pairs []indentPair
	rule  *indentRule // nil if no rule explains all the pairs
}

type indentPair struct{ model, file string }

// An indentRule says what each of the two indents one level by, and how many levels deeper the file is.
type indentRule struct {
	model, file string
	shift       int
}

func indentsOf(file, old []line, startsLine bool) indents {
	var in indents
	for i, l := range old {
		isIndented := l.body != "" || l.end == "" && l.indent != ""
		if isIndented && (i > 0 || startsLine && l.indent != "") { // The first line may have been copied from its first word on.
			in.pairs = append(in.pairs, indentPair{l.indent, file[i].indent})
		}
	}
	if len(in.pairs) == 0 {
		return in
	}
	in.rule = findRule(in.pairs)
	return in
}

// findRule returns the simplest rule that explains the pairs: one that only shifts, or else one that only scales, or else both.
func findRule(pairs []indentPair) *indentRule {
	rules := []indentRule{{model: " ", file: " "}, {model: "\t", file: "\t"}}
	shifting := len(rules)
	steps := []string{"\t", "    ", "  ", "        ", "   "}
	for _, model := range steps {
		for _, file := range steps {
			rules = append(rules, indentRule{model: model, file: file})
		}
	}
	var fallback *indentRule
	for i, rule := range rules {
		rule.shift = len(pairs[0].file)/len(rule.file) - len(pairs[0].model)/len(rule.model)
		misses := func(p indentPair) bool {
			indent, ok := rule.convert(p.model)
			return !ok || indent != p.file
		}
		switch {
		case slices.ContainsFunc(pairs, misses):
		case i < shifting || rule.shift == 0:
			return &rule
		case fallback == nil:
			fallback = &rule
		}
	}
	return fallback
}

func (r indentRule) convert(indent string) (string, bool) {
	levels := len(indent) / len(r.model)
	if indent != strings.Repeat(r.model, levels) || levels+r.shift < 0 {
		return "", false
	}
	return strings.Repeat(r.file, levels+r.shift), true
}

// convert reports false if the pairs do not settle what an indentation is in the file.
func (in indents) convert(indent string) (string, bool) {
	if !slices.ContainsFunc(in.pairs, func(p indentPair) bool { return p.model != p.file }) {
		return indent, true
	}
	if in.rule != nil {
		return in.rule.convert(indent)
	}
	at := slices.IndexFunc(in.pairs, func(p indentPair) bool { return p.model == indent })
	if at < 0 {
		return "", false
	}
	file := in.pairs[at].file
	return file, !slices.ContainsFunc(in.pairs, func(p indentPair) bool { return p.model == indent && p.file != file })
}
