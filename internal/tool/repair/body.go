package repair

import (
	"encoding/json"
	"slices"
)

// anyCalls reads what an opening mark may hold: JSON that names its tools, a list of Python calls, or a name with its arguments.
func (r *reader) anyCalls(markup Markup) bool {
	r.skipSpace()
	start := r.at
	r.take("[")
	r.skipSpace()
	isJSON := r.has("{", "```")
	r.at = start
	switch {
	case isJSON:
		return r.envelopes(markup)
	case !r.take("["):
		return r.named(markup, "[ARGS]")
	}
	for r.named(markup) {
		r.takeAfterSpace(",")
		if r.takeAfterSpace("]") {
			return true
		}
	}
	return false
}

// named reads a name, any one of the separators, and the arguments.
func (r *reader) named(markup Markup, separators ...string) bool {
	if !r.readName() {
		return false
	}
	if r.take("[CALL_ID]") {
		r.takeWhile(isWordByte)
	}
	r.takeAfterSpace(separators...)
	if !r.take("(") {
		return r.arguments(markup)
	}
	if r.has("{") {
		return r.arguments(markup) && r.takeAfterSpace(")")
	}
	object, ok := r.object(")", 0)
	return ok && r.add(markup, object)
}

// arguments reads the JSON object that completes a call.
func (r *reader) arguments(markup Markup) bool {
	r.skipSpace()
	if !r.has("{", "```json") {
		return false
	}
	r.commit()
	object, ok := r.fencedValue()
	return ok && r.add(markup, object)
}

func (r *reader) add(markup Markup, arguments json.RawMessage) bool {
	r.commit()
	r.calls = append(r.calls, Call{Name: r.name, Arguments: string(arguments), Markup: markup})
	return true
}

// The part that a key plays in an envelope, which is a JSON object that holds a tool's name and its arguments.
type role int

const (
	otherKey role = iota
	nameKey
	argumentsKey
	wrapperKey // Its value is an envelope, a list of them, or the name.
	labelKey   // Its value says nothing about what to do.
)

var argumentsKeys = []string{"arguments", "parameters", "args", "params", "input", "tool_input"}

func roleOf(key string) role {
	if slices.Contains(argumentsKeys, key) {
		return argumentsKey
	}
	switch key {
	case "name", "tool", "tool_name":
		return nameKey
	case "function", "function_call", "tool_call", "tool_calls":
		return wrapperKey
	case "type", "id", "tool_call_id":
		return labelKey
	}
	return otherKey
}

// startsEnvelope looks ahead for a wanted name that is followed by the key of its arguments, and notes the name.
func (r *reader) startsEnvelope(isWanted func(name string) bool) bool {
	defer func(start int) { r.at = start }(r.at)
	r.name = ""
	r.take("[")
	for r.takeAfterSpace("{", ",") {
		r.skipSpace()
		key, ok := r.key()
		if !ok || roleOf(key) == otherKey || !r.takeAfterSpace(":", "=>") {
			return false
		}
		r.skipSpace()
		switch role := roleOf(key); {
		case role == argumentsKey:
			return r.name != ""
		case role == wrapperKey && r.has("{", "["):
			r.take("[")
			continue
		}
		value, ok := r.quoted()
		if !ok {
			return false
		}
		if roleOf(key) == labelKey {
			continue
		}
		r.name, _ = unquote(value)
		if !isWanted(r.name) {
			return false
		}
	}
	return false
}

// envelopes reads JSON that holds one envelope or several.
func (r *reader) envelopes(markup Markup) bool {
	r.startsEnvelope(func(string) bool { return true }) // The name is wanted even if the rest is broken.
	value, ok := r.fencedValue()
	return ok && r.open(markup, value)
}

func (r *reader) open(markup Markup, envelope json.RawMessage) bool {
	if envelope[0] == '[' {
		items := Items(envelope)
		return len(items) > 0 && !slices.ContainsFunc(items, func(item json.RawMessage) bool { return !r.open(markup, item) })
	}
	if envelope[0] != '{' {
		return false
	}
	members := Members(envelope)
	for _, m := range members {
		if roleOf(m.Key) == wrapperKey && m.Value[0] != '"' {
			return r.open(markup, m.Value)
		}
	}
	name, arguments, ok := Unpack(members, true)
	r.name = name
	if arguments == nil {
		arguments = Object()
	}
	return ok && r.add(markup, arguments)
}

// Unpack takes the members of an envelope apart. Those that stand beside the name are arguments too, so that none is lost;
// labelled says that "type" and "id" beside a key for the arguments are not. Arguments is nil if there are none at all.
// It reports false if there is no name.
func Unpack(members []Member, labelled bool) (name string, arguments json.RawMessage, ok bool) {
	at := slices.IndexFunc(members, func(m Member) bool {
		return (roleOf(m.Key) == nameKey || roleOf(m.Key) == wrapperKey) && m.Value[0] == '"'
	})
	if at < 0 {
		return "", nil, false
	}
	name, _ = unquote(members[at].Value)
	others := slices.Delete(slices.Clone(members), at, at+1)
	at = slices.IndexFunc(others, holdsArguments)
	if at >= 0 {
		arguments = others[at].Value
		others = slices.Delete(others, at, at+1)
		others = slices.DeleteFunc(others, func(m Member) bool { return labelled && roleOf(m.Key) == labelKey })
		if string(arguments) == "null" || string(arguments) == `""` {
			arguments = nil
		}
	}
	if len(others) == 0 {
		return name, arguments, name != ""
	}
	object, err := Arguments(string(arguments))
	if err != nil {
		return name, arguments, name != "" // The tool will refuse them.
	}
	return name, Object(append(Members(object), others...)...), name != ""
}

// holdsArguments tells the arguments from a single one that has a name such as "input".
func holdsArguments(m Member) bool {
	if roleOf(m.Key) != argumentsKey {
		return false
	}
	_, err := Arguments(string(m.Value))
	return m.Key == "arguments" || err == nil
}
