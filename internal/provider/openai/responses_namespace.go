package openai

// toolNamespace is the one namespace of all tools, where they must have one.
const toolNamespace = "chela"

// A namespace is a named group of tools.
type namespace struct {
	Type        string `json:"type"`
	Name        string `json:"name"`
	Description string `json:"description"`
	Tools       []any  `json:"tools"`
}

// groupTools moves the tools, and the calls in the history, into a namespace. A ChatGPT plan takes them in no other form.
func (r *responsesRequest) groupTools() {
	if len(r.Tools) > 0 {
		r.Tools = []any{namespace{Type: "namespace", Name: toolNamespace, Description: "Your tools.", Tools: r.Tools}}
	}
	for i, it := range r.Input {
		if it.Type == "function_call" {
			r.Input[i].Namespace = toolNamespace
		}
	}
}
