package repair

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
)

// Fit returns valid JSON with its keys and types as the shape has them, where there is only one way to make them so.
// A value that needs no change comes back byte for byte. Nothing is dropped but a blank for an optional property that takes none.
func (s Shape) Fit(value json.RawMessage) json.RawMessage {
	value = s.convert(value)
	switch {
	case value[0] == '{' && len(s.Properties) > 0:
		return s.fitObject(value)
	case value[0] == '[' && s.Items != nil:
		items, changed := Items(value), false
		for i, item := range items {
			items[i] = s.Items.Fit(item)
			changed = changed || !bytes.Equal(item, items[i])
		}
		if changed {
			return Array(items...)
		}
	case value[0] == '"' && len(s.Choices) > 0:
		text, _ := unquote(value)
		if choice, found := only(s.Choices, func(choice string) bool { return strings.EqualFold(choice, text) }); found && choice != text {
			return Quote(choice)
		}
	}
	return value
}

func typeOf(value json.RawMessage) Type {
	switch value[0] {
	case 'n':
		return NullType
	case 't', 'f':
		return BoolType
	case '"':
		return StringType
	case '[':
		return ArrayType
	case '{':
		return ObjectType
	}
	if bytes.ContainsAny(value, ".eE") {
		return NumberType
	}
	return IntegerType | NumberType
}

func (s Shape) takes(value json.RawMessage) bool { return s.Type == 0 || s.Type&typeOf(value) != 0 }

// convert gives a value the shape's type, if it says the same in that type.
func (s Shape) convert(value json.RawMessage) json.RawMessage {
	if s.takes(value) {
		return value
	}
	kind := typeOf(value)
	text, quoted := unquote(value)
	if quoted {
		inner, ok := parse(text)
		if ok && s.takes(withoutZeroFraction(inner)) {
			return withoutZeroFraction(inner)
		}
	}
	switch {
	case s.takes(withoutZeroFraction(value)):
		return withoutZeroFraction(value)
	case kind&(NumberType|BoolType) != 0 && s.Type&StringType != 0:
		return Quote(string(value))
	case s.Type&ArrayType == 0 || s.Items == nil || kind == NullType:
	case quoted && (text == "" || strings.ContainsAny(text, ",[\n")): // It may be a list in another notation.
	case s.Items.takes(s.Items.convert(value)):
		return Array(value)
	}
	return value
}

// parse reads the one value that a string holds.
func parse(text string) (json.RawMessage, bool) {
	s := &scanner{text: strings.TrimSpace(text)}
	value, ok := s.value(0)
	return value, ok && s.ended()
}

// withoutZeroFraction turns 2.0 into 2, and leaves any other value as it is.
func withoutZeroFraction(value json.RawMessage) json.RawMessage {
	whole, fraction, _ := bytes.Cut(value, []byte("."))
	if typeOf(value) == NumberType && len(bytes.Trim(fraction, "0")) == 0 {
		return whole
	}
	return value
}

func (s Shape) fitObject(object json.RawMessage) json.RawMessage {
	given := Members(object)
	members := s.nest(s.rename(s.unwrap(slices.Clone(given))))
	var fitted []Member
	for _, m := range members {
		p, known := s.Meant(m.Key)
		if known && (p.Name == m.Key || s.Others != Accepted) {
			m.Value = p.Fit(m.Value)
			if !p.Required && p.refusesBlank(m.Value) {
				continue
			}
		}
		fitted = append(fitted, m)
	}
	if slices.EqualFunc(given, fitted, func(a, b Member) bool { return a.Key == b.Key && bytes.Equal(a.Value, b.Value) }) {
		return object
	}
	return Object(fitted...)
}

// refusesBlank reports whether the value is null, "" or a word for null, and not one that the shape takes.
func (s Shape) refusesBlank(value json.RawMessage) bool {
	switch string(value) {
	case `""`:
		return !s.takes(value) || len(s.Choices) > 0 && !slices.Contains(s.Choices, "")
	case "null", `"null"`, `"None"`:
		return !s.takes(value)
	}
	return false
}

// unwrap takes arguments out of an object that has nothing but a key such as "arguments".
func (s Shape) unwrap(members []Member) []Member {
	if len(members) != 1 || s.Others == Accepted || roleOf(members[0].Key) != argumentsKey {
		return members
	}
	_, known := s.Meant(members[0].Key)
	inner, err := Arguments(string(members[0].Value))
	if known || err != nil {
		return members
	}
	return Members(inner)
}

// rename spells each key as its property does. It leaves one whose property is given already, so that an error can name both.
func (s Shape) rename(members []Member) []Member {
	if s.Others == Accepted {
		return members
	}
	for i, m := range members {
		p, known := s.Meant(m.Key)
		if !known {
			p, known = s.Property(usualKey(fold(m.Key)))
			known = known && s.claims(p)
		}
		if known && !slices.Contains(p.Aliases, m.Key) && indexOf(members, p.Name) < 0 {
			members[i].Key = p.Name
		}
	}
	return members
}

// claims reports whether a stray key may be given to a property: the call would fail if the key stayed as it is.
func (s Shape) claims(p Property) bool { return s.Others == Refused || p.Required }

// usualKey translates the folded names that models know from other runtimes' tools.
func usualKey(folded string) string {
	switch folded {
	case "file", "filename", "filepath":
		return "path"
	case "cmd":
		return "command"
	case "cwd", "workingdir", "workingdirectory":
		return "workdir"
	case "q", "searchquery":
		return "query"
	case "contents", "text", "filetext":
		return "content"
	case "oldstr":
		return "oldText"
	case "newstr":
		return "newText"
	case "patch":
		return "input"
	}
	return ""
}

func indexOf(members []Member, key string) int {
	return slices.IndexFunc(members, func(m Member) bool { return m.Key == key })
}

// nest moves each key that was given flat into the object where it belongs.
func (s Shape) nest(members []Member) []Member {
	if s.Others == Accepted {
		return members
	}
	var action string
	if at := indexOf(members, "action"); at >= 0 {
		action, _ = unquote(members[at].Value)
	}
	var kept []Member
	strays := map[string][]Member{}
	for _, m := range members {
		parent, found := s.parentOf(m, strings.ToLower(action))
		if found {
			strays[parent.Name] = append(strays[parent.Name], m)
		} else {
			kept = append(kept, m)
		}
	}
	for _, p := range s.Properties {
		if moved := strays[p.Name]; moved != nil {
			kept = p.adopt(kept, moved)
		}
	}
	return kept
}

// parentOf returns the property that a stray member belongs in: the only one with a place for it at the least depth.
func (s Shape) parentOf(m Member, action string) (Property, bool) {
	if p, known := s.Meant(m.Key); known && !p.Unsupported || string(m.Value) == "null" || string(m.Value) == `""` {
		return Property{}, false
	}
	const deepest = 2
	for depth := range deepest {
		var parents []Property
		for _, p := range s.Properties {
			if s.claims(p) && (len(p.Actions) == 0 || slices.Contains(p.Actions, action)) {
				parents = append(parents, slices.Repeat([]Property{p}, p.placesFor(m, depth))...)
			}
		}
		if len(parents) > 0 {
			return parents[0], len(parents) == 1
		}
	}
	return Property{}, false
}

// placesFor counts the properties that could take a member, that many objects further down.
func (s Shape) placesFor(m Member, depth int) (n int) {
	if depth > 0 {
		for _, p := range s.Properties {
			n += p.placesFor(m, depth-1)
		}
		return n
	}
	p, found := s.Meant(m.Key)
	text, _ := unquote(m.Value)
	isChoice := func(choice string) bool { return strings.EqualFold(choice, text) }
	if found && (len(p.Choices) == 0 || p.Unsupported || slices.ContainsFunc(p.Choices, isChoice)) {
		return 1
	}
	return 0
}

// adopt adds strays to the property's object among the members. If its value is no object, they stay where they were.
func (p Property) adopt(members, strays []Member) []Member {
	at := slices.IndexFunc(members, func(m Member) bool { return m.Key == p.Name || slices.Contains(p.Aliases, m.Key) })
	if at < 0 {
		return append(members, Member{p.Name, Object(strays...)})
	}
	object, err := Arguments(string(members[at].Value))
	if err != nil {
		return append(members, strays...)
	}
	members[at].Value = Object(append(Members(object), strays...)...)
	return members
}
