package wire

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A Fault is a failure as a server reported it, in an error body or inside a stream.
type Fault struct {
	status     int    // the HTTP status, or the one that the report names; zero if unknown
	message    string // for people
	evidence   string // the whole report in lower case, with its codes, wherever the service put them
	code       string // the innermost code, as written
	retryDelay time.Duration
}

func (f *Fault) Error() string { return f.message }

// report covers the ways in which services nest an error.
type report struct {
	Message  string
	Code     json.RawMessage
	Detail   json.RawMessage
	Error    json.RawMessage
	Metadata struct{ Raw string } // OpenRouter: what the provider behind it said
	Details  []struct{ RetryDelay string }
}

// ParseFault reads an error in any service's form; what is not JSON is taken as its message.
func ParseFault(data []byte) *Fault {
	f := &Fault{evidence: strings.ToLower(string(data))}
	data = bytes.TrimSpace(data)
	if !bytes.HasPrefix(data, []byte("<")) { // A proxy's HTML page is not worth quoting.
		f.message = string(data)
	}
	var list []json.RawMessage // Google wraps its error in an array
	if json.Unmarshal(data, &list) == nil && len(list) > 0 {
		data = list[0]
	}
	for range 3 {
		var text string
		if json.Unmarshal(data, &text) == nil {
			f.message = cmp.Or(text, f.message)
			break
		}
		var r report
		_ = json.Unmarshal(data, &r) // A field of another type is skipped, and the rest are kept.
		f.take(r)
		data = r.Error
		if len(data) == 0 {
			data = r.Detail
		}
	}
	f.evidence += "\n" + strings.ToLower(f.message) // JSON may have escaped every letter of it.
	return f
}

func (f *Fault) take(r report) {
	f.message = cmp.Or(r.Message, f.message)
	if r.Metadata.Raw != "" {
		f.message += ": " + r.Metadata.Raw
	}
	f.code = cmp.Or(string(bytes.Trim(r.Code, `"`)), f.code)
	if code, err := strconv.Atoi(f.code); err == nil && code >= 400 && code < 600 {
		f.status = code
	}
	for _, detail := range r.Details {
		if delay, err := time.ParseDuration(detail.RetryDelay); err == nil {
			f.retryDelay = delay
		}
	}
}

func (f *Fault) mentions(phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(p string) bool { return strings.Contains(f.evidence, p) })
}

func (f *Fault) overflow() bool {
	return f.code == "1261" || f.mentions( // The code is Z.ai's.
		"prompt is too long", "exceed context limit", // Anthropic
		"context_length_exceeded", "exceeds the context window", // OpenAI
		"maximum context length is",                                            // OpenRouter, DeepSeek, vLLM
		"exceeds the maximum number of tokens",                                 // Gemini
		"exceeds the available context size", "context size has been exceeded", // llama.cpp
		"longer than the context length", "exceeds the model's maximum context length", // Ollama
		"input length exceeds the context length", // Ollama, when told not to cut the prompt
		"no user query found",                     // Ollama, after cutting the prompt to fit
		"maximum prompt length is", "reduce the length of the messages", "context window exceeds limit",
		"exceeded model token limit", "greater than the context length",
		"exceeds the context length", "context length exceeded", "context window exceeded", "context overflow", "context_overflow",
		"input is too long", "exceeds the max input token", "maximum number of input tokens", // Bedrock
		"total tokens exceed", "too large for model with", "range of input length should be", // Cohere, Mistral, Alibaba
		"prompt exceeds max length", "prompt too long", "exceeds the maximum allowed input length", "longer than the maximum model length",
		"上下文过长", "上下文超出", "上下文长度", "超出最大上下文", "压缩上下文", "输入过长", "prompt 超长", "prompt超长",
	)
}

// filtered reports whether a content filter turned the request down.
func (f *Fault) filtered() bool {
	return f.code == "1301" || f.mentions( // The code is Z.ai's.
		"content_filter", "content filter", "content_policy", "content policy", "content management policy", // Azure, Anthropic, OpenAI
		"violating our usage policy", "requires moderation", "prohibited_content", // OpenAI, OpenRouter, Gemini
		"content exists risk", "considered high risk", "new_sensitive", // DeepSeek, Moonshot, MiniMax
		"data_inspection_failed", "datainspectionfailed", "inappropriate content", "敏感内容", "敏感信息", // Alibaba and others
	)
}

// malformed reports whether the server objects to a setting, the tools or the order of the messages, and not to what those say.
func (f *Fault) malformed() bool {
	// Some servers go on to echo the request, whose text may have any of these words.
	start := Fault{evidence: strings.ToLower(fmt.Sprintf("%s %.300s", f.code, f.message))}
	return start.mentions(
		"unsupported parameter", "unsupported_parameter", "unsupported_value", "unknown parameter", "unrecognized request argument",
		"unknown field", "unknown name", "extra inputs are not permitted", "does not support tools", "tool choice", "tool_choice",
		"temperature", "reasoning_effort", "reasoning_content", "budget_tokens", "input_schema", "invalid schema", "cache_control",
		"signature", "different conversation", "must alternate", "tool_use_id", "tool_call_id", "tool call id",
	) || start.mentions("max_tokens", "max_completion_tokens", "max_output_tokens") && !start.mentions("context", "input", "prompt")
}

// tokenRate reports whether the account's limit on tokens a minute was reached.
func (f *Fault) tokenRate() bool { return f.mentions("tokens per min", "(tpm)") }

// exceedsTokenRate reports whether this request alone is over that limit, so that no wait will help.
func (f *Fault) exceedsTokenRate() bool {
	return f.tokenRate() && (f.status == http.StatusRequestEntityTooLarge || f.mentions("request too large"))
}

func (f *Fault) outOfCredit() bool {
	return f.status == http.StatusPaymentRequired || f.mentions(
		"_spend_limit_reached", "credit balance is too low", "specified api usage limits", "billing_error",
		"insufficient_quota", "billing_hard_limit_reached", "insufficient balance",
	)
}

func (f *Fault) badKey() bool {
	return f.status == http.StatusUnauthorized ||
		f.mentions("authentication_error", "invalid_api_key", "api_key_invalid", "api key not valid", "incorrect api key",
			"pass a valid api key", "make sure your api key is valid", "invalid api key format", "authorization header is missing")
}

func (f *Fault) unknownModel(id string) bool {
	return f.status == http.StatusNotFound && f.mentions("model", strings.ToLower(id)) ||
		f.mentions("model_not_found", "not a valid model id", "model not exist", "supported api model names", "model_decommissioned")
}

// transient reports whether the same request may succeed later.
func (f *Fault) transient() bool {
	switch f.status {
	case 0: // The fault came inside a stream, which the server had accepted.
		return !f.mentions("invalid_request_error", "invalid_prompt", "permission_error", "not_found_error", "data_residency_mismatch",
			"_policy", "_image", "image_") // The last three are in many of OpenAI's codes.
	case http.StatusRequestTimeout, http.StatusConflict, http.StatusTooManyRequests:
		return true
	}
	return f.status >= 500
}

// retryAfter reads how long the server asked to be left alone.
func retryAfter(h http.Header) time.Duration {
	if wait, err := time.ParseDuration(h.Get("Retry-After-Ms") + "ms"); err == nil {
		return max(wait, 0)
	}
	if wait, err := time.ParseDuration(h.Get("Retry-After") + "s"); err == nil {
		return max(wait, 0)
	}
	if at, err := http.ParseTime(h.Get("Retry-After")); err == nil {
		return max(time.Until(at), 0)
	}
	return 0
}
