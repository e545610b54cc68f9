package tool

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/tool/repair"
)

// maxProblems bounds how many of one call's mistakes an error names.
const maxProblems = 6

// parseArguments returns a call's arguments as a JSON object. Blank ones are an empty object.
func parseArguments(text string) (json.RawMessage, error) {
	object, err := repair.Arguments(text)
	if errors.Is(err, repair.ErrIncomplete) {
		return nil, fmt.Errorf("%w, so nothing was done; if they were long, %s", err, inSmallerPieces)
	}
	return object, err
}

// isBlank reports whether valid JSON asks for nothing: it is null or "", or a list or
// object that holds nothing else. Some models fill in every optional argument so.
func isBlank(raw json.RawMessage) bool {
	if raw[0] != '[' && raw[0] != '{' {
		return string(raw) == "null" || string(raw) == `""`
	}
	return holdsOnly(raw, nil, "")
}

// isFiller is [isBlank] for an argument that is not used, where zero and false ask for nothing either.
func isFiller(raw json.RawMessage) bool { return holdsOnly(raw, nil, "", 0.0, false) }

func holdsOnly(raw json.RawMessage, blanks ...any) bool {
	var holdsValue func(any) bool
	holdsValue = func(value any) bool {
		switch value := value.(type) {
		case []any:
			return slices.ContainsFunc(value, holdsValue)
		case map[string]any:
			return slices.ContainsFunc(slices.Collect(maps.Values(value)), holdsValue)
		}
		return !slices.Contains(blanks, value)
	}
	var value any
	return json.Unmarshal(raw, &value) == nil && !holdsValue(value)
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
