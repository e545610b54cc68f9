package agent

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/chela-agent/chela/internal/tool"
	"github.com/chela-agent/chela/llm"
)

// Describe returns the tool of a call, and what it is aimed at.
func (e ToolCall) Describe() (name, aim string) {
	call := tool.Unwrap(llm.ToolCall{Name: e.Name, Arguments: e.Arguments})
	var known struct{ Command, Path, Query, URL, Task string }
	_ = json.Unmarshal([]byte(call.Arguments), &known) // What is not understood is shown as it is.
	return call.Name, cmp.Or(known.Command, known.Path, known.Query, known.URL, known.Task, strings.TrimPrefix(call.Arguments, "{}"))
}
