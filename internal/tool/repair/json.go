package repair

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

// maxDepth bounds the nesting that is mended or fitted.
const maxDepth = 32

var (
	// ErrIncomplete reports JSON that stops before its end. It is never completed, as nobody knows what is missing.
	ErrIncomplete = errors.New("the arguments stop before the end of their JSON")
	errNotObject  = errors.New("the arguments are not a JSON object")
)

// Arguments returns a call's arguments as a valid JSON object; those that are one already come back as they were.
//
// It accepts trailing commas, raw line breaks, single quotes, bare keys, Python's constants, a backslash that can only mean itself,
// and an object that stands in a code fence or a JSON string. After the object there may be control tokens, surplus closing braces,
// and further objects that are empty or the same, which is how some servers garble a stream.
func Arguments(text string) (json.RawMessage, error) {
	value, err := mend(text)
	if err != nil {
		return nil, err
	}
	if inner, quoted := unquote(value); quoted {
		value, err = mend(inner)
	}
	switch {
	case err == nil && value[0] == '{':
		return value, nil
	case err == nil && (string(value) == "null" || string(value) == "[]"):
		return Object(), nil
	case errors.Is(err, ErrIncomplete):
		return nil, err
	}
	return nil, errNotObject
}

// mend returns the one JSON value that a text holds. Blank text is null.
func mend(text string) (json.RawMessage, error) {
	text = strings.TrimSpace(text)
	if text == "" {
		return json.RawMessage("null"), nil
	}
	if json.Valid([]byte(text)) {
		return json.RawMessage(text), nil
	}
	s := &scanner{text: text}
	value, ok := s.fencedValue()
	for ok {
		s.takeAll("}", " ", "\n")
		s.skipTokens()
		if s.at == len(text) {
			return value, nil
		}
		s.short = false
		var next json.RawMessage
		if !s.has("{") {
			break
		}
		next, ok = s.value(0)
		switch {
		case !ok || string(next) == "{}" || bytes.Equal(next, value):
		case string(value) == "{}":
			value = next
		default:
			return nil, errors.New("the arguments are several JSON objects; make one call for each")
		}
	}
	if s.short {
		return nil, ErrIncomplete
	}
	return nil, fmt.Errorf(`the arguments are not valid JSON at %#.30q; in a string, write a quote as \" and a backslash as \\`, s.rest())
}

// fencedValue reads a value that may stand in a code fence.
func (s *scanner) fencedValue() (json.RawMessage, bool) {
	fenced := s.takeAfterSpace("```json", "```")
	value, ok := s.value(0)
	return value, ok && (!fenced || s.takeAfterSpace("```"))
}

// value reads a value of JSON or of one of its near relatives, and returns it as JSON.
func (s *scanner) value(depth int) (json.RawMessage, bool) {
	s.skipSpace()
	switch {
	case depth > maxDepth:
		return nil, false
	case s.take("{"):
		return s.object("}", depth)
	case s.take("["):
		return s.array(depth)
	case s.has(`"`, `'`, gemmaQuote, gemmaEscape):
		return s.quoted()
	case s.take("true", "True"):
		return json.RawMessage("true"), true
	case s.take("false", "False"):
		return json.RawMessage("false"), true
	case s.take("null", "None"):
		return json.RawMessage("null"), true
	}
	number := s.takeWhile(func(b byte) bool { return isDigit(b) || strings.IndexByte("+-.eE", b) >= 0 })
	return json.RawMessage(number), isNumber(number)
}

func isNumber(text string) bool {
	return text != "" && (text[0] == '-' || isDigit(text[0])) && json.Valid([]byte(text))
}

// object reads members up to the closer: those of an object, or the keyword arguments of a Python call.
func (s *scanner) object(closer string, depth int) (json.RawMessage, bool) {
	var members []Member
	for !s.takeAfterSpace(closer) {
		s.skipSpace()
		flag := s.take("--") // MiniMax writes {--path "a" --limit 2}.
		key, ok := s.key()
		if !ok || !s.takeAfterSpace(":", "=>", "=") && !flag {
			return nil, false
		}
		value, ok := s.value(depth + 1)
		s.skipSpace()
		if !ok || !s.take(",") && !s.has(closer, "--") {
			return nil, false
		}
		members = append(members, Member{key, value})
	}
	return Object(members...), true
}

func (s *scanner) key() (string, bool) {
	if bare := s.takeWhile(isWordByte); bare != "" {
		return bare, true
	}
	quoted, ok := s.quoted()
	if !ok {
		return "", false
	}
	return unquote(quoted)
}

func (s *scanner) array(depth int) (json.RawMessage, bool) {
	var items []json.RawMessage
	for !s.takeAfterSpace("]") {
		item, ok := s.value(depth + 1)
		s.skipSpace()
		if !ok || !s.take(",") && !s.has("]") {
			return nil, false
		}
		items = append(items, item)
	}
	return Array(items...), true
}

// Gemma encloses a string in one of these tokens, and escapes nothing in it.
const (
	gemmaQuote  = `<|"|>`
	gemmaEscape = "<escape>"
)

// quoted reads a string.
func (s *scanner) quoted() (json.RawMessage, bool) {
	for _, mark := range []string{gemmaQuote, gemmaEscape} {
		if s.take(mark) {
			text, closed := s.takeThrough(mark)
			return Quote(text), closed
		}
	}
	start, quote := s.at, s.peek()
	if !s.take(`"`, `'`) {
		return nil, false
	}
	for !s.ended() && s.peek() != quote {
		if s.peek() == '\\' {
			s.at++
		}
		s.at = min(s.at+1, len(s.text))
	}
	if !s.take(string(quote)) {
		return nil, false
	}
	value, certain := requote(s.text[start+1:s.at-1], quote)
	if !certain {
		s.at = start
	}
	return value, certain
}

// requote turns what stood between two quotes into a JSON string. A backslash that starts no escape means itself, as in a regular
// expression. If the string has real escapes too, as "C:\new\data" seems to, its meaning is not certain.
func requote(body string, quote byte) (value json.RawMessage, certain bool) {
	var escapes, strays bool
	out := []byte{'"'}
	for i := 0; i < len(body); i++ {
		switch b := body[i]; {
		case b < ' ':
			out = append(out, bytes.Trim(Quote(string(b)), `"`)...)
		case b == '"':
			out = append(out, `\"`...)
		case b != '\\':
			out = append(out, b)
		case body[i+1] == quote: // The quote itself comes next.
		case startsEscape(body[i+1:]):
			escapes = true
			out = append(out, b, body[i+1])
			i++
		case quote == '\'' || body[i+1] == '\'': // Python has escapes of its own, and \' is as often a slip as a shell's idiom.
			return nil, false
		default:
			strays = true
			out = append(out, `\\`...)
		}
	}
	return append(out, '"'), !escapes || !strays
}

// startsEscape reports whether JSON allows a backslash before the text.
func startsEscape(text string) bool {
	if text[0] == 'u' {
		return len(text) > 4 && strings.Trim(text[1:5], "0123456789abcdefABCDEF") == ""
	}
	return strings.IndexByte(`"\/bfnrt`, text[0]) >= 0
}
