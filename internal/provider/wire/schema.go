package wire

import (
	"encoding/json"
	"slices"
	"strconv"

	"github.com/chela-agent/chela/internal/base/json5"
	"github.com/chela-agent/chela/llm"
)

// maxGrammarLength is the least maxLength for which llama.cpp refuses to build a grammar.
const maxGrammarLength = 2000

// Tools returns the tools as the target takes them. Each has a schema, since services want one even for a tool without parameters.
func (t Target) Tools(tools []llm.Tool) []llm.Tool {
	if t.Model.NoTools {
		return nil
	}
	tools = slices.Clone(tools)
	filter := schemaFilter{plain: t.Has(PlainSchemas), unsupported: t.UnsupportedKeywords}
	for i, tool := range tools {
		switch {
		case len(tool.Schema) == 0:
			tools[i].Schema = json.RawMessage(`{"type":"object","properties":{}}`)
		case filter.plain || len(filter.unsupported) > 0:
			tools[i].Schema = filter.simplified(tool.Schema)
		}
	}
	return tools
}

// A schemaFilter takes out of a schema what a server rejects.
type schemaFilter struct {
	plain       bool // see [PlainSchemas]
	unsupported []string
}

// simplified keeps the order of a schema's members, since that is the order in which a model reads the parameters.
func (f schemaFilter) simplified(schema json.RawMessage) json.RawMessage {
	root, err := json5.Parse(string(schema))
	if err != nil {
		return schema // Encoding the request reports it.
	}
	f.simplify(root)
	data, _ := root.MarshalJSON() // It never fails.
	return data
}

// simplify changes a schema, or each of a list, in place. A property that has the name of a keyword is not taken for one.
func (f schemaFilter) simplify(schema *json5.Value) {
	if schema.Kind == json5.Bool && f.plain {
		*schema = json5.Value{Kind: json5.Object}
	}
	for _, item := range schema.Items {
		f.simplify(item)
	}
	schema.Members = slices.DeleteFunc(schema.Members, f.rejects)
	for _, m := range schema.Members {
		switch m.Key {
		case "properties", "patternProperties", "$defs", "definitions":
			for _, named := range m.Value.Members {
				f.simplify(named.Value)
			}
		case "items", "prefixItems", "anyOf", "oneOf", "allOf", "not", "if", "then", "else", "additionalProperties", "propertyNames":
			if m.Value.Kind != json5.Bool {
				f.simplify(m.Value)
			}
		}
	}
}

func (f schemaFilter) rejects(keyword json5.Member) bool {
	if slices.Contains(f.unsupported, keyword.Key) {
		return true
	}
	switch {
	case !f.plain:
		return false
	case keyword.Key == "maxLength":
		length, _ := strconv.ParseFloat(keyword.Value.Text, 64)
		return length >= maxGrammarLength
	case keyword.Key == "required": // Old drafts write it as a boolean on the property.
		return keyword.Value.Kind != json5.Array
	}
	return keyword.Key == "pattern"
}
