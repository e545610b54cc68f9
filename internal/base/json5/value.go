// Package json5 parses JSON5 (https://spec.json5.org) into a tree that keeps
// the order and the line of what was written, so that messages can point at it.
// [Rewrite] changes a document's value and keeps the rest of its text.
package json5

import (
	"encoding/json"
	"slices"
)

// Kind is the type of a [Value].
type Kind uint8

// The kinds of value.
const (
	Null Kind = iota
	Bool
	Number
	String
	Array
	Object
)

// Value is one node of a document.
type Value struct {
	Kind Kind
	// Line is where the value starts, from 1.
	Line int
	// Text is the content of a String, "true" or "false" for a Bool, and for a
	// Number its JSON spelling with every digit kept, or "Infinity",
	// "-Infinity" or "NaN".
	Text string
	// Items are the elements of an Array.
	Items []*Value
	// Members are those of an Object, in order. As in JavaScript, a repeated
	// key keeps its first place and takes its last value.
	Members []Member
}

// Member is a key of an object with its value.
type Member struct {
	Key   string
	Line  int // of the key
	Value *Value
	// Overrides is the line of an earlier member with this key and another value, or zero.
	Overrides int
}

// Get returns the value of an object's key, or nil. v may be nil.
func (v *Value) Get(key string) *Value {
	if v == nil {
		return nil
	}
	for _, m := range v.Members {
		if m.Key == key {
			return m.Value
		}
	}
	return nil
}

// Put gives an object's key a value, in the key's place or else at the end.
func (v *Value) Put(key string, value *Value) {
	if i := slices.IndexFunc(v.Members, func(m Member) bool { return m.Key == key }); i >= 0 {
		v.Members[i].Value = value
		return
	}
	v.Members = append(v.Members, Member{Key: key, Value: value})
}

// Delete removes an object's key, if it is there.
func (v *Value) Delete(key string) {
	v.Members = slices.DeleteFunc(v.Members, func(m Member) bool { return m.Key == key })
}

// ByKey returns an object's values, for many look-ups. v may be nil.
func (v *Value) ByKey() map[string]*Value {
	if v == nil {
		return nil
	}
	values := make(map[string]*Value, len(v.Members))
	for _, m := range v.Members {
		values[m.Key] = m.Value
	}
	return values
}

// MarshalJSON writes v as plain JSON, for decoding with encoding/json.
// Infinity and NaN become null, as in JavaScript.
func (v *Value) MarshalJSON() ([]byte, error) { return v.appendJSON(nil), nil }

func (v *Value) appendJSON(out []byte) []byte {
	switch v.Kind {
	case Bool:
		return append(out, v.Text...)
	case Number:
		if isDigit(v.Text[len(v.Text)-1]) {
			return append(out, v.Text...)
		}
	case String:
		return appendString(out, v.Text)
	case Array:
		out = append(out, '[')
		for i, item := range v.Items {
			out = item.appendJSON(appendComma(out, i))
		}
		return append(out, ']')
	case Object:
		out = append(out, '{')
		for i, member := range v.Members {
			out = append(appendString(appendComma(out, i), member.Key), ':')
			out = member.Value.appendJSON(out)
		}
		return append(out, '}')
	}
	return append(out, "null"...)
}

func appendComma(out []byte, index int) []byte {
	if index == 0 {
		return out
	}
	return append(out, ',')
}

func appendString(out []byte, s string) []byte {
	quoted, _ := json.Marshal(s) // A string always encodes.
	return append(out, quoted...)
}
