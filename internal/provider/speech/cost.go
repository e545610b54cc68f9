package speech

import (
	"cmp"
	"context"
	"encoding/json"
	"unicode/utf8"

	"github.com/chela-agent/chela/llm"
)

// charsPerSecond is the pace of ordinary speech. It gives a recording's length where nobody has told that.
const charsPerSecond = 15

// A Meter keeps account of what providers charge for transcripts.
type Meter interface {
	// Admit fails if nothing more may be spent.
	Admit(ctx context.Context) error
	// Charge is told of each call whose price is known, in US dollars.
	Charge(ctx context.Context, dollars float64)
}

// dollarsPerMinute returns the list price of a model that is paid by the recording's length, or zero.
func dollarsPerMinute(provider, model string) float64 {
	switch provider + "/" + model {
	case "openai/whisper-1", "openai/gpt-4o-transcribe":
		return 0.006
	case "openai/gpt-4o-mini-transcribe":
		return 0.003
	case "groq/whisper-large-v3":
		return 0.111 / 60
	case "groq/whisper-large-v3-turbo":
		return 0.04 / 60
	case "mistral/voxtral-mini-latest":
		return 0.0035
	case "deepgram/nova-3":
		return 0.0043
	}
	return 0
}

// A receipt is what a reply says of the call's size, in any of the services' forms.
type receipt struct {
	Usage struct {
		Cost         *float64 // OpenRouter's
		Seconds      float64  // OpenAI's
		AudioSeconds float64  `json:"prompt_audio_seconds"` // Mistral's
	}
	Metadata      struct{ Duration float64 }                                               // Deepgram's
	UsageMetadata struct{ PromptTokenCount, CandidatesTokenCount, ThoughtsTokenCount int } // Gemini's
}

// cost returns what a call has cost in US dollars, or nil if that is not known.
func (c providerCall) cost(reply []byte, r Recording, transcript string) *float64 {
	var paid receipt
	_ = json.Unmarshal(reply, &paid) // A part that cannot be read counts as missing.
	tokens := paid.UsageMetadata
	switch {
	case paid.Usage.Cost != nil:
		return new(max(*paid.Usage.Cost, 0))
	case c.entry.BaseURL.IsSet(): // It is a server of the owner's choice, which only speaks the provider's format.
		return nil
	case tokens.PromptTokenCount > 0:
		return c.costOfTokens(llm.Usage{Fresh: tokens.PromptTokenCount, Output: tokens.CandidatesTokenCount + tokens.ThoughtsTokenCount})
	case c.perMinute == 0:
		return nil
	}
	spoken := float64(utf8.RuneCountInString(transcript)) / charsPerSecond
	seconds := cmp.Or(paid.Usage.Seconds, paid.Usage.AudioSeconds, paid.Metadata.Duration, float64(r.Seconds), spoken)
	return new(max(seconds, 0) / 60 * c.perMinute)
}
