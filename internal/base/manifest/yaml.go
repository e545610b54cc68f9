package manifest

import (
	"errors"
	"fmt"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"

	"github.com/chela-agent/chela/internal/base/json5"
)

// The YAML parser's time and memory grow with the square of the nesting, so its
// input is bounded.
const (
	maxYAMLBytes  = 16 << 10
	maxYAMLTokens = 2000
)

// yamlString reads a quoted string, which a comment may follow.
func yamlString(text string) (value string, ok bool) {
	if len(text) > maxYAMLBytes {
		return "", false
	}
	tokens := lexer.Tokenize(text)
	if len(tokens) == 0 || !isQuoted(tokens[0]) {
		return "", false
	}
	for _, t := range tokens[1:] {
		if t.Type != token.CommentType {
			return "", false
		}
	}
	return tokens[0].Value, true
}

// parseYAML gives the same tree and errors as the JSON5 parser, so that one
// reader serves both. Every scalar but null becomes a string.
func parseYAML(text string) (*json5.Value, error) {
	if len(text) > maxYAMLBytes {
		return nil, fmt.Errorf("over %d bytes of YAML", maxYAMLBytes)
	}
	tokens := lexer.Tokenize(strings.ReplaceAll(text, "\t", "    ")) // People indent with tabs, which YAML forbids.
	if len(tokens) > maxYAMLTokens {
		return nil, fmt.Errorf("over %d tokens of YAML", maxYAMLTokens)
	}
	file, err := parser.Parse(tokens, 0)
	if yamlErr, ok := errors.AsType[yaml.Error](err); ok {
		return nil, errorAt(yamlErr.GetToken(), yamlErr.GetMessage())
	}
	if err != nil {
		return nil, err
	}
	if len(file.Docs) != 1 {
		return nil, errors.New("expected one YAML document")
	}
	return anchors{}.convert(file.Docs[0].Body)
}

// anchors are the values named so far. An alias shares its anchor's value and
// never copies it, so aliases of aliases cost nothing.
type anchors map[string]*json5.Value

func (a anchors) convert(node ast.Node) (*json5.Value, error) {
	switch n := node.(type) {
	case nil, *ast.NullNode:
		return &json5.Value{}, nil
	case *ast.MappingNode:
		return a.mapping(n)
	case *ast.SequenceNode:
		return a.sequence(n)
	case *ast.TagNode:
		return a.convert(n.Value)
	case *ast.LiteralNode:
		return a.convert(n.Value)
	case *ast.AnchorNode:
		value, err := a.convert(n.Value)
		a[n.Name.GetToken().Value] = value
		return value, err
	case *ast.AliasNode:
		if value := a[n.Value.GetToken().Value]; value != nil {
			return value, nil
		}
		return nil, errorAt(n.Start, "an alias with no anchor in the metadata")
	}
	return &json5.Value{Kind: json5.String, Text: node.GetToken().Value}, nil
}

func (a anchors) sequence(n *ast.SequenceNode) (*json5.Value, error) {
	array := &json5.Value{Kind: json5.Array}
	for _, node := range n.Values {
		item, err := a.convert(node)
		if err != nil {
			return nil, err
		}
		array.Items = append(array.Items, item)
	}
	return array, nil
}

func (a anchors) mapping(n *ast.MappingNode) (*json5.Value, error) {
	object := &json5.Value{Kind: json5.Object}
	for _, pair := range n.Values {
		// YAML accepts almost anything as a key, such as malformed JSON5 or a // comment
		// with the key that follows. A gate would be lost in there.
		key := pair.Key.GetToken()
		if !isQuoted(key) && strings.ContainsAny(key.Value, `/:"'“”‘’{}[]<?&*!`) {
			return nil, errorAt(key, "expected a plain or quoted key")
		}
		value, err := a.convert(pair.Value)
		if err != nil {
			return nil, err
		}
		object.Members = append(object.Members, json5.Member{Key: key.Value, Value: value})
	}
	return object, nil
}

func isQuoted(t *token.Token) bool {
	return t.Type == token.DoubleQuoteType || t.Type == token.SingleQuoteType
}

func errorAt(t *token.Token, message string) error {
	if t == nil {
		return errors.New(message)
	}
	return &json5.SyntaxError{Line: t.Position.Line, Column: t.Position.Column, Cause: errors.New(message)}
}
