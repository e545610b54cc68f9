package webhook

import (
	"encoding/json"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
)

// TokenHeader carries the token for a caller that cannot send an Authorization header.
const TokenHeader = "X-Openclaw-Token" //nolint:gosec // It is a header's name.

// A scope is what a template can refer to.
type scope struct {
	path    string
	header  http.Header
	query   url.Values
	payload any // It is decoded JSON, with its numbers as written.
	now     time.Time
}

func isTemplate(text string) bool { return strings.Contains(text, "{{") }

// render fills in each {{expression}}. It makes one pass, so a value is never read as a template.
func (s scope) render(template string) string {
	var out strings.Builder
	for {
		before, rest, _ := strings.Cut(template, "{{")
		expression, after, closed := strings.Cut(rest, "}}")
		if !closed {
			return out.String() + template
		}
		out.WriteString(before)
		out.WriteString(s.lookUp(strings.TrimSpace(expression)))
		template = after
	}
}

func (s scope) lookUp(expression string) string {
	root, name, dotted := strings.Cut(expression, ".")
	switch {
	case expression == "path":
		return s.path
	case expression == "now":
		return s.now.UTC().Format(time.RFC3339)
	case root == "headers" && dotted:
		name = http.CanonicalHeaderKey(name)
		if name == "Authorization" || name == TokenHeader {
			return ""
		}
		return s.header.Get(name)
	case root == "query" && dotted:
		return s.query.Get(name)
	}
	steps := strings.FieldsFunc(expression, func(r rune) bool { return r == '.' || r == '[' || r == ']' })
	if len(steps) == 0 {
		return ""
	}
	if steps[0] == "payload" {
		steps = steps[1:]
	}
	return asText(follow(s.payload, steps...))
}

// follow returns the value at a path of members' names and items' indexes, or nil.
func follow(value any, steps ...string) any {
	for _, step := range steps {
		switch container := value.(type) {
		case map[string]any:
			value = container[step]
		case []any:
			i, err := strconv.Atoi(step)
			if err != nil || i < 0 || i >= len(container) {
				return nil
			}
			value = container[i]
		default:
			return nil
		}
	}
	return value
}

func asText(value any) string {
	if text, isText := value.(string); isText || value == nil {
		return text
	}
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // What was decoded from JSON has a JSON form.
	return strings.TrimSpace(out.String())
}
