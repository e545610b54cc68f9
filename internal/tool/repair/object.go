package repair

import (
	"bytes"
	"encoding/json"
	"slices"
)

// A Member is one key of a JSON object, with its value as it was written.
type Member struct {
	Key   string
	Value json.RawMessage
}

// Members splits a valid JSON object in order. Unlike a map, it keeps a key that is given twice.
func Members(object json.RawMessage) []Member {
	var all []Member
	decoder := json.NewDecoder(bytes.NewReader(object))
	_, err := decoder.Token()
	for err == nil && decoder.More() {
		var key json.Token
		var value json.RawMessage
		key, err = decoder.Token()
		if err == nil {
			err = decoder.Decode(&value)
		}
		name, _ := key.(string)
		all = append(all, Member{name, value})
	}
	return all
}

// Object joins members into a JSON object.
func Object(members ...Member) json.RawMessage {
	parts := make([]json.RawMessage, len(members))
	for i, m := range members {
		parts[i] = slices.Concat(Quote(m.Key), []byte(":"), m.Value)
	}
	return enclose('{', parts, '}')
}

// Items splits a valid JSON array.
func Items(array json.RawMessage) (items []json.RawMessage) {
	_ = json.Unmarshal(array, &items) // It is a valid array.
	return items
}

// Array joins values into a JSON array.
func Array(items ...json.RawMessage) json.RawMessage { return enclose('[', items, ']') }

func enclose(opening byte, parts []json.RawMessage, closing byte) json.RawMessage {
	out := []byte{opening}
	for i, part := range parts {
		if i > 0 {
			out = append(out, ',')
		}
		out = append(out, part...)
	}
	return append(out, closing)
}

// Quote returns text as a JSON string. It leaves "<" and "&" as they are, since a model will read it.
func Quote(text string) json.RawMessage {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // A string cannot fail.
	return bytes.TrimSpace(out.Bytes())
}

// unquote returns the text of a JSON string, and reports false for any other value.
func unquote(value json.RawMessage) (text string, ok bool) {
	if value[0] != '"' {
		return "", false
	}
	err := json.Unmarshal(value, &text)
	return text, err == nil
}
