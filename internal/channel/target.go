package channel

import (
	"fmt"
	"strings"
)

const (
	digits     = "0123456789"
	maxIDBytes = 64
)

// Target returns the chat that a target names, as users and OpenClaw write it: "123", "user:U1" or "-100:topic:7", for example.
func (list Services) Target(service, account, target string) (Chat, error) {
	s, found := list.Find(service)
	if !found {
		return Chat{}, notATarget(target, service, "an id on "+list.String())
	}
	text := strings.TrimPrefix(strings.TrimSpace(target), s.Name+":")
	for _, alias := range s.Aliases {
		text = strings.TrimPrefix(text, alias+":")
	}
	kind, text := cutKind(text)
	id, thread, hasThread := s.cutThread(text)

	chat, valid := s.ParseTarget(Chat{Service: service, Account: account, Kind: kind, ID: id, Thread: thread})
	if !valid || hasThread && !s.IsID(thread) {
		return Chat{}, notATarget(target, service, s.TargetForms)
	}
	return chat, nil
}

func (s Service) cutThread(text string) (id, thread string, found bool) {
	if s.IsOwnID != nil {
		return strings.Cut(text, ":thread:")
	}
	id, thread, found = strings.Cut(text, ":")
	return id, strings.TrimPrefix(strings.TrimPrefix(thread, "topic:"), "thread:"), found
}

func notATarget(target, service, forms string) error {
	return fmt.Errorf("%.80q is not an address on %s; expected %s", target, service, forms)
}

// cutKind removes a prefix such as "user:", or the brackets of a mention. The kind is empty if the text has neither.
func cutKind(text string) (Kind, string) {
	forms := [...]struct {
		prefix string
		kind   Kind
	}{
		{"user:", Direct}, {"direct:", Direct}, {"dm:", Direct}, {"<@!", Direct}, {"<@", Direct},
		{"group:", Group}, {"room:", Room}, {"channel:", Room}, {"<#", Room},
	}
	for _, form := range forms {
		if rest, found := strings.CutPrefix(text, form.prefix); found {
			return form.kind, strings.TrimSuffix(rest, ">")
		}
	}
	return "", text
}

// IsID reports whether text can stand in a session key without changing how the rest of the key is read.
func IsID(text string) bool {
	return text != "" && len(text) <= maxIDBytes && !IsKeyword(text) &&
		strings.Trim(strings.ToLower(text), digits+"abcdefghijklmnopqrstuvwxyz._-") == ""
}

// IsKeyword reports whether text is one of the words that give a session key its structure.
func IsKeyword(text string) bool {
	switch strings.ToLower(text) {
	case "group", "channel", "direct", "dm", "thread", "topic":
		return true
	}
	return false
}

// IsNumber reports whether text is an id that has only digits.
func IsNumber(text string) bool { return IsID(text) && strings.Trim(text, digits) == "" }

// HasDigit reports whether text has a digit. The ids of people and rooms do, and most names do not.
func HasDigit(text string) bool { return strings.ContainsAny(text, digits) }
