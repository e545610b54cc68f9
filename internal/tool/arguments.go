package tool

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// maxProblems bounds how many of one call's mistakes an error names.
const maxProblems = 6

// An argument is one member of a JSON object, as the model wrote it.
type argument struct {
	key   string
	value json.RawMessage
}

// parseArguments returns a call's arguments as a JSON object. Blank ones are an empty object.
func parseArguments(text string) (json.RawMessage, error) {
	raw := json.RawMessage(strings.TrimSpace(text))
	valid := json.Valid(raw)
	switch {
	case valid && raw[0] == '{':
		return raw, nil
	case len(raw) == 0 || valid && isBlank(raw):
		return json.RawMessage("{}"), nil
	}
	return nil, errors.New("the arguments are not a complete JSON object")
}

// members splits a valid JSON object in order. Unlike a map, it keeps a key that is given twice.
func members(object json.RawMessage) []argument {
	var all []argument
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
		all = append(all, argument{name, value})
	}
	return all
}

// isBlank reports whether valid JSON asks for nothing: it is null or "", or a list or
// object that holds nothing else. Some models fill in every optional argument so.
func isBlank(raw json.RawMessage) bool {
	if raw[0] != '[' && raw[0] != '{' {
		return string(raw) == "null" || string(raw) == `""`
	}
	var value any
	return json.Unmarshal(raw, &value) == nil && !holdsValue(value)
}

func holdsValue(value any) bool {
	switch value := value.(type) {
	case []any:
		return slices.ContainsFunc(value, holdsValue)
	case map[string]any:
		return slices.ContainsFunc(slices.Collect(maps.Values(value)), holdsValue)
	}
	return value != nil && value != ""
}

// ChildPath names a member of the object at path. The arguments themselves have the path "".
func ChildPath(path, key string) string {
	return strings.TrimPrefix(fmt.Sprintf("%s.%.60s", path, key), ".")
}

// ItemPath names an item of the list at a path.
func ItemPath(path string, index int) string { return fmt.Sprintf("%s[%d]", path, index) }

// problems collects all that is wrong with a call, so that one more try can mend it.
type problems []string

func (p *problems) add(format string, args ...any) { *p = append(*p, fmt.Sprintf(format, args...)) }

func (p *problems) unknown(path string) { p.add("there is no parameter %s", path) }

// conflict notes two values for one parameter, under the paths at which they were given.
func (p *problems) conflict(first, second string) {
	if first == second {
		p.add("%s is given twice, with different values", first)
		return
	}
	p.add("%s and %s are the same parameter, and have different values", first, second)
}

func (p *problems) err() error {
	all := *p
	if len(all) == 0 {
		return nil
	}
	text := strings.Join(all[:min(len(all), maxProblems)], "; ")
	if len(all) > maxProblems {
		text += fmt.Sprintf("; and %d more", len(all)-maxProblems)
	}
	return errors.New(text)
}

// orList writes words as "a, b or c".
func orList(words []string) string {
	last := len(words) - 1
	if last < 1 {
		return strings.Join(words, "")
	}
	return strings.Join(words[:last], ", ") + " or " + words[last]
}
