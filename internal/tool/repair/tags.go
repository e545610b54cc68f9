package repair

import (
	"encoding/json"
	"strings"
)

// A tag is one of the XML-like tags of a call. These are no XML: nothing between them is escaped.
type tag struct {
	name    string
	closing bool
	markup  Markup // what its prefix shows, if it has one
	subject string // the tool or parameter: x in <function=x> and <invoke name="x">
	typed   bool   // it has string="false", so that its content is JSON
}

// tag reads a tag whose name is one of those given. With none given, it reads any.
func (s *scanner) tag(names ...string) (t tag, ok bool) {
	ok = s.try(func() bool {
		if s.take(minimaxPrefix, minimaxPrefix[1:]) {
			t.markup = minimax
		}
		if !s.take("<") {
			return false
		}
		t.closing = s.take("/")
		switch {
		case s.dsmlPrefix():
			t.markup = dsml
		case s.take("minimax:"):
			t.markup = minimax
		default:
			s.take("antml:", "seed:")
		}
		start := s.at
		if !s.take(names...) && (len(names) > 0 || s.takeWhile(isWordByte) == "") {
			return false
		}
		t.name = s.text[start:s.at]
		return s.attributes(&t)
	})
	return t, ok
}

// attributes reads the rest of a tag.
func (s *scanner) attributes(t *tag) bool {
	value := func() string {
		s.take(`"`, `'`)
		text := s.takeWhile(func(b byte) bool { return isNameByte(b) || b == '$' || b == '@' })
		s.take(`"`, `'`)
		return text
	}
	if s.take("=") {
		t.subject = value()
	}
	for s.take(" ") {
		switch {
		case s.take("name="):
			t.subject = value()
		case s.take("string="):
			t.typed = value() == "false"
		}
	}
	return s.take(">")
}

// closes reads the closing tag of that name, after any white space.
func (s *scanner) closes(name string) bool {
	return s.try(func() bool {
		s.skipSpace()
		t, ok := s.tag(name)
		return ok && t.closing
	})
}

// tagged reads the forms that are made of tags.
func (r *reader) tagged() bool {
	t, ok := r.tag("function_calls", "function_call", "function", "tool_calls", "tool_call", "tool_use", "TOOLCALL", "calls", "invoke")
	switch {
	case !ok:
		return false
	case t.closing:
		return len(r.calls) > 0
	case t.name == "invoke" || t.name == "function":
		return t.subject != "" && r.invocation(t)
	}
	if t.name == "calls" && t.markup != dsml {
		return false
	}
	r.commitUnlessProse()
	r.skipSpace()
	if r.has("<", minimaxPrefix) { // The tag only encloses others.
		return true
	}
	return (r.try(r.keysAndValues) || r.anyCalls(hermes)) && r.closes(t.name)
}

// invocation reads what follows <function=name> or <invoke name="name">.
func (r *reader) invocation(opening tag) bool {
	markup := opening.markup
	switch {
	case opening.name == "function":
		markup = functionTags
	case markup == Markup{}:
		markup = invokeTags
	}
	r.name = opening.subject
	r.commitUnlessProse()
	r.skipSpace()
	if r.has("{") {
		return r.arguments(markup) && r.closes(opening.name)
	}
	var members []Member
	for !r.closes(opening.name) {
		r.skipSpace()
		m, ok := r.parameter()
		if !ok {
			return false
		}
		members = append(members, m)
	}
	return r.add(markup, Object(members...))
}

// parameter reads <parameter=key>, <parameter name="key"> or <key>, with its value and its closing tag.
func (r *reader) parameter() (Member, bool) {
	t, ok := r.tag()
	if !ok || t.closing {
		return Member{}, false
	}
	text, ok := r.content(t.name)
	// A tag within the value means that a closing tag is missing, or that the value has a structure which is not certain.
	if !ok || strings.Contains(text, "<"+t.name+"=") || strings.Contains(text, t.name+` name="`) || strings.Contains(text, minimaxPrefix) {
		return Member{}, false
	}
	m := Member{Key: t.subject, Value: textValue(text)}
	if m.Key == "" {
		m.Key = t.name
	}
	if t.typed {
		value, err := mend(text)
		return Member{m.Key, value}, err == nil
	}
	return m, true
}

// content reads the text up to a closing tag, and that tag.
func (r *reader) content(name string) (string, bool) {
	start := r.at
	for {
		r.takeWhile(func(b byte) bool { return b != '<' && b != ']' })
		end := r.at
		if r.ended() {
			return "", false
		}
		if r.closes(name) {
			return r.text[start:end], true
		}
		r.at++
	}
}

// textValue returns the text between two tags as a JSON string; [Shape.Fit] gives it its type. If the tags have lines of their own,
// those line breaks are no part of it.
func textValue(text string) json.RawMessage {
	if inner, found := strings.CutPrefix(text, "\n"); found {
		text = strings.TrimSuffix(inner, "\n")
	}
	return Quote(text)
}

// keysAndValues reads GLM's form: a name, and then pairs of <arg_key> and <arg_value>.
func (r *reader) keysAndValues() bool {
	if !r.readName() {
		return false
	}
	var members []Member
	for r.takeAfterSpace("<arg_key>") {
		r.commit()
		key, ok := r.takeThrough("</arg_key>")
		if !ok || !r.takeAfterSpace("<arg_value>") {
			return false
		}
		value, ok := r.takeThrough("</arg_value>")
		if !ok || strings.Contains(value, "<arg_key>") {
			return false
		}
		members = append(members, Member{strings.TrimSpace(key), Quote(value)})
	}
	r.skipSpace()
	return r.has("</tool_call>") && r.add(glm, Object(members...))
}
