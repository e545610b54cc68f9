package wire

import (
	"net/http"
	"slices"

	"github.com/chela-agent/chela/llm"
)

// A QuirkError is a rejection of a request's form. The request may be accepted if the target is given the trait.
type QuirkError struct {
	Trait Trait
	Err   error
}

func (e *QuirkError) Error() string { return e.Err.Error() }

func (e *QuirkError) Unwrap() error { return e.Err }

// quirks are the servers' words for a form that they do not take, in lower case.
var quirks = []struct {
	trait   Trait
	api     llm.API // empty for any
	phrases []string
}{
	{ShortCallIDs, llm.OpenAICompletions, []string{"with a length of 9", "alphanumeric strings with length 9", "9 alphanumeric"}},
	{AlternatingRoles, llm.OpenAICompletions, []string{"roles must alternate", "role 'user' after role 'tool'"}},
	{CompletionTokens, llm.OpenAICompletions, []string{"use 'max_completion_tokens' instead"}},
	{NoStreamUsage, llm.OpenAICompletions, []string{
		`["body","stream_options"]`, `["body", "stream_options"]`, "argument supplied: stream_options", "parameter: 'stream_options'",
	}},
	{FixedTemperature, "", []string{"unsupported parameter: 'temperature'", "'temperature' does not support", "invalid temperature: only"}},
}

// withQuirk wraps the error of a refused request in a [QuirkError], if the body shows a trait that the target lacks.
// A chat template that rejects a request does so with a status of 500.
func (e Explainer) withQuirk(err error, status int, body []byte) error {
	if status != http.StatusBadRequest && status != http.StatusUnprocessableEntity && status != http.StatusInternalServerError {
		return err
	}
	fault := ParseFault(body)
	if e.has(Updates) && !e.has(NoBetas) && fault.mentions("thinking-display-updates", "thinking.adaptive.display") {
		return &QuirkError{NoBetas, err}
	}
	for _, quirk := range quirks {
		applies := !e.has(quirk.trait) && slices.Contains([]llm.API{"", e.model.API}, quirk.api)
		if applies && fault.mentions(quirk.phrases...) {
			return &QuirkError{quirk.trait, err}
		}
	}
	return err
}
