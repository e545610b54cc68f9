package fakemodel

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
)

// openAI is what OpenAI's two formats share.
type openAI struct{}

func (openAI) authorize(h http.Header) *refusal {
	given := h.Get("Authorization")
	if given == "Bearer "+Key {
		return nil
	}
	return &refusal{http.StatusUnauthorized, "Incorrect API key provided: " + strings.TrimPrefix(given, "Bearer ") + ".", "invalid_api_key"}
}

// azureFormat is the Responses API at Azure, which has a header of its own for a key.
type azureFormat struct{ responsesFormat }

func (azureFormat) authorize(h http.Header) *refusal {
	if h.Get("Api-Key") == Key {
		return nil
	}
	return &refusal{http.StatusUnauthorized, "Access denied due to invalid subscription key or wrong API endpoint.", "401"}
}

func (openAI) errorBody(r refusal) object {
	kind := "invalid_request_error"
	if r.status >= http.StatusInternalServerError {
		kind = "server_error"
	}
	return object{"error": object{"message": r.message, "type": kind, "param": nil, "code": r.code}}
}

// usage counts cached tokens as part of the input, under a format's own names.
func (openAI) usage(u *Usage, input, output string) object {
	all := u.input()
	return object{
		input: all, output: u.Output, "total_tokens": all + u.Output,
		input + "_details": object{"cached_tokens": u.CacheRead, "cache_write_tokens": u.CacheWrite},
	}
}

// openAIBody holds the fields that both of OpenAI's formats have.
type openAIBody struct {
	Model        string
	Stream       bool
	Temperature  *float64
	CacheKey     string `json:"prompt_cache_key"`
	Retention    string `json:"prompt_cache_retention"`
	Tier         string `json:"service_tier"`
	Session      string `json:"session_id"`
	CacheOptions any    `json:"prompt_cache_options"`
	Reasoning    struct {
		Effort, Summary string
		Enabled         bool
	}
}

func (r Request) isReasoningGPT() bool { return r.modelIs("gpt-5", "gpt-6", "o1", "o3", "o4") }

func (p *parser) checkSettings(b openAIBody, effort string) {
	p.refuseIf(len(b.CacheKey) > 64, "Invalid 'prompt_cache_key': string too long. Expected a string with maximum length 64.")
	p.refuseIf(b.Temperature != nil && p.isReasoningGPT() && effort != "none",
		"Unsupported parameter: 'temperature' is not supported with this model.")
	p.refuseIf(!slices.Contains([]string{"", "none", "minimal", "low", "medium", "high", "xhigh", "max"}, effort) ||
		effort != "" && p.modelIs("gpt-4") ||
		effort == "minimal" && p.modelIs("gpt-5.", "gpt-6", "o3") ||
		effort == "none" && p.modelIs("gpt-6-astra", "gpt-6.1-sol", "gpt-6.2", "gpt-6.3", "gpt-5-", "o3", "gemini-3"),
		"Unsupported value: '%s' is not supported with the '%s' model.", effort, p.Model)
}

func (p *parser) addFunction(tool Tool) {
	p.refuseIf(!isIdentifier(tool.Name) || len(tool.Name) > 64,
		"Invalid 'tools[%d].name': string does not match pattern '^[a-zA-Z0-9_-]{1,64}$'.", len(p.Tools))
	p.Tools = append(p.Tools, tool)
}

// addFunctionCall also has the rule of local servers, whose chat templates parse the arguments.
func (p *parser) addFunctionCall(id, name, arguments string, maxID int) {
	p.refuseIf(id == "" || len(id) > maxID,
		"Invalid tool call 'id': expected a string of length 1 to %d, but got one of length %d.", maxID, len(id))
	p.refuseIf(!isIdentifier(name), "Invalid tool call 'name': string does not match pattern '^[a-zA-Z0-9_-]+$'.")
	p.refuseIf(!json.Valid([]byte(arguments)), "Failed to parse tool call arguments as JSON.")
	p.addCall(id, name, arguments)
}

func (p *parser) addMessage(role string, c content) {
	p.endRound()
	switch role {
	case "system", "developer":
		p.System += p.text(c)
	case "user", "assistant":
		p.addContent(Kind(role), c)
	default:
		p.refuseIf(true, "Invalid value: '%s'. Supported values are: 'assistant', 'system', 'developer', and 'user'.", role)
	}
}
