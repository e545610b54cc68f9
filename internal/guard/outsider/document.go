package outsider

import (
	"encoding/json"
	"strings"

	"github.com/chela-agent/chela/llm"
)

// Document is the source of what is read from a file that was sent to the assistant.
const Document = "an attached document"

// FilesNamedBy returns the texts in which a call of read or exec can name the files whose content it returns, or "" for another call.
func FilesNamedBy(call llm.ToolCall) string {
	call = unwrap(call)
	if call.Name != "read" && call.Name != "exec" {
		return ""
	}
	var arguments map[string]json.RawMessage
	if json.Unmarshal([]byte(call.Arguments), &arguments) != nil {
		return call.Arguments // The tool may have made sense of them all the same.
	}
	var texts []string
	for _, value := range arguments {
		text := string(value)
		_ = json.Unmarshal(value, &text) // What is no string stays as it was written.
		texts = append(texts, text)
	}
	return strings.Join(texts, "\n")
}
