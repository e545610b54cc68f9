package httpapi

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// ignoredHeader names, in an answer, the parameters of the request that had no effect.
const ignoredHeader = "X-Chela-Ignored"

// UnmarshalJSON also notes the parameters that chela does not read.
func (c *chatRequest) UnmarshalJSON(data []byte) error {
	type plain chatRequest // This type lacks the method, so the call does not recurse.
	if err := json.Unmarshal(data, (*plain)(c)); err != nil {
		return err
	}
	var parameters map[string]nonNull
	if err := json.Unmarshal(data, &parameters); err != nil {
		return err
	}
	read := []string{"model", "messages", "user", "n", "stream", "stream_options", "response_format"}
	for _, name := range slices.Sorted(maps.Keys(parameters)) {
		if bool(parameters[name]) && !slices.Contains(read, strings.ToLower(name)) && len(c.ignored) < maxIgnored && isPlainName(name) {
			c.ignored = append(c.ignored, name)
		}
	}
	return nil
}

// maxIgnored and isPlainName keep the header one that clients and proxies take.
const maxIgnored = 40

func isPlainName(name string) bool {
	plain, _ := regexp.MatchString(`^[\w.-]{1,40}$`, name)
	return plain
}

// A nonNull decodes any JSON value to whether it is other than null.
type nonNull bool

func (n *nonNull) UnmarshalJSON(data []byte) error {
	*n = string(data) != "null"
	return nil
}

// A responseFormat asks for a reply in JSON.
type responseFormat struct {
	Type       string `json:"type"`
	JSONSchema struct {
		Schema json.RawMessage `json:"schema"`
	} `json:"json_schema"`
}

// instruction puts the format into words for the model, since not every provider can enforce one.
func (f responseFormat) instruction() (string, error) {
	const onlyJSON = "A program reads your reply to the next message. Write one JSON value, with no other text and no code fence."
	switch {
	case f.Type == "" || f.Type == "text":
		return "", nil
	case f.Type == "json_schema" && len(f.JSONSchema.Schema) > 0:
		return onlyJSON + " It must match this JSON Schema:\n" + string(f.JSONSchema.Schema), nil
	case f.Type == "json_schema" || f.Type == "json_object":
		return onlyJSON, nil
	}
	return "", invalid("response_format.type cannot be %.40q: use text, json_object or json_schema", f.Type)
}
