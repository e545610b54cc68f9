package repair

import (
	"path"
	"slices"
	"strings"
)

// A Markup is one way to write a call as text. The zero value is that of no model family, as with bare JSON.
type Markup struct {
	families string // words of which a model's id has one, if it was trained to write this
	signs    string // separated by commas; a text that holds this markup has one of them
}

var (
	hermes          = Markup{"qwen qwq hermes granite nemotron smollm", "tool_call>,toolcall>,tool_calls>,tool_use>,function_call>,function_calls>"}
	functionTags    = Markup{"qwen llama functionary nemotron seed-oss mimo step-", "function=,function name=,/function>"}
	invokeTags      = Markup{"claude minimax", "invoke name=,invoke=,invoke>"}
	minimax         = Markup{"minimax", "invoke name=,invoke=,invoke>"}
	minimaxBrackets = Markup{"minimax", "[tool_call]"}
	dsml            = Markup{"deepseek", "dsml"}
	deepSeek        = Markup{"deepseek", "tool▁call"}
	glm             = Markup{"glm", "tool_call>"}
	kimi            = Markup{"kimi moonshot", "tool_call_begin"}
	mistral         = Markup{"stral mixtral", "[tool_calls]"}
	harmony         = Markup{"gpt-oss", " to=,>to=,\nto=,to=functions"}
	gemma           = Markup{"gemma", "tool_call>,start_function_call"}
	llama           = Markup{"llama", "<|python_"}
	liquid          = Markup{"lfm", "tool_call_start"}
	cohere          = Markup{"command-", "start_action"}
	granite         = Markup{"granite phi", "<|tool_call|>"}
)

// NativeTo reports whether the model with that id makes its calls in this markup, so that finding it in the text means that the
// server failed to parse a real call.
func (m Markup) NativeTo(modelID string) bool {
	name := strings.ToLower(path.Base(modelID))
	return slices.ContainsFunc(strings.Fields(m.families), func(family string) bool { return strings.Contains(name, family) })
}
