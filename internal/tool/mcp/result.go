package mcp

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// A Result is a tool's answer.
type Result struct {
	Parts  []Part
	Failed bool // the parts then say why
}

// A Part is text, or else data of a media type.
type Part struct {
	Text      string
	Data      []byte
	MediaType string
}

const needsInput = "the server asks the user for input, which chela cannot pass on"

func failed(reason string) Result { return Result{Failed: true, Parts: []Part{{Text: reason}}} }

func resultOf(answer *sdk.CallToolResult) Result {
	if answer.NeedsInput() {
		return failed(needsInput)
	}
	r := Result{Failed: answer.IsError}
	for _, content := range answer.Content {
		switch c := content.(type) {
		case *sdk.TextContent:
			r.addText(c.Text)
		case *sdk.ImageContent:
			r.addData(c.Data, c.MIMEType)
		case *sdk.AudioContent:
			r.addData(c.Data, c.MIMEType)
		case *sdk.ResourceLink:
			r.addText(reference(c.URI, c.Name, c.Description))
		case *sdk.EmbeddedResource:
			r.addResource(c.Resource)
		}
	}
	structured := answer.StructuredContent
	if structured != nil && !slices.ContainsFunc(r.Parts, func(p Part) bool { return repeats(p.Text, structured) }) {
		r.addText(jsonText(structured))
	}
	return r
}

func (r *Result) addText(text string) { r.Parts = append(r.Parts, Part{Text: text}) }

func (r *Result) addData(data []byte, mediaType string) {
	r.Parts = append(r.Parts, Part{Data: data, MediaType: mediaType})
}

func (r *Result) addResource(contents *sdk.ResourceContents) {
	if contents == nil {
		return
	}
	r.addText(fmt.Sprintf("[resource %s]", contents.URI))
	switch {
	case len(contents.Blob) == 0:
		r.addText(contents.Text)
	case strings.HasPrefix(contents.MIMEType, "text/") && utf8.Valid(contents.Blob):
		r.addText(string(contents.Blob))
	default:
		r.addData(contents.Blob, contents.MIMEType)
	}
}

// repeats reports whether text says all that structured content does, so that it
// need not be paid for twice. Servers send it as JSON, or wrap it in one member.
func repeats(text string, structured any) bool {
	var parsed any
	_ = json.Unmarshal([]byte(text), &parsed) // plain text leaves nil
	if members, _ := structured.(map[string]any); len(members) == 1 {
		for _, only := range members {
			if only == any(text) || parsed != nil && reflect.DeepEqual(only, parsed) {
				return true
			}
		}
	}
	return reflect.DeepEqual(structured, parsed)
}

// jsonText encodes a value that came from JSON, with <, > and & left readable.
func jsonText(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // what was decoded can be encoded
	return strings.TrimSpace(text.String())
}
